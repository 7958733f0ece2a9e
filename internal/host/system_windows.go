package host

import (
	"io/fs"

	"golang.org/x/sys/windows"
)

func groupOf(fs.FileInfo) int { return -1 }

// IsElevated reports whether Windows runs the program as administrator.
func IsElevated() bool { return windows.GetCurrentProcessToken().IsElevated() }
