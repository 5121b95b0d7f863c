package claims

import (
	"context"
	"fmt"
	"time"

	"gittasks/gitstore"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// LoadForBacklog is Load for a backlog that every branch shares. The remote, if it is not "", arbitrates.
// The backlog says what state each task is in, so no branch has to be looked into.
func LoadForBacklog(ctx context.Context, repo *gitstore.Repo, remote string, tasks *store.Snapshot, now time.Time) (*Set, error) {
	s, err := read(ctx, repo, remote != "")
	if err != nil {
		return nil, err
	}
	s.lease, s.backlog = tasks.Config.Lease, true
	graph := tasks.Graph()
	for _, claim := range s.All() {
		n := graph.Get(claim.Task)
		switch over := n == nil && graph.Absence(claim.Task) != task.Unreadable || n != nil && n.Status.Finished(); {
		case claim.Remote && over:
			// Its clone has yet to end it, or has yet to push the task's start.
			s.hidden = append(s.hidden, claim)
			delete(s.live, task.Fold(claim.Task))
		case claim.Remote:
		case (n == nil || n.Status == task.Pending) && startedBeforeSharing(ctx, repo, claim, graph):
		case over || n != nil && n.Status == task.Pending:
			s.End(claim.Task)
			continue
		case n != nil && n.Status != claim.Status:
			claim.Status, claim.Time = n.Status, now
			s.Keep(*claim)
		}
		if err := s.judgeLease(ctx, repo, remote, claim, now); err != nil {
			return nil, err
		}
		// Another clone's claim lags behind an answer or a rejection until that clone next changes something.
		// This comes after the lease, which does not start again until then.
		if claim.Remote && n != nil && n.Status == task.InProgress {
			claim.Status = n.Status
		}
	}
	return s, nil
}

// startedBeforeSharing reports whether a claim's branch holds its start, which the backlog lacks until a sync there.
func startedBeforeSharing(ctx context.Context, repo *gitstore.Repo, claim *Claim, graph *task.Graph) bool {
	place, exists, err := repo.Branch(ctx, claim.Branch)
	if err != nil || !exists || graph.Absence(claim.Task) == task.Deleted {
		return false
	}
	tip := gitstore.Place{Commit: place.Commit}
	if tasks, err := store.Load(ctx, repo, tip); err == nil {
		n := tasks.Graph().Get(claim.Task)
		return n != nil && n.Status == claim.Status
	}
	return false
}

// ReadShared is Read where a remote arbitrates, whatever the settings say.
func ReadShared(ctx context.Context, repo *gitstore.Repo) (*Set, error) { return read(ctx, repo, true) }

// judgeLease counts a commit on the claim's code branch as a sign of life.
func (s *Set) judgeLease(ctx context.Context, repo *gitstore.Repo, remote string, claim *Claim, now time.Time) error {
	if !claim.Agent || claim.Status != task.InProgress || !s.due(claim, now) {
		return nil
	}
	ref, last := "refs/heads/"+claim.Branch, time.Time{}
	if claim.Remote {
		ref = "refs/remotes/" + remote + "/" + claim.Branch
	}
	if gitstore.ValidRefName(ref) {
		tip, err := repo.RefValue(ctx, ref)
		if err == nil && tip != "" {
			last, err = repo.CommitTime(ctx, tip)
		}
		if err != nil {
			return err
		}
	}
	claim.Expired = now.Sub(claim.lastSign()) > s.lease && now.Sub(last) > s.lease
	if !claim.Remote && s.due(claim, last) && !last.After(now) {
		claim.Renewed = last
		s.Keep(*claim)
	}
	return nil
}

// RenewHeld stages that the holders of some of this clone's claims are at work.
func (s *Set) RenewHeld(now time.Time, held func(*Claim) bool) {
	for _, claim := range s.All() {
		if claim.Agent && claim.Status == task.InProgress && !claim.Remote && held(claim) && s.due(claim, now) {
			claim.Renewed, claim.Expired = now, false
			s.Keep(*claim)
		}
	}
}

// Own reports whether this clone had a claim on a task before the mutation.
func (s *Set) Own(id string) bool {
	return s.local[RefPart(id)].claim != nil && !s.foreign(RefPart(id))
}

// LocalOnly gives a warning if the remote has never had some of this clone's stored claims.
func (s *Set) LocalOnly(remote string) []string {
	var ids []string
	for _, claim := range s.All() {
		part := RefPart(claim.Task)
		if _, ours := s.ledger.Ours[s.mirror[part].hash]; s.shared && s.Own(claim.Task) && !ours {
			ids = append(ids, claim.Task)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s does not have this clone's claim on %s, so another clone could start the same work", remote, task.Few(ids))}
}
