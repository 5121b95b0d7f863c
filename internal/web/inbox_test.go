package web_test

import (
	"context"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"gittasks/internal/testrepo"
)

func restOfTheInbox(t *testing.T, browser context.Context) {
	const note, why = "It is checked by its own tests", "The library that it needs does not build on this system"
	origin := withTasks(t, map[string]string{"sent": "", "idle": "", "fails": "", "away": ""})
	origin.Write(".tasks/config.yml", "format: 1\nlease: 1ms\n")
	origin.Commit("Let claims expire at once")
	origin.Worktree("theirs").With("GIT_TASKS_AGENT=outsider").Tasks("submit", "away", "--note", note, "--check", "1")
	repo := origin.Clone()
	work := repo.Worktree("work").With("GIT_TASKS_AGENT=worker")
	work.Tasks("submit", "sent", "--note", note, "--check", "1")
	work.Tasks("status", "fails", "failed", "--reason", why)
	work.Tasks("start", "idle")
	server := repo.Serve("--allow-host", "tasks.example.com")
	b := newTab(t, browser, server)
	b.open(strings.TrimPrefix(server.Login, server.URL))
	b.fill("[name=name]", "reviewer"+kb.Tab+"reviewer@example.com"+kb.Enter)

	// A fetched branch cannot be changed, so its row has a command in place of buttons.
	b.sees("#inbox-review-away code", "git switch theirs")
	b.lacks("#approve-away, #reject-away")
	b.click("#inbox-review-away h3 a")
	b.sees("#read-only", "origin/theirs")
	b.sees("main", note)

	b.open("/task/sent?tag=work")
	b.click("#to-inbox")
	b.click("#approve-sent")
	b.click("#approve .primary")
	b.lacks("#inbox-review-sent")
	wantStatus(t, work, "sent", "completed")
	if made := work.Git("log", "-1", "--format=%an %ae"); made != "reviewer reviewer@example.com" || !strings.Contains(work.Read(work.Show("sent").Path), "reviewer") {
		t.Errorf("the approval is from %s, or the task does not name the reviewer", made)
	}

	b.sees("#inbox-stale-idle", "worker on work")
	b.click("#release-idle")
	b.says("Released idle")
	b.lacks("#inbox-stale-idle")
	if wantStatus(t, work, "idle", "pending"); holderOf(repo, "idle") != "" {
		t.Errorf("the claim is still %q", holderOf(repo, "idle"))
	}

	// A page that has fallen behind does not reopen work that has been finished since.
	eval[bool](b, `import("/assets/live.js").then(({hold}) => { hold(new Promise(() => {})); return true })`)
	work.Tasks("start", "fails")
	work.Tasks("done", "fails", "--note", note, "--check", "1")
	b.click("#retry-fails")
	b.says("has changed meanwhile: it is completed")
	wantStatus(t, work, "fails", "completed")
}

func lostWork(t *testing.T, browser context.Context) {
	repo := withTasks(t, map[string]string{"twice": "", "once": ""})
	for _, branch := range []string{"one", "two"} {
		repo.Git("switch", "-q", "-c", branch, "main")
		repo.Tasks("comment", "twice", "Written on "+branch)
		repo.Git("switch", "-q", "main")
		repo.Git("branch", "-D", branch)
	}
	repo.Tasks("comment", "once", "Written on main")
	repo.Git("reset", "-q", "--hard", "HEAD^")

	closed := stranger(t, repo.Serve("--no-auth", "--read-only"))
	if page := closed.page("/?lost=all", "Lost work"); strings.Contains(page, "Written on") {
		t.Error("a read-only server shows text that no branch has")
	}

	// Discard takes all that a task has lost, so one row shows all of it.
	b := newTab(t, browser, repo.Serve("--no-auth"))
	b.open("/")
	b.click("#find-lost")
	b.sees("#lost-twice", "Written on one")
	b.sees("#lost-twice", "Written on two")
	b.click("#lost-twice [data-dialog=discard]")
	b.sees("#discard h2", "Task twice")
	b.click("#discard .primary")
	b.says("Discarded the lost work of twice")
	b.lacks("#lost-twice")
	if left := testrepo.JSON[[]testrepo.Task](repo, "rescue").Data; len(left) != 1 || left[0].ID != "once" {
		t.Errorf("what is still lost is %+v", left)
	}
}
