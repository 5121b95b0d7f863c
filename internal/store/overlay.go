package store

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"gittasks/gitstore"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// With gives the snapshot with new content staged for a file under task.Dir; nil
// removes the file. It applies no rule but these: a broken file is never
// touched, and a live task or README that is written must be readable.
func (s *Snapshot) With(ctx context.Context, file string, data []byte) (*Snapshot, error) {
	if problem, broken := s.broken[file]; broken {
		return nil, Refusal(problem)
	}
	if limit := sizeLimit(file); int64(len(data)) > limit {
		return nil, fault.New(fault.Limit, "%s would be larger than the limit of %d MiB for a file", file, limit>>20).
			Remedy("Keep long material elsewhere in the repository and link to it.")
	}
	next := *s
	edit, err := s.editOf(ctx, file)
	if err != nil {
		return nil, err
	}
	edit.New, edit.record, edit.doubts = data, "", nil
	place := task.Locate(file)
	switch {
	case place.Kind == task.TaskFile && data != nil:
		var t task.Task
		t, edit.doubts, err = task.Inspect(file, data)
		edit.record = metaRecordOf(t.Meta, nil)
	case place.Kind == task.DeletedFile && data != nil:
		next.staged.deleted.set(task.Fold(place.ID), file)
	case place.Kind == task.DeletedFile:
		next.staged.deleted.set(task.Fold(place.ID), "")
	case place.Kind == task.ReadmeFile:
		next.readmes = maps.Clone(next.readmes)
		edit.doubts, err = next.setReadme(file, data, nil)
	}
	if err != nil {
		return nil, fault.New(fault.Invalid, "%w", err)
	}
	if place.Kind == task.TaskFile || place.Kind == task.DeletedFile {
		next.edited = true
		next.setIndex(next.editedIndex)
	}
	next.staged.files.set(file, edit)
	next.exists = true
	return &next, nil
}

// editOf gives a file's staged edit, or else a new one from what is stored.
func (s *Snapshot) editOf(ctx context.Context, file string) (stagedEdit, error) {
	if edit, staged := s.staged.files.get(file); staged {
		return edit, nil
	}
	old, err := readFile(ctx, s.source, file)
	return stagedEdit{Edit: gitstore.Edit{Path: file, Old: old}}, err
}

// Edits gives the staged edits that change something, by path.
func (s *Snapshot) Edits() []gitstore.Edit {
	edits := slices.Grow([]gitstore.Edit(nil), s.staged.count())
	for _, edit := range s.staged.files.all {
		if (edit.Old == nil) != (edit.New == nil) || !bytes.Equal(edit.Old, edit.New) {
			edits = append(edits, edit.Edit)
		}
	}
	slices.SortFunc(edits, func(a, b gitstore.Edit) int { return strings.Compare(a.Path, b.Path) })
	return edits
}

type stagedEdit struct {
	gitstore.Edit
	record string // of its Meta, if the new content is a live task: a third of the memory of the Meta itself
	doubts []task.Doubt
}

// overlay is the edits that a snapshot has on top of what is stored.
type overlay struct {
	files   copyOnWriteMap[stagedEdit] // by path
	deleted copyOnWriteMap[string]     // folded ID to the path of its deleted copy; "" once that is removed
}

// count lets a slice be made at its size. Growing one for a large import leaves several times that as garbage.
func (o *overlay) count() (n int) {
	for range o.files.all {
		n++
	}
	return n
}

func (o *overlay) inOrder() []stagedEdit {
	edits := make([]stagedEdit, 0, o.count())
	for _, edit := range o.files.all {
		edits = append(edits, edit)
	}
	slices.SortFunc(edits, func(a, b stagedEdit) int { return strings.Compare(a.Path, b.Path) })
	return edits
}
