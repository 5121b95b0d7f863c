package rescue

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"gittasks/gitstore"
	"gittasks/gitstore/rewrite"
	"gittasks/internal/config"
	"gittasks/internal/task"
)

const branchPrefix = "refs/heads/"

// branches reads what the local and remote-tracking branches and the detached
// checkouts hold. Its methods keep their first failure in err.
type branches struct {
	ctx     context.Context
	repo    *gitstore.Repo
	here    gitstore.Place
	oneHome bool
	err     error

	tips      []string          // their commits, sorted
	names     map[string]string // a name for each tip
	worktrees []gitstore.Worktree
	homes     map[string]gitstore.Place
	closed    map[string]bool

	files map[string]map[string]gitstore.File // by commit and subject
	parts map[gitstore.File]map[task.Part]string
}

// branches must be called after the copies are listed, or a change made in
// between would look lost.
func (c Copies) branches(ctx context.Context, here gitstore.Place) *branches {
	b := &branches{ctx: ctx, repo: c.Repo, here: here, oneHome: c.OneHome, closed: map[string]bool{}, names: map[string]string{}, homes: map[string]gitstore.Place{"": {}},
		files: map[string]map[string]gitstore.File{}, parts: map[gitstore.File]map[task.Part]string{}}
	worktrees, err := c.Repo.Worktrees(ctx)
	b.fail(err)
	for _, worktree := range worktrees {
		if b.worktrees = append(b.worktrees, worktree); worktree.Branch == "" {
			head, err := c.Repo.HeadAt(ctx, worktree.Dir)
			b.fail(err)
			b.names[head.Commit] = worktree.Dir
		}
	}
	refs, err := c.Repo.Refs(ctx, branchPrefix, "refs/remotes/")
	b.fail(err)
	for _, ref := range slices.Backward(refs) {
		branch, local := strings.CutPrefix(ref.Name, branchPrefix)
		if b.names[ref.Hash] = strings.TrimPrefix(branch, "refs/remotes/"); local {
			b.homes[branch] = gitstore.Place{Branch: branch, Commit: ref.Hash}
		}
	}
	delete(b.names, "")
	b.tips = slices.Sorted(maps.Keys(b.names))
	return b
}

func (b *branches) fail(err error) { b.err = cmp.Or(b.err, err) }

// home follows a branch through renames. It is zero if the branch is gone.
func (b *branches) home(branch string) gitstore.Place {
	if b.oneHome || b.isClosedBacklog(branch) {
		branch = b.here.Branch
	}
	home, known := b.homes[branch]
	if !known {
		renamed, _, err := b.repo.RenamedTo(b.ctx, branch)
		b.fail(err)
		home = b.homes[renamed]
		b.homes[branch] = home
	}
	return home
}

// isClosedBacklog reports whether a branch was a shared backlog, whose changes now belong with the code.
func (b *branches) isClosedBacklog(branch string) bool {
	closed, known := b.closed[branch]
	if !known {
		data, _ := b.repo.Snapshot(gitstore.Place{Commit: b.homes[branch].Commit}).Read(b.ctx, task.ConfigPath, task.MaxFileBytes)
		settings, _, _ := config.Parse(data)
		closed, b.closed[branch] = settings.Closed, settings.Closed
	}
	return closed
}

func (b *branches) living(branch string) bool { return b.home(branch).Commit != "" }

// target is the tip that ought to have a fact: its own branch's, or else this one's.
func (b *branches) target(f *fact) string { return cmp.Or(b.home(f.Branch).Commit, b.here.Commit) }

// file finds a subject in a commit. It is zero if there is none.
func (b *branches) file(commit, subject string) gitstore.File {
	if b.files[commit] == nil {
		files, err := b.repo.Snapshot(gitstore.Place{Commit: commit}).Files(b.ctx, task.Dir, nil)
		b.fail(err)
		b.files[commit] = make(map[string]gitstore.File, len(files))
		for _, file := range files {
			b.files[commit][subjectOf(file.Path)] = file
		}
	}
	return b.files[commit][subject]
}

func (b *branches) value(file gitstore.File, part task.Part) string {
	if file.Path == "" {
		return ""
	}
	if part == existsPart {
		return "yes"
	}
	if b.parts[file] == nil {
		b.parts[file] = Version{file.Path, string(b.blob(file.Stamp.Blob))}.parts()
	}
	return b.parts[file][part]
}

func (b *branches) blob(hash string) []byte {
	blobs, err := b.repo.Blobs(b.ctx, hash)
	if b.fail(err); err != nil {
		return nil
	}
	return blobs[0]
}

// holder gives the fact's target, or else one of the tips, if it has the fact.
// What belongs to a task that the target has deleted counts as being there.
func (b *branches) holder(f *fact, tips []string) string {
	has := func(tip string) bool {
		file := b.file(tip, f.Subject)
		return (file.Path != "" || f.Part == existsPart) && b.value(file, f.Part) == f.Value
	}
	target := b.target(f)
	if has(target) || f.Part != pathPart && (Version{Path: b.file(target, ownerOf(f.Subject)).Path}).Deleted() {
		return target
	}
	if i := slices.IndexFunc(tips, has); i >= 0 {
		return tips[i]
	}
	return ""
}

// anywhere names a branch that has a subject, or gives "".
func (b *branches) anywhere(subject string) string {
	for _, tip := range b.tips {
		if b.file(tip, subject).Path != "" {
			return b.names[tip]
		}
	}
	return ""
}

// formerTips gives the commits at which a checkout left a branch or began to squash it. Those that
// a reset threw away are not among them, since nobody stands by what they did.
func (b *branches) formerTips() (tips []string) {
	for _, worktree := range b.worktrees {
		// A worktree whose folder is gone has nothing to add.
		_ = b.repo.InWorktree(b.ctx, worktree.Dir, func(there *gitstore.Repo) error {
			moves, err := there.Reflog(b.ctx, "HEAD")
			for i := 1; i < len(moves); i++ {
				how, _, _ := strings.Cut(moves[i].Message, ": ")
				recommitted := how == "reset" && i+1 < len(moves) && strings.HasPrefix(moves[i+1].Message, "commit: ")
				if how == "checkout" || strings.HasSuffix(how, "(start)") || recommitted && rewrite.SameTree(b.ctx, there, moves[i-1].Commit, moves[i+1].Commit) {
					tips = append(tips, moves[i-1].Commit)
				}
			}
			return err
		})
	}
	return tips
}

func (b *branches) dropped(commits, tips []string) (dropped map[string]bool, pruned bool) {
	slices.Sort(commits)
	dropped, pruned, err := b.repo.Dropped(b.ctx, slices.Compact(commits), tips)
	b.fail(err)
	return dropped, pruned
}
