package engine

import (
	"time"

	"gittasks/internal/parallel"
	"gittasks/internal/query"
	"gittasks/internal/task"
)

// LocalNow is the time of the call in the caller's zone, which decides what day it is.
func (s *Session) LocalNow() time.Time { return s.Now.Local() }

// Today is the caller's date, as YYYY-MM-DD.
func (s *Session) Today() string { return s.LocalNow().Format(time.DateOnly) }

// Source gives the scope's tasks to a query.
func (s *Scope) Source() query.Source {
	return query.Source{Tasks: s.Store, List: s.Tag.List, Holds: s.Claims.Hold, Work: s.workOn, Now: s.LocalNow(), Me: s.Caller.Name, Warn: s.Warn}
}

func (s *Scope) workOn(n *task.Node) query.Work {
	switch claim := s.Claims.Shown(n.ID); {
	case claim == nil || claim.Expired:
		return query.Work{}
	case claim.Status.Finished():
		return query.Work{Status: claim.Status}
	default:
		return query.Work{Owner: claim.Owner, Status: claim.Status, Namesake: s.HeldByNamesake(n.ID)}
	}
}

// AddChanged sets when each row's task last changed. That reads history, so Row leaves it out.
// The rows are still of use if the history cannot be read, so that is only a warning.
func (s *Scope) AddChanged(rows []Task) {
	if len(rows) == 0 {
		return
	}
	changed, err := s.Store.LastChanged(s.Ctx)
	if err != nil {
		s.Warn("the history cannot be read, so tasks do not show when they last changed: %v", err)
	}
	parallel.Ranges(len(rows), func(from, to int) {
		for i := from; i < to; i++ {
			rows[i].Changed = TimeOrNil(new(changed.Of(rows[i].ID)))
		}
	})
}

// FullDetail is Detail with what is slower to find: when the task last changed, and which tasks mention it.
func (s *Scope) FullDetail(ref string) (Detail, error) {
	d, err := s.Detail(ref)
	if err != nil {
		return d, err
	}
	row := []Task{d.Task}
	s.AddChanged(row)
	d.Task = row[0]
	mentioning, err := s.Store.Mentioning(s.Ctx, s.Store.Graph().Get(d.ID))
	d.MentionedBy = links(mentioning)
	return d, err
}
