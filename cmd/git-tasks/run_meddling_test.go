//go:build unix

package main_test

import (
	"os"
	"strings"
	"testing"

	"gittasks/internal/testrepo"
)

// shellAgent does its task with the commands. First it runs, once, any script
// that was left for that task, which may act as the user too, in $CHECKOUT.
const shellAgent = `set -e
id=$GIT_TASKS_TASK notes=$NOTES
touch "$notes/ran-$id-$$"
user() { (cd "$CHECKOUT" && unset GIT_TASKS_AGENT GIT_TASKS_TAG && "$@"); }
finish() { git tasks done "$1" --note "Wrote the file and committed it"; }
git tasks start "$id"
if test -e "$notes/$id.sh"; then mv "$notes/$id.sh" "$notes/$id.once"; . "$notes/$id.once"; fi
echo "$id" > "$id.txt"; git add "$id.txt"; git commit -q --allow-empty -m "feat: $id"
finish "$id"`

func plantForShell(t *testing.T, tasks ...string) orchard {
	t.Helper()
	t.Parallel()
	o := plant(t, tasks...)
	o.Repo = o.With("NOTES="+o.notes.Dir, "CHECKOUT="+o.Dir)
	return o
}

// expect runs the shell agent, and checks the outcomes and that a reason holds some text.
func (o orchard) expect(t *testing.T, want, reason string, flags ...string) runSummary {
	t.Helper()
	got, summary := outcomesOf(t, testrepo.JSON[runSummary](o.Repo, append([]string{"run", "root", "--command", shellAgent}, flags...)...))
	var reasons string
	for _, step := range summary.Steps {
		reasons += step.Reason + "\n"
	}
	if got != want || !strings.Contains(reasons, reason) {
		log, _ := os.ReadFile(o.Path(".git/tasks/runs/a/agent.log"))
		t.Fatalf("got %s, want %s and the reason %q:\n%s%s", got, want, reason, reasons, log)
	}
	return summary
}

func TestAnInPlaceRunStopsWhenTheBranchIsSwitched(t *testing.T) {
	o := plantForShell(t, "root", "a root", "b root")
	o.notes.Write("a.sh", `git switch -qc elsewhere`)
	o.expect(t, "a:paused b:skipped root:skipped", "no longer on the branch main", "--on-failure", "continue")
	o.Git("switch", "-q", "main")
	o.Git("merge", "-q", "elsewhere")
	o.expect(t, "a:completed b:completed root:completed", "")
	if o.runs("a") != 1 {
		t.Error("finished work was run again")
	}
}

func TestJobsMergeIntoTheBranchThatTheRunBeganOn(t *testing.T) {
	o := plantForShell(t, "root", "a root")
	o.Tasks("tag", "add", "billing")
	o.Git("switch", "-q", "billing")
	o.notes.Write("a.sh", `user git switch -qc experiment`)
	tip := o.Git("rev-parse", "HEAD")
	o.expect(t, "a:completed root:completed", "", "--jobs", "1")
	if o.Git("rev-parse", "experiment") != tip || o.Git("show", "billing:root.txt") != "root" {
		t.Error("the work went to the user's new branch")
	}
}

func TestARunRespectsWhatAPersonDecidedSince(t *testing.T) {
	o := plantForShell(t, "root", "a root", "b root", "c root")
	o.expect(t, "a:failed b:failed c:failed root:skipped", "", "--verify", "false", "--on-failure", "continue")
	o.Tasks("status", "a", "deferred")
	o.Tasks("done", "b", "--note", "The verification is wrong about this one")
	o.Tasks("status", "c", "cancelled")
	o.expect(t, "a:skipped root:skipped", "it is deferred", "--verify", "false")
}

