package hooks

import (
	"context"
	"slices"

	"gittasks/internal/engine"
	"gittasks/internal/task"
)

// Merged is the outcome of merging one file.
type Merged struct {
	Content []byte
	Clean   bool // otherwise Content has conflict markers
}

// MergeFile is the merge driver. After an error, the file is better merged as text.
func MergeFile(ctx context.Context, e engine.Engine, file string, base, ours, theirs []byte) (Merged, error) {
	content, clean, err := task.Merge(file, base, ours, theirs)
	if err != nil {
		return Merged{}, err
	}
	// Git's base may be empty or too old because of a squash merge.
	found, err := engine.WithSession(ctx, e, func(s *engine.Session) ([][]byte, error) {
		search := baseSearch{ctx: s.Ctx, repo: s.Repo, file: file, base: base}
		if !clean || len(base) == 0 || task.ShareProgress(file, base, ours, theirs) {
			history, err := fileHistory(s, file)
			if err != nil {
				return nil, err
			}
			search.guess = task.FindBase(file, base, ours, theirs, history)
		}
		return search.bases(ours, theirs)
	})
	if err == nil && len(found.Data) > 0 {
		content, clean, err = task.MergeOnAny(file, found.Data, ours, theirs)
	}
	return Merged{content, clean}, err
}

// fileHistory gives what commits wrote to a file, oldest first.
func fileHistory(s *engine.Session, file string) ([]task.Revision, error) {
	var history []task.Revision
	for commit, err := range s.Repo.Revisions(s.Ctx, file) {
		if err != nil {
			return nil, err
		}
		if len(commit.Files) != 1 {
			continue
		}
		blobs, err := s.Repo.Blobs(s.Ctx, commit.Files[0].Old, commit.Files[0].New)
		if err != nil {
			return nil, err
		}
		history = append(history, task.Revision{Old: blobs[0], New: blobs[1], Mutation: isMutation(commit), Squash: maySquash(commit)})
	}
	slices.Reverse(history)
	return history, nil
}
