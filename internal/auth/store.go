// Package auth keeps the agents that may use a repository's server, and the
// dashboard's password and sign-ins. Of secrets, only hashes are stored, in private files.
//
// Nothing is cached: each check reads the file, so another process's
// revocation counts at once. Of this module it imports fault, atomicfile and secret.
package auth

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"gittasks/internal/atomicfile"
	"gittasks/internal/fault"
)

const (
	version   = 1
	lockRetry = 10 * time.Millisecond
)

// Store is the file auth.json in one folder. It is safe for any number of
// goroutines and processes.
type Store struct{ path string }

// Open names the store in dir. Nothing is created before the first change.
func Open(dir string) Store { return Store{path: filepath.Join(dir, "auth.json")} }

type contents struct {
	Version  int       `json:"version"`
	Agents   []record  `json:"agents"`
	Password *password `json:"password,omitempty"`
}

func (s Store) read() (contents, error) {
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return contents{Version: version}, nil
	}
	if err != nil {
		return contents{}, err
	}
	// A newer version may give a field another type, so its number counts
	// even when decoding fails.
	var stored contents
	err = json.Unmarshal(data, &stored)
	if stored.Version > version {
		return contents{}, fault.New(fault.FormatTooNew, "%s has version %d, and this git-tasks reads version %d", s.path, stored.Version, version).
			Remedy("Upgrade git-tasks.")
	}
	if err == nil && stored.Version < 1 {
		err = errors.New("it has no version")
	}
	if err != nil {
		return contents{}, fault.New(fault.BrokenFile, "%s is damaged: %w", s.path, err).
			Remedy("Restore the file, or delete it and onboard the agents again.")
	}
	return stored, nil
}

// update applies change to fresh contents under the lock, and saves them.
func (s Store) update(ctx context.Context, change func(*contents) error) error {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o777); err != nil {
		return err
	}
	lock := flock.New(s.path + ".lock")
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()

	stored, err := s.read()
	if err != nil {
		return err
	}
	if err := change(&stored); err != nil {
		return err
	}
	return atomicfile.WriteJSON(s.path, stored, 0o600)
}

// stamp is a time as it is stored.
func stamp(now time.Time) time.Time { return now.UTC().Truncate(time.Second) }
