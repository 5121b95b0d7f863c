package engine

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"gittasks/gitstore"
	"gittasks/internal/backend/shared"
	"gittasks/internal/claims"
	"gittasks/internal/conversation"
	"gittasks/internal/fault"
	"gittasks/internal/news"
	"gittasks/internal/task"
)

// AnswerPrefix begins a comment that answers a question.
const AnswerPrefix = news.AnswerPrefix

// Failure is the envelope of an error, with the caller's news.
type Failure struct {
	fault.Failure
	News []news.Item `json:"news,omitempty"`
}

// TakeNews gives what others have done to the tasks that an agent holds, since it was last told. Each item is
// given once, so only a front end calls this, after the operation, for a reply that is sure to be shown.
// A person has no news. If it cannot be read, it stays for the next call.
func (e Engine) TakeNews(ctx context.Context) []news.Item {
	if command, inShell := e.Caller.Origin.(*conversation.Command); !e.Caller.Agent && e.Key == "" && (!inShell || !command.Marked()) {
		return nil
	}
	repo, err := gitstore.Reopen(ctx, e.Dir)
	if err != nil {
		slog.DebugContext(ctx, "news", "error", err)
		return nil
	}
	defer repo.Close()
	reply, err := WithRepo(ctx, e, repo, func(s *Session) (items []news.Item, err error) {
		if len(news.Watches(s.Repo, s.Caller.Name)) == 0 {
			return nil, nil
		}
		reader, err := s.newsReader()
		if err != nil {
			return nil, err
		}
		err = news.Revise(ctx, s.Repo, s.Caller.Name, func(watches []news.Watch) (kept []news.Watch, err error) {
			read := claims.Read
			if reader.Backlog != "" {
				read = claims.ReadShared
			}
			held, err := read(ctx, s.Repo)
			if err != nil {
				return nil, err
			}
			for _, w := range watches {
				if !reader.Holds(&w.Claim) {
					kept = append(kept, w)
					continue
				}
				found, next, err := reader.Look(ctx, w, held.Of(w.Claim.Task))
				if err != nil {
					return nil, err
				}
				if items = append(items, found...); next != nil {
					kept = append(kept, *next)
				}
			}
			return kept, nil
		})
		return items, err
	})
	if err != nil {
		slog.DebugContext(ctx, "news", "error", err)
	}
	return shortened(reply.Data)
}

// shortened cuts long texts, so that all the news fits beside any reply.
func shortened(items []news.Item) []news.Item {
	const allTexts, shortest = 8000, 200
	for i, item := range items {
		if cut := Truncate(item.Text, max(shortest, allTexts/len(items))); cut != item.Text {
			items[i].Text = cut + "… (read the task for the rest)"
		}
	}
	return items
}

func (s *Session) newsReader() (*news.Reader, error) {
	head, err := s.Repo.Head(s.Ctx)
	here := claims.Workspace{Place: head, Caller: s.Repo.Root()}
	reader := &news.Reader{
		Repo: s.Repo, Name: s.Caller.Name, Now: s.Now,
		Holds: func(c *claims.Claim) bool {
			// A conversation or a key says who is calling, wherever it calls from.
			anywhere := s.Caller.Remote || c.Conversation != "" && c.Conversation == s.party.ID
			return !c.Remote && s.Owns(c) && (anywhere || c.HeldBy(s.Caller.Name, here) || c.From != "" && c.From == here.Caller)
		},
		Authors: func(commit gitstore.Commit) ([]string, string) {
			if made := ParseTrailers(commit.Message); made.Action != "" {
				return made.Agents, made.Action
			}
			return []string{commit.Author}, ""
		},
	}
	if backlog, isShared := s.Backend.(*shared.Backend); isShared {
		reader.Backlog = backlog.Branch
	}
	return reader, err
}

