package lists

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"gittasks/gitstore"
	"gittasks/internal/claims"
	"gittasks/internal/elsewhere"
	"gittasks/internal/engine"
	"gittasks/internal/store"
	"gittasks/internal/task"
	"gittasks/tags"
)

// counter gives the figures of every tag. Branches mostly have the same tasks, so it counts the default branch's
// once, and for each other branch only those whose status or readiness may differ there.
type counter struct {
	*engine.Scope
	// viewer is nil if branches cannot be compared. Each is then loaded in full, which names what is wrong with it.
	viewer func() *claims.Viewer
	// kinds has each combination of list, status and readiness among the base's tasks, as if none were claimed.
	// kindOf gives each task's index in it, in the graph's order.
	kinds  []kind
	kindOf []int

	// last is the store that was loaded or counted last, since the lists of one store come one after another.
	last       *store.Snapshot
	lastCounts map[string]engine.Counts
	here       func() map[string]engine.Counts
}

type kind struct {
	list   string
	status task.Status
	ready  bool
}

func newCounter(s *engine.Scope, remote bool) *counter {
	c := &counter{Scope: s, here: sync.OnceValue(s.Counts)}
	c.viewer = sync.OnceValue(func() *claims.Viewer {
		viewer, err := c.newViewer(remote)
		if err != nil {
			slog.Debug("the branches cannot be compared", "error", err)
			return nil
		}
		c.sortIntoKinds(viewer.Base.Graph())
		return viewer
	})
	return c
}

func (c *counter) newViewer(remote bool) (*claims.Viewer, error) {
	branches, err := tags.Branches(c.Ctx, c.Repo)
	if err != nil {
		return nil, err
	}
	var commits []string
	for _, branch := range branches {
		if remote || branch.Name == branch.Short {
			commits = append(commits, branch.Commit)
		}
	}
	if len(commits) == 0 {
		return nil, errors.New("they were deleted just now")
	}
	return c.Claims.Viewer(c.Ctx, elsewhere.Place{Repo: c.Repo, Tasks: c.Store, Now: c.Now}, commits, c.Today())
}

// load is a tags.Loader whose stores serve only for their lists, and for count. A worktree may have hand edits, so it is read in full.
func (c *counter) load(ctx context.Context, repo *gitstore.Repo, place gitstore.Place) (*store.Snapshot, error) {
	if place.Worktree != "" || c.viewer() == nil {
		return store.Load(ctx, repo, place)
	}
	part, held, err := c.viewer().From(ctx, place)
	if err != nil || held == nil {
		return store.Load(ctx, repo, place)
	}
	c.last, c.lastCounts = part.Tasks, c.countsWith(part, held)
	return part.Tasks, nil
}

// count gives the figures of each list in a tag's store.
func (c *counter) count(tag tags.Tag, tasks *store.Snapshot) (map[string]engine.Counts, error) {
	if tasks == c.Store {
		return c.here(), nil
	}
	if tasks != c.last {
		there, err := c.ForTag(tag, tasks)
		if err != nil {
			return nil, err
		}
		c.last, c.lastCounts = tasks, there.Counts()
	}
	return c.lastCounts, nil
}

func (c *counter) sortIntoKinds(graph *task.Graph) {
	indexes, none := map[kind]int{}, &claims.Set{}
	for n := range graph.All() {
		k := kind{n.List, n.Status, graph.Ready(n, none.Hold)}
		if _, known := indexes[k]; !known {
			indexes[k], c.kinds = len(c.kinds), append(c.kinds, k)
		}
		c.kindOf = append(c.kindOf, indexes[k])
	}
}

// countsWith gives the figures of a part, and of the base's tasks that it does not replace.
func (c *counter) countsWith(part store.Part, held *claims.Set) map[string]engine.Counts {
	left := make([]int, len(c.kinds))
	for _, k := range c.kindOf {
		left[k]++
	}
	for _, place := range part.Replaces {
		left[c.kindOf[place]]--
	}
	byList := (&engine.Scope{Session: c.Session, Store: part.Tasks, Claims: held}).Counts()
	for i, k := range c.kinds {
		if left[i] == 0 {
			continue
		}
		counts := byList[k.list]
		if counts.Statuses == nil {
			counts.Statuses = map[task.Status]int{}
		}
		counts.Total += left[i]
		counts.Statuses[k.status] += left[i]
		if k.status.Finished() {
			counts.Finished += left[i]
		}
		if k.ready {
			counts.Ready += left[i]
		}
		byList[k.list] = counts
	}
	return byList
}
