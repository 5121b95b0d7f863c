//go:build unix

package gitstore_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"gittasks/gitstore/write"
	"gittasks/internal/testrepo"
)

var kills = flag.Int("kills", 12, "how often TestKilledAtRandom kills a writer")

// withGit puts a shell script in front of git. In it, $real is git itself, $n
// numbers the calls, and "first NAME" succeeds for the first call of that
// subcommand. If the script does not exit, git runs afterwards.
func withGit(t *testing.T, repo *testrepo.Repo, script string) *testrepo.Repo {
	t.Helper()
	dir := testrepo.TempDir(t)
	wrapper := fmt.Sprintf(`#!/bin/sh
real='%s' here='%s' args=" $* " n=1
until mkdir "$here/$n" 2>/dev/null; do n=$((n+1)); done
first() { case "$args" in *" $1 "*) mkdir "$here/$1" 2>/dev/null;; *) false;; esac; }
%s
exec "$real" "$@"
`, testrepo.Program(t, "git"), dir, script)
	writeScript(t, filepath.Join(dir, "git"), wrapper)
	return repo.With("PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH"))
}

// writeScript holds off forks, since a child that inherits the open file makes it busy.
func writeScript(t *testing.T, path, text string) {
	t.Helper()
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	must(t, os.WriteFile(path, []byte(text), 0o755))
}

const killWriter = `kill -9 $PPID; exit 1`

// beforeRefsLock is a script for withGit that acts when a change is prepared aside, and then kills the writer.
func beforeRefsLock(action string) string {
	return `if first update-ref; then head -c1 >/dev/null; ` + action + `; ` + killWriter + `; fi`
}

// beforeRefsMove is a script for withGit that acts when a change's files and
// index are in place and its refs have not moved. It locks no ref meanwhile.
func beforeRefsMove(action string) string {
	return `if first update-ref; then
	printf 'prepare: ok\n'
	sed -zu '/^commit$/q' >"$here/input"
	{ ` + action + `; } </dev/null >&2
	exec "$real" "$@" <"$here/input"
fi`
}

// crashSteps touch a hand-edited file, move one, add one and take a ref.
func crashSteps() []string { return []string{"apply", "a+ours", "b-", "gone/b=b\n", "c=new\n", "@a"} }

func crashRepo(t *testing.T) *testrepo.Repo {
	t.Helper()
	repo := seeded(t)
	repo.Write("notes/a", "by hand\n")
	repo.Write("src/code", "staged\n")
	repo.Git("add", "src/code")
	return repo
}

// wantWholeOrNothing recovers from crashSteps, and reports whether the change was made.
func wantWholeOrNothing(t *testing.T, repo *testrepo.Repo) bool {
	t.Helper()
	mustApply(t, repo)
	got := repo.Read("notes/a") + "|" + status(repo) + "|" + repo.Git("ls-tree", "-r", "--name-only", "HEAD", "notes") +
		"|" + repo.Git("for-each-ref", "--format=%(refname)", "refs/claims")
	const (
		whole   = "by hand\nours\n|M  src/code|notes/a\nnotes/c\nnotes/gone/b|refs/claims/a"
		nothing = "by hand\n| M notes/a\nM  src/code|notes/a\nnotes/b|"
	)
	if got != whole && got != nothing {
		t.Errorf("half a change: %q", got)
	}
	equal(t, "interrupted", write.Interrupted(open(t, repo)), false)
	wantSound(t, repo)
	return got == whole
}

func TestKilledAtEveryCallOfGit(t *testing.T) {
	t.Parallel()
	killed := 0
	// The first call only opens the repository.
	for call := 2; ; call++ {
		repo := crashRepo(t)
		out := runChild(t, withGit(t, repo, fmt.Sprintf(`[ $n != %d ] || { %s; }`, call, killWriter)), crashSteps()...)
		whole := wantWholeOrNothing(t, repo)
		if out.Code >= 0 {
			equal(t, "a run that was not killed", fmt.Sprint(out.Code, whole, out.Stderr), "0 true")
			break
		}
		killed++
	}
	if killed < 5 {
		t.Errorf("only %d calls were reached", killed)
	}
}

