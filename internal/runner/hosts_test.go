//go:build unix

package runner_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"gittasks/internal/runner"
	"gittasks/internal/testhost"
	"gittasks/internal/testmcp"
	"gittasks/internal/testrepo"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

// project is a host's repository, set up for it, with a check that its tasks must pass.
type project struct {
	*testhost.Host
	t *testing.T
}

func newProject(t *testing.T, h *testhost.Host) project {
	h.Repo.Write("check.sh", "#!/bin/sh\necho \"checked $(cat ./*.txt | wc -l)\"\n")
	h.Repo.Write("odd-check", "#!/bin/sh\necho odd\n")
	h.Repo.Write("old.md", "To be renamed.\n")
	h.Repo.Run("chmod", "+x", "check.sh", "odd-check")
	h.Setup()
	return project{h, t}
}

func (p project) add(title string, flags ...string) string {
	return p.Repo.Add(title, append(flags, "--spec", testmcp.Spec)...)
}

// run runs the host's preset, and checks the outcomes, sorted.
func (p project) run(id, want string, flags ...string) []runner.Result {
	p.t.Helper()
	reply := testrepo.JSON[runner.Summary](p.Repo, append([]string{"run", id, "--agent", p.Name, "--timeout", "4m"}, flags...)...)
	var got []string
	for _, step := range reply.Data.Steps {
		got = append(got, string(step.Outcome))
	}
	slices.Sort(got)
	if strings.Join(got, " ") != want {
		for _, step := range reply.Data.Steps {
			log, _ := os.ReadFile(step.Log)
			p.t.Logf("%s", log[max(len(log)-3000, 0):])
		}
		p.t.Fatalf("want %s, got %+v", want, reply)
	}
	return reply.Data.Steps
}

func (p project) wantIn(what, text, part string) {
	p.t.Helper()
	if !strings.Contains(text, part) {
		p.t.Errorf("%s lacks %q:\n%s", what, part, text)
	}
}

func tool(name string, pairs ...any) testhost.Step {
	args := testhost.Args{"task_id": "$ID"}
	for pair := range slices.Chunk(pairs, 2) {
		args[pair[0].(string)] = pair[1]
	}
	return testhost.Tool(name, args)
}

var (
	begin    = tool("task_begin_work")
	write    = testhost.Shell("echo $ID > $ID.txt")
	commit   = testhost.Shell(`git add $ID.txt && git commit -m "feat: add $ID"`)
	complete = tool("task_complete", "closure_note", "Wrote the file, and ran the check on it.")
)

func TestAHostWorksInPlace(t *testing.T) {
	testhost.Each(t, func(t *testing.T, h *testhost.Host) {
		p := newProject(t, h)
		id := p.add("Write a file")
		h.Repo.Write("staged.md", "The user's.\n")
		h.Repo.Git("add", "staged.md")
		h.Repo.Write("README.md", "The user's too.\n")
		rename, note := "git mv old.md new.md", testhost.Shell("git tasks progress $ID 'Wrote the file, and will now complete the task.'")
		if h.Name == testhost.Codex {
			rename, note = "mv old.md new.md", tool("task_record_progress", "content", "Wrote the file, and will now complete the task.")
		}
		h.Script(begin, write, testhost.Shell("./check.sh 2>&1 | tail -n 1"), testhost.Shell(rename),
			testhost.Shell(`git add $ID.txt && git commit -m "feat: add $ID" $ID.txt old.md new.md`), note, complete,
			testhost.Say("Changed: "+id+".txt\nChanged: old.md\nChanged: ./new.md"))
		// GitHub Actions sets this, and Gemini then withholds most variables.
		h.Repo = h.Repo.With("GITHUB_SHA=0", "GIT_TASKS_AGENT=builder")
		before := h.Repo.Git("rev-parse", "HEAD")
		p.run(id, "completed")

		p.wantIn("the check's output", h.Results()[2], "checked 1")
		if status := h.Repo.Git("status", "--porcelain"); status != " M README.md\nA  staged.md" {
			t.Errorf("git status shows:\n%s", status)
		}
		h.Repo.Git("cat-file", "-e", "HEAD:"+id+".txt")
		h.Repo.Git("cat-file", "-e", "HEAD:new.md")
		actors := strings.Fields(h.Repo.Git("log", "--format=%(trailers:key=Task-Agent,valueonly)", before+"..HEAD"))
		if !slices.Equal(actors, []string{"builder", "builder", "builder"}) {
			t.Errorf("the start, the note and the completion are by %q", actors)
		}
	})
}

