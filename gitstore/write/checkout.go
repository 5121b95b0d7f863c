package write

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"gittasks/gitstore"
	"gittasks/gitstore/internal/fspath"
	"gittasks/gitstore/precommit"
	"gittasks/gitstore/running"
	"gittasks/internal/atomicfile"
)

// checkoutWrite is one attempt of the checkout writer. All that is slow happens
// aside, where the user's git cannot see it. The change then appears in three
// quick steps: files, index, refs. In that order a commit of the user's can
// take our files early, but cannot revert them.
type checkoutWrite struct {
	lock  *Lock
	repo  *gitstore.Repo
	batch *gitstore.Batch
	aside *aside
	intent
	// gapWatch is how long each look may watch for a gap between the user's commands.
	gapWatch time.Duration
	// lookedAt is when the last look found none of them running.
	lookedAt time.Time
}

// Git gives up on a ref's lock after a tenth of a second, and the last look holds one.
const (
	longestGapWatch        = 200 * time.Millisecond
	longestGapWatchHolding = 20 * time.Millisecond
)

// writeCheckout is the checkout writer: it carries out a change to the branch that a worktree has.
func (u *update) writeCheckout(ctx context.Context, lock *Lock, c gitstore.Change) (written outcome, err error) {
	w := &checkoutWrite{lock: lock, repo: lock.repo, batch: lock.repo.NewBatch()}
	if u.waiter.crowded() {
		w.gapWatch = longestGapWatch
	}
	if err := checkReady(w.repo, w.gapWatch); err != nil {
		return written, err
	}
	if w.aside, err = newAside(lock); err != nil {
		return written, err
	}
	defer w.aside.discard()
	defer func() { u.looseBytes += w.batch.LooseBytes }()

	if err := w.inspect(ctx, c); err != nil {
		return written, w.retryIfGitInterfered(ctx, err)
	}
	if err := w.checkHandEditsPassed(ctx, u.passedHook); err != nil || u.rehearsal {
		return written, err
	}
	if len(w.Files) == 0 { // The edits differ from the files only in what git converts.
		c.Edits = nil
		written.Result, err = u.writeRefs(ctx, lock, c)
		return written, err
	}
	held, err := lock.startUpdateRef(ctx, w.Message) // Git starts while we wait for the disk.
	if err != nil {
		return written, err
	}
	defer func() { _ = held.end() }()
	commit, err := w.prepare(ctx, held)
	if err == nil {
		err = w.lastLook(ctx)
	}
	if err != nil {
		w.removeJournal(w.repo)
		return written, w.retryIfGitInterfered(ctx, err)
	}
	written.Result = gitstore.Result{Commit: commit, Committed: true, Warnings: w.warnings()}
	ctx = context.WithoutCancel(ctx)
	if err := w.publish(ctx, held); err != nil {
		written.doubt = &doubt{intent: w.intent, failure: err}
		return written, w.markInDoubt(w.repo)
	}
	written.doubt, err = w.finish(ctx, held, commit)
	return written, err
}

// checkReady is the first look. It spares us work that would be thrown away.
func checkReady(repo *gitstore.Repo, gapWatch time.Duration) error {
	if err := checkNoCommand(commandsIn(repo.Root()), gapWatch); err != nil {
		return err
	}
	// Recovery passes over a checkout while the user's git is at work there.
	if path := journalPath(repo); fspath.Exists(path) || fspath.Exists(path+doubtSuffix) {
		return &raceError{what: "an earlier change was awaiting recovery", byGit: true}
	}
	if path := indexLockPath(repo); fspath.Exists(path) {
		return &lockFileError{path: path}
	}
	return nil
}

// retryIfGitInterfered returns an obstacle in place of err if the user's git has
// been at work since the attempt began, because err may then be about a passing state.
func (w *checkoutWrite) retryIfGitInterfered(ctx context.Context, err error) error {
	if _, busy := err.(*busyError); busy || ctx.Err() != nil { //nolint:errorlint // Obstacles are not wrapped.
		return err
	}
	if busy := checkQuiet(w.Worktree); busy != nil {
		return busy
	}
	if head, _ := w.repo.Head(ctx); head.Commit != w.Tip || !w.aside.indexUntouched() {
		return &raceError{what: "git had changed the checkout", byGit: true}
	}
	return err
}

// checkHandEditsPassed asks for the pre-commit hook to judge the hand edits that this change would commit.
func (w *checkoutWrite) checkHandEditsPassed(ctx context.Context, passed map[gitstore.TreeFile]bool) error {
	edits := w.handEdits()
	if !slices.ContainsFunc(edits, func(file gitstore.TreeFile) bool { return !passed[file] }) || !precommit.Exists(w.repo) {
		return nil
	}
	return cmp.Or(w.batch.Flush(ctx), error(&uncheckedHandEdits{worktree: w.Worktree, base: w.Tip, files: edits}))
}

