//go:build unix

package gitstore_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gittasks/gitstore"
	"gittasks/gitstore/write"
	"gittasks/internal/fault"
	"gittasks/internal/testrepo"
)

func TestKindsOfRepository(t *testing.T) {
	t.Parallel()
	kinds := testrepo.Kinds(seed, "notes", "work")
	kinds["unborn"] = func(t testing.TB) *testrepo.Repo {
		repo := testrepo.Unborn(t)
		mustApply(t, repo, "a=a\n", "b=b\n")
		return repo
	}
	for name, create := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := create(t)
			exercise(t, repo)

			store := open(t, repo)
			head, err := store.Head(t.Context())
			must(t, err)
			equal(t, "head", head, gitstore.Place{Branch: repo.Git("branch", "--show-current"), Commit: repo.Git("rev-parse", "HEAD"), Worktree: repo.Dir})
			worktrees, err := store.Worktrees(t.Context())
			must(t, err)
			equal(t, "worktrees", len(worktrees), 1)
			equal(t, "worktree", worktrees[0], gitstore.Worktree{Dir: repo.Dir, Branch: head.Branch})
			repo.Git("branch", "side", "HEAD~")
			_, err = write.Update(t.Context(), store, onBranch(t, store, "side", "a+side"))
			must(t, err)
			equal(t, "other branch", repo.Git("show", "side:notes/a"), "by hand\nside")
		})
	}
}

// exercise makes a change beside staged work, after recovering from a crash.
func exercise(t *testing.T, repo *testrepo.Repo) {
	t.Helper()
	repo.Write("notes/a", "by hand\n")
	repo.Write("work/staged", "staged\n")
	repo.Git("add", "work/staged")
	runChild(t, withGit(t, repo, beforeRefsLock("true")), crashSteps()...)
	mustChild(t, repo, crashSteps()...)
	equal(t, "status", status(repo), "A  work/staged")
	equal(t, "commits", repo.Git("log", "-2", "--format=%s"), "chore: change notes\nchore: hand edit")
	equal(t, "files", repo.Git("show", "HEAD:notes/a", "HEAD:notes/gone/b", "refs/claims/a"), "by hand\nours\nb\nclaim a")
	// After any git add, a sparse index names trees that git has yet to write.
	repo.Git("write-tree")
	wantSound(t, repo)
}

func TestReftable(t *testing.T) {
	t.Parallel()
	repo := testrepo.Reftable(t)
	sh := func(script string) string {
		t.Helper()
		out := repo.Run("sh", "-ec", script)
		if out.Code != 0 {
			t.Fatalf("%s: %s", script, out.Stderr)
		}
		return strings.TrimSpace(out.Stdout)
	}
	contains(t, mustChild(t, repo, "report"), "branch=main\ncommit=\ndefault=main\n")
	mustChild(t, repo, "apply", "a=a\n", "b=b\n")
	sh("echo 'by hand' >notes/a; echo staged >code; git add code")
	mustChild(t, repo, crashSteps()...)
	equal(t, "result", sh("git fsck --strict; git status --porcelain; git show HEAD:notes/a refs/claims/a"), "A  code\nby hand\nours\nclaim a")

	sh("git branch old; git branch -m old new")
	before := mustChild(t, repo, "report")
	contains(t, before, "branch=main\ncommit="+sh("git rev-parse HEAD")+"\ndefault=main\nrenamed=new\n")
	contains(t, before, "refs=3")
	sh("git switch -q new; git switch -q main")
	if mustChild(t, repo, "report") == before {
		t.Error("the mark has not changed")
	}

	lock := repo.Path(".git/reftable/tables.list.lock")
	sh("touch -t 202001010000 " + lock)
	contains(t, runChild(t, repo, "apply", "a+never").Stderr, "rm "+lock)
	equal(t, "status", sh("rm "+lock+"; git status --porcelain"), "A  code")

	sh("git commit -qm code; git revert --no-commit HEAD")
	contains(t, runChild(t, repo, "apply", "a+never").Stderr, "a revert is in progress")
}

