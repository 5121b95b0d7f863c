package gitstore

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"gittasks/gitstore/internal/fspath"
	"gittasks/internal/parallel"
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
	entries, err := folder.ReadDir(-1)
	if fspath.IgnoreAbsent(err) != nil {
		return nil, err
	}
	// With a slash after each folder, the order within folders is the order of whole paths.
	paths := make([]string, 0, len(entries))
	for _, entry := range entries {
		switch path := prefix + entry.Name(); {
		case entry.Name() == ".git":
		case !entry.IsDir() || isLink(entry.Type()):
			paths = append(paths, path)
		case !skip(path):
			paths = append(paths, path+"/")
		}
	}
	slices.Sort(paths)
	files = slices.Grow(files, len(paths))
	for len(paths) > 0 && err == nil {
		run := slices.IndexFunc(paths, func(path string) bool { return strings.HasSuffix(path, "/") })
		if run == 0 {
			files, err = w.scan(ctx, paths[0], skip, files)
			paths = paths[1:]
			continue
		}
		if run < 0 {
			run = len(paths)
		}
		files, err = w.stampAll(folder, len(prefix), paths[:run], files)
		paths = paths[run:]
	}
	return files, err
}

// stampAll appends files of one folder, whose names start at nameAt in their paths.
func (w *workingFiles) stampAll(folder *os.File, nameAt int, paths []string, files []File) ([]File, error) {
	start := len(files)
	for _, path := range paths {
		if w.queue != nil {
			if err := w.queue.AddFile(path); fspath.IgnoreAbsent(err) != nil {
				return nil, err
			}
		}
		files = append(files, File{Path: path})
	}
	var failure atomic.Pointer[os.PathError]
	stamper := newStamper(folder)
	parallel.Ranges(len(paths), func(from, to int) {
		for i := start + from; i < start+to; i++ {
			switch err := stamper.stamp(files[i].Path[nameAt:], &files[i]); {
			case err == nil:
			case fspath.IsAbsent(err):
				files[i].Path = ""
			default:
				failure.Store(&os.PathError{Op: "stat", Path: files[i].Path, Err: err})
			}
		}
	})
	if err := failure.Load(); err != nil {
		return nil, err
	}
	found := slices.DeleteFunc(files[start:], func(f File) bool { return f.Path == "" })
	return files[:start+len(found)], nil
}
