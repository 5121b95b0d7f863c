//go:build unix

package gitstore_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gittasks/gitstore"
	"gittasks/gitstore/precommit"
	"gittasks/internal/fault"
	"gittasks/internal/testrepo"
)

const scannerHook = `if git diff --cached | grep FORBIDDEN; then exit 1; fi`

func writeProgram(t testing.TB, path, body string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o755))
}

func setPreCommit(t testing.TB, repo *testrepo.Repo, body string) {
	t.Helper()
	writeProgram(t, filepath.Join(open(t, repo).HooksDir(), "pre-commit"), body)
}

func stagedFile(t testing.TB, repo *testrepo.Repo, path, content string) gitstore.TreeFile {
	t.Helper()
	outside := testrepo.At(t, t.TempDir())
	outside.Write("blob", content)
	return gitstore.TreeFile{Path: path, Mode: "100644", Blob: repo.Git("hash-object", "-w", outside.Path("blob"))}
}

// askHook runs the hook on a new version of notes/a.
func askHook(t testing.TB, repo *testrepo.Repo, content string) error {
	t.Helper()
	base := strings.TrimSpace(repo.Run("git", "rev-parse", "-q", "--verify", "HEAD").Stdout)
	return precommit.Run(t.Context(), open(t, repo), base, []gitstore.TreeFile{stagedFile(t, repo, "notes/a", content)})
}

func wantScanned(t testing.TB, repo *testrepo.Repo) {
	t.Helper()
	must(t, askHook(t, repo, "harmless\n"))
	wantFault(t, askHook(t, repo, "FORBIDDEN\n"), fault.Protected, "refused notes/a\n+FORBIDDEN")
}

func TestPreCommitJudgesEveryKindOfRepository(t *testing.T) {
	t.Parallel()
	kinds := testrepo.Kinds(seed, "src")
	kinds["unborn"] = func(t testing.TB) *testrepo.Repo { return testrepo.Unborn(t) }
	kinds["bare"] = func(t testing.TB) *testrepo.Repo { return seeded(t).Clone("--bare") }
	for name, create := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := create(t)
			setPreCommit(t, repo, "test -f notes/a || exit 1\n"+scannerHook)
			wantScanned(t, repo)
		})
	}
}

