package claims

import (
	"context"
	"maps"
	"slices"

	"gittasks/gitstore"
	"gittasks/internal/elsewhere"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// Viewer says what holds the tasks of many branches back, without judging the claims anew for each.
type Viewer struct {
	*elsewhere.Viewer
	judged *Set
	ids    []string // of its claims
}

// Viewer prepares to see the set's claims from some commits. The place is the one from which they were judged.
func (s *Set) Viewer(ctx context.Context, from elsewhere.Place, commits []string, today string) (_ *Viewer, err error) {
	if from.Branches, err = elsewhere.ReadBranches(ctx, from.Repo); err != nil {
		return nil, err
	}
	if err := s.addMirror(ctx, from.Repo, &from.Branches); err != nil {
		return nil, err
	}
	others, err := elsewhere.NewViewer(ctx, from, commits, today)
	return &Viewer{others, s, slices.Collect(maps.Keys(s.live))}, err
}

// From gives the tasks of a branch whose status or readiness may differ from the unclaimed base's, and the holds on them.
// The holds are nil for a branch that has to be loaded in full, such as one that has changed a task since claiming it.
func (v *Viewer) From(ctx context.Context, place gitstore.Place) (store.Part, *Set, error) {
	view, ok, err := v.View(ctx, place.Commit, v.ids)
	if !ok {
		return store.Part{}, nil, err
	}
	if view.Tasks.Config.Lease != v.judged.lease { // Claims and fetched work expire at other times there.
		return store.Part{}, nil, nil
	}
	for _, claim := range v.judged.live {
		if !claim.Remote && claim.Branch == place.Branch && statusIn(view.Tasks.Graph(), claim.Task) != claim.Status {
			return store.Part{}, nil, nil
		}
	}
	return view.Part, &Set{live: v.judged.live, IsCaller: v.judged.IsCaller, Ahead: view.Ahead, fetched: view.Fetched}, nil
}

func statusIn(graph *task.Graph, id string) task.Status {
	if n := graph.Get(id); n != nil {
		return n.Status
	}
	return ""
}
