//go:build unix

package host

import (
	"io/fs"
	"syscall"
)

func groupOf(info fs.FileInfo) int {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return int(stat.Gid)
	}
	return -1
}

// IsElevated reports whether Windows runs the program as administrator.
func IsElevated() bool { return false }
