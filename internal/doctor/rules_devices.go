package doctor

import (
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
)

func noDriver(in *inquiry) {
	// A fresh machine lacks both the loader and a driver, and should hear of both at once.
	explains := func(f Finding) bool {
		return f.Severity == Error && f.ID != "loader-missing"
	}
	if len(in.drivers) > 0 || in.view.count() > 0 || slices.ContainsFunc(in.findings, explains) || len(in.unread) > 0 && in.hasError() {
		return
	}
	f := Finding{
		ID: "no-driver", Severity: Error, Title: "No OpenCL driver is installed", Evidence: []string{"nothing is registered in " + strings.Join(in.loader.places, " or ")},
		Fix: likely("Install your GPU vendor's driver, or PoCL to run on the CPU."),
	}
	var wanted []*family
	for _, gpu := range in.lostGPUs() {
		in.explainedGPUs[gpu.Address] = true
		f.Evidence = append(f.Evidence, "there is "+gpuName(gpu))
		if !slices.Contains(wanted, familyFor(gpu)) {
			wanted = append(wanted, familyFor(gpu))
		}
	}
	if wanted == nil && in.system.OS == "linux" {
		wanted, f.Fix.Text = []*family{pocl}, "There is no GPU to use, so install PoCL, which runs on the CPU."
	} else if wanted != nil {
		f.Fix.Text = "Install " + display.Join(wanted, " and ", func(f *family) string { return f.name }) + "."
	}
	for _, each := range wanted {
		f.Fix.Commands = append(f.Fix.Commands, in.install(each.packages)...)
	}
	in.add(f)
}

func sameCard(a, b report.Located) string {
	uuidA, realA := a.Device.UUID()
	uuidB, _ := b.Device.UUID()
	addressA, locatedA := a.Device.PCIAddress()
	addressB, locatedB := b.Device.PCIAddress()
	if !addressA.HasDomain || !addressB.HasDomain {
		addressA.Domain, addressA.HasDomain, addressB.Domain, addressB.HasDomain = 0, false, 0, false
	}
	switch {
	case a.Answer(query.VendorID).Value != b.Answer(query.VendorID).Value:
		return ""
	case locatedA && locatedB && addressA == addressB:
		return "the address " + display.PCI(addressA)
	case realA && uuidA == uuidB:
		return "one UUID"
	}
	return ""
}

func cardsOfferedTwice(in *inquiry) {
	var evidence []string
	devices := in.view.Report.Devices()
	name := func(d report.Located) string {
		return d.ID() + " " + display.Name(d.Device) + " (" + display.Tidy(d.Answer(query.PlatformName).TextOrEmpty()) + ")"
	}
	for i, a := range devices {
		for _, b := range devices[i+1:] {
			// One driver's parts of a card share an address, and a driver registered twice has its own finding.
			if a.Platform.Library == b.Platform.Library {
				continue
			}
			if shared := sameCard(a, b); shared != "" {
				evidence = append(evidence, name(a)+" and "+name(b)+" have "+shared)
			}
		}
	}
	if evidence != nil {
		in.add(Finding{
			ID: "card-offered-twice", Severity: Note, Title: "Two drivers offer one card, so an application that uses every device uses it twice",
			Evidence: evidence, Fix: likely("Choose one platform in the application, or remove the driver that you do not need."),
		})
	}
}

func idleDrivers(in *inquiry) {
	idle := slices.DeleteFunc(in.unexplained(), func(d *driver) bool { return d.alone.count() > 0 || len(in.view.devicesOf(d)) > 0 })
	if len(idle) > 0 {
		in.add(Finding{
			ID: "driver-idle", Severity: Note, Title: "No hardware here for " + display.Join(idle, ", ", (*driver).name),
			Evidence: display.Map(idle, func(d *driver) string { return d.Library + " loads, and offers no device" }),
		})
	}
}

func noDevice(in *inquiry) {
	if in.view.usable() == 0 && !in.hasError() {
		in.add(Finding{
			ID: "no-device", Severity: Error, Title: "No driver has a device on this machine",
			Evidence: []string{"the loader offers " + display.Plural(len(in.view.Report.Platforms), "platform") + ", and no device that works"},
			Fix:      likely("Install the driver for your GPU, or PoCL to run on the CPU.", in.install(pocl.packages)...),
		})
	}
}
