package runner

import (
	"context"
	"slices"

	"gittasks/gitstore"
	"gittasks/gitstore/rewrite"
	"gittasks/internal/claims"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// Job is the branch and worktree in which an agent works on one task. The functions here take an engine aimed at
// the run's own branch, into which jobs are merged.
type Job struct {
	Task     string `json:"task"`
	Branch   string `json:"branch"`
	Worktree string `json:"worktree"`
}

// jobBranch names the branch of a task's job.
func jobBranch(id string) string { return "git-tasks-run/" + claims.RefPart(id) }

// branchExists reports whether there is a local branch of a name.
func branchExists(ctx context.Context, e engine.Engine, name string) (bool, error) {
	reply, err := engine.WithSession(ctx, e, func(s *engine.Session) (bool, error) {
		_, found, err := s.Repo.Branch(ctx, name)
		return found, err
	})
	return reply.Data, err
}

// openJob makes a job's branch and worktree. A job that exists already is
// brought up to date, as far as that goes without a conflict.
func openJob(ctx context.Context, e engine.Engine, job Job) error {
	return withJob(ctx, e, job, func(s *engine.Scope, _ gitstore.Place) error {
		if err := checkCommitted(s, job.Task); err != nil {
			return err
		}
		if err := rewrite.AddWorktree(ctx, s.Repo, job.Worktree, job.Branch, s.Tag.Work.Commit); err != nil {
			return err
		}
		err := rewrite.Merge(ctx, s.Repo, job.Branch, s.Tag.Work.Commit, engine.Subject(s.Store.Config.CommitPrefix, "merge "+s.Tag.Work.Branch))
		if fault.Is(err, fault.Conflict) {
			return nil
		}
		return err
	})
}

// checkCommitted refuses a task that another worktree would see in an older form, or not at all.
func checkCommitted(s *engine.Scope, id string) error {
	root, err := s.Find(id)
	if err != nil {
		return err
	}
	edited, err := rewrite.Uncommitted(s.Ctx, s.Repo, s.Tag.Work, task.Dir)
	for _, n := range withDescendants(root) {
		if !n.Status.Finished() && slices.Contains(edited, n.Path) {
			return fault.New(fault.Conflict, "%s has changes that are not committed, so a job would not see them", n.Path).Remedy("Commit them.")
		}
	}
	return err
}

// saveJob commits whatever the agent left uncommitted in a job's worktree.
func saveJob(ctx context.Context, e engine.Engine, job Job, message string) error {
	e.Dir = job.Worktree
	_, err := engine.WithSession(ctx, e, func(s *engine.Session) (struct{}, error) {
		return struct{}{}, rewrite.CommitAll(ctx, s.Repo, job.Branch, message)
	})
	return err
}

// mergeJob merges a job's branch. A CONFLICT changes nothing.
func mergeJob(ctx context.Context, e engine.Engine, job Job) error {
	return withJob(ctx, e, job, func(s *engine.Scope, side gitstore.Place) error {
		summary := "merge " + job.Task
		if n := s.Store.Graph().Get(job.Task); n != nil {
			summary += " " + n.Title
		}
		return rewrite.Merge(ctx, s.Repo, s.Tag.Work.Branch, side.Commit, engine.Subject(s.Store.Config.CommitPrefix, summary))
	})
}

// closeJob removes a job's worktree, and its branch if that is merged and
// checked out nowhere else. It reports whether the branch is gone.
func closeJob(ctx context.Context, e engine.Engine, job Job) (gone bool, err error) {
	err = withJob(ctx, e, job, func(s *engine.Scope, _ gitstore.Place) error {
		if err := rewrite.RemoveWorktree(ctx, s.Repo, job.Worktree); err != nil {
			return err
		}
		side, found, err := s.Repo.Branch(ctx, job.Branch)
		if gone = !found; err != nil || gone || side.Worktree != "" {
			return err
		}
		if gone, err = s.Repo.IsAncestor(ctx, side.Commit, s.Tag.Work.Commit); !gone {
			return err
		}
		return rewrite.DeleteBranch(ctx, s.Repo, side)
	})
	if err != nil || !gone {
		return false, err
	}
	// What the job finished now awaits the merge of this branch, if any.
	_, err = engine.Update(ctx, e, func(tx *engine.Tx) (struct{}, error) {
		for _, claim := range tx.Claims.All() {
			if moved := *claim; claim.Branch == job.Branch && !claim.Remote {
				moved.MoveTo(tx.Workspace())
				tx.Claims.Keep(moved)
			}
		}
		return struct{}{}, nil
	})
	return true, err
}

func withJob(ctx context.Context, e engine.Engine, job Job, use func(s *engine.Scope, side gitstore.Place) error) error {
	_, err := engine.View(ctx, e, func(s *engine.Scope) (struct{}, error) {
		s.ReportsProblems = true
		side, _, err := s.Repo.Branch(ctx, job.Branch)
		if err == nil {
			err = use(s, side)
		}
		return struct{}{}, err
	})
	return err
}
