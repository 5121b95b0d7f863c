package task

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestRejoinGivesWhatJoinDoes(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	someID := func() string { return fmt.Sprint("t", random.IntN(10)) }
	edits := []func(*Meta){
		func(m *Meta) { m.Status = Statuses()[random.IntN(len(Statuses()))] },
		func(m *Meta) { m.Title = someID() },
		func(m *Meta) { m.Parent = []string{"", someID()}[random.IntN(2)] },
		func(m *Meta) { m.DependsOn = []string{someID(), someID()}[:random.IntN(3)] },
		func(m *Meta) { m.Rank = []string{"", someID()}[random.IntN(2)] },
		func(m *Meta) { m.List = []string{"", "ui"}[random.IntN(2)] },
		func(m *Meta) { m.Created = time.Unix(random.Int64N(3), 0) },
	}
	describe := func(g *Graph) string {
		var text strings.Builder
		for n := range g.Ordered() {
			fmt.Fprintln(&text, n.Meta, g.Get(n.ID) == n, IDs(slices.Collect(n.Lineage())), g.Wait(n, func(*Node) Hold { return Free }))
			for _, other := range slices.Concat(n.Needs, n.Children, slices.Collect(n.Lineage())) {
				fmt.Fprintln(&text, other.ID, g.Get(other.ID) == other)
			}
		}
		return fmt.Sprint(&text, g.Problems())
	}
	nodes := make([]Node, 8)
	for i := range nodes {
		nodes[i].Meta = Meta{ID: fmt.Sprint("t", i), Status: Pending}
	}
	var graph *Graph
	for step := range 500 {
		edits[random.IntN(len(edits))](&nodes[random.IntN(len(nodes))].Meta)
		graph = Rejoin(graph, slices.Clone(nodes), nil)
		if got, want := describe(graph), describe(Join(slices.Clone(nodes), nil)); got != want {
			t.Fatalf("step %d gave\n%s\nand not\n%s", step, got, want)
		}
	}
}
