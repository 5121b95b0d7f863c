package web

import (
	"slices"
	"strings"

	"gittasks/internal/engine"
	"gittasks/internal/ops/tasks"
	"gittasks/internal/query"
	"gittasks/internal/task"
)

const rowsPerPage = 100

// node is a task among the others of its list.
type node struct {
	*engine.Task
	up       *node
	children []*node
	// matches is set if it passes the filter, and leads if it or anything beneath it does.
	matches, leads bool
	// kept is set if the person is at the task or has selected it, so that no filter and no
	// end of a page may hide it. holdsKept is set if that is so of it or anything beneath it.
	kept, holdsKept bool
}

// forest is the tasks of a list, in tree order.
type forest struct {
	all, roots []*node
}

func (v *visit) forest(parent string) (forest, error) {
	reply, err := tasks.List(v.ctx, v.engine, tasks.Query{Filter: query.Filter{All: true, Parent: parent}, Tree: true})
	f, nodes := forest{all: make([]*node, len(reply.Data))}, make([]node, len(reply.Data))
	var lineage []*node
	for i := range nodes {
		n := &nodes[i]
		n.Task, n.matches, n.leads, f.all[i] = &reply.Data[i], true, true, n
		if lineage = append(lineage[:n.Depth], n); n.Depth == 0 {
			f.roots = append(f.roots, n)
		} else {
			n.up = lineage[n.Depth-1]
			n.up.children = append(n.up.children, n)
		}
		n.kept = v.Has("keep", n.ID)
		for at := n; n.kept && at != nil; at = at.up {
			at.holdsKept = true
		}
	}
	return f, err
}

// over reports whether the task and everything beneath it is finished.
func (n *node) over() bool {
	return n.Status.Finished() && (n.Subtasks == nil || n.Subtasks.Finished == n.Subtasks.Total)
}

// ready is the chip that is not a status.
const ready task.Status = "ready"

// filter marks the tasks that pass the search and any of the chips, and counts them.
func (v *visit) filter(f forest) (matches int, err error) {
	found, err := v.search(f)
	if err != nil {
		return 0, err
	}
	chips := v.Query["status"]
	for _, n := range f.all {
		pressed := len(chips) == 0 || slices.Contains(chips, string(n.Stage)) || n.Ready && slices.Contains(chips, string(ready))
		if n.matches, n.leads = found(n) && pressed, n.holdsKept; n.matches {
			matches++
			for at := n; at != nil; at = at.up {
				at.leads = true
			}
		}
	}
	return matches, nil
}

// Filtered reports whether the address has a search or a chip.
func (p *page) Filtered() bool {
	return strings.TrimSpace(p.Query.Get("q")) != "" || p.Query.Has("status")
}

// row is a task as one line of a tree, or as a card.
type row struct {
	*node
	Page *page
	// Key tells apart the places where one task shows.
	Key, Link string
	// Toggle names the parameter that opens or closes the row. It is "" for a leaf.
	Toggle      string
	Open, Flat  bool
	Beneath     paged[row]
	OtherBranch string
}

func (v *visit) row(n *node, group string) row {
	r := row{node: n, Page: v.page, Key: group + "-" + n.ID, Link: v.TaskLink(n.ID)}
	if n.Claim != nil && n.Claim.Branch != v.branch {
		r.OtherBranch = n.Claim.Branch
	}
	return r
}

// Context reports whether the row is shown only for a match beneath it.
func (r row) Context() bool { return !r.matches }

// Above is the title of the task's parent.
func (r row) Above() string {
	if r.up == nil {
		return ""
	}
	return r.up.Title
}

// FewLabels is the labels that a row has room for.
func (r row) FewLabels() []string { return first(r.Labels, 2) }

// Waits reports whether a pending task waits for more than its own subtasks or its claim.
func (r row) Waits() bool {
	return r.WaitingFor != "" && r.Claim == nil && (r.Subtasks == nil || r.Subtasks.Finished == r.Subtasks.Total)
}

// Holder names who is working on the task and, if it is not here, where.
func (r row) Holder() string {
	switch {
	case r.Claim == nil || r.Claim.Expired || r.Claim.AwaitingMerge:
		return ""
	case r.OtherBranch != "":
		return r.Claim.Owner + " on " + r.OtherBranch
	}
	return r.Claim.Owner
}

// Selectable reports whether the page has the dialogs that act on a selection.
func (r row) Selectable() bool {
	return !r.Page.ReadOnly && (r.Page.Name == "tag" || r.Page.Name == "task")
}

// Sortable reports whether the row stands among its siblings, and can be moved among them.
func (r row) Sortable() bool { return r.Selectable() && !r.Flat }

// pageOfNodes is pageOf, followed by the later nodes that must stay in view.
func (v *visit) pageOfNodes(list string, nodes []*node, size int, stays func(*node) bool) paged[*node] {
	shown := pageOf(v.page, list, nodes, size)
	shown.Items = slices.Clip(shown.Items)
	for _, n := range nodes[len(shown.Items):] {
		if stays(n) {
			shown.Items = append(shown.Items, n)
			shown.More.Left--
		}
	}
	shown.More.Next = min(shown.More.Next, shown.More.Left)
	return shown
}

func (v *visit) flat(list string, nodes []*node, size int) paged[row] {
	// Any other flat list only repeats what a tree has.
	shown := v.pageOfNodes(list, nodes, size, func(n *node) bool { return n.kept && v.Has("view", "board") })
	rows := paged[row]{More: shown.More}
	for _, n := range shown.Items {
		r := v.row(n, list)
		r.Flat = true
		rows.Items = append(rows.Items, r)
	}
	return rows
}

// tree gives one level, and beneath it what the address has opened.
func (v *visit) tree(list string, nodes []*node) paged[row] {
	shown := v.pageOfNodes(list, nodes, rowsPerPage, func(n *node) bool { return n.holdsKept })
	rows := paged[row]{More: shown.More}
	for _, n := range shown.Items {
		r := v.row(n, "tree")
		if len(n.children) > 0 {
			if r.Toggle, r.Open = "open", v.Has("open", n.ID); r.Open {
				r.Beneath = v.tree(n.ID, n.children)
			}
		}
		rows.Items = append(rows.Items, r)
	}
	return rows
}

// matching gives one tree of the matches and their ancestors, open unless the address has closed it.
func (v *visit) matching(f forest) paged[row] {
	var visible []*node
	var gather func([]*node)
	gather = func(nodes []*node) {
		for _, n := range nodes {
			if n.leads {
				if visible = append(visible, n); !v.Has("closed", n.ID) {
					gather(n.children)
				}
			}
		}
	}
	gather(f.roots)
	shown := v.pageOfNodes("_matches", visible, rowsPerPage, func(n *node) bool { return n.holdsKept })
	rest := shown.Items
	var level func(up *node) []row
	level = func(up *node) (rows []row) {
		for len(rest) > 0 && rest[0].up == up {
			r := v.row(rest[0], "tree")
			if rest = rest[1:]; slices.ContainsFunc(r.children, func(child *node) bool { return child.leads }) {
				r.Toggle, r.Open, r.Beneath.Items = "closed", !v.Has("closed", r.ID), level(r.node)
			}
			rows = append(rows, r)
		}
		return rows
	}
	return paged[row]{Items: level(nil), More: shown.More}
}
