//go:build unix

package main_test

import (
	"fmt"
	"strings"
	"testing"

	"gittasks/internal/testrepo"
)

// everyWay runs a test in place and in jobs, with the tasks in the branches and in a shared backlog.
// With -short it runs only the way that is named, so the tests take turns.
func everyWay(t *testing.T, short string, review bool, tasks []string, test func(t *testing.T, o orchard, jobs string)) {
	t.Parallel()
	for _, shared := range []bool{false, true} {
		for _, jobs := range []string{"--jobs=0", "--jobs=1"} {
			way := fmt.Sprintf("shared=%v/%s", shared, jobs)
			t.Run(way, func(t *testing.T) {
				if way != short {
					testrepo.Long(t)
				}
				o := plantForShell(t, tasks...)
				if review {
					o.Write(".tasks/config.yml", o.Read(".tasks/config.yml")+"\nreview: agents\n")
					o.Commit("chore: review agents' work")
				}
				if shared {
					o.Tasks("share")
				}
				test(t, o, jobs)
			})
		}
	}
}

const asks = `echo half > half.txt; git tasks ask $id "Which colour?"; exit`

func TestAQuestionWaitsWhileOtherTasksRun(t *testing.T) {
	everyWay(t, "shared=false/--jobs=1", false, []string{"root", "a root", "after root a", "b root"}, func(t *testing.T, o orchard, jobs string) {
		o.notes.Write("a.sh", asks)
		o.expect(t, "a:waiting after:skipped b:completed root:skipped", "Which colour?", jobs)
		if out := o.Run(testrepo.Binary(t), "run", "root", "--command", shellAgent, jobs); out.Code != 3 || !strings.Contains(out.Stdout+out.Stderr, "git tasks answer a") || o.runs("a") != 1 {
			t.Errorf("with the question open: %+v", out)
		}
		o.Tasks("answer", "a", "Green.")
		o.notes.Write("a.sh", `git tasks show a | grep Green; git add half.txt`)
		o.expect(t, "a:completed after:completed root:completed", "", jobs)
		o.Git("cat-file", "-e", "HEAD:half.txt")
		o.nothingIsLeft(t)
	})
}

func TestAnAnswerDuringARunIsActedOn(t *testing.T) {
	everyWay(t, "shared=false/--jobs=0", false, []string{"root", "a root", "b root"}, func(t *testing.T, o orchard, jobs string) {
		o.notes.Write("a.sh", `git tasks ask a "Which colour?"; exit`)
		// One answer comes while another task runs, and one before its agent has exited.
		o.notes.Write("b.sh", `git tasks ask b "Which size?"; user git tasks answer a Green; user git tasks answer b Large; exit`)
		o.expect(t, "a:completed b:completed root:completed", "", jobs)
	})
}

func TestWorkInReviewWaitsForItsVerdict(t *testing.T) {
	everyWay(t, "shared=true/--jobs=1", true, []string{"root", "a root", "b root"}, func(t *testing.T, o orchard, jobs string) {
		flags := []string{jobs, "--traversal", "flatten"}
		o.expect(t, "a:review b:review", "", flags...)
		if merged := o.Git("ls-files", "a.txt") != ""; merged != (jobs == "--jobs=0") {
			t.Errorf("the code is on the run's branch: %v", merged)
		}
		o.Tasks("approve", "a")
		o.Tasks("reject", "b", "--reason", "The file is not enough")
		o.notes.Write("b.sh", `finish() { git tasks done b --note "Wrote the file once more, and better"; }`)
		o.expect(t, map[string]string{"--jobs=0": "b:review", "--jobs=1": "a:completed b:review"}[jobs], "", flags...)
		o.expect(t, "b:review", "", append(flags, "--verify", "false")...)
		o.Tasks("approve", "b")
		if summary := o.expect(t, map[string]string{"--jobs=0": "root:closed", "--jobs=1": "b:completed root:closed"}[jobs], "", flags...); !summary.Succeeded || o.runs("a") != 1 || o.runs("b") != 2 {
			t.Errorf("a ran %d times and b %d: %+v", o.runs("a"), o.runs("b"), summary)
		}
		o.Git("cat-file", "-e", "HEAD:b.txt")
		o.nothingIsLeft(t)
	})
}

func TestTheRunnerChecksWorkBeforeItsReview(t *testing.T) {
	everyWay(t, "shared=true/--jobs=0", true, []string{"root"}, func(t *testing.T, o orchard, jobs string) {
		o.expect(t, "root:failed", "verification failed", jobs, "--verify", "false")
		// Nor does the runner complete what an agent could not.
		o.expect(t, "root:review", "", jobs, "--manage-status", "--command", "true")
		o.Tasks("approve", "root")
	})
}

func TestUncommittedCodeIsNoSuccess(t *testing.T) {
	t.Parallel()
	for _, shared := range []bool{false, true} {
		t.Run(fmt.Sprint("shared=", shared), func(t *testing.T) {
			o := plantForShell(t, "root")
			if shared {
				testrepo.Long(t)
				o.Tasks("share")
			}
			o.Write("mine.txt", "the user's")
			o.notes.Write("root.sh", `echo code > forgotten.txt`)
			o.expect(t, "root:review", "changes to forgotten.txt are")
			o.Tasks("reject", "root", "--reason", "Commit forgotten.txt too")
			// A second attempt does not take the file for the user's, nor a new file of the user's for its own.
			o.Write("later.txt", "the user's")
			o.notes.Write("root.sh", `user sh -c 'echo more >> mine.txt'; finish() { git tasks done root --note "Wrote the file once more, and better"; }`)
			o.expect(t, "root:review", "changes to forgotten.txt, mine.txt are", "--verify", "touch built.out")
			o.Tasks("approve", "root")
			if summary := o.expect(t, "", ""); !summary.Succeeded || o.Git("ls-files", "*.txt") != "root.txt" {
				t.Errorf("%+v, and these are committed: %s", summary, o.Git("ls-files"))
			}
		})
	}
}

func TestATimeoutEndsWhatLeftTheProcessGroup(t *testing.T) {
	o := plantForShell(t, "root")
	testrepo.Program(t, "setsid")
	// One has lost its parent, and the other its environment.
	const hang = `sh -c 'trap "" TERM; echo $$ >> "$0"; exec sleep 600' "$notes/hanging"`
	o.notes.Write("root.sh", "setsid -f "+hang+"; env -i setsid -w "+hang)
	o.expect(t, "root:failed", "did not end within", "--timeout", "8s")
	if o.noneHangs(t); len(strings.Fields(o.notes.Read("hanging"))) != 2 {
		t.Error("the processes were not started")
	}
}

func TestAFailedProgramsLastWordsAreShownButNotCommitted(t *testing.T) {
	o := plantForShell(t, "root")
	o.notes.Write("root.sh", `seq 500; echo "the disk is full" >&2; exit 1`)
	o.expect(t, "root:failed", "500 the disk is full")
	if reason := o.Show("root").Reason; reason != "the agent failed: exit status 1" {
		t.Errorf("the task's reason is %q", reason)
	}
}