func TestACancelledTaskStaysCancelled(t *testing.T) {
	testrepo.Long(t)
	o := plantForShell(t, "root", "a root", "b root")
	o.notes.Write("a.sh", `git tasks status a cancelled --reason "Nobody needs this any longer"; exit`)
	o.notes.Write("b.sh", `git tasks status b cancelled --reason "Nobody needs this any longer"; exit`)
	o.expect(t, "a:failed b:skipped root:skipped", "Nobody needs")
	o.expect(t, "b:failed root:skipped", "Nobody needs", "--jobs", "1")
	o.expect(t, "root:completed", "")
	if o.Show("a").Status != "cancelled" || o.Show("b").Status != "cancelled" {
		t.Error("a cancelled task was reopened")
	}
	o.Git("branch", "-D", "git-tasks-run/b")
	o.nothingIsLeft(t)
}

const addsASubtask = `printf -- '---\nparent: a\n---\n# Part\n\nA spec.\n' > .tasks/part.md; git add .tasks; git commit -qm split; exit`

func TestAFailedTaskDoesNotHoldBackItsNewSubtasks(t *testing.T) {
	testrepo.Long(t)
	o := plantForShell(t, "root", "a root")
	o.notes.Write("a.sh", addsASubtask)
	o.expect(t, "a:failed part:skipped root:skipped", "")
	o.expect(t, "a:completed part:completed root:completed", "")
}

func TestTheRunnerCompletesNoSubtaskThatNobodyDid(t *testing.T) {
	o := plantForShell(t, "root", "a root")
	o.notes.Write("a.sh", addsASubtask)
	o.expect(t, "a:failed part:skipped root:skipped", "part", "--manage-status")
	o.Tasks("status", "part", "blocked", "--reason", "It waits for the legal review")
	o.expect(t, "a:skipped", "its subtask part is blocked", "--manage-status", "--traversal", "direct_children")
}

func TestARunSucceedsOnlyIfItsRootIsFinished(t *testing.T) {
	o := plantForShell(t, "root", "a root")
	o.notes.Write("a.sh", `git tasks status root blocked --reason "It waits for the legal review"`)
	if o.expect(t, "a:completed root:skipped", "it is blocked", "--traversal", "flatten").Succeeded {
		t.Error("the run succeeded")
	}
}

const leavesAMerge = `git switch -qc side; git commit -q --allow-empty -m side; git switch -q -; git merge -q --no-ff --no-commit side; exit 1`

func TestAHalfDoneMergeIsLeftForAPerson(t *testing.T) {
	testrepo.Long(t)
	o := plantForShell(t, "root", "a root", "b root")
	o.notes.Write("a.sh", leavesAMerge)
	o.expect(t, "a:paused b:skipped root:skipped", "git merge --abort", "--on-failure", "continue")
	o.Git("merge", "--abort")
	o.Git("branch", "-D", "side")
	o.notes.Write("a.sh", leavesAMerge)
	summary := o.expect(t, "a:paused b:completed root:skipped", "git merge --abort", "--on-failure", "continue", "--jobs", "1")
	o.Git("-C", summary.Steps[0].Worktree, "merge", "--abort")
	o.expect(t, "a:completed root:completed", "", "--jobs", "1")
	o.nothingIsLeft(t)
}

func TestAJobBranchThatAPersonHasCheckedOutIsLeftAlone(t *testing.T) {
	testrepo.Long(t)
	o := plantForShell(t, "root", "a root")
	o.notes.Write("a.sh", `echo half > half.txt; exit 1`)
	o.expect(t, "a:failed root:skipped", "", "--jobs", "1")
	o.Git("worktree", "add", "-q", o.notes.Path("look"), "git-tasks-run/a")
	tip := o.Git("rev-parse", "git-tasks-run/a")
	o.expect(t, "a:paused root:skipped", "checked out in "+o.notes.Path("look"), "--jobs", "1")
	o.Git("merge", "-q", "--no-edit", "git-tasks-run/a")
	o.Tasks("done", "a", "--note", "Finished it by hand after all")
	o.expect(t, "root:completed", "", "--jobs", "1")
	if o.Git("rev-parse", "git-tasks-run/a") != tip {
		t.Error("the branch was moved")
	}
}

func TestAJobIsNotRunOnAnOutdatedSpec(t *testing.T) {
	o := plantForShell(t, "root", "a root")
	o.Write(".tasks/a.md", o.Read(".tasks/a.md")+"\nAnd one thing more.\n")
	o.expect(t, "a:paused root:skipped", ".tasks/a.md has changes that are not committed", "--jobs", "1")
	if o.nothingIsLeft(t); o.runs("a") != 0 {
		t.Error("the agent was run")
	}
}

