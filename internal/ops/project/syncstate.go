package project

import (
	"cmp"
	"context"

	"gittasks/gitstore/remote"
	"gittasks/internal/backend/shared"
	"gittasks/internal/backend/shared/replica"
	"gittasks/internal/claims"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
)

// SyncState is how the branch that holds the tasks stands with the remote's, as of the latest fetch.
type SyncState struct {
	replica.Standing
	// Branch is "" for a detached HEAD. Shared is set if it is a shared backlog, which Sync pushes. Any other is for its user to push.
	Branch string
	Shared bool
	// Unpublished is set if the remote has no such branch. Behind counts the commits that only the remote's has.
	Unpublished bool
	Behind      int
}

// GetSyncState uses no network beyond what any read does.
func GetSyncState(ctx context.Context, e engine.Engine) (engine.Reply[SyncState], error) {
	return engine.View(ctx, e, func(s *engine.Scope) (state SyncState, err error) {
		state.Branch = s.Tag.Place.Branch
		if backlog, is := s.Backend.(*shared.Backend); is {
			state.Shared = true
			state.Standing, err = backlog.Standing(ctx)
			return state, err
		}
		if len(s.Repo.Remotes()) == 0 {
			return state, nil
		}
		if state.Remote, err = claims.Remote(s.Repo); err != nil {
			state.Remote, state.Failure = cmp.Or(s.Repo.Config("tasks.remote"), "origin"), fault.From(err).Message
			return state, nil
		}
		last := remote.LastFetch(s.Repo)
		state.Fetched, state.Failure = last.Time, last.Failure
		if state.Branch == "" || s.Tag.ReadOnly {
			state.Branch = ""
			return state, nil
		}
		ours := s.Tag.Place.Commit
		theirs, err := s.Repo.RefValue(ctx, "refs/remotes/"+state.Remote+"/"+state.Branch)
		if state.Unpublished = theirs == ""; err != nil || theirs == "" || ours == "" || theirs == ours {
			return state, err
		}
		ahead, aheadErr := s.Repo.CommitsOutside(ctx, []string{ours}, []string{theirs})
		behind, behindErr := s.Repo.CommitsOutside(ctx, []string{theirs}, []string{ours})
		state.Unpushed, state.Behind = len(ahead), len(behind)
		return state, cmp.Or(aheadErr, behindErr)
	})
}
