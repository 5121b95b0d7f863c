package web_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"gittasks/internal/testmcp"
	"gittasks/internal/testrepo"
)

// TestBrowser holds every test that needs Chromium, so that they share one. Only the first runs with -short.
func TestBrowser(t *testing.T) {
	t.Parallel()
	browser := startBrowser(t)
	t.Run("a first visit", func(t *testing.T) { firstVisit(t, browser) })
	for name, test := range map[string]func(*testing.T, context.Context){
		"around every page":        aroundEveryPage,
		"signing in":               signingIn,
		"the board":                board,
		"the tree by keyboard":     treeByKeyboard,
		"keys act on what is seen": keysActOnTheCardInView,
		"claims are asked about":   claimsAreAskedAbout,
		"dialogs ask afresh":       dialogsAskAfresh,
		"arranging tasks":          arrangingTasks,
		"edits are merged":         editsAreMerged,
		"Back and reload":          draftsKeepTheirVersion,
		"a long list of documents": longListOfDocuments,
		"audit and undo":           auditAndUndo,
		"figures are true":         figuresAreTrue,
		"run from Home":            runFromHome,
		"the rest of the inbox":    restOfTheInbox,
		"lost work":                lostWork,
		"changes arrive":           changesArrive,
		"angle brackets":           angleBrackets,
		"markup stays text":        markupStaysText,
		"pages are accessible":     pagesAreAccessible,
		"typing outlives its task": typingOutlivesItsTask,
	} {
		t.Run(name, func(t *testing.T) {
			testrepo.Long(t)
			test(t, browser)
		})
	}
}

func firstVisit(t *testing.T, browser context.Context) {
	repo := newRepo(t)
	server := repo.Serve()
	b := newTab(t, browser, server)
	b.open("/")
	b.sees("h1", "Sign in")
	b.open(strings.TrimPrefix(server.Login, server.URL))

	b.click("#add-tag")
	b.press("feature/billing" + kb.Enter)
	b.sees(".empty", "No tasks in feature/billing yet")
	b.click("#add-task")
	b.press("Send the invoice" + kb.Tab + "- [ ] It is sent" + kb.Enter + "- [ ] It is paid")
	b.click("#new-task .primary")
	b.focuses("#active .row-title")
	b.press(kb.Enter)
	b.sees("h1", "Send the invoice")
	b.click("#criterion-2")
	b.sees("#history", "[x] It is paid")
	b.fill("#comment-text", "By **email**")
	b.click("#comment button")
	b.sees("#comments strong", "email")
	id := testrepo.JSON[[]testrepo.Task](repo, "list", "--tag", "feature/billing").Data[0].ID
	got := repo.Show(id, "--tag", "feature/billing")
	if got.Spec != "- [ ] It is sent\n- [x] It is paid" || len(got.Comments) != 1 || b.value("#comment-text") != "" {
		t.Errorf("the task is %+v", got)
	}

	b.open("/admin")
	b.fill("#onboard [name=name]", "worker"+kb.Enter)
	b.sees("#key", "The key of worker")
	key := b.value("#key-text")
	if you := testrepo.JSON[struct{ You string }](repo.With("GIT_TASKS_KEY="+key), "prime").Data.You; you != "worker" {
		t.Errorf("the key belongs to %q", you)
	}
	b.click("#key button")
	b.until(`document.querySelector("#key-text").value === ""`)
	b.click("#agent-worker [data-dialog=revoke]")
	b.sees("#revoke h2", "worker")
	b.click("#revoke .primary")
	b.sees("#agent-worker", "Revoked")

	b.fill("#password [name=password]", "plain words"+kb.Tab+"plain words"+kb.Enter)
	b.sees("#toast", "Set the password")
	b.click("[action='/logout'] button")
	b.sees("h1", "Sign in")
	b.open("/audit")
	b.fill("[name=name]", "lead")
	b.fill("[name=password]", "plain word"+kb.Enter)
	b.sees(".refusal", "The password is wrong")
	b.press("s" + kb.Enter)
	b.sees("h1", "Audit")
}

func board(t *testing.T, browser context.Context) {
	repo := newRepo(t)
	id := repo.Add("Movable", "--spec", testmcp.Spec)
	parent := repo.Add("A parent")
	repo.Add("Its child", "--parent", parent)
	b := newTab(t, browser, repo.Serve("--no-auth"))
	b.open("/tasks?view=board")
	drag := func(id, status string) {
		fromX, fromY := b.middle("#card-" + id + " .id")
		toX, toY := b.middle("#column-" + status)
		run(b, chromedp.DragAndDropXY(fromX, fromY, toX, toY))
	}
	lands := func(status, said string) {
		t.Helper()
		b.sees("#toast", said)
		b.until(`document.querySelector("#column-%s #card-%s .is-%[1]s")`, status, id)
		if got := repo.Show(id).Status; got != status {
			t.Errorf("the task is %s, want %s", got, status)
		}
	}
	drag(id, "in_progress")
	lands("in_progress", "to In progress")
	b.focuses("#title-card-" + id)
	b.press(kb.ArrowRight, kb.ModifierShift)
	lands("review", "to In review")
	b.press(kb.ArrowRight, kb.ModifierShift)
	b.sees("#status-why", "What is it waiting for?")
	b.press("A server to test against")
	b.press(kb.Enter, kb.ModifierCtrl)
	lands("blocked", "to Blocked")
	b.click("#toast button")
	lands("review", "Undid")

	drag(parent, "completed")
	b.fill("#status textarea", "All done")
	b.click("#status .primary")
	b.sees("#status .refusal", parent)
	if b.value("#status textarea") != "All done" || repo.Show(parent).Status != "pending" {
		t.Error("a refusal lost the text, or completed a parent with an active child")
	}
}

func treeByKeyboard(t *testing.T, browser context.Context) {
	repo := newRepo(t)
	parent := repo.Add("Accounts")
	child := repo.Add("Reset a password", "--parent", parent)
	repo.Add("Billing", "--depends-on", parent)
	b := newTab(t, browser, repo.Serve("--no-auth"))
	b.open("/tasks")
	b.shortcut("/")
	b.press(kb.ArrowDown)
	b.focuses("#title-tree-" + parent)
	b.press(kb.ArrowRight)
	b.sees(".row", "Reset a password")
	b.shortcut("j")
	b.focuses("#title-tree-" + child)
	b.shortcut("/")
	b.press("reset" + kb.Enter)
	b.focuses("#found #title-tree-" + child)
	b.sees("#matches", "1 of 3 tasks")
	b.shortcut("s")
	b.press(kb.ArrowDown + kb.Enter)
	b.sees("#chip-in_progress", "1")
	b.focuses("#title-tree-" + child)
	b.click("#chip-pending")
	b.sees(".empty", "No tasks match")

	b.open("/tasks?view=graph")
	b.until(`(([first, second]) => first.right < second.left)([...document.querySelectorAll(".node.critical")].map(e => e.getBoundingClientRect()))`)
}

func longListOfDocuments(t *testing.T, browser context.Context) {
	repo := newRepo(t)
	for i := range 60 {
		repo.Write(fmt.Sprintf(".tasks/t%02d.md", i), "# A task\n")
	}
	b := newTab(t, browser, repo.Serve("--no-auth"))
	b.open("/docs?task=t40")
	b.until(`scrollY === 0 && document.querySelector(".contents [aria-current]").getBoundingClientRect().bottom < innerHeight`)
}

func changesArrive(t *testing.T, browser context.Context) {
	repo := newRepo(t)
	id := repo.Add("Watched", "--spec", testmcp.Spec)
	repo.Tasks("tag", "add", "other")
	b := newTab(t, browser, repo.Serve("--no-auth"))
	b.open("/tasks")
	eval[bool](b, "window.neverReloaded = true")
	b.click("#add-task")
	b.press("Typed")

	testmcp.Must[any](testmcp.Stdio(t, repo, testmcp.Options{Name: "worker"}), "task_begin_work", testmcp.Args{"task_id": id})
	b.sees("#now", "worker")
	repo.Write(".tasks/by-hand.md", "# Written in an editor\n")
	b.sees("#active", "Written in an editor")
	repo.Commit("docs: add a task")
	repo.Git("checkout", "-q", "other")
	b.sees("h1", "other")

	b.press(" before the checkout" + kb.Enter)
	b.sees("#toast", "Added")
	if list := repo.Tasks("list", "--tag", "main"); !strings.Contains(list, "Typed before the checkout") {
		t.Errorf("the task did not go to the tag in which it was begun:\n%s", list)
	}
	b.until("window.neverReloaded")
}

