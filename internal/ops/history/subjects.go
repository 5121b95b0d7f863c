package history

import (
	"maps"
	"slices"

	"gittasks/design"
	"gittasks/gitstore"
	"gittasks/internal/engine"
	"gittasks/internal/task"
)

// subjectFiles is the changed files of one task or list, or one other file.
// History is filtered and paged in this form, before any content is read.
type subjectFiles []gitstore.FileChange

// bySubject groups changed files by task or list. It leaves out a task that was both added and deleted, which
// shows only as a new file under _deleted, and the earlier versions that are kept for git's merge.
func bySubject(files []gitstore.FileChange) []subjectFiles {
	groups := map[string]subjectFiles{}
	for _, file := range files {
		if key := engine.SubjectKey(file.Path); !task.IsEarlier(file.Path) {
			groups[key] = append(groups[key], file)
		}
	}
	var subjects []subjectFiles
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		if files := groups[key]; files.touchesLive() || !files.has(task.DeletedFile, func(f gitstore.FileChange) bool { return f.Old == "" }) {
			subjects = append(subjects, files)
		}
	}
	return subjects
}

func (files subjectFiles) has(kind task.Kind, test func(gitstore.FileChange) bool) bool {
	return slices.ContainsFunc(files, func(f gitstore.FileChange) bool { return task.Locate(f.Path).Kind == kind && test(f) })
}

func (files subjectFiles) touchesLive() bool {
	return files.has(task.TaskFile, func(gitstore.FileChange) bool { return true })
}

// begins reports whether the task had no file before.
func (files subjectFiles) begins() bool {
	return files.touchesLive() && !slices.ContainsFunc(files, func(f gitstore.FileChange) bool { return f.Old != "" })
}

func editsOf(s *engine.Scope, files subjectFiles) ([]gitstore.Edit, error) {
	edits := make([]gitstore.Edit, len(files))
	for i, file := range files {
		blobs, err := s.Repo.Blobs(s.Ctx, file.Old, file.New)
		if err != nil {
			return nil, err
		}
		edits[i] = gitstore.Edit{Path: file.Path, Old: blobs[0], New: blobs[1]}
	}
	return edits, nil
}

// changesOf gives one change for each subject.
func changesOf(s *engine.Scope, subjects []subjectFiles) ([]engine.Change, error) {
	changes := make([]engine.Change, 0, len(subjects))
	for _, files := range subjects {
		edits, err := editsOf(s, files)
		if err != nil {
			return nil, err
		}
		changes = append(changes, changesIn(s, edits)...)
	}
	return changes, nil
}

// changesIn adds to Scope.ChangesIn the meaning of a change to a design run, which to the engine is only a file.
func changesIn(s *engine.Scope, edits []gitstore.Edit) []engine.Change {
	changes := s.ChangesIn(edits)
	for _, edit := range edits {
		if run, is := design.ChangeIn(edit); is {
			change := &changes[slices.IndexFunc(changes, func(c engine.Change) bool { return c.Path == edit.Path })]
			change.Meaning = &engine.Change{Kind: change.Kind, Title: "the design run “" + run.Title + "”", Tag: change.Tag, Path: change.Path, Fields: run.Fields}
		}
	}
	return changes
}
