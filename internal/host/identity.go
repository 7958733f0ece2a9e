package host

import (
	"cmp"
	"runtime"
	"slices"
	"strings"
)

// Enclosure is something that a program runs inside of.
type Enclosure string

// The enclosures.
const (
	Container Enclosure = "container"
	WSL       Enclosure = "WSL"
	Flatpak   Enclosure = "Flatpak"
	Snap      Enclosure = "Snap"
)

// Identity says what kind of system this is. What is unknown is empty.
type Identity struct {
	OS, Architecture string   // as Go names them
	Distribution     string   // for people
	Like             []string // the distribution's id, then those that it derives from
	Kernel           string
	Inside           []Enclosure
}

// Identify reads a system's identity.
func (s System) Identify() Identity {
	release := map[string]string{}
	for line := range strings.Lines(cmp.Or(s.Text("/etc/os-release"), s.Text("/usr/lib/os-release"))) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		release[key] = strings.Trim(value, `"'`)
	}
	id := Identity{
		OS: runtime.GOOS, Architecture: runtime.GOARCH, Distribution: release["PRETTY_NAME"],
		Like: strings.Fields(release["ID"] + " " + release["ID_LIKE"]), Kernel: s.Text("/proc/sys/kernel/osrelease"),
	}
	switch {
	case s.Exists("/.flatpak-info"):
		id.Inside = append(id.Inside, Flatpak)

	case s.Getenv("SNAP") != "":
		id.Inside = append(id.Inside, Snap)
	case s.Exists("/.dockerenv") || s.Exists("/run/.containerenv") || s.Exists("/run/systemd/container") ||
		s.Getenv("container")+s.Getenv("KUBERNETES_SERVICE_HOST")+s.Getenv("APPTAINER_CONTAINER") != "":
		id.Inside = append(id.Inside, Container)
	}
	if s.Exists("/dev/dxg") || strings.Contains(strings.ToLower(id.Kernel), "microsoft") {
		id.Inside = append(id.Inside, WSL)
	}
	return id
}

// In reports whether the program runs inside any of these.
func (id Identity) In(enclosures ...Enclosure) bool {
	return slices.ContainsFunc(enclosures, func(e Enclosure) bool { return slices.Contains(id.Inside, e) })
}
