package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/probe"
	"github.com/clinfo/clinfo/internal/report"
)

func parseDeviceID(text string) (probe.DeviceID, error) {
	platform, device, _ := strings.Cut(text, ":")
	p, errPlatform := strconv.ParseUint(platform, 10, 31)
	d, errDevice := strconv.ParseUint(device, 10, 31)
	if errPlatform != nil || errDevice != nil {
		return probe.DeviceID{}, fmt.Errorf("%q is no device; give P:D, such as 0:1, with the numbers that -l shows", text)
	}
	return probe.DeviceID{Platform: int(p), Device: int(d)}, nil
}

func idOf(d report.Located) probe.DeviceID {
	return probe.DeviceID{Platform: d.Platform.Number, Device: d.Device.Number}
}

// noSuchDevice says what there is instead.
func noSuchDevice(id probe.DeviceID, rep *report.Report) string {
	existing := "there are no devices"
	if devices := rep.Devices(); len(devices) > 0 {
		existing = "the devices are " + display.Several(display.Map(devices, func(d report.Located) string {
			return fmt.Sprintf("%s (%s)", d.ID(), display.Name(d.Device))
		}), 16)
	}
	return fmt.Sprintf("there is no device %d:%d; %s", id.Platform, id.Device, existing)
}
