package shared

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"gittasks/gitstore"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// ClearAction is the action of a commit that removes from a code branch the task changes which the backlog has taken in.
const ClearAction = "clear"

// Pending is the task changes on a code branch that the backlog has not taken in.
type Pending struct {
	// Base is the last commit whose tasks it has, or "".
	Base string
	// Committed holds what has changed since, and Uncommitted the paths that the worktree has changed again.
	Committed   []gitstore.FileChange
	Uncommitted []string
}

// Paths gives each changed path once, in order.
func (p Pending) Paths() []string {
	paths := slices.Clone(p.Uncommitted)
	for _, change := range p.Committed {
		paths = append(paths, change.Path)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// PendingAt finds what a code branch holds for the backlog, whose tip is "" if it has yet to be made.
// A branch that was cut before sharing has a whole store. A later one has only files that were dropped in.
func (b *Backend) PendingAt(ctx context.Context, place gitstore.Place, backlog string) (p Pending, err error) {
	if related, err := b.Repo.MergeBase(ctx, place.Commit, backlog); err != nil || related != "" {
		return p, err // It is the backlog, or a pull request against it.
	}
	whole := SettingsAt(ctx, b.Repo, place).Shared == ""
	if backlog != "" {
		if p.Base, err = b.lastTaken(ctx, place, backlog, whole); err != nil {
			return p, err
		}
	}
	if p.Committed, err = b.Repo.Changes(ctx, p.Base, place.Commit, task.Dir); err != nil {
		return p, err
	}
	if place.Worktree != "" {
		err = b.Repo.InWorktree(ctx, place.Worktree, func(there *gitstore.Repo) (err error) {
			p.Uncommitted, err = there.Uncommitted(ctx, task.Dir)
			return err
		})
	}
	p.Committed = slices.DeleteFunc(p.Committed, func(c gitstore.FileChange) bool {
		return task.Housekeeping(c.Path) || !whole && (c.New == "" || c.Path == task.ConfigPath)
	})
	p.Uncommitted = slices.DeleteFunc(p.Uncommitted, func(file string) bool {
		if task.Housekeeping(file) || !whole && file == task.ConfigPath {
			return true
		}
		// An untracked file of an unknown kind may be anything, and is not for us to publish.
		tracked, _ := b.Repo.Has(ctx, place.Commit, file)
		return !tracked && task.Locate(file).Kind == task.OtherFile && file != task.ConfigPath && file != task.AttributesPath
	})
	return p, err
}

// lastTaken gives the latest commit in a branch's history whose tasks the backlog has.
func (b *Backend) lastTaken(ctx context.Context, place gitstore.Place, backlog string, whole bool) (string, error) {
	marks, err := b.Repo.Snapshot(gitstore.Place{Commit: backlog}).Files(ctx, task.TakenDir, nil)
	if err != nil {
		return "", err
	}
	var taken []string
	for _, mark := range marks {
		if name := path.Base(mark.Path); len(name) == len(backlog) && strings.Trim(name, "0123456789abcdef") == "" {
			taken = append(taken, name)
		}
	}
	// What a branch has from the default branch is not its own. That is taken from the default branch's commits, which have no name.
	if whole && (place.Branch != "" || place.Worktree != "") {
		tips, err := SharedTips(ctx, b.Repo)
		if err != nil {
			return "", err
		}
		taken = append(taken, tips...)
	}
	base, err := b.Repo.LatestShared(ctx, place.Commit, taken)
	if err != nil || !whole || base == place.Commit {
		return base, err
	}
	if base == "" && len(taken) > 0 {
		return "", fault.New(fault.NotFound, "this branch has tasks, but no commit in common with the branch that was shared").
			Remedy("In a shallow clone, get the rest of the history: git fetch --unshallow")
	}
	// Clearing a branch undoes its changes there, and not in the backlog.
	for commit, err := range b.Repo.ChangesSince(ctx, base, place.Commit, nil) {
		if _, trailers, _ := strings.Cut(commit.Message, "\n\n"); err != nil || strings.HasPrefix(trailers, "Task-Action: "+ClearAction+"\n") {
			return commit.Hash, err
		}
	}
	return base, nil
}

// HoldsTasks reports whether a code branch has any task, list or comment. It runs no git in a checkout.
func (b *Backend) HoldsTasks(ctx context.Context, place gitstore.Place) bool {
	files, _ := b.Repo.Snapshot(place).Files(ctx, task.Dir, func(dir string) bool { return dir == task.DoneDir })
	return slices.ContainsFunc(files, func(f gitstore.File) bool {
		return f.Path != task.ConfigPath && !strings.HasPrefix(path.Base(f.Path), ".")
	})
}

// pendingWarnings says that the code branch holds task changes, which no read shows.
func (b *Backend) pendingWarnings(ctx context.Context, work, backlog gitstore.Place) []string {
	if work.Branch == backlog.Branch || work.Worktree == "" || !b.HoldsTasks(ctx, work) {
		return nil
	}
	pending, err := b.PendingAt(ctx, work, backlog.Commit)
	if err != nil {
		return []string{"the task files on this branch cannot be compared with the shared backlog: " + Explain(err)}
	}
	paths := pending.Paths()
	if len(paths) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("this branch has task changes that the shared backlog lacks, in %s; `git tasks sync` carries them over", task.Few(paths))}
}

// Explain puts an error and its remedies on one line.
func Explain(err error) string {
	text := err.Error()
	for _, remedy := range fault.From(err).Remediation {
		text = strings.TrimSuffix(text, ".") + ". " + remedy
	}
	return text
}
