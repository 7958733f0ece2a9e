package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var roff = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "\n.", "\n\\&.").Replace

// manual returns the man page of a command and those under it.
func manual(root *cobra.Command, version string) string {
	var page strings.Builder
	fmt.Fprintf(&page, ".TH CLINFO 1 \"\" \"clinfo %s\"\n.SH NAME\nclinfo \\- %s\n.SH SYNOPSIS\n.nf\n", roff(version), roff(root.Short))
	commands := append([]*cobra.Command{root}, root.Commands()...)
	for _, command := range commands {
		fmt.Fprintln(&page, roff(command.UseLine()))
	}
	page.WriteString(".fi\n")
	for _, command := range commands {
		heading := strings.ToUpper(command.CommandPath())
		if command == root {
			heading = "DESCRIPTION"
		}
		fmt.Fprintf(&page, ".SH %s\n.nf\n%s\n.fi\n.SS Options\n", heading, roff(command.Long))
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.Hidden {
				return
			}
			names := "--" + flag.Name
			if flag.Shorthand != "" {
				names = "-" + flag.Shorthand + ", " + names
			}
			argument, usage := pflag.UnquoteUsage(flag)
			if argument != "" && flag.DefValue != "" && flag.DefValue != "[]" {
				usage += " (default " + flag.DefValue + ")"
			}
			fmt.Fprintf(&page, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff(names), argument, roff(usage))
		})
		fmt.Fprintf(&page, ".SS Examples\n.nf\n%s\n.fi\n", roff(command.Example))
	}
	return page.String()
}
