package gitstore

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"gittasks/gitstore/internal/fspath"
	"gittasks/internal/watch"
)

// workingFiles reads a worktree's files, never through a link.
type workingFiles struct {
	root    string
	folders sync.Map // the paths known to be real folders
	// queue, if not nil, is given each file and folder before a scan looks at it, so that no later change is missed.
	queue *watch.Queue
}

// WorkingFile gives the content and permissions of a file in the snapshot's
// worktree. The content is nil if it is absent.
func (s *Snapshot) WorkingFile(name string) ([]byte, fs.FileMode, error) {
	data, perm, err := s.files.read(name, noLimit)
	return data, perm, fspath.IgnoreAbsent(err)
}

func (w *workingFiles) path(name string) string {
	return filepath.Join(w.root, filepath.FromSlash(name))
}

// checkFolder fails if dir or a folder above it is absent, or is a link.
func (w *workingFiles) checkFolder(dir string) error {
	if _, known := w.folders.Load(dir); known || dir == "" {
		return nil
	}
	if err := w.checkFolder(fspath.Parent(dir)); err != nil {
		return err
	}
	info, err := os.Lstat(w.path(dir))
	if err != nil {
		return err
	}
	if isLink(info.Mode()) {
		return linkRefusal(dir)
	}
	w.folders.Store(dir, true)
	return nil
}

// isLink counts Windows junctions, which Go reports as irregular.
func isLink(mode fs.FileMode) bool { return mode&(fs.ModeSymlink|fs.ModeIrregular) != 0 }

// read gives a file's content and permissions, or errTooLarge.
func (w *workingFiles) read(name string, limit int64) ([]byte, fs.FileMode, error) {
	var file *os.File
	err := w.checkFolder(fspath.Parent(name))
	if err == nil {
		file, err = openNoFollow(w.path(name))
	}
	switch {
	case fspath.IsAbsent(err):
		return nil, 0, absentFile(name)
	case errors.Is(err, errIsLink):
		return nil, 0, linkRefusal(name)
	case err != nil:
		return nil, 0, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, 0, err
	case !info.Mode().IsRegular():
		return nil, 0, notRegular(name)
	case info.Size() > limit:
		return nil, 0, errTooLarge
	}
	// An editor may be writing it, so the size is only a hint.
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	size, err := data.ReadFrom(io.LimitReader(file, min(limit, noLimit-1)+1))
	if err == nil && size > limit {
		err = errTooLarge
	}
	return data.Bytes(), info.Mode().Perm(), err
}

var errIsLink = errors.New("is a symbolic link")
