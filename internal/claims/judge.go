package claims

import (
	"context"
	"os"
	"time"

	"gittasks/gitstore"
	"gittasks/internal/elsewhere"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// Load reads the claims and judges them as seen from one place. Nothing tells
// us when a branch is merged, renamed or deleted, so that is worked out here on
// every read. What is found is staged, and the next mutation stores it.
func Load(ctx context.Context, repo *gitstore.Repo, place gitstore.Place, tasks *store.Snapshot, now time.Time) (*Set, error) {
	s, err := Read(ctx, repo)
	if err != nil {
		return nil, err
	}
	graph := tasks.Graph()
	if err := s.loadElsewhere(ctx, repo, place, tasks, now); err != nil {
		return nil, err
	}
	var finished, inReview []string
	s.lease = tasks.Config.Lease
	j := judge{Set: s, repo: repo, place: place, graph: graph, now: now}
	for _, claim := range s.All() {
		judge := j.own
		if claim.Remote {
			judge = j.foreign
		}
		if err := judge(ctx, claim); err != nil {
			return nil, err
		}
		if claim = s.Of(claim.Task); claim != nil && claim.Status.Finished() {
			finished = append(finished, claim.Task)
		} else if claim != nil && claim.Status == task.Review {
			inReview = append(inReview, claim.Task)
		}
	}
	if err := s.endApproved(ctx, repo, place, tasks, inReview); err != nil {
		return nil, err
	}
	return s, s.endMerged(ctx, repo, place, tasks, finished)
}

// endApproved ends the claims on work in review that was merged and then approved on the default branch, as another
// clone may have done. The history tells that apart from a finished task which the claim's branch has reopened.
func (s *Set) endApproved(ctx context.Context, repo *gitstore.Repo, place gitstore.Place, tasks *store.Snapshot, inReview []string) error {
	finished, err := s.trunk.finishedAmong(ctx, repo, place, tasks, inReview)
	if err != nil {
		return err
	}
	moments := make([]elsewhere.Moment, len(finished))
	for i, id := range finished {
		claim := s.Of(id)
		moments[i] = elsewhere.Moment{Task: id, Status: task.Completed, Time: claim.Time, After: claim.Base}
	}
	reached, err := elsewhere.Reached(ctx, repo, "claims-history", s.trunk.settled, moments)
	for i, approved := range reached {
		if approved {
			s.End(finished[i])
		}
	}
	return err
}

// OnDefault reports whether a task finished at the place needs no claim, since
// everyone can see it there. That holds on the default branch, and anywhere in
// a repository without one, unless other clones have to be told. It always holds in a shared backlog.
func (s *Set) OnDefault() bool { return s.backlog || s.trunk.here && !s.shared }

type judge struct {
	*Set
	repo  *gitstore.Repo
	place gitstore.Place
	graph *task.Graph
	now   time.Time

	tips map[string]string // by ref, once needed
}

// own judges a claim of this clone.
func (j *judge) own(ctx context.Context, claim *Claim) error {
	before := *claim
	tip, holds, err := j.follow(ctx, claim)
	if err != nil {
		return err
	}
	if !holds {
		j.End(claim.Task)
		return nil
	}
	if claim.Agent && claim.Status == task.InProgress && tip != "" && j.due(claim, j.now) {
		last, err := j.repo.CommitTime(ctx, tip)
		if err != nil {
			return err
		}
		if j.shared && j.due(claim, last) && !last.After(j.now) {
			claim.Renewed = last
		}
		claim.Expired = j.lapsed(claim, last)
	} else {
		claim.Expired = j.lapsed(claim, time.Time{})
	}
	if claim.Branch != before.Branch || claim.Status != before.Status || !claim.Renewed.Equal(before.Renewed) {
		j.Keep(*claim)
	}
	return nil
}

// foreign judges another clone's claim. Its branch may never have been pushed,
// so only time ends it.
func (j *judge) foreign(ctx context.Context, claim *Claim) error {
	if claim.Expired = j.lapsed(claim, time.Time{}); !claim.Expired || claim.Branch == "" {
		return nil
	}
	tip, err := j.tip(ctx, "refs/remotes/"+remoteName(j.repo)+"/"+claim.Branch)
	if err != nil || tip == "" {
		return err
	}
	last, err := j.repo.CommitTime(ctx, tip)
	claim.Expired = j.lapsed(claim, last)
	return err
}

// lapsed reports whether a claim's lease has run out, given its branch's last commit.
func (j *judge) lapsed(claim *Claim, lastCommit time.Time) bool {
	deadline := j.now.Add(-j.lease)
	return claim.Agent && claim.Status == task.InProgress && claim.lastSign().Before(deadline) && lastCommit.Before(deadline)
}

// due reports whether work at some time is worth telling the remote about.
// Each renewal is a push, so most commits make none.
func (s *Set) due(claim *Claim, at time.Time) bool { return at.Sub(claim.lastSign()) > s.lease/8 }

// Renew stages, for other clones to see, that a commit is being made at a place.
func (s *Set) Renew(place gitstore.Place, now time.Time) {
	if !s.shared {
		return
	}
	for _, claim := range s.All() {
		if claim.Agent && claim.Status == task.InProgress && !claim.Remote && claim.Branch == place.Branch && s.due(claim, now) {
			claim.Renewed = now
			s.Keep(*claim)
		}
	}
}

// follow reports whether a claim still stands on its branch, which it follows
// through a rename, and gives that branch's tip.
func (j *judge) follow(ctx context.Context, claim *Claim) (tip string, holds bool, err error) {
	const heads = "refs/heads/"
	if claim.Branch == "" {
		return j.followDetached(ctx, claim)
	}
	if tip, err = j.tip(ctx, heads+claim.Branch); err != nil {
		return "", false, err
	}
	// A finished claim outlives its branch, which is deleted or reused long
	// before a pull brings the merge.
	if tip != "" && !j.abandoned(ctx, claim, tip) || claim.Status.Finished() {
		return tip, true, nil
	}
	renamed, ok, err := j.repo.RenamedTo(ctx, claim.Branch)
	if !ok {
		return "", false, err
	}
	claim.Branch, tip = renamed, j.tips[heads+renamed]
	return tip, !j.abandoned(ctx, claim, tip), nil
}

// followDetached is follow for a claim made on a detached HEAD. It lasts as long
// as its worktree, and passes to a branch that the work is put on there.
func (j *judge) followDetached(ctx context.Context, claim *Claim) (tip string, holds bool, err error) {
	if _, err := os.Stat(claim.Worktree); os.IsNotExist(err) {
		return "", claim.Status.Finished(), nil
	}
	head, err := j.repo.HeadAt(ctx, claim.Worktree)
	if err != nil || head.Branch == "" {
		return head.Commit, true, err
	}
	if n := j.graph.Get(claim.Task); n != nil && j.statusAt(ctx, gitstore.Place{Commit: head.Commit}, n.Path) == claim.Status {
		claim.Branch = head.Branch
		return head.Commit, true, nil
	}
	return "", true, nil
}

// abandoned reports whether the owner has taken the start back, by a reset or a
// hand edit. A merge or a rebase can also leave the task pending, when the other
// side has started and released it, and the owner is then still at work.
func (j *judge) abandoned(ctx context.Context, claim *Claim, tip string) bool {
	if !j.undone(ctx, claim, tip) {
		return false
	}
	merged, err := j.repo.MergedSince(ctx, claim.Branch, claim.Time)
	return err == nil && (!merged || j.graph.Get(claim.Task) == nil)
}

// undone reports whether the claim's branch has the task pending again, or no
// longer has it. On the branch being read, the claim takes any other new status.
func (j *judge) undone(ctx context.Context, claim *Claim, tip string) bool {
	n := j.graph.Get(claim.Task)
	if claim.Branch == j.place.Branch && tip == j.place.Commit {
		if n == nil {
			return j.graph.Absence(claim.Task) != task.Unreadable
		}
		if n.Status != task.Pending {
			claim.Status = n.Status
		}
		return n.Status == task.Pending
	}
	if n == nil || claim.Status.Finished() {
		return false
	}
	// Reading another branch's tree for every claim would slow each command, so
	// only a branch that has gone back to before its claim is looked into.
	if last, err := j.repo.CommitTime(ctx, tip); err != nil || tip != claim.Base && !last.Before(claim.Time) {
		return false
	}
	// Both must agree, since a checkout changes the files before it changes HEAD.
	there, _, err := j.repo.Branch(ctx, claim.Branch)
	return err == nil && j.statusAt(ctx, there, n.Path) == task.Pending && j.statusAt(ctx, gitstore.Place{Commit: tip}, n.Path) == task.Pending
}

// statusAt is "" for a file that cannot be read, so that doubt leaves a claim as it is.
func (j *judge) statusAt(ctx context.Context, place gitstore.Place, file string) task.Status {
	data, err := j.repo.Snapshot(place).Read(ctx, file, task.MaxFileBytes)
	if err != nil {
		return ""
	}
	t, err := task.Parse(file, data)
	if err != nil {
		return ""
	}
	return t.Status
}

func (j *judge) tip(ctx context.Context, ref string) (string, error) {
	if j.tips == nil {
		prefixes := []string{"refs/heads/"}
		if j.shared {
			prefixes = append(prefixes, "refs/remotes/")
		}
		refs, err := j.repo.Refs(ctx, prefixes...)
		if err != nil {
			return "", err
		}
		j.tips = make(map[string]string, len(refs))
		for _, ref := range refs {
			j.tips[ref.Name] = ref.Hash
		}
	}
	return j.tips[ref], nil
}
