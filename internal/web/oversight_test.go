package web_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"gittasks/internal/task"
	te "gittasks/internal/testengine"
	"gittasks/internal/testmcp"
	"gittasks/internal/testrepo"
)

// commitTasks commits tasks that are given as "path: front matter", each with the title "Task ID".
func commitTasks(repo *testrepo.Repo, message string, tasks ...string) {
	for _, entry := range tasks {
		path, front, _ := strings.Cut(entry, ": ")
		id := path[strings.LastIndex(path, "/")+1:]
		repo.Write(".tasks/"+path+".md", "---\n"+front+"\n---\n# Task "+id+"\n\n"+testmcp.Spec+"\n")
	}
	repo.Commit(message)
}

func (b *tab) lacks(selector string) {
	b.t.Helper()
	b.until("!document.querySelector(%q)", selector)
}

// secondClick is the one that ends a double click.
func (b *tab) secondClick(selector string) {
	b.t.Helper()
	x, y := b.middle(selector)
	run(b, chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
}

func (b *tab) isAccessible() {
	b.t.Helper()
	axe, err := os.ReadFile(filepath.Join(testrepo.NodeDir(b.t, "axe-core"), "node_modules", "axe-core", "axe.min.js"))
	if err != nil {
		b.t.Fatal(err)
	}
	for _, fault := range eval[[]string](b, `%s; axe.run({resultTypes: ["violations"]}).then(({violations}) =>
		violations.filter(v => v.impact === "serious" || v.impact === "critical").map(v => v.id + ": " + v.nodes[0].html))`, axe) {
		b.t.Error(fault)
	}
}

// bury makes many commits on main that each comment on a task.
func bury(t *testing.T, repo *testrepo.Repo, id string, commits int) {
	var stream strings.Builder
	for i := range commits {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter dev <dev@example.com> now\ndata 4\nNote\n")
		if i == 0 {
			stream.WriteString("from refs/heads/main^0\n")
		}
		fmt.Fprintf(&stream, "M 644 inline %s/%d.md\ndata 4\nNote\n", task.TaskCommentsDir(id), i)
	}
	git := repo.Command("git", "fast-import", "--quiet", "--date-format=now")
	git.Stdin = strings.NewReader(stream.String())
	if said, err := git.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	repo.Git("reset", "-q", "--hard")
}

func auditAndUndo(t *testing.T, browser context.Context) {
	repo := newRepo(t)
	var list strings.Builder
	for i := range 12 {
		fmt.Fprintf(&list, "- [ ] Imported %d\n", i)
	}
	repo.Write("TODO.md", list.String())
	imported := testrepo.JSON[any](repo.With("GIT_TASKS_AGENT=importer"), "import", "TODO.md").Commit
	rows := testrepo.JSON[[]testrepo.Task](repo, "list", "--all-tags").Data
	b := newTab(t, browser, repo.Serve("--no-auth"))

	// A task's own log shows how large the commit was, and Undo asks first.
	b.open("/audit?task=" + rows[0].ID)
	b.until(`parseInt(document.querySelector("#commit-%s .size").textContent) >= 12`, imported)
	b.click("#undo-" + imported)
	b.sees("#undo h2", "by importer")
	b.sees("#undo h3", "Remove 12 tasks")
	b.sees("#undo .affected", "Imported 11")
	b.isAccessible()
	b.secondClick("#undo .primary")
	b.click("#undo [data-close]")
	b.lacks("#undo[open]")
	if repo.Git("rev-parse", "HEAD") != imported {
		t.Fatal("a double click got past the question")
	}

	// What arrives while the pointer is on a button waits until it has been pressed.
	b.open("/audit?all=1")
	x, y := b.middle("#undo-" + imported)
	// On a slow machine the hold would run out before the press.
	eval[bool](b, `{ const real = setTimeout; window.setTimeout = (run, delay, ...rest) => delay >= 30_000 ? 0 : real(run, delay, ...rest); true }`)
	run(b, chromedp.MouseEvent("mouseMoved", x, y))
	commitTasks(repo, "by hand", "top: status: pending", "sub: status: pending", "dep: status: pending")
	// A held redraw gives no sign, so it gets the time of two more loads of the page in which to happen.
	eval[bool](b, `import("/assets/live.js").then(async ({refresh}) => {
		refresh();
		for (const _ of [1, 2]) await (await fetch(location.href)).text();
		return true;
	})`)
	run(b, chromedp.MouseClickXY(x, y))
	b.sees("#undo h2", "by importer")
	b.click("#undo .primary")
	b.sees("#commit-"+imported+" .badge", "Undone")
	b.lacks("#undo-" + imported)
	if left := testrepo.JSON[[]testrepo.Task](repo, "list", "--all-tags").Data; len(left) != 3 {
		t.Errorf("%d tasks are left, want 3", len(left))
	}

	// Another branch's changes are named, read and undone there.
	work := repo.Worktree("work").With("GIT_TASKS_AGENT=worker")
	edit := testrepo.JSON[any](work, "edit", "sub", "--title", "Renamed there", "--spec", strings.Repeat("A line\n", 30)+"The last line").Commit
	commitTasks(repo, "arranged", "sub: parent: top\ndepends_on: [dep]\nrank: zz")
	b.sees("#commit-"+edit+" .branch", "on work")
	b.sees(".fields ins", "Task top")
	b.sees(".fields ins", "Task dep")
	b.sees(".fields", "Moved among its siblings")
	b.click("#commit-" + edit + " summary")
	b.sees("#commit-"+edit+" ins", "The last line")
	b.until(`document.querySelector("#commit-%s h2 a").search.includes("tag=work")`, edit)
	b.click("#undo-" + edit)
	b.click("#undo .primary")
	b.sees("#commit-"+edit+" .badge", "Undone")
	if got := work.Show("sub").Title; got != "Task sub" {
		t.Errorf("the branch has the title %q", got)
	}
}

func figuresAreTrue(t *testing.T, browser context.Context) {
	repo := newRepo(t)
	commitTasks(repo, "tasks: import\n\nTask-Action: import", "old: status: completed", "up: status: pending", "one: parent: up",
		"two: parent: up\ndepends_on: [one, far]", "other/far: status: pending", "mine: status: pending", "ship: status: pending", "drop: status: pending", "here: status: pending")
	repo.Tasks("done", "here")
	work := repo.Worktree("work")
	work.Tasks("start", "mine")
	work.Git("commit", "--allow-empty", "-m", "Write the code for mine")
	work.Tasks("done", "ship")
	work.Tasks("status", "drop", "cancelled", "--reason", "It is not needed")
	work.Tasks("comment", "far", "Only a remark")
	agent := testmcp.Stdio(t, repo, testmcp.Options{Name: "designer"}, "--tools", "all")
	design := testmcp.Must[struct {
		ID string `json:"session_id"`
	}](agent, "start_session", testmcp.Args{"request": "A page", "end_goal": "A clear page", "entries": []testmcp.Args{{"situation": "review", "scope": "page", "goal": "Look"}}})
	testmcp.Must[any](agent, "end_session", testmcp.Args{"session_id": design.Data.ID})
	b := newTab(t, browser, repo.Serve("--no-auth"))

	b.open("/")
	b.sees("#agents b", testrepo.UserName)
	b.sees("#agents .links", "Task mine")
	b.sees(`#tag-main [title="In progress"]`, "1")
	b.sees("#tag-main", "2 awaiting merge")
	b.sees("#activity", "worked on the design run “A clear page”")
	b.open("/tasks?view=board")
	b.sees("#chip-in_progress", "1")
	b.sees("#head", "2 of 8 finished, and 2 more awaiting merge")
	b.sees("#column-completed #card-ship", "awaiting merge")

	b.open("/tasks?view=graph")
	b.sees("#node-far", "far in other")
	b.until(`[...document.querySelectorAll("#critical-path .id")].map(e => e.textContent).join() === "one,two,up"`)
	b.open("/tasks?view=burn-up")
	b.sees("#burn-title", "2 of 8 finished; 1 in the last 7 days")
	b.sees("#burn-notes", "1 task also came in already finished")
	b.open("/design")
	b.sees(".row:has(.is-cancelled)", "Abandoned")
	repo.Git("commit", "--allow-empty", "-m", "Prepare for mine")
	bury(t, repo, "mine", 210)
	b.open("/task/mine")
	b.sees("#commits", "Prepare for mine")
	b.sees("#commits", "Write the code for mine")
	b.sees("#commits", "on work")

	b.open("/review?range=main..work")
	b.sees("#head", "on work since main")
	for outcome, text := range map[string]string{"completed": "Task ship", "cancelled": "Task drop", "in_progress": "Task mine", "commented": "in other"} {
		b.sees("#outcome-"+outcome+" h2", "1")
		b.sees("#outcome-"+outcome+" h3", text)
	}
}

func runFromHome(t *testing.T, browser context.Context) {
	origin := newRepo(t)
	origin.Write(".tasks/_issues/good/20260101T000000Z-00001-x.json", `{"repository": "r", "number": 7, "url": "https://example.com/7", "publishes": true}`)
	commitTasks(origin, "tasks", "asks: status: pending", "good: status: pending", "poor: status: pending", "fails: status: pending")
	repo := origin.Clone()
	work := repo.Worktree("work").With("GIT_TASKS_AGENT=worker")
	work.Tasks("start", "asks")
	work.Tasks("ask", "asks", "Which **database**?")
	work.Write("code.go", "package code // <new>\n")
	work.Commit("Add the code")
	for _, id := range []string{"good", "poor"} {
		work.Tasks("submit", id, "--note", "Checked by the tests of "+id, "--check", "1")
	}
	work.Tasks("status", "fails", "failed", "--reason", "The library that it needs does not build on this system")
	lost := repo.Add("Reset away")
	repo.Git("reset", "-q", "--hard", "HEAD^")
	b := newTab(t, browser, repo.Serve("--no-auth"))
	b.open("/")

	b.sees("#inbox-question-asks strong", "database")
	b.fill("#answer-text-asks", "SQLite")
	b.press(kb.Enter, kb.ModifierCtrl)
	b.lacks("#inbox-question-asks")
	b.sees("#inbox-review-good", "Checked by the tests of good")
	b.click("#code-good")
	b.sees("#inbox-review-good .code", "Add the code")
	b.sees("#inbox-review-good ins", "package code // <new>")
	b.isAccessible()
	b.click("#approve-good")
	b.sees("#approve h2", "Task good")
	b.click("#approve .primary")
	b.lacks("#inbox-review-good")
	b.secondClick("#approve-poor")
	b.click("#reject-poor")
	b.fill("#reject textarea", "It needs a test")
	b.click("#reject .primary")
	b.lacks("#inbox-review-poor")
	b.click("#retry-fails")
	b.sees("#inbox", "Nothing waits for you")
	for id, want := range map[string]string{"asks": "in_progress", "good": "completed", "poor": "in_progress", "fails": "pending"} {
		if got := work.Show(id).Status; got != want {
			t.Errorf("%s is %s on its branch, want %s", id, got, want)
		}
	}

	b.sees("#issues", "#7")
	b.sees("#warnings", "see Lost work on Home")
	b.sees("#lost", "Reset away")
	b.click("#lost [data-post]")
	b.lacks("#lost")
	if got := repo.Show(lost).Title; got != "Reset away" {
		t.Errorf("the restored task is %q", got)
	}
	b.sees("#sync", "1 commit to push")
	origin.Git("commit", "--allow-empty", "-m", "Newer")
	b.click("#sync-now")
	b.sees("#sync", "1 commit to pull")
	repo.Git("remote", "set-url", "origin", repo.Path("absent"))
	b.click("#sync-now")
	b.sees("#sync-failure", "Not in step with origin")
	b.open("/task/good")
	b.sees("#issue", "#7")
}

func TestRunningATeamOnASharedBacklog(t *testing.T) {
	t.Parallel()
	repo := te.SharedRemote(t, te.Tasks{"job": ""}).Clone()
	work := repo.Worktree("work").With("GIT_TASKS_AGENT=worker")
	work.Write("code.go", "package private\n")
	work.Commit("Add the code")
	submitted := testrepo.JSON[any](work, "submit", "job", "--note", "It is checked by its own tests", "--check", "1").Commit
	c, closed := stranger(t, repo.Serve("--no-auth")), stranger(t, repo.Serve("--no-auth", "--read-only"))

	c.page("/?code=job", "It is checked by its own tests", "package private", "nothing to push")
	if page := closed.page("/?code=job", "It is checked by its own tests"); strings.Contains(page, "package private") || strings.Contains(page, "/tasks/approve") {
		t.Error("a read-only server shows the code, or offers to approve")
	}
	if o := closed.post("/rescue", "all", "true", "discard", "true"); o.Error.Code != "READ_ONLY" {
		t.Errorf("discarding on a read-only server gave %+v", o)
	}
	c.page("/audit?all=1", "on work", "Awaiting merge from work", "undo-"+submitted)
	c.page("/audit?undo="+submitted, "by worker?", "Change back 1 task")
	c.page("/review?range=main..work", "on work since main", "Sent to review")
	c.must("/tasks/approve", "tag", "", "task_id", "job", "note", "")
	c.page("/audit?undo="+submitted, "This cannot be undone")
	c.must("/sync")
	c.page("/", "Nothing waits for you", "Completed on work, awaiting merge", "nothing to push")
}
