package link

import (
	"context"
	"path"
	"slices"

	"gittasks/internal/engine"
	"gittasks/internal/task"
)

// Linked is a task with its issue.
type Linked struct {
	Task  engine.Task
	Issue Link
}

// ListRequest asks for the issue of one task, by its full ID, or for "" those of at most Limit tasks.
type ListRequest struct {
	ID    string
	Limit int
}

// List gives the tasks that have an issue, the unfinished ones first, and counts them all in the reply's Total.
// It uses no network, and reads the records only of those that it gives.
func List(ctx context.Context, e engine.Engine, req ListRequest) (engine.Reply[[]Linked], error) {
	return engine.View(ctx, e, func(s *engine.Scope) (linked []Linked, err error) {
		s.Notes.Total = new(0)
		files, err := s.Store.Paths(ctx, Dir)
		if err != nil || len(files) == 0 {
			return nil, err
		}
		filesOf := map[string][]string{}
		for _, file := range files {
			if id := path.Base(path.Dir(file)); req.ID == "" || id == task.Fold(req.ID) {
				filesOf[id] = append(filesOf[id], file)
			}
		}
		var active, finished []*task.Node
		for n := range s.Store.Graph().Ordered() {
			switch {
			case filesOf[task.Fold(n.ID)] == nil:
			case n.Status.Finished():
				finished = append(finished, n)
			default:
				active = append(active, n)
			}
		}
		nodes := slices.Concat(active, finished)
		*s.Notes.Total = len(nodes)
		for _, n := range nodes[:min(len(nodes), max(req.Limit, 1))] {
			records, err := read(ctx, s.Store, filesOf[task.Fold(n.ID)])
			if err != nil {
				return nil, err
			}
			if issue, sound := records.Links[task.Fold(n.ID)]; sound {
				linked = append(linked, Linked{s.Row(n), issue})
			}
		}
		return linked, nil
	})
}
