package hooks

import (
	"context"
	"slices"

	"gittasks/gitstore"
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
	repo, err := gitstore.Open(ctx, e.Dir)
	if err != nil {
		return Merged{}, err
	}
	defer repo.Close()
	search := baseSearch{ctx: ctx, repo: repo, file: file, base: base, tips: map[string][]string{}}
	if !clean || len(base) == 0 || task.ShareProgress(file, base, ours, theirs) {
		search.guess = task.FindBase(file, base, ours, theirs, search.history())
	}
	bases, err := search.bases(ours, theirs)
	if err == nil && len(bases) > 0 {
		content, clean, err = task.MergeOnAny(file, bases, ours, theirs)
	}
	return Merged{content, clean}, err
}

// history gives what commits wrote to the file, oldest first.
func (b *baseSearch) history() (history []task.Revision) {
	for commit, err := range b.repo.Revisions(b.ctx, b.file) {
		if b.fail(err); len(commit.Files) == 1 {
			file := commit.Files[0]
			history = append(history, task.Revision{Old: b.read(file.Old), New: b.read(file.New), Mutation: isMutation(commit), Squash: maySquash(commit)})
		}
	}
	slices.Reverse(history)
	return history
}