func TestAHostWorksInJobs(t *testing.T) {
	testrepo.Long(t)
	testhost.Each(t, func(t *testing.T, h *testhost.Host) {
		p := newProject(t, h)
		root := p.add("Write files")
		first, second := p.add("One", "--parent", root), p.add("Two", "--parent", root)
		h.Script(begin, write, commit, complete)
		p.run(root, "closed completed completed", "--jobs", "2", "--traversal", "flatten", "--verify", `test -f "$GIT_TASKS_TASK.txt"`)
		for _, id := range []string{first, second} {
			p.wantIn("the merged file", h.Repo.Git("show", "HEAD:"+id+".txt"), id)
		}
		if left := h.Repo.Git("status", "--porcelain") + h.Repo.Git("branch", "--list", "git-tasks-run/*"); left != "" {
			t.Errorf("left over: %s", left)
		}
	})
}

func TestAHostAsksAndIsRejectedInARun(t *testing.T) {
	testrepo.Long(t)
	testhost.Each(t, func(t *testing.T, h *testhost.Host) {
		h.Repo.Write(".tasks/config.yml", h.Repo.Read(".tasks/config.yml")+"\nreview: agents\n")
		p := newProject(t, h)
		id := p.add("Write a file")
		h.Script(begin, tool("task_ask", "question", "Which greeting?"))
		p.wantIn("the reason", p.run(id, "waiting", "--jobs", "1")[0].Reason, "Which greeting?")

		h.Repo.Tasks("answer", id, "Say howdy.")
		h.Script(tool("task_get"), begin, write, commit, complete)
		p.run(id, "review", "--jobs", "1")
		p.wantIn("the task", h.Results()[0], "Say howdy.")

		h.Repo.Tasks("reject", id, "--reason", "It does not say howdy.")
		h.Script(tool("task_get"), begin, testhost.Shell("echo howdy > $ID.txt"), commit, tool("task_complete", "closure_note", "The file now says howdy, as was asked."))
		p.run(id, "review", "--jobs", "1")
		p.wantIn("the task", h.Results()[0], "It does not say howdy.")

		h.Repo.Tasks("approve", id)
		h.Script()
		p.run(id, "completed", "--jobs", "1")
		if h.Repo.Read(id+".txt") != "howdy\n" || len(h.Requests()) > 0 {
			t.Errorf("the approved work was not simply merged")
		}
	})
}

// In one conversation, with no runner, as when a person has started the host.
func TestAHostAsksAndIsRejectedInAConversation(t *testing.T) {
	testrepo.Long(t)
	testhost.Each(t, func(t *testing.T, h *testhost.Host) {
		h.Repo.Write(".tasks/config.yml", h.Repo.Read(".tasks/config.yml")+"\nreview: agents\n")
		p := newProject(t, h)
		id := p.add("Write a file")
		// after has a person run a command before the model takes a step.
		after := func(step testhost.Step, command ...string) testhost.Step {
			return func(r testhost.Request) testhost.Reply {
				if out := h.Repo.Run(testrepo.Binary(t), command...); out.Code != 0 {
					t.Errorf("%v: %+v", command, out)
				}
				return step(r)
			}
		}
		script := testhost.Sequence(begin, tool("task_ask", "question", "Which greeting?"),
			after(tool("task_get"), "answer", id, "Say howdy."), write, commit, complete,
			after(testhost.Tool("session_context", nil), "reject", id, "--reason", "It does not say howdy."),
			testhost.Shell("echo howdy > $ID.txt"), commit, complete, tool("task_complete", "closure_note", "The file now says howdy, as was asked."))
		step := func(r testhost.Request) testhost.Reply {
			r.Task = id
			return script(r)
		}
		results := h.Converse(slices.Repeat([]testhost.Step{step}, 11)...)
		if len(results) != 11 {
			t.Fatalf("%d calls were made", len(results))
		}
		p.wantIn("the task", results[2], "Say howdy.")
		p.wantIn("the context", results[6], "It does not say howdy.")
		p.wantIn("the reply to the old note", results[9], "needs a new note")
		h.Repo.Tasks("approve", id)
		if done := h.Repo.Show(id); done.Status != "completed" || !strings.Contains(done.Closure, "howdy") || h.Repo.Git("show", "HEAD:"+id+".txt") != "howdy" {
			t.Errorf("the task ends as %+v", done)
		}
	})
}