// prepare puts the commit, the journal, the new files and the new index on disk, and locks the refs.
func (w *checkoutWrite) prepare(ctx context.Context, held *heldRefs) (commit string, err error) {
	var group errgroup.Group
	group.Go(func() (err error) {
		commit, err = w.commitOn(ctx, w.repo, w.batch, w.Tip, w.Files)
		return err
	})
	group.Go(func() error { return w.saveJournal(w.repo) })
	group.Go(func() error { return w.aside.stage(ctx, w.Files) })
	// Git waits only a tenth of a second for a ref's lock, so we take none that a running command may need.
	if err := cmp.Or(group.Wait(), checkNoCommand(commandsIn(w.Worktree), w.gapWatch)); err != nil {
		return "", err
	}
	return commit, held.hold(ctx, append([]Move{{Name: w.Ref, Old: w.Tip, New: commit}}, w.Refs...))
}

// lastLook checks, at a moment when none of the user's git commands is running,
// that the checkout is still as inspect found it. The held refs vouch for the tip.
func (w *checkoutWrite) lastLook(ctx context.Context) error {
	if err := cmp.Or(ctx.Err(), checkNoCommand(commandsIn(w.Worktree), min(w.gapWatch, longestGapWatchHolding))); err != nil {
		return err
	}
	w.lookedAt = time.Now()
	if path := w.firstNotHolding(func(f changedFile) version { return f.Old }); path != "" {
		return LostRace("%s had changed", path)
	}
	return cmp.Or(w.checkHead(ctx), w.aside.checkIndex())
}

// checkHead makes sure that the worktree is on our branch, and that git is not in the middle of something there.
func (w *checkoutWrite) checkHead(ctx context.Context) error {
	head, err := w.repo.Head(ctx)
	if err == nil && head.Ref() != w.Ref {
		return &raceError{what: "another branch had been checked out", byGit: true}
	}
	return cmp.Or(err, w.repo.CheckIdle(ctx))
}

// firstNotHolding names a working file that does not hold one of its versions, or is "".
func (w *checkoutWrite) firstNotHolding(wanted func(changedFile) version) string {
	working := w.repo.Snapshot(gitstore.Place{Worktree: w.Worktree})
	for _, file := range w.Files {
		if content, _, err := working.WorkingFile(file.Path); err != nil || !sameContent(content, wanted(file).content()) {
			return file.Path
		}
	}
	return ""
}

// publish makes the change visible. It only renames files that are already on disk.
func (w *checkoutWrite) publish(ctx context.Context, held *heldRefs) error {
	for _, file := range w.Files {
		if err := w.aside.installFile(file.Path, file.New.Blob == ""); err != nil {
			return err
		}
	}
	if err := w.aside.installIndex(); err != nil {
		return err
	}
	if err := w.checkNoMergeBegan(); err != nil {
		return err
	}
	return held.commit(ctx)
}

// checkNoMergeBegan looks once more if a busy machine has held us up since the last look. A merge or
// a rebase that found the index clean meanwhile builds on the old tip, and would stop midway if that moved.
func (w *checkoutWrite) checkNoMergeBegan() error {
	const quickerThanGitStarts = 3 * time.Millisecond
	if time.Since(w.lookedAt) < quickerThanGitStarts {
		return nil
	}
	return checkNoCommand(func(c running.Command) bool { return c.BuildsOnTip() && c.In(w.Worktree) }, 0)
}

// finish syncs the new names to disk, and ends the write unless there is a doubt.
func (w *checkoutWrite) finish(ctx context.Context, held *heldRefs, commit string) (*doubt, error) {
	overlapping := running.Commands(commandsIn(w.Worktree), 0)
	head, _ := w.repo.Head(ctx)
	intact := head.Ref() == w.Ref && head.Commit == commit && w.aside.indexUntouched() &&
		w.firstNotHolding(func(f changedFile) version { return f.New }) == ""
	if err := atomicfile.Sync(append(held.folders(), w.folders()...)...); err != nil {
		return nil, err
	}
	if len(overlapping) > 0 || !intact {
		return &doubt{intent: w.intent, overlapping: overlapping, commit: commit, gitDir: w.repo.GitDir()}, w.markInDoubt(w.repo)
	}
	w.removeJournal(w.repo)
	w.aside.refreshIfNeeded(ctx)
	return nil, nil
}

// folders lists the worktree's folders in which the change may have made or removed a name.
func (in intent) folders() []string {
	folders := []string{in.Worktree}
	for _, file := range in.Files {
		for dir := fspath.Parent(file.Path); dir != ""; dir = fspath.Parent(dir) {
			folders = append(folders, filepath.Join(in.Worktree, dir))
		}
	}
	return folders
}

func (w *checkoutWrite) warnings() (warnings []string) {
	var paths []string
	for _, file := range w.handEdits() {
		paths = append(paths, file.Path)
	}
	if len(paths) > 0 {
		warnings = append(warnings, fmt.Sprintf("Uncommitted edits to %s were committed first, in a commit of their own.", fspath.Some(paths)))
	}
	if w.Ref == "HEAD" {
		warnings = append(warnings, "HEAD is detached, so this commit is on no branch. Keep it with: git switch -c NAME")
	}
	return append(warnings, identityWarning(w.repo)...)
}
