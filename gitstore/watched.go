package gitstore

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"gittasks/gitstore/internal/fspath"
	"gittasks/internal/warm"
	"gittasks/internal/watch"
)

// worthWatching is the number of files from which a server watches a folder. Fewer take under a millisecond to scan.
const worthWatching = 256

var watchedFolders = warm.Kind[watchedName, *watchedFolder]{Name: "watched folders", Most: 8}

// watchedName is a worktree, and a folder at its top.
type watchedName struct{ root, top string }

// watchedFolder keeps a folder's listing between a server's calls. It gives what a scan would, and
// looks again only at what the kernel says has changed.
type watchedFolder struct {
	watchedName

	mu       sync.Mutex
	queue    *watch.Queue // nil until files is filled
	identity os.FileInfo
	files    []File // all of them, sorted by path
	// last holds, by folder, the large listings that were given since files last changed.
	last   map[string]listing
	gaveUp bool
}

// listing is the files beneath a folder, and whether each subfolder that was met on the way was skipped.
type listing struct {
	files   []File
	skipped map[string]bool
}

func (l listing) suits(skip func(string) bool) bool {
	for dir, skipped := range l.skipped {
		if skip(dir) != skipped {
			return false
		}
	}
	return true
}

// listWarm is list, from memory where the folder is watched.
func (w *workingFiles) listWarm(ctx context.Context, dir string, skip func(string) bool) ([]File, error) {
	top, _, _ := strings.Cut(dir, "/")
	name := watchedName{w.root, top}
	folder, known := watchedFolders.Get(ctx, name)
	if known {
		if files := folder.list(ctx, dir, skip); len(files) > 0 {
			return files, nil
		}
	}
	files, err := w.list(ctx, dir, skip)
	if !known && top != "" && len(files) >= worthWatching {
		watchedFolders.Put(ctx, name, &watchedFolder{watchedName: name, last: map[string]listing{}})
	}
	return files, err
}

// list gives nothing if it cannot vouch for the answer.
func (f *watchedFolder) list(ctx context.Context, dir string, skip func(string) bool) []File {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.gaveUp {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // Other calls need what this one takes from the queue.
	if f.queue != nil {
		if err := f.catchUp(ctx); err != nil {
			slog.DebugContext(ctx, "watching afresh", "folder", f.top, "cause", err)
			f.stop()
		}
	}
	if f.queue == nil {
		if err := f.start(ctx); err != nil {
			slog.DebugContext(ctx, "scanning on every call", "folder", f.top, "cause", err)
			f.stop()
			f.gaveUp = !fspath.IsAbsent(err) // The folder may be absent only on this branch.
			return nil
		}
	}
	if last, known := f.last[dir]; known && last.suits(skip) {
		return last.files
	}
	from, to := below(f.files, dir)
	fresh := listing{files: make([]File, 0, to-from), skipped: map[string]bool{}}
	fresh.add(f.files[from:to], dir, skip)
	if len(fresh.files) >= worthWatching {
		f.last[dir] = fresh
	}
	return fresh.files
}

// Close is called when the folder is no longer kept.
func (f *watchedFolder) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stop()
	f.gaveUp = true
}

func (f *watchedFolder) stop() {
	if f.queue != nil {
		f.queue.Close()
	}
	f.queue, f.files, f.last = nil, nil, map[string]listing{}
}

func (f *watchedFolder) start(ctx context.Context) (err error) {
	w := &workingFiles{root: f.root}
	if f.identity, err = os.Lstat(w.path(f.top)); err != nil {
		return err
	}
	if !f.identity.IsDir() {
		return absentFile(f.top)
	}
	if fspath.Same(w.path(f.top), w.path(strings.ToUpper(f.top))) {
		return errors.New("case does not count here, so an event may spell a name otherwise than its folder does")
	}
	if f.queue, err = watch.NewQueue(f.root); err != nil {
		return err
	}
	if f.files, err = f.scan(ctx, f.top); err != nil {
		return err
	}
	return f.checkIdentity()
}

