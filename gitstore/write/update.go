// Package write commits changes to a repository that the user is working in.
// docs/safety.md describes the protocol. There are two writers:
//
//   - The ref writer, in refwriter.go, is for a branch that no worktree has. It
//     makes objects and moves refs by compare-and-swap, so there is nothing to recover.
//   - The checkout writer, in checkout.go, also replaces files and the index. It
//     keeps a journal, and decide.go says what to do with one that is left.
//
// Both need the Lock. Whatever has to be waited for is returned as an obstacle,
// and is waited for after the lock is released.
package write

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"gittasks/gitstore"
	"gittasks/gitstore/gitcmd"
	"gittasks/gitstore/internal/fspath"
	"gittasks/gitstore/precommit"
	"gittasks/internal/fault"
)

// Plan reads whatever a change relies on, afresh, and returns the change. It
// runs under the lock and may run several times. Only its last run counts.
type Plan func() (gitstore.Change, error)

// Update commits a plan's change, and returns once that is on disk and no git
// command that overlapped it can still take it away. Once the change is
// visible, cancelling ctx no longer stops it.
func Update(ctx context.Context, repo *gitstore.Repo, plan Plan) (gitstore.Result, error) {
	return (&update{repo: repo, plan: plan, waiter: newWaiter(gitcmd.Patience)}).run(ctx)
}

// Rehearse gives the refusal that Update would meet now, and commits nothing.
func Rehearse(ctx context.Context, repo *gitstore.Repo, plan Plan) error {
	_, err := (&update{repo: repo, plan: plan, waiter: newWaiter(gitcmd.Patience), rehearsal: true}).run(ctx)
	return err
}

// update is the state of one call of Update, across its attempts.
type update struct {
	repo      *gitstore.Repo
	plan      Plan
	waiter    *waiter
	rehearsal bool

	recovered  []string                   // warnings about interrupted changes
	passedHook map[gitstore.TreeFile]bool // hand edits that the pre-commit hook has accepted
	looseBytes int64
	reread     bool
}

// outcome is what an attempt wrote.
type outcome struct {
	gitstore.Result
	// doubt is set when one of the user's git commands may have undone it.
	doubt *doubt
}

func (u *update) run(ctx context.Context) (gitstore.Result, error) {
	if err := u.repo.CheckOutsideCommit(ctx); err != nil {
		return gitstore.Result{}, err
	}
	u.passedHook = map[gitstore.TreeFile]bool{}
	for {
		var written outcome
		err := withLock(ctx, u.repo, func(lock *Lock) (err error) {
			written, err = u.attempt(ctx, lock)
			return err
		})
		if err == nil && written.doubt != nil {
			err = u.confirm(ctx, &written)
		}
		if err == nil {
			PackWhenDue(ctx, u.repo, u.looseBytes)
			written.Warnings = append(u.recovered, written.Warnings...)
			return written.Result, nil
		}
		if edits, ok := errors.AsType[*uncheckedHandEdits](err); ok {
			err = u.checkHandEdits(ctx, edits)
		} else {
			err = u.waiter.getPast(ctx, err)
		}
		if err != nil {
			return gitstore.Result{Warnings: u.recovered}, err
		}
	}
}

// attempt recovers interrupted changes, runs the plan once, and hands its change to a writer.
func (u *update) attempt(ctx context.Context, lock *Lock) (written outcome, err error) {
	warnings, err := lock.Recover(ctx)
	if u.recovered = append(u.recovered, warnings...); err != nil {
		return written, err
	}
	change, err := u.plan()
	if err == nil {
		change, err = normalised(change)
	}
	if err != nil || len(change.Edits) == 0 {
		// A plan that read files in the middle of a git switch may have refused, or found nothing to do, by mistake.
		if err := cmp.Or(checkFilesAtRest(cmp.Or(change.Place.Worktree, u.repo.Root())), u.doubtOnce(err)); err != nil {
			return written, err
		}
	}
	allowFourThreads()
	if change.Place.Worktree == "" || change.NewBranch || change.Ref != "" || len(change.Edits) == 0 {
		written.Result, err = u.writeRefs(ctx, lock, change)
		return written, err
	}
	err = lock.In(ctx, change.Place.Worktree, func(lock *Lock) (err error) {
		written, err = u.writeCheckout(ctx, lock, change)
		return err
	})
	return written, err
}

// doubtOnce asks for another attempt the first time that a plan finds a file broken or missing. A git
// command may have been rewriting it, and have ended before we looked for one.
func (u *update) doubtOnce(err error) error {
	if u.reread || !fault.Is(err, fault.BrokenFile) && !fault.Is(err, fault.NotFound) {
		return err
	}
	u.reread = true
	return LostRace("a file was broken or missing")
}

// uncheckedHandEdits asks for the repository's pre-commit hook to be run, which must not happen under the lock.
type uncheckedHandEdits struct {
	worktree, base string
	files          []gitstore.TreeFile
}

func (*uncheckedHandEdits) Error() string { return "hand edits await the pre-commit hook" }

func (u *update) checkHandEdits(ctx context.Context, edits *uncheckedHandEdits) error {
	for _, file := range edits.files {
		u.passedHook[file] = true // A refusal ends the update.
	}
	return u.repo.InWorktree(ctx, edits.worktree, func(there *gitstore.Repo) error {
		return precommit.Run(ctx, there, edits.base, edits.files)
	})
}

// normalised checks a change, and returns it with only the edits that change something, sorted by path.
func normalised(c gitstore.Change) (gitstore.Change, error) {
	c.Dir = fspath.CleanDir(c.Dir)
	c.HandEditMessage = cmp.Or(c.HandEditMessage, "Record edits made by hand")
	c.Edits = slices.DeleteFunc(slices.Clone(c.Edits), func(e gitstore.Edit) bool { return sameContent(e.Old, e.New) })
	slices.SortFunc(c.Edits, func(a, b gitstore.Edit) int { return strings.Compare(a.Path, b.Path) })
	for i, edit := range c.Edits {
		if err := fspath.Check(edit.Path); err != nil {
			return c, err
		}
		if i > 0 && edit.Path == c.Edits[i-1].Path {
			return c, fault.New(fault.Internal, "one change edits %s twice", edit.Path)
		}
	}
	refs := c.Refs
	if c.Ref != "" {
		refs = append([]gitstore.RefEdit{{Name: c.Ref}}, refs...)
	}
	for _, ref := range refs {
		if !gitstore.ValidRefName(ref.Name) || strings.HasPrefix(ref.Name, "refs/heads/") {
			return c, fault.New(fault.Invalid, "%q cannot be used as the name of a ref", ref.Name)
		}
	}
	if (c.NewBranch || c.Place.Branch != "") && !gitstore.ValidBranchName(c.Place.Branch) {
		return c, fault.New(fault.Invalid, "git does not allow a branch named %q", c.Place.Branch).
			Remedy("Use letters, digits, '-', '_' and '/'.")
	}
	return c, nil
}

// sameContent tells an absent file, nil, from an empty one.
func sameContent(a, b []byte) bool { return (a == nil) == (b == nil) && string(a) == string(b) }

func editedPaths(edits []gitstore.Edit) []string {
	paths := make([]string, len(edits))
	for i, edit := range edits {
		paths[i] = edit.Path
	}
	return paths
}
