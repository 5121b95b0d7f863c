package gitstore

import (
	"context"
	"path/filepath"

	"gittasks/internal/warm"
)

// objectName is a repository's common directory, and an object's hash.
type objectName struct{ repo, hash string }

// A server keeps the commits and trees that it read last, which spares most calls a git cat-file.
var (
	keptCommits = warm.Kind[objectName, string]{Name: "commit headers", Most: 512}
	keptTrees   = warm.Kind[objectName, tree]{Name: "trees", Most: 512}
	// Each change makes a new version of the one tree that has all the tasks.
	keptLargeTrees = warm.Kind[objectName, tree]{Name: "large trees", Most: 4}
)

func (s *objectStore) keptTree(ctx context.Context, id string) (tree, bool) {
	name := objectName{s.repo.commonDir, id}
	if t, found := keptTrees.Get(ctx, name); found {
		return t, true
	}
	return keptLargeTrees.Get(ctx, name)
}

func (s *objectStore) keepTree(ctx context.Context, id string, t tree) {
	kind := keptTrees
	if len(t) > 256 {
		kind = keptLargeTrees
	}
	kind.Put(ctx, objectName{s.repo.commonDir, id}, t)
}

// opening is what Open last learnt from git about an ordinary checkout. It is zero if the checkout is no longer one.
type opening struct {
	gitDir, commonDir, objectFormat string
	config                          map[string]string
}

var lastOpenings = warm.Kind[string, opening]{Name: "openings", Most: 64} // by the top of the worktree

// Reopen is Open, but in a server it starts no process, and the settings are those that the last Open found.
// It is for a step that needs only the repository's paths, or that comes after an Open in the same call.
func Reopen(ctx context.Context, dir string) (*Repo, error) {
	if absolute, err := filepath.Abs(dir); err == nil {
		if r := findCheckout(absolute); r != nil {
			if last, _ := lastOpenings.Get(ctx, r.root); last.gitDir == r.gitDir && last.commonDir == r.commonDir {
				r.config, r.objects = last.config, newObjectStore(r, last.objectFormat)
				return r, nil
			}
		}
	}
	return Open(ctx, dir)
}
