package main_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gittasks/internal/testmcp"
	"gittasks/internal/testrepo"
)

const closureNote = "Finished the work and checked it."

type sessionContext struct {
	You           string
	Yours, Others []struct{ ID string }
}

// inBothModes runs a test on a repository with one task, in each place that tasks can be kept.
func inBothModes(t *testing.T, test func(t *testing.T, repo *testrepo.Repo, id string)) {
	t.Helper()
	for _, mode := range []string{"default", "shared"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			repo := testrepo.New(t)
			id := repo.Add("The work", "--spec", testmcp.Spec)
			if mode == "shared" {
				repo.Tasks("share")
			}
			test(t, repo, id)
		})
	}
}

func TestTwoConversationsOfOneHostAreTwoOwners(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, repo *testrepo.Repo, id string) {
		doomed := repo.Command(testrepo.Binary(t), "mcp")
		first := testmcp.Connect(t, &sdk.CommandTransport{Command: doomed}, testmcp.Options{})
		second, third := testmcp.Stdio(t, repo, testmcp.Options{Protocol: testmcp.Legacy}), testmcp.Stdio(t, repo, testmcp.Options{})
		testmcp.Must[any](first, "task_begin_work", nil)

		wantRefused := func(c *testmcp.Client) {
			t.Helper()
			for tool, args := range map[string]testmcp.Args{
				"task_begin_work": {"task_id": id}, "task_update": {"task_id": id, "status": "pending"},
				"task_complete": {"task_id": id, "closure_note": closureNote},
			} {
				if reply := testmcp.Call[any](c, tool, args); reply.OK || reply.Error.Code != "CLAIMED" || !strings.Contains(reply.Error.Message, "another conversation") {
					t.Fatalf("%s gave %+v", tool, reply)
				}
			}
			seen := testmcp.Must[sessionContext](c, "session_context", nil)
			if len(seen.Data.Yours) != 0 || len(seen.Data.Others) != 1 || strings.Contains(fmt.Sprint(seen.NextSteps), "carry on") {
				t.Errorf("it is told %+v", seen)
			}
			if row := testmcp.Must[[]testrepo.Task](c, "task_list", nil).Data[0]; row.IsYours {
				t.Errorf("the row is %+v", row)
			}
			if mine := testmcp.Must[[]testrepo.Task](c, "task_list", testmcp.Args{"where": "is:mine"}).Data; len(mine) != 0 {
				t.Errorf("is:mine gives %+v", mine)
			}
			if next := testmcp.Must[any](c, "task_begin_work", nil); strings.Contains(fmt.Sprint(next.Warnings), "already hold") {
				t.Errorf("it is warned %q", next.Warnings)
			}
		}
		wantMine := func(c *testmcp.Client) {
			t.Helper()
			if mine := testmcp.Must[[]testrepo.Task](c, "task_list", testmcp.Args{"where": "is:mine"}).Data; len(mine) != 1 {
				t.Errorf("is:mine gives %+v", mine)
			}
		}
		wantMine(first)
		wantRefused(second)
		// The claim counts for more than the name that both conversations are assigned it under.
		testmcp.Must[any](first, "task_update", testmcp.Args{"task_id": id, "assignee": "tester"})
		// A note does not take the task from a conversation that is open.
		testmcp.Must[any](second, "task_record_progress", testmcp.Args{"task_id": id, "content": "An aside"})
		wantRefused(second)

		if err := doomed.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		_ = first.Close() // waits for the process
		if seen := testmcp.Must[sessionContext](second, "session_context", nil); !strings.Contains(fmt.Sprint(seen.NextSteps), "carry on") {
			t.Errorf("after the first has ended, the second is told %+v", seen)
		}
		wantMine(second)
		testmcp.Must[any](second, "task_begin_work", testmcp.Args{"task_id": id})
		wantRefused(third)

		_ = second.Close()
		testmcp.Must[any](third, "task_record_progress", testmcp.Args{"task_id": id, "content": "Carrying on"})
		fourth := testmcp.Stdio(t, repo, testmcp.Options{})
		wantRefused(fourth)
		testmcp.Must[any](third, "task_complete", testmcp.Args{"task_id": id, "closure_note": closureNote})

		_, _ = third.Close(), fourth.Close()
		if left, _ := os.ReadDir(repo.Path(".git/tasks/conversations")); len(left) > 0 {
			t.Errorf("the servers left %v", left)
		}
	})
}

func TestAnUndoLeavesAnotherConversationsWorkAlone(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, repo *testrepo.Repo, id string) {
		first := testmcp.Stdio(t, repo, testmcp.Options{}, "--tools", "core,manage")
		second := testmcp.Stdio(t, repo, testmcp.Options{}, "--tools", "core,manage")
		testmcp.Must[any](first, "task_begin_work", nil)
		testmcp.Must[any](first, "task_record_progress", testmcp.Args{"task_id": id, "content": "A step"})
		if reply := testmcp.Call[any](second, "undo", nil); reply.OK || reply.Error.Code != "CLAIMED" {
			t.Errorf("the second got %+v", reply)
		}
		testmcp.Must[any](first, "undo", nil)
	})
}

