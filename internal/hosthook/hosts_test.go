package hosthook_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gittasks/internal/testengine"
	"gittasks/internal/testhost"
	"gittasks/internal/testrepo"
	"gittasks/internal/todo"
)

const primed, reminded = "Where the work stands", "since your last note"

// converse plays one conversation, with what a person would have turned on: Codex's
// trust in the project's hooks, and the todo tools that two hosts leave off.
func converse(t *testing.T, h *testhost.Host, step testhost.Step, env ...string) {
	t.Helper()
	var flags []string
	if h.Name == testhost.Codex {
		flags = []string{"--dangerously-bypass-hook-trust", "-c", "tools.update_plan.enabled=true"}
	}
	h.Play(step)
	if out, err := h.Command(h.Repo.With(append(env, "CLAUDE_CODE_ENABLE_TODO_TOOLS=1")...), "Carry on with the work.", flags...).CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
}

func lastRequest(h *testhost.Host) string {
	requests := h.Requests()
	return requests[len(requests)-1].Body
}

// changeCode writes a file, with a time that cannot be in the second of the last note.
const changeCode = "echo hello >hello.txt && touch -d '2 seconds' hello.txt"

func writeTodo(host string) []testhost.Step {
	const text, status = "Write the greeting", "in_progress"
	type args = testhost.Args
	return map[string][]testhost.Step{
		testhost.Claude: {
			testhost.Call("TaskCreate", args{"subject": text, "description": "In English"}),
			testhost.Call("TaskUpdate", args{"taskId": "1", "status": status}),
		},
		testhost.Codex:    {testhost.Call("update_plan", args{"plan": []args{{"step": text, "status": status}}})},
		testhost.Gemini:   {testhost.Call("write_todos", args{"todos": []args{{"description": text, "status": status}}})},
		testhost.OpenCode: {testhost.Call("todowrite", args{"todos": []args{{"content": text, "status": status, "priority": "high"}}})},
	}[host]
}

func TestARealHostIsPrimedRemindedAndMirrored(t *testing.T) {
	testhost.Each(t, func(t *testing.T, h *testhost.Host) {
		h.Setup()
		id := h.Repo.Add("Greet the world", "--spec", testengine.Spec)
		converse(t, h, testhost.Sequence(slices.Concat(
			[]testhost.Step{testhost.Tool("task_begin_work", testhost.Args{"task_id": id})}, writeTodo(h.Name), []testhost.Step{testhost.Shell(changeCode + " && git tasks prime | grep 'You are'")},
		)...))

		first := h.Requests()[0]
		if strings.Count(first.Body, primed) != 1 || !strings.Contains(first.Body, "Next ready: "+id) {
			t.Error("the first request does not have the primer once")
		}
		if h.Name == testhost.Claude && !slices.Contains(first.Tools, "mcp__git-tasks__task_begin_work") {
			t.Errorf("our tools are deferred: %v", first.Tools)
		}
		// `opencode run` ends before a plugin can speak. TestOpenCodeIsRemindedWhileItStaysOpen has its reminder.
		if n := strings.Count(lastRequest(h), reminded); n == 0 && h.Name != testhost.OpenCode {
			t.Error("the agent was not reminded")
		}
		if n := len(slices.DeleteFunc(h.Requests(), func(r testhost.Request) bool { return !strings.Contains(r.Body, reminded) })); n > 1 {
			t.Errorf("the agent was held back %d times", n)
		}
		owner := testengine.Show(t, testengine.Person(h.Repo), id).Claim.Owner
		if results := h.Results(); !strings.Contains(results[len(results)-1], "You are "+owner+",") {
			t.Errorf("the tools act as %s, and the shell got %q", owner, results)
		}
		lists, err := todo.All(t.Context(), testengine.Person(h.Repo))
		if err != nil || len(lists.Data) != 1 || lists.Data[0].Owner != owner || len(lists.Data[0].Todos) != 1 || lists.Data[0].Todos[0].Status != "in_progress" {
			t.Errorf("%s has the todos %+v, %v", owner, lists.Data, err)
		}
		if status := h.Repo.Git("status", "--porcelain"); status != "?? hello.txt" {
			t.Errorf("the host changed what setup wrote:\n%s", status)
		}

		// The next conversation is told of its task, and of what has been said about it.
		h.Repo.Tasks("comment", id, "Greet in French too.")
		converse(t, h, testhost.Sequence())
		for _, want := range []string{"You are " + owner, "You have " + id + " in progress", "Greet in French too."} {
			if !strings.Contains(lastRequest(h), want) {
				t.Errorf("the next conversation was not told %q", want)
			}
		}
	})
}

