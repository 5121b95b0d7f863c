// Package arbiter commits a change whose starts a git remote has to grant. Both
// storage modes use it. A plan that needs the remote gives the store's lock back,
// and runs again after the fetch or the push.
package arbiter

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"gittasks/gitstore"
	"gittasks/gitstore/remote"
	"gittasks/gitstore/write"
	"gittasks/internal/backend"
	"gittasks/internal/claims"
	"gittasks/internal/fault"
)

// Arbitration is one change's dealings with the remote that holds the claims.
type Arbitration struct {
	Repo     *gitstore.Repo
	Exchange *claims.Exchange
	Plan     backend.Plan
	Prepare  func(context.Context, backend.Change) (gitstore.Change, error)
	// NeedsFetch says whether a plan's outcome has to be decided again on newer
	// news. FirstFetch then gets that news, once, and Fetch does so after a push.
	NeedsFetch        func(planned backend.Change, err error) bool
	FirstFetch, Fetch func(context.Context, backend.Change) error
	// Recheck fetches after a grant too. Between a fetch and a grant, another
	// clone may have claimed the task, finished it and ended its claim.
	Recheck bool
	// LocalIfRefused lets a start stand in this clone alone, if the clone has no right to push.
	LocalIfRefused bool

	// Last is the plan's last change.
	Last            backend.Change
	Fetched, Pushed bool
	// Unreachable is why the remote has not been heard, or has not granted a start.
	Unreachable error

	refusals int
	local    bool
}

var (
	errNeedsFetch = errors.New("the change must be decided on the remote's claims")
	errNeedsGrant = errors.New("the remote must grant the change's claims")
)

// Commit stores the plan. The remote then still has to be told of the claims that ended or changed.
func (a *Arbitration) Commit(ctx context.Context) (gitstore.Result, error) {
	var warnings []string
	for {
		result, err := write.Update(ctx, a.Repo, func() (gitstore.Change, error) { return a.decide(ctx) })
		warnings = append(warnings, result.Warnings...)
		switch {
		case errors.Is(err, errNeedsFetch):
			err = a.fetch(ctx)
		case errors.Is(err, errNeedsGrant):
			err = a.push(ctx)
		case err == nil:
			result.Warnings = slices.Compact(warnings)
			return result, nil
		}
		if err != nil {
			if a.Pushed && a.Unreachable == nil {
				_ = a.Exchange.Sync(context.WithoutCancel(ctx), a.Last.Now) // Otherwise a later change takes the claim back.
			}
			return result, err
		}
	}
}

// decide runs under the store's lock. It gives the change to commit, once the remote has granted its starts.
func (a *Arbitration) decide(ctx context.Context) (change gitstore.Change, err error) {
	if a.Last, err = a.Plan(); a.Last.Claims == nil {
		return change, err
	}
	held := a.Last.Claims
	granted := a.Exchange.ApplyGrants(held) && (a.Unreachable == nil || !a.Recheck)
	if err == nil {
		change, err = a.Prepare(ctx, a.Last)
	}
	switch {
	case !a.Fetched && a.NeedsFetch(a.Last, err):
		return change, errNeedsFetch
	case err != nil || !held.Starts() || granted || a.local || a.Unreachable != nil && a.Last.Forced:
		return change, err
	case a.Unreachable != nil:
		return change, a.refusal(ctx)
	}
	return change, errNeedsGrant
}

func (a *Arbitration) fetch(ctx context.Context) error {
	// Other claims queue behind the exchange, so the wait for the user's git comes first.
	err := write.Rehearse(ctx, a.Repo, func() (gitstore.Change, error) {
		planned, err := a.Plan()
		if err != nil {
			return gitstore.Change{}, err
		}
		return a.Prepare(ctx, planned)
	})
	if fault.Is(err, fault.GitBusy) {
		return err
	}
	a.Fetched, a.Unreachable = true, a.FirstFetch(ctx, a.Last)
	return nil
}

func (a *Arbitration) push(ctx context.Context) error {
	a.Pushed = true
	failure := a.Exchange.Grant(ctx, a.Last.Claims, a.Last.Now)
	if failure == nil && !a.Recheck {
		return nil
	}
	if a.Unreachable = a.Fetch(ctx, a.Last); a.Unreachable != nil || failure == nil {
		return nil
	}
	// A refusal with the ref unmoved may be another clone's push, still under way.
	const mostRefusals = 3
	raced, err := a.Last.Claims.Raced(ctx, a.Repo)
	switch {
	case raced:
		slog.DebugContext(ctx, "lost a claim to another clone")
	case a.LocalIfRefused && remote.Refused(failure):
		a.local, a.Unreachable = true, failure
	default:
		if a.refusals++; a.refusals == mostRefusals {
			a.Unreachable = failure
		}
	}
	return err
}

func (a *Arbitration) refusal(ctx context.Context) error {
	if ctx.Err() != nil || fault.Is(a.Unreachable, fault.Invalid) {
		return a.Unreachable
	}
	refusal := fault.New(fault.GitBusy, "the git remote, which arbitrates claims, did not grant this one: %s", OneLine(a.Unreachable))
	if refusal.Remediation = slices.Clone(fault.From(a.Unreachable).Remediation); len(refusal.Remediation) == 0 {
		refusal = refusal.Remedy("Try again when the remote can be reached and pushed to.")
	}
	return refusal.UnlessForced().Remedy("Or start the task by its ID with force (--force). If another clone claims it meanwhile, that clone keeps it.")
}

// OneLine puts a failure of git's on one line.
func OneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }
