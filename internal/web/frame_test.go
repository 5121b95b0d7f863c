package web_test

import (
	"context"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"gittasks/internal/testmcp"
)

// aroundEveryPage checks the search, the sidebar and the texts, with one repository and one server.
func aroundEveryPage(t *testing.T, browser context.Context) {
	repo := newRepo(t)
	held := repo.Add("Send the invoice", "--label", "api", "--spec", testmcp.Spec+"\n\n| 名称 | 链接 |\n|---|--:|\n| ~~旧的。~~新的 | 见（https://example.com/a）。 |")
	repo.Add("Answer the audit", "--label", "api", "--priority", "high")
	repo.Tasks("done", repo.Add("Bill last year", "--label", "api"))
	repo.With("GIT_TASKS_AGENT=billing-bot").Tasks("start", held)
	repo.Tasks("tag", "add", "old")
	repo.Git("update-ref", "refs/remotes/origin/theirs", "HEAD")
	b := newTab(t, browser, repo.Serve("--no-auth"))

	t.Log("search")
	b.open("/tasks")
	searchFor := func(query string) {
		t.Helper()
		b.click("#q")
		eval[any](b, `document.querySelector("#q").select()`)
		b.press(query)
	}
	for query, want := range map[string]string{
		"label:api sort:title": "Answer the audit,Send the invoice",
		"status:completed":     "Bill last year",
		"ing-b invoice":        "Send the invoice",
	} {
		searchFor(query)
		b.until(`new URL(location).searchParams.get("q") === %q && [...document.querySelectorAll("#found .row-title")].map(e => e.textContent).join() === %q`, query, want)
	}
	searchFor("lable:api")
	b.sees("#no-match", "Did you mean label?")
	searchFor("label:apo")
	b.sees("#no-match", "did you mean api?")

	t.Log("markdown")
	b.open("/task/" + held)
	b.sees("#spec td del", "旧的。")
	b.until(`document.querySelector("#spec td[align=right] a").href === "https://example.com/a"`)

	t.Log("remote branches")
	b.open("/tasks?view=board")
	b.click("#remotes summary")
	b.click("#remotes a")
	b.sees("#read-only", "origin/theirs is a remote branch")
	b.sees("#board", "Answer the audit")
	b.open("/audit")
	eval[any](b, `document.querySelector("#filter select").focus()`)
	b.press(kb.End)
	b.sees("#read-only", "origin/theirs")

	t.Log("a tag that is archived on its own branch")
	b.open("/tasks?tag=old")
	b.sees("#side-old", "old")
	b.sees("#add-task", "New task")
	repo.Tasks("tag", "archive", "old", "--reason", "It is no longer needed")
	b.until(`!document.querySelector("#side-old, #add-task, #new-task")`)

	t.Log("copying a key")
	b.open("/admin")
	b.fill("#onboard [name=name]", "worker"+kb.Enter)
	b.click("#key [data-copy]")
	b.sees("#key", "Copied.")
	key := b.value("#key-text")
	b.click("#key [data-close]")
	b.click("#onboard [name=owner]")
	b.paste()
	b.until(`document.querySelector("#onboard [name=owner]").value === %q`, key)
}

func (b *tab) paste() {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Commands: []string{"paste"}}); err != nil {
		b.t.Fatal(err)
	}
}

func TestTheSidebarFollowsWhereAListIsArchived(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	repo.Tasks("tag", "add", "old")
	id := repo.Add("Left behind", "--tag", "old")
	repo.Tasks("done", id, "--tag", "old")
	repo.Tasks("tag", "archive", "old", "--reason", "It is no longer needed")
	repo.Git("switch", "old")
	c := stranger(t, repo.Serve("--no-auth"))
	for _, path := range []string{"/tasks", "/docs", "/task/" + id} {
		if page := c.page(path, `id="sidebar"`); strings.Contains(page, "side-old") || strings.Contains(page, "new-task") {
			t.Errorf("%s still offers the archived tag that is checked out", path)
		}
	}
	repo.Git("switch", "main")
	repo.Git("merge", "--no-ff", "-m", "Merge the list", "old")
	c.must("/tags/status", "tag", "old", "status", "active")
	c.page("/", "side-old")
}
