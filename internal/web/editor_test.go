package web_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"gittasks/internal/testrepo"
)

func editsAreMerged(t *testing.T, browser context.Context) {
	repo := withTasks(t, map[string]string{"a": ""})
	repo.Write(".tasks/config.yml", "format: 1\nrules: strict\n")
	repo.Write(".tasks/a.md", "# A\n\nThe top\n\n- [ ] One\n\nThe end\n")
	repo.Commit("Be strict")
	server := repo.Serve("--no-auth")
	taskPage, docs := newTab(t, browser, server), newTab(t, browser, server)
	taskPage.open("/task/a")
	taskPage.fill("#comment-text", "Half a")
	docs.open("/docs?edit=1&task=a")
	docs.replace("#editor-spec", "The *first* line\n\n- [ ] Uno\n\nThe end")
	docs.sees("#spec-preview em", "first")

	repo.Tasks("edit", "a", "--spec", "The opening line\n\n- [x] One\n\nThe end")
	taskPage.sees("#spec", "opening")
	// This goes wherever the focus and the caret are now.
	taskPage.press(" thought")
	taskPage.press(kb.Enter, kb.ModifierCtrl)
	taskPage.sees("#comments .entries", "Half a thought")

	docs.click("#editor .primary")
	docs.until(`[...document.querySelectorAll(".collision mark")].map(e => e.textContent).join() === "*first*,opening"`)
	// While the question is open, the text changes again, and work begins.
	repo.Tasks("edit", "a", "--spec", "The opening line\n\n- [x] One\n\nThe very end")
	repo.Tasks("start", "a")
	docs.click(".collision [value=mine]")
	docs.focuses("#editor-reason")
	docs.press("The wording was not clear" + kb.Enter)
	docs.says("Saved")
	const want = "The *first* line\n\n- [x] Uno\n\nThe very end"
	docs.until(`document.querySelector("#editor-spec").value === %q`, want)
	if got := repo.Show("a").Spec; got != want {
		t.Errorf("the spec is %q", got)
	}

	var long strings.Builder
	for i := range 60 {
		fmt.Fprintf(&long, "Step %d of [the plan](https://example.com/a/long/address/of/the/plan)\n\n", i)
	}
	docs.replace("#editor-spec", long.String()+"**Last**")
	docs.inView("#spec-preview strong")
	docs.press(kb.Home, kb.ModifierCtrl)
	docs.until(`document.querySelector("#spec-preview").scrollTop === 0`)
}

// editorPage is what the test of Back and reload needs of a browser.
type editorPage interface {
	open(path string)
	until(format string, args ...any)
	click(selector string)
	// append types at the end of a field.
	append(selector, text string)
	// leave runs a script that leaves the page, and waits for the next page.
	leave(script string)
}

// backAndReload checks that a text which a browser brings back never erases a newer one.
func backAndReload(t *testing.T, repo *testrepo.Repo, b editorPage) {
	t.Helper()
	holds := func(text string) {
		t.Helper()
		b.until(`document.querySelector("#editor-spec").value === %q`, text)
	}
	saves := func(want string) {
		t.Helper()
		b.click("#editor .primary")
		b.until(`document.querySelector("#toast").textContent.includes("Saved") && !document.querySelector("#editor[data-dirty]")`)
		if got := repo.Show("a").Spec; got != want {
			t.Fatalf("the spec is %q, want %q", got, want)
		}
	}
	repo.Tasks("edit", "a", "--spec", "Top\n\nEnd")
	b.open("/docs?edit=1&task=a")
	b.append("#editor-spec", " one")
	saves("Top\n\nEnd one")
	b.leave(`location.assign("/tasks")`)
	repo.Tasks("edit", "a", "--spec", "Newer\n\nEnd one")
	b.leave("history.back()")
	holds("Newer\n\nEnd one")

	b.append("#editor-spec", " two")
	repo.Tasks("edit", "a", "--spec", "Newest\n\nEnd one")
	b.leave("location.reload()")
	holds("Newer\n\nEnd one two")
	saves("Newest\n\nEnd one two")
	holds("Newest\n\nEnd one two")

	b.append("#editor-spec", " three")
	b.leave(`location.assign("/tasks")`)
	repo.Tasks("edit", "a", "--spec", "Last\n\nEnd one two")
	b.leave("history.back()")
	holds("Newest\n\nEnd one two three")
	saves("Last\n\nEnd one two three")
}

func (b *tab) append(selector, text string) {
	b.t.Helper()
	b.focus(selector)
	b.press(kb.End, kb.ModifierCtrl)
	b.press(text)
}

// leaving makes a script leave the page without the question about unsaved text, and marks the page until it is shown again.
const leaving = `BeforeUnloadEvent.prototype.preventDefault = () => {};
	window.left = true; addEventListener("pageshow", () => window.left = false); setTimeout(() => %s); true`

func (b *tab) leave(script string) {
	b.t.Helper()
	eval[bool](b, leaving, script)
	b.until("!window.left")
}

func draftsKeepTheirVersion(t *testing.T, browser context.Context) {
	repo := withTasks(t, map[string]string{"a": ""})
	backAndReload(t, repo, newTab(t, browser, repo.Serve("--no-auth")))
}
