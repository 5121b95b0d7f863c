package task

import "slices"

// A task is two events, its start and its finish, and each event waits for others:
//
//	a start waits for the parent's start, and for the finish of each dependency
//	a finish waits for the task's own start, and for the finish of each child
//
// A cycle is a loop of events. That one definition covers depending on an
// ancestor or a descendant, and loops through inherited dependencies.
type event int32

func startOf(n *Node) event  { return event(2 * n.index) }
func finishOf(n *Node) event { return event(2*n.index + 1) }

func (e event) isStart() bool { return e%2 == 0 }

func (g *Graph) nodeOf(e event) *Node { return &g.nodes[e/2] }

// awaited gives the i-th event that e waits for, if there is one.
func (g *Graph) awaited(e event, i int) (event, bool) {
	n := g.nodeOf(e)
	switch {
	case e.isStart() && i < len(n.Needs):
		return finishOf(n.Needs[i]), true
	case e.isStart() && i == len(n.Needs) && n.Up != nil:
		return startOf(n.Up), true
	case !e.isStart() && i < len(n.Children):
		return finishOf(n.Children[i]), true
	case !e.isStart() && i == len(n.Children):
		return startOf(n), true
	}
	return 0, false
}

// component numbers the loops, by Tarjan's method: events that wait for each
// other share a positive number, and an event on no loop has -1.
func (g *Graph) component(e event) int32 { return g.components()[e] }

func (g *Graph) findLoops() []int32 {
	components := make([]int32, 2*len(g.nodes))
	reached := make([]int32, len(components))
	var open []event
	var clock int32
	var visit func(e event) int32
	visit = func(e event) int32 {
		clock++
		reached[e] = clock
		lowest, base := clock, len(open)
		open = append(open, e)
		for i := 0; ; i++ {
			next, ok := g.awaited(e, i)
			if !ok {
				break
			}
			if reached[next] == 0 {
				lowest = min(lowest, visit(next))
			} else if components[next] == 0 {
				lowest = min(lowest, reached[next])
			}
		}
		if lowest == reached[e] {
			for _, member := range open[base:] {
				components[member] = lowest
			}
			if len(open) == base+1 {
				components[e] = -1
			}
			open = open[:base]
		}
		return lowest
	}
	for n := range g.All() {
		if reached[finishOf(n)] == 0 {
			visit(finishOf(n))
		}
	}
	return components
}

// InCycle reports whether n waits, in the end, for itself.
func (g *Graph) InCycle(n *Node) bool {
	return n.loopCut || g.component(startOf(n)) > 0 || g.component(finishOf(n)) > 0
}

// DependencyCycle gives the IDs around a cycle through n's dependency on
// needed, from n back to n, or nil if there is none.
func (g *Graph) DependencyCycle(n, needed *Node) []string {
	return g.loop(startOf(n), finishOf(needed))
}

// ParentCycle gives the IDs around a cycle through n's link to its parent, or
// nil if there is none.
func (g *Graph) ParentCycle(n *Node) []string {
	var around []string
	for at := range n.Lineage() {
		around = append(around, at.ID)
		if at.loopCut && g.Get(at.Parent).Within(n) {
			return append(around, n.ID)
		}
	}
	if n.Up == nil {
		return nil
	}
	if around := g.loop(startOf(n), startOf(n.Up)); around != nil {
		return around
	}
	return g.loop(finishOf(n.Up), finishOf(n))
}

// loop finds the shortest loop that goes from one event straight to another.
func (g *Graph) loop(from, to event) []string {
	within := g.component(from)
	if within < 0 || within != g.component(to) {
		return nil
	}
	cameFrom := map[event]event{to: from}
	for queue := []event{to}; queue[0] != from; queue = queue[1:] {
		for i := 0; ; i++ {
			next, ok := g.awaited(queue[0], i)
			if !ok {
				break
			}
			if _, seen := cameFrom[next]; !seen && g.component(next) == within {
				cameFrom[next] = queue[0]
				queue = append(queue, next)
			}
		}
	}
	first := g.nodeOf(from).ID
	around := []string{first}
	for e := cameFrom[from]; e != from; e = cameFrom[e] {
		around = append(around, g.nodeOf(e).ID)
	}
	around = slices.Compact(around)
	if len(around) == 1 || around[len(around)-1] != first {
		around = append(around, first)
	}
	slices.Reverse(around)
	return around
}

// Link is one dependency: Task depends on On.
type Link struct{ Task, On *Node }

// CycleBreakers gives dependencies without which no cycle remains, other than
// loops of parents. A parent link is never among them.
func (g *Graph) CycleBreakers() []Link {
	var breakers []Link
	dropped := map[Link]bool{}
	drop := func(link Link) {
		if !dropped[link] {
			dropped[link] = true
			breakers = append(breakers, link)
		}
	}
	// Links within one line of descent must go whatever else does, so they go first.
	var tangled []*Node
	for n := range g.Ordered() {
		if g.component(startOf(n)) < 0 {
			continue
		}
		tangled = append(tangled, n)
		for _, needed := range n.Needs {
			if n.Within(needed) || needed.Within(n) {
				drop(Link{n, needed})
			}
		}
	}

	// A depth-first search. On meeting its own path it drops the last
	// dependency that it followed, and backs up to there.
	onPath, done, cursor := map[event]bool{}, map[event]bool{}, map[event]int{}
	linkAt := func(e event) (Link, bool) {
		if n := g.nodeOf(e); e.isStart() && cursor[e] < len(n.Needs) {
			return Link{n, n.Needs[cursor[e]]}, true
		}
		return Link{}, false
	}
	for _, n := range tangled {
		for path := []event{startOf(n)}; len(path) > 0; {
			e := path[len(path)-1]
			onPath[e] = true
			next, more := g.awaited(e, cursor[e])
			link, isLink := linkAt(e)
			switch {
			case !more:
				done[e], onPath[e], path = true, false, path[:len(path)-1]
			case done[next] || isLink && dropped[link] || g.component(next) != g.component(e):
				cursor[e]++
			case !onPath[next]:
				path = append(path, next)
			default:
				for !isLink {
					onPath[path[len(path)-1]], path = false, path[:len(path)-1]
					link, isLink = linkAt(path[len(path)-1])
				}
				drop(link)
			}
		}
	}
	return breakers
}
