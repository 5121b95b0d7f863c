package network_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gittasks/internal/task"
	"gittasks/internal/task/network"
)

func TestNetwork(t *testing.T) {
	// A task is written ID, or ID<NEEDED,NEEDED. "a.1" is beneath a, a capital letter is finished, and x and y are in another list.
	// A network is written "critical path | other nodes | beneath independent".
	for name, c := range map[string]struct{ tasks, want string }{
		"no dependencies":                 {"a a.1 b", " |  | 0 3"},
		"the longer chain":                {"a b<a c<b d<a e", "a b c | d | 0 1"},
		"finished work holds nothing":     {"A b<A c<b", "b c |  | 0 0"},
		"a chain inside one parent":       {"a a.1 a.2<a.1 a.3", "a.1 a.2 a |  | 0 1"},
		"subtasks in a row are longer":    {"a b<a c<b d<a d.1 d.2<d.1 d.3<d.2", "a d.1 d.2 d.3 d | b c | 0 0"},
		"subtasks side by side are not":   {"a b<a c<b d<a d.1 d.2 d.3", "a b c | d | 3 0"},
		"through a parent that is needed": {"a a.1 a.2<a.1 b<a", "a.1 a.2 a b |  | 0 0"},
		"trees that wait both ways":       {"a a.1<b.1 a.2 b b.1 b.2<a.2", "b.1 a.1 a | a.2 b.2 | 0 1"},
		"waiting on another list":         {"a<x x<y y", "y x a |  | 0 0"},
		"awaited by another list":         {"a x<a y<x", " | a x | 0 0"},
		"a task that is not here":         {"a<z b", " | a | 0 1"},
		"a cycle":                         {"a<b b<a", "b a |  | 0 0"},
	} {
		var metas []task.Meta
		for word := range strings.FieldsSeq(c.tasks) {
			id, needs, _ := strings.Cut(word, "<")
			meta := task.Meta{ID: id, Status: task.Pending, DependsOn: strings.FieldsFunc(needs, func(r rune) bool { return r == ',' })}
			if parent, _, nested := strings.Cut(id, "."); nested {
				meta.Parent = parent
			}
			if id != strings.ToLower(id) {
				meta.Status = task.Completed
			}
			if id == "x" || id == "y" {
				meta.List = "other"
			}
			metas = append(metas, meta)
		}
		g := task.NewGraph(metas, nil)
		n := network.Of(g, slices.DeleteFunc(slices.Collect(g.Ordered()), func(n *task.Node) bool { return n.List != "" }))
		ids := task.IDs(n.Nodes)
		if got := fmt.Sprintf("%s | %s | %d %d", strings.Join(ids[:n.Critical], " "), strings.Join(ids[n.Critical:], " "), n.Beneath, n.Independent); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		if heavy := slices.DeleteFunc(n.Edges, func(e network.Edge) bool { return !e.Critical }); len(heavy) != max(n.Critical-1, 0) {
			t.Errorf("%s: a path of %d tasks has %d edges", name, n.Critical, len(heavy))
		}
	}
}
