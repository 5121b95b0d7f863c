package write

import (
	"cmp"
	"context"
	"strings"

	"gittasks/gitstore"
	"gittasks/internal/fault"
)

// writeRefs is the ref writer: it carries out a change that touches no working file.
func (u *update) writeRefs(ctx context.Context, lock *Lock, c gitstore.Change) (result gitstore.Result, err error) {
	repo, batch := lock.repo, lock.repo.NewBatch()
	defer func() { u.looseBytes += batch.LooseBytes }()
	moves := blobMoves(batch, c.Refs)
	result.Commit = c.Place.Commit

	checkBranch := func() error { return nil }
	switch {
	case c.NewBranch && c.Place.Commit == "" && len(c.Edits) == 0:
		return result, fault.New(fault.Invalid, "there is no commit to start branch %s from", c.Place.Branch).Remedy("Make a first commit.")
	case c.NewBranch:
		err = repo.CheckNewBranch(ctx, c.Place.Branch)
	case c.Ref == "" && len(c.Edits) > 0:
		checkBranch = func() error { return lock.CheckMovable(ctx, c.Place) }
		err = checkBranch()
	}
	if err != nil {
		return result, err
	}
	tree, err := repo.Tree(ctx, c.Place.Commit)
	if err != nil {
		return result, err
	}
	files, err := storeEdits(ctx, repo, batch, tree, c)
	if err != nil || u.rehearsal {
		return result, err
	}
	if result.Committed = len(files) > 0; result.Committed {
		commit := gitstore.NewCommit{Tree: tree, Parents: []string{c.Place.Commit}, Message: c.Message, Author: c.Author, Unsigned: c.Ref != ""}
		if result.Commit, _, err = commitFiles(ctx, batch, commit, files); err != nil {
			return result, err
		}
		result.Warnings = identityWarning(repo)
	}
	switch ref := cmp.Or(c.Ref, c.Place.Ref()); {
	case c.NewBranch:
		moves = append(moves, Move{Name: ref, New: result.Commit})
	case result.Committed:
		moves = append(moves, Move{Name: ref, Old: c.Place.Commit, New: result.Commit})
	}
	if err := batch.Sync(ctx); err != nil || len(moves) == 0 {
		return result, err
	}
	held, err := lock.holdRefs(ctx, c.Message, moves)
	if err != nil {
		return result, err
	}
	defer func() { _ = held.end() }()
	if err := cmp.Or(ctx.Err(), checkBranch()); err != nil {
		return result, err
	}
	return result, held.commitAndSync(ctx)
}

// storeEdits queues the new blobs of a change to a commit's files, and returns those that differ from it.
func storeEdits(ctx context.Context, repo *gitstore.Repo, batch *gitstore.Batch, tree gitstore.Tree, c gitstore.Change) (files []gitstore.TreeFile, err error) {
	var convert converter
	if c.Ref == "" {
		if convert, err = newConverter(ctx, repo, editedPaths(c.Edits)); err != nil {
			return nil, err
		}
	}
	for _, edit := range c.Edits {
		file, err := tree.File(ctx, edit.Path)
		base := file.Blob
		switch {
		case err != nil:
			return nil, err
		case repo.BlobHash(edit.Old) != base:
			return nil, LostRace("%s had changed", edit.Path)
		case base != "" && convert.filters(edit.Path):
			return nil, fault.New(fault.Conflict, "%s goes through a git filter, so it can only be changed in a checkout", edit.Path).
				Remedy("Check branch %s out, here or with git worktree add.", c.Place.Branch)
		}
		if file.Blob, err = convert.store(ctx, batch, edit.Path, edit.New, base); err != nil {
			return nil, err
		}
		if file.Blob != base {
			files = append(files, file)
		}
	}
	return files, nil
}

// commitFiles makes a commit of its tree with the files put in, and returns it with that new tree.
func commitFiles(ctx context.Context, batch *gitstore.Batch, commit gitstore.NewCommit, files []gitstore.TreeFile) (hash string, _ gitstore.Tree, err error) {
	if commit.Tree, err = batch.Edit(ctx, commit.Tree, files); err != nil {
		return "", commit.Tree, err
	}
	commit.Message = strings.ToValidUTF8(strings.ReplaceAll(strings.TrimSpace(commit.Message), "\x00", ""), "\uFFFD") + "\n"
	hash, err = batch.AddCommit(ctx, commit)
	return hash, commit.Tree, err
}

func identityWarning(repo *gitstore.Repo) []string {
	if len(repo.MissingIdentity()) == 0 {
		return nil
	}
	return []string{"Git has no identity here, so git-tasks stands in. Set user.name and user.email with git config."}
}