func TestAConversationHearsWhatAnotherWithItsNameWrote(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, repo *testrepo.Repo, id string) {
		first, second := testmcp.Stdio(t, repo, testmcp.Options{}), testmcp.Stdio(t, repo, testmcp.Options{})
		testmcp.Must[any](first, "task_begin_work", nil)
		testmcp.Must[any](second, "comment_add", testmcp.Args{"task_id": id, "comment": "Mind the cache"})
		testmcp.Must[any](second, "task_update", testmcp.Args{"task_id": id, "title": "Other work"})
		reply, _ := first.Raw("comment_add", testmcp.Args{"task_id": id, "comment": "My own"})
		_, told, _ := strings.Cut(reply, `"news":`)
		if !strings.Contains(told, "Mind the cache") || !strings.Contains(told, "Other work") || strings.Contains(told, "My own") {
			t.Errorf("the first is told %s", told)
		}
	})
}

func TestAConversationIsToldThatAnotherHasTakenItsTask(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, repo *testrepo.Repo, id string) {
		first, second := testmcp.Stdio(t, repo, testmcp.Options{}), testmcp.Stdio(t, repo, testmcp.Options{})
		testmcp.Must[any](first, "task_begin_work", nil)
		testmcp.Must[any](second, "task_begin_work", testmcp.Args{"task_id": id, "force": true})
		note := testmcp.Args{"task_id": id, "content": "A step"}
		if reply := testmcp.Call[any](first, "task_record_progress", note); reply.OK || !strings.Contains(reply.Error.Message, "no longer yours") {
			t.Errorf("the first got %+v", reply)
		}
		testmcp.Must[any](second, "task_record_progress", note)
	})
}

func TestACommandThatCannotBePlacedActsForAnyConversationInItsWorktree(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, repo *testrepo.Repo, id string) {
		// Both servers are children of this process, as the commands are.
		one, two := testmcp.Stdio(t, repo, testmcp.Options{}), testmcp.Stdio(t, repo, testmcp.Options{})
		testmcp.Must[any](one, "session_context", nil)
		testmcp.Must[any](two, "task_begin_work", nil)
		for who, r := range map[string]*testrepo.Repo{"a person": repo, "another worktree": asAgent(repo.Worktree("other"), "tester")} {
			if out := r.Run("git", "tasks", "done", id, "--note", closureNote); !strings.Contains(out.Stderr, "is claimed") {
				t.Errorf("%s: %+v", who, out)
			}
		}
		asAgent(repo, "tester").Tasks("done", id, "--note", closureNote)
	})
}

func TestACommandUnderAHostIsItsAgents(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	repo.Tasks("init")
	wantName := func(want string, env ...string) {
		t.Helper()
		if got := testrepo.JSON[sessionContext](repo.With(env...), "prime").Data.You; got != want {
			t.Errorf("with %v, the caller is %q, want %q", env, got, want)
		}
	}
	wantName(testrepo.UserName, "CLAUDECODE=1", "TERM_PROGRAM=vscode")
	wantName("claude-code", "CLAUDE_CODE_CHILD_SESSION=1")
	wantName("builder", "CLAUDE_CODE_CHILD_SESSION=1", "GIT_TASKS_AGENT=builder")
	if out := repo.With("GEMINI_CLI=1").Run("git", "tasks", "add", "No spec"); !strings.Contains(out.Stderr, "error") {
		t.Errorf("the strict rules did not hold: %+v", out)
	}

	// A name that only the server was given reaches the host's commands, and no others.
	testmcp.Must[any](testmcp.Stdio(t, asAgent(repo, "writer"), testmcp.Options{Name: "gemini-cli-mcp-client"}), "session_context", nil)
	wantName("writer", "GEMINI_CLI=1")
	wantName("codex-mcp-client", "CODEX_THREAD_ID=1")
	wantName(testrepo.UserName)
}

func TestACommandFindsItsConversationByCodexsThread(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	id := repo.Add("The work", "--spec", testmcp.Spec)
	for thread, tool := range map[string]string{"one": "task_begin_work", "two": "session_context"} {
		c := testmcp.Stdio(t, repo, testmcp.Options{Name: "codex-mcp-client"})
		if result, err := c.CallTool(t.Context(), &sdk.CallToolParams{Meta: sdk.Meta{"threadId": thread}, Name: tool}); err != nil || result.IsError {
			t.Fatal(result, err)
		}
	}
	for _, thread := range []string{"two", "three"} {
		if out := repo.With("CODEX_THREAD_ID="+thread).Run("git", "tasks", "done", id, "--note", closureNote); !strings.Contains(out.Stderr, "another conversation") {
			t.Errorf("thread %s: %+v", thread, out)
		}
	}
	repo.With("CODEX_THREAD_ID=one").Tasks("done", id, "--note", closureNote)
}

