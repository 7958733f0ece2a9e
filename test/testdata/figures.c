// Builds the kernel file that it is given on the first device, and prints each kernel's figures as the driver gives them.
#include <stdio.h>
#include <stdlib.h>

typedef void *handle;
int clGetPlatformIDs(unsigned, handle *, unsigned *);
int clGetDeviceIDs(handle, unsigned long, unsigned, handle *, unsigned *);
handle clCreateContext(void *, unsigned, handle *, void *, void *, int *);
handle clCreateProgramWithSource(handle, unsigned, const char **, size_t *, int *);
int clBuildProgram(handle, unsigned, handle *, const char *, void *, void *);
handle clCreateKernel(handle, const char *, int *);
int clGetKernelWorkGroupInfo(handle, handle, unsigned, size_t, void *, size_t *);

int main(int count, char **arguments) {
	static char text[1 << 16];
	const char *source = text;
	handle platform, device;
	if (!fread(text, 1, sizeof text - 1, fopen(arguments[1], "r"))) return 1;
	if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, 0xFFFFFFFF, 1, &device, NULL)) return 1;
	handle program = clCreateProgramWithSource(clCreateContext(NULL, 1, &device, NULL, NULL, NULL), 1, &source, NULL, NULL);
	if (clBuildProgram(program, 1, &device, "", NULL, NULL)) return 1;
	for (int i = 2; i < count; i++) {
		handle kernel = clCreateKernel(program, arguments[i], NULL);
		size_t group, required[3], local, multiple, private;
		clGetKernelWorkGroupInfo(kernel, device, 0x11B0, sizeof group, &group, NULL);
		clGetKernelWorkGroupInfo(kernel, device, 0x11B1, sizeof required, required, NULL);
		clGetKernelWorkGroupInfo(kernel, device, 0x11B2, sizeof local, &local, NULL);
		clGetKernelWorkGroupInfo(kernel, device, 0x11B3, sizeof multiple, &multiple, NULL);
		clGetKernelWorkGroupInfo(kernel, device, 0x11B4, sizeof private, &private, NULL);
		printf("figures: %s %zu %zu %zu %zu [%zu %zu %zu]\n", arguments[i], group, multiple, local, private, required[0], required[1], required[2]);
	}
	fflush(stdout);
	_Exit(0);
}
