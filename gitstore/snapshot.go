package gitstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"

	"gittasks/gitstore/internal/fspath"
	"gittasks/internal/fault"
)

// Stamp changes whenever a file's content does. A working file has the first
// four members, with times in nanoseconds. A file in a commit has only Blob.
type Stamp struct {
	Size, ModTime, ChangeTime int64
	Inode                     uint64
	Blob                      string
}

// File is a file in a snapshot, or a symbolic link to anything.
type File struct {
	Path  string
	Stamp Stamp
	Link  bool
}

// Snapshot reads the files of a place. It never follows a symbolic link.
type Snapshot struct {
	repo  *Repo
	place Place
	files *workingFiles // nil when reading a commit

	mu   sync.Mutex
	root *entry
}

// Snapshot reads the working files of p.Worktree, hand edits included, or else
// the tree of p.Commit.
func (r *Repo) Snapshot(p Place) *Snapshot {
	s := &Snapshot{repo: r, place: p}
	if p.Worktree != "" {
		s.files = &workingFiles{root: p.Worktree}
	}
	return s
}

// Files lists everything below dir, sorted by path. An absent dir is empty,
// unless a sparse checkout hides it. A folder is left out when skip, which may
// be nil, returns true for its path. If dir is itself a link or a file, that is
// the one result. A server's calls share the slice, so it must not be changed.
func (s *Snapshot) Files(ctx context.Context, dir string, skip func(dir string) bool) ([]File, error) {
	dir = fspath.CleanDir(dir)
	if err := fspath.Check(dir); dir != "" && err != nil {
		return nil, err
	}
	if skip == nil {
		skip = func(string) bool { return false }
	}
	if s.files == nil {
		top, err := s.lookup(ctx, dir)
		if err != nil {
			return nil, err
		}
		return s.committedFiles(ctx, dir, top, skip, nil)
	}
	files, err := s.files.listWarm(ctx, dir, skip)
	if err == nil && len(files) == 0 && dir != "" {
		err = s.repo.InWorktree(ctx, s.place.Worktree, func(w *Repo) error { return w.refuseHidden(ctx, dir) })
	}
	return files, err
}

func (s *Snapshot) committedFiles(ctx context.Context, name string, at entry, skip func(string) bool, files []File) ([]File, error) {
	if blob := at.blob(); blob != "" {
		return append(files, File{Path: name, Stamp: Stamp{Blob: blob}, Link: at.mode == modeLink}), nil
	}
	children, err := s.repo.objects.children(ctx, at)
	if err != nil {
		return nil, err
	}
	prefix := strings.TrimPrefix(name+"/", "/")
	files = slices.Grow(files, len(children))
	for _, child := range children {
		inner := prefix + child.name
		if !plainName(child.name) && fspath.Check(child.name) != nil || child.isFolder() && skip(inner) {
			continue
		}
		if files, err = s.committedFiles(ctx, inner, child, skip, files); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// plainName is a quick test that most names in a tree pass. They need no closer look, except on Windows, which has reserved names.
func plainName(name string) bool {
	return runtime.GOOS != "windows" && name != "" && name[0] != '.' && strings.IndexByte(name, '/') < 0
}

// Read gives a file's content, which is not nil even when empty. The error is
// fs.ErrNotExist for an absent file, and LIMIT for one of over limit bytes.
// It may be called from several goroutines.
func (s *Snapshot) Read(ctx context.Context, name string, limit int64) ([]byte, error) {
	if err := fspath.Check(name); err != nil {
		return nil, err
	}
	var (
		data []byte
		err  error
	)
	if s.files != nil {
		data, _, err = s.files.read(name, limit)
	} else {
		data, err = s.readCommitted(ctx, name, limit)
	}
	if errors.Is(err, errTooLarge) {
		size := fmt.Sprint(limit, " bytes")
		if limit%(1<<20) == 0 {
			size = fmt.Sprint(limit>>20, " MiB")
		}
		return nil, fault.New(fault.Limit, "%s is larger than the limit of %s", name, size).
			Remedy("Shorten it, or move the bulk of it to another file.")
	}
	return data, err
}

func (s *Snapshot) readCommitted(ctx context.Context, name string, limit int64) ([]byte, error) {
	found, err := s.lookup(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case found.id == "":
		return nil, absentFile(name)
	case found.mode == modeLink:
		return nil, linkRefusal(name)
	case found.blob() == "":
		return nil, notRegular(name)
	}
	return s.repo.objects.read(ctx, found.blob(), blobObject, limit)
}

// lookup is serial, so that goroutines do not each decode the same large tree.
func (s *Snapshot) lookup(ctx context.Context, name string) (entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.root == nil {
		root, err := s.repo.rootOf(ctx, s.place.Commit)
		if err != nil {
			return entry{}, err
		}
		s.root = &root
	}
	return s.repo.objects.lookup(ctx, *s.root, name)
}

func absentFile(name string) error {
	return fault.New(fault.NotFound, "%s: %w", name, fs.ErrNotExist)
}

func linkRefusal(name string) error {
	return fault.New(fault.Invalid, "%s is a symbolic link, and links are not followed", name).
		Remedy("Replace the link with the file or folder itself.")
}

func notRegular(name string) error {
	return fault.New(fault.Invalid, "%s is not a regular file", name).Remedy("Move it out of the way.")
}
