package conversation

import (
	"cmp"
	"crypto/rand"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"gittasks/internal/atomicfile"
	"gittasks/internal/proc"
)

// Server is the conversation of one stdio server, in each clone that it is asked about.
type Server struct {
	id        string
	ancestors []int32

	mu     sync.Mutex
	joined map[string]*membership // by the folder of records
}

type membership struct {
	lock *flock.Flock
	record
}

// NewServer begins a conversation, which must be closed.
func NewServer() *Server {
	return &Server{id: rand.Text(), ancestors: skipShells(proc.Ancestors()), joined: map[string]*membership{}}
}

// Close ends the conversation.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for dir, m := range s.joined {
		_ = m.lock.Close() // exiting drops the lock too
		remove(dir, s.id)
	}
	clear(s.joined)
}

// Call is the Origin of one request to a server.
type Call struct {
	Server *Server
	Client string // the MCP client's name
	Thread string // the host's name for the conversation, if it sent one
	// Aimed is set when the request names its worktree, which then says nothing of where the agent is.
	Aimed bool
	// Began, if not nil, gives the worktree in which the server was started, or "".
	Began func() string
}

// Resolve records the conversation in the clone. Where it cannot, as in one
// that is read-only, the call acts by its name alone.
func (c Call) Resolve(at Place, name string) Party {
	s, dir := c.Server, folder(at)
	s.mu.Lock()
	defer s.mu.Unlock()
	m, err := s.join(dir)
	if err == nil {
		err = m.update(dir, c, name)
	}
	if err != nil {
		slog.Debug("the conversation cannot be recorded", "error", err)
		return Party{Name: name}
	}
	party := Party{Name: name, ID: s.id, dir: dir}
	if !c.Aimed && at.Worktree != m.Worktree {
		party.Left = m.Worktree
	}
	return party
}

// join takes the conversation's lock in a clone, and clears away the records of servers that were killed.
func (s *Server) join(dir string) (*membership, error) {
	// The files are gone if the git directory has been cleaned or made anew.
	if m := s.joined[dir]; m != nil {
		if _, err := os.Stat(m.lock.Path()); err == nil {
			return m, nil
		}
		_ = m.lock.Close()
	}
	if err := cmp.Or(atomicfile.MakeStateDir(filepath.Dir(dir)), atomicfile.MakeStateDir(dir)); err != nil {
		return nil, err
	}
	for _, id := range recorded(dir) {
		if !live(dir, id) {
			remove(dir, id)
		}
	}
	m := &membership{lock: flock.New(filepath.Join(dir, s.id+lockSuffix), flock.SetPermissions(0o666)), record: record{ID: s.id, Ancestors: s.ancestors}}
	if err := m.lock.Lock(); err != nil {
		return nil, err
	}
	s.joined[dir] = m
	return m, nil
}

// update writes the record if a call has something new to say.
func (m *membership) update(dir string, c Call, name string) error {
	next := m.record
	next.Name, next.Client = name, c.Client
	newThread := c.Thread != "" && !slices.Contains(m.Threads, c.Thread)
	if newThread {
		next.Threads = append(slices.Clone(m.Threads), c.Thread)
	}
	if m.Name != "" && m.Name == name && !newThread {
		return nil
	}
	if c.Began != nil {
		next.Worktree = cmp.Or(next.Worktree, c.Began())
	}
	if err := atomicfile.WriteJSON(filepath.Join(dir, m.ID+recordSuffix), next, 0o666); err != nil {
		return err
	}
	m.record = next
	return nil
}