// updateWatches begins to watch the tasks that an agent's change has claimed, and stops for those that it
// has finished or given up. The change is made by then, so failing costs only news.
func (tx *Tx) updateWatches() {
	if !tx.Caller.Agent || len(tx.claimed) == 0 {
		return
	}
	reader, err := tx.newsReader()
	if err == nil {
		err = news.Revise(tx.Ctx, tx.Repo, tx.Caller.Name, func(watches []news.Watch) ([]news.Watch, error) {
			for _, id := range tx.claimed {
				if watches, err = tx.rewatch(reader, watches, id); err != nil {
					return nil, err
				}
			}
			return watches, nil
		})
	}
	if err != nil {
		tx.Warn("you may not be told when others change this task: %s", err)
	}
}

func (tx *Tx) rewatch(reader *news.Reader, watches []news.Watch, id string) (_ []news.Watch, err error) {
	claim, n := tx.Claims.Of(id), tx.Store.Graph().Get(id)
	held := n != nil && claim != nil && claim.Owner == tx.Caller.Name && !claim.Remote && !claim.Status.Finished()
	i := slices.IndexFunc(watches, func(w news.Watch) bool {
		return strings.EqualFold(w.Claim.Task, id) && (reader.Holds(&w.Claim) || tx.Holds(&w.Claim))
	})
	switch {
	case i >= 0 && watches[i].Lost == nil && held:
		watches[i].Claim, watches[i].Ended = *claim, false
		return watches, nil
	case i >= 0 && watches[i].Lost == nil:
		watches[i].Ended = true
		return watches, nil
	case i >= 0:
		watches = slices.Delete(watches, i, i+1)
	}
	if !held {
		return watches, nil
	}
	w := news.Watch{Claim: *claim, Path: n.Path}
	w.Tips, err = reader.Tips(tx.Ctx, *claim)
	return append(watches, w), err
}

// checkNotLost refuses an agent's changes to a task that was taken away from it, until it starts the task again.
func (tx *Tx) checkNotLost(r *taskRevision) error {
	if !tx.Caller.Agent || r.before == nil || tx.Action.overridesClaims() || tx.Action.Kind != Edit && tx.Action.Kind != Undo {
		return nil
	}
	if r.after != nil {
		starts := r.after.Status == task.InProgress && (r.restated || r.before.Status != task.InProgress)
		// Adding or deleting another task can change these.
		incidental := !r.restated && !slices.ContainsFunc(task.Diff(*r.before, *r.after), func(f task.FieldChange) bool { return f.Field != "rank" && f.Field != "depends_on" })
		if starts && !r.before.Status.Finished() || incidental {
			return nil
		}
	}
	return tx.RefuseLost(r.before.ID)
}

// RefuseLost returns an error if a task was taken away from the caller.
func (tx *Tx) RefuseLost(id string) error {
	if !tx.Caller.Agent {
		return nil
	}
	loss, err := tx.lossOf(id)
	if loss == nil {
		return err
	}
	refusal := fault.New(fault.Claimed, "%s, and is no longer yours", loss.Summary()).On("task_id").
		Remedy("Stop work on it. Say what you had done with %s, and take the next ready task with %s.",
			tx.CommandHint("comment "+id+" TEXT"), tx.CommandHint("next --claim"))
	if loss.Kind == news.Released {
		refusal = refusal.Remedy("If the user wants you to go on, take it again with %s.", tx.CommandHint("start "+id))
	}
	return refusal
}

// lossOf says how the caller lost a task, whether or not it has been told, or gives nil.
func (tx *Tx) lossOf(id string) (*news.Item, error) {
	if tx.watches == nil {
		tx.watches = NonNil(news.Watches(tx.Repo, tx.Caller.Name))
	}
	for _, w := range tx.watches {
		if !strings.EqualFold(w.Claim.Task, id) {
			continue
		}
		reader, err := tx.newsReader()
		current := tx.Claims.Of(id)
		if err != nil || current != nil && reader.Holds(current) {
			return nil, err
		}
		if reader.Holds(&w.Claim) {
			_, next, err := reader.Look(tx.Ctx, w, current)
			if next == nil {
				return nil, err
			}
			return next.Lost, nil
		}
	}
	return nil, nil
}
