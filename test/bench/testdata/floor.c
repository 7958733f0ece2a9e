// The least that any clinfo must do: load the drivers, and list the devices.
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
	void *loader = dlopen("libOpenCL.so.1", RTLD_LAZY), *platforms[256];
	if (!loader) return 1;
	int (*list_platforms)(unsigned, void **, unsigned *) = dlsym(loader, "clGetPlatformIDs");
	int (*list_devices)(void *, unsigned long, unsigned, void **, unsigned *) = dlsym(loader, "clGetDeviceIDs");
	unsigned count = 0, devices = 0;
	list_platforms(256, platforms, &count);
	for (unsigned i = 0; i < count; i++) list_devices(platforms[i], 0xFFFFFFFF, 0, NULL, &devices);
	_exit(count == 0); // without the drivers' teardown
}
