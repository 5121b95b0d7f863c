// Package claims keeps two worktrees from taking the same task. A claim is a
// ref to a small JSON blob, so every worktree of a clone sees it at once. Between
// clones, a git remote can arbitrate; remote.go has that protocol.
//
// It may import elsewhere, store, config, gitstore, task, atomicfile and fault.
package claims

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gittasks/gitstore"
	"gittasks/internal/elsewhere"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

const (
	prefix  = "refs/tasks/claims/"
	version = 1
)

// Claim is the content of a claim's blob.
type Claim struct {
	Version  int    `json:"version"`
	Task     string `json:"task"`
	Owner    string `json:"owner"`
	Agent    bool   `json:"agent"`              // only an agent's claim expires
	Worktree string `json:"worktree,omitempty"` // never pushed
	Branch   string `json:"branch"`
	// From is the worktree in which the claim was taken, if that is not
	// Worktree, the one that had the branch checked out. It is never pushed.
	From string `json:"from,omitempty"`
	// Conversation is the stdio server, if any, that the owner took the claim through. It is never pushed.
	Conversation string `json:"conversation,omitempty"`
	// Base is the branch's tip before the claim was taken. It is never pushed.
	Base   string      `json:"base,omitempty"`
	Status task.Status `json:"status"`
	Time   time.Time   `json:"time"`
	// Renewed is a recent commit's time, for clones that cannot see the branch.
	Renewed time.Time `json:"renewed,omitzero"`
	// Nonce makes each blob unique. Pushing one that the remote already has
	// would succeed whatever the lease.
	Nonce string `json:"nonce"`

	Expired bool `json:"-"`
	// Remote marks another clone's claim, whose branch is not the one of that name here.
	Remote bool `json:"-"`
}

// Workspace is where someone works on tasks.
type Workspace struct {
	// Place is the branch that the work is on, and the worktree, if any, that has it checked out.
	gitstore.Place
	// Caller is the worktree in which they run, and "" in a bare repository.
	Caller string
}

// HeldBy reports whether the claim belongs to a name in a workspace. Agents
// often share a name, so a caller that does not have the branch checked out
// must be in the worktree where the claim was taken.
func (c *Claim) HeldBy(name string, w Workspace) bool {
	sameWorktree := c.Worktree != "" && c.Worktree == w.Worktree
	sameBranch := c.Branch != "" && c.Branch == w.Branch
	takenIn := cmp.Or(c.From, c.Worktree) // unknown for some claims of earlier releases
	sameCaller := w.Caller == w.Worktree || w.Caller == takenIn || takenIn == ""
	return !c.Remote && c.Owner == name && (sameWorktree || sameBranch) && sameCaller
}

// MoveTo puts the claim in a workspace.
func (c *Claim) MoveTo(w Workspace) {
	c.Branch, c.Worktree, c.From = w.Branch, w.Worktree, w.Caller
	if c.From == c.Worktree {
		c.From = ""
	}
}

// lastSign is the latest time at which the claim itself shows its owner at work.
func (c *Claim) lastSign() time.Time {
	if c.Renewed.After(c.Time) {
		return c.Renewed
	}
	return c.Time
}

func (c Claim) blob() []byte {
	blob, _ := json.Marshal(c) // Its times come from the clock or from JSON, so none is out of range.
	return append(blob, '\n')
}

// RefPart turns an ID or an owner's name into one part of a ref's name.
func RefPart(name string) string {
	var part strings.Builder
	for _, b := range []byte(strings.ToLower(name)) {
		if 'a' <= b && b <= 'z' || '0' <= b && b <= '9' || b == '_' || b == '-' {
			part.WriteByte(b)
		} else {
			fmt.Fprintf(&part, "%%%02X", b)
		}
	}
	// A ref is a file, whose name has at most 255 bytes.
	const longest, kept = 240, 160
	if part.Len() > longest {
		return fmt.Sprintf("%s+%x", part.String()[:kept], sha256.Sum256([]byte(part.String())))
	}
	return part.String()
}

// stored is a ref's hash, and its claim. A ref that holds anything else claims
// nothing, and is replaced when its task is claimed.
type stored struct {
	hash  string
	claim *Claim
}

// readRefs gives the refs below a prefix, by the last part of their names.
func readRefs(ctx context.Context, repo *gitstore.Repo, prefix string) (map[string]stored, error) {
	refs, err := repo.Refs(ctx, prefix)
	if err != nil {
		return nil, err
	}
	found := make(map[string]stored, len(refs))
	blobs, err := readBlobs(ctx, repo, refs)
	if err != nil {
		return nil, err
	}
	for i, ref := range refs {
		part, entry := strings.TrimPrefix(ref.Name, prefix), stored{hash: ref.Hash}
		var claim Claim
		if json.Unmarshal([]byte(blobs[i]), &claim) == nil && RefPart(claim.Task) == part {
			entry.claim = &claim
		}
		found[part] = entry
	}
	return found, nil
}

