package store

import (
	"sync"

	"gittasks/internal/task"
)

// On gives the snapshot as it reads on a day, given as YYYY-MM-DD: in its graph,
// a task that was deferred until then is pending. No file changes, so the task
// comes back in every clone and on every branch with nobody there to write it.
func (s *Snapshot) On(today string) *Snapshot {
	next := *s
	next.today = today
	switch {
	case s.firstReturn == "" || today < s.firstReturn:
	case s.edited:
		next.setIndex(next.editedIndex)
	default:
		next.setIndex(func() *index { return s.dated.on(&next) })
	}
	return &next
}

// datedIndex is the index of the stored tasks on the day that was last asked for. A server's calls share it.
type datedIndex struct {
	mu    sync.Mutex
	day   string
	index *index
}

func (d *datedIndex) on(s *Snapshot) *index {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.day != s.today {
		d.day, d.index = s.today, s.editedIndex()
	}
	return d.index
}

func (s *Snapshot) nodeOf(m task.Meta) task.Node {
	if m.DeferralOver(s.today) {
		m.Status, m.Reason, m.Until = task.Pending, "", ""
	}
	return task.Node{Meta: m}
}
