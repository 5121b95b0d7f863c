package store

import (
	"context"
	"errors"
	"io/fs"
	"maps"

	"gittasks/gitstore"
	"gittasks/internal/task"
)

// This file is for backups, which copy files without understanding them.

// StoredFiles lists every file and link of the store, without the staged edits.
// Those that git ignores are given apart, and a folder among them ends with a slash.
func (s *Snapshot) StoredFiles(ctx context.Context) (files []gitstore.File, ignored []string, err error) {
	if files, err = s.source.Files(ctx, task.Dir, nil); err != nil || s.place.Worktree == "" {
		return files, nil, err
	}
	err = s.repo.InWorktree(ctx, s.place.Worktree, func(w *gitstore.Repo) (err error) {
		ignored, err = w.IgnoredIn(ctx, task.Dir)
		return err
	})
	return files, ignored, err
}

// ReadVerbatim gives a stored file, even one that is too large to be a task.
func (s *Snapshot) ReadVerbatim(ctx context.Context, file string) ([]byte, error) {
	return s.source.Read(ctx, file, maxAttachmentBytes)
}

// WithVerbatim is With for files that may be broken or too large. The caller has made sure that
// none is a task or a README that can be read, and so these count as broken.
func (s *Snapshot) WithVerbatim(ctx context.Context, files map[string][]byte) (*Snapshot, error) {
	if len(files) == 0 {
		return s, nil
	}
	next := *s
	next.broken = map[string]task.Problem{}
	maps.Copy(next.broken, s.broken)
	for file, data := range files {
		old, err := s.ReadVerbatim(ctx, file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		next.staged.files.set(file, stagedEdit{Edit: gitstore.Edit{Path: file, Old: old, New: data}})
		delete(next.broken, file)
		switch place := task.Locate(file); {
		case place.Kind == task.DeletedFile && data == nil:
			next.staged.deleted.set(task.Fold(place.ID), "")
		case place.Kind == task.DeletedFile:
			next.staged.deleted.set(task.Fold(place.ID), file)
		case data != nil && (place.Kind == task.TaskFile || place.Kind == task.ReadmeFile):
			next.broken[file] = brokenFile(file, 0, "it is broken, as it was in the backup; `git tasks check` says how")
		}
	}
	next.exists, next.edited = true, true
	next.setIndex(next.editedIndex)
	return &next, nil
}