// readBlobs gives the blob of each ref, or "" where it points to none.
func readBlobs(ctx context.Context, repo *gitstore.Repo, refs []gitstore.Ref) ([]string, error) {
	const worthCaching = 16
	hashes := make([]string, len(refs))
	for i, ref := range refs {
		hashes[i] = ref.Hash
	}
	if len(refs) >= worthCaching {
		if blobs, err := repo.CachedBlobs(ctx, hashes); !fault.Is(err, fault.NotFound) {
			return blobs, err
		}
	}
	blobs := make([]string, len(refs))
	for i, hash := range hashes {
		if blob, err := repo.Blobs(ctx, hash); err == nil {
			blobs[i] = string(blob[0])
		} else if !fault.Is(err, fault.NotFound) {
			return nil, err
		}
	}
	return blobs, nil
}

// Set is the claims that hold now, with the changes that a mutation stages.
// The zero Set has none.
type Set struct {
	// Warnings tell of claims that this clone has lost to another.
	Warnings []string
	// Ahead is what the default branch has changed since, where tasks travel with the code.
	Ahead elsewhere.Ahead
	// IsCaller tells whether an assignee's name is the caller's. If it is nil, none is.
	IsCaller func(name string) bool

	fetched map[string][]elsewhere.Work // by folded ID

	live  map[string]*Claim // by folded ID
	local map[string]stored // by ref part, as read
	edits map[string]*Claim // by ref part; nil deletes
	trunk trunk
	lease time.Duration
	// backlog is set where all branches share the tasks.
	backlog bool
	share   // empty unless a remote arbitrates
}

// Read gives the claims as they are stored, before any is judged.
func Read(ctx context.Context, repo *gitstore.Repo) (*Set, error) {
	return read(ctx, repo, Shared(repo))
}

// read adds the other clones' claims if a remote arbitrates.
func read(ctx context.Context, repo *gitstore.Repo, shared bool) (*Set, error) {
	local, err := readRefs(ctx, repo, prefix)
	if err != nil {
		return nil, err
	}
	s := &Set{live: map[string]*Claim{}, local: local, edits: map[string]*Claim{}}
	for _, entry := range local {
		if entry.claim != nil {
			s.live[task.Fold(entry.claim.Task)] = new(*entry.claim)
		}
	}
	if shared {
		err = s.addRemote(ctx, repo)
	}
	return s, err
}

// Of gives the claim on a task, expired or not, or nil.
func (s *Set) Of(id string) *Claim {
	if len(s.live) == 0 {
		return nil
	}
	return s.live[task.Fold(id)]
}

// All gives every claim, in order of task ID.
func (s *Set) All() []*Claim {
	var all []*Claim
	for _, id := range slices.Sorted(maps.Keys(s.live)) {
		all = append(all, s.live[id])
	}
	return all
}

// Take stages a new claim, in place of any that the task has.
func (s *Set) Take(claim Claim) {
	if held := s.Of(claim.Task); claim.Status == task.InProgress && (held == nil || held.Remote || held.Expired) {
		s.starts = append(s.starts, RefPart(claim.Task))
	}
	claim.Version, claim.Nonce = version, rand.Text()
	s.Keep(claim)
}

// Keep stages a change to a claim that this clone holds.
func (s *Set) Keep(claim Claim) {
	s.End(claim.Task)
	s.live[task.Fold(claim.Task)], s.edits[RefPart(claim.Task)] = &claim, new(claim)
}

// End stages the end of any claim on a task.
func (s *Set) End(id string) {
	if held := s.Of(id); held != nil && held.Remote {
		s.overridden = append(s.overridden, s.mirror[RefPart(id)].hash)
	}
	delete(s.live, task.Fold(id))
	s.edits[RefPart(id)] = nil
}

// Edits gives the staged changes, each to be made by compare-and-swap.
func (s *Set) Edits() []gitstore.RefEdit {
	var edits []gitstore.RefEdit
	for _, part := range slices.Sorted(maps.Keys(s.edits)) {
		edit := gitstore.RefEdit{Name: prefix + part, Old: s.local[part].hash}
		if claim := s.edits[part]; claim != nil {
			edit.Blob = claim.blob()
		}
		if edit.Blob != nil || edit.Old != "" {
			edits = append(edits, edit)
		}
	}
	return edits
}
