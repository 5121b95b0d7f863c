package web_test

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"gittasks/internal/testmcp"
	"gittasks/internal/testrepo"
)

// withTasks makes a repository from each task's front matter, by ID. The titles are "Task ID".
func withTasks(t *testing.T, fronts map[string]string) *testrepo.Repo {
	repo := testrepo.New(t)
	repo.Write(".tasks/config.yml", "format: 1\n")
	for id, front := range fronts {
		repo.Write(".tasks/"+id+".md", "---\n"+front+"\n---\n\n# Task "+id+"\n\n"+testmcp.Spec+"\n")
	}
	repo.Commit("Add tasks")
	return repo
}

// inView waits for the whole of an element to be within the window.
func (b *tab) inView(selector string) {
	b.t.Helper()
	b.until("(r => r.width && r.top >= 0 && r.left >= 0 && r.bottom <= innerHeight && r.right <= innerWidth)(document.querySelector(%q).getBoundingClientRect())", selector)
}

func (b *tab) focus(selector string) {
	b.t.Helper()
	b.sees(selector, "")
	eval[bool](b, "document.querySelector(%q).focus(); true", selector)
}

// replace puts a text in a field as a paste over all of it would.
func (b *tab) replace(selector, text string) {
	b.t.Helper()
	b.focus(selector)
	eval[bool](b, `document.activeElement.select(); document.execCommand("insertText", false, %q)`, text)
}

// drag drops an element on another, a fraction of the way down it.
func (b *tab) drag(from, to string, down float64) {
	b.t.Helper()
	fromX, fromY := b.middle(from)
	toX, toY := b.middle(to)
	toY += (down - 0.5) * eval[float64](b, "document.querySelector(%q).offsetHeight", to)
	run(b, chromedp.DragAndDropXY(fromX, fromY, toX, toY))
}

// says waits for the toast to hold a text, and fails if it names a command or a flag.
func (b *tab) says(text string) {
	b.t.Helper()
	b.sees("#toast", text)
	if said := eval[string](b, `document.querySelector("#toast").innerText`); strings.Contains(said, "git tasks") || strings.Contains(said, "--") {
		b.t.Errorf("the toast says %q", said)
	}
}

func wantStatus(t *testing.T, repo *testrepo.Repo, id, want string) {
	t.Helper()
	if got := repo.Show(id).Status; got != want {
		t.Errorf("%s is %s, want %s", id, got, want)
	}
}

// holderOf gives the owner, branch and status of a task's claim, or "".
func holderOf(repo *testrepo.Repo, id string) string {
	claim := testrepo.JSON[struct {
		Claim *struct{ Owner, Branch, Status string }
	}](repo, "show", id).Data.Claim
	if claim == nil {
		return ""
	}
	return claim.Owner + " " + claim.Branch + " " + claim.Status
}

func keysActOnTheCardInView(t *testing.T, browser context.Context) {
	fronts := map[string]string{"zz": "status: pending"}
	for i := range 30 {
		fronts[fmt.Sprintf("p%02d", i)], fronts[fmt.Sprintf("r%02d", i)] = "status: pending", "status: review"
	}
	repo := withTasks(t, fronts)
	server := repo.Serve("--no-auth")
	b := newTab(t, browser, server)

	// The filter no longer takes the card, and then its column is too long to show it.
	b.open("/tasks?view=board&status=pending")
	b.focus("#title-card-p03")
	b.press(kb.ArrowRight, kb.ModifierShift)
	b.sees("#chip-in_progress", "1")
	b.press(kb.ArrowRight, kb.ModifierShift)
	b.sees("#chip-review", "31")
	b.focuses("#column-review #title-card-p03")
	wantStatus(t, repo, "p04", "pending")

	b.open("/tasks?view=board&q=zz")
	b.focus("#title-card-zz")
	b.shortcut("c")
	b.press("Newest" + kb.Enter)
	b.until(`document.activeElement.textContent === "Newest"`)
	b.open("/tasks?view=board")
	b.click("#more-_pending")
	b.focus("#title-card-zz")
	b.press(kb.ArrowRight+kb.ArrowRight, kb.ModifierShift)
	b.sees("#chip-review", "32")
	b.focuses("#column-review #title-card-zz")
	b.inView("#card-zz")

	// The focus does not pass to the next task when someone deletes this one.
	b.focus("#title-card-p00")
	repo.Tasks("rm", "p00")
	b.lacks("#card-p00")
	b.focuses("body")

	b.emulate(360, 640, "light")
	b.open("/tasks?view=board&status=review")
	b.inView("#chip-review")
	b.inView("#matches")
	b.inView("#card-p03")
	b.emulate(1280, 720, "light")

	// What was not saved does not stay as if it were.
	other := newTab(t, browser, server)
	other.open("/task/p01")
	b.open("/tasks?view=board")
	server.Stop()
	b.drag("#card-p01 .id", "#column-in_progress h2", 0.5)
	b.says("did not answer")
	b.focuses("#column-pending #card-p01[data-status=pending] a")
	other.click("#criterion-1")
	other.says("did not answer")
	other.lacks("#criterion-1:checked")
}

