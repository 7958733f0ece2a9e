package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/clinfo/clinfo/internal/layout"
)

// expandFolders puts each folder's files in its place, by name and with those of its subfolders. Hidden ones are left out.
func expandFolders(paths []string) (files []string, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
			files = append(files, expandPattern(path)...)
			continue
		}
		before := len(files)
		root := path + string(filepath.Separator) // so that a link to a folder is followed
		_ = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
			isHidden := file != root && strings.HasPrefix(filepath.Base(file), ".")
			if isHidden && entry.IsDir() {
				return fs.SkipDir
			}
			// What cannot be looked at is listed too, so that reading it names the cause. A pipe would block.
			if info, statErr := os.Stat(file); !isHidden && (err != nil || statErr != nil || info.Mode().IsRegular()) {
				files = append(files, file)
			}
			return nil
		})
		if len(files) == before {
			return nil, fmt.Errorf("%s: the folder holds no file", path)
		}
	}
	return files, nil
}

// expandPattern does what the shells of Windows leave to the program.
func expandPattern(path string) []string {
	if runtime.GOOS == "windows" {
		if matches, _ := filepath.Glob(path); len(matches) > 0 {
			return matches
		}
	}
	return []string{path}
}

// readSideBySide yields the files in order. Only a few are in memory at a time.
func readSideBySide(paths []string, n reportNumbers) iter.Seq[loadedFile] {
	return func(yield func(loadedFile) bool) {
		const mostReaders = 8 // each may hold a file of 64 MiB
		ahead := min(2*runtime.GOMAXPROCS(0), mostReaders)
		pending := make([]chan loadedFile, len(paths))
		for next, done := 0, 0; done < len(paths); done++ {
			for ; next < min(done+ahead, len(paths)); next++ {
				result, path, choice := make(chan loadedFile, 1), paths[next], n.choiceFor(next)
				pending[next] = result
				go func() { result <- readFile(path, choice) }()
			}
			if !yield(<-pending[done]) {
				return
			}
			pending[done] = nil
		}
	}
}

// fileWarnings sums up what is wrong with many files in a few lines. Of a few files, or with --verbose, it says all.
type fileWarnings struct {
	*run
	files                   int
	unread, flawed, faulted int
}

const fewFiles, mostNamed = 3, 5

func (w *fileWarnings) note(file loadedFile) {
	switch {
	case file.err != nil:
		w.unread++
		if w.unread <= mostNamed || w.verbose {
			w.warn(file.Name + ": " + file.err.Error())
		}
	case w.files <= fewFiles || w.verbose:
		w.warnOfNotes(file)
		w.warnOfProblems(file.Source, false)
	case file.Report.HasFault():
		w.faulted++
	case len(file.notes)+len(file.Report.Problems) > 0:
		w.flawed++
	}
}

func (w *fileWarnings) sumUp() {
	if w.unread > mostNamed && !w.verbose {
		w.warn(fmt.Sprintf("%d more files cannot be read; --verbose names them", w.unread-mostNamed))
	}
	if w.faulted > 0 {
		w.warn(fmt.Sprintf("a driver that crashed or hung is recorded in %d of %d files; --verbose lists them", w.faulted, w.files))
	}
	if w.flawed > 0 {
		w.warn(fmt.Sprintf("there are warnings for %d of %d files, as for a cut text or several reports in one; --verbose lists them", w.flawed, w.files))
	}
}

// readEach hands over each file that can be read. One that cannot does not stop the rest, and makes the status 2.
func (r *run) readEach(n reportNumbers, paths []string, take func(layout.Source)) error {
	if err := n.check(paths); err != nil {
		return err
	}
	warnings := fileWarnings{run: r, files: len(paths)}
	for file := range readSideBySide(paths, n) {
		if file.err != nil && len(paths) == 1 {
			return fmt.Errorf("%s: %w", file.Name, file.err)
		}
		if file.err == nil && r.redact {
			r.redactor().Learn(file.Report)
		}
		warnings.note(file)
		if file.err == nil {
			take(file.Source)
		}
	}
	warnings.sumUp()
	if warnings.unread == len(paths) {
		return errors.New("none of the files can be read")
	}
	r.hasUnreadFile = warnings.unread > 0
	return nil
}
