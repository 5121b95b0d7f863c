// Package conversation tells apart agents that share a name. Each live stdio
// server is one conversation. It keeps a record in the git directory, and a
// lock that the system drops when the server ends, however it ends. A shell
// command finds its own conversation among those records.
//
// Of this module it imports gitstore/write, atomicfile and proc.
package conversation

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"gittasks/internal/atomicfile"
)

// Origin is where calls come from: a server or a command.
type Origin interface {
	// Resolve says whom a call acts for. The name is the one that a key or the environment gives, or "".
	Resolve(at Place, name string) Party
}

// Place is where a call acts.
type Place struct {
	StateDir string // the clone's folder for our own files
	Worktree string
}

// Party is whom a call acts for. The zero Party acts for every conversation.
type Party struct {
	// Name is the caller's. If it is not "", the caller is an agent.
	Name string
	// ID is the caller's own conversation, or "" if it has none or that cannot be told.
	ID string
	// Left is the worktree in which that conversation began, if it is now in another.
	Left string

	dir      string          // of the records
	maybeOwn map[string]bool // the conversations that may be the caller's own
	working  string          // the worktree in which the caller runs
}

// ActsFor reports whether the caller may use a claim that a conversation of the
// same name holds in a worktree. It may take over the claims of one that has ended.
func (p Party) ActsFor(id, worktree string) bool {
	return p.dir == "" || id == "" || id == p.ID || p.maybeOwn[id] && worktree == p.working || !live(p.dir, id)
}

// record is what a server says of itself. It is written once the lock is held.
type record struct {
	ID       string `json:"-"`
	Name     string `json:"name"`
	Client   string `json:"client"`
	Worktree string `json:"worktree"` // where it began
	// Ancestors is the processes that led to the server, the nearest first. That one is usually the host.
	Ancestors []int32 `json:"ancestors"`
	// Threads is the host's own names for the conversation, where it sends any.
	Threads []string `json:"threads,omitempty"`
}

const recordSuffix, lockSuffix = ".json", ".lock"

func folder(at Place) string { return filepath.Join(at.StateDir, "conversations") }

// live asks the lock rather than the process table, which a sandbox hides. It
// writes nothing, since a sandbox may also make the git directory read-only.
func live(dir, id string) bool {
	lock := flock.New(filepath.Join(dir, filepath.Base(id)+lockSuffix), flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }()
	free, err := lock.TryRLock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}

// recorded gives the IDs of the records in a folder, live or not.
func recorded(dir string) []string {
	var ids []string
	entries, _ := os.ReadDir(dir) // there is no folder until the first server
	for _, entry := range entries {
		if id, isRecord := strings.CutSuffix(entry.Name(), recordSuffix); isRecord {
			ids = append(ids, id)
		}
	}
	return ids
}

func liveRecords(dir string) []record {
	var records []record
	for _, id := range recorded(dir) {
		if live(dir, id) {
			r := atomicfile.ReadJSON[record](filepath.Join(dir, id+recordSuffix))
			r.ID = id
			records = append(records, r)
		}
	}
	return records
}

// remove ignores errors, because a record whose lock is free is ignored too.
func remove(dir, id string) {
	_ = os.Remove(filepath.Join(dir, id+recordSuffix))
	_ = os.Remove(filepath.Join(dir, id+lockSuffix))
}
