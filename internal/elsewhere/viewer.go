package elsewhere

import (
	"context"
	"maps"
	"slices"

	"gittasks/gitstore"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// Viewer gives, for many commits, what LoadAhead and FetchedWork give for one. It reads once all that they share.
type Viewer struct {
	// Drift has the commits' tasks, with those of the default branch as its base.
	*store.Drift

	from      Place // with no commit of its own
	bases     map[fork]string
	ancestors map[[2]string]bool // among the default branch's tips
	fetched   fetchedWork
}

// View is how the tasks stand at one commit.
type View struct {
	store.Part
	// Ahead knows only of tasks, and not of their comments.
	Ahead   Ahead
	Fetched map[string][]Work
}

// NewViewer prepares to view some commits, of which there is at least one. Of the place it uses the repository,
// the branches, the time and the settings.
func NewViewer(ctx context.Context, from Place, commits []string, today string) (_ *Viewer, err error) {
	from.Commit, from.Ahead = "", Ahead{}
	v, tips := &Viewer{from: from, ancestors: map[[2]string]bool{}}, Commits(from.Branches.Default)
	if v.bases, err = mergeBases(ctx, from.Repo, commits, tips); err != nil {
		return nil, err
	}
	all := slices.AppendSeq(slices.Concat(tips, commits), maps.Values(v.bases))
	if v.Drift, err = store.LoadDrift(ctx, from.Repo, all[0], slices.DeleteFunc(all, func(commit string) bool { return commit == "" }), today); err != nil {
		return nil, err
	}
	v.fetched, err = from.readFetched(ctx, func(string, task.Status) bool { return true })
	return v, err
}

// View gives the view from a commit, in which the tasks with some folded IDs are wanted besides. It reports
// false for a commit that it was not prepared for, or could not read.
func (v *Viewer) View(ctx context.Context, commit string, ids []string) (view View, ok bool, err error) {
	tips := v.from.Branches.Default
	related := Commits(tips)
	for _, tip := range Commits(tips) {
		base, known := v.bases[fork{commit, tip}]
		if !known {
			return view, false, nil
		}
		if base != "" {
			related = append(related, base)
		}
	}
	if !v.Has(commit) || !v.Has(related...) {
		return view, false, nil
	}
	ids = slices.Clip(ids)
	for _, w := range v.fetched.found {
		ids = append(ids, w.Task)
	}
	if view.Part, err = v.Part(commit, related, ids); err != nil {
		return view, false, err
	}
	view.Ahead = Ahead{repo: v.from.Repo, graph: view.Tasks.Graph(), commit: commit, tips: tips}
	for i, tip := range tips {
		if !slices.ContainsFunc(tips[:i], func(t Tip) bool { return t.Commit == tip.Commit }) {
			if err := v.addSide(ctx, &view.Ahead, tip); err != nil {
				return view, false, err
			}
		}
	}
	there := v.from
	there.Commit, there.Tasks, there.Ahead = commit, view.Tasks, view.Ahead
	view.Fetched, err = there.liveWork(ctx, v.fetched)
	return view, err == nil, err
}

// addSide adds what a tip has changed since the commit parted from it.
func (v *Viewer) addSide(ctx context.Context, a *Ahead, tip Tip) error {
	s := side{Tip: tip, base: v.bases[fork{a.commit, tip.Commit}]}
	if s.base == "" || s.base == tip.Commit {
		return nil
	}
	outdated, err := overtaken(tip, a.tips, a.commit, s.base, func(first, second string) (is bool, err error) {
		is, known := v.ancestors[[2]string{first, second}]
		if !known {
			is, err = v.from.Repo.IsAncestor(ctx, first, second)
			v.ancestors[[2]string{first, second}] = is
		}
		return is, err
	})
	if err != nil || outdated {
		return err
	}
	differing := v.Changes(a.commit, tip.Commit)
	wanted := make(map[string]bool, len(differing))
	for _, change := range differing {
		wanted[change.ID] = true
	}
	changes := slices.DeleteFunc(v.Changes(s.base, tip.Commit), func(change store.TaskChange) bool { return !wanted[change.ID] })
	s.setTasks(changes, v.Base)
	s.files = make([]gitstore.FileChange, len(changes))
	for i, change := range changes {
		s.files[i] = change.FileChange
	}
	a.sides = append(a.sides, s)
	return nil
}
