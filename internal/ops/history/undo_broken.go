package history

import (
	"gittasks/gitstore"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// removeBroken takes back the broken, oversized and deleted tasks and files that a restored backup added, if they are
// unchanged. Revert cannot read the first two, and passes over the last. It gives the changes that are still to be reverted.
func removeBroken(tx *engine.Tx, files []gitstore.FileChange) (rest []gitstore.FileChange, err error) {
	broken, removed := map[string]bool{}, map[string][]byte{}
	for _, problem := range tx.Store.Problems() {
		if problem.Kind == task.BrokenFile {
			broken[problem.Path] = true
		}
	}
	for _, file := range files {
		kind := task.Locate(file.Path).Kind
		if !broken[file.Path] && kind != task.TaskFile {
			_, err := tx.Store.Read(tx.Ctx, file.Path)
			broken[file.Path] = fault.Is(err, fault.Limit)
		}
		if file.Old != "" || !broken[file.Path] && kind != task.DeletedFile {
			rest = append(rest, file)
			continue
		}
		added, err := tx.Repo.Blobs(tx.Ctx, file.New)
		if err != nil {
			return nil, err
		}
		if current, err := tx.Store.ReadVerbatim(tx.Ctx, file.Path); err != nil || !sameText(current, added[0]) {
			return nil, changedSince(file.Path, "has changed")
		}
		removed[file.Path] = nil
	}
	staged, err := tx.Store.WithVerbatim(tx.Ctx, removed)
	if err == nil {
		tx.Store = staged
	}
	return rest, err
}
