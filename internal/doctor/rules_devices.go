package doctor

import (
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/host"
	"github.com/clinfo/clinfo/internal/icd"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
)

func noDriver(a *assessment) {
	// A fresh machine lacks both the loader and a driver, and should hear of both at once.
	explains := func(f Finding) bool { return f.Severity == Error && f.ID != "loader-missing" }
	hasCloserCause := slices.ContainsFunc(a.findings, explains) || (len(a.unread) > 0 && a.hasError())
	if len(a.drivers) > 0 || a.view.count() > 0 || a.loader.Kind == icd.Standalone || hasCloserCause {
		return
	}
	f := Finding{
		ID: "no-driver", Severity: Error, Title: "No OpenCL driver is installed", Evidence: []string{"nothing is registered in " + strings.Join(a.loader.places, " or ")},
	}
	gpus := a.lostGPUs()
	var names []string
	var wanted []packages
	for _, gpu := range gpus {
		a.setAside(gpu)
		f.Evidence = append(f.Evidence, "there is "+gpuName(gpu))
		if name, p := driverToInstall(gpu); !slices.Contains(names, name) {
			names = append(names, name)
			wanted = append(wanted, p)
		}
	}
	switch {
	case a.system.In(host.Container) && slices.Contains(names, nvidia.name):
		f.Fix = a.nvidiaInContainer()
	case len(gpus) > 0:
		f.Fix = a.installing("Install "+strings.Join(names, " and ")+".", wanted...)
	case a.system.OS == "linux" && !a.wslGPU:
		f.Fix = a.installing("There is no GPU to use, so install PoCL, which runs on the CPU.", poclPackages)
	default:
		f.Fix = a.gettingADevice()
	}
	a.add(f)
}

// gettingADevice is the fix where no GPU is known by name.
func (e *evidence) gettingADevice() Fix {
	switch {
	case e.onWindows():
		return likely("Install the display driver from your GPU's vendor, which brings OpenCL.")
	case e.system.OS == "darwin":
		return likely("Apple's OpenCL needs access to a GPU, which a virtual machine may lack. Homebrew's PoCL runs on the CPU.")
	case e.wslGPU:
		return e.installing(wslDrivers+" PoCL runs on the CPU.", poclPackages)
	}
	return e.installing("Install the driver for your GPU, or PoCL to run on the CPU.", poclPackages)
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

func cardsOfferedTwice(a *assessment) {
	var evidence []string
	devices := a.view.Report.Devices()
	name := func(d report.Located) string {
		return display.Device(d) + " (" + display.Tidy(d.Answer(query.PlatformName).TextOrEmpty()) + ")"
	}
	for i, one := range devices {
		for _, b := range devices[i+1:] {
			// One driver's parts of a card share an address, and a driver registered twice has its own finding.
			if one.Platform.Library == b.Platform.Library {
				continue
			}
			if shared := sameCard(one, b); shared != "" {
				evidence = append(evidence, name(one)+" and "+name(b)+" have "+shared)
			}
		}
	}
	if evidence != nil {
		a.add(Finding{
			ID: "card-offered-twice", Severity: Note, Title: "Two drivers offer one card, so an application that uses every device uses it twice",
			Evidence: evidence, Fix: likely("Choose one platform in the application."),
		})
	}
}

func idleDrivers(a *assessment) {
	idle := slices.DeleteFunc(a.unexplained(), func(d *driver) bool { return d.alone.count() > 0 || len(a.view.devicesOf(d)) > 0 })
	if len(idle) > 0 {
		a.add(Finding{
			ID: "driver-idle", Severity: Note, Title: "No hardware here for " + display.Join(idle, ", ", (*driver).name),
			Evidence: display.Map(idle, func(d *driver) string { return d.Library + " loads, and offers no device" }),
		})
	}
}

func noDevice(a *assessment) {
	if a.view.usable() == 0 && !a.hasError() {
		a.add(Finding{
			ID: "no-device", Severity: Error, Title: "No driver has a device on this machine",
			Evidence: []string{"the loader offers " + display.Plural(len(a.view.Report.Platforms), "platform") + ", and no device that works"},
			Fix:      a.gettingADevice(),
		})
	}
}
