package worker

import (
	"fmt"
	"slices"
	"sync"

	"github.com/clinfo/clinfo/internal/opencl"
	"github.com/clinfo/clinfo/internal/query"
)

// machine holds what this process has opened and listed.
type machine struct {
	loader    opencl.Library
	platforms []opencl.Platform

	listing sync.Mutex
	devices map[deviceList][]*device
}

type deviceList struct {
	platform int
	offline  bool
}

func (m *machine) run(s Step, announce opencl.Announce) (reply Reply) {
	switch s.Op {
	case Preload:
		_, reply.Err = opencl.Open(s.Library, opencl.Linked, announce)
	case OpenLoader:
		if m.loader, reply.Err = opencl.Open(s.Library, opencl.Linked, announce); reply.Err == nil {
			reply.Path, reply.Level = m.loader.Path, m.loader.Level()
		}
	case ListPlatforms:
		reply = m.add(m.loader.LoaderPlatforms(announce))
	case OpenDriver:
		driver, err := opencl.Open(s.Library, s.Binding, announce)
		if err != nil {
			return Reply{Err: err}
		}
		reply = m.add(driver.DriverPlatforms(m.loader == opencl.Library{}, announce))
		reply.Path = driver.Path
	case LoaderInfo:
		reply.Data, reply.Err = m.loader.LoaderInfo(s.Token, announce)
	default:
		caller := opencl.Caller{Platform: m.loader.NullPlatform(), Announce: announce}
		if s.Platform != NullPlatform {
			caller.Platform = m.platforms[s.Platform]
		}
		reply = m.runOnPlatform(s, caller)
	}
	return reply
}

func (m *machine) add(platforms []opencl.Platform, err *opencl.Error) Reply {
	reply := Reply{Err: err}
	for _, p := range platforms {
		reply.Platforms = append(reply.Platforms, PlatformRef{uint64(p.Handle), p.DriverFile()})
	}
	m.platforms = append(m.platforms, platforms...)
	return reply
}

func (m *machine) runOnPlatform(s Step, c opencl.Caller) (reply Reply) {
	switch s.Op {
	case PlatformInfo:
		reply.Data, reply.Err = c.PlatformInfo(s.Token)
		return reply
	case DescribeNull:
		return m.describe(c)(c.Devices())
	case ContextOfType:
		context, err := c.UnnamedContextOfType(s.DeviceType)
		if err != nil {
			return Reply{Err: err}
		}
		defer c.Release(context) // the answer is in; this only frees a GPU's memory
		return m.describe(c)(c.ContextDevices(context))
	}
	devices, err := m.list(s, c)
	switch {
	case err != nil || s.Op == ListDevices:
		return Reply{Err: err, Count: len(devices)}
	case len(devices) != s.Devices:
		detail := fmt.Sprintf("%d devices where it had %d before a restart", len(devices), s.Devices)
		return Reply{Err: &opencl.Error{Call: "clGetDeviceIDs", Reason: opencl.Malformed, Detail: detail}}
	}
	return devices[s.Device].run(s, c, devices)
}

// list asks for a platform's devices once in a process.
func (m *machine) list(s Step, c opencl.Caller) ([]*device, *opencl.Error) {
	m.listing.Lock()
	defer m.listing.Unlock()
	key := deviceList{s.Platform, s.Offline}
	if devices, listed := m.devices[key]; listed {
		return devices, nil
	}
	find := c.Devices
	if s.Offline {
		find = func() ([]opencl.Handle, *opencl.Error) { return offlineDevices(c) }
	}
	handles, err := find()
	if err != nil {
		return nil, err
	}
	devices := make([]*device, len(handles))
	for i, handle := range handles {
		devices[i] = &device{handle: handle}
	}
	if m.devices == nil {
		m.devices = map[deviceList][]*device{}
	}
	m.devices[key] = devices
	return devices, nil
}

func offlineDevices(c opencl.Caller) ([]opencl.Handle, *opencl.Error) {
	context, err := c.OfflineContext(query.TypeAll)
	if err != nil {
		if err.Status == query.DeviceNotFound {
			return nil, nil
		}
		return nil, err
	}
	return c.ContextDevices(context)
}

// describe names devices and finds their platform.
func (m *machine) describe(c opencl.Caller) func([]opencl.Handle, *opencl.Error) Reply {
	return func(devices []opencl.Handle, err *opencl.Error) Reply {
		if err != nil || len(devices) == 0 {
			return Reply{Err: err}
		}
		owner, err := c.DeviceInfo(devices[0], query.DevicePlatform.Token, 0)
		reply := Reply{Err: err}
		reply.Numbers = []int{slices.IndexFunc(m.platforms, func(p opencl.Platform) bool {
			return slices.Contains(opencl.Handles(owner), p.Handle)
		})}
		for _, d := range devices {
			name, err := c.DeviceInfo(d, query.DeviceName.Token, 0)
			if err != nil {
				return Reply{Err: err}
			}
			reply.Texts = append(reply.Texts, query.CString(name))
		}
		return reply
	}
}