func TestRecoveryWaitsForAGitThatOutlivedTheWriter(t *testing.T) {
	t.Parallel()
	repo := crashRepo(t)
	runChild(t, withGit(t, repo, beforeRefsMove("kill -9 $PPID; trap '' PIPE; sleep 0.2; "+`"$real" "$@" <"$here/input" >/dev/null; exit`)), crashSteps()...)
	equal(t, "made", wantWholeOrNothing(t, repo), true)
}

func TestOurOwnIndexLockIsRemovedAfterAKill(t *testing.T) {
	t.Parallel()
	repo := crashRepo(t)
	runChild(t, withGit(t, repo, beforeRefsLock("ln .git/tasks/aside/index .git/index.lock")), crashSteps()...)
	equal(t, "made", wantWholeOrNothing(t, repo), false)
	repo.Git("commit", "-qm", "mine")
}

func TestKilledAtRandom(t *testing.T) {
	t.Parallel()
	repo, random := seeded(t), rand.New(rand.NewPCG(1, 2))
	var span time.Duration
	made, interrupted := 0, 0
	for i := range *kills + 1 {
		steps := []string{"apply", fmt.Sprintf("@k%d", i)}
		for file := range 20 {
			steps = append(steps, fmt.Sprintf("f%d+%d", file, i))
		}
		writer := repo.With(childVariable+"=1").Command(self(t), steps...)
		writer.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		start := time.Now()
		must(t, writer.Start())
		if i > 0 {
			time.Sleep(time.Duration(random.Int64N(int64(span))))
			_ = syscall.Kill(-writer.Process.Pid, syscall.SIGKILL)
		}
		acknowledged := writer.Wait() == nil
		if acknowledged {
			span = time.Since(start) * 5 / 4
		}
		if write.Interrupted(open(t, repo)) {
			interrupted++
		}
		mustApply(t, repo)
		whole := repo.Git("for-each-ref", fmt.Sprintf("refs/claims/k%d", i)) != ""
		if whole {
			made++
		} else if acknowledged {
			t.Fatalf("run %d reported success and is lost", i)
		}
		equal(t, "status", status(repo), "")
		for _, file := range []string{"notes/f0", "notes/f19"} {
			equal(t, "lines of "+file, strings.Count(repo.Read(file), "\n"), made)
		}
	}
	equal(t, "commits", repo.Git("rev-list", "--count", "HEAD"), fmt.Sprint(made+1))
	wantSound(t, repo)
	t.Logf("%d kills: %d left a journal, %d changes were made", *kills, interrupted, made-1)
}

func TestRecoveryAfterTheUserCarriedOn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		carryOn func(*testrepo.Repo)
		outcome string
		status  string
		a       string
	}{
		"with only some files written": {func(r *testrepo.Repo) { r.Git("reset", "-q", "notes"); r.Write("notes/b", "b\n") },
			"taken back", " M notes/a\nM  src/code", "by hand\n"},
		"and edited a file": {func(r *testrepo.Repo) { r.Write("notes/a", "later\n") },
			"taken back", " M notes/a\nM  src/code", "later\n"},
		"and committed the index": {func(r *testrepo.Repo) { r.Git("commit", "-qm", "mine") },
			"finished", "", "by hand\nours\n"},
		"and committed the tracked files": {func(r *testrepo.Repo) { r.Git("reset", "-q", "notes"); r.Git("commit", "-qam", "mine") },
			"finished", "", "by hand\nours\n"},
		"and committed something else": {func(r *testrepo.Repo) { r.Git("commit", "-qm", "mine", "src/code") },
			"taken back", " M notes/a", "by hand\n"},
		"on another branch": {func(r *testrepo.Repo) { r.Git("switch", "-qc", "other") },
			"taken back", " M notes/a\nM  src/code", "by hand\n"},
		"and pruned": {func(r *testrepo.Repo) { r.Git("reset", "-q", "notes"); r.Git("gc", "-q", "--prune=now") },
			"taken back", " M notes/a\nM  src/code", "by hand\n"},
		"and moved the repository": {func(r *testrepo.Repo) { _ = os.Rename(r.Dir, r.Dir+"-moved"); r.Dir += "-moved" },
			"taken back", " M notes/a\nM  src/code", "by hand\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := crashRepo(t)
			runChild(t, withGit(t, repo, beforeRefsMove(killWriter)), crashSteps()...)
			for deadline := time.Now().Add(time.Minute); !write.Interrupted(open(t, repo)); time.Sleep(time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatal("the interruption is not reported")
				}
			}
			c.carryOn(repo)
			contains(t, strings.Join(mustApply(t, repo).Warnings, "\n"), "interrupted change was "+c.outcome+": chore: change notes")
			equal(t, "status", status(repo), c.status)
			equal(t, "file", repo.Read("notes/a"), c.a)
			equal(t, "claimed", repo.Git("for-each-ref", "refs/claims") != "", c.outcome == "finished")
		})
	}
}

