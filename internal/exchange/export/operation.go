package export

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"gittasks/internal/engine"
	"gittasks/internal/exchange/source"
	"gittasks/internal/ops/tasks"
	"gittasks/internal/query"
	"gittasks/internal/task"
)

// Exported is tasks in another format.
type Exported struct {
	Format Format `json:"format"`
	Tasks  int    `json:"tasks"`
	Text   string `json:"text"`
	// LeftOut is what an import of a JSON export would not restore. An export that has any has failed as a backup.
	LeftOut []string `json:"left_out,omitempty"`
}

// Tasks renders the tasks that a filter chooses. A format that can be imported again is meant for moving a
// whole store, so by default it includes finished tasks and every list.
func Tasks(ctx context.Context, e engine.Engine, format Format, q tasks.Query) (engine.Reply[Exported], error) {
	if format.Importable() {
		q.All, q.AllTags = true, q.AllTags || e.Tag == ""
	}
	return engine.View(ctx, e, func(s *engine.Scope) (Exported, error) {
		if err := query.CheckLimit(q.Limit); err != nil {
			return Exported{}, err
		}
		listing, err := tasks.Select(s, q)
		if err != nil {
			return Exported{}, err
		}
		matching := query.Count(listing.Parts)
		g := &gatherer{format: format, query: q}
		if err := g.gather(s, listing); err != nil {
			return Exported{}, err
		}
		rendered, err := Render(format, g.files, g.leftOut...)
		s.Notes.Warnings = append(s.Notes.Warnings, rendered.Warnings...)
		for _, what := range rendered.LeftOut {
			s.Warn("the export has failed as a backup: an import of it would lack %s", what)
		}
		if q.All = true; err == nil && !format.Importable() {
			if all, _ := tasks.Select(s, q); query.Count(all.Parts) > matching {
				s.Advise("Left out %s. Add --all to include them.", engine.Count(query.Count(all.Parts)-matching, "finished task"))
			}
		}
		return Exported{Format: format, Tasks: g.tasks, Text: string(rendered.Data), LeftOut: rendered.LeftOut}, err
	})
}

// gatherer reads the files of an export.
type gatherer struct {
	format Format
	query  tasks.Query

	files   []source.File
	tasks   int
	leftOut []string
	bulk    int // the bytes in large files
}

// gather reads what the listing chose, and counts the tasks. No format
// can hold a task twice, so the first branch that changed one gives its version.
func (g *gatherer) gather(s *engine.Scope, listing tasks.Listing) error {
	type origin struct {
		at     int
		branch string
	}
	origins := map[string]origin{}
	for _, part := range listing.Parts {
		there := listing.Scopes[part.Branch]
		var chosen []*task.Node
		for _, n := range part.Chosen {
			if first, known := origins[task.Fold(n.ID)]; first.branch != "" {
				s.Warn("%s differs between branches: this is as %s has it, not %s", n.ID, first.branch, part.Branch)
			} else if known {
				chosen = append(chosen, n)
			} else if g.query.Limit == 0 || g.tasks < g.query.Limit {
				chosen, g.tasks = append(chosen, n), g.tasks+1
			}
		}
		if !part.Sorted {
			chosen = inTreeOrder(there, chosen)
		} else if g.format != CSV { // The other formats nest subtasks.
			chosen = query.AsTree(chosen)
		}
		paths, err := g.paths(there, chosen, part.Branch == "")
		if err != nil {
			return err
		}
		for _, file := range paths {
			place, key := task.Locate(file), file
			data, err := g.read(there, file)
			// A second file with one ID in the same branch is a broken twin, and no later version.
			if first, known := origins[task.Fold(place.ID)]; place.Kind == task.TaskFile && (!known || first.branch != part.Branch) {
				key = task.Fold(place.ID)
			}
			switch first, known := origins[key]; {
			case err != nil && place.Kind == task.TaskFile && g.format != JSON:
				return err
			case err != nil:
				g.leftOut = append(g.leftOut, leftOut(file, err))
			case data != nil && !known:
				origins[key], g.files = origin{len(g.files), part.Branch}, append(g.files, source.File{Path: file, Data: data})
			case data != nil && place.Kind == task.TaskFile:
				origins[key], g.files[first.at] = origin{first.at, part.Branch}, source.File{Path: file, Data: data}
			}
		}
	}
	return nil
}

// read gives nil for a file that does not exist.
func (g *gatherer) read(s *engine.Scope, file string) ([]byte, error) {
	if g.format != JSON {
		return s.Store.Read(s.Ctx, file)
	}
	data, err := g.readForBackup(s, file)
	if errors.Is(err, fs.ErrNotExist) && task.Locate(file).Kind == task.ReadmeFile {
		return nil, nil
	}
	return data, err
}

func inTreeOrder(s *engine.Scope, chosen []*task.Node) []*task.Node {
	isChosen := make(map[*task.Node]bool, len(chosen))
	for _, n := range chosen {
		isChosen[n] = true
	}
	return slices.DeleteFunc(slices.Collect(s.Store.Graph().Ordered()), func(n *task.Node) bool { return !isChosen[n] })
}

// paths gives the chosen tasks, their lists' READMEs and the comments on both, or for a backup the whole store.
func (g *gatherer) paths(s *engine.Scope, chosen []*task.Node, current bool) ([]string, error) {
	f := g.query
	unfiltered := current && !f.Narrows() && f.Limit == 0
	if unfiltered && f.AllTags && g.format == JSON {
		return g.storePaths(s, chosen)
	}
	var paths []string
	lists, commented := map[string]bool{}, map[string]bool{}
	for _, n := range chosen {
		paths, lists[n.List], commented[task.TaskCommentsDir(n.ID)] = append(paths, n.Path), true, true
	}
	for _, list := range append(s.Store.Lists(), "") {
		if lists[list] || unfiltered && (f.AllTags || list == s.Tag.List) {
			paths, commented[task.ListCommentsDir(list)] = append(paths, s.Store.ReadmePath(list)), true
		}
	}
	found, err := s.Store.Paths(s.Ctx, task.CommentsDir)
	for _, file := range found {
		if commented[path.Dir(file)] {
			paths = append(paths, file)
		}
	}
	return paths, err
}
