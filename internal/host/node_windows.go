package host

import "io/fs"

func groupOf(fs.FileInfo) int { return -1 }
