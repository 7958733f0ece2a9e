package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// resultFormat is the flags --format and --json of a command that prints a result, and no report.
type resultFormat struct {
	name   string
	isJSON bool
	names  []string
}

func (f *resultFormat) addFlags(command *cobra.Command, names ...string) {
	f.names = names
	command.Flags().StringVar(&f.name, "format", "", "the output's `NAME`: "+strings.Join(names, ", "))
	command.Flags().BoolVar(&f.isJSON, "json", false, "short for --format json")
	complete(command, "format", func() []string { return names })
}

// resolve returns the format's place among the names. The first is the default.
func (f *resultFormat) resolve() (int, error) {
	if f.isJSON && f.name != "" && f.name != "json" {
		return 0, fmt.Errorf("--format %s and --json name different formats", f.name)
	}
	if f.isJSON {
		f.name = "json"
	}
	f.name = cmp.Or(f.name, f.names[0])
	return choose(f.name, f.names)
}
