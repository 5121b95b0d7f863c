package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gittasks/hooks"
	"gittasks/internal/testrepo"
)

const (
	goodTask   = "# Typed by hand\n"
	brokenTask = "---\nlabels: [api, ui\n---\n"
)

const hookScript = ".git/hooks/pre-commit"

func writeHook(t *testing.T, r *testrepo.Repo, name, content string) {
	t.Helper()
	r.Write(name, content)
	if err := os.Chmod(r.Path(name), 0o750); err != nil {
		t.Fatal(err)
	}
}

func parallelStore(t *testing.T, initArgs ...string) *testrepo.Repo {
	t.Helper()
	t.Parallel()
	r := testrepo.New(t)
	r.Tasks(append([]string{"init"}, initArgs...)...)
	return r
}

func succeed[T any](t *testing.T, r *testrepo.Repo, args ...string) testrepo.Envelope[T] {
	t.Helper()
	reply := testrepo.JSON[T](r, args...)
	if !reply.OK {
		t.Fatalf("git tasks %v: %+v", args, reply.Error)
	}
	return reply
}

func preCommitState(t *testing.T, r *testrepo.Repo) hooks.State {
	t.Helper()
	return succeed[[]hooks.State](t, r, "hooks", "status").Data[1]
}

func commitTask(r *testrepo.Repo, content string) testrepo.Output {
	r.Write(".tasks/typed.md", content)
	r.Git("add", ".tasks")
	return r.Run("git", "commit", "--allow-empty", "-m", "docs: type a task")
}

func wantCommitRefused(t *testing.T, out testrepo.Output, cause string) {
	t.Helper()
	if out.Code == 0 || !strings.Contains(out.Stdout+out.Stderr, cause) {
		t.Fatalf("want a refusal with %q, got %+v", cause, out)
	}
}

func wantChecked(t *testing.T, r *testrepo.Repo) {
	t.Helper()
	wantCommitRefused(t, commitTask(r, brokenTask), ".tasks/typed.md:2: labels")
	_ = os.Remove(r.Path("marker"))
	if out := commitTask(r, goodTask+r.Git("rev-parse", "HEAD")); out.Code != 0 || !fileExists(r.Path("marker")) {
		t.Fatalf("the user's hook did not run on a good commit: %+v", out)
	}
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// withoutBinary gives the repository a PATH from which git-tasks is missing.
func withoutBinary(t *testing.T, r *testrepo.Repo) *testrepo.Repo {
	t.Helper()
	kept := []string{testrepo.GitFolder(t)}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if _, err := exec.LookPath(filepath.Join(dir, "git-tasks")); err != nil {
			kept = append(kept, dir)
		}
	}
	return r.With("PATH=" + strings.Join(kept, string(os.PathListSeparator)))
}

func TestInitInstallsUnlessToldNotTo(t *testing.T) {
	r := parallelStore(t, "--no-hooks")
	for _, want := range []bool{false, true} {
		for _, state := range succeed[[]hooks.State](t, r, "hooks", "status").Data {
			if state.Active != want {
				t.Errorf("got %+v, want active: %v", state, want)
			}
		}
		r.Tasks("init")
	}
	if changes := r.Git("status", "--porcelain"); changes != "" {
		t.Errorf("git status shows %q", changes)
	}
}

func TestTheUsersHooksKeepTheirSay(t *testing.T) {
	r := parallelStore(t, "--no-hooks")
	writeHook(t, r, hookScript, "#!/bin/sh\nset -eu\nexec ./lint.sh\n")
	writeHook(t, r, "lint.sh", "#!/bin/sh\ntouch marker\n")
	writeHook(t, r, ".git/hooks/post-rewrite", "#!/bin/sh\necho \"$1 $(cat)\" > rewritten\n")
	r.Tasks("hooks", "install")
	wantChecked(t, r)

	old := r.Git("rev-parse", "HEAD")
	r.Git("commit", "--amend", "-m", "docs: reword")
	if got, want := r.Read("rewritten"), "amend "+old+" "+r.Git("rev-parse", "HEAD")+"\n"; got != want {
		t.Errorf("the user's post-rewrite got %q, want %q", got, want)
	}
	writeHook(t, r, "lint.sh", "#!/bin/sh\necho lint says no; exit 3\n")
	wantCommitRefused(t, commitTask(r, goodTask), "lint says no")
}

