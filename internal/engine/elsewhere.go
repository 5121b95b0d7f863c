package engine

import (
	"fmt"
	"slices"
	"strings"

	"gittasks/gitstore"
	"gittasks/internal/claims"
	"gittasks/internal/fault"
	"gittasks/internal/query"
	"gittasks/internal/store"
	"gittasks/internal/task"
	"gittasks/tags"
)

// loadClaims gives the claims, and what other branches know, as the caller sees them from a snapshot.
func (s *Session) loadClaims(tag tags.Tag, tasks *store.Snapshot) (*claims.Set, error) {
	held, err := s.Backend.Claims(s.Ctx, tag, tasks, s.Now)
	if err != nil {
		return nil, err
	}
	held.IsCaller = func(name string) bool {
		return query.SamePerson(name, s.Caller.Name) || query.SamePerson(name, s.Caller.Owner)
	}
	return held, nil
}

// Newer is what the default branch has changed in a task since this branch parted from it. The task's own
// fields stay this branch's, since those are the ones that an edit changes.
type Newer struct {
	Branch  string `json:"branch"`
	Deleted bool   `json:"deleted,omitempty"`
	// Spec is the whole spec as a merge would leave it, if that differs.
	Spec string `json:"spec,omitempty"`
	// Fields holds the other differences.
	Fields []task.FieldChange `json:"fields"`
}

// newer gives what the default branch has changed in a task, or nil. It warns of what its holder must not miss.
func (s *Scope) newer(ours task.Task, comments []Entry) (*Newer, error) {
	there, err := s.Claims.Ahead.Newer(s.Ctx, ours)
	if err != nil {
		return nil, err
	}
	var newer Newer
	var news []string
	if there != nil {
		newer.Branch, newer.Deleted = there.Branch, there.Deleted
		if there.Merged.Spec != ours.Spec {
			newer.Spec, news = there.Merged.Spec, append(news, "a newer spec")
			there.Merged.Spec = ours.Spec
		}
		newer.Fields = NonNil(slices.DeleteFunc(task.Diff(ours, there.Merged), func(f task.FieldChange) bool { return f.Field == "rank" }))
	}
	branch := newer.Branch
	if added := slices.DeleteFunc(slices.Clone(comments), func(c Entry) bool { return c.Branch == "" }); len(added) > 0 {
		branch, news = added[0].Branch, append(news, Count(len(added), "new comment"))
	}
	if !ours.Status.Finished() {
		if how := s.Claims.Withdrawn(ours.ID); how != "" && !s.Claims.Ahead.Finished(ours.ID) {
			s.Warn("%s is %s", ours.ID, how)
		}
		if len(news) > 0 {
			s.Warn("%s has %s on %s", ours.ID, strings.Join(news, " and "), branch)
		}
	}
	if !newer.Deleted && newer.Spec == "" && len(newer.Fields) == 0 {
		return nil, nil
	}
	return &newer, nil
}

// withNewerComments gives a folder's comments, with those that the default branch has added since, the oldest first.
func (s *Scope) withNewerComments(dir string, here []store.Comment) ([]Entry, error) {
	entries := make([]Entry, 0, len(here))
	for _, comment := range here {
		entries = append(entries, EntryOf(comment.ID, comment.Entry))
	}
	added, err := s.Claims.Ahead.Comments(s.Ctx, dir, here)
	for _, comment := range added {
		entry, at := EntryOf(comment.ID, comment.Entry), len(entries)
		entry.Branch = comment.Branch
		for at > 0 && entries[at-1].Time != nil && entries[at-1].Time.After(comment.Time) {
			at--
		}
		entries = slices.Insert(entries, at, entry)
	}
	return entries, err
}

// checkNotTaken keeps an agent from starting what the default branch has finished or withdrawn, and anyone
// from starting what a fetched branch has.
func (tx *Tx) checkNotTaken(m task.Meta) error {
	var finding *fault.Error
	starting := m.Status == task.InProgress
	switch how := tx.Claims.Withdrawn(m.ID); {
	case tx.Claims.Ahead.Finished(m.ID):
		finding = fault.New(fault.TransitionBlocked, "%s is already finished on the default branch; merge or pull it", m.ID).
			Remedy("Take the next ready task instead, or pass force (--force) to do it again.")
	case how != "" && starting:
		finding = fault.New(fault.TransitionBlocked, "%s is %s", m.ID, how).
			Remedy("Take the next ready task instead, or pass force (--force) to start it anyway.")
	}
	if work := tx.Claims.Shown(m.ID); finding == nil && starting && work != tx.Claims.Of(m.ID) {
		if !tx.Action.overridesClaims() {
			return fault.New(fault.Claimed, "%s is taken: it is %s", m.ID, ClaimOf(work).Summary()).On("task_id").UnlessForced().
				Remedy("Take the next ready task instead, with %s.", tx.CommandHint("next --claim")).
				Remedy("If that work was given up, run %s. To start the task anyway, pass force (--force).", tx.CommandHint("release "+m.ID))
		}
		tx.Warn("%s was %s", m.ID, ClaimOf(work).Summary())
	}
	if finding == nil {
		return nil
	}
	if tx.Action.overridesClaims() || !starting {
		tx.Warn("%s", finding.Message)
		return nil
	}
	return tx.Enforce(finding.On("task_id").UnlessForced())
}

// SetAsideFetchedWork stages a comment for each fetched branch's work on a task, which makes the task ready
// in every clone that fetches the comment.
func (tx *Tx) SetAsideFetchedWork(id string) error {
	for _, work := range tx.Claims.SetAside(id) {
		text := fmt.Sprintf("Released, though `%s` has it as %s.", work.Tip.Name(), work.Status)
		data, err := task.RenderComment(tx.NewEntry(text))
		if err == nil {
			err = tx.WriteFile(work.ReleasePath(), data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkSurvivesMerge refuses edits that the next merge with the default branch would take back without a word.
func (tx *Tx) checkSurvivesMerge(edits []gitstore.Edit) error {
	branch, what, err := tx.Claims.Ahead.Undoes(tx.Ctx, edits)
	if err != nil || what == "" {
		return err
	}
	if tx.Action.overridesClaims() {
		tx.Warn("the next merge with %s will undo %s", branch, what)
		return nil
	}
	return fault.New(fault.Conflict, "the next merge would silently undo %s, because %s has this branch's earlier change without its commits, as after a squash", what, branch).
		Remedy("Run git merge %s on this branch, and make the change again.", branch).
		Remedy("Or make it on a new branch that starts from %s.", branch)
}
