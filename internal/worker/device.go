package worker

import (
	"fmt"
	"slices"

	"github.com/clinfo/clinfo/internal/opencl"
	"github.com/clinfo/clinfo/internal/query"
)

const (
	kernelName   = "probe"
	kernelSource = "__kernel void probe(__global uint *out) { uint i = get_global_id(0); out[i] = i * i + 7; }"
	kernelItems  = 64
	// The lean kernel calls nothing, so it can do without Clang's header of
	// built-in functions, whose include guard this option sets.
	leanSource  = "__kernel void probe(__global unsigned *out) { *out = 7; }"
	leanOptions = "-D_OPENCL_H_"
	maxLogSize  = 64 << 10
)

func expectedResult(item uint32) uint32 { return item*item + 7 }

// device is used by one lane at a time.
type device struct {
	handle     opencl.Handle
	context    opencl.Handle
	contextErr *opencl.Error
}

func (d *device) run(s Step, c opencl.Caller, siblings []*device) (reply Reply) {
	switch s.Op {
	case DeviceInfo:
		return d.info(s, c, siblings)
	case UnnamedContext:
		context, err := c.UnnamedContext(d.handle)
		if err == nil {
			_ = c.Release(context) // the answer is in; this only frees a GPU's memory
		}
		return Reply{Err: err}
	}
	if d.context == 0 && d.contextErr == nil {
		d.context, d.contextErr = c.Context(d.handle)
	}
	if d.contextErr != nil {
		return Reply{Err: d.contextErr}
	}
	if s.Op == ImageFormats {
		return d.imageFormats(c)
	}
	kernel, program, err := d.build(c, s.Lean)
	switch {
	case err != nil:
		reply.Err = err
		if program != 0 {
			log, _ := c.BuildLog(program, d.handle)
			reply.Log = query.CString(log[:min(len(log), maxLogSize)])
		}
	case s.Op == KernelInfo:
		reply.Data, reply.Err = c.KernelInfo(kernel, d.handle, s.Token)
	default:
		reply.Err = d.runKernel(c, kernel)
	}
	return reply
}

// build falls back on the usual kernel, so that a failure is never the lean one's fault.
func (d *device) build(c opencl.Caller, lean bool) (kernel, program opencl.Handle, err *opencl.Error) {
	if lean {
		if kernel, program, err = c.Build(d.context, d.handle, leanSource, leanOptions, kernelName); err == nil {
			return kernel, program, nil
		}
	}
	return c.Build(d.context, d.handle, kernelSource, "", kernelName)
}

// info resolves the pointers and handles that mean nothing outside this process.
func (d *device) info(s Step, c opencl.Caller, siblings []*device) (reply Reply) {
	reply.Data, reply.Err = c.DeviceInfo(d.handle, s.Token, s.Room)
	switch {
	case reply.Err != nil:
	case s.Kind == query.KindStrings:
		reply.Data, reply.Err = opencl.Strings(reply.Data)
	case s.Kind == query.KindDevices:
		for _, handle := range opencl.Handles(reply.Data) {
			reply.Numbers = append(reply.Numbers, slices.IndexFunc(siblings, func(d *device) bool { return d.handle == handle }))
		}
	}
	return reply
}

func (d *device) imageFormats(c opencl.Caller) (reply Reply) {
	for _, request := range FormatRequests() {
		data, err := c.ImageFormats(d.context, query.ImageType(request.Dimensions), uint64(request.Access))
		if err != nil {
			return Reply{Err: err}
		}
		reply.Lists = append(reply.Lists, data)
	}
	return reply
}

func (d *device) runKernel(c opencl.Caller, kernel opencl.Handle) *opencl.Error {
	results := make([]uint32, kernelItems)
	if err := c.Run(d.context, d.handle, kernel, results); err != nil {
		return err
	}
	for item, got := range results {
		if want := expectedResult(uint32(item)); got != want {
			detail := fmt.Sprintf("the kernel's result %d is %d, not %d", item, got, want)
			return &opencl.Error{Call: "clEnqueueReadBuffer", Reason: opencl.Malformed, Detail: detail}
		}
	}
	return nil
}
