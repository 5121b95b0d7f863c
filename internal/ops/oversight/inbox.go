package oversight

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"gittasks/gitstore"
	"gittasks/internal/engine"
	"gittasks/internal/op"
)

// Kind says why a row is in the inbox.
type Kind string

// The kinds of row.
const (
	Question Kind = "question"
	Blocked  Kind = "blocked"
	Review   Kind = "review"
	Failure  Kind = "failure"
	Stale    Kind = "stale"
	Overdue  Kind = "overdue"
	Merge    Kind = "merge"
	Outsider Kind = "outsider"
)

// finder gives the rows of one kind, in any order.
type finder struct {
	kind Kind
	find func(*survey) ([]Row, error)
}

// finders has every kind of row, in the order in which they are shown. A new kind needs a line here and nothing else.
func finders() []finder {
	return []finder{
		{Question, eachTask(questionRow)},
		{Blocked, eachTask(blockedRow)},
		{Review, eachTask(reviewRow)},
		{Failure, eachTask(failureRow)},
		{Stale, eachTask(staleRow)},
		{Overdue, eachTask(overdueRow)},
		{Merge, mergeRows},
		{Outsider, outsiderRows},
	}
}

// Row is one thing that waits for a person.
type Row struct {
	Kind  Kind   `json:"kind"`
	ID    string `json:"id"`
	Title string `json:"title"`
	// Reason is the question, the note for the reviewer, or what else is the matter.
	Reason string `json:"reason"`
	// Since is when it began to wait. It is null if a shallow clone cannot tell.
	Since *time.Time `json:"since"`
	// Command deals with it, from any worktree. A word in capitals is for the person to fill in.
	Command string `json:"command"`
	// Owner is whose work it is, and Branch where, unless that is the default branch.
	Owner  engine.Optional `json:"owner"`
	Branch string          `json:"branch,omitempty"`
	// Tag is the tag under which to read the task, if the current one has it otherwise.
	Tag string `json:"tag,omitempty"`
	// Fetched is set if that is a remote-tracking branch, on which nothing can be changed.
	Fetched bool `json:"-"`
	// ForOthers marks a row that only All brings in.
	ForOthers bool `json:"for_others,omitempty"`
}

// InboxRequest says whose rows to give.
type InboxRequest struct {
	All bool `json:"all" jsonschema:"Also what waits for someone else."`
}

// InboxOp describes Inbox.
var InboxOp = op.New("inbox_list", op.Reads, Inbox,
	"List what waits for you on every branch: questions, reviews, failures, stale claims, overdue tasks and unmerged work.")

// Inbox gives what waits for the caller, by kind, and within a kind what has waited longest first.
func Inbox(ctx context.Context, e engine.Engine, req InboxRequest) (engine.Reply[[]Row], error) {
	return engine.View(ctx, e, func(s *engine.Scope) ([]Row, error) {
		if err := refusePast(e, "the inbox"); err != nil {
			return nil, err
		}
		v, err := takeSurvey(s)
		if err != nil {
			return nil, err
		}
		rows, err := v.inbox()
		if err != nil || req.All {
			return rows, err
		}
		all := len(rows)
		if rows = withoutOthers(rows); len(rows) < all {
			s.Advise("For the %d that someone else is to deal with, pass all (--all).", all-len(rows))
		}
		return rows, nil
	})
}

func withoutOthers(rows []Row) []Row {
	return slices.DeleteFunc(rows, func(row Row) bool { return row.ForOthers })
}

func (v *survey) inbox() ([]Row, error) {
	rows := []Row{}
	for _, f := range finders() {
		found, err := f.find(v)
		if err != nil {
			return nil, err
		}
		for i := range found {
			found[i].Kind = f.kind
		}
		slices.SortFunc(found, func(a, b Row) int { return cmp.Or(compareTimes(a.Since, b.Since), cmp.Compare(a.ID, b.ID)) })
		rows = append(rows, found...)
	}
	return rows, nil
}

// eachTask makes a finder of a function that gives a task's row, or nil.
func eachTask(rowOf func(*survey, *standing) (*Row, error)) func(*survey) ([]Row, error) {
	return func(v *survey) (rows []Row, err error) {
		for _, t := range v.tasks {
			row, err := rowOf(v, t)
			if err != nil {
				return nil, err
			}
			if row != nil {
				rows = append(rows, *row)
			}
		}
		return rows, nil
	}
}

// row gives a task's row, with a command of git tasks that is aimed at the branch which has the task.
func (v *survey) row(t *standing, reason, command string) *Row {
	row := &Row{
		ID: t.ID, Title: t.Title, Reason: reason, Since: engine.TimeOrNil(new(v.sinceOf(t))),
		Command: "git tasks " + command, Owner: engine.Optional(t.owner()), Branch: v.otherBranch(t), Tag: v.tagOf(t),
	}
	followed := t.claim != nil && !t.claim.Expired && !t.claim.Remote
	switch {
	case row.Tag == "" || followed:
	case t.tip.Remote != "" && gitstore.ValidBranchName(t.tip.Branch): // A fetched branch cannot be written to.
		row.Fetched = true
		row.Command = "git switch " + shellWord(t.tip.Branch) + " && git pull && " + row.Command
	default:
		row.Command += " --tag " + shellWord(row.Tag)
	}
	return row
}

// tagOf gives the branch that has a task as it stands, or "" if that is the current one or if only a claim tells of it.
func (v *survey) tagOf(t *standing) string {
	branch := cmp.Or(t.tip.Name(), v.baseTag.Place.Branch)
	if v.Tag.Shared || branch == cmp.Or(v.Tag.Place.Branch, "HEAD") || t.tip.Commit == "" && t.tip.Branch != "" {
		return ""
	}
	return branch
}

// shellWord quotes a name, since anyone who can push chooses what a branch or a task's file is called.
func shellWord(word string) string {
	if !strings.ContainsFunc(word, needsQuotes) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./@+", r)
}
