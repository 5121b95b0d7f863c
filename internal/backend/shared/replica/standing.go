package replica

import (
	"cmp"
	"context"
	"time"
)

// Standing is how a clone stands with the remote, as far as it knows without asking.
type Standing struct {
	// Remote is "" in a repository that has none.
	Remote string
	// Fetched is zero if no fetch is known to have worked.
	Fetched time.Time
	// Failure says why the latest fetch or push did not work, or is "".
	Failure string
	// Unpushed counts the commits that the remote lacks.
	Unpushed int
}

// Standing uses no network.
func (r *Replica) Standing(ctx context.Context) (Standing, error) {
	at, err := r.position(ctx)
	if err != nil || r.Remote == "" {
		return Standing{}, err
	}
	s := r.readState()
	standing := Standing{Remote: r.Remote, Fetched: s.Fetched, Failure: s.Failed.Cause}
	if at.local != at.base && at.local != "" {
		standing.Failure = cmp.Or(standing.Failure, s.Refused.Cause)
		standing.Unpushed, _, err = r.countUnpushed(ctx, at)
	}
	if r.Offline {
		standing.Failure = ErrOffline.Error()
	}
	return standing, err
}
