package store

import (
	"context"
	"encoding/binary"
	"slices"

	"gittasks/gitstore"
	"gittasks/internal/task"
)

// loadBase gives the tasks of a commit, but not its settings, lists or texts. Usually the caller has loaded a
// worktree that is at that commit and has no hand edits. Its tasks then serve, and are not held twice.
func loadBase(ctx context.Context, repo *gitstore.Repo, commit string, loaded *Snapshot) (*Snapshot, error) {
	place := gitstore.Place{Commit: commit}
	if loaded.place.Commit != commit || loaded.place.Worktree == "" {
		return Load(ctx, repo, place)
	}
	listing, err := repo.Snapshot(place).Files(ctx, task.Dir, isSkipped)
	if err != nil {
		return nil, err
	}
	files, others := listing[:0], []gitstore.File(nil)
	empty := repo.BlobHash(nil) // A file that could not be read has that fingerprint too.
	for _, file := range listing {
		i := len(files)
		samePath := i < len(loaded.files) && !file.Link && file.Path == loaded.files[i].Path
		if samePath && file.Stamp.Blob != empty && holdsBlob(loaded.records[i], file.Stamp.Blob) {
			files = append(files, file)
		} else {
			others = append(others, file)
		}
	}
	sameName := func(a, b gitstore.File) bool { return a.Path == b.Path && a.Link == b.Link }
	if len(files) < len(loaded.files) || !slices.EqualFunc(others, loaded.others, sameName) {
		return Load(ctx, repo, place)
	}
	return &Snapshot{
		repo: repo, place: place, cache: newCache(repo, place), files: files, others: others,
		stored: loaded.stored, broken: loaded.broken, deleted: loaded.deleted, firstReturn: loaded.firstReturn,
		index: loaded.storedIndex, storedIndex: loaded.storedIndex, dated: loaded.dated,
	}, nil
}

// holdsBlob reports whether the record of a working file is of the very bytes that a blob has.
func holdsBlob(record, blob string) bool {
	return record != "" && fingerprint(binary.BigEndian.Uint64([]byte(record[:fingerprintsSize/2]))) == fingerprintOf(blob)
}
