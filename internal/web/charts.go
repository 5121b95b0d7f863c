package web

import (
	"slices"
	"time"

	"gittasks/internal/chart"
	"gittasks/internal/engine"
	"gittasks/internal/ops/history"
	"gittasks/internal/ops/tasks"
)

// graphView is the nodes and edges that assets/graph.js lays out.
type graphView struct {
	tasks.Network
	Parent *engine.Detail
	Nodes  []row
	Path   paged[row]
}

func (v *visit) graph() (view graphView, err error) {
	const mostNodes = 150
	parent := v.Query.Get("parent")
	if parent != "" {
		reply, err := tasks.Show(v.ctx, v.engine, tasks.ShowRequest{Ref: parent})
		if err != nil {
			return view, err
		}
		view.Parent = &reply.Data
	}
	reply, err := tasks.Dependencies(v.ctx, v.engine, tasks.DependenciesRequest{Parent: parent, Limit: mostNodes})
	view.Network = reply.Data
	for i := range view.Tasks {
		r := v.row(&node{Task: &view.Tasks[i], matches: true}, "path")
		r.Flat = true
		view.Nodes = append(view.Nodes, r)
	}
	slices.SortStableFunc(view.Edges, func(a, b tasks.Edge) int { return weight(a) - weight(b) }) // The heavy ones are drawn on top.
	view.Path.Items = first(view.Nodes, view.Critical)
	return view, err
}

func weight(edge tasks.Edge) int {
	if edge.Critical {
		return 1
	}
	return 0
}

type burnUpView struct {
	chart.BurnUp
	Points []history.BurnPoint // the latest first
	Week   history.Finished
}

func (v *visit) burnUp() (view burnUpView, err error) {
	reply, err := history.BurnUp(v.ctx, v.engine)
	if err != nil || len(reply.Data) < 2 {
		return view, err
	}
	var points []chart.Point
	for _, point := range reply.Data {
		points = append(points, chart.Point{Time: point.Time, Total: point.Total, Finished: point.Finished})
	}
	slices.Reverse(reply.Data)
	week, err := history.FinishedWithin(v.ctx, v.engine, 7*24*time.Hour)
	return burnUpView{chart.Draw(points), reply.Data, week.Data}, err
}
