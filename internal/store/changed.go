package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"gittasks/gitstore"
	"gittasks/internal/task"
)

// LastChanged says when each task last changed. No key in the file could say so,
// because any two edits on two branches would then conflict.
type LastChanged struct {
	committed map[string]taskHistory
	// These are set in a worktree, where files may differ from what is committed.
	tasks    *Snapshot
	comments map[string]workingFiles // by folded ID
}

// Of gives the time of the latest commit that touched a task's file or comments,
// or of a later edit that is not committed. It is zero if a shallow clone lacks that commit.
func (c LastChanged) Of(id string) time.Time {
	id = task.Fold(id)
	committed := c.committed[id]
	latest := committed.latest()
	if c.tasks == nil {
		return latest
	}
	files := c.comments[id]
	graph := c.tasks.storedIndex().graph
	if n := graph.Get(id); n != nil {
		// The graph has the files' order and lacks only the broken ones, so there is seldom a search.
		i := n.Index()
		further, _ := findFile(c.tasks.files[i:i+len(c.tasks.files)-graph.Len()], n.Path)
		files.add(c.tasks.files[i+further], c.tasks.records[i+further])
	}
	// A file's own time counts only if its content is new, since a checkout sets it too.
	if files == (workingFiles{}) || files.content == committed.content || files.contentWithLF == committed.content {
		return latest
	}
	if edited := time.Unix(0, files.modified).UTC().Truncate(time.Second); edited.After(latest) {
		return edited
	}
	return latest
}

// lastChangedOnce is shared by a snapshot and those that are made from it.
type lastChangedOnce struct {
	mu    sync.Mutex
	known *LastChanged
}

// LastChanged reads the history on its first call. Staged edits do not count.
func (s *Snapshot) LastChanged(ctx context.Context) (LastChanged, error) {
	s.changed.mu.Lock()
	defer s.changed.mu.Unlock()
	if s.changed.known != nil {
		return *s.changed.known, nil
	}
	var changed LastChanged
	var group errgroup.Group
	group.Go(func() (err error) {
		changed.committed, err = s.cache.history(ctx, s.repo, s.place.Commit)
		return err
	})
	if s.place.Worktree != "" {
		changed.tasks = s
		group.Go(func() (err error) {
			changed.comments, err = s.workingComments(ctx)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return LastChanged{}, err
	}
	s.changed.known = &changed
	return changed, nil
}

// workingFiles sums up a task's file and comments as they are in a worktree.
type workingFiles struct {
	// Git may convert line ends on checkout, so either can be what is committed.
	content, contentWithLF fingerprint
	modified               int64
}

// add counts a file, whose record begins with its fingerprints.
func (w *workingFiles) add(file gitstore.File, record string) {
	w.content ^= fingerprint(binary.BigEndian.Uint64([]byte(record[:fingerprintsSize/2])))
	w.contentWithLF ^= fingerprint(binary.BigEndian.Uint64([]byte(record[fingerprintsSize/2 : fingerprintsSize])))
	w.modified = max(w.modified, file.Stamp.ModTime)
}

// fingerprint stands for the content of a set of files: their blob IDs, cut
// short and combined by XOR, so that one file can be added or taken away alone.
type fingerprint uint64

// hashDigits is how much of an object's ID is kept.
const hashDigits = 16

func fingerprintOf(blob string) fingerprint {
	if blob == "" {
		return 0
	}
	n, _ := strconv.ParseUint(blob[:hashDigits], 16, 64) // Git's IDs are hexadecimal.
	return fingerprint(n)
}

const fingerprintsSize = 16

// fingerprints encodes those of a working file as it is and with LF for line ends. They
// are zero for a file in a commit, and for one that cannot be read, which loading the tasks reports.
func (s *Snapshot) fingerprints(data []byte) string {
	var asItIs, withLF fingerprint
	if s.place.Worktree != "" {
		asItIs = fingerprintOf(s.repo.BlobHash(data))
		withLF = asItIs
		if crlf := []byte("\r\n"); bytes.Contains(data, crlf) {
			withLF = fingerprintOf(s.repo.BlobHash(bytes.ReplaceAll(data, crlf, []byte("\n"))))
		}
	}
	return string(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(asItIs)), uint64(withLF)))
}

func (s *Snapshot) workingComments(ctx context.Context) (map[string]workingFiles, error) {
	files, err := s.commentFiles(ctx)
	if err != nil {
		return nil, err
	}
	kind := recordKind{"comment-blobs", func(_ string, data []byte, _ error) string { return s.fingerprints(data) }}
	records, err := s.cache.records(ctx, s.source, kind, files)
	byID := map[string]workingFiles{}
	for i, record := range records {
		if record != "" {
			id := taskOf(files[i].Path)
			sum := byID[id]
			sum.add(files[i], record)
			byID[id] = sum
		}
	}
	return byID, err
}

// taskOf gives the folded ID of the live task that a file is, or is a comment on. For any other file it gives "".
func taskOf(file string) string {
	if place := task.Locate(file); place.Kind != task.DeletedFile {
		return task.Fold(place.ID)
	}
	return ""
}
