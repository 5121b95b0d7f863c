package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sort"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"gittasks/gitstore"
	"gittasks/internal/atomicfile"
	"gittasks/internal/fault"
)

// cacheFormat is part of each cache file's name. Raise it whenever some task file
// would give another record than before, whether the encoding or the parser changed.
const cacheFormat = 8

// Bounds on the cache. They give way only to the records of the snapshot being read.
const (
	cacheLifetime    = 14 * 24 * time.Hour
	maxCacheBytes    = 256 << 20 // of the whole folder
	maxOtherVersions = 16 << 20  // bytes that a shared file spends on other commits' records
)

// cache keeps a record derived from each file, valid while the file's stamp is
// the same. One that is missing, damaged or unwritable only makes a read slower.
//
// Each worktree has its own. All commits share one, because their stamps are blob
// IDs: a branch that is not checked out adds only the files in which it differs.
type cache struct {
	dir      string
	worktree string    // "" for commits
	began    time.Time // before any stamp was taken
	// ahead, if not nil, waits for the file that readingAhead has begun to read.
	ahead func() decoder
}

func newCache(repo *gitstore.Repo, place gitstore.Place) cache {
	return cache{dir: filepath.Join(repo.StateDir(), "cache"), worktree: place.Worktree, began: time.Now()}
}

// recordKind is one sort of record, and how it is derived from a file that was
// read, or could not be.
type recordKind struct {
	name   string
	derive func(file string, data []byte, err error) string
}

func (c cache) path(kind recordKind) string {
	owner := "commits"
	if c.worktree != "" {
		owner = fmt.Sprintf("%.8x", sha256.Sum256([]byte(c.worktree)))
	}
	return filepath.Join(c.dir, cacheName(owner, kind))
}

func cacheName(owner string, kind recordKind) string {
	return fmt.Sprintf("%s-%s-v%d", owner, kind.name, cacheFormat)
}

// readingAhead gives a cache for one kind of record, whose file is read while the caller lists the files.
func (c cache) readingAhead(ctx context.Context, kind recordKind) cache {
	name := c.path(kind)
	if _, inMemory := keptRecords.Get(ctx, name); !inMemory {
		c.ahead = sync.OnceValue(func() decoder { return readChecked(name) })
		go c.ahead()
	}
	return c
}

// recordSet is the records of some files, which are in order of path. It never changes.
type recordSet struct {
	files   []gitstore.File
	records []string // "" for a file that has just vanished
	// unsettled holds the indexes of the records that must be derived again, even if their stamps stay the same.
	unsettled []int
}

// records gives the records of a recordSet, which the caller must not change.
func (c cache) records(ctx context.Context, source *gitstore.Snapshot, kind recordKind, files []gitstore.File) ([]string, error) {
	set, err := c.recordSet(ctx, source, kind, files)
	return set.records, err
}

// recordSet takes each file's record from a server's memory, else from the cache's file, else from the file itself.
func (c cache) recordSet(ctx context.Context, source *gitstore.Snapshot, kind recordKind, files []gitstore.File) (recordSet, error) {
	if len(files) == 0 {
		return recordSet{}, nil
	}
	name := c.path(kind)
	last, inMemory := keptRecords.Get(ctx, name)
	if inMemory && len(last.unsettled) == 0 && sameFiles(last.files, files) {
		return last, nil
	}
	// Parsing a few files on each read is cheaper than rewriting the cache after each edit.
	few := 8 + len(files)/500
	set := recordSet{files: files, records: last.recordsFor(files)}
	var unused []string
	if !inMemory || len(set.missing()) > few {
		if c.ahead == nil {
			c.ahead = func() decoder { return readChecked(name) }
		}
		unused = set.fillFrom(c.ahead(), c.worktree == "") // A working file's old stamp never comes back, but a blob does.
	}
	missing := set.missing()
	if err := c.derive(ctx, source, kind, &set, missing); err != nil {
		return recordSet{}, err
	}
	keptRecords.Put(ctx, name, set)
	if len(missing)-len(set.unsettled) > few {
		c.write(name, appendWithin(set.encode(), unused, maxOtherVersions))
	}
	return set, nil
}