func TestAChangeGoesToTheWorktreeThatTheAgentHasEntered(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]testmcp.Options{
		"modern":    {Protocol: testmcp.Modern},
		"notifying": {Protocol: testmcp.Legacy},
		"silent":    {Protocol: testmcp.Legacy, Client: sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{RootsV2: &sdk.RootCapabilities{}}}}, //nolint:staticcheck // deprecated in the protocol, and still what hosts send
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := testrepo.New(t)
			feat, added := repo.Worktree("feat"), fileURI(testrepo.New(t).Dir)
			options.Roots = []string{fileURI(repo.Dir), added}
			c := testmcp.Stdio(t, repo, options)
			for _, step := range []struct {
				in   *testrepo.Repo
				want string
			}{{repo, "main"}, {feat, "feat"}, {repo, "main"}} {
				c.SetRoots(fileURI(step.in.Dir), added)
				if got := landsIn(c, ""); got != step.want {
					t.Errorf("a task went to %s, want %s", got, step.want)
				}
			}
		})
	}
}

func TestAClaimGoesWithItsAgentIntoAWorktree(t *testing.T) {
	t.Parallel()
	for _, cut := range []string{"before the start", "after the start"} {
		t.Run(cut, func(t *testing.T) {
			t.Parallel()
			inBothModes(t, func(t *testing.T, repo *testrepo.Repo, id string) {
				c := testmcp.Stdio(t, repo, testmcp.Options{Roots: []string{fileURI(repo.Dir)}})
				var feat *testrepo.Repo
				if cut == "before the start" {
					feat = repo.Worktree("feat")
				}
				testmcp.Must[any](c, "task_begin_work", nil)
				if feat == nil {
					feat = repo.Worktree("feat")
				}
				main := repo.Git("rev-parse", "main")
				c.SetRoots(fileURI(feat.Dir))
				noted := testmcp.Must[testrepo.Task](c, "task_record_progress", testmcp.Args{"task_id": id, "content": "A step"}).Data
				if noted.Claim.Branch != "feat" || noted.Status != "in_progress" {
					t.Errorf("after a note, the task is %s and its claim %+v", noted.Status, noted.Claim)
				}
				// Going back without a merge leaves the work where it is.
				c.SetRoots(fileURI(repo.Dir))
				testmcp.Must[any](c, "task_complete", testmcp.Args{"task_id": id, "closure_note": closureNote})
				if done := feat.Show(id); done.Status != "completed" || len(done.Progress) != 1 || repo.Git("rev-parse", "main") != main {
					t.Errorf("main has moved, or feat has %+v", done)
				}
			})
		})
	}
}

func TestWhatHostsAddOrLeaveUnexpandedIsPassedOver(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	repo.Add("The work", "--spec", testmcp.Spec)
	c := testmcp.Stdio(t, repo.With("GIT_TASKS_AGENT=$GIT_TASKS_AGENT", "GIT_TASKS_TAG=${env:GIT_TASKS_TAG}"), testmcp.Options{}, "-C", "${workspaceFolder}")
	if seen := testmcp.Must[sessionContext](c, "session_context", testmcp.Args{"wait_for_previous": true}); seen.Data.You != "tester" || seen.Tag != "main" {
		t.Errorf("got %+v", seen)
	}
	if reply := testmcp.Call[any](c, "task_list", testmcp.Args{"wait_for_previous": false, "colour": 1}); reply.OK || reply.Error.Field != "colour" {
		t.Errorf("an unknown argument gave %+v", reply)
	}
	for name, other := range map[string]*testmcp.Client{
		"NO_REPOSITORY": testmcp.Stdio(t, repo, testmcp.Options{}, "-C", "absent"),
		"UNAUTHORIZED":  testmcp.Stdio(t, repo.With("GIT_TASKS_KEY=${env:GIT_TASKS_KEY}"), testmcp.Options{}),
	} {
		if reply := testmcp.Call[any](other, "task_list", nil); reply.OK || reply.Error.Code != name {
			t.Errorf("got %+v, want %s", reply, name)
		}
	}
}

func TestTheNewProtocolHasNoPin(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	c := testmcp.Stdio(t, repo, testmcp.Options{Protocol: testmcp.Modern}, "--tools", "core,manage")
	repo.Tasks("tag", "add", "later", "--no-branch")
	if reply := testmcp.Call[any](c, "tag_use", testmcp.Args{"name": "later"}); reply.OK || !strings.Contains(fmt.Sprint(reply.Error.Remediation), "Pass tag") {
		t.Errorf("tag_use gave %+v", reply)
	}
	if got := landsIn(c, ""); got != "main" {
		t.Errorf("a task went to %s", got)
	}
}

func TestACancelledRequestGetsNoReply(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	// The call waits for roots that never come, so it is still open when it is cancelled.
	cmd := repo.Command(testrepo.Binary(t), "mcp")
	cmd.Stdin = strings.NewReader(strings.Join([]string{
		strings.Replace(handshake, `"capabilities":{}`, `"capabilities":{"roots":{}}`, 1), toolCall(71, "task_list", "{}"),
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":71}}`,
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":72}}`, toolCall(72, "task_list", "{}"),
	}, "\n"))
	if out, err := cmd.Output(); err != nil || strings.Contains(string(out), `"id":71`) || !strings.Contains(string(out), `"id":72`) {
		t.Errorf("%v, having said %s", err, out)
	}
}
