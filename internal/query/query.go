// Package query chooses, orders and pages tasks, and sorts them into a board's
// columns. Every listing goes through it, so commands and pages agree.
//
// A query in words goes through Parse, and then Source.Matcher and Source.Sort.
// Source.Choose does all three for a Filter.
//
// It may import store, task and fault. It changes nothing.
package query

import (
	"context"
	"slices"
	"strings"
	"time"

	"gittasks/internal/fault"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// Filter chooses tasks. The zero Filter is the active tasks of the current list.
type Filter struct {
	// Where is a query, as Parse reads it. It holds along with the other fields.
	Where    string   `json:"where" jsonschema:"Such as: is:mine label:a,b -label:c due:<7d changed:>3d sort:due"`
	Statuses []string `json:"status" split:"true"` // any of these, as the task's Stage
	Labels   []string `json:"labels" split:"true"` // all of these
	Assignee string   `json:"assignee"`            // the task's assignee, or whoever is working on it
	Priority string   `json:"priority"`
	Parent   string   `json:"parent_id" jsonschema:"Those beneath it."`
	Search   string   `json:"search" jsonschema:"Words that must all occur."`
	Ready    bool     `json:"ready" jsonschema:"Can start now."`
	All      bool     `json:"all" jsonschema:"Finished tasks too."` // implied by Statuses, Search and Where.WantsFinished
	AllTags  bool     `json:"all_tags"`                             // every list at the tag's place
}

// Narrows reports whether the filter can leave out an active task of a list that it covers.
func (f Filter) Narrows() bool {
	w, _ := Parse(f.Where, time.Time{}) // Choose reports a mistake.
	return w.HasConditions() || len(f.Statuses)+len(f.Labels) > 0 || f.Assignee+f.Priority+f.Parent+f.Search != "" || f.Ready
}

// SamePerson reports whether two names mean one person or agent. Case, a leading
// @ and surrounding space do not count, and an empty name means nobody.
func SamePerson(a, b string) bool {
	bare := func(name string) string { return strings.TrimPrefix(strings.TrimSpace(name), "@") }
	return bare(a) != "" && strings.EqualFold(bare(a), bare(b))
}

// Me and Nobody stand for a name wherever an assignee is given.
const (
	Me     = "me"
	Nobody = "none"
)

// isAssigned is belongsTo for a name that may be Me or Nobody.
func (s Source) isAssigned(n *task.Node, name string) bool {
	switch {
	case SamePerson(name, Me):
		name = s.Me
	case SamePerson(name, Nobody):
		return n.Assignee == "" && s.Work(n).Owner == ""
	}
	return s.belongsTo(n, name)
}

// Work is a claim that has not expired. The zero Work is none. Finished work
// that awaits its merge has a Status but no Owner, since nobody is working on it.
type Work struct {
	Owner  string
	Status task.Status
	// Namesake is set when the owner has the caller's name, but is another open conversation.
	Namesake bool
}

// Stage is the status under which a task is listed and counted. A task that was started or
// finished on another branch is still open in this one's file, so its claim says more.
func Stage(stored task.Status, work Work) task.Status {
	if stored == task.Pending && work.Status != "" || stored == task.InProgress && work.Status.Finished() {
		return work.Status
	}
	return stored
}

// Source is what a query runs on: one place's tasks, and what claims say of them.
type Source struct {
	Tasks *store.Snapshot
	List  string // the current one
	Holds task.Holds
	Work  func(*task.Node) Work

	Now time.Time // in the caller's zone
	Me  string    // the caller's name
	// Warn, if not nil, is told of what may be a mistake in a query, such as a label that no task has.
	Warn func(format string, args ...any)
	// Partial is set for another branch's tasks, which need not include those that a query names.
	Partial bool
}

// Selection is what a filter found on one branch.
type Selection struct {
	// Branch is set by the caller, for a branch other than the current tag's.
	Branch string
	// Considered is the tasks that the filter was tried on, in the order of the
	// listing, and Chosen is those that passed.
	Considered, Chosen []*task.Node
	// Sorted is set when the order is one that the query asked for.
	Sorted bool
}

// Choose applies a filter. Unless the query sorts them, tasks come in tree
// order, except that a search puts matches in an ID or a title first.
func (s Source) Choose(ctx context.Context, f Filter) (Selection, error) {
	return s.choose(ctx, f, false)
}

// ChooseTree is Choose in tree order, with the ancestors of each match as far
// up as the filter's Parent.
func (s Source) ChooseTree(ctx context.Context, f Filter) (Selection, error) {
	return s.choose(ctx, f, true)
}

func (s Source) choose(ctx context.Context, f Filter, tree bool) (Selection, error) {
	w, err := Parse(f.Where, s.Now)
	if err != nil {
		return Selection{}, err
	}
	f.All = f.All || w.WantsFinished()
	considered, err := s.candidates(f, tree)
	if err != nil {
		return Selection{}, err
	}
	passes, err := s.fieldTest(f)
	if err != nil {
		return Selection{}, err
	}
	matches, err := s.Matcher(ctx, w)
	if err != nil {
		return Selection{}, err
	}
	wanted := func(n *task.Node) bool { return passes(n) && matches(n) }
	if f.Search != "" {
		match, err := s.search(ctx, f.Search)
		if err != nil {
			return Selection{}, err
		}
		var best, rest []*task.Node
		found := map[*task.Node]bool{}
		for _, n := range considered {
			quality := match(n)
			if quality != store.NoMatch {
				found[n] = true
			}
			if quality == store.InTitle && !tree {
				best = append(best, n)
			} else {
				rest = append(rest, n)
			}
		}
		considered = append(best, rest...)
		wanted = func(n *task.Node) bool { return found[n] && passes(n) && matches(n) }
	}
	if err := s.Sort(ctx, w, considered); err != nil {
		return Selection{}, err
	}
	if tree && w.IsSorted() {
		considered = AsTree(considered)
	}
	if tree {
		wanted = withAncestors(keep(considered, wanted))
	}
	return Selection{Considered: considered, Chosen: keep(considered, wanted), Sorted: w.IsSorted()}, nil
}

func (s Source) candidates(f Filter, tree bool) ([]*task.Node, error) {
	if f.Parent != "" {
		parent, err := s.Tasks.Find(f.Parent, s.List)
		if err != nil {
			return nil, fault.From(err).On("parent_id")
		}
		if tree {
			return slices.AppendSeq([]*task.Node{parent}, parent.Descendants()), nil
		}
		return slices.Collect(parent.Descendants()), nil
	}
	nodes := make([]*task.Node, 0, s.Tasks.Graph().Len())
	for n := range s.Tasks.Graph().Ordered() {
		if f.AllTags || n.List == s.List {
			nodes = append(nodes, n)
		}
	}
	return nodes, nil
}

// fieldTest turns the conditions that need no text of the task into a function.
func (s Source) fieldTest(f Filter) (func(*task.Node) bool, error) {
	var statuses []task.Status
	for _, text := range f.Statuses {
		status, err := task.ParseStatus(text)
		if err != nil {
			return nil, err
		}
		statuses = append(statuses, status)
	}
	var priority task.Priority
	if f.Priority != "" {
		var err error
		if priority, err = task.ParsePriority(f.Priority); err != nil {
			return nil, err
		}
	}
	finishedToo := f.All || f.Search != "" || len(statuses) > 0
	return func(n *task.Node) bool {
		return (finishedToo || !n.Status.Finished()) &&
			(len(statuses) == 0 || slices.Contains(statuses, Stage(n.Status, s.Work(n)))) &&
			(priority == "" || n.Priority == priority) &&
			(f.Assignee == "" || s.isAssigned(n, f.Assignee)) &&
			(len(f.Labels) == 0 || len(task.Without(f.Labels, n.Labels...)) == 0) &&
			(!f.Ready || s.Tasks.Graph().Ready(n, s.Holds))
	}, nil
}

func keep(nodes []*task.Node, wanted func(*task.Node) bool) []*task.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *task.Node) bool { return !wanted(n) })
}

func withAncestors(matches []*task.Node) func(*task.Node) bool {
	kept := map[*task.Node]bool{}
	for _, n := range matches {
		for at := n; at != nil && !kept[at]; at = at.Up {
			kept[at] = true
		}
	}
	return func(n *task.Node) bool { return kept[n] }
}

// Depths says how many ancestors each task has within a selection from ChooseTree.
func (s Selection) Depths() map[*task.Node]int {
	depths := make(map[*task.Node]int, len(s.Considered))
	for _, n := range s.Considered {
		depths[n] = 0
		if above, ok := depths[n.Up]; ok {
			depths[n] = above + 1
		}
	}
	return depths
}