func TestAHostSaysThatItIsStuck(t *testing.T) {
	testrepo.Long(t)
	testhost.Each(t, func(t *testing.T, h *testhost.Host) {
		p := newProject(t, h)
		id := p.add("Write a file")
		h.Script(begin, tool("task_update", "status", "blocked", "reason", "The database password is missing."))
		p.run(id, "failed")
		p.wantIn("the task's reason", h.Repo.Show(id).Reason, "The database password is missing.")
	})
}

func TestADeniedCheckIsNoSuccess(t *testing.T) {
	testhost.Each(t, func(t *testing.T, h *testhost.Host) {
		allow := []string{"--allow", "./odd-check"}
		p := newProject(t, h)
		if h.Name == testhost.Codex {
			h.Repo.Write("odd-check", "#!/bin/sh\nexec node -e 'const s = require(`net`).createServer().listen(0, `127.0.0.1`, () => s.close())'\n")
			h.Repo.Commit("test: listen on a port")
			allow = []string{"--", "-c", "sandbox_workspace_write.network_access=true"}
		}
		id := p.add("Write a file")
		h.Script(begin, testhost.Shell("./odd-check"), testhost.Shell("git branch side"), complete)
		p.wantIn("the reason", p.run(id, "failed")[0].Reason, "denied `./odd-check`, so")
		// That the other command is denied is no reason to doubt the work.
		if denied := p.run(id, "completed", allow...)[0].Denied; !slices.Equal(denied, []string{"git branch side"}) {
			t.Errorf("denied: %q", denied)
		}
	})
}

// Codex prints no event for a command that its sandbox stops at once. Without a login shell, these mostly are.
func TestCodexsQuickestDenialsAreSeen(t *testing.T) {
	testhost.Run(t, testhost.Codex, func(t *testing.T, h *testhost.Host) {
		p := newProject(t, h)
		h.Repo.Write("odd-check", "#!/bin/sh\necho > .git/probe\n")
		h.Repo.Commit("test: write where the sandbox forbids it")
		commands := []string{"./odd-check", "./odd-check again", "git branch side", "rm -rf old.md"}
		steps := []testhost.Step{begin}
		for _, command := range commands {
			steps = append(steps, testhost.Call("exec_command", testhost.Args{"cmd": command, "login": false}))
		}
		h.Script(append(steps, testhost.Shell("cat ./odd-check"), complete)...)
		if denied := p.run(p.add("Check"), "failed")[0].Denied; !slices.Equal(denied, commands) {
			t.Errorf("denied: %q", denied)
		}
	})
}

func TestADenialOutlastsAnInterrupt(t *testing.T) {
	testrepo.Long(t)
	testhost.Each(t, func(t *testing.T, h *testhost.Host) {
		p := newProject(t, h)
		h.Repo.Write("odd-check", "#!/bin/sh\necho > .git/probe\n")
		h.Repo.Commit("test: write where a sandbox forbids it")
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
			id := p.add("Check, then get " + signal.String())
			h.Script(begin, testhost.Shell("./odd-check"), complete, func(testhost.Request) testhost.Reply {
				<-t.Context().Done()
				return testhost.Reply{}
			})
			cmd := h.Repo.Command(testrepo.Binary(t), "run", id, "--agent", h.Name)
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			stop := sync.OnceFunc(func() { _, _ = cmd.Process.Signal(signal), cmd.Wait() })
			t.Cleanup(stop)
			testrepo.Eventually(t, "the task is completed", func() bool { return len(h.Results()) == 3 })
			stop()
			p.wantIn("the reason", p.run(id, "failed")[0].Reason, "denied `./odd-check`")
		}
	})
}

