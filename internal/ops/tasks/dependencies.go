package tasks

import (
	"context"

	"gittasks/internal/engine"
	"gittasks/internal/query"
	"gittasks/internal/task"
	"gittasks/internal/task/network"
)

// Network is how open tasks wait for each other.
type Network struct {
	// Tasks are those that wait or are waited for: the critical path first, in
	// the order of doing, and then the others in tree order.
	Tasks []engine.Task
	// Absent has, for each of Tasks, the IDs that it waits for and that this branch lacks.
	Absent [][]string
	// Critical is the length of the critical path, which may be more than the limit.
	Critical int
	Edges    []Edge
	// Omitted counts the tasks beyond the limit. Beneath and Independent are as in network.Network.
	Omitted, Beneath, Independent int
}

// Edge is a network.Edge between two of a Network's Tasks, by their indexes.
type Edge struct {
	Waiter, Needed    int
	Implied, Critical bool
}

type DependenciesRequest struct {
	Parent string
	Limit  int
}

// Dependencies gives the network of the tasks beneath a parent, or for "" of the current list, with at most Limit tasks.
func Dependencies(ctx context.Context, e engine.Engine, req DependenciesRequest) (engine.Reply[Network], error) {
	return engine.View(ctx, e, func(s *engine.Scope) (Network, error) {
		members, err := s.Source().Choose(ctx, query.Filter{Parent: req.Parent, All: true})
		if err != nil {
			return Network{}, err
		}
		whole := network.Of(s.Store.Graph(), members.Chosen)
		nodes := whole.Nodes[:min(len(whole.Nodes), req.Limit)]
		shown := Network{Tasks: s.Rows(nodes), Critical: whole.Critical, Omitted: len(whole.Nodes) - len(nodes), Beneath: whole.Beneath, Independent: whole.Independent}
		index := make(map[*task.Node]int, len(nodes))
		for i, n := range nodes {
			index[n], shown.Absent = i, append(shown.Absent, network.Absent(s.Store.Graph(), n))
		}
		for _, edge := range whole.Edges {
			waiter, has := index[edge.Waiter]
			if needed, hasToo := index[edge.Needed]; has && hasToo {
				shown.Edges = append(shown.Edges, Edge{waiter, needed, edge.Implied, edge.Critical})
			}
		}
		return shown, nil
	})
}
