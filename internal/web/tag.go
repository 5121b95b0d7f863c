package web

import (
	"cmp"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/ops/lists"
	"gittasks/internal/ops/tasks"
	"gittasks/internal/query"
	"gittasks/internal/task"
)

// tagHead is the heading and the tabs of the pages about a tag.
type tagHead struct {
	lists.Tag
	View string
}

func (v *visit) tagHead(view string) (tagHead, error) {
	if v.tagErr != nil {
		return tagHead{}, v.tagErr
	}
	v.addWarnings(v.tag.Notes)
	v.Title, v.Tag, v.branch = tagLabel(v.tag.Data.Name), v.tag.Data.Name, v.tag.Branch
	v.ReadOnly = v.ReadOnly || v.Remote
	return tagHead{Tag: v.tag.Data.Tag, View: view}, nil
}

// tagLabel has words for the one tag that has no name of its own.
func tagLabel(name string) string {
	if tasks.IsList(name) {
		return "Root list"
	}
	return name
}

type tagView struct {
	Head    tagHead
	Chips   []chip
	Matches int

	Now, Active, Finished, Found paged[row]
	NowCount, FinishedCount      int

	Columns []column
	Graph   graphView
	BurnUp  burnUpView
}

type chip struct {
	Status task.Status
	Count  int
}

type column struct {
	chip
	Cards paged[row]
}

func tagPage(v *visit) (view tagView, err error) {
	if view.Head, err = v.tagHead(cmp.Or(v.Query.Get("view"), "tree")); err != nil {
		return view, err
	}
	switch view.Head.View {
	case "tree", "board":
		err = view.list(v)
	case "graph":
		view.Graph, err = v.graph()
	case "burn-up":
		view.BurnUp, err = v.burnUp()
	default:
		err = fault.New(fault.NotFound, "there is no view named %q", view.Head.View)
	}
	return view, err
}

// underWay is the statuses that someone looking in wants to know of, the worst first.
func underWay() []task.Status {
	return []task.Status{task.Failed, task.Blocked, task.Review, task.InProgress}
}

func (view *tagView) list(v *visit) error {
	f, err := v.forest("")
	if err != nil {
		return err
	}
	if view.Matches, err = v.filter(f); err != nil {
		return err
	}
	byStage := map[task.Status][]*node{}
	for _, n := range f.all {
		byStage[n.Stage] = append(byStage[n.Stage], n)
	}
	for _, status := range append(underWay(), ready, task.Pending, task.Deferred, task.Completed, task.Cancelled) {
		count := view.Head.Counts.Statuses[status]
		if status == ready {
			count = view.Head.Counts.Ready
		}
		if count > 0 || v.Has("status", string(status)) {
			view.Chips = append(view.Chips, chip{status, count})
		}
	}
	switch {
	case view.Head.View == "board":
		view.board(v, f)
	case v.Filtered():
		view.Found = v.matching(f)
	default:
		view.groups(v, f, byStage)
	}
	return nil
}

func (view *tagView) groups(v *visit, f forest, byStage map[task.Status][]*node) {
	const rowsOfNow = 8
	var now, active, finished []*node
	for _, status := range underWay() {
		now = append(now, byStage[status]...)
	}
	for _, n := range f.roots {
		if n.over() && (!n.holdsKept || v.Has("open", "_finished")) {
			finished = append(finished, n)
			view.FinishedCount += 1 + cmp.Or(n.Subtasks, &engine.Tally{}).Total
		} else {
			active = append(active, n)
		}
	}
	view.NowCount = len(now)
	view.Now, view.Active = v.flat("_now", now, rowsOfNow), v.tree("_active", active)
	if v.Has("open", "_finished") {
		view.Finished = v.tree("_finished", finished)
	}
}

func (view *tagView) board(v *visit, f forest) {
	const cardsPerPage = 25
	for _, stage := range query.Board(f.all, func(n *node) task.Status { return n.Stage }, func(n *node) bool { return n.matches || n.kept }) {
		cards := v.flat("_"+string(stage.Stage), stage.Cards, cardsPerPage)
		for i := range cards.Items {
			cards.Items[i].Key = "card-" + cards.Items[i].ID // The same in every column, so that the focus follows it.
		}
		view.Columns = append(view.Columns, column{chip{stage.Stage, len(stage.Cards)}, cards})
	}
}
