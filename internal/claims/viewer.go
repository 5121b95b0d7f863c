package claims

import (
	"context"

	"gittasks/gitstore"
	"gittasks/internal/elsewhere"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// Viewer says what holds the tasks of many branches back, without judging the claims anew for each.
type Viewer struct {
	*elsewhere.Viewer
	judged *Set
	// claimedOn holds the folded IDs of this clone's claims, by branch.
	claimedOn map[string][]string
	last      elsewhere.View // that MoveTo gave
}

// Viewer prepares to see the set's claims from some branches. They were judged from the first place.
func (s *Set) Viewer(ctx context.Context, from elsewhere.Place, branches []gitstore.Place, today string) (_ *Viewer, err error) {
	if from.Branches, err = elsewhere.ReadBranches(ctx, from.Repo); err != nil {
		return nil, err
	}
	if err := s.addMirror(ctx, from.Repo, &from.Branches); err != nil {
		return nil, err
	}
	v := &Viewer{judged: s, claimedOn: map[string][]string{}}
	for id, claim := range s.live {
		if !claim.Remote && claim.Branch != "" {
			v.claimedOn[claim.Branch] = append(v.claimedOn[claim.Branch], id)
		}
	}
	v.Viewer, err = elsewhere.NewViewer(ctx, from, branches, today)
	return v, err
}

// MoveTo gives the tasks of a branch whose status or readiness may differ from the last branch's, and the
// holds on them. After an error the viewer is where it was.
func (v *Viewer) MoveTo(ctx context.Context, place gitstore.Place) (store.Part, *Set, error) {
	view, err := v.View(ctx, place.Commit, v.last, v.claimedOn[place.Branch])
	if err != nil {
		return store.Part{}, nil, err
	}
	v.last = view
	return view.Part, &Set{live: v.judged.live, IsCaller: v.judged.IsCaller, Ahead: view.Ahead, fetched: view.Fetched}, nil
}

// Agrees reports whether the branch that the viewer has just moved to would judge the claims as they were judged.
// One with another lease would not, nor one that has changed a task since claiming it.
func (v *Viewer) Agrees(place gitstore.Place) bool {
	for _, id := range v.claimedOn[place.Branch] {
		if statusIn(v.last.Tasks.Graph(), id) != v.judged.live[id].Status {
			return false
		}
	}
	settings, err := v.Config(place.Commit)
	return err == nil && settings.Lease == v.judged.lease
}

func statusIn(graph *task.Graph, id string) task.Status {
	if n := graph.Get(id); n != nil {
		return n.Status
	}
	return ""
}
