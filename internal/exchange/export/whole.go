package export

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"gittasks/internal/engine"
	"gittasks/internal/exchange/source"
	"gittasks/internal/task"
)

// This file reads a whole store for a backup.

// storePaths gives every file of the store, beginning with the tasks in their order. It leaves out what sharing keeps for
// itself, and attachments that git ignores, such as a .env. An ignored task stays in, since a backup is the only other copy of it.
func (g *gatherer) storePaths(s *engine.Scope, tasks []*task.Node) ([]string, error) {
	stored, ignored, err := s.Store.StoredFiles(s.Ctx)
	if err != nil {
		return nil, err
	}
	var paths, private []string
	listed, isIgnored := map[string]bool{}, map[string]bool{}
	for _, n := range tasks {
		paths, listed[n.Path] = append(paths, n.Path), true
	}
	for _, file := range ignored {
		isIgnored[path.Clean(file)] = true
	}
	for _, file := range stored {
		hidden := false
		for at := file.Path; at != "." && !hidden; at = path.Dir(at) {
			hidden = isIgnored[at]
		}
		switch {
		case listed[file.Path] || task.Housekeeping(file.Path):
		case file.Link && strings.HasPrefix(path.Base(file.Path), ".#"): // Emacs' lock on a file that is being edited
		case hidden && file.Path != task.ConfigPath && (file.Link || task.Locate(file.Path).Kind == task.OtherFile):
			private = append(private, file.Path)
		default:
			paths = append(paths, file.Path)
		}
	}
	if len(private) > 0 {
		s.Warn("git ignores these attachments, so they are no part of the backup: %s", task.Few(private))
	}
	for _, problem := range s.Store.Problems() {
		if problem.Kind == task.TooDeep {
			g.leftOut = append(g.leftOut, fmt.Sprintf("the place of %s, which is nested too deep to be imported", problem.ID))
		}
	}
	return paths, nil
}

// readForBackup reads a file of any kind. It stops taking attachments once no import could read them all.
func (g *gatherer) readForBackup(s *engine.Scope, file string) ([]byte, error) {
	data, err := s.Store.ReadVerbatim(s.Ctx, file)
	if len(data) > task.MaxFileBytes {
		if g.bulk+len(data) > source.MaxBytes {
			return nil, errNoRoom
		}
		g.bulk += len(data)
	}
	return data, err
}

var errNoRoom = fmt.Errorf("it does not fit in the %d MiB that one import reads", source.MaxBytes>>20)

// dropLargest leaves out the largest attachments, until the export is shorter by some bytes.
// It reports false, and drops none, if that would not be enough.
func (c *contents) dropLargest(excess int) bool {
	largest := slices.SortedStableFunc(slices.Values(c.attachments), func(a, b source.File) int { return cmp.Compare(len(b.Data), len(a.Data)) })
	dropped, lines := map[string]bool{}, []string{}
	for _, file := range largest {
		// One of two files with the same ID would no longer be broken without the other.
		if excess > 0 && task.Locate(file.Path).Kind != task.TaskFile {
			dropped[file.Path], lines = true, append(lines, leftOut(file.Path, errNoRoom))
			excess -= len(file.Data) * 4 / 3
		}
	}
	if excess > 0 {
		return false
	}
	c.attachments = slices.DeleteFunc(c.attachments, func(file source.File) bool { return dropped[file.Path] })
	c.leftOut = append(c.leftOut, lines...)
	return true
}

func leftOut(file string, cause error) string {
	return fmt.Sprintf("%s (%s)", file, strings.Replace(cause.Error(), file, "it", 1))
}