func claimsAreAskedAbout(t *testing.T, browser context.Context) {
	repo := withTasks(t, map[string]string{"here": "", "own1": "", "other1": "", "late1": "", "box": ""})
	repo.With("GIT_TASKS_AGENT=worker").Tasks("start", "here")
	work := repo.Worktree("work")
	work.Tasks("start", "own1")
	work.With("GIT_TASKS_AGENT=worker").Tasks("start", "other1")
	server := repo.Serve()
	b := newTab(t, browser, server)
	b.open(strings.TrimPrefix(server.Login, server.URL))

	b.open("/task/here")
	b.click("#release")
	b.says("is claimed")
	b.focuses("#toast button")
	b.press(kb.Enter)
	b.says("Released here")
	b.click("#toast button")
	b.says("Undid")
	if got := holderOf(repo, "here"); got != "worker main in_progress" {
		t.Errorf("after undoing the release, the claim is %q", got)
	}

	b.open("/tasks?view=board")
	for _, id := range []string{"own1", "other1"} {
		held := holderOf(repo, id)
		b.drag("#card-"+id+" .id", "#column-pending h2", 0.5)
		b.says(id + " is claimed")
		b.sees("#column-in_progress #card-"+id, "")
		b.focuses("#toast button")
		b.press(kb.Escape)
		b.focuses("#title-card-" + id)
		if got := holderOf(repo, id); got != held {
			t.Errorf("with no answer, the claim %q became %q", held, got)
		}
		b.press(kb.ArrowLeft, kb.ModifierShift)
		b.focuses("#toast button")
		b.press(kb.Enter)
		b.says("to Pending")
		b.focuses("#column-pending #title-card-" + id)
		wantStatus(t, work, id, "pending")
		// The second half of a double click on "Do it anyway" would land on Undo.
		eval[bool](b, `document.querySelector("#toast button").dispatchEvent(new MouseEvent("click", {detail: 2})); true`)
		b.says("to Pending")
		b.click("#toast button")
		b.sees("#column-in_progress #card-"+id, "")
		if got := holderOf(repo, id); got != held {
			t.Errorf("after the undo, the claim %q is %q", held, got)
		}
	}

	b.click("#status-card-late1")
	repo.Tasks("done", "late1")
	b.click("#status [value=deferred]")
	b.click("#status .primary")
	b.sees("#status .refusal", "late1 has changed meanwhile: it is completed")
	wantStatus(t, repo, "late1", "completed")

	b.open("/task/box")
	eval[bool](b, `fetch("/logout", {method: "POST", headers: {"X-Git-Tasks": "1"}}).then(r => r.ok)`)
	b.click("#criterion-1")
	b.sees("#toast.refused", "")
	b.lacks("#criterion-1:checked")
}