func TestWhatTheUserEditsWhileCodexWorksIsNotCommitted(t *testing.T) {
	testhost.Run(t, testhost.Codex, func(t *testing.T, h *testhost.Host) {
		p := newProject(t, h)
		id := p.add("Write a file")
		patch := func(testhost.Request) testhost.Reply {
			h.Repo.Write("old.md", "The user's edit.\n")
			return testhost.Reply{Tool: "exec", Text: `await tools.apply_patch("*** Begin Patch\n*** Add File: patched.txt\n+new\n*** End Patch")`}
		}
		h.Script(begin, patch, write, complete, testhost.Say("Changed: "+id+".txt"))
		p.wantIn("the reason", p.run(id, "review")[0].Reason, "changes to old.md are")
		h.Repo.Tasks("approve", id)
		p.run(id, "")
		if status := h.Repo.Git("status", "--porcelain"); status != " M old.md" || h.Repo.Git("show", "HEAD:patched.txt") != "new" {
			t.Errorf("git status shows:\n%s", status)
		}
	})
}

func TestAHostMayBeGivenTheWholeShell(t *testing.T) {
	testrepo.Long(t)
	for _, name := range []string{testhost.Claude, testhost.Gemini, testhost.OpenCode} {
		testhost.Run(t, name, func(t *testing.T, h *testhost.Host) {
			p := newProject(t, h)
			h.Script(begin, testhost.Shell("./odd-check"), complete)
			p.run(p.add("Check"), "completed", "--allow", "*")
			p.wantIn("the output", h.Results()[1], "odd")
		})
	}
}

func TestAHostRunsGoTests(t *testing.T) {
	testrepo.Long(t) // The build cache is empty.
	testhost.Each(t, func(t *testing.T, h *testhost.Host) {
		p := newProject(t, h)
		h.Repo.Write("go.mod", "module example\n\ngo 1.21\n")
		h.Repo.Write("example.go", "package example\n")
		h.Repo.Commit("feat: begin")
		// Codex may write anywhere in the temporary folder, where the home folder is.
		var flags []string
		if h.Name == testhost.Codex {
			flags = []string{"--", "-c", "sandbox_workspace_write.exclude_slash_tmp=true"}
		}
		h.Script(begin, testhost.Shell("go test ./..."), complete)
		p.run(p.add("Test"), "completed", flags...)
		p.wantIn("the output", h.Results()[1], "no test files")
	})
}

func TestALoggedOutHostFailsNoTask(t *testing.T) {
	testrepo.Long(t)
	testhost.Each(t, func(t *testing.T, h *testhost.Host) {
		p := newProject(t, h)
		root := p.add("Write files")
		first := p.add("One", "--parent", root)
		p.add("Two", "--parent", root)
		stops := func(cause string, flags ...string) {
			t.Helper()
			steps := p.run(root, "skipped skipped stopped", append(flags, "--on-failure", "continue")...)
			p.wantIn("the reason", steps[0].Reason, cause)
			if left := h.Repo.Show(first); !left.Ready || left.Claim != nil {
				t.Errorf("the task is left as %+v", left)
			}
		}
		h.Script(begin, testhost.Refuse(http.StatusUnauthorized, "The credential has expired"))
		stops("The credential has expired")

		h.Script(testhost.Refuse(http.StatusUnauthorized, "No such credential"))
		h.Repo = h.Repo.With("ANTHROPIC_API_KEY=", "GEMINI_API_KEY=")
		h.Home.Write(".codex/config.toml", "")
		stops(map[string]string{
			testhost.Claude: "Not logged in", testhost.Codex: "Not logged in", testhost.Gemini: "GEMINI_API_KEY", testhost.OpenCode: "No such credential",
		}[h.Name], "--jobs", "1")
		if left := h.Repo.Git("branch", "--list", "git-tasks-run/*"); left != "" {
			t.Errorf("left over: %s", left)
		}
	})
}

