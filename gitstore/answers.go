package gitstore

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gittasks/gitstore/internal/answers"
)

// Every read on a branch asks the same few questions about the same objects. Objects never change, so
// the methods here keep their answers in the cache folder. Each is otherwise the method that it names.

// CachedChanges is Changes, for two commits that are given by their hashes.
func (r *Repo) CachedChanges(ctx context.Context, from, to, dir string) ([]FileChange, error) {
	if from == to {
		return nil, nil
	}
	answer, err := r.cachedAnswer([]string{"changes", from, to, dir}, func() (answer []string, err error) {
		changes, err := r.Changes(ctx, from, to, dir)
		for _, change := range changes {
			answer = append(answer, change.Path, change.Old, change.New)
		}
		return answer, err
	})
	var changes []FileChange
	for change := range slices.Chunk(answer, 3) {
		changes = append(changes, FileChange{Path: change[0], Old: change[1], New: change[2]})
	}
	return changes, err
}

// CachedMergeBase is MergeBase, for two commits that are given by their hashes.
func (r *Repo) CachedMergeBase(ctx context.Context, a, b string) (string, error) {
	// These three can give a commit other parents.
	replaced, err := r.Refs(ctx, "refs/replace/")
	if err != nil {
		return "", err
	}
	grafts, _ := os.ReadFile(r.commonPath("info/grafts")) // Few repositories have it.
	answer, err := r.cachedAnswer([]string{"merge-base", a, b, r.ShallowEnds(), fmt.Sprint(replaced), string(grafts)}, func() ([]string, error) {
		base, err := r.MergeBase(ctx, a, b)
		return []string{base}, err
	})
	return answer[0], err
}

// CachedBlobs is Blobs, for many small ones.
func (r *Repo) CachedBlobs(ctx context.Context, hashes []string) ([]string, error) {
	return r.cachedAnswer(append([]string{"blobs"}, hashes...), func() (answer []string, err error) {
		blobs, err := r.Blobs(ctx, hashes...)
		for _, blob := range blobs {
			answer = append(answer, string(blob))
		}
		return answer, err
	})
}

// CachedCommitTime is CommitTime, for a commit that is given by its hash.
func (r *Repo) CachedCommitTime(ctx context.Context, commit string) (time.Time, error) {
	answer, err := r.cachedAnswer([]string{"committer", commit}, func() ([]string, error) {
		committer, err := r.CommitHeader(ctx, commit, "committer")
		return []string{committer}, err
	})
	return time.Unix(signatureTime(answer[0]), 0).UTC(), err
}

func (r *Repo) cachedAnswer(question []string, find func() ([]string, error)) ([]string, error) {
	return answers.Cached(filepath.Join(r.StateDir(), "cache"), question, find)
}
