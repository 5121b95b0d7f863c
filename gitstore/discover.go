package gitstore

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"gittasks/gitstore/gitcmd"
	"gittasks/gitstore/internal/fspath"
)

// openOrdinary opens a checkout with the usual layout by running one git process instead of two.
// It gives nil for any other, and whenever git disagrees, so that open can ask git for everything.
//
// Git still decides whether this is a repository, and one to trust: it lists a repository's own
// settings only if it accepts its owner and its format.
func openOrdinary(ctx context.Context, dir string) *Repo {
	r := findCheckout(dir)
	if r == nil || strings.ContainsRune(r.root, filepath.ListSeparator) {
		return nil
	}
	var found opening
	defer func() { lastOpenings.Put(ctx, r.root, found) }()
	// The ceiling keeps git from passing over a damaged repository, and answering for one above it.
	const ceilings = "GIT_CEILING_DIRECTORIES"
	records, err := gitcmd.In(dir, "config", "-z", "--list", "--show-origin").
		WithEnv(ceilings + "=" + filepath.Dir(r.root) + string(filepath.ListSeparator) + os.Getenv(ceilings)).Records(ctx)
	if err != nil {
		return nil
	}
	r.config = make(map[string]string, len(records)/2)
	own := map[string]string{} // Git takes the layout from this one file, without its includes.
	for ownFile := r.commonPath("config"); len(records) >= 2; records = records[2:] {
		addSetting(r.config, records[1])
		if file, ok := strings.CutPrefix(records[0], "file:"); ok && fspath.Absolute(r.root, file) == ownFile {
			addSetting(own, records[1])
		}
	}
	if own["core.repositoryformatversion"] == "" || r.mayBeElsewhere(own) {
		return nil
	}
	found = opening{r.gitDir, r.commonDir, own["extensions.objectformat"], r.config}
	r.objects = newObjectStore(r, found.objectFormat)
	return r
}

// mayBeElsewhere reports whether a setting may put the worktree somewhere other than beside its .git.
func (r *Repo) mayBeElsewhere(own map[string]string) bool {
	if r.gitDir != r.commonDir && own["extensions.worktreeconfig"] == "" {
		return false // The shared settings then describe only the main worktree.
	}
	return r.ConfigBool("core.bare", false) || r.Config("core.bare") != own["core.bare"] || r.Config("core.worktree") != ""
}

// findCheckout gives the folders of the nearest checkout at or above dir, or nil.
func findCheckout(dir string) *Repo {
	// Elsewhere git also corrects the case and the short names in a path, and claims compare these paths.
	if runtime.GOOS != "linux" {
		return nil
	}
	root, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil
	}
	for {
		info, err := os.Lstat(filepath.Join(root, ".git"))
		switch {
		case err == nil:
			return checkoutAt(root, info)
		case fspath.Exists(filepath.Join(root, "HEAD")) || root == filepath.Dir(root): // It may be a git directory itself.
			return nil
		}
		root = filepath.Dir(root)
	}
}

func checkoutAt(root string, dotGit os.FileInfo) *Repo {
	r := &Repo{root: root, gitDir: filepath.Join(root, ".git")}
	switch {
	case dotGit.Mode().IsRegular():
		target, ok := strings.CutPrefix(fspath.ReadLine(r.gitDir), "gitdir: ")
		if !ok {
			return nil
		}
		r.gitDir = realPath(fspath.Absolute(root, target))
	case !dotGit.IsDir():
		return nil
	}
	r.commonDir = r.gitDir
	if common := fspath.ReadLine(filepath.Join(r.gitDir, "commondir")); common != "" {
		r.commonDir = realPath(fspath.Absolute(r.gitDir, common))
	}
	return r
}
