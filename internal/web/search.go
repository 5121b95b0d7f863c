package web

import (
	"slices"
	"strings"

	"gittasks/internal/ops/tasks"
	"gittasks/internal/query"
	"gittasks/internal/task"
)

// search runs the page's query, as list --where would, and reports which tasks it found.
// A query that asks for an order also sorts the forest. A bad one becomes the page's Mistake, and finds nothing.
func (v *visit) search(f forest) (found func(*node) bool, err error) {
	where := strings.TrimSpace(v.Query.Get("q"))
	if where == "" {
		return func(*node) bool { return true }, nil
	}
	// A chip or a column asks for finished tasks, as status: does in a query.
	finishedToo := v.Query.Has("status") || v.Query.Get("view") == "board"
	reply, err := tasks.List(v.ctx, v.engine, tasks.Query{Filter: query.Filter{Where: where, All: finishedToo}})
	if err != nil {
		return func(*node) bool { return false }, v.showFilterError(err)
	}
	v.Hints = task.Without(reply.Warnings, v.Warnings...)
	places := make(map[string]int, len(reply.Data))
	for i := range reply.Data {
		places[reply.Data[i].ID] = i + 1
	}
	if parsed, _ := query.Parse(where, v.engine.Now()); parsed.IsSorted() {
		f.sort(places)
	}
	return func(n *node) bool { return places[n.ID] > 0 }, nil
}

// sort orders the tasks by their places, which count from 1. One that has none goes by the first beneath it.
func (f forest) sort(places map[string]int) {
	place := make(map[*node]int, len(f.all))
	for _, n := range slices.Backward(f.all) {
		if own := places[n.ID]; own > 0 {
			place[n] = own
		}
		if above := place[n.up]; place[n] > 0 && (above == 0 || place[n] < above) {
			place[n.up] = place[n]
		}
	}
	byPlace := func(a, b *node) int { return place[a] - place[b] }
	slices.SortStableFunc(f.all, byPlace)
	slices.SortStableFunc(f.roots, byPlace)
	for _, n := range f.all {
		slices.SortStableFunc(n.children, byPlace)
	}
}
