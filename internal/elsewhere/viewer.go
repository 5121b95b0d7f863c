package elsewhere

import (
	"cmp"
	"context"
	"errors"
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
	// Route is the order in which to view the branches, so that each differs little from the one before.
	// It begins at the base, as a place with no branch, and follows the default branch's history backwards.
	Route []gitstore.Place

	from      Place // with no commit of its own
	tips      []Tip // of the default branch, with each commit once
	bases     map[fork]string
	ancestors map[[2]string]bool // among the tips
	fetched   fetchedWork
}

// View is how some tasks stand at one commit.
type View struct {
	store.Part
	// Ahead knows only of those tasks, and not of their comments.
	Ahead   Ahead
	Fetched map[string][]Work

	// commits is all that sets the view apart from another: its own commit, and
	// then for each tip the one since which that tip's changes count.
	commits []string
}

// NewViewer prepares to view some branches, of which there is at least one. Of the place it uses the repository,
// the branches, the time and the store.
func NewViewer(ctx context.Context, from Place, branches []gitstore.Place, today string) (_ *Viewer, err error) {
	from.Commit, from.Ahead = "", Ahead{}
	v, tips := &Viewer{from: from, ancestors: map[[2]string]bool{}}, Commits(from.Branches.Default)
	for _, commit := range tips {
		v.tips = append(v.tips, from.Branches.Default[slices.IndexFunc(from.Branches.Default, func(t Tip) bool { return t.Commit == commit })])
	}
	base := branches[0].Commit
	if len(tips) > 0 {
		base = tips[0]
	}
	v.Route = append([]gitstore.Place{{Commit: base}}, branches...)
	commits := make([]string, len(v.Route))
	for i, place := range v.Route {
		commits[i] = place.Commit
	}
	if v.bases, err = mergeBases(ctx, from.Repo, commits, tips); err != nil {
		return nil, err
	}
	all := slices.AppendSeq(slices.Concat(tips, commits), maps.Values(v.bases))
	if v.Drift, err = store.LoadDrift(ctx, from.Repo, from.Tasks, base, slices.DeleteFunc(all, func(commit string) bool { return commit == "" }), today); err != nil {
		return nil, err
	}
	slices.SortFunc(v.Route[1:], func(a, b gitstore.Place) int {
		forkA, forkB := v.bases[fork{a.Commit, base}], v.bases[fork{b.Commit, base}]
		return cmp.Or(v.Distance(forkA)-v.Distance(forkB), cmp.Compare(forkA, forkB), v.Distance(a.Commit)-v.Distance(b.Commit))
	})
	v.fetched, err = from.readFetched(ctx, func(string, task.Status) bool { return true })
	return v, err
}

// View gives the view from a commit of the route. It has the tasks that may stand otherwise than in an
// earlier view, or all of them if that is the zero View, and besides them those with some folded IDs.
func (v *Viewer) View(ctx context.Context, commit string, earlier View, ids []string) (view View, err error) {
	view.commits = []string{commit}
	for _, tip := range v.tips {
		since, err := v.countsSince(ctx, commit, tip)
		if err != nil {
			return view, err
		}
		view.commits = append(view.commits, since)
	}
	if !v.Has(view.commits...) || !v.Has(Commits(v.tips)...) {
		return view, errors.New("some of its files cannot be read")
	}
	view.Part = v.Part(view.commits, earlier.commits, ids)
	view.Ahead = Ahead{repo: v.from.Repo, graph: view.Tasks.Graph(), commit: commit, tips: v.from.Branches.Default}
	for i, tip := range v.tips {
		if since := view.commits[1+i]; since != tip.Commit {
			view.Ahead.sides = append(view.Ahead.sides, sideOf(view.Part, commit, since, tip))
		}
	}
	there, tasks := v.from, *view.Tasks
	tasks.Config = v.from.Tasks.Config
	there.Commit, there.Tasks, there.Ahead = commit, &tasks, view.Ahead
	view.Fetched, err = there.liveWork(ctx, v.fetched)
	return view, err
}

// countsSince gives where a commit parted from a tip, or the tip's own commit if none of its changes count.
func (v *Viewer) countsSince(ctx context.Context, commit string, tip Tip) (string, error) {
	base := v.bases[fork{commit, tip.Commit}]
	if base == "" || base == tip.Commit {
		return tip.Commit, nil
	}
	outdated, err := overtaken(tip, v.tips, commit, base, func(first, second string) (is bool, err error) {
		is, known := v.ancestors[[2]string{first, second}]
		if !known {
			is, err = v.from.Repo.IsAncestor(ctx, first, second)
			v.ancestors[[2]string{first, second}] = is
		}
		return is, err
	})
	if outdated {
		base = tip.Commit
	}
	return base, err
}

// sideOf gives what a tip has done to a part's tasks since their commit parted from it at a base.
func sideOf(part store.Part, commit, base string, tip Tip) side {
	differing := part.Changes(commit, tip.Commit)
	wanted := make(map[string]bool, len(differing))
	for _, change := range differing {
		wanted[change.ID] = true
	}
	changes := slices.DeleteFunc(part.Changes(base, tip.Commit), func(change store.TaskChange) bool { return !wanted[change.ID] })
	s := side{Tip: tip, base: base, files: make([]gitstore.FileChange, len(changes))}
	s.setTasks(changes, part.Tasks)
	for i, change := range changes {
		s.files[i] = change.FileChange
	}
	return s
}