func dialogsAskAfresh(t *testing.T, browser context.Context) {
	repo := withTasks(t, map[string]string{"a": "depends_on: [needed]", "needed": "aliases: [OLD-1]", "b": "", "c": ""})
	b := newTab(t, browser, repo.Serve("--no-auth"))
	b.open("/task/a")
	b.click("#edit-details")
	b.replace("#details [name=depends_on]", "nowhere")
	b.press(kb.Enter)
	b.sees("#details .refusal", "nowhere")
	b.press(kb.Escape)
	b.click("#edit-details")
	b.until(`document.querySelector("#details[open] [name=depends_on]").value === "needed" && !document.querySelector("#details .refusal").textContent`)
	b.replace("#details [name=depends_on]", "OLD-1")
	b.press(kb.Enter)
	b.says("Nothing had changed")

	b.click("#add-task")
	b.press("Half a thought" + kb.Escape)
	b.says("Closed without saving")
	b.click("#add-task")
	if got := b.value("#new-task [name=title]"); got != "" {
		t.Errorf("the dialog reopened with %q", got)
	}
	b.press(kb.Escape)
	b.click("#toast button")
	b.until(`document.querySelector("#new-task[open] [name=title]").value === "Half a thought"`)
	b.press(kb.Enter)
	b.says("Added")
	b.says("Agents work best from a spec")

	b.open("/tasks?view=board")
	b.drag("#card-b .id", "#column-completed h2", 0.5)
	b.click("#status .primary")
	b.says("A closure note of a sentence or more helps")

	// Under these settings, going to review needs a note, which the dialog does not usually ask for.
	repo.Tasks("start", "c")
	repo.Tasks("status", "c", "review")
	repo.Tasks("reject", "c", "--reason", "It has no tests at all, so far")
	repo.Write(".tasks/config.yml", "format: 1\nrules: strict\n")
	repo.Commit("Be strict")
	b.open("/tasks?view=board")
	b.focus("#title-card-c")
	b.press(kb.ArrowRight, kb.ModifierShift)
	b.focuses("#status textarea")
	b.sees("#status .refusal", "and how it was checked.")
	b.press("It now has tests, and they pass")
	b.press(kb.Enter, kb.ModifierCtrl)
	b.says("to In review")
	if got := repo.Show("c").Closure; got != "It now has tests, and they pass" {
		t.Errorf("the closure is %q", got)
	}
}

func arrangingTasks(t *testing.T, browser context.Context) {
	repo := withTasks(t, map[string]string{"a": "", "b": "", "c": "", "d": ""})
	b := newTab(t, browser, repo.Serve("--no-auth"))
	// shows waits for the tree, with a dot for each level of depth.
	shows := func(want string) {
		t.Helper()
		b.until(`[...document.querySelectorAll("#active .row")].map(r => ".".repeat(getComputedStyle(r).getPropertyValue("--depth")) + r.dataset.task).join(" ") === %q`, want)
	}
	b.open("/tasks")
	b.focus("#title-tree-d")
	b.press(kb.ArrowUp+kb.ArrowUp+kb.ArrowUp, kb.ModifierShift)
	shows("d a b c")
	b.press(kb.ArrowDown+kb.ArrowRight, kb.ModifierShift)
	shows("a .d b c")
	b.focuses("#title-tree-d")
	b.press(kb.ArrowLeft, kb.ModifierShift)
	shows("a d b c")
	b.drag("#tree-c .id", "#tree-a > .row", 0.1)
	shows("c a d b")
	b.drag("#tree-c .id", "#tree-b > .row", 0.9)
	shows("a d b c")
	b.drag("#tree-d .id", "#tree-c > .row", 0.5)
	shows("a b c .d")

	b.focus("#title-tree-b")
	b.shortcut("e")
	b.press("Bees" + kb.Enter)
	b.sees("#title-tree-b", "Bees")
	b.focuses("#title-tree-b")

	inOneCommit := func(said string, do func()) {
		t.Helper()
		before := repo.Git("rev-parse", "HEAD")
		do()
		if b.says(said); repo.Git("rev-parse", "HEAD~") != before {
			t.Errorf("%q was not one commit", said)
		}
	}
	b.click("#pick-tree-a")
	b.shortcut("j")
	b.shortcut("x")
	b.sees("#selected", "2 selected")
	inOneCommit("Changed 2 tasks", func() {
		b.click("#selection-change")
		b.sees("#change .subjects", "Bees")
		b.fill("#change [name=add_labels]", "both"+kb.Enter)
	})
	inOneCommit("Moved 2 tasks to Deferred", func() {
		b.click("#selection-status")
		b.click("#status [value=deferred]")
		b.click("#status .primary")
	})
	inOneCommit("Placed 2 tasks under Task c", func() {
		b.click("#selection-move")
		b.until(`document.querySelector("#other-tasks [value=c]") && !document.querySelector("#other-tasks [value=a]")`)
		b.press("c" + kb.Enter)
	})
	shows("c .d .a .b")
	if got := repo.Show("b"); got.Status != "deferred" || !slices.Equal(got.Labels, []string{"both"}) || len(repo.Show("d").Labels) > 0 {
		t.Errorf("b is %+v", got)
	}
	inOneCommit("Deleted 2 tasks", func() {
		b.click("#selection-delete")
		b.click("#delete .primary")
	})
	shows("c .d")
	b.lacks(".pick:checked")

	b.open("/task/c")
	b.click("#delete-task")
	b.sees("#delete .subjects", "with 1 subtask")
	repo.Add("Unseen", "--parent", "c")
	b.click("#delete .primary")
	b.sees("#delete .refusal", "has gained 1 subtask")
	b.press(kb.Enter)
	b.sees(".empty", "No tasks")
	b.says("Deleted c")
	b.click("#toast button")
	b.sees("#active", "0/2")
}