func TestARunSkipsWhatAnotherCloneHasClaimed(t *testing.T) {
	testrepo.Long(t)
	o := plantForShell(t, "root", "a root", "b root", "c root")
	remote := o.notes.Path("remote.git")
	o.Git("clone", "-q", "--bare", ".", remote)
	o.Git("remote", "add", "origin", remote)
	o.Git("config", "tasks.claims", "remote")
	o.Git("clone", "-q", "-c", "tasks.claims=remote", remote, o.notes.Path("other"))
	o.With("GIT_TASKS_AGENT=rival").Tasks("-C", o.notes.Path("other"), "start", "a")
	// The rival takes b between the runner's choice and its agent's start.
	rival := `test $GIT_TASKS_TASK != b || GIT_TASKS_AGENT=rival git tasks -C "$NOTES/other" start b` + "\n"
	o.expect(t, "a:skipped b:skipped c:completed root:skipped", "rival", "--jobs", "1", "--command", rival+shellAgent)
	if o.runs("a") != 0 || o.Show("b").Status != "pending" || o.Git("branch", "--list", "git-tasks-run/*") != "" {
		t.Error("the runner meddled with another clone's task")
	}
}

func TestAPausedTaskResumesUnderAnotherAgent(t *testing.T) {
	o := plantForShell(t, "root")
	o.notes.Write("root.sh", `exit 1`)
	orchard{o.With("GIT_TASKS_AGENT=first"), o.notes}.expect(t, "root:paused", "", "--on-failure", "pause")
	o.expect(t, "root:completed", "")
}

func TestAMergeBackWaitsForTheUsersCommit(t *testing.T) {
	o := plantForShell(t, "root")
	// The user's editor stays open until the runner, having verified the work, says that it waits.
	o.notes.Write("editor", `touch "$NOTES/editing"; until sed -n '/^verified/,$p' "$NOTES/trace" | grep -q 'DEBUG waiting'; do sleep 0.1; done; echo mine > "$1"`)
	commit := o.With("GIT_EDITOR=sh "+o.notes.Path("editor")).Command("sh", "-c", `until test -e "$NOTES/started"; do sleep 0.1; done; git commit -q --allow-empty`)
	if err := commit.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = commit.Process.Kill() }()
	o.notes.Write("root.sh", `touch "$notes/started"; until test -e "$notes/editing"; do sleep 0.1; done`)
	run := o.Run("sh", "-c", `exec "$@" 2>>"$NOTES/trace"`, "sh", testrepo.Binary(t), "--verbose",
		"run", "root", "--command", shellAgent, "--jobs", "1", "--verify", `echo verified >>"$NOTES/trace"`)
	if run.Code != 0 || o.Show("root").Status != "completed" {
		t.Fatalf("the run ended with %+v", run)
	}
	if commit.Wait() != nil || !strings.Contains(o.Git("log", "--format=%s"), "mine") {
		t.Error("the user's commit was lost")
	}
}

func TestAnAgentInAJobIsNotSentToTheUsersRepository(t *testing.T) {
	o := plantForShell(t, "root")
	o.Write("staged.txt", "mine")
	o.Git("add", "staged.txt")
	// As a git alias or a hook would have it.
	orchard{o.With("GIT_DIR=" + o.Path(".git")), o.notes}.expect(t, "root:completed", "", "--jobs", "1")
	if status := o.Git("status", "--porcelain"); status != "A  staged.txt" {
		t.Errorf("git status shows %q", status)
	}
}

func TestAnInterruptKeepsAStatusThatAPersonHasSet(t *testing.T) {
	o := plantForShell(t, "root")
	o.notes.Write("root.sh", `user git tasks status root deferred --force; kill -INT $PPID; sleep 600`)
	if o.expect(t, "root:interrupted", ""); o.Show("root").Status != "deferred" {
		t.Errorf("the task is %s", o.Show("root").Status)
	}
}
