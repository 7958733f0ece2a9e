package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/match"
	"github.com/clinfo/clinfo/internal/probe"
	"github.com/clinfo/clinfo/internal/query"
)

type checkCommand struct {
	*run
	count   int
	from    []string
	reports reportNumbers
	machine machine
}

func (r *run) checkCommand() *cobra.Command {
	c := &checkCommand{run: r}
	command := &cobra.Command{
		Use:   "check EXPR",
		Short: "Succeed if a device meets a requirement",
		Long: `Print the devices for which EXPR holds, and fail if there are too few.

Every query is a variable under its CL_ name. The short ones are:
  name, vendor, platform         texts
  gpu, cpu, accelerator          true or false, like fp64, fp16 and images
  memory, units                  global memory in bytes; compute units
  extensions                     a list: "cl_khr_fp16" in extensions
  opencl, driver                 versions: opencl >= "2.0", driver < "550.54"
  KiB, MiB, GiB, TiB             sizes
version(TEXT) makes a version of any text. A device does not pass if the
evaluation reads a value that is unknown.

Exit status: 0 met; 1 not met; 2 wrong usage, or unreadable input.`,
		Example: `  clinfo check 'gpu && fp64 && memory >= 4 * GiB'
  clinfo check --count 8 'name contains "H100"'`,
		Args: func(_ *cobra.Command, arguments []string) error {
			if len(arguments) != 1 {
				return errors.New("check takes one expression; put it in quotes: clinfo check 'gpu && fp64'")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(_ *cobra.Command, arguments []string) error { return c.execute(arguments[0]) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.IntVar(&c.count, "count", 1, "require at least `N` devices")
	flags.StringArrayVar(&c.from, "from", nil, "read the report in `FILE` (- is standard input)")
	c.reports.addFlag(flags)
	flags.BoolVar(&r.verbose, "verbose", false, "also say why devices fail when enough pass")
	c.machine.addFlags(flags, true)
	return command
}

func (c *checkCommand) execute(expression string) error {
	switch {
	case c.count < 1:
		return errors.New("--count must be at least 1")
	case len(c.from) > 1:
		return errors.New("check reads one report; --from may not repeat")
	}
	condition, err := match.Compile(expression)
	if err != nil {
		return err
	}
	sources, err := c.readAll(c.reports, c.from)
	if err != nil {
		return err
	}
	if len(sources) == 0 {
		plan := probe.Plan{Queries: append(condition.Queries(), query.DeviceName), NameDropped: true}
		options := c.probeOptions(&c.machine)
		options.NoGuessAfterFailure = true
		sources = append(sources, c.probe(options, plan))
	}
	c.warnOfProblems(sources[0], false)

	var passing, failing []string
	for _, d := range sources[0].Report.Devices() {
		name := d.ID() + " " + display.Name(d.Device)
		if verdict := condition.Test(d); verdict.Passes {
			passing = append(passing, name)
		} else {
			failing = append(failing, name+": "+verdict.String())
		}
	}
	err = output{}.write(func(w *bufio.Writer) {
		for _, line := range passing {
			fmt.Fprintln(w, line)
		}
	})
	if len(passing) < c.count {
		c.status = statusNo
		c.warn(fmt.Sprintf("not met: %d of %s pass, and at least %d must", len(passing), display.Plural(len(passing)+len(failing), "device"), c.count))
		if len(passing)+len(failing) == 0 && len(c.from) == 0 {
			c.explainEmpty(sources[0].Report)
		}
	}
	if len(passing) < c.count || c.verbose {
		for _, line := range failing {
			fmt.Fprintln(os.Stderr, "  "+line)
		}
	}
	return err
}
