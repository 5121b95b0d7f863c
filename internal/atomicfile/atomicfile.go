// Package atomicfile writes files so that a reader, a crash or a power cut finds
// either all of the old content or all of the new.
//
// It imports nothing from this module.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// Write replaces the file at path, and returns once it and any folder made for it
// are on disk. The new file has the permissions perm, less the umask. A link at
// path is replaced, not followed.
func Write(path string, data []byte, perm fs.FileMode) error {
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	return WriteVia(filepath.Join(filepath.Dir(path), ".tmp-"+rand.Text()), path, data, perm)
}

func makeFolder(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	return cmp.Or(makeFolder(parent), os.MkdirAll(dir, 0o777), Sync(parent))
}

// MakeStateDir makes a folder in a git directory with its parent's permissions,
// which a repository shared by a group depends on.
func MakeStateDir(dir string) error {
	if err := os.Mkdir(dir, 0o777); err != nil {
		if errors.Is(err, fs.ErrExist) {
			return nil
		}
		return err
	}
	if parent, err := os.Stat(filepath.Dir(dir)); err == nil {
		_ = os.Chmod(dir, parent.Mode()) // Some file systems have no modes.
	}
	return nil
}

// WriteJSON is Write for a value, as indented JSON.
func WriteJSON(path string, value any, perm fs.FileMode) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return Write(path, append(data, '\n'), perm)
}

// WriteQuickly is Write for state that is changed often and may be lost in a power cut, so it does not wait
// for the disk. Its folder exists, and the caller holds a lock on the file.
func WriteQuickly(path string, data []byte, perm fs.FileMode) error {
	if err := os.WriteFile(path+".new", data, perm); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// ReadJSON reads state that can be rebuilt. It returns the zero value for a
// file that is absent or damaged.
func ReadJSON[T any](path string) (value T) {
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &value) != nil {
		return *new(T)
	}
	return value
}

// WriteVia is Write in a folder that exists, with a name of the caller's choice for the temporary file.
func WriteVia(temporary, path string, data []byte, perm fs.FileMode) error {
	return StreamVia(temporary, path, perm, writerOf(data))
}

// StreamVia is WriteVia for content that is too large to hold in memory once more.
func StreamVia(temporary, path string, perm fs.FileMode, write func(io.Writer) error) error {
	err := create(temporary, perm, write)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
		return err
	}
	return Sync(filepath.Dir(path))
}

// Create makes a new file and puts its content on disk, ready to be renamed into place.
func Create(path string, data []byte, perm fs.FileMode) error {
	return create(path, perm, writerOf(data))
}

func writerOf(data []byte) func(io.Writer) error {
	return func(file io.Writer) error {
		_, err := file.Write(data)
		return err
	}
}

func create(path string, perm fs.FileMode, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Sync(), file.Close())
}

// Together is how many files are synced at once. A file system serves syncs
// that arrive together with one write to its journal.
const Together = 32

// Sync puts files, and the names in folders, on disk. It passes over a path
// that is not there.
func Sync(paths ...string) error {
	// Windows syncs only what is open for writing, which a folder cannot be.
	if runtime.GOOS == "windows" {
		return nil
	}
	var group errgroup.Group
	group.SetLimit(Together)
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		group.Go(func() error {
			file, err := os.Open(path)
			if err == nil {
				err = errors.Join(file.Sync(), file.Close())
			}
			// Some network and container file systems cannot sync a folder.
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
				return nil
			}
			return err
		})
	}
	return group.Wait()
}
