package gitstore

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"gittasks/gitstore/internal/fspath"
)

// list gives the files below dir, sorted by path.
func (w *workingFiles) list(ctx context.Context, dir string, skip func(string) bool) ([]File, error) {
	if err := w.checkFolder(fspath.Parent(dir)); err != nil {
		return nil, fspath.IgnoreAbsent(err)
	}
	info, err := os.Lstat(w.path(dir))
	if err != nil {
		return nil, fspath.IgnoreAbsent(err)
	}
	if dir != "" && (!info.IsDir() || isLink(info.Mode())) {
		return []File{{Path: dir, Link: isLink(info.Mode())}}, nil
	}
	if dir != "" {
		dir += "/"
	}
	return w.scan(ctx, dir, skip, nil)
}

// scan appends the files of a folder, whose path ends with a slash. A file
// that vanishes meanwhile is left out.
func (w *workingFiles) scan(ctx context.Context, prefix string, skip func(string) bool, files []File) ([]File, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if w.queue != nil {
		if err := w.queue.AddFolder(strings.TrimSuffix(prefix, "/")); err != nil {
			return files, fspath.IgnoreAbsent(err)
		}
	}
	folder, err := os.Open(w.path(prefix))
	if err != nil {
		return files, fspath.IgnoreAbsent(err)
	}
	defer func() { _ = folder.Close() }()
	found, err := w.readFolder(folder, prefix, skip)
	files = slices.Grow(files, len(found))
	for i := 0; i < len(found) && err == nil; i++ {
		if file := found[i]; file.Stamp != (Stamp{}) {
			files = append(files, *file)
		} else if strings.HasSuffix(file.Path, "/") {
			files, err = w.scan(ctx, file.Path, skip, files)
		}
	}
	return files, err
}

// readFolder gives a folder's files, and its subfolders with a slash, which sorts them as the paths within them.
// Other processors take the stamps of one batch while the next is read.
func (w *workingFiles) readFolder(folder *os.File, prefix string, skip func(string) bool) (found []*File, err error) {
	const batchSize = 256
	var stamping errgroup.Group
	for stamper := newStamper(folder); err == nil; {
		var entries []os.DirEntry
		if entries, err = folder.ReadDir(batchSize); err != nil {
			break
		}
		batch := make([]File, 0, len(entries))
		for _, entry := range entries {
			switch path := prefix + entry.Name(); {
			case entry.Name() == ".git":
			case !entry.IsDir() || isLink(entry.Type()):
				batch = append(batch, File{Path: path})
				found = append(found, &batch[len(batch)-1])
			case !skip(path):
				found = append(found, &File{Path: path + "/"})
			}
		}
		if err = w.watchAll(batch); err == nil && len(entries) == batchSize {
			stamping.Go(func() error { return stamper.stampAll(len(prefix), batch) })
		} else if err == nil {
			err = stamper.stampAll(len(prefix), batch)
		}
	}
	slices.SortFunc(found, func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return found, errors.Join(fspath.IgnoreAbsent(err), stamping.Wait())
}

func (w *workingFiles) watchAll(files []File) error {
	for i := 0; i < len(files) && w.queue != nil; i++ {
		if err := w.queue.AddFile(files[i].Path); fspath.IgnoreAbsent(err) != nil {
			return err
		}
	}
	return nil
}

// stampAll stamps files of one folder, whose names start at nameAt in their paths. One that has vanished gets no stamp.
func (s stamper) stampAll(nameAt int, files []File) error {
	for i := range files {
		if err := s.stamp(files[i].Path[nameAt:], &files[i]); fspath.IgnoreAbsent(err) != nil {
			return &os.PathError{Op: "stat", Path: files[i].Path, Err: err}
		}
	}
	return nil
}
