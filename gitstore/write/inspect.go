package write

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"gittasks/gitstore"
	"gittasks/gitstore/gitcmd"
	"gittasks/internal/fault"
)

// inspection is what the checkout writer reads about a worktree before it writes.
type inspection struct {
	*checkoutWrite
	tree    gitstore.Tree
	index   map[string]gitstore.IndexEntry
	convert converter
	working *gitstore.Snapshot
}

// inspect compares a change with the tip, the index and the working files, and
// fills in the intent. It refuses a change that would lose something of the user's.
// The plan read the working files, which a commit leaves alone, so the tip may have moved since.
func (w *checkoutWrite) inspect(ctx context.Context, c gitstore.Change) (err error) {
	w.intent = newIntent(w.repo.Root(), c)
	w.Refs = blobMoves(w.batch, c.Refs)
	if w.Tip, err = w.repo.RefValue(ctx, "HEAD"); err != nil {
		return err
	}
	if err := w.checkHead(ctx); err != nil {
		return err
	}
	in := &inspection{checkoutWrite: w, working: w.repo.Snapshot(c.Place)}
	paths := editedPaths(c.Edits)
	var group errgroup.Group
	group.Go(func() (err error) { in.index, err = w.repo.Index(ctx, w.aside.indexPath(), paths); return err })
	group.Go(func() (err error) { in.convert, err = newConverter(ctx, w.repo, paths); return err })
	group.Go(func() error { return w.repo.CheckUsableDir(ctx, c.Dir, paths[0]) })
	group.Go(func() (err error) {
		if in.tree, err = w.repo.Tree(ctx, w.Tip); err == nil {
			_, err = in.tree.File(ctx, paths[0]) // Decodes the largest trees meanwhile.
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	w.Files = slices.Grow(w.Files, len(c.Edits))
	for _, edit := range c.Edits {
		if err := in.addEdit(ctx, edit); err != nil {
			return err
		}
	}
	if err := in.addOldNames(ctx, c); err != nil {
		return err
	}
	slices.SortFunc(w.Files, func(a, b changedFile) int { return strings.Compare(a.Path, b.Path) })
	return in.refuseIgnored(ctx)
}

// newFile starts the record of a path from what the tip and the index have there.
func (in *inspection) newFile(ctx context.Context, path string) (changedFile, error) {
	committed, err := in.tree.File(ctx, path)
	return changedFile{Path: path, Mode: committed.Mode, Base: committed.Blob, Staged: in.index[path]}, err
}

func (in *inspection) addEdit(ctx context.Context, edit gitstore.Edit) error {
	content, perm, err := in.working.WorkingFile(edit.Path)
	if err != nil {
		return err
	}
	if !sameContent(content, edit.Old) {
		return LostRace("%s had changed", edit.Path)
	}
	file, err := in.newFile(ctx, edit.Path)
	if err != nil {
		return err
	}
	file.Perm = perm
	if in.repo.ConfigBool("core.fileMode", true) {
		file.Mode = gitstore.ModeFile
		if perm&0o100 != 0 {
			file.Mode = gitstore.ModeExecutable
		}
	}
	file.Old, file.New = version{Blob: file.Base, Data: edit.Old}, version{Data: edit.New}
	if in.repo.BlobHash(edit.Old) != file.Base {
		if file.Old.Blob, err = in.convert.store(ctx, in.batch, edit.Path, edit.Old, file.Staged.Blob); err != nil {
			return err
		}
	}
	if err := in.refuseStaged(file); err != nil {
		return err
	}
	if file.New.Blob, err = in.convert.store(ctx, in.batch, edit.Path, edit.New, file.Staged.Blob); err != nil {
		return err
	}
	file.converted = in.convert.filters(edit.Path) || file.New.Blob != in.repo.BlobHash(edit.New)
	if file.New.Blob != file.Old.Blob {
		in.Files = append(in.Files, file)
	}
	return nil
}

// addOldNames adds, as hand edits, the removal of the names under which the
// tip has the edited files that were renamed by hand.
func (in *inspection) addOldNames(ctx context.Context, c gitstore.Change) error {
	uncommitted, edited := map[string]bool{}, map[string]bool{}
	for _, file := range in.Files {
		edited[file.Path] = true
		if c.Identity != nil && file.Base == "" && file.Old.Blob != "" && c.Identity(file.Path) != "" {
			uncommitted[c.Identity(file.Path)] = true
		}
	}
	if len(uncommitted) == 0 {
		return nil
	}
	committed, err := in.repo.Snapshot(gitstore.Place{Commit: in.Tip}).Files(ctx, c.Dir, nil)
	if err != nil {
		return err
	}
	var gone []string
	for _, file := range committed {
		if uncommitted[c.Identity(file.Path)] && !edited[file.Path] {
			if content, _, err := in.working.WorkingFile(file.Path); content == nil && err == nil {
				gone = append(gone, file.Path)
			}
		}
	}
	if len(gone) == 0 {
		return nil
	}
	if in.index, err = in.repo.Index(ctx, in.aside.indexPath(), gone); err != nil {
		return err
	}
	for _, path := range gone {
		file, err := in.newFile(ctx, path)
		if err := cmp.Or(err, in.refuseStaged(file)); err != nil {
			return err
		}
		in.Files = append(in.Files, file)
	}
	return nil
}

// refuseStaged protects an index entry that staging the file would lose or bypass.
func (in *inspection) refuseStaged(file changedFile) error {
	path, staged := gitcmd.ShellWord(file.Path), file.Staged
	switch staged.Tag {
	case 0, 'H':
	case 'M', 'm':
		return fault.New(fault.Conflict, "%s has an unresolved conflict", file.Path).
			Remedy("Resolve it in the file, then run: git add %s", path)
	case 'S', 's':
		return fault.New(fault.Conflict, "%s is marked skip-worktree, so git would not see it change", file.Path).
			Remedy("Run: git update-index --no-skip-worktree %s", path)
	default:
		return fault.New(fault.Conflict, "%s is marked assume-unchanged, so git would not see it change", file.Path).
			Remedy("Run: git update-index --no-assume-unchanged %s", path)
	}
	intentToAdd := file.Base == "" && staged.Blob == in.repo.BlobHash([]byte{})
	if staged.Blob == file.Base || staged.Blob == file.Old.Blob || intentToAdd {
		return nil
	}
	return fault.New(fault.Conflict, "the staged version of %s matches neither the last commit nor the file", file.Path).
		Remedy("To keep the file as it is, run: git add %s", path).
		Remedy("To keep the staged version, commit it first.")
}

// refuseIgnored keeps a file that the user hides from git out of the commit of hand edits.
func (in *inspection) refuseIgnored(ctx context.Context) error {
	var untracked []string
	for _, file := range in.Files {
		if file.Base == "" && file.Staged.Blob == "" && file.Old.Blob != "" {
			untracked = append(untracked, "./"+file.Path)
		}
	}
	if len(untracked) == 0 {
		return nil
	}
	ignored, err := in.repo.Git("check-ignore", "--no-index", "-z", "--stdin").WithRecords(untracked).Records(ctx)
	if len(ignored) == 0 {
		return cmp.Or(ctx.Err(), gitcmd.IgnoreExit(err))
	}
	path := strings.TrimPrefix(ignored[0], "./")
	return fault.New(fault.Conflict, "git ignores %s, and this change would commit it", path).
		Remedy("To commit it after all, run at the top of the worktree: git add -f %s", gitcmd.ShellWord(path)).
		Remedy("To keep it private, edit it by hand.")
}