func TestARealHostIsPrimedAgainAfterCompaction(t *testing.T) {
	testrepo.Long(t)
	testhost.Each(t, func(t *testing.T, h *testhost.Host) {
		h.Setup()
		id := h.Repo.Add("Greet the world", "--spec", testengine.Spec)
		var requests atomic.Int32
		converse(t, h, func(r testhost.Request) testhost.Reply {
			reply := testhost.Reply{Text: "Done."}
			switch n := requests.Add(1); {
			case n == 1:
				return testhost.Shell("git tasks start " + id + " && " + changeCode)(r)
			case n == 3:
				h.Repo.Add("Added meanwhile")
				// Gemini CLI compacts only between prompts. The reminder is its second.
				if h.Name != testhost.Gemini {
					reply = testhost.Shell("echo full")(r)
				}
				reply.Tokens = 990_000
			case n < 6 && !strings.Contains(r.Body, "Do NOT call any tools"): // Claude Code offers its tools when it asks for a summary.
				return testhost.Shell(fmt.Sprint("echo step ", n))(r)
			}
			return reply
		})
		if n := len(regexp.MustCompile(`Next ready: \w+ Added meanwhile`).FindAllString(lastRequest(h), -1)); n != 1 {
			t.Errorf("the last request has %d new primers", n)
		}
	})
}

func TestOpenCodeIsRemindedWhileItStaysOpen(t *testing.T) {
	testhost.Run(t, testhost.OpenCode, func(t *testing.T, h *testhost.Host) {
		h.Setup()
		id := h.Repo.Add("Greet the world", "--spec", testengine.Spec)
		var said testrepo.Trace
		server := h.Command(h.Repo, "")
		server.Args, server.Stdout = []string{h.Name, "serve", "--port", "4096"}, &said
		if err := server.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() { _, _ = server.Cancel(), server.Wait() }()
		said.Await(t, "listening")

		h.Script(testhost.Tool("task_begin_work", testhost.Args{"task_id": id}), testhost.Shell(changeCode))
		if out, err := h.Command(h.Repo, "Carry on with the work.", "--attach", "http://127.0.0.1:4096").CombinedOutput(); err != nil {
			t.Fatalf("%v:\n%s", err, out)
		}
		testrepo.Eventually(t, "the reminder", func() bool { return strings.Contains(lastRequest(h), reminded) })
	})
}

// In GitHub Actions, Gemini CLI withholds nearly every variable from what it starts.
func TestGeminiPassesOnTheAgentsName(t *testing.T) {
	testhost.Run(t, testhost.Gemini, func(t *testing.T, h *testhost.Host) {
		h.Setup()
		converse(t, h, testhost.Sequence(testhost.Tool("session_context", nil), testhost.Shell("git tasks prime")), "GITHUB_SHA=0", "GIT_TASKS_AGENT=builder")
		results := h.Results()
		if len(results) != 2 || !strings.Contains(h.Requests()[0].Body, "You are builder") || !strings.Contains(results[0], `"you":"builder"`) || !strings.Contains(results[1], "You are builder") {
			t.Errorf("the calls got %q", results)
		}
	})
}

func TestARealHostWorksOnWithoutTheProgram(t *testing.T) {
	testrepo.Long(t)
	testhost.Each(t, func(t *testing.T, h *testhost.Host) {
		h.Setup()
		path := strings.Join(slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
			_, err := os.Stat(filepath.Join(dir, "git-tasks"))
			return err == nil
		}), string(os.PathListSeparator))
		h.Home.Write(".profile", "export PATH='"+path+"'\n")
		converse(t, h, testhost.Sequence(testhost.Shell("echo carried $((1 + 1))")), "PATH="+path)
		if body := lastRequest(h); len(h.Requests()) != 2 || !strings.Contains(body, "carried 2") || strings.Contains(body, primed) || strings.Contains(body, "hooks agent") {
			t.Errorf("%d requests, and the calls got %q", len(h.Requests()), h.Results())
		}
	})
}
