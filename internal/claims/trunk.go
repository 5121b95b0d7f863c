package claims

import (
	"context"
	"time"

	"gittasks/gitstore"
	"gittasks/internal/elsewhere"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// trunk is where the default branch, local and remote-tracking, stands.
type trunk struct {
	here bool
	// settled holds the tips that everyone who sees the claims can see too.
	settled []string
}

// loadElsewhere learns what the default branch and the fetched branches know that the place being read does not.
func (s *Set) loadElsewhere(ctx context.Context, repo *gitstore.Repo, place gitstore.Place, tasks *store.Snapshot, now time.Time) error {
	branches, err := elsewhere.ReadBranches(ctx, repo)
	s.trunk.here = branches.DefaultName == "" || branches.DefaultName == place.Branch
	if err != nil || branches.DefaultName == "" || place.Commit == "" {
		return err
	}
	if err := s.addMirror(ctx, repo, &branches); err != nil {
		return err
	}
	for _, tip := range branches.Default {
		if !s.shared || tip.Remote == remoteName(repo) {
			s.trunk.settled = task.With(s.trunk.settled, tip.Commit)
		}
	}
	if s.Ahead, err = elsewhere.LoadAhead(ctx, repo, place.Commit, tasks, branches.Default); err != nil {
		return err
	}
	from := elsewhere.Place{Repo: repo, Commit: place.Commit, Tasks: tasks, Branches: branches, Ahead: s.Ahead, Now: now}
	// Someone else's damaged branch must not stop every command.
	if s.fetched, err = from.FetchedWork(ctx); err != nil {
		s.Warnings = append(s.Warnings, "the fetched branches cannot be read, so a task that one of them has taken may be offered: "+err.Error())
	}
	return ctx.Err()
}

// addMirror adds the remote's default branch as it was last fetched with the claims.
func (s *Set) addMirror(ctx context.Context, repo *gitstore.Repo, branches *elsewhere.Branches) error {
	if !s.shared || branches.DefaultName == "" {
		return nil
	}
	mirrored, err := repo.RefValue(ctx, mirrorOfDefault)
	if mirrored != "" {
		branches.Default = append(branches.Default, elsewhere.Tip{Remote: remoteName(repo), Branch: branches.DefaultName, Commit: mirrored})
	}
	return err
}

// endMerged ends the claims on finished tasks that the default branch has, or has had, finished. A claim's ref is
// removed only by the next change, so without the history a revert before then would bring it back.
func (s *Set) endMerged(ctx context.Context, repo *gitstore.Repo, place gitstore.Place, tasks *store.Snapshot, ids []string) error {
	merged, err := s.trunk.finishedAmong(ctx, repo, place, tasks, ids)
	if err != nil {
		return err
	}
	for _, id := range merged {
		s.End(id)
	}
	var awaited []elsewhere.Moment
	for _, id := range ids {
		if claim := s.Of(id); claim != nil {
			awaited = append(awaited, elsewhere.Moment{Task: id, Status: claim.Status, Time: claim.Time, After: claim.Base})
		}
	}
	reached, err := elsewhere.Reached(ctx, repo, "claims-history", s.trunk.settled, awaited)
	for i, over := range reached {
		if over {
			s.End(awaited[i].Task)
		}
	}
	return err
}

// finishedAmong gives those of the tasks that the default branch has finished,
// even if it has deleted them since. Deletion alone says nothing, because a task
// that was moved to another branch leaves a deleted copy too.
func (t trunk) finishedAmong(ctx context.Context, repo *gitstore.Repo, place gitstore.Place, tasks *store.Snapshot, ids []string) ([]string, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	wanted := make(map[string]bool, len(ids))
	for _, id := range ids {
		wanted[task.Fold(id)] = true
	}
	var over []string
	for _, tip := range t.settled {
		differing, err := changedTasks(ctx, repo, place.Commit, tip, func(id string) bool { return wanted[id] })
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			there, differs := differing[task.Fold(id)]
			if there == finished || there == finishedAndDeleted || !differs && finishedIn(ctx, tasks, id) {
				over = append(over, id)
			}
		}
	}
	return over, nil
}

func finishedIn(ctx context.Context, tasks *store.Snapshot, id string) bool {
	if n := tasks.Graph().Get(id); n != nil {
		return n.Status.Finished()
	}
	file, deleted := tasks.Deleted(id)
	if !deleted {
		return false
	}
	data, err := tasks.Read(ctx, file)
	if err != nil {
		return false
	}
	t, err := task.Parse(file, data)
	return err == nil && t.Status.Finished()
}

type state int

// Where a task has several files, the later state here wins.
const (
	absent state = iota
	finishedAndDeleted
	active
	finished
)

// changedTasks gives, by folded ID, the state at one commit of the wanted
// tasks whose files differ from another commit's.
func changedTasks(ctx context.Context, repo *gitstore.Repo, from, to string, wanted func(id string) bool) (map[string]state, error) {
	if from == to {
		return nil, nil
	}
	changes, err := repo.CachedChanges(ctx, from, to, task.Dir)
	if err != nil {
		return nil, err
	}
	states := map[string]state{}
	var files []gitstore.File
	for _, change := range changes {
		place := task.Locate(change.Path)
		id := task.Fold(place.ID)
		if place.Kind != task.TaskFile && place.Kind != task.DeletedFile || !wanted(id) {
			continue
		}
		if states[id] = absent; change.New != "" {
			files = append(files, gitstore.File{Path: change.Path, Stamp: gitstore.Stamp{Blob: change.New}})
		}
	}
	metas, err := store.MetasAt(ctx, repo, to, files)
	for i, meta := range metas {
		place, found, over := task.Locate(files[i].Path), absent, meta != nil && meta.Status.Finished()
		switch live := place.Kind == task.TaskFile; {
		case live && over:
			found = finished
		case live:
			found = active
		case over:
			found = finishedAndDeleted
		}
		id := task.Fold(place.ID)
		states[id] = max(states[id], found)
	}
	return states, err
}
