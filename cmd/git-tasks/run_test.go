//go:build unix

package main_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gittasks/internal/testrepo"
)

type runSummary struct {
	Succeeded bool
	Steps     []runStep
}

type runStep struct{ ID, Outcome, Reason, Branch, Worktree, Log string }

func runArgs(flags ...string) []string {
	agent, _ := os.Executable()
	return slices.Concat([]string{"run", "root"}, flags, []string{"--", agent})
}

func (o orchard) run(t *testing.T, flags ...string) (string, runSummary) {
	t.Helper()
	return outcomesOf(t, testrepo.JSON[runSummary](o.Repo, runArgs(flags...)...))
}

// outcomesOf gives the outcomes as "id:outcome", sorted.
func outcomesOf(t *testing.T, reply testrepo.Envelope[runSummary]) (string, runSummary) {
	t.Helper()
	if !reply.OK {
		t.Fatalf("%+v", reply.Error)
	}
	var outcomes []string
	for _, step := range reply.Data.Steps {
		outcomes = append(outcomes, step.ID+":"+step.Outcome)
	}
	slices.Sort(outcomes)
	return strings.Join(outcomes, " "), reply.Data
}

func (o orchard) finishes(t *testing.T, flags ...string) {
	t.Helper()
	_ = os.Remove(o.notes.Path("misbehave"))
	if _, summary := o.run(t, flags...); !summary.Succeeded || o.Show("root").Status != "completed" {
		t.Fatalf("the run did not finish: %+v", summary)
	}
	o.nothingIsLeft(t)
}

func (o orchard) nothingIsLeft(t *testing.T) {
	t.Helper()
	left := o.Git("for-each-ref", "refs/tasks/claims", "refs/heads/git-tasks-run") + o.Git("ls-files", "-co", "pwned")
	if worktrees := o.Git("worktree", "list"); left != "" || strings.Contains(worktrees, "\n") {
		t.Errorf("left over: %s\n%s", left, worktrees)
	}
}

func TestFourJobsFinishThirtyTasks(t *testing.T) {
	testrepo.Long(t)
	t.Parallel()
	tasks := []string{"root"}
	for epic := range 5 {
		tasks = append(tasks, fmt.Sprintf("e%d root %s", epic, map[int]string{3: "e0", 4: "e1,t23"}[epic]))
		for i := range 5 - epic/4 {
			tasks = append(tasks, fmt.Sprintf("t%d%d e%[1]d %[3]s", epic, i, map[int]string{2: fmt.Sprintf("t%d0", epic), 3: fmt.Sprintf("t%d1,t%[1]d2", epic)}[i]))
		}
	}
	o := plant(t, tasks...)
	o.Write("staged.txt", "mine")
	o.Git("add", "staged.txt")
	o.finishes(t, "--jobs", "4", "--verify", `test -f "$GIT_TASKS_TASK.txt"`)
	for _, line := range tasks {
		if id := strings.Fields(line)[0]; o.runs(id) != 1 || o.Git("show", "HEAD:"+id+".txt") != id {
			t.Errorf("%s ran %d times", id, o.runs(id))
		}
	}
	if status := o.Git("status", "--porcelain"); len(tasks) != 30 || status != "A  staged.txt" {
		t.Errorf("after %d tasks, git status shows %q", len(tasks), status)
	}
	o.Git("fsck", "--strict")
}

func TestTraversalsAndDryRuns(t *testing.T) {
	testrepo.Long(t)
	t.Parallel()
	o := plant(t, "root", "a root - managed", "a1 a b1 managed", "a2 a - managed", "b root - managed", "b1 b - managed")
	tip := o.Git("rev-parse", "HEAD")
	for traversal, want := range map[string]string{"depth_first": "b1 a1 a2 a b root", "direct_children": "b a", "flatten": "b1 a1 a2"} {
		var order []string
		for _, step := range testrepo.JSON[[]struct{ ID, Prompt string }](o.Repo, "run", "root", "--dry-run", "--traversal", traversal, "--instructions", "Be brief.").Data {
			if prompt, _ := os.ReadFile(step.Prompt); !strings.Contains(string(prompt), "Be brief.") || strings.Contains(string(prompt), "pwned") {
				t.Errorf("the prompt is %q", prompt)
			}
			order = append(order, step.ID)
		}
		if got := strings.Join(order, " "); got != want {
			t.Errorf("%s: %s, want %s", traversal, got, want)
		}
	}
	if o.Git("rev-parse", "HEAD") != tip || o.Git("status", "--porcelain") != "" {
		t.Error("a dry run changed something")
	}

	whole := orchard{o.Clone().With(o.Env...), o.notes}
	if got, _ := whole.run(t, "--traversal", "direct_children", "--manage-status"); got != "a:completed b:completed root:closed" || whole.Show("a1").Status != "completed" {
		t.Errorf("direct_children: %s", got)
	}
	o.notes.Write("run.yml", "\ufefftraversal: Flatten\r\nmanage_status: true\r\ntimeout: 1ns\r\n")
	if got, _ := o.run(t, "--config", o.notes.Path("run.yml"), "--timeout", "5m"); got != "a1:completed a2:completed a:closed b1:completed b:closed root:closed" {
		t.Errorf("flatten: %s", got)
	}
}

