package cli

import (
	"bufio"
	"context"

	"github.com/spf13/cobra"

	"github.com/clinfo/clinfo/internal/doctor"
)

type doctorCommand struct {
	*run
	format  string
	machine machine
	output  output
}

func (r *run) doctorCommand() *cobra.Command {
	c := &doctorCommand{run: r}
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Say why a device is missing or broken, and how to fix it",
		Long: `Follow the chain from the hardware through the loader and the drivers to a
kernel that runs, and name each cause with a fix. Doctor needs no root, changes
nothing and uses no network. The markdown format is a redacted support report.

Exit status: 0 healthy; 1 a device is lost or broken, or none is usable; 2 wrong usage.`,
		Example: `  clinfo doctor
  clinfo doctor --format markdown -o support.md`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error { return c.execute() },
	}
	flags := command.Flags()
	flags.SortFlags = false
	addResultFormat(command, &c.format)
	flags.BoolVar(&r.verbose, "verbose", false, "show whole logs, and the evidence of notes")
	addRedactFlag(flags, &r.redact)
	c.output.addFlag(flags)
	c.machine.addFlags(flags, false)
	return command
}

func (c *doctorCommand) execute() error {
	format, err := choose(c.format, resultFormats)
	if err != nil {
		return err
	}
	var line progress
	c.redact = c.redact || c.format == "markdown"
	options := c.probeOptions(&c.machine)
	options.Waiting = func(what string) {
		if what != "" { // another worker may still be waited for
			line.show("waiting for " + c.redacted(what))
		}
	}
	diagnosis := doctor.Examine(context.Background(), options, line.show)
	line.show("")
	if c.redact {
		diagnosis.Redact(c.redactor())
	}
	if !diagnosis.Healthy {
		c.status = statusNo
	}
	write := []func(*bufio.Writer, *doctor.Diagnosis, doctor.Options){doctor.WriteText, doctor.WriteJSON, doctor.WriteMarkdown}[format]
	return c.output.write(func(w *bufio.Writer) {
		write(w, diagnosis, doctor.Options{Version: Version(), Verbose: c.verbose, Style: c.output.style()})
	})
}
