package query

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gittasks/gitstore"
	"gittasks/internal/fault"
	"gittasks/internal/store"
	"gittasks/internal/task"
	"gittasks/internal/testrepo"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

// backlog has, in tree order: a, with b and its child c; d; e; and f in the list
// ui. Kim is working on d on another branch.
func backlog(t *testing.T) Source {
	r := testrepo.Unborn(t)
	for name, content := range map[string]string{
		"a":    "labels: [api, Auth]\n---\n# Accounts\n\nNeeds a login.",
		"b":    "parent: a\nassignee: '@Sam'\npriority: high\n---\n# Sessions",
		"c":    "parent: b\nstatus: done\nlabels: [api]\n---\n# Login form",
		"d":    "---\n# Deploy",
		"e":    "depends_on: [d]\n---\n# Announce",
		"ui/f": "---\n# Colours",
	} {
		r.Write(".tasks/"+name+".md", "---\n"+content)
	}
	repo, err := gitstore.Open(t.Context(), r.Dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(repo.Close)
	tasks, err := store.Load(t.Context(), repo, gitstore.Place{Worktree: r.Dir})
	if err != nil {
		t.Fatal(err)
	}
	return Source{
		Tasks: tasks,
		Holds: func(n *task.Node) task.Hold { return map[string]task.Hold{"d": task.Claimed}[n.ID] },
		Work:  func(n *task.Node) Work { return map[string]Work{"d": {Owner: "kim", Status: task.InProgress}}[n.ID] },
	}
}

func ids(listing ...Selection) (all string) {
	for _, part := range listing {
		all += strings.Join(task.IDs(part.Chosen), "")
	}
	return all
}

func TestFilters(t *testing.T) {
	t.Parallel()
	source := backlog(t)
	for _, c := range []struct {
		filter     Filter
		list, tree string
	}{
		{Filter{}, "abde", "abde"},
		{Filter{All: true, AllTags: true}, "abcdef", "abcdef"},
		{Filter{Statuses: []string{"done"}}, "c", "abc"},
		{Filter{Statuses: []string{"in progress"}}, "d", "d"},
		{Filter{Statuses: []string{"pending"}}, "abe", "abe"},
		{Filter{Labels: []string{"auth", "API"}, All: true}, "a", "a"},
		{Filter{Assignee: "sam"}, "b", "ab"},
		{Filter{Assignee: "@Kim"}, "d", "d"},
		{Filter{Priority: "HIGH"}, "b", "ab"},
		{Filter{Ready: true}, "b", "ab"},
		{Filter{Parent: "b", All: true}, "c", "bc"},
		{Filter{Search: "LOGIN"}, "ca", "abc"},
		{Filter{Search: "login form"}, "c", "abc"},
		{Filter{Search: "kim"}, "d", "d"},
	} {
		list, listErr := source.Choose(t.Context(), c.filter)
		tree, treeErr := source.ChooseTree(t.Context(), c.filter)
		if ids(list) != c.list || ids(tree) != c.tree || listErr != nil || treeErr != nil {
			t.Errorf("%+v gave %q (%v), and as a tree %q (%v); want %q and %q", c.filter, ids(list), listErr, ids(tree), treeErr, c.list, c.tree)
		}
	}
	for field, filter := range map[string]Filter{"status": {Statuses: []string{"soon"}}, "priority": {Priority: "9"}, "parent_id": {Parent: "z"}} {
		if _, err := source.Choose(t.Context(), filter); err == nil || fault.From(err).Field != field {
			t.Errorf("%+v gave %v, want an error about %s", filter, err, field)
		}
	}
}

func TestDepthsStartAtTheTopOfTheSelection(t *testing.T) {
	t.Parallel()
	tree, err := backlog(t).ChooseTree(t.Context(), Filter{Parent: "b", All: true})
	got := map[string]int{}
	for n, depth := range tree.Depths() {
		got[n.ID] = depth
	}
	if diff := cmp.Diff(map[string]int{"b": 0, "c": 1}, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestPages(t *testing.T) {
	t.Parallel()
	here, err := backlog(t).Choose(t.Context(), Filter{})
	if err != nil {
		t.Fatal(err)
	}
	there := here
	there.Branch = "feat"
	for _, c := range []struct {
		cursor     string
		limit      int
		want, next string
	}{
		{"", 0, "abdeabde", ""},
		{"", 8, "abdeabde", ""},
		{"", 4, "abde", "e"},
		{"b", 3, "dea", "a feat"},
		{"c", 1, "d", "d"}, // The cursor's task no longer passes the filter.
		{"a feat", 3, "bde", ""},
	} {
		page, next, err := Page([]Selection{here, there}, c.cursor, c.limit)
		if ids(page...) != c.want || next != c.next || err != nil {
			t.Errorf("%d after %q gave %q, %q, %v; want %q, %q", c.limit, c.cursor, ids(page...), next, err, c.want, c.next)
		}
	}
	for cursor, limit := range map[string]int{"a other": 1, "": -1} {
		if _, _, err := Page([]Selection{here}, cursor, limit); !fault.Is(err, fault.Invalid) {
			t.Errorf("%d after %q gave %v", limit, cursor, err)
		}
	}
}

func TestSamePerson(t *testing.T) {
	t.Parallel()
	for names, want := range map[[2]string]bool{
		{"@Sam", "sam"}: true, {" Élodie ", "@élodie"}: true, {"sam", "samuel"}: false, {"", ""}: false, {"@", ""}: false,
	} {
		if got := SamePerson(names[0], names[1]); got != want {
			t.Errorf("%q gave %v", names, got)
		}
	}
}

func TestARareColumnIsThereOnlyWhenSomeCardHasItsStage(t *testing.T) {
	t.Parallel()
	stages := []task.Status{task.Pending, task.Failed, task.Review, task.Pending}
	board := Board([]int{0, 1, 2, 3}, func(card int) task.Status { return stages[card] }, func(card int) bool { return card != 1 })
	if got, want := fmt.Sprint(board), "[{pending [0 3]} {in_progress []} {review [2]} {blocked []} {completed []} {failed []}]"; got != want {
		t.Errorf("got %s", got)
	}
}
