package task

import "slices"

// Rejoin is Join, and quicker if the tasks are those of an earlier graph, which may be nil, in the same order
// and with the same links. Most changes are such, and then nothing has to be looked up or sorted again.
func Rejoin(earlier *Graph, nodes []Node, absent map[string]Absence) *Graph {
	if earlier == nil || len(earlier.nodes) != len(nodes) {
		return Join(nodes, absent)
	}
	links := 0
	for i := range nodes {
		if !sameLinks(&earlier.nodes[i].Meta, &nodes[i].Meta) {
			return Join(nodes, absent)
		}
		links += len(nodes[i].DependsOn)
	}
	moved := make([]*Node, 0, links+len(nodes)) // Each task is one root or one child.
	move := func(old []*Node) []*Node {
		if len(old) == 0 {
			return nil
		}
		start := len(moved)
		for _, n := range old {
			moved = append(moved, &nodes[n.index])
		}
		return slices.Clip(moved[start:])
	}
	for i := range nodes {
		n, old := &nodes[i], &earlier.nodes[i]
		n.Up, n.Children, n.Needs, n.index, n.loopCut = nil, move(old.Children), move(old.Needs), i, old.loopCut
		if old.Up != nil {
			n.Up = &nodes[old.Up.index]
		}
	}
	return &Graph{nodes: nodes, byID: earlier.byID, absent: absent, roots: move(earlier.roots), components: earlier.components}
}

// sameLinks compares all that Join and compareNodes look at.
func sameLinks(a, b *Meta) bool {
	return a.ID == b.ID && a.List == b.List && a.Parent == b.Parent && a.Rank == b.Rank && a.Created.Equal(b.Created) && slices.Equal(a.DependsOn, b.DependsOn)
}
