package rewrite

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"gittasks/gitstore"
	"gittasks/gitstore/gitcmd"
	"gittasks/gitstore/internal/fspath"
	"gittasks/gitstore/precommit"
	"gittasks/gitstore/write"
	"gittasks/internal/fault"
)

// AddWorktree checks a branch out in a folder of its own, making the branch at
// a commit if there is none. It does nothing if that is so already.
func AddWorktree(ctx context.Context, repo *gitstore.Repo, dir, branch, commit string) error {
	return write.Do(ctx, repo, func(lock *write.Lock) error {
		place, found, err := repo.Branch(ctx, branch)
		switch {
		case err != nil || place.Worktree != "" && fspath.Same(place.Worktree, dir):
			return err
		case place.Worktree != "":
			return fault.New(fault.GitBusy, "the branch %s is checked out in %s", branch, place.Worktree).Remedy("Switch to another branch there.")
		case fspath.Exists(filepath.Join(dir, ".git")):
			return leftBranch(dir, branch)
		}
		if !found {
			if err := lock.MoveRefs(ctx, "branch: Created from "+commit, write.Move{Name: gitstore.Place{Branch: branch}.Ref(), New: commit}); err != nil {
				return err
			}
		}
		// The force is for a folder that was deleted behind git's back.
		return lock.Git("worktree", "add", "--quiet", "--force", dir, branch).Run(ctx)
	})
}

// RemoveWorktree removes a linked worktree, whatever it holds. Its branch stays.
func RemoveWorktree(ctx context.Context, repo *gitstore.Repo, dir string) error {
	return write.Do(ctx, repo, func(lock *write.Lock) error {
		if err := lock.Git("worktree", "remove", "--force", dir).Run(ctx); fspath.Exists(dir) {
			return err
		}
		return nil
	})
}

// DeleteBranch deletes a branch if it is still at its Commit.
func DeleteBranch(ctx context.Context, repo *gitstore.Repo, place gitstore.Place) error {
	return write.Do(ctx, repo, func(lock *write.Lock) error {
		return lock.MoveRefs(ctx, "delete", write.Move{Name: place.Ref(), Old: place.Commit})
	})
}

// CheckIdleOn refuses unless the checkout is on a branch ("" for none), with
// no merge or the like under way.
func CheckIdleOn(ctx context.Context, repo *gitstore.Repo, branch string) error {
	if err := repo.CheckIdle(ctx); err != nil {
		return err
	}
	head, err := repo.Head(ctx)
	if err == nil && head.Branch != branch {
		return leftBranch(repo.Root(), branch)
	}
	return err
}

func leftBranch(dir, branch string) error {
	if branch == "" {
		return fault.New(fault.GitBusy, "a branch has been checked out in %s", dir)
	}
	return fault.New(fault.GitBusy, "%s is no longer on the branch %s", dir, branch).Remedy("Go back with: git switch %s", gitcmd.ShellWord(branch))
}

// Uncommitted lists the files below dir that a place's worktree has changed or added.
func Uncommitted(ctx context.Context, repo *gitstore.Repo, place gitstore.Place, dir string) (paths []string, err error) {
	if place.Worktree == "" {
		return nil, nil
	}
	// The lock hides what a change has written and is about to commit.
	err = write.Do(ctx, repo, func(lock *write.Lock) error {
		return lock.In(ctx, place.Worktree, func(there *write.Lock) (err error) {
			paths, err = there.Repo().Uncommitted(ctx, dir)
			return err
		})
	})
	return paths, err
}

var errUnchecked = errors.New("the staged files await the pre-commit hook")

// CommitAll commits on a branch everything in the checkout that is not ignored,
// if there is anything and the repository's pre-commit hook accepts it. It is
// for a worktree that no person is using.
func CommitAll(ctx context.Context, repo *gitstore.Repo, branch, message string) error {
	return commitCheckout(ctx, repo, branch, message, nil)
}

// CommitFiles is CommitAll for some files of a person's checkout. What is staged for other files
// stays staged and is not committed. If the commit fails, the files are left unstaged.
func CommitFiles(ctx context.Context, repo *gitstore.Repo, branch, message string, paths []string) error {
	err := commitCheckout(ctx, repo, branch, message, paths)
	if fault.Is(err, fault.GitBusy) || err == nil {
		return err
	}
	// The first error is the one that matters.
	_ = write.Do(ctx, repo, func(lock *write.Lock) error { return gitOnFiles(lock, paths, "reset", "--quiet").Run(ctx) })
	return err
}

// gitOnFiles limits a git command to some files, or to none in particular if paths is nil.
func gitOnFiles(lock *write.Lock, paths []string, args ...string) *gitcmd.Command {
	if paths == nil {
		return lock.Git(args...)
	}
	return lock.Git(append(args, "--pathspec-from-file=-", "--pathspec-file-nul")...).WithPaths().WithRecords(paths)
}

func commitCheckout(ctx context.Context, repo *gitstore.Repo, branch, message string, paths []string) error {
	var passed, staged []gitstore.TreeFile
	for range 3 {
		var head gitstore.Place
		err := write.Do(ctx, repo, func(lock *write.Lock) (err error) {
			if head, err = repo.Head(ctx); err != nil {
				return err
			}
			if err := cmp.Or(lock.CheckMovable(ctx, head), CheckIdleOn(ctx, repo, branch)); err != nil {
				return err
			}
			if err := gitOnFiles(lock, paths, "add", "--all").Run(ctx); err != nil {
				return err
			}
			staged, err = repo.StagedFiles(ctx)
			staged = slices.DeleteFunc(staged, func(file gitstore.TreeFile) bool { return paths != nil && !slices.Contains(paths, file.Path) })
			if err != nil || len(staged) == 0 {
				return err
			}
			if precommit.Exists(repo) && !slices.Equal(staged, passed) {
				return errUnchecked
			}
			return gitOnFiles(lock, paths, "commit", "--quiet", "--message="+message).WithConfig("gc.auto=0", "maintenance.auto=false").Run(ctx)
		})
		if !errors.Is(err, errUnchecked) {
			return err
		}
		if err := precommit.Run(ctx, repo, head.Commit, staged); err != nil {
			return err
		}
		passed = staged
	}
	return fault.New(fault.GitBusy, "the files in %s keep changing, so they were not committed", repo.Root()).
		Remedy("End the program that changes them, and try again.")
}