func TestPreCommitSeesOnlyTheGivenFiles(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	repo.Write("src/code", "staged by the user\n")
	repo.Git("add", "src")
	repo.Write("notes/untracked", "x\n")
	repo.Git("config", "--add", `scan.a "b".pattern`, `one\`)
	repo.Git("config", "--add", `scan.a "b".pattern`, "two # ;")
	setPreCommit(t, repo, `git status --porcelain --branch; cat notes/* src/code; git config --get-all 'scan.a "b".pattern'; exit 1`)
	err := precommit.Run(t.Context(), open(t, repo), repo.Git("rev-parse", "HEAD"),
		[]gitstore.TreeFile{stagedFile(t, repo, "notes/a", "new\n"), {Path: "notes/b"}})
	wantFault(t, err, fault.Protected, "\n## main\nM  notes/a\nD  notes/b\nnew\ncode\none\\\ntwo # ;")
}

func TestPreCommitCannotDisturbTheUser(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	repo.Write(".gitignore", "out/\n.env\n")
	repo.Write("out/app", "built\n")
	repo.Write(".env", "mine\n")
	repo.Write("src/code", "stashed\n")
	repo.Git("stash")
	repo.Write("src/code", "edited\n")
	setPreCommit(t, repo, `set -e; cd "$(dirname "$0")/../.."
echo formatted | tee notes/a src/code out/app .env; rm -r out/*
git add -A; git stash; git stash clear; git config user.name Hook; git commit --allow-empty --no-verify -m hook; git tag hook; git clean -fdx`)
	everything := func() string {
		return state(repo) + repo.Git("stash", "list") + repo.Git("worktree", "list") + repo.Read(".git/config") + repo.Read("out/app") + repo.Read(".env")
	}
	before := everything()
	must(t, askHook(t, repo, "new\n"))
	equal(t, "the user's repository", everything(), before)
}

func TestPreCommitFindsInstalledToolsFromANewWorktree(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	repo.Write(".gitignore", "node_modules/\n")
	repo.Write(".husky/pre-commit", "node_modules/.bin/scan\n")
	repo.Commit("add a hook")
	repo.Git("config", "core.hooksPath", ".husky/_")
	repo.Write(".husky/_/.gitignore", "*\n")
	repo.Write(".husky/_/h", `sh -e "$(dirname "$0")/../pre-commit"`)
	setPreCommit(t, repo, `. "$(dirname "$0")/h"`)
	writeProgram(t, repo.Path("node_modules/.bin/scan"), scannerHook)
	wantScanned(t, repo)
	wantScanned(t, repo.Worktree("new"))
}

func TestHasPreCommitHook(t *testing.T) {
	t.Parallel()
	const ours = "# git-tasks: begin\nif command -v git-tasks >/dev/null 2>&1; then git-tasks hooks run pre-commit </dev/null || exit 1; fi\n# git-tasks: end"
	repo := seeded(t)
	equal(t, "with no hook", precommit.Exists(open(t, repo)), false)
	setPreCommit(t, repo, ours)
	equal(t, "with only our own", precommit.Exists(open(t, repo)), false)
	setPreCommit(t, repo, ours+"\nscan")
	equal(t, "with the user's too", precommit.Exists(open(t, repo)), true)
	must(t, os.Chmod(repo.Path(".git/hooks/pre-commit"), 0o644))
	equal(t, "when it is not executable", precommit.Exists(open(t, repo)), false)
	for _, folder := range []string{"tools/hooks", t.TempDir()} {
		repo.Git("config", "core.hooksPath", folder)
		setPreCommit(t, repo, scannerHook)
		wantScanned(t, repo)
	}
}

// hangingHook installs a hook that never ends. The returned function waits for
// it to start, and gives its folder and a pipe that all its processes hold open.
func hangingHook(t *testing.T, repo *testrepo.Repo) func() (string, io.Reader) {
	t.Helper()
	fifo := filepath.Join(t.TempDir(), "fifo")
	must(t, syscall.Mkfifo(fifo, 0o600))
	setPreCommit(t, repo, "exec >'"+fifo+"'; sleep 9999 & pwd; wait")
	return func() (string, io.Reader) {
		pipe, err := os.Open(fifo)
		must(t, err)
		t.Cleanup(func() { _ = pipe.Close() })
		dir, err := bufio.NewReader(pipe).ReadString('\n')
		must(t, err)
		return strings.TrimSpace(dir), pipe
	}
}

func TestPreCommitHasATimeLimit(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	repo.Git("config", "tasks.preCommitTimeout", "1")
	setPreCommit(t, repo, "sleep 9999")
	wantFault(t, askHook(t, repo, "new\n"), fault.Protected, "did not finish with notes/a in 1s")
}

func TestPreCommitLeavesNothingAfterAKill(t *testing.T) {
	const variable = "GITSTORE_TEST_HOOK_IN"
	if dir := os.Getenv(variable); dir != "" {
		store, err := gitstore.Open(context.Background(), dir)
		must(t, err)
		t.Fatal(precommit.Run(context.Background(), store, "", []gitstore.TreeFile{{Path: "gone"}}))
	}
	t.Parallel()
	repo := seeded(t)
	started := hangingHook(t, repo)
	caller := repo.With(variable+"="+repo.Dir, "TMPDIR="+t.TempDir()).Command(self(t), "-test.run=^"+t.Name()+"$")
	must(t, caller.Start())
	dir, pipe := started()
	must(t, caller.Process.Kill())
	_ = caller.Wait()
	_, err := io.ReadAll(pipe)
	must(t, err)
	testrepo.Eventually(t, "the hook's checkout is removed", func() bool {
		_, err := os.Stat(dir)
		return os.IsNotExist(err)
	})
}
