package task

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"

	"gittasks/internal/parallel"
)

// Node is a live task in a Graph.
type Node struct {
	Meta
	Up       *Node   // the parent; nil at the top level, or when the parent is missing
	Children []*Node // in order
	Needs    []*Node // the live tasks among DependsOn

	index int
	// loopCut marks the task at which a loop of parents was opened to make a tree.
	loopCut bool
}

// Index is the task's position among those that were joined.
func (n *Node) Index() int { return n.index }

// Absence says why an ID names no live task.
type Absence int

// The reasons for which a task is not in a Graph.
const (
	Unknown    Absence = iota // no file has the ID
	Deleted                   // only a deleted copy has it
	Unreadable                // its file is broken
)

// Graph is the live tasks of one snapshot, of every list, joined by parents
// and dependencies. It accepts whatever merges and hand edits leave behind.
// It does not change once it is joined, so goroutines may share it.
type Graph struct {
	// Reaches is set, if at all, before the graph is shared.
	Reaches Reaches

	nodes  []Node
	byID   map[string]int // indexes into nodes
	absent map[string]Absence
	roots  []*Node

	components func() []int32 // see cycles.go
}

// WithReaches gives the same graph, with the same nodes, as seen from where handed-over code has come so far.
func (g *Graph) WithReaches(reaches Reaches) *Graph {
	seen := *g
	seen.Reaches = reaches
	return &seen
}

// NewGraph joins tasks whose IDs are distinct. The keys of absent are folded IDs.
func NewGraph(tasks []Meta, absent map[string]Absence) *Graph {
	nodes := make([]Node, len(tasks))
	for i := range tasks {
		nodes[i].Meta = tasks[i]
	}
	return Join(nodes, absent)
}

// Join is NewGraph for a caller that has put each task in a Node already. It
// keeps the slice, and replaces any links that the nodes had.
func Join(nodes []Node, absent map[string]Absence) *Graph {
	g := &Graph{nodes: nodes, byID: make(map[string]int, len(nodes)), absent: absent}
	g.components = sync.OnceValue(g.findLoops)
	for i := range nodes {
		n := &nodes[i]
		n.Up, n.Children, n.Needs, n.index, n.loopCut = nil, nil, nil, i, false
		g.byID[Fold(n.ID)] = i
	}
	parallel.Ranges(len(nodes), func(from, to int) {
		for i := from; i < to; i++ {
			g.link(&nodes[i])
		}
	})
	g.cutParentLoops()
	for n := range g.All() {
		if n.Up == nil {
			g.roots = append(g.roots, n)
		} else {
			n.Up.Children = append(n.Up.Children, n)
		}
	}
	slices.SortFunc(g.roots, compareNodes)
	for n := range g.All() {
		slices.SortFunc(n.Children, compareNodes)
	}
	return g
}

func (g *Graph) link(n *Node) {
	if n.Parent != "" {
		n.Up = g.Get(n.Parent)
	}
	for _, id := range n.DependsOn {
		if needed := g.Get(id); needed != nil {
			n.Needs = append(n.Needs, needed)
		}
	}
}

func (g *Graph) cutParentLoops() {
	climbedFrom := make([]*Node, len(g.nodes))
	for start := range g.All() {
		n := start
		for n != nil && climbedFrom[n.index] == nil {
			climbedFrom[n.index] = start
			n = n.Up
		}
		if n != nil && climbedFrom[n.index] == start && n.Up != nil {
			n.Up, n.loopCut = nil, true
		}
	}
}

// compareNodes orders siblings, by fields that sameLinks has to name too. Tasks without a rank, as people write them,
// follow the ranked ones.
func compareNodes(a, b *Node) int {
	if a.List != b.List {
		return strings.Compare(a.List, b.List)
	}
	if a.Rank != b.Rank {
		if a.Rank == "" || b.Rank == "" {
			return len(b.Rank) - len(a.Rank)
		}
		return strings.Compare(a.Rank, b.Rank)
	}
	return cmp.Or(a.Created.Compare(b.Created), strings.Compare(a.ID, b.ID))
}

// Len is the number of live tasks.
func (g *Graph) Len() int { return len(g.nodes) }

// SharesIDs reports whether two of the tasks that were joined have one ID after all.
func (g *Graph) SharesIDs() bool { return len(g.byID) < len(g.nodes) }

// Get finds a live task by its full ID, or returns nil.
func (g *Graph) Get(id string) *Node {
	if i, live := g.byID[Fold(id)]; live {
		return &g.nodes[i]
	}
	return nil
}

// Absence says why Get does not find an ID.
func (g *Graph) Absence(id string) Absence { return g.absent[Fold(id)] }

// ParentOf gives the ID of n's parent, or "" at the top level. A parent whose
// file is broken still counts, though n is shown without it.
func (g *Graph) ParentOf(n *Node) string {
	if n.Up == nil && g.Absence(n.Parent) != Unreadable {
		return ""
	}
	return n.Parent
}

// All yields every task, in the order in which they were given.
func (g *Graph) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for i := range g.nodes {
			if !yield(&g.nodes[i]) {
				return
			}
		}
	}
}

// Ordered yields every task in tree order: list by list, each parent before
// its children.
func (g *Graph) Ordered() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { walk(g.roots, yield) }
}

// Siblings gives, in order, the children of parent, or the top level of a
// list when parent is nil.
func (g *Graph) Siblings(list string, parent *Node) []*Node {
	if parent != nil {
		return parent.Children
	}
	from, _ := slices.BinarySearchFunc(g.roots, list, func(n *Node, list string) int { return strings.Compare(n.List, list) })
	to := from
	for to < len(g.roots) && g.roots[to].List == list {
		to++
	}
	return g.roots[from:to:to]
}

// Dependents gives, in tree order, the tasks that depend directly on n.
func (g *Graph) Dependents(n *Node) []*Node {
	var found []*Node
	for other := range g.Ordered() {
		if slices.Contains(other.Needs, n) {
			found = append(found, other)
		}
	}
	return found
}

// Descendants yields everything beneath n, in tree order.
func (n *Node) Descendants() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { walk(n.Children, yield) }
}

// Lineage yields n, its parent, and so on to the top level.
func (n *Node) Lineage() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for at := n; at != nil && yield(at); at = at.Up {
		}
	}
}

// Within reports whether n is ancestor or lies beneath it.
func (n *Node) Within(ancestor *Node) bool {
	for at := range n.Lineage() {
		if at == ancestor {
			return true
		}
	}
	return false
}

// Level is 1 at the top level. Beyond MaxDepth it stops counting, so that an
// absurd chain of parents costs no more than a legal one.
func (n *Node) Level() int {
	level := 0
	for range n.Lineage() {
		if level++; level > MaxDepth {
			break
		}
	}
	return level
}

// ActiveChildren gives the children that are not finished.
func (n *Node) ActiveChildren() []*Node {
	var active []*Node
	for _, child := range n.Children {
		if !child.Status.Finished() {
			active = append(active, child)
		}
	}
	return active
}

// IDs gives the IDs of nodes.
func IDs(nodes []*Node) []string {
	ids := make([]string, len(nodes))
	for i, n := range nodes {
		ids[i] = n.ID
	}
	return ids
}

func walk(nodes []*Node, yield func(*Node) bool) bool {
	for _, n := range nodes {
		if !yield(n) || !walk(n.Children, yield) {
			return false
		}
	}
	return true
}
