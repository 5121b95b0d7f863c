package tasks

import (
	"cmp"
	"maps"
	"slices"

	"gittasks/internal/engine"
	"gittasks/internal/query"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// outlook is the tasks as a merge of the default branch would leave them.
type outlook struct {
	*engine.Scope
	merged *store.Snapshot // nil if the merge would change none
	branch string
}

func lookAhead(s *engine.Scope) outlook {
	merged, branch := s.Claims.Ahead.Merged(s.Store)
	return outlook{s, merged, branch}
}

// next picks among the candidates that are ready here, by the priorities that the default branch has given them.
func (o outlook) next(candidates []*task.Node) *task.Node {
	here := o.Store.Graph()
	first := here.Next(candidates, o.Claims.Hold)
	if o.merged == nil || first == nil {
		return first
	}
	best, bestOrder := first, o.urgency(first)
	for _, n := range candidates {
		if there := o.after(n); there != nil && there.Priority.Order() < bestOrder && here.Ready(n, o.Claims.Hold) {
			best, bestOrder = n, there.Priority.Order()
		}
	}
	return best
}

// after gives a task as the merge would leave it, or nil if that would delete it.
func (o outlook) after(n *task.Node) *task.Meta {
	if there, changed := o.merged.Supposed()[task.Fold(n.ID)]; changed {
		return there
	}
	return &n.Meta
}

// urgency is the order of a task's priority after the merge.
func (o outlook) urgency(n *task.Node) int { return cmp.Or(o.after(n), &n.Meta).Priority.Order() }

// mayBeat reports whether any task, here or after the merge, is unfinished and more urgent than the chosen one.
// Mostly none is, and then the graph after the merge need not be built.
func (o outlook) mayBeat(chosen *task.Node) bool {
	order := o.urgency(chosen)
	beats := func(m *task.Meta) bool { return m != nil && !m.Status.Finished() && m.Priority.Order() < order }
	for n := range o.Store.Graph().All() {
		if beats(&n.Meta) {
			return true
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(o.merged.Supposed())), beats)
}

// adviseOfBetter names a task that a merge would make ready, if it is more urgent than the chosen one or none was chosen.
func (o outlook) adviseOfBetter(f query.Filter, chosen *task.Node) {
	if o.merged == nil || chosen != nil && !o.mayBeat(chosen) {
		return
	}
	source := o.Source()
	source.Tasks = o.merged
	found, err := source.Choose(o.Ctx, f)
	if err != nil { // The filter names a parent that the default branch has deleted.
		return
	}
	best := o.merged.Graph().Next(forCaller(o.Scope, f, found.Chosen), o.Claims.Hold)
	if best == nil || chosen != nil && best.Priority.Order() >= o.urgency(chosen) {
		return
	}
	if n := o.Store.Graph().Get(best.ID); n == nil || !o.Store.Graph().Ready(n, o.Claims.Hold) {
		o.Advise("%s (%s, %s priority) is waiting on %s. To take it, run git merge %s, or start a new branch from there.",
			best.ID, best.Title, best.Priority, o.branch, o.branch)
	}
}
