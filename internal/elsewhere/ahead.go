package elsewhere

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gittasks/gitstore"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// Ahead is what the default branch has changed since a place parted from it, and the place has not got.
// The zero Ahead has nothing.
type Ahead struct {
	repo   *gitstore.Repo
	graph  *task.Graph
	commit string
	tips   []Tip
	// level holds the tips whose task files are the same as the commit's.
	level []Tip
	// sides has more than one member only when the local and the remote default branch have diverged.
	sides []side
}

// side is one tip of the default branch.
type side struct {
	Tip
	base  string
	files []gitstore.FileChange // from the base to the tip, by path
	// tasks holds, by folded ID, the tasks among those whose files also differ from the place's.
	tasks map[string]versions
	// subtasks holds, by the parent's folded ID, the active tasks that were put beneath it.
	subtasks map[string][]string
}

// versions is a live task at the base and at the tip. Either is nil where it is absent.
type versions struct{ base, tip *task.Meta }

// LoadAhead compares a commit, whose tasks are given, with the tips of the default branch.
func LoadAhead(ctx context.Context, repo *gitstore.Repo, commit string, tasks *store.Snapshot, tips []Tip) (Ahead, error) {
	a := Ahead{repo: repo, graph: tasks.Graph(), commit: commit, tips: tips}
	if commit == "" {
		return a, nil
	}
	for i, tip := range tips {
		if tip.Commit == commit || slices.ContainsFunc(tips[:i], func(t Tip) bool { return t.Commit == tip.Commit }) {
			continue
		}
		// Finding where two commits parted takes a process, so that waits until their tasks differ.
		differing, err := repo.CachedChanges(ctx, commit, tip.Commit, task.Dir)
		if err != nil {
			return Ahead{}, err
		}
		if len(differing) == 0 {
			a.level = append(a.level, tip)
			continue
		}
		s, err := a.loadSide(ctx, tip)
		if err == nil && len(s.files) > 0 {
			err = s.readTasks(ctx, repo, tasks, differing)
		}
		if err != nil {
			return Ahead{}, err
		}
		if len(s.files) > 0 {
			a.sides = append(a.sides, s)
		}
	}
	return a, nil
}

// loadSide finds the files that a tip has changed. It finds none in a tip that another has overtaken.
func (a Ahead) loadSide(ctx context.Context, tip Tip) (s side, err error) {
	repo, commit := a.repo, a.commit
	// With no common history, as in some shallow clones, there is no telling which side changed a task.
	if s.base, err = repo.CachedMergeBase(ctx, commit, tip.Commit); err != nil || s.base == "" || s.base == tip.Commit {
		return s, err
	}
	isAncestor := func(a, b string) (bool, error) {
		common, err := repo.CachedMergeBase(ctx, a, b)
		return common == a, err
	}
	if outdated, err := overtaken(tip, a.tips, commit, s.base, isAncestor); err != nil || outdated {
		return s, err
	}
	s.Tip = tip
	s.files, err = repo.CachedChanges(ctx, s.base, tip.Commit, task.Dir)
	return s, err
}

// overtaken reports whether another tip has all of this one's commits. The commit and its base with the tip cannot.
func overtaken(tip Tip, tips []Tip, commit, base string, isAncestor func(a, b string) (bool, error)) (bool, error) {
	for _, other := range Commits(tips) {
		if other == tip.Commit || other == commit || other == base {
			continue
		}
		if outdated, err := isAncestor(tip.Commit, other); err != nil || outdated {
			return outdated, err
		}
	}
	return false, nil
}

func (s *side) readTasks(ctx context.Context, repo *gitstore.Repo, tasks *store.Snapshot, differing []gitstore.FileChange) error {
	wanted := map[string]bool{}
	for _, change := range differing {
		wanted[liveID(change.Path)] = true
	}
	var changes []store.TaskChange
	for _, file := range s.files {
		if id := liveID(file.Path); id != "" && wanted[id] {
			changes = append(changes, store.TaskChange{FileChange: file, ID: id})
		}
	}
	before, err := metasAt(ctx, repo, s.base, changes, func(c store.TaskChange) string { return c.Old })
	if err != nil {
		return err
	}
	after, err := metasAt(ctx, repo, s.Commit, changes, func(c store.TaskChange) string { return c.New })
	for i, change := range changes {
		changes[i].Before, changes[i].After = before[change.Path], after[change.Path]
	}
	s.setTasks(changes, tasks)
	return err
}

