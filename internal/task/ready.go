package task

import "slices"

// Hold is what the world outside a snapshot has to say about a task.
type Hold int

// The holds on a task.
const (
	Free          Hold = iota
	Claimed            // someone is working on it, or has finished it on another branch
	Expired            // its claim has run out
	HeldOnDefault      // the default branch has since finished it, or made it unready
)

// Holds gives the hold on a task.
type Holds func(*Node) Hold

// Obstacle is the kind of thing that keeps a task from being ready.
type Obstacle int

// The obstacles, in the order in which they are looked for.
const (
	NoObstacle Obstacle = iota
	OwnStatus
	Held
	OpenChildren
	Cyclic
	AncestorStatus
	OpenDependencies
)

// Wait is why a task is not ready, and which tasks that concerns.
type Wait struct {
	Obstacle Obstacle
	On       []string
}

// Wait says what n is waiting for. A ready task waits for nothing.
func (g *Graph) Wait(n *Node, holds Holds) Wait {
	wait := Wait{Obstacle: g.obstacle(n, holds)}
	switch wait.Obstacle {
	case OpenChildren:
		wait.On = IDs(n.ActiveChildren())
	case AncestorStatus:
		wait.On = []string{n.HeldBackBy().ID}
	case OpenDependencies:
		wait.On = g.Unmet(n)
	case NoObstacle, OwnStatus, Held, Cyclic:
	}
	return wait
}

// obstacle is asked of every task when they are counted, so it builds no list.
func (g *Graph) obstacle(n *Node, holds Holds) Obstacle {
	if n.Status != Pending && n.Status != InProgress {
		return OwnStatus
	}
	switch hold := holds(n); {
	case hold == Claimed || hold == HeldOnDefault:
		return Held
	case n.Status == InProgress && hold != Expired:
		return OwnStatus
	case slices.ContainsFunc(n.Children, func(child *Node) bool { return !child.Status.Finished() }):
		return OpenChildren
	case g.InCycle(n):
		return Cyclic
	case n.HeldBackBy() != nil:
		return AncestorStatus
	case !g.eachUnmet(n, func(string) bool { return false }):
		return OpenDependencies
	}
	return NoObstacle
}

// HeldBackBy gives the nearest ancestor that is neither pending nor in progress, or nil.
func (n *Node) HeldBackBy() *Node {
	for ancestor := range n.Up.Lineage() {
		if ancestor.Status != Pending && ancestor.Status != InProgress {
			return ancestor
		}
	}
	return nil
}

// Ready reports whether work on n can begin.
func (g *Graph) Ready(n *Node, holds Holds) bool { return g.obstacle(n, holds) == NoObstacle }

// Unmet gives the dependencies of n and of its ancestors that are not
// finished, or whose code is on another branch. A deleted task is not waited
// for, but an unknown one is, since a merge may yet bring it.
func (g *Graph) Unmet(n *Node) []string {
	var unmet []string
	g.eachUnmet(n, func(id string) bool {
		unmet = append(unmet, id)
		return true
	})
	return unmet
}

// eachUnmet yields what Unmet gives, and reports whether it came to the end.
func (g *Graph) eachUnmet(n *Node, yield func(id string) bool) bool {
	for at := range n.Lineage() {
		for i, id := range at.DependsOn {
			var needed *Node
			if len(at.Needs) == len(at.DependsOn) { // All are live, so none has to be looked up.
				needed = at.Needs[i]
			} else {
				needed = g.Get(id)
			}
			if met := needed != nil && g.delivered(needed) || needed == nil && g.Absence(id) == Deleted; !met && !yield(id) {
				return false
			}
		}
	}
	return true
}

// Next picks, from candidates in tree order, the ready task with the highest
// priority, preferring trees already begun. It returns nil if none is ready.
func (g *Graph) Next(candidates []*Node, holds Holds) *Node {
	begunTrees := map[*Node]bool{}
	begun := func(n *Node) bool {
		for n.Up != nil {
			n = n.Up
		}
		if len(n.Children) == 0 {
			return n.Status == InProgress
		}
		if _, known := begunTrees[n]; !known {
			begunTrees[n] = !walk([]*Node{n}, func(member *Node) bool {
				return member.Status != InProgress && member.Status != Review && member.Status != Completed && holds(member) != Claimed
			})
		}
		return begunTrees[n]
	}
	var best *Node
	for _, n := range candidates {
		better := best == nil || n.Priority.Order() < best.Priority.Order() ||
			n.Priority == best.Priority && !begun(best) && begun(n)
		if better && g.Ready(n, holds) {
			best = n
		}
	}
	return best
}
