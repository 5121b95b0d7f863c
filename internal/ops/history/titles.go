package history

import (
	"context"
	"slices"

	"gittasks/internal/engine"
	"gittasks/internal/task"
)

// TitlesRequest names some tasks, and a Commit or a Branch that may have those which the current tag lacks.
type TitlesRequest struct {
	IDs            []string
	Commit, Branch string
}

// Titles gives tasks' titles by the IDs as they were asked for. It reads only those tasks' files, and leaves out any that it cannot find.
func Titles(ctx context.Context, e engine.Engine, req TitlesRequest) (engine.Reply[map[string]string], error) {
	return engine.View(ctx, e, func(s *engine.Scope) (map[string]string, error) {
		titles := map[string]string{}
		var lacking []string
		for _, id := range req.IDs {
			if n := s.Store.Graph().Get(id); n != nil {
				titles[id] = n.Title
			} else {
				lacking = append(lacking, id)
			}
		}
		if len(lacking) == 0 {
			return titles, nil
		}
		if req.Branch != "" {
			branch, err := branchNamed(s, req.Branch)
			if err != nil {
				return nil, err
			}
			req.Commit = branch.Commit
		}
		if req.Commit == "" {
			return titles, nil
		}
		files, err := s.Repo.Changes(ctx, s.Tag.Place.Commit, req.Commit, task.Dir)
		for _, file := range files {
			place := task.Locate(file.Path)
			i := slices.IndexFunc(lacking, func(id string) bool { return task.Fold(id) == task.Fold(place.ID) })
			if i < 0 || file.New == "" || place.Kind != task.TaskFile {
				continue
			}
			version, err := versionIn(s, file.Path, file.New)
			if err != nil {
				return nil, err
			}
			titles[lacking[i]] = version.Title
		}
		return titles, err
	})
}
