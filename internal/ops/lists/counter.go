package lists

import (
	"context"
	"log/slog"
	"maps"
	"sync"

	"gittasks/gitstore"
	"gittasks/internal/elsewhere"
	"gittasks/internal/engine"
	"gittasks/internal/store"
	"gittasks/internal/task"
	"gittasks/tags"
)

// counter gives the figures of every tag.
type counter struct {
	*engine.Scope
	// branches has the stores that were counted without being loaded. The others are loaded
	// in full, which names what is wrong with one that could not be compared.
	branches func() map[gitstore.Place]counted

	// last is the store that was given or counted last, since the lists of one store come one after another.
	last counted
	here func() map[string]engine.Counts
}

// counted is a store, which may have only its lists, and the figures of each list.
type counted struct {
	lists  *store.Snapshot
	counts map[string]engine.Counts
}

func newCounter(s *engine.Scope, remote bool) *counter {
	return &counter{Scope: s, here: sync.OnceValue(s.Counts), branches: sync.OnceValue(func() map[gitstore.Place]counted {
		branches, err := countBranches(s, remote)
		if err != nil {
			slog.Debug("the branches cannot be compared", "error", err)
		}
		return branches
	})}
}

// load is a tags.Loader whose stores serve only for their lists, and for count. A worktree may have hand edits, so it is read in full.
func (c *counter) load(ctx context.Context, repo *gitstore.Repo, place gitstore.Place) (*store.Snapshot, error) {
	if place.Worktree == "" {
		if branch, known := c.branches()[place]; known {
			c.last = branch
			return branch.lists, nil
		}
	}
	return store.Load(ctx, repo, place)
}

// count gives the figures of each list in a tag's store.
func (c *counter) count(tag tags.Tag, tasks *store.Snapshot) (map[string]engine.Counts, error) {
	if tasks == c.Store {
		return c.here(), nil
	}
	if tasks != c.last.lists {
		there, err := c.ForTag(tag, tasks)
		if err != nil {
			return nil, err
		}
		c.last = counted{tasks, there.Counts()}
	}
	return c.last.counts, nil
}

// countBranches goes from each branch to a similar one, and counts again only the tasks that may stand otherwise there.
func countBranches(s *engine.Scope, remote bool) (map[gitstore.Place]counted, error) {
	branches, err := tags.Listed(s.Ctx, s.Repo, remote)
	if err != nil || len(branches) == 0 {
		return nil, err
	}
	places := make([]gitstore.Place, len(branches))
	for i, branch := range branches {
		places[i] = gitstore.Place{Branch: branch.Name, Commit: branch.Commit}
	}
	viewer, err := s.Claims.Viewer(s.Ctx, elsewhere.Place{Repo: s.Repo, Tasks: s.Store, Now: s.Now}, places, s.Today())
	if err != nil {
		return nil, err
	}
	all, running := make(map[gitstore.Place]counted, len(places)), tally{kindOf: make([]*int, viewer.IDs()), kinds: map[kind]*int{}}
	for _, place := range viewer.Route {
		part, held, err := viewer.MoveTo(s.Ctx, place)
		if err != nil {
			slog.Debug("the branch cannot be compared", "branch", place.Branch, "error", err)
			continue
		}
		running.update(part, &engine.Scope{Session: s.Session, Store: part.Tasks, Claims: held})
		if viewer.Agrees(place) {
			counts := running.counts()
			all[place] = counted{viewer.Lists(place.Commit, maps.Keys(counts)), counts}
		}
	}
	return all, nil
}

// kind is all that the figures tell of a task.
type kind struct {
	list          string
	status, stage task.Status
	ready         bool
}

// tally is how many tasks are of each kind. For each ID's number, kindOf points to the figure that includes its task, if any.
type tally struct {
	kinds  map[kind]*int
	kindOf []*int
}

func (t tally) update(part store.Part, there *engine.Scope) {
	graph := part.Tasks.Graph()
	for number, n := range part.Each {
		if t.kindOf[number] != nil {
			*t.kindOf[number]--
		}
		if t.kindOf[number] = nil; n == nil {
			continue
		}
		k := kind{n.List, n.Status, there.Stage(n), graph.Ready(n, there.Claims.Hold)}
		figure := t.kinds[k]
		if figure == nil {
			figure = new(int)
			t.kinds[k] = figure
		}
		*figure++
		t.kindOf[number] = figure
	}
}

func (t tally) counts() map[string]engine.Counts {
	byList := map[string]engine.Counts{}
	for k, figure := range t.kinds {
		if *figure == 0 {
			continue
		}
		counts := byList[k.list]
		if counts.Statuses == nil {
			counts.Statuses = map[task.Status]int{}
		}
		counts.Total += *figure
		counts.Statuses[k.stage] += *figure
		if k.status.Finished() {
			counts.Finished += *figure
		}
		if k.ready {
			counts.Ready += *figure
		}
		byList[k.list] = counts
	}
	return byList
}
