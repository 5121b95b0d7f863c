package store

import (
	"context"
	"slices"

	"gittasks/gitstore"
	"gittasks/internal/task"
	"gittasks/internal/warm"
)

// What a server keeps of the store. Each value is checked against the files' stamps or the tip whenever it is used.
var (
	// Commits have a kind of their own, so that reading many branches does not push out a worktree.
	keptWorktrees = warm.Kind[placeName, keptSnapshot]{Name: "worktree snapshots", Most: 8}
	keptCommits   = warm.Kind[placeName, keptSnapshot]{Name: "commit snapshots", Most: 2}
	// These are by the path of their cache file.
	keptRecords   = warm.Kind[string, recordSet]{Name: "records", Most: 32}
	keptHistories = warm.Kind[string, history]{Name: "histories", Most: 8}
)

// placeName is a repository's state folder, and a worktree or else a commit.
type placeName struct{ repo, place string }

type keptSnapshot struct {
	listing []gitstore.File
	stored  *Snapshot
	settled bool // see parse
}

// loadStored gives what is stored at the snapshot's place. Calls may share it, so it must be copied before any change.
func (s *Snapshot) loadStored(ctx context.Context) (*Snapshot, error) {
	kind, name := keptWorktrees, placeName{s.repo.StateDir(), s.place.Worktree}
	if s.place.Worktree == "" {
		kind, name.place = keptCommits, s.place.Commit
	}
	last, known := kind.Get(ctx, name)
	if last.settled && s.place.Worktree == "" {
		return last.stored, nil
	}
	cache := s.cache.readingAhead(ctx, s.taskRecords())
	listing, err := s.source.Files(ctx, task.Dir, isSkipped)
	if err != nil {
		return nil, err
	}
	if last.settled && sameFiles(listing, last.listing) {
		return last.stored, nil
	}
	var earlier *task.Graph
	if known {
		earlier = last.stored.Graph()
	}
	stored := *s
	settled, err := stored.parse(ctx, cache, listing, earlier)
	if err != nil {
		return nil, err
	}
	stored.repo, stored.source = nil, nil // They serve one call.
	kind.Put(ctx, name, keptSnapshot{listing, &stored, settled})
	return &stored, nil
}

// sameFiles is quick for the very same slice, which a watched folder gives until something changes.
func sameFiles(a, b []gitstore.File) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.Equal(a, b))
}
