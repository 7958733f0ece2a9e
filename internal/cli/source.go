package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/layout"
	"github.com/clinfo/clinfo/internal/paste"
	"github.com/clinfo/clinfo/internal/query"
)

// reportNumbers is the flag --report.
type reportNumbers []int

func (n *reportNumbers) String() string { return "" }
func (n *reportNumbers) Type() string   { return "int" }

func (n *reportNumbers) Set(text string) error {
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 {
		return errors.New("reports are counted from 1")
	}
	*n = append(*n, number)
	return nil
}

func (n *reportNumbers) addFlag(flags *pflag.FlagSet) {
	flags.Var(n, "report", "read report `N` of a text that holds several, counting from 1; once for each file")
}

// readAll reads the files in order. The first --report is the first file's, and so on.
func (r *run) readAll(n reportNumbers, paths []string) ([]layout.Source, error) {
	if len(n) > len(paths) {
		return nil, errors.New("--report chooses within a file: give it at most once for each file that is read")
	}
	sources := make([]layout.Source, len(paths))
	for i, path := range paths {
		if path == "-" && slices.Index(paths, path) < i {
			return nil, errors.New("standard input can be read only once")
		}
		choice := paste.Best
		if i < len(n) {
			choice = n[i]
		}
		var err error
		if sources[i], err = r.readSource(path, choice); err != nil {
			return nil, fmt.Errorf("%s: %w", sources[i].Name, cause(err))
		}
	}
	return sources, nil
}

// abridged is for the outputs that show a platform's values beside each of its devices.
func (r *run) abridged(source layout.Source) layout.Source {
	if shortened := layout.Abridge(source.Report); len(shortened) > 0 {
		r.warn(fmt.Sprintf("%s: too long to repeat for each device, and shortened: %s", source.Name, display.Several(display.Map(shortened, (*query.Query).String), 3)))
	}
	return source
}

func (r *run) readSource(path string, choice int) (source layout.Source, err error) {
	file := os.Stdin
	if source.Name = "standard input"; path != "-" {
		source.Name = path
		if file, err = os.Open(path); err != nil {
			return source, err
		}
		defer file.Close()
	}
	size := int64(-1)
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		size = info.Size()
	}
	result, err := paste.Read(file, size, choice)
	if err != nil {
		return source, err
	}
	for _, note := range result.Notes {
		r.warn(source.Name + ": " + note)
	}
	if source.Report = result.Report; source.Report.Origin.Tool == "" {
		source.Report.Origin.Tool, source.Report.Origin.Time = Version(), time.Now().UTC().Truncate(time.Second)
	}
	return source, nil
}