func TestACommentReachesTheHolderOnAnotherBranch(t *testing.T) {
	t.Parallel()
	repo := withTasks(t, map[string]string{"a": ""})
	repo.Git("branch", "aside")
	work := repo.Worktree("work").With("GIT_TASKS_AGENT=worker")
	work.Tasks("start", "a")
	c := stranger(t, repo.Serve("--no-auth"))
	for i, tag := range []string{"main", "aside"} {
		c.must("/tasks/comment", "tag", tag, "task_id", "a", "comment", "Written on "+tag)
		told := work.Tasks("progress", "a", "A step", "--json")
		if comments := work.Show("a").Comments; len(comments) != i+1 || !strings.Contains(told, `"commented"`) {
			t.Errorf("from %s, the holder has %+v and was told %s", tag, comments, told)
		}
	}
	// A status follows the work too, which one commit cannot do for tasks in two places.
	other := c.must("/tasks/create", "tag", "main", "title", "Other").Task
	form := url.Values{"tag": {"main"}, "task_id": {other + "/a"}, "status": {"deferred"}, "force": {"true"}}
	if got := c.do("POST", "/tasks/status", form).body; !strings.Contains(got, "on the branch work") {
		t.Errorf("changing both gave %s", got)
	}
}

func TestSeveralTasksChangeInASharedBacklog(t *testing.T) {
	testrepo.Long(t)
	t.Parallel()
	repo := testrepo.New(t)
	repo.Tasks("init", "--shared")
	a, b, parent := repo.Add("A"), repo.Add("B"), repo.Add("Parent")
	repo.Worktree("work").Tasks("start", a)
	c, both := stranger(t, repo.Serve("--no-auth")), a+"/"+b
	if o := c.post("/tasks/status", "tag", "main", "task_id", both, "status", "pending"); o.Error.Code != "CLAIMED" {
		t.Errorf("ending one's own claim on another branch gave %+v", o)
	}
	held := holderOf(repo, a)
	ended := c.must("/tasks/status", "tag", "main", "task_id", both, "status", "pending", "force", "true")
	if c.must("/undo", "tag", "main", "commit", ended.Commit); holderOf(repo, a) != held {
		t.Errorf("after the undo, the claim %q is %q", held, holderOf(repo, a))
	}
	c.must("/tasks/change", "tag", "main", "task_id", both, "add_labels", "both")
	c.must("/tasks/move", "tag", "main", "task_id", both, "place", "under", "other", parent)
	c.page("/task/"+parent, `id="tree-`+a, `id="tree-`+b, ">both<")
	c.must("/tasks/delete", "tag", "main", "task_id", both, "force", "true")
	if left := testrepo.JSON[[]testrepo.Task](repo, "list").Data; len(left) != 1 {
		t.Errorf("these are left: %+v", left)
	}
}
