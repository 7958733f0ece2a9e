// Package worker is the child process's side of probing. It runs the steps that
// the parent sends, announces each call before making it, and sends raw answers.
package worker

import (
	"github.com/clinfo/clinfo/internal/opencl"
	"github.com/clinfo/clinfo/internal/query"
)

// Argument makes a program a worker, when it is the first.
const Argument = "--internal-worker"

// Op is what a step does.
type Op uint8

// The operations. Comments name the fields of Step that each reads, where more
// than the platform and device, and the fields of Reply that it fills.
const (
	Preload        Op = iota // Library
	OpenLoader               // Library → Path, Level
	ListPlatforms            // → Platforms
	OpenDriver               // Library, Binding → Path, Platforms, which join the worker's list
	LoaderInfo               // Token → Data
	PlatformInfo             // Token → Data
	ListDevices              // Offline → Count
	DeviceInfo               // Token, Kind, Room → Data, Numbers
	KernelInfo               // Token, Lean → Data, Log
	ImageFormats             // → Lists, in the order of FormatRequests
	RunKernel                // → Log
	DescribeNull             // → Numbers, Texts for the NULL platform's devices
	UnnamedContext           // nothing
	ContextOfType            // DeviceType → Numbers, Texts for its devices
)

// NullPlatform stands for the NULL handle as a step's platform.
const NullPlatform = -1

// Step is one piece of work, which may take several calls.
type Step struct {
	Op       Op
	Library  string
	Binding  opencl.Binding
	Platform int
	Device   int
	Offline  bool
	// Devices is how many the platform had when Device was numbered. A new
	// worker that finds another count refuses the step.
	Devices    int
	Token      uint32
	Kind       query.Kind
	Room       int
	DeviceType uint64
	Lean       bool // try the kernel that is quickest to build
}

// Batch is one message to the worker. The steps of a lane run in order; lanes
// run side by side.
type Batch struct{ Lanes [][]Step }

// Record is one message from the worker: an announcement, or a step's reply.
type Record struct {
	Lane    int
	Calling string
	Reply   *Reply
}

// Reply is the result of a step.
type Reply struct {
	Err       *opencl.Error
	Data      []byte
	Lists     [][]byte
	Log       string
	Path      string
	Level     query.Version
	Count     int
	Platforms []PlatformRef
	// Numbers holds the device numbers of a list of handles or, with Texts, the
	// number of the one platform that the devices belong to. -1 is unknown.
	Numbers []int
	Texts   []string // device names
}

// PlatformRef identifies a platform.
type PlatformRef struct {
	Handle  uint64
	Library string
}

// FormatRequests lists the image types and access modes that are asked for.
func FormatRequests() []query.FormatList {
	var requests []query.FormatList
	for dimensions := 2; dimensions <= 3; dimensions++ {
		for _, access := range query.AccessModes {
			requests = append(requests, query.FormatList{Dimensions: dimensions, Access: access})
		}
	}
	return requests
}
