package testhost_test

import (
	"strings"
	"testing"

	"gittasks/internal/testhost"
	"gittasks/internal/testmcp"
	"gittasks/internal/testrepo"
)

var clientNames = map[string]string{
	testhost.Claude: "claude-code", testhost.Codex: "codex-mcp-client", testhost.Gemini: "gemini-cli-mcp-client", testhost.OpenCode: "opencode",
}

const doneFlags = " --note 'Finished the work and checked it.' 2>&1"

func wantAgents(t *testing.T, repo *testrepo.Repo, want ...string) {
	t.Helper()
	got := strings.Fields(repo.Git("log", "--format=%(trailers:key=Task-Agent,valueonly)", "--reverse", "start.."))
	if strings.Join(got, " ") != strings.Join(want, " ") {
		t.Errorf("the commits are by %q, want %q", got, want)
	}
}

// The other conversation has the host's name too, and is open throughout.
func TestAnAgentsToolsAndCommandsAreOneActorAndNotAnothers(t *testing.T) {
	testhost.Each(t, func(t *testing.T, h *testhost.Host) {
		h.Setup()
		name := clientNames[h.Name]
		theirs, own := h.Repo.Add("Theirs", "--spec", testmcp.Spec), h.Repo.Add("Own", "--spec", testmcp.Spec)
		h.Repo.Git("tag", "start")
		testmcp.Must[any](testmcp.Stdio(t, h.Repo, testmcp.Options{Name: name}), "task_begin_work", testmcp.Args{"task_id": theirs})

		results := h.Converse(
			testhost.Shell("git tasks done "+theirs+doneFlags),
			testhost.Tool("task_begin_work", testhost.Args{"task_id": theirs}),
			testhost.Tool("task_begin_work", testhost.Args{"task_id": own}),
			testhost.Shell("git tasks done "+own+doneFlags),
			testhost.Say("Done."),
		)
		for _, refused := range results[:2] {
			if !strings.Contains(refused, "in another conversation") {
				t.Errorf("the other's task was not refused: %s", refused)
			}
		}
		if status := h.Repo.Show(own).Status; status != "completed" {
			t.Errorf("its own task is %s", status)
		}
		wantAgents(t, h.Repo, name, name, name)
	})
}

func TestChangesFollowClaudeIntoAWorktree(t *testing.T) {
	testrepo.Long(t)
	testhost.Run(t, testhost.Claude, func(t *testing.T, h *testhost.Host) {
		h.Setup()
		before, after := h.Repo.Add("Begun before", "--spec", testmcp.Spec), h.Repo.Add("Begun after", "--spec", testmcp.Spec)
		h.Repo.Git("tag", "start")
		h.Converse(
			testhost.Tool("task_begin_work", testhost.Args{"task_id": before}),
			testhost.Call("EnterWorktree", testhost.Args{"name": "feat"}),
			testhost.Shell("git tasks done "+before+doneFlags),
			testhost.Tool("task_begin_work", testhost.Args{"task_id": after}),
			testhost.Tool("task_complete", testhost.Args{"task_id": after, "closure_note": "Finished the work and checked it."}),
			testhost.Say("Done."),
		)
		wantAgents(t, h.Repo, "claude-code") // main has only the first start
		feat := testrepo.At(t, h.Repo.Path(".claude/worktrees/feat"))
		if one, other := feat.Show(before), feat.Show(after); one.Status != "completed" || other.Status != "completed" {
			t.Errorf("in the worktree, the tasks are %s and %s", one.Status, other.Status)
		}
	})
}

func TestASubagentsChangesGoToItsOwnWorktree(t *testing.T) {
	testrepo.Long(t)
	testhost.Run(t, testhost.Claude, func(t *testing.T, h *testhost.Host) {
		h.Setup()
		id := h.Repo.Add("Delegated", "--spec", testmcp.Spec)
		h.Repo.Git("tag", "start")
		const job = "Take the delegated task."
		parent := testhost.Sequence(testhost.Call("Agent", testhost.Args{"description": "Delegate", "prompt": job, "isolation": "worktree", "run_in_background": false}))
		subagent := testhost.Sequence(testhost.Tool("task_begin_work", nil))
		h.Play(func(r testhost.Request) testhost.Reply {
			if strings.Contains(r.Body, "Be the parent.") {
				return parent(r)
			}
			return subagent(r)
		})
		if out, err := h.Command(h.Repo, "Be the parent.").CombinedOutput(); err != nil {
			t.Fatal(err, string(out))
		}
		wantAgents(t, h.Repo)
		if claim := h.Repo.Show(id).Claim; claim == nil || !strings.HasPrefix(claim.Branch, "worktree-agent") {
			t.Errorf("the claim is %+v", claim)
		}
	})
}

// GITHUB_SHA makes Gemini CLI withhold most variables from what it starts.
func TestGeminiOrdersItsCallsAndKeepsItsNameInActions(t *testing.T) {
	testhost.Run(t, testhost.Gemini, func(t *testing.T, h *testhost.Host) {
		h.Setup()
		id := h.Repo.Add("Own", "--spec", testmcp.Spec)
		h.Repo.Git("tag", "start")
		h.Repo = h.Repo.With("GITHUB_SHA=0", "GIT_TASKS_AGENT=builder")
		h.Converse(
			testhost.Tool("task_begin_work", testhost.Args{"wait_for_previous": true}),
			testhost.Shell("git tasks done "+id+doneFlags),
			testhost.Say("Done."),
		)
		wantAgents(t, h.Repo, "builder", "builder")
	})
}
