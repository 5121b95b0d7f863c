package auth

import (
	"crypto/rand"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"gittasks/internal/atomicfile"
	"gittasks/internal/fault"
)

// SessionLife is how long a sign-in lasts.
const SessionLife = 30 * 24 * time.Hour

// Session is one browser's sign-in to the dashboard.
type Session struct {
	Person
	// ReadOnly is set if a read-only server began it. One that takes changes must not honour it.
	ReadOnly bool      `json:"read_only,omitempty"`
	Ends     time.Time `json:"ends"`
	// Password is when the password had last been set. Setting it again ends the session.
	Password time.Time `json:"password_set,omitzero"`
}

// Sessions keeps each session in a private file, named by the hash of its
// secret, so that it outlives the server. It is safe for concurrent use.
type Sessions struct {
	keys Store
	dir  string

	mu sync.Mutex
	// unsaved has, by path, those that could not be written, as in a repository that is mounted read-only.
	unsaved map[string]Session
}

// Sessions opens the sessions that go with the store's password.
func (s Store) Sessions() *Sessions {
	return &Sessions{keys: s, dir: filepath.Join(filepath.Dir(s.path), "sessions"), unsaved: map[string]Session{}}
}

func (s *Sessions) path(secret string) string { return filepath.Join(s.dir, hashKey(secret)+".json") }

// Begin starts a session with the Person and ReadOnly given, and returns its secret, which cannot be had again.
func (s *Sessions) Begin(session Session, now time.Time) (secret string, err error) {
	if session.Password, err = s.keys.PasswordSet(); err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.removeExpired(now)
	secret, session.Ends = rand.Text(), stamp(now.Add(SessionLife))
	if err := s.write(secret, session); err != nil {
		slog.Warn("cannot save a sign-in, so it ends when the server stops", "cause", err)
		s.unsaved[s.path(secret)] = session
	}
	return secret, nil
}

func (s *Sessions) write(secret string, session Session) error {
	if err := atomicfile.MakeStateDir(filepath.Dir(s.dir)); err != nil {
		return err
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	return atomicfile.WriteJSON(s.path(secret), session, 0o600)
}

func (s *Sessions) removeExpired(now time.Time) {
	files, _ := os.ReadDir(s.dir) // What cannot be removed now is tried again at the next sign-in.
	for _, file := range files {
		path := filepath.Join(s.dir, file.Name())
		if strings.HasSuffix(path, ".json") && !now.Before(atomicfile.ReadJSON[Session](path).Ends) {
			_ = os.Remove(path)
		}
	}
}

// Find gives the session that has a secret, unless it has ended.
func (s *Sessions) Find(secret string, now time.Time) (Session, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.find(secret, now)
}

func (s *Sessions) find(secret string, now time.Time) (Session, bool) {
	session, inMemory := s.unsaved[s.path(secret)]
	if !inMemory {
		session = atomicfile.ReadJSON[Session](s.path(secret))
	}
	if !now.Before(session.Ends) {
		return Session{}, false
	}
	if password, err := s.keys.PasswordSet(); err != nil || !password.Equal(session.Password) {
		return Session{}, false
	}
	return session, true
}

// Rename changes whose session it is. It does not make it last longer.
func (s *Sessions) Rename(secret string, person Person, now time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	session, found := s.find(secret, now)
	if !found {
		return fault.New(fault.Unauthorized, "you are not signed in").Remedy("Sign in, and give the name there.")
	}
	session.Person = person
	if _, inMemory := s.unsaved[s.path(secret)]; inMemory {
		s.unsaved[s.path(secret)] = session
		return nil
	}
	return s.write(secret, session)
}

// End ends the session that has a secret, if there is one.
func (s *Sessions) End(secret string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	path := s.path(secret)
	delete(s.unsaved, path)
	if atomicfile.ReadJSON[Session](path).Ends.IsZero() {
		return nil
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	return atomicfile.Sync(s.dir) // Otherwise a power cut could sign them in again.
}