func TestBesideLefthook(t *testing.T) {
	r := parallelStore(t, "--no-hooks")
	lefthook := filepath.Join(testrepo.NodeDir(t, "lefthook"), "node_modules", ".bin", "lefthook")
	generate := func(config string) {
		r.Write("lefthook.yml", config)
		if out := r.Run(lefthook, "install", "--force"); out.Code != 0 {
			t.Fatalf("lefthook install: %+v", out)
		}
	}
	const config = "pre-commit:\n  commands:\n    lint:\n      run: touch marker && test ! -e veto\n"
	generate(config)
	installed := succeed[[]hooks.State](t, r, "hooks", "install").Data[1]
	if !installed.Active || installed.Manager != "lefthook" || installed.Line == "" {
		t.Errorf("install gave %+v", installed)
	}
	wantChecked(t, r)
	r.Write("veto", "")
	wantCommitRefused(t, commitTask(r, goodTask), "lint")
	_ = os.Remove(r.Path("veto"))

	generate(config)
	lost := preCommitState(t, r)
	if lost.Active || !strings.Contains(lost.Problem, "lefthook") || lost.AddTo != "lefthook.yml" {
		t.Fatalf("status gave %+v", lost)
	}
	generate(config + "    git-tasks:\n      run: " + lost.Line + "\n")
	if again := succeed[[]hooks.State](t, r, "hooks", "install").Data[1]; !again.Active || again.Changed || again.Line != "" {
		t.Errorf("with the line in lefthook.yml, install gave %+v", again)
	}
	wantChecked(t, r)
}

func setUpHusky(t *testing.T, r *testrepo.Repo) {
	t.Helper()
	if out := r.Run("node", filepath.Join(testrepo.NodeDir(t, "husky"), "node_modules", "husky", "bin.js")); out.Code != 0 {
		t.Fatalf("husky: %+v", out)
	}
}

func TestBesideHusky(t *testing.T) {
	r := parallelStore(t, "--no-hooks")
	setUpHusky(t, r)
	r.Write(".husky/pre-commit", "touch marker\n")
	r.Commit("build: add husky")

	reply := succeed[[]hooks.State](t, r, "hooks", "install")
	if len(reply.Warnings) != 1 || !strings.Contains(reply.Warnings[0], "tracked") || !strings.Contains(reply.Warnings[0], ".husky/pre-commit") {
		t.Errorf("warnings: %q", reply.Warnings)
	}
	if err := os.RemoveAll(r.Path(".husky/_")); err != nil {
		t.Fatal(err)
	}
	if state := preCommitState(t, r); state.Active || !strings.Contains(state.Problem, "npx husky") {
		t.Errorf("without husky's stubs, status gave %+v", state)
	}
	setUpHusky(t, r)
	wantChecked(t, r)
	if path := r.Git("config", "core.hooksPath"); path != ".husky/_" || !preCommitState(t, r).Active {
		t.Errorf("core.hooksPath is %q, and status %+v", path, preCommitState(t, r))
	}
	r.Tasks("hooks", "uninstall")
	if changes := r.Git("status", "--porcelain", ".husky"); changes != "" {
		t.Errorf("uninstall left %q", changes)
	}
}

