// Package backend says what the engine needs from the place where tasks live.
// Each storage mode is a package beneath it.
package backend

import (
	"context"
	"time"

	"gittasks/gitstore"
	"gittasks/internal/claims"
	"gittasks/internal/config"
	"gittasks/internal/store"
	"gittasks/tags"
)

// Backend keeps the tasks and claims of one open repository.
type Backend interface {
	// Snapshot loads the tag with a name, or the current one for "". If at is
	// not empty, it loads that past revision.
	Snapshot(ctx context.Context, name, at string) (tags.Tag, *store.Snapshot, error)
	// Workspace says where the caller's work on a tag's tasks is done, which
	// need not be where the tasks are kept.
	Workspace(tag tags.Tag) claims.Workspace
	// Claims gives the claims that hold now, as seen from a snapshot.
	Claims(ctx context.Context, tag tags.Tag, tasks *store.Snapshot, now time.Time) (*claims.Set, error)
	// FetchClaims learns the claims of other clones, if they share any.
	FetchClaims(ctx context.Context, now time.Time) error
	// Sync exchanges with the remote, now, all that the mode shares through it.
	// Having no remote is not an error.
	Sync(ctx context.Context, now time.Time) (Synced, error)
	// Send is the half of Sync that pushes. It gives the IDs of the tasks that it sent.
	Send(ctx context.Context) ([]string, error)

	// CheckWritable gives the error that any edit of a tag's files would meet.
	CheckWritable(ctx context.Context, tag tags.Tag, settings config.Config) error
	// HandOver gives the value that a task's key handover takes, or "" if the work
	// needs no record. It is called from a plan, whose Commit then writes the record.
	HandOver(ctx context.Context, h Handover) (string, error)
	// Prepare gives what Commit would write for a change, and writes nothing.
	Prepare(ctx context.Context, change Change) (gitstore.Change, error)
	// Rehearse gives the refusal that Commit would meet now, and stores nothing.
	Rehearse(ctx context.Context, plan Plan) error
	// Commit runs a plan under the store's lock, and stores its edits and
	// claims together. It runs the plan again after a lost race.
	Commit(ctx context.Context, plan Plan) (gitstore.Result, error)
}

// Synced is what came and went in one Sync.
type Synced struct {
	// Remote is "" in a repository that has none.
	Remote string
	// Received and Sent hold the IDs of the tasks that the remote and this clone had news of.
	Received, Sent []string
	// Branches holds the remote-tracking branches that were made or moved.
	Branches []string
	// Unpulled holds the IDs of the tasks whose changes are on Upstream, the remote's copy of the checked-out branch, and not yet here.
	Unpulled []string
	Upstream string
	Warnings []string
}

// Plan works out a change from a fresh snapshot. When it fails after loading
// one, it still sets the change's Claims and Now, because newer claims from a
// remote might have let it succeed.
type Plan func() (Change, error)

// Change is what one transaction has staged.
type Change struct {
	Tag    tags.Tag
	Config config.Config
	Edits  []gitstore.Edit
	Claims *claims.Set
	Now    time.Time
	// Caller is the name of whoever makes the change.
	Caller string
	// Author, from gitstore.AuthorVariables, is set if the commit is not that of git's user.
	Author []string

	// Message is for the commit. HandEditMessage is for the commit that comes
	// first when an edited file has uncommitted changes.
	Message, HandEditMessage string
	// NewBranch is set when the tag's branch does not exist yet.
	NewBranch bool
	// Forced lets a task be started while the remote that grants claims is out of reach.
	Forced bool
}