func TestRecoveryFromAnotherWorktree(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	linked, removed := repo.Worktree("linked"), repo.Worktree("removed")
	script := beforeRefsMove(killWriter)

	runChild(t, withGit(t, linked, script), crashSteps()...)
	contains(t, strings.Join(mustApply(t, repo, "b+1").Warnings, "\n"), "taken back")
	equal(t, "status", status(linked), "")

	runChild(t, withGit(t, removed, script), crashSteps()...)
	must(t, os.RemoveAll(removed.Dir))
	contains(t, strings.Join(mustApply(t, repo, "b+2").Warnings, "\n"), "taken back")
	equal(t, "refs", repo.Git("for-each-ref", "refs/claims")+repo.Git("rev-list", "--count", "removed"), "1")
}

func TestCancellingDoesNotStopAWriteThatHasBegun(t *testing.T) {
	t.Parallel()
	for script, whole := range map[string]bool{
		"! first update-index || kill -INT $PPID": false, beforeRefsMove("kill -INT $PPID; sleep 0.1"): true,
	} {
		repo := crashRepo(t)
		out := runChild(t, withGit(t, repo, script), crashSteps()...)
		equal(t, "succeeded", out.Code == 0, whole)
		equal(t, "interrupted", write.Interrupted(open(t, repo)), false)
		equal(t, "made", wantWholeOrNothing(t, repo), whole)
	}
}

// A limit on file sizes fails writes as a full disk does. The padding decides
// which write is the first to be too large.
func TestNoRoomToWrite(t *testing.T) {
	t.Parallel()
	noise := make([]byte, 30_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for name, c := range map[string]struct {
		pad  func(*testrepo.Repo)
		step string
	}{
		"object":       {step: fmt.Sprintf("z=%x", noise)},
		"journal":      {pad: func(r *testrepo.Repo) { r.Write("notes/z", strings.Repeat("z", 60_000)) }, step: "z=short"},
		"working file": {step: "z=" + strings.Repeat("z", 60_000)},
		"index": {pad: func(r *testrepo.Repo) {
			for i := range 100 {
				r.Write(fmt.Sprint("src/", strings.Repeat("n", 200), i), "")
			}
			r.Git("add", "src")
		}},
		"reflog": {pad: func(r *testrepo.Repo) {
			r.Write(".git/logs/refs/heads/main", strings.Repeat(r.Read(".git/logs/HEAD"), 200))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo, steps := crashRepo(t), crashSteps()
			if c.pad != nil {
				c.pad(repo)
			}
			if c.step != "" {
				steps = append(steps, c.step)
			}
			before := state(repo)
			out := withGit(t, repo, "trap '' XFSZ").With(childVariable+"=1").
				Run("sh", append([]string{"-c", `ulimit -f 16; exec "$0" "$@"`, self(t)}, steps...)...)
			contains(t, out.Stderr, "LIMIT there is no room")
			equal(t, "state", state(repo), before)
			mustChild(t, repo, steps...)
			wantSound(t, repo)
		})
	}
}