// derive fills in the records with the given indexes.
func (c cache) derive(ctx context.Context, source *gitstore.Snapshot, kind recordKind, set *recordSet, missing []int) error {
	settled := make([]bool, len(missing))
	workers := min(runtime.GOMAXPROCS(0), len(missing))
	var group errgroup.Group
	for worker := range workers {
		group.Go(func() error {
			for next := worker; next < len(missing) && ctx.Err() == nil; next += workers {
				file := set.files[missing[next]]
				if data, err := readFile(ctx, source, file.Path); data != nil || err != nil {
					set.records[missing[next]], settled[next] = kind.derive(file.Path, data, err), c.holds(file.Stamp, data, err)
				}
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	for next, i := range missing {
		if !settled[next] {
			set.unsettled = append(set.unsettled, i)
		}
	}
	return err
}

func (set recordSet) missing() (indexes []int) {
	for i, record := range set.records {
		if record == "" {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// settled yields the files and records that stay true while the stamps do.
func (set recordSet) settled(yield func(*gitstore.File, string) bool) {
	unsettled := set.unsettled
	for i := range set.files {
		if len(unsettled) > 0 && unsettled[0] == i {
			unsettled = unsettled[1:]
		} else if !yield(&set.files[i], set.records[i]) {
			return
		}
	}
}

// recordsFor gives the set's record of each of some other files, or "" if it has no valid one.
func (set recordSet) recordsFor(files []gitstore.File) []string {
	records, i := make([]string, len(files)), 0
	for file, record := range set.settled {
		for i < len(files) && files[i].Path != file.Path && files[i].Path < file.Path {
			i++
		}
		if i < len(files) && files[i] == *file {
			records[i] = record
			i++
		}
	}
	return records
}

// fillFrom takes the valid records from a cache's file. If asked, it gives the entries that
// served no file, still encoded, the most recently written first.
func (set recordSet) fillFrom(in decoder, wantUnused bool) (unused []string) {
	for i := 0; in.rest != ""; i++ {
		start := in.rest
		cached, record := in.entry()
		// Entries mostly come in the order of the files, so there is seldom a search.
		if i >= len(set.files) || set.files[i].Path != cached.Path {
			i, _ = findFile(set.files, cached.Path)
		}
		if i < len(set.files) && set.files[i] == cached {
			set.records[i] = record
		} else if wantUnused {
			unused = append(unused, start[:len(start)-len(in.rest)])
		}
	}
	return unused
}

func findFile(files []gitstore.File, path string) (int, bool) {
	i := sort.Search(len(files), func(i int) bool { return files[i].Path >= path })
	return i, i < len(files) && files[i].Path == path
}

func (set recordSet) encode() (out encoder) {
	for file, record := range set.settled {
		out.entry(*file, record)
	}
	return out
}

// holds reports whether what came of reading a file stays true while its stamp does.
func (c cache) holds(stamp gitstore.Stamp, data []byte, err error) bool {
	return c.trusts(stamp) && (err == nil && data != nil || fault.Is(err, fault.Limit))
}

// trusts reports whether another write to the file must change its stamp,
// which is not so within one tick of the file system's clock.
func (c cache) trusts(stamp gitstore.Stamp) bool {
	tick := 50 * time.Millisecond
	changed := stamp.ChangeTime
	if changed == 0 {
		changed = stamp.ModTime
	}
	if changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return stamp.Blob != "" || changed < c.began.Add(-tick).UnixNano()
}

// readChecked gives what cache.write put in a file, or nothing if it is missing or damaged.
func readChecked(name string) decoder {
	data, err := os.ReadFile(name)
	body := len(data) - crc32.Size
	if err != nil || body <= 0 || crc32.ChecksumIEEE(data[:body]) != binary.BigEndian.Uint32(data[body:]) {
		return decoder{}
	}
	// Nothing writes to data again, so the records can share its memory.
	return decoder{unsafe.String(&data[0], body)}
}

// appendWithin appends as many of the first entries as fit in a number of bytes.
func appendWithin(out encoder, entries []string, room int) encoder {
	for _, entry := range entries {
		if room -= len(entry); room < 0 {
			break
		}
		out = append(out, entry...)
	}
	return out
}

// write does not wait for the disk or take a lock, because the checksum finds a file that a crash or another writer has torn.
func (c cache) write(name string, entries encoder) {
	c.prune(maxCacheBytes - int64(len(entries)))
	err := os.MkdirAll(c.dir, 0o777)
	if err == nil {
		err = atomicfile.WriteQuickly(name, binary.BigEndian.AppendUint32(entries, crc32.ChecksumIEEE(entries)), 0o666)
	}
	if err != nil {
		slog.Debug("the cache was not written", "error", err)
	}
}

// prune removes old files, most of which belong to worktrees that are gone, and
// then the oldest of the others until the rest fit in a number of bytes.
func (c cache) prune(room int64) {
	entries, _ := os.ReadDir(c.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if room -= file.Size(); room < 0 || c.began.Sub(file.ModTime()) > cacheLifetime {
			_ = os.Remove(filepath.Join(c.dir, file.Name()))
		}
	}
}