// checkIdentity finds what no event tells: that the path leads to another folder, because one above it was moved or mounted over.
func (f *watchedFolder) checkIdentity() error {
	now, err := os.Lstat((&workingFiles{root: f.root}).path(f.top))
	if err == nil && !os.SameFile(now, f.identity) {
		return absentFile(f.top)
	}
	return err
}

// catchUp scans again each path that has changed.
func (f *watchedFolder) catchUp(ctx context.Context) error {
	changed, err := f.queue.Drain()
	if err == nil {
		err = f.checkIdentity()
	}
	if err != nil || len(changed) == 0 {
		return err
	}
	if changed[f.top] {
		return watch.ErrEventsLost
	}
	var found []File
	outdated := make([]bool, len(f.files))
	for name := range changed {
		if path.Base(name) == ".git" || hasAncestorIn(changed, name) {
			continue
		}
		if i, listed := slices.BinarySearchFunc(f.files, name, comparePath); listed {
			outdated[i] = true
		}
		for i, end := below(f.files, name); i < end; i++ {
			outdated[i] = true
		}
		files, err := f.scan(ctx, name)
		if err != nil {
			return err
		}
		found = append(found, files...)
	}
	slices.SortFunc(found, func(a, b File) int { return comparePath(a, b.Path) })
	merged := make([]File, 0, len(f.files)+len(found))
	for i, file := range f.files {
		for len(found) > 0 && found[0].Path < file.Path {
			merged, found = append(merged, found[0]), found[1:]
		}
		if !outdated[i] {
			merged = append(merged, file)
		}
	}
	f.files = append(merged, found...)
	clear(f.last)
	return nil
}

// scan watches and lists whatever is at a path now.
func (f *watchedFolder) scan(ctx context.Context, name string) ([]File, error) {
	w := &workingFiles{root: f.root, queue: f.queue}
	// A folder that was moved away still reports under its old name, which may now pass through a link.
	if err := w.checkFolder(fspath.Parent(name)); err != nil {
		return nil, fspath.IgnoreAbsent(err)
	}
	info, err := os.Lstat(w.path(name))
	if err != nil {
		return nil, fspath.IgnoreAbsent(err)
	}
	if info.IsDir() {
		return w.scan(ctx, name+"/", func(string) bool { return false }, nil)
	}
	folder, err := os.Open(w.path(fspath.Parent(name)))
	if err != nil {
		return nil, fspath.IgnoreAbsent(err)
	}
	defer func() { _ = folder.Close() }()
	files := []File{{Path: name}}
	if err = w.watchAll(files); err == nil {
		err = newStamper(folder).stampAll(len(name)-len(path.Base(name)), files)
	}
	return slices.DeleteFunc(files, func(f File) bool { return f.Stamp == Stamp{} }), err
}

func hasAncestorIn(set map[string]bool, name string) bool {
	for name = fspath.Parent(name); name != ""; name = fspath.Parent(name) {
		if set[name] {
			return true
		}
	}
	return false
}

func comparePath(file File, name string) int { return strings.Compare(file.Path, name) }

// below gives the bounds of the files beneath a folder, among files that are sorted by path.
func below(files []File, dir string) (from, to int) {
	from, _ = slices.BinarySearchFunc(files, dir+"/", comparePath)
	to, _ = slices.BinarySearchFunc(files, dir+string(rune('/'+1)), comparePath)
	return from, to
}

// add copies the files beneath a folder, apart from those in a subfolder that is to be skipped.
func (l *listing) add(files []File, dir string, skip func(string) bool) {
	for len(files) > 0 {
		slash := strings.IndexByte(files[0].Path[len(dir)+1:], '/')
		if slash < 0 {
			l.files, files = append(l.files, files[0]), files[1:]
			continue
		}
		inner := files[0].Path[:len(dir)+1+slash]
		_, end := below(files, inner)
		if l.skipped[inner] = skip(inner); !l.skipped[inner] {
			l.add(files[:end], inner, skip)
		}
		files = files[end:]
	}
}
