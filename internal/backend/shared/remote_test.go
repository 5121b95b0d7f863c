package shared_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/ops/project"
	"gittasks/internal/task"
	"gittasks/internal/testengine"
	"gittasks/internal/testrepo"
)

func TestAFreshCloneNeedsNoSetUp(t *testing.T) {
	t.Parallel()
	for _, args := range []string{"", "--single-branch", "--no-local --depth=1", "--no-local --depth=1 --no-single-branch"} {
		t.Run(args, func(t *testing.T) {
			t.Parallel()
			origin := testengine.SharedRemote(t, pending("a"))
			ann := join(t, origin, "ann")
			ann.note("a", "First")
			bob := join(t, origin, "bob", strings.Fields(args)...)
			if bob.Run("git", "rev-parse", "origin/tasks").Code != 0 {
				bob.unplug()
				_, err := engine.View(t.Context(), bob.engine, func(*engine.Scope) (int, error) { return 0, nil })
				testengine.Expect(t, err, fault.GitBusy)
				bob.before("")
			}
			same(t, "warnings", bob.read(), "")
			ann.note("a", "Second")
			same(t, "warnings", bob.note("a", "Third"), "")
			has(t, backlog(origin), "First", "Second", "Third")
		})
	}
}

func TestAForkUsesTheUpstreamBacklog(t *testing.T) {
	t.Parallel()
	upstream := testengine.SharedRemote(t, pending("a"))
	fork := upstream.Clone("--bare")
	join(t, upstream, "ann").note("a", "Upstream")
	bob := join(t, fork, "bob")
	bob.Git("remote", "add", "upstream", upstream.Dir)
	bob.note("a", "From the fork")
	has(t, backlog(upstream), "Upstream", "From the fork")
	lacks(t, backlog(fork), "From the fork")

	// A team's own backlog, on its fork of a project that has none.
	upstream.Git("branch", "-D", "tasks")
	cy := join(t, fork, "cy")
	cy.Git("remote", "add", "upstream", upstream.Dir)
	cy.note("a", "Ours")
	has(t, backlog(fork), "Ours")
	same(t, "upstream's branches", upstream.Git("branch", "--list", "tasks"), "")
}

func TestReadsFetchOnceAMinuteAndSeeGitFetch(t *testing.T) {
	t.Parallel()
	origin := testengine.SharedRemote(t, pending("a"))
	ann, bob := join(t, origin, "ann"), join(t, origin, "bob")
	bob.read()
	ann.note("a", "News")
	bob.read()
	same(t, "two reads", bob.trips(), "fetch")
	lacks(t, backlog(bob.Repo), "News")
	bob.Git("fetch", "-q")
	bob.unplug()
	same(t, "warnings", bob.read(), "")
	has(t, backlog(bob.Repo), "News")

	ann.note("a", "More")
	bob.plug()
	bob.Write(".git/tasks/replica.json", `{"fetched":"2020-01-01T00:00:00Z"}`)
	bob.read()
	has(t, backlog(bob.Repo), "More")

	// A change to a task that this clone has not heard of looks for it.
	ann.change(func(tx *engine.Tx) error { return tx.WriteFile(".tasks/new.md", []byte("# New\n")) })
	bob.note("new", "Seen")
}

func TestOfflineCostsOneAttempt(t *testing.T) {
	t.Parallel()
	origin := testengine.SharedRemote(t, pending("a", "b"))
	ann, bob := join(t, origin, "ann"), join(t, origin, "bob")
	ann.unplug()
	has(t, ann.read(), "may be out of date", "no route to host")
	has(t, ann.note("a", "Offline"), "1 change is not pushed to origin")
	has(t, ann.read(), "1 change is not pushed to origin")
	same(t, "trips", ann.trips(), "fetch")
	_, err := ann.trySync()
	testengine.Expect(t, err, fault.GitBusy)

	bob.note("b", "Meanwhile")
	ann.before("")
	synced := ann.sync()
	same(t, "what came and went", fmt.Sprint(synced.Received, synced.Sent), "[b] [a]")
	same(t, "warnings", ann.read(), "")
}

func TestTheOfflineVariable(t *testing.T) {
	ann := join(t, testengine.SharedRemote(t, pending("a")), "ann")
	t.Setenv("GIT_TASKS_OFFLINE", "1")
	has(t, ann.read(), "GIT_TASKS_OFFLINE is set")
	has(t, ann.note("a", "Offline"), "1 change is not pushed")
	_, err := ann.step("a", engine.Action{}, task.InProgress)
	testengine.Expect(t, err, fault.GitBusy)
	_, err = ann.trySync()
	testengine.Expect(t, err, fault.Invalid)
	same(t, "trips", ann.trips(), "")
}

func TestAHangingRemoteIsLeft(t *testing.T) {
	testrepo.Unix(t, "a shell whose process ID is the system's")
	t.Parallel()
	ann := join(t, testengine.SharedRemote(t, pending("a")), "ann")
	ann.read()
	ann.Git("config", "tasks.wait", "1s")
	for _, call := range []func() string{ann.read, func() string { return ann.note("a", "Kept") }} {
		ann.plug()
		ann.before(fmt.Sprintf("echo $$ >>'%s'; exec sleep 600", ann.Path(".git/hanging")))
		has(t, call(), "origin did not answer in time")
	}
	has(t, backlog(ann.Repo), "Kept")
	started, _ := os.ReadFile(ann.Path(".git/hanging")) // A slow machine may not get that far.
	for pid := range strings.FieldsSeq(string(started)) {
		testrepo.Eventually(t, "the connection has ended", func() bool { return testrepo.Ended(t, pid) })
	}
}