// A timeout ends the agent as an interrupt does, which a test can send at the right moment.
func TestStoppingAHostEndsItsCommands(t *testing.T) {
	testrepo.Long(t)
	testhost.Each(t, func(t *testing.T, h *testhost.Host) {
		p := newProject(t, h)
		testrepo.Program(t, "flock")
		// The locks are held for as long as the command, and a daemon that it starts, live.
		h.Repo.Write("check.sh", "#!/bin/sh\ntrap '' TERM HUP\nsetsid -f flock daemon.lock sh -c 'touch daemon; sleep 300' >/dev/null 2>&1\nflock child.lock sh -c 'touch child; sleep 300'\n")
		h.Repo.Commit("test: hang")
		h.Script(begin, testhost.Shell("./check.sh"), func(testhost.Request) testhost.Reply {
			<-t.Context().Done()
			return testhost.Reply{}
		})
		cmd := h.Repo.With("GITHUB_SHA=0").Command(testrepo.Binary(t), "run", p.add("Hang"), "--agent", h.Name)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		stop := sync.OnceFunc(func() { _, _ = cmd.Process.Signal(syscall.SIGINT), cmd.Wait() })
		defer stop()
		testrepo.Eventually(t, "the check hangs", func() bool { return h.Repo.Run("ls", "child", "daemon").Code == 0 })
		stop()
		for _, lock := range []string{"child.lock", "daemon.lock"} {
			if h.Repo.Run("flock", "--nonblock", lock, "true").Code != 0 {
				t.Errorf("a process still holds %s", lock)
			}
		}
	})
}

func TestCodexRunsBesideANetworkEntry(t *testing.T) {
	testhost.Run(t, testhost.Codex, func(t *testing.T, h *testhost.Host) {
		p := newProject(t, h)
		h.Repo.Write(".codex/config.toml", fmt.Sprintf("[mcp_servers.git-tasks]\nurl = %q\nbearer_token_env_var = \"GIT_TASKS_KEY\"\n", h.URL+"/mcp"))
		h.Repo.Commit("chore: reach the tasks over the network")
		h.Script(begin, complete)
		p.run(p.add("In place"), "completed")
		p.run(p.add("In a job"), "completed", "--jobs", "1")
	})
}

func TestTheUsersHookMayRefuseWhatIsCommittedForCodex(t *testing.T) {
	testhost.Run(t, testhost.Codex, func(t *testing.T, h *testhost.Host) {
		p := newProject(t, h)
		id := p.add("Write a file")
		h.Repo.Write(".git/hooks/pre-commit", "#!/bin/sh\n! git diff --cached | grep '^+FORBIDDEN'\n")
		h.Repo.Run("chmod", "+x", ".git/hooks/pre-commit")
		h.Repo.Write("mine.md", "The user's.\n")
		// A pattern in a file's name must not take the user's files along.
		h.Script(begin, testhost.Shell("echo FORBIDDEN > '*.md'"), complete, testhost.Say("Changed: *.md"))
		p.wantIn("the reason", p.run(id, "failed")[0].Reason, "pre-commit hook refused *.md")
		if status := h.Repo.Git("status", "--porcelain"); status != "?? *.md\n?? mine.md" {
			t.Errorf("git status shows:\n%s", status)
		}
		h.Script(begin, testhost.Shell("echo mended > '*.md'"), complete, testhost.Say("Changed: *.md"))
		p.run(id, "completed")
		if status := h.Repo.Git("status", "--porcelain"); status != "?? mine.md" {
			t.Errorf("git status shows:\n%s", status)
		}
	})
}

func TestTheUsersGeminiPolicyStillCounts(t *testing.T) {
	testhost.Run(t, testhost.Gemini, func(t *testing.T, h *testhost.Host) {
		p := newProject(t, h)
		h.Home.Write(".gemini/policies/own.toml", "[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = \"./odd-check\"\ndecision = \"deny\"\npriority = 1\n")
		h.Script(begin, testhost.Shell("./odd-check"), complete)
		p.wantIn("the reason", p.run(p.add("Check"), "failed", "--allow", "*")[0].Reason, "denied `./odd-check`")
	})
}

func TestAPlanningCommandThatFailsSaysWhy(t *testing.T) {
	for _, host := range [][3]string{{testhost.Claude, "ANTHROPIC_API_KEY= claude -p", "Not logged in"}, {testhost.Codex, "codex exec -", "The credential has expired"}} {
		testhost.Run(t, host[0], func(t *testing.T, h *testhost.Host) {
			h.Script(testhost.Refuse(http.StatusUnauthorized, "The credential has expired"))
			h.Repo.Tasks("models", "set", "main", "--provider", "command", "--command", host[1])
			project{h, t}.wantIn("the error", h.Repo.Run(testrepo.Binary(t), "plan", "add", "Say hello").Stderr, host[2])
		})
	}
}