func typingOutlivesItsTask(t *testing.T, browser context.Context) {
	repo := newRepo(t)
	id := repo.Add("Short-lived")
	server := repo.Serve("--no-auth")
	b := newTab(t, browser, server)
	b.open("/task/" + id)
	b.fill("#comment-text", "Worth keeping")
	repo.Tasks("rm", id)
	b.sees("#banner", "no longer here")
	server.Stop()
	b.sees("#banner", "Not live")
	b.click("#comment button")
	b.sees("#comment .refusal", "did not answer")
	if got := b.value("#comment-text"); got != "Worth keeping" {
		t.Errorf("the form holds %q", got)
	}
}

func angleBrackets(t *testing.T, browser context.Context) {
	const title, spec = "Return Page<Row>", "The call gives Map<Key, List<Row>> to its caller."
	repo := newRepo(t)
	id := repo.Add(title, "--spec", spec)
	b := newTab(t, browser, repo.Serve("--no-auth"))
	b.open("/task/" + id)
	b.sees("h1", title)
	b.sees("#spec .prose", spec)
	b.click("#edit-spec")
	b.sees("#spec-preview", spec)
	b.fill("#editor-spec", " <T>")
	b.sees("#spec-preview", spec+" <T>")
}

func markupStaysText(t *testing.T, browser context.Context) {
	const text = `"'></textarea></title><u>x</u><script>throw(1)</script>&{{.}}`
	name := `"'><u>name&`
	if runtime.GOOS == "windows" {
		name = `'name&` // A branch is a file there.
	}
	repo, pages := furnish(t, text, name)
	b := newTab(t, browser, repo.Serve("--no-auth"))
	for _, path := range pages {
		b.open(path)
		if strings.HasPrefix(path, "/task/") {
			b.sees("#history li", "")
		}
		if eval[bool](b, `!!document.querySelector("u, script:not([src])")`) {
			t.Errorf("%s has markup from a text", path)
		}
		b.sees("#sidebar", name)
		if !strings.Contains(path, "burn-up") {
			b.sees("main", text)
		}
	}
	b.open("/tasks")
	b.sees("#now .who", name+" on "+name)
	b.click("#active [data-ask]")
	b.sees("#status-title", text)
	b.open("/")
	b.click("#agents .links a")
	b.sees("#properties", name)
}

func pagesAreAccessible(t *testing.T, browser context.Context) {
	axe, err := os.ReadFile(filepath.Join(testrepo.NodeDir(t, "axe-core"), "node_modules", "axe-core", "axe.min.js"))
	if err != nil {
		t.Fatal(err)
	}
	repo, pages := furnish(t, "Plain words "+strings.Repeat("W", 60), "worker")
	server := repo.Serve()
	b := newTab(t, browser, server)
	check := func(path, opener string) {
		b.open(path)
		if opener != "" {
			b.click(opener)
		} else if strings.HasPrefix(path, "/task/") {
			b.sees("#history li", "")
		}
		eval[bool](b, "%s; true", axe)
		for scheme, width := range map[string]int64{"light": 320, "dark": 1280} {
			b.emulate(width, 720, scheme)
			for _, fault := range eval[[]string](b, `axe.run({resultTypes: ["violations"]}).then(({violations}) =>
				violations.filter(v => v.impact === "serious" || v.impact === "critical").map(v => v.id + ": " + v.nodes[0].html + " " + v.nodes[0].failureSummary))`) {
				t.Errorf("%s %s, %s: %s", path, opener, scheme, fault)
			}
			if wide := eval[int64](b, "document.documentElement.scrollWidth"); wide > width {
				t.Errorf("%s is %d pixels wide in a window of %d", path, wide, width)
			}
		}
		b.emulate(1280, 720, "light")
	}
	check("/login", "")
	b.open(strings.TrimPrefix(server.Login, server.URL))
	for _, path := range append(pages, "/tasks?tag=nowhere") {
		check(path, "")
	}
	for _, opener := range []string{"[data-ask]", "#add-task", "#open-settings"} {
		check("/tasks", opener)
	}
}
