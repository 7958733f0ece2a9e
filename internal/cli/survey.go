package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/clinfo/clinfo/internal/column"
	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/layout"
	"github.com/clinfo/clinfo/internal/survey"
)

type surveyCommand struct {
	*run
	columns, against, where, ignored []string
	format                           resultFormat
	output                           output
	conditions                       conditions
}

func (r *run) surveyCommand() *cobra.Command {
	c := &surveyCommand{run: r}
	command := &cobra.Command{
		Use:   "survey PATH...",
		Short: "Say what is usual among many reports, and what stands out",
		Long: `Read files and folders of reports. Name the broken machines, group the alike
ones, and say what sets each small group apart. UUIDs, addresses, the order of
devices, and sizes within 1% do not count.

Exit status: 0 all are alike, and always with --columns or --against; 1 they
are not; 2 wrong usage, or no file can be read.`,
		Example: `  clinfo survey nodes/
  clinfo survey posted/ --columns fp16,memory,CL_DEVICE_LOCAL_MEM_SIZE
  clinfo survey failing/ --against working/`,
		Args: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return errors.New("survey takes files or folders of reports: clinfo survey nodes/")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, paths []string) error { return c.execute(paths) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&c.columns, "columns", nil, "show the spread of each in this `LIST` of names or expressions of check")
	flags.StringArrayVar(&c.against, "against", nil, "show what tells the reports from those in `PATH`; may repeat")
	flags.StringArrayVar(&c.where, "where", nil, "only the devices for which `EXPR` holds")
	flags.StringArrayVar(&c.ignored, "ignore", nil, "ignore the property `NAME`; may repeat")
	c.format.addFlags(command, "text", "json", "markdown")
	flags.BoolVar(&r.verbose, "verbose", false, "list every member, difference and warning")
	c.output.addFlag(flags)
	return command
}

func (c *surveyCommand) execute(paths []string) error {
	if _, err := c.format.resolve(); err != nil {
		return err
	}
	ignored, err := parseIgnored(c.ignored)
	if err != nil {
		return err
	}
	if c.conditions, err = compileWhere(c.where); err != nil {
		return err
	}
	fleet := survey.NewFleet(ignored)
	add := func(source layout.Source) { fleet.Add(source) }
	switch {
	case len(c.columns) > 0 && len(c.against) > 0:
		return errors.New("--columns and --against are two views; give one")
	case len(c.columns) > 0:
		columns, err := column.Parse(c.columns...)
		if err != nil {
			return fmt.Errorf("--columns: %w", err)
		}
		spreads := survey.NewSpreads(columns)
		if err := c.read(paths, spreads.Add, nil); err != nil {
			return err
		}
		return show(c, spreads.View())
	case len(c.against) > 0:
		if err := c.read(paths, add, nil); err != nil {
			return err
		}
		these := len(fleet.Machines)
		if err := c.read(c.against, add, nil); err != nil {
			return err
		}
		return show(c, fleet.Against(these))
	}
	if err := c.read(paths, add, fleet.AddUnreadable); err != nil {
		return err
	}
	overview := fleet.Overview()
	if !overview.AllAlike {
		c.status = statusNo
	}
	return show(c, overview)
}

// read hands over each report's selected devices. A file that cannot be read goes to unreadable or, where that is nil, into a warning.
func (c *surveyCommand) read(paths []string, take func(layout.Source), unreadable func(string, error)) error {
	paths, err := expandFolders(paths)
	if err = cmp.Or(err, reportNumbers{}.check(paths)); err != nil {
		return err
	}
	debug.SetGCPercent(400) // almost all that is read is garbage at once
	warnings := fileWarnings{run: c.run, files: len(paths)}
	var firstErr error
	read := 0
	for file := range readSideBySide(paths, nil) {
		if file.err != nil {
			firstErr = cmp.Or(firstErr, fmt.Errorf("%s: %w", file.Name, file.err))
		}
		if file.err != nil && unreadable != nil {
			unreadable(file.Name, file.err)
			continue
		}
		warnings.note(file)
		if file.err == nil {
			read++
			if len(c.conditions) > 0 {
				file.Report = file.Report.Select(c.conditions.hold)
			}
			take(c.abridged(file.Source))
		}
	}
	if read == 0 {
		return fmt.Errorf("no report can be read: %w", firstErr)
	}
	if unreadable != nil {
		warnings.faulted = 0 // the survey itself names those
	}
	warnings.sumUp()
	return nil
}

func show[View interface {
	Table(isVerbose bool) survey.Table
}](c *surveyCommand, view View) error {
	return c.output.write(func(w *bufio.Writer) {
		switch c.format.name {
		case "json":
			w.WriteString(display.JSON(view))
		case "markdown":
			view.Table(c.verbose).WriteMarkdown(w)
		default:
			view.Table(c.verbose).WriteText(w)
		}
	})
}