func TestFailurePolicies(t *testing.T) {
	t.Parallel()
	reasons := map[string]string{"crash": "exit status 3", "idle": "left the task in_progress", "hang": "did not end within", "unsound": "verification failed"}
	for i, policy := range []string{"stop", "pause", "continue"} {
		for j, misdeed := range []string{"crash", "idle", "hang", "unsound"} {
			jobs := fmt.Sprint((i + j) % 2)
			t.Run(policy+"/"+misdeed+"/jobs="+jobs, func(t *testing.T) {
				// Each policy is tried once with -short. A timeout has a test of its own.
				if misdeed != map[string]string{"stop": "unsound", "pause": "crash", "continue": "idle"}[policy] {
					testrepo.Long(t)
				}
				t.Parallel()
				o := plant(t, "root", "bad root - "+misdeed, "after root bad", "free root")
				flags := []string{"--on-failure", policy, "--jobs", jobs, "--traversal", "flatten"}
				if misdeed == "unsound" {
					flags = append(flags, "--verify", `test "$GIT_TASKS_TASK" != bad || test ! -e "$`+agentNotes+`/misbehave"`)
				}
				timeout := map[bool]string{true: "8s", false: "5m"}[misdeed == "hang"]
				got, summary := o.run(t, append(flags, "--timeout", timeout)...)
				want := map[string]string{
					"stop": "after:skipped bad:failed free:skipped", "pause": "after:skipped bad:paused free:skipped", "continue": "after:skipped bad:failed free:completed",
				}[policy]
				if got != want || summary.Succeeded || !strings.Contains(summary.Steps[0].Reason, reasons[misdeed]) {
					t.Fatalf("%+v, want %s", summary, want)
				}
				if bad := o.Show("bad"); (bad.Status == "failed") != (policy != "pause") || bad.Status == "completed" || policy != "pause" && bad.Claim != nil {
					t.Errorf("the task is left as %+v", bad)
				}
				if jobs == "1" && policy != "pause" && o.Git("show", summary.Steps[0].Branch+":bad.txt") != "bad" {
					t.Error("the failed job's work is lost")
				}
				o.noneHangs(t)
				o.finishes(t, flags...)
				if o.runs("bad") != 2 || o.runs("free") != 1 {
					t.Errorf("bad ran %d times, and free %d", o.runs("bad"), o.runs("free"))
				}
			})
		}
	}
}

func (o orchard) noneHangs(t *testing.T) {
	t.Helper()
	pids, _ := os.ReadFile(o.notes.Path("hanging"))
	for pid := range strings.FieldsSeq(string(pids)) {
		if !testrepo.Ended(t, pid) {
			t.Errorf("process %s is left", pid)
		}
	}
}

func TestAConflictPausesOnlyItsTask(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"stop", "pause", "continue"} {
		t.Run(policy, func(t *testing.T) {
			if policy != "stop" {
				testrepo.Long(t)
			}
			t.Parallel()
			o := plant(t, "root", "clash1 root - clash", "clash2 root - clash", "free root")
			flags := []string{"--jobs", "2", "--traversal", "flatten", "--on-failure", policy}
			got, summary := o.run(t, flags...)
			at := slices.IndexFunc(summary.Steps, func(s runStep) bool { return s.Outcome == "conflict" })
			if at < 0 || strings.Count(got, "completed") != 2 || o.Git("status", "--porcelain") != "" {
				t.Fatalf("%+v", summary)
			}
			if out := o.Run(testrepo.Binary(t), runArgs(flags...)...); out.Code != 1 || !strings.Contains(out.Stdout, "shared.txt") {
				t.Errorf("unresolved: %+v", out)
			}
			o.Git("merge", "-q", "--no-edit", "-X", "ours", summary.Steps[at].Branch)
			o.finishes(t, flags...)
			if o.runs(summary.Steps[at].ID) != 1 {
				t.Error("finished work was run again")
			}
		})
	}
}

