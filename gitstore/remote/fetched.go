package remote

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"gittasks/gitstore"
	"gittasks/internal/atomicfile"
	"gittasks/internal/fault"
)

// Fetched is how the fetches of the remote's branches have gone. It is only shown to people, so it may be lost.
type Fetched struct {
	// Time is that of the latest fetch that worked, or zero.
	Time time.Time `json:"time,omitzero"`
	// Failure is the cause of a failure since then, at the time Failed.
	Failure string    `json:"failure,omitempty"`
	Failed  time.Time `json:"failed,omitzero"`
}

func fetchedPath(r *gitstore.Repo) string { return filepath.Join(r.StateDir(), "fetched.json") }

// LastFetch tells of FetchBranches and of the user's own git fetch, whichever came later.
func LastFetch(r *gitstore.Repo) Fetched {
	last := atomicfile.ReadJSON[Fetched](fetchedPath(r))
	// A git fetch that fails leaves the file empty.
	if file, err := os.Stat(filepath.Join(r.GitDir(), "FETCH_HEAD")); err == nil && file.Size() > 0 && file.ModTime().After(last.Time) {
		last.Time = file.ModTime()
	}
	if last.Time.After(last.Failed) {
		return Fetched{Time: last.Time}
	}
	return last
}

func recordFetch(ctx context.Context, r *gitstore.Repo, failure error) {
	record := Fetched{Time: time.Now()}
	if errors.Is(ctx.Err(), context.Canceled) {
		return
	} else if failure != nil {
		record = Fetched{Time: LastFetch(r).Time, Failure: fault.From(failure).Message, Failed: time.Now()}
	}
	if err := atomicfile.WriteJSON(fetchedPath(r), record, 0o666); err != nil {
		slog.DebugContext(ctx, "could not record the fetch", "error", err)
	}
}
