//go:build !linux

package watch

// Run would watch a command.
func Run([]string, []string, func(string) bool) (*Trace, error) { return nil, ErrUnsupported }
