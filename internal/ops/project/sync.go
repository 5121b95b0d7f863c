package project

import (
	"context"

	"gittasks/internal/backend/shared"
	"gittasks/internal/engine"
	"gittasks/internal/op"
	"gittasks/internal/ops/sharing"
	"gittasks/internal/task"
)

// SyncOp describes Sync.
var SyncOp = op.New("sync", op.Overwrites|op.Idempotent|op.OpenWorld, op.NoRequest(Sync),
	"Catch up with the git remote now, and say which tasks came and went. Completes those that a commit on the default branch names as Closes ID. Code is never pushed or merged.")

// Synced is what Sync found and did. Tasks are given by ID.
type Synced struct {
	Remote   engine.Optional `json:"remote"`
	Received []string        `json:"received"`
	Sent     []string        `json:"sent"`
	// Branches holds the remote-tracking branches that were made or moved.
	Branches []string `json:"branches"`
	// Carried holds the tasks whose changes were moved between a code branch and the shared backlog.
	Carried []string `json:"carried"`
	// Completed holds the tasks that commits on the default branch closed.
	Completed []string `json:"completed"`
}

// Sync exchanges with the remote whatever the backend shares through it, carries over changes that were
// made where the tasks are no longer kept, and completes the tasks that the default branch's commits close.
func Sync(ctx context.Context, e engine.Engine) (engine.Reply[Synced], error) {
	reply, err := exchangeAll(ctx, e)
	if err != nil {
		return reply, err
	}
	// This takes a new session, because the fetch may have told us that the backlog is shared, or closed.
	carried, err := engine.WithSession(ctx, e, func(s *engine.Session) ([]string, error) { return sharing.Carry(s), nil })
	if err != nil {
		return reply, err
	}
	reply.Data.Carried, reply.Warnings = engine.NonNil(carried.Data), task.With(reply.Warnings, carried.Warnings...)
	if len(carried.Data) > 0 {
		sent, err := engine.WithSession(ctx, e, func(s *engine.Session) ([]string, error) { return s.Backend.Send(ctx) })
		if err != nil {
			return reply, err
		}
		reply.Data.Sent = task.With(reply.Data.Sent, sent.Data...)
	}
	closed, err := completeClosed(ctx, e)
	reply.Data.Completed = engine.NonNil(closed.Data)
	reply.Warnings = task.With(reply.Warnings, closed.Warnings...)
	if closed.Committed {
		reply.Tag, reply.Branch, reply.Commit, reply.Committed = closed.Tag, closed.Branch, closed.Commit, true
	}
	return reply, err
}

// exchangeAll goes on to fetch the shared backlog, if fetching the code's branches has told us that there is one.
func exchangeAll(ctx context.Context, e engine.Engine) (engine.Reply[Synced], error) {
	isShared := func() bool {
		reply, _ := engine.WithSession(ctx, e, func(s *engine.Session) (bool, error) { // The exchange reports a failure.
			_, is := s.Backend.(*shared.Backend)
			return is, nil
		})
		return reply.Data
	}
	wasShared := isShared()
	first, err := exchange(ctx, e)
	if err != nil || wasShared || !isShared() {
		return first, err
	}
	reply, err := exchange(ctx, e)
	reply.Data.Branches = task.With(first.Data.Branches, reply.Data.Branches...)
	reply.NextSteps = append(reply.NextSteps, "The team now keeps its tasks in a shared backlog, and this clone follows it.")
	return reply, err
}

func exchange(ctx context.Context, e engine.Engine) (engine.Reply[Synced], error) {
	return engine.WithSession(ctx, e, func(s *engine.Session) (Synced, error) {
		if err := e.RefuseReadOnly(); err != nil {
			return Synced{}, err
		}
		report, err := s.Backend.Sync(ctx, s.Now)
		s.Notes.Warnings = append(s.Notes.Warnings, report.Warnings...)
		if len(report.Unpulled) > 0 {
			s.Advise("This branch does not have %s's changes to %s yet. Get them with `git pull`.", report.Upstream, task.Few(report.Unpulled))
		}
		return Synced{
			Remote:   engine.Optional(report.Remote),
			Received: append([]string{}, report.Received...),
			Sent:     append([]string{}, report.Sent...),
			Branches: append([]string{}, report.Branches...),
		}, err
	})
}