func TestASharedHooksFolderIsLeftAlone(t *testing.T) {
	testrepo.Unix(t, "a script that names its interpreter by path")
	r := parallelStore(t, "--no-hooks")
	script := "#!" + testrepo.Program(t, "python3") + "\nopen('marker', 'w')\n"
	shared := testrepo.At(t, testrepo.TempDir(t))
	writeHook(t, shared, "hooks/pre-commit", script)
	shared.Git("config", "--file", "gitconfig", "core.hooksPath", shared.Path("hooks"))
	shared.Git("config", "--file", "gitconfig", "include.path", os.Getenv("GIT_CONFIG_GLOBAL"))
	global := "GIT_CONFIG_GLOBAL=" + shared.Path("gitconfig")
	r = r.With(global)

	out := r.Run(testrepo.Binary(t), "hooks", "install")
	files, _ := os.ReadDir(shared.Path("hooks"))
	if out.Code != 0 || !strings.Contains(out.Stderr, "git-tasks hooks run pre-commit") || len(files) != 1 ||
		shared.Read("hooks/pre-commit") != script || r.Git("config", "core.hooksPath") != shared.Path("hooks") {
		t.Errorf("install gave %+v, and left %v", out, files)
	}
	for _, repo := range []*testrepo.Repo{r, testrepo.New(t).With(global)} {
		if repo.Commit("chore: nothing"); !fileExists(repo.Path("marker")) {
			t.Error("the shared hook did not run")
		}
	}
}

func TestPreCommitChecksTheIndexThatGitHandsIt(t *testing.T) {
	r := parallelStore(t)
	file := r.Show(r.Add("First")).Path
	index, content := r.Read(".git/index"), r.Read(file)

	linked := r.Worktree("wt")
	linked.Write(file, brokenTask)
	wantCommitRefused(t, linked.Run("git", "commit", "-am", "docs: break it"), file+":2:")
	linked.Write(file, goodTask)
	linked.Git("commit", "-am", "docs: mend it")
	if r.Read(".git/index") != index || r.Read(file) != content {
		t.Error("the main checkout changed")
	}

	// A broken file that is not part of the commit is no reason to refuse it.
	linked.Write(file, brokenTask)
	linked.Git("add", file)
	linked.Write("README.md", "changed\n")
	linked.Git("commit", "-m", "docs: only this", "README.md")
}

func TestPreCommitRefusesEachKindOfBrokenFile(t *testing.T) {
	r := parallelStore(t)
	first := r.Show(r.Add("First"))
	for _, c := range [][3]string{
		{".tasks/config.yml", "lease: soon\n", "config.yml:1: lease"},
		{".tasks/ui/README.md", "<<<<<<< HEAD\n", "README.md:1: a merge conflict"},
		{".tasks/" + strings.ToUpper(first.ID) + "--copy.md", goodTask, "has the same ID"},
	} {
		r.Write(c[0], c[1])
		r.Git("add", c[0])
		wantCommitRefused(t, r.Run("git", "commit", "-m", "docs: break it"), c[2])
		r.Git("reset", "-q", "--hard")
	}

	r.Write(".tasks/config.yml", "format: 3\n")
	r.Commit("chore: upgrade")
	if out := commitTask(r, brokenTask); out.Code != 0 || !strings.Contains(out.Stderr, "format 3") {
		t.Errorf("a file of a newer format was judged: %+v", out)
	}
}

func TestWithoutTheBinaryHooksDoNothing(t *testing.T) {
	r := withoutBinary(t, parallelStore(t))
	if out := commitTask(r, brokenTask); out.Code != 0 || out.Stderr != "" {
		t.Errorf("commit gave %+v", out)
	}
	if out := r.Run("git", "checkout", "-q", "-b", "other"); out != (testrepo.Output{}) {
		t.Errorf("checkout gave %+v", out)
	}
	if state := preCommitState(t, r); state.Active || !strings.Contains(state.Problem, "PATH") {
		t.Errorf("status gave %+v", state)
	}
}

func TestPostCheckoutSpeaksOnlyForABranch(t *testing.T) {
	r := parallelStore(t)
	r.Git("branch", "early", "HEAD~")
	r.Git("branch", "feat")
	r.Show(r.Add("First"))
	for _, c := range [][2]string{
		{"checkout -q feat", "git-tasks: tag feat, 0 ready, 0 in progress, 0 of 0 finished\n"},
		{"commit -q --allow-empty -m work", ""},
		{"rebase -q main", ""},
		{"checkout -q main", "git-tasks: tag main, 1 ready, 0 in progress, 0 of 1 finished\n"},
		{"checkout -q -- README.md", ""},
		{"checkout -q early", ""},
	} {
		if out := r.Run("git", strings.Fields(c[0])...); out != (testrepo.Output{Stderr: c[1]}) {
			t.Errorf("git %s gave %+v, want %q", c[0], out, c[1])
		}
	}
}