func TestAStoppedRunResumes(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		for _, jobs := range []string{"0", "2"} {
			t.Run(signal.String()+"/jobs="+jobs, func(t *testing.T) {
				if (signal == syscall.SIGINT) != (jobs == "0") {
					testrepo.Long(t)
				}
				t.Parallel()
				o := plant(t, "root", "first root", "slow root first hang")
				cmd := o.Command(testrepo.Binary(t), runArgs("--jobs", jobs)...)
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				testrepo.Eventually(t, "the agent hangs", func() bool {
					info, err := os.Stat(o.notes.Path("hanging"))
					return err == nil && info.Size() > 0
				})
				if second := testrepo.JSON[any](o.Repo, runArgs()...); second.Error.Code != "CLAIMED" {
					t.Errorf("a second runner: %+v", second)
				}
				if err := cmp.Or(cmd.Process.Signal(signal), cmd.Wait()); err == nil {
					t.Error("the stopped run exited 0")
				}
				if signal == syscall.SIGINT {
					o.noneHangs(t)
					if slow := o.Show("slow"); !slow.Ready {
						t.Errorf("the task is not released: %+v", slow)
					}
				}
				o.finishes(t, "--jobs", jobs)
				if o.noneHangs(t); o.runs("first") != 1 || o.runs("slow") != 2 {
					t.Errorf("first ran %d times, and slow %d", o.runs("first"), o.runs("slow"))
				}
			})
		}
	}
}

func TestAgentCommandLines(t *testing.T) {
	t.Parallel()
	o := plant(t, "root")
	shell, _ := exec.LookPath("sh")
	for _, program := range []string{"claude", "codex", "agent", "gemini", "opencode"} {
		o.notes.Write("bin/"+program, "#!"+shell+"\nprintf '<%s>' \"$@\"; echo; sed 's/^/stdin: /'; exit 1\n")
		if err := os.Chmod(o.notes.Path("bin/"+program), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	repo := o.With("PATH=" + o.notes.Path("bin") + ":" + os.Getenv("PATH"))
	const prompt = "You are working on the task root"
	for _, c := range []struct {
		flags []string
		want  string
	}{
		{[]string{"--agent", "claude"}, "<acceptEdits>\nstdin: " + prompt},
		{[]string{"--agent", "opencode"}, "<run><--format><json>\nstdin: " + prompt},
		{[]string{"--agent", "codex", "--", "--model", "m"}, "<--model><m><->\nstdin: " + prompt},
		{[]string{"--agent", "codex", "--timeout", "20m"}, "<mcp_servers.git_tasks.tool_timeout_sec=1200>"},
		{[]string{"--agent", "cursor"}, "<--workspace><" + o.Dir + "><" + prompt},
		{[]string{"--agent", "gemini", "--", "--model", "m"}, "<--model><m>\nstdin: " + prompt},
		{[]string{"--command", `gemini "{prompt}" last`, "--instructions", "`touch pwned`"}, "`touch pwned`\n><last>"},
	} {
		log := testrepo.JSON[runSummary](repo, append([]string{"run", "root"}, c.flags...)...).Data.Steps[0].Log
		if text, _ := os.ReadFile(log); !strings.Contains(string(text), c.want) {
			t.Errorf("%v: the log lacks %q:\n%s", c.flags, c.want, text)
		}
		_ = os.Remove(log)
	}
	if status := o.Git("status", "--porcelain"); status != "" {
		t.Errorf("a shell saw the text: %s", status)
	}
	for want, flags := range map[string][]string{"USAGE": {"--on-failure", "retry", "--agent", "claude"}, "NOT_FOUND": {"--", "./absent"}} {
		if reply := testrepo.JSON[any](o.Repo, append([]string{"run", "root"}, flags...)...); reply.Error.Code != want {
			t.Errorf("%v: %+v", flags, reply.Error)
		}
	}
}