func TestAPushThatSeemedToFailIsNotRepeated(t *testing.T) {
	t.Parallel()
	origin := testengine.SharedRemote(t, pending("a"))
	ann, bob := join(t, origin, "ann"), join(t, origin, "bob")
	ann.unplug()
	ann.edit("a", func(t *task.Task) { t.Priority = task.High })
	origin.Git("fetch", "-q", ann.Dir, "tasks:tasks")
	bob.read()
	bob.edit("a", func(t *task.Task) { t.Priority = task.Low })
	ann.plug()
	ann.note("a", "Later")
	has(t, backlog(origin), "priority: low", "Later")
	same(t, "commits", origin.Git("rev-list", "--count", "tasks"), "4")
}

func TestARewrittenOrDeletedBranchDropsNothing(t *testing.T) {
	t.Parallel()
	origin := testengine.SharedRemote(t, pending("a"))
	ann := join(t, origin, "ann")
	ann.note("a", "Purged")
	origin.Git("update-ref", "refs/heads/tasks", "tasks~1")
	has(t, ann.note("a", "Unpushed"), "was rewritten on origin", "sync --adopt")
	_, err := ann.trySync()
	testengine.Expect(t, err, fault.Conflict)
	has(t, backlog(ann.Repo), "Purged", "Unpushed")
	lacks(t, backlog(origin), "Purged")

	old := ann.Git("rev-parse", "tasks")
	notes, err := project.Adopt(t.Context(), ann.engine)
	testengine.Expect(t, err, "")
	has(t, strings.Join(notes.Warnings, ""), "refs/tasks/kept/"+old[:10])
	ann.sync()
	has(t, backlog(origin), "Unpushed")
	lacks(t, origin.Git("log", "-p", "tasks"), "Purged")

	origin.Git("branch", "-D", "tasks")
	has(t, ann.note("a", "Still here"), "was deleted on origin", "git push origin tasks")
	same(t, "the remote's branch", origin.Git("branch", "--list", "tasks"), "")
	ann.Git("push", "-q", "origin", "tasks")
	ann.sync()
	lacks(t, ann.read(), "origin")
	has(t, backlog(origin), "Still here")
}

func TestALockFileLeftByAKilledFetchIsCleared(t *testing.T) {
	t.Parallel()
	origin := testengine.SharedRemote(t, pending("a"))
	ann, bob := join(t, origin, "ann"), join(t, origin, "bob")
	ann.set("a", task.InProgress)
	bob.Write(".git/refs/tasks/remote/backlog.lock", "")
	bob.Write(".git/refs/tasks/remote/claims/a.lock", "")
	bob.sync()
}

func TestAWorktreeOfTheBacklogFollows(t *testing.T) {
	t.Parallel()
	origin := testengine.SharedRemote(t, pending("a", "b", "c", "d"))
	ann, bob := join(t, origin, "ann"), join(t, origin, "bob")
	ann.read()
	dir := testrepo.At(t, testrepo.TempDir(t))
	ann.Git("worktree", "add", "-q", dir.Dir, "tasks")
	add := func(name, text string) { dir.Write(name, dir.Read(name)+text) }
	add(".tasks/a.md", "\nCommitted by hand\n")
	dir.Commit("Reword a")
	add(".tasks/b.md", "\nHalf typed\n")
	add(".tasks/c.md", "\nMoves along\n")
	add(".tasks/d.md", "\nUntouched\n")

	for _, id := range []string{"a", "b"} {
		bob.edit(id, func(t *task.Task) { t.Priority = task.High })
	}
	bob.change(func(tx *engine.Tx) error { return tx.RenameFile(".tasks/c.md", ".tasks/later/c.md") })
	ann.sync()
	has(t, backlog(origin), "Committed by hand", "a.md:priority: high")
	lacks(t, backlog(origin), "Half typed", "Moves along")
	has(t, dir.Read(".tasks/b.md"), "Half typed", "priority: high")
	has(t, dir.Read(".tasks/later/c.md"), "Moves along")
	same(t, "status", dir.Git("status", "--porcelain"), " M .tasks/b.md\n M .tasks/d.md\n M .tasks/later/c.md")
	same(t, "tip", dir.Git("rev-parse", "HEAD"), origin.Git("rev-parse", "tasks"))

	dir.Write("main.go", "package main\n")
	dir.Commit("Code")
	_, err := ann.trySync()
	testengine.Expect(t, err, fault.Conflict)
	lacks(t, backlog(origin), "package main")
}

func TestMergesOnEitherSide(t *testing.T) {
	t.Parallel()
	origin := testengine.SharedRemote(t, pending("a"))
	merge := func(r *testrepo.Repo, name string) {
		r.Git("switch", "-q", "-c", name, "origin/tasks")
		r.Write(".tasks/"+name+".md", "# "+name+"\n")
		r.Commit("Add a task")
		r.Git("switch", "-q", "tasks")
		r.Git("merge", "-q", "--no-ff", "--no-edit", name)
	}
	ann, site := join(t, origin, "ann"), origin.Clone()
	ann.unplug()
	ann.note("a", "Before the merge")
	merge(ann.Repo, "local")
	ann.Git("switch", "-q", "main")
	ann.note("a", "After the merge")
	merge(site, "proposed")
	site.Git("push", "-q", "origin", "tasks")
	ann.plug()
	ann.sync()
	has(t, backlog(origin), "Before the merge", "After the merge", "# local", "# proposed")
	same(t, "merges", origin.Git("rev-list", "--count", "--merges", "tasks"), "1")
}