func TestCodeAmendedIntoATaskCommitGetsARepair(t *testing.T) {
	r := parallelStore(t)
	id := r.Add("First")
	amend := func(code string) string {
		r.Write("main.go", code)
		r.Git("add", "main.go")
		return r.Run("git", "commit", "-q", "--amend", "--no-edit").Stderr
	}
	r.Write("main.go", "one")
	r.Commit("feat: code")
	if said := amend("two"); said != "" {
		t.Errorf("amending a code commit printed %q", said)
	}

	r.Tasks("progress", id, "step")
	mutation, said := r.Git("rev-parse", "HEAD"), amend("three")
	_, repair, _ := strings.Cut(said, "run: git reset")
	repair, _, _ = strings.Cut(repair, "\n")
	if out := r.Run(testrepo.Program(t, "sh"), "-c", "git reset"+repair+" -q -m 'feat: more'"); !strings.Contains(said, "amended into a task commit") || out.Code != 0 {
		t.Fatalf("the hook said %q, and its repair gave %+v", said, out)
	}
	if r.Git("rev-parse", "HEAD~") != mutation || r.Git("show", "--name-only", "--format=") != "main.go" {
		t.Errorf("the repair left:\n%s", r.Git("log", "--stat", "-2"))
	}

	r.Tasks("progress", id, "another")
	amend("four")
	r.Tasks("undo")
	if progress := r.Show(id).Progress; len(progress) != 1 || r.Git("show", "HEAD:main.go") != "four" {
		t.Errorf("undoing an amended commit left %v and the code %q", progress, r.Git("show", "HEAD:main.go"))
	}
}

// Under husky, the hook's parent ends before git does, so the mark must name git itself.
func TestAMutationWaitsForASlowCommit(t *testing.T) {
	t.Parallel()
	for _, dir := range []string{".git/hooks", ".husky"} {
		t.Run(dir, func(t *testing.T) {
			r := parallelStore(t, "--no-hooks")
			id := r.Add("First")
			if dir == ".husky" {
				setUpHusky(t, r)
			}
			// The commit is held in its last hook, when pre-commit has ended.
			writeHook(t, r, dir+"/commit-msg", "#!/bin/sh\ntouch .git/started\nwhile [ -e .git/hold ]; do sleep 0.02; done\n")
			r.Tasks("hooks", "install")
			r.Write(".git/hold", "")
			r.Write("main.go", "code")
			r.Git("add", "main.go")

			committed := make(chan testrepo.Output, 1)
			go func() { committed <- r.Run("git", "commit", "-m", "feat: code") }()
			testrepo.Eventually(t, "the commit has begun", func() bool { return fileExists(r.Path(".git/started")) })
			var trace testrepo.Trace
			mutation := r.Command(testrepo.Binary(t), "--verbose", "progress", id, "step")
			mutation.Stderr = &trace
			if err := mutation.Start(); err != nil {
				t.Fatal(err)
			}
			trace.Await(t, "DEBUG waiting")
			_ = os.Remove(r.Path(".git/hold"))
			if out, err := <-committed, mutation.Wait(); out.Code != 0 || err != nil {
				t.Fatalf("commit: %+v\nprogress: %v\n%s", out, err, &trace)
			}
			if got := r.Git("show", "--name-only", "--format=%s", "HEAD~"); got != "feat: code\n\nmain.go" {
				t.Errorf("the user's commit is %q", got)
			}
			if got := r.Git("show", "--name-only", "--format="); !strings.HasPrefix(got, ".tasks/"+id) || strings.Contains(got, "\n") {
				t.Errorf("the mutation holds %q", got)
			}
		})
	}
}