// setTasks notes what the tip has done to each task, unless a broken file hides that.
func (s *side) setTasks(changes []store.TaskChange, tasks *store.Snapshot) {
	s.tasks, s.subtasks = make(map[string]versions, len(changes)), map[string][]string{}
	for _, change := range changes { // A task that was moved has two changes.
		v := s.tasks[change.ID]
		s.tasks[change.ID] = versions{cmp.Or(change.Before, v.base), cmp.Or(change.After, v.tip)}
	}
	for _, change := range changes {
		if change.New != "" && change.After == nil || change.Old != "" && change.Before == nil && s.tasks[change.ID].tip == nil {
			delete(s.tasks, change.ID)
		}
	}
	for _, change := range changes {
		v := s.tasks[change.ID]
		if v.tip == nil || v.tip != change.After {
			continue
		}
		if v.tip.Parent != "" && !v.tip.Status.Finished() && (v.base == nil || v.base.Parent != v.tip.Parent) {
			s.subtasks[task.Fold(v.tip.Parent)] = append(s.subtasks[task.Fold(v.tip.Parent)], v.tip.ID)
		}
		if v.tip.Status == task.Deferred {
			s.tasks[change.ID] = versions{v.base, new(tasks.Today(*v.tip))}
		}
	}
}

// metasAt reads one end of some changes, by path. A broken file has none.
func metasAt(ctx context.Context, repo *gitstore.Repo, commit string, changes []store.TaskChange, end func(store.TaskChange) string) (map[string]*task.Meta, error) {
	var files []gitstore.File
	for _, change := range changes {
		if blob := end(change); blob != "" {
			files = append(files, gitstore.File{Path: change.Path, Stamp: gitstore.Stamp{Blob: blob}})
		}
	}
	metas, err := store.MetasAt(ctx, repo, commit, files)
	byPath := make(map[string]*task.Meta, len(metas))
	for i, meta := range metas {
		byPath[files[i].Path] = meta
	}
	return byPath, err
}

// liveID gives the folded ID of a live task's file, and "" for any other.
func liveID(file string) string {
	if place := task.Locate(file); place.Kind == task.TaskFile {
		return task.Fold(place.ID)
	}
	return ""
}

// newStatus gives the status that the tip gave the task, or "" if it left that alone.
func (v versions) newStatus() task.Status {
	if v.tip == nil || v.base != nil && v.base.Status == v.tip.Status {
		return ""
	}
	return v.tip.Status
}

// Merged gives the tasks as they would be after a merge of the default branch, and the name of the tip to merge.
// The snapshot serves only to choose among tasks. It is nil if the merge would change none.
func (a Ahead) Merged(tasks *store.Snapshot) (*store.Snapshot, string) {
	merged, name := map[string]*task.Meta{}, ""
	for _, s := range a.sides {
		for _, id := range slices.Sorted(maps.Keys(s.tasks)) {
			v, ours := s.tasks[id], merged[id]
			if n := tasks.Graph().Get(id); ours == nil && n != nil {
				ours = &n.Meta
			}
			switch {
			case ours == nil && (v.base != nil || store.Known(tasks.Graph(), id)): // It was deleted here.
				continue
			case ours == nil || v.tip == nil:
				merged[id] = v.tip
			case v.base == nil:
				continue // Both sides added it, as after a squash, so neither is known to be the newer.
			default:
				merged[id] = new(task.Foresee(task.Task{Meta: *v.base}, task.Task{Meta: *ours}, task.Task{Meta: *v.tip}).Meta)
			}
			name = s.Name()
		}
	}
	if len(merged) == 0 {
		return nil, ""
	}
	return tasks.Supposing(merged), name
}
