package store

import (
	"context"
	"slices"

	"gittasks/gitstore"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// changedRecords has a cache file of its own, which stays small because it holds only what differs between branches.
var changedRecords = recordKind{"changed", recordOf}

// MetasAt reads some of a commit's task files, live or deleted, and gives nil for one that is broken.
// The files are in order of path, with their blobs as stamps. The answers are cached, because every
// read on a branch asks again.
func MetasAt(ctx context.Context, repo *gitstore.Repo, commit string, files []gitstore.File) ([]*task.Meta, error) {
	if len(files) == 0 {
		return nil, nil
	}
	place := gitstore.Place{Commit: commit}
	source := repo.Snapshot(place)
	records, err := newCache(repo, place).records(ctx, source, changedRecords, files)
	metas, reader := make([]*task.Meta, len(records)), newRecordReader()
	for i, record := range records {
		if record == "" {
			continue
		}
		meta, _, problem := reader.decode(files[i].Path, record)
		if problem == nil {
			metas[i] = new(*meta)
		} else if _, err := readFile(ctx, source, files[i].Path); err != nil && !fault.Is(err, fault.Invalid) && !fault.Is(err, fault.Limit) {
			return nil, err // A link or an oversized file is no task, but a missing blob may be one.
		}
	}
	return metas, err
}

// Today gives another version of a task as this snapshot would read it, with a deferral that is over as pending.
func (s *Snapshot) Today(m task.Meta) task.Meta { return s.nodeOf(m).Meta }

// Supposing gives a snapshot whose graph has other versions of some tasks, given by folded ID, and lacks
// those that are nil. It is for choosing among tasks: the files, and so the long texts, stay as they are.
func (s *Snapshot) Supposing(versions map[string]*task.Meta) *Snapshot {
	next := *s
	next.edited, next.supposed = true, versions
	next.setIndex(func() *index {
		nodes := slices.DeleteFunc(s.editedNodes(), func(n task.Node) bool {
			_, replaced := versions[task.Fold(n.ID)]
			return replaced
		})
		for _, meta := range versions {
			if meta != nil {
				nodes = append(nodes, s.nodeOf(*meta))
			}
		}
		return s.buildIndex(nodes)
	})
	return &next
}

// Supposed gives the versions that Supposing was given. Unlike the graph, they cost nothing to look at.
func (s *Snapshot) Supposed() map[string]*task.Meta { return s.supposed }
