// Package opencl opens a loader or a driver and calls it. Only the worker
// process may use it: any of these calls can crash, hang or exit.
package opencl

import (
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/wire"
)

// Handle is an OpenCL object.
type Handle uintptr

func malformed(f function, detail string) *wire.Error {
	return &wire.Error{Call: f.name, Reason: wire.Malformed, Detail: detail}
}

// function is an OpenCL function with its slot in a dispatch table.
type function struct {
	name string
	slot uintptr
}

var (
	getPlatformInfo          = function{"clGetPlatformInfo", 1}
	getDeviceIDs             = function{"clGetDeviceIDs", 2}
	getDeviceInfo            = function{"clGetDeviceInfo", 3}
	createContext            = function{"clCreateContext", 4}
	createContextFromType    = function{"clCreateContextFromType", 5}
	releaseContext           = function{"clReleaseContext", 7}
	releaseCommandQueue      = function{"clReleaseCommandQueue", 11}
	releaseMemObject         = function{"clReleaseMemObject", 18}
	releaseProgram           = function{"clReleaseProgram", 29}
	releaseKernel            = function{"clReleaseKernel", 37}
	getContextInfo           = function{"clGetContextInfo", 8}
	createCommandQueue       = function{"clCreateCommandQueue", 9}
	createBuffer             = function{"clCreateBuffer", 14}
	getSupportedImageFormats = function{"clGetSupportedImageFormats", 19}
	createProgramWithSource  = function{"clCreateProgramWithSource", 26}
	buildProgram             = function{"clBuildProgram", 30}
	getProgramBuildInfo      = function{"clGetProgramBuildInfo", 33}
	createKernel             = function{"clCreateKernel", 34}
	createKernelsInProgram   = function{"clCreateKernelsInProgram", 35}
	getKernelInfo            = function{"clGetKernelInfo", 39}
	getExtensionFunction     = function{"clGetExtensionFunctionAddressForPlatform", 107}
	createProgramWithIL      = function{"clCreateProgramWithIL", 138}
	createProgramWithILKHR   = function{name: "clCreateProgramWithILKHR"}
	setKernelArg             = function{"clSetKernelArg", 38}
	getKernelWorkGroupInfo   = function{"clGetKernelWorkGroupInfo", 40}
	enqueueReadBuffer        = function{"clEnqueueReadBuffer", 48}
	enqueueNDRangeKernel     = function{"clEnqueueNDRangeKernel", 59}
)

// Announce is told the name of each call before it is made.
type Announce func(call string)

// Platform is a platform with the way to its functions.
type Platform struct {
	Handle Handle
	locate func(f function, object Handle) uintptr
}

// Caller makes calls on one platform.
type Caller struct {
	Platform
	Announce Announce
	Made     *Objects // takes note of each object that a call creates; may be nil
}

// call returns the function's raw result.
//
//go:uintptrescapes
func (c Caller) call(f function, object Handle, args ...uintptr) (uintptr, *wire.Error) {
	c.Announce(f.name)
	address := c.locate(f, object)
	if address == 0 {
		return 0, &wire.Error{Call: f.name, Reason: wire.Missing}
	}
	result, _, _ := purego.SyscallN(address, args...)
	return result, nil
}

// do calls a function that returns a status.
//
//go:uintptrescapes
func (c Caller) do(f function, object Handle, args ...uintptr) *wire.Error {
	result, err := c.call(f, object, args...)
	if status := query.Status(result); status != query.Success {
		return &wire.Error{Call: f.name, Status: status}
	}
	return err
}

// create calls a function that returns an object, and its status through a last argument.
//
//go:uintptrescapes
func (c Caller) create(f function, object Handle, args ...uintptr) (Handle, *wire.Error) {
	status := new(query.Status)
	var pin runtime.Pinner
	defer pin.Unpin()
	pin.Pin(status) // its address travels in a slice, which the runtime does not track
	created, err := c.call(f, object, append(args, uintptr(unsafe.Pointer(status)))...)
	switch {
	case err != nil:
		return 0, err
	case *status != query.Success:
		return 0, &wire.Error{Call: f.name, Status: *status}
	case created == 0:
		return 0, malformed(f, "success, but no object")
	}
	c.Made.add(f, Handle(created))
	return Handle(created), nil
}