func TestBlobsAreWhatGitAddWouldStore(t *testing.T) {
	testrepo.Long(t)
	t.Parallel()
	contents := []string{"lf\n", "crlf\r\n", "mixed\r\nends\n", "lone\rreturn\r\n", "é\t\x1b\r\n", "$Id: old $\n"}
	for name, c := range map[string]struct{ autocrlf, attributes string }{
		"nothing": {"false", ""}, "autocrlf": {"true", ""}, "input": {"input", ""},
		"text": {"false", "* text"}, "auto": {"false", "* text=auto eol=crlf"}, "eol": {"false", "* eol=crlf"},
		"binary": {"true", "* binary"}, "filter": {"true", "notes/* filter=upper"}, "ident": {"false", "notes/* ident"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := seeded(t)
			repo.Write("notes/tracked", "committed with\r\n")
			repo.Commit("before the settings")
			repo.Write(".git/info/attributes", c.attributes)
			repo.Write(".git/config", repo.Read(".git/config")+
				"[core]\nsafecrlf = true\nautocrlf = "+c.autocrlf+"\n[filter \"upper\"]\nclean = tr a-z A-Z\nsmudge = cat\n")
			steps := []string{"tracked+more"}
			for i, content := range contents {
				steps = append(steps, "f"+string(rune('0'+i))+"="+content)
			}
			mustApply(t, repo, steps...)
			equal(t, "working file", repo.Read("notes/f2"), contents[2])
			equal(t, "tree", repo.Git("rev-parse", "HEAD^{tree}"), repo.Git("write-tree"))
			equal(t, "warnings", len(mustApply(t, repo, "f1+again").Warnings), 0)
			equal(t, "tree", repo.Git("rev-parse", "HEAD^{tree}"), repo.Git("write-tree"))

			runChild(t, withGit(t, repo, beforeRefsLock("true")), "apply", "f1+never")
			mustApply(t, repo)
			equal(t, "after recovery", repo.Read("notes/f1")+repo.Git("diff", "--cached"), "crlf\r\nagain\r\n")
		})
	}
}

func TestFilteredFileNeedsACheckout(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	repo.Git("config", "filter.upper.clean", "tr a-z A-Z")
	repo.Write(".git/info/attributes", "notes/* filter=upper")
	repo.Git("branch", "side")
	store := open(t, repo)
	_, err := write.Update(t.Context(), store, onBranch(t, store, "side", "a+more"))
	wantFault(t, err, fault.Conflict, "filter")
	_, err = write.Update(t.Context(), store, onBranch(t, store, "side", "c=secret"))
	must(t, err)
	equal(t, "new file", repo.Git("cat-file", "blob", "side:notes/c"), "SECRET")
}

func TestSSHSigning(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	key := repo.SignWithSSH()
	exercise(t, repo)
	equal(t, "signatures", repo.Git("log", "-2", "--format=%G?"), "G\nG")

	must(t, os.Remove(key))
	refused(t, repo, fault.Internal, "commit.gpgSign", "a+never")
}

func TestUsersHooksDoNotRun(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	repo.Git("config", "core.hooksPath", ".git")
	for _, hook := range []string{"pre-commit", "commit-msg", "post-commit", "reference-transaction", "post-index-change"} {
		writeScript(t, repo.Path(".git/"+hook), "#!/bin/sh\ntouch ran; exit 1\n")
	}
	mustApply(t, repo, "a+more", "@a")
	equal(t, "status", status(repo), "")
	equal(t, "the setting", open(t, repo).Config("core.hooksPath"), ".git")
}

func TestPermissionsAreKept(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	must(t, os.Chmod(repo.Path("notes/a"), 0o700))
	mustApply(t, repo, "a+more")
	info, err := os.Stat(repo.Path("notes/a"))
	must(t, err)
	equal(t, "mode", info.Mode(), 0o700)
	equal(t, "status", status(repo), "")
}

func TestReadsWriteNothing(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	repo.Git("gc", "-q")
	past := time.Now().Add(-time.Hour)
	must(t, filepath.WalkDir(repo.Dir, func(path string, _ os.DirEntry, _ error) error { return os.Chtimes(path, past, past) }))
	mustChild(t, repo, "report")
	store := open(t, repo)
	_, err := store.Changes(t.Context(), "", "HEAD", "notes")
	must(t, err)
	equal(t, "interrupted", write.Interrupted(store), false)
	equal(t, "files written", repo.Run("find", ".", "-newer", "src/code").Stdout, "")
}

func TestOrdinaryReadsStartTwoProcesses(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	mustChild(t, withGit(t, repo, "[ $n -le 2 ] || exit 99"), "report")
}
