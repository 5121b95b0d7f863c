// Package network works out how open tasks wait for each other, at every depth
// and across lists, and which chain of them takes longest. It is pure.
package network

import (
	"slices"

	"gittasks/internal/task"
)

// Edge says that Waiter cannot be finished before Needed is.
type Edge struct {
	Waiter, Needed *task.Node
	// Implied is set if that follows from the tree: Needed is beneath Waiter, or is what an ancestor of Waiter depends on.
	Implied bool
	// Critical is set if the two follow each other on the critical path.
	Critical bool
}

// Network is the tasks that wait or are waited for.
type Network struct {
	// Nodes has the critical path first, in the order of doing. Critical is its length.
	Nodes    []*task.Node
	Critical int
	Edges    []Edge
	// Of the open members that are not among Nodes, Beneath counts the subtasks of a task
	// with a dependency at either end, and Independent the others.
	Beneath, Independent int
}

// Of gives the network of some members of a graph, in tree order. It follows their dependencies wherever they lead.
func Of(g *task.Graph, members []*task.Node) Network {
	b := builder{graph: g, linked: map[*task.Node]bool{}, followed: map[*task.Node]bool{}, chains: map[*task.Node]chain{}}
	members = b.open(members)
	isMember := setOf(members)
	for _, n := range members {
		for at := range n.Lineage() {
			b.follow(at)
		}
	}
	for n := range g.Ordered() {
		if !b.followed[n] && !n.Status.Finished() {
			for _, needed := range n.Needs {
				if isMember[needed] {
					b.link(n, needed)
				}
			}
		}
	}
	path := b.criticalPath(members)
	onPath := setOf(path)
	network := Network{Nodes: path, Critical: len(path)}
	for n := range g.Ordered() {
		switch {
		case onPath[n]:
		case b.linked[n]:
			network.Nodes = append(network.Nodes, n)
		case !isMember[n]:
		case nearestAbove(n, b.linked) != nil:
			network.Beneath++
		default:
			network.Independent++
		}
	}
	network.Edges = withImplied(b.edges, network.Nodes, path)
	return network
}

type builder struct {
	graph            *task.Graph
	edges            []Edge
	linked, followed map[*task.Node]bool
	chains           map[*task.Node]chain
}

// isOpen is true of finished work too while it awaits its merge, since others still wait for it.
func (b *builder) isOpen(n *task.Node) bool {
	return !n.Status.Finished() || b.graph.CodeElsewhere(n) != nil
}

func (b *builder) open(nodes []*task.Node) []*task.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *task.Node) bool { return !b.isOpen(n) })
}

// needs gives the open tasks that an unfinished one depends on.
func (b *builder) needs(n *task.Node) []*task.Node {
	if n.Status.Finished() {
		return nil
	}
	return b.open(n.Needs)
}

func (b *builder) follow(n *task.Node) {
	if b.followed[n] {
		return
	}
	b.followed[n] = true
	// A dependency that this branch does not have holds a task back, though there is nothing to draw an arrow from.
	if !n.Status.Finished() && len(Absent(b.graph, n)) > 0 {
		b.linked[n] = true
	}
	for _, needed := range b.needs(n) {
		b.link(n, needed)
		b.follow(needed)
	}
}

func (b *builder) link(waiter, needed *task.Node) {
	b.linked[waiter], b.linked[needed] = true, true
	b.edges = append(b.edges, Edge{Waiter: waiter, Needed: needed})
}

// Absent gives the IDs that a task waits for and that name no task in the graph.
func Absent(g *task.Graph, n *task.Node) []string {
	return slices.DeleteFunc(slices.Clone(n.DependsOn), func(id string) bool { return g.Get(id) != nil || g.Absence(id) == task.Deleted })
}

// chain is the longest run of tasks that must be finished one after another, up to and including some task.
type chain struct {
	// work leaves out the tasks with open subtasks, since their work is that of the subtasks.
	work, length int
	previous     *task.Node
}

func (c chain) longerThan(other chain) bool {
	return c.work > other.work || c.work == other.work && c.length > other.length
}

func (b *builder) chainTo(n *task.Node) chain {
	if known, begun := b.chains[n]; begun {
		return known
	}
	b.chains[n] = chain{} // A cycle that a merge left comes back to this, and ends.
	before, work := b.open(n.Children), 0
	if len(before) == 0 {
		work = 1
		for at := range n.Lineage() {
			before = append(before, b.needs(at)...)
		}
	}
	var longest chain
	for _, earlier := range before {
		if c := b.chainTo(earlier); c.longerThan(longest) {
			longest = chain{c.work, c.length, earlier}
		}
	}
	b.chains[n] = chain{longest.work + work, longest.length + 1, longest.previous}
	return b.chains[n]
}

// criticalPath is empty unless the longest chain has a dependency in it.
func (b *builder) criticalPath(members []*task.Node) (path []*task.Node) {
	var last *task.Node
	for _, n := range members {
		if c := b.chainTo(n); c.work > 1 && c.longerThan(b.chains[last]) {
			last = n
		}
	}
	for n := last; n != nil; n = b.chains[n].previous {
		path = append(path, n)
	}
	slices.Reverse(path)
	return path
}

// withImplied adds an edge from each node to the nearest one above it, and the steps of the path that have none yet.
func withImplied(edges []Edge, nodes, path []*task.Node) []Edge {
	shown := setOf(nodes)
	for _, n := range nodes {
		if above := nearestAbove(n, shown); above != nil {
			edges = append(edges, Edge{Waiter: above, Needed: n, Implied: true})
		}
	}
	index := map[[2]*task.Node]int{}
	for i, edge := range edges {
		index[[2]*task.Node{edge.Waiter, edge.Needed}] = i
	}
	for step := 1; step < len(path); step++ {
		if i, drawn := index[[2]*task.Node{path[step], path[step-1]}]; drawn {
			edges[i].Critical = true
		} else {
			edges = append(edges, Edge{Waiter: path[step], Needed: path[step-1], Implied: true, Critical: true})
		}
	}
	return edges
}

func nearestAbove(n *task.Node, among map[*task.Node]bool) *task.Node {
	for above := range n.Up.Lineage() {
		if among[above] {
			return above
		}
	}
	return nil
}

func setOf(nodes []*task.Node) map[*task.Node]bool {
	set := make(map[*task.Node]bool, len(nodes))
	for _, n := range nodes {
		set[n] = true
	}
	return set
}
