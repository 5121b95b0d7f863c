// Package watch says when files have changed: Run wakes its caller, and a Queue answers when it is asked.
//
// On Linux the kernel tells Run, so waiting costs nothing. Elsewhere, and where
// the kernel's watches have run out, it compares sizes and times: notification
// takes a descriptor for every file on macOS, and pins folders on Windows.
//
// It imports nothing from this module.
package watch

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

// ErrEventsLost says that a Queue cannot tell what has changed.
var ErrEventsLost = errors.New("changes went unreported")

// Folder is the files of interest in one folder.
type Folder struct {
	Path string
	// Names are slash-separated paths from there, which need not exist. A part
	// may be "*" for any name, and the last "**" for everything below.
	Names []string
}

const (
	// settle gathers the files of one commit or checkout into one change.
	settle = 50 * time.Millisecond
	// Between scans there is leastPause, or restFactor times as long as a scan took.
	leastPause = 500 * time.Millisecond
	restFactor = 10
)

// Run calls changed once it is watching, and then after each change, until ctx
// ends. It asks for the folders again after every change. Links are not followed.
func Run(ctx context.Context, folders func() []Folder, changed func()) {
	if runtime.GOOS == "linux" {
		err := listen(ctx, folders, changed)
		if err == nil {
			return
		}
		slog.Debug("scanning for changes", "cause", err)
	}
	scan(ctx, folders, changed)
}

func listen(ctx context.Context, folders func() []Folder, changed func()) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer func() { _ = watcher.Close() }()
	var watched map[string][]string
	due := time.After(0)
	for {
		select {
		case <-ctx.Done():
			return nil
		case event := <-watcher.Events:
			if due == nil && len(within(watched[filepath.Dir(event.Name)], filepath.Base(event.Name))) > 0 {
				due = time.After(settle)
			}
		case err := <-watcher.Errors:
			slog.Debug("events were dropped", "cause", err)
			due = time.After(settle)
		case <-due:
			if watched, err = addWatches(watcher, folders()); err != nil {
				return err
			}
			due = nil
			changed()
		}
	}
}

// addWatches gives the names of interest in each folder that it watches.
func addWatches(watcher *fsnotify.Watcher, folders []Folder) (watched map[string][]string, failure error) {
	watched = map[string][]string{}
	for _, folder := range folders {
		walk(folder.Path, folder.Names, func(dir string, names []string) {
			watched[dir] = append(watched[dir], names...)
			if err := watcher.Add(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
				failure = err
			}
		}, func(string, fs.DirEntry) {})
	}
	return watched, failure
}

func scan(ctx context.Context, folders func() []Folder, changed func()) {
	var digest maphash.Hash
	var last uint64
	for {
		began := time.Now()
		digest.Reset()
		for _, folder := range folders() {
			walk(folder.Path, folder.Names, func(string, []string) {}, func(dir string, file fs.DirEntry) {
				if info, err := file.Info(); err == nil {
					_, _ = fmt.Fprintln(&digest, dir, file.Name(), info.Size(), info.ModTime().UnixNano())
				}
			})
		}
		if sum := digest.Sum64(); sum != last {
			last = sum
			changed()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(leastPause, restFactor*time.Since(began))):
		}
	}
}

// walk enters a folder before it reads it, so that nothing made in between is missed.
func walk(dir string, names []string, enter func(dir string, names []string), visit func(dir string, file fs.DirEntry)) {
	enter(dir, names)
	entries, _ := os.ReadDir(dir) // A folder that has gone is empty.
	for _, entry := range entries {
		switch below := within(names, entry.Name()); {
		case len(below) == 0:
		case entry.IsDir():
			walk(filepath.Join(dir, entry.Name()), below, enter, visit)
		default:
			visit(dir, entry)
		}
	}
}

// within gives what is left of the names that begin with an entry.
func within(names []string, entry string) (rests []string) {
	for _, name := range names {
		switch first, rest, _ := strings.Cut(name, "/"); first {
		case "**":
			return []string{"**"}
		case "*", entry:
			rests = append(rests, rest)
		}
	}
	return rests
}
