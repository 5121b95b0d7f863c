// Package history has the operations on the store's commits: log, diff, undo
// and tidy.
package history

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
	"gittasks/internal/query"
	"gittasks/internal/task"
	"gittasks/internal/warm"
)

// LogRequest chooses entries of the audit log. The zero LogRequest is everything
// that happened in the current list, on the tag's branch.
type LogRequest struct {
	Task        string `json:"task_id" jsonschema:"Follow one task, even a deleted one."`
	Agent       string `json:"agent" jsonschema:"Only what this agent, owner or author did."`
	AllTags     bool   `json:"all_tags"`     // every list; implied by Task
	AllBranches bool   `json:"all_branches"` // the commits of every local branch

	Limit int `json:"limit" jsonschema:"Commits. Default 20."` // 0 is no limit, but MCP never passes it
	// Cursor is a reply's NextCursor. Any entry's Commit continues after that entry.
	Cursor string `json:"cursor"`
	// MaxChanges bounds the changes shown in one entry; 0 is no limit.
	MaxChanges int `json:"-"`
}

// LogOp describes Log.
var LogOp = op.New("audit_log_get", op.Reads, Log,
	"Read who changed what, field by field, the newest first: for the current tag, one task or one agent. Includes code commits that name a task.")

// LogEntry is what one commit did to tasks.
type LogEntry struct {
	Commit  string    `json:"commit"`
	Time    time.Time `json:"time"`
	Subject string    `json:"subject"`
	Author  string    `json:"author"`
	// Action, Agent and Owner are null unless git-tasks made the commit.
	Action  engine.Optional `json:"action"`
	Agent   engine.Optional `json:"agent"`
	Owner   engine.Optional `json:"owner"`
	Changes []engine.Change `json:"changes"`
	// MoreChanges counts those left out by MaxChanges.
	MoreChanges int `json:"more_changes,omitempty"`
	// OtherChanges counts what the commit did besides, to tasks and lists that this log is not about. An undo takes those back too.
	OtherChanges int `json:"other_changes,omitempty"`
	// UndoneBy is the commit that took this one back.
	UndoneBy string `json:"undone_by,omitempty"`
	// Branch is set in a log of all branches. It has the commit or, in a shared backlog, is where the change came from.
	Branch string `json:"branch,omitempty"`
	// Tag is the one under which to read or undo the change, if the log's own branch does not have it.
	Tag string `json:"-"`
	// Linked is the tasks that a commit made by other means names in its message.
	Linked []string `json:"linked"`
	// Merge marks a merge, whose Changes are what was settled in it by hand.
	Merge bool `json:"merge,omitempty"`
}

// By is who made the change: the agent if there is one, else the commit's author.
func (e LogEntry) By() string { return cmp.Or(string(e.Agent), e.Author) }

func entryOf(commit gitstore.Commit) LogEntry {
	made := engine.ParseTrailers(commit.Message)
	return LogEntry{
		Commit: commit.Hash, Time: commit.Authored, Subject: engine.OneLine(commit.Subject()), Author: commit.Author, Linked: []string{},
		Action: engine.Optional(made.Action), Agent: engine.Optional(strings.Join(made.Agents, ", ")), Owner: engine.Optional(made.Owner), Merge: len(commit.Parents) > 1,
	}
}

// Log reads the audit log from git's history, the newest entry first.
func Log(ctx context.Context, e engine.Engine, q LogRequest) (engine.Reply[[]LogEntry], error) {
	return engine.View(ctx, e, func(s *engine.Scope) ([]LogEntry, error) {
		if err := query.CheckLimit(q.Limit); err != nil {
			return nil, err
		}
		a := audit{Scope: s, LogRequest: q, entries: []LogEntry{}, skipping: q.Cursor != "", undos: map[string]undoMarks{}}
		if q.AllBranches && !s.Tag.Shared {
			var err error
			if a.elsewhere, err = branchesOf(s, s.Tag.Place.Commit); err != nil {
				return nil, err
			}
		}
		walk := walkOf(s)
		walk.AllBranches = q.AllBranches
		commits := s.Repo.Log(ctx, walk)
		if q.Task != "" {
			trail, err := trailOf(s, q.Task, walk)
			if err != nil {
				return nil, err
			}
			a.id, commits = trail.id, trail.all
		}
		for commit, err := range commits {
			if err == nil {
				err = a.consider(commit)
			}
			if err != nil {
				return nil, err
			}
			if q.Limit > 0 && len(a.entries) > q.Limit {
				s.Notes.NextCursor = a.entries[q.Limit-1].Commit
				return a.entries[:q.Limit], nil
			}
		}
		if a.skipping {
			return nil, query.UnknownCursor(q.Cursor)
		}
		return a.entries, nil
	})
}

// audit gathers the entries that a query asks for.
type audit struct {
	*engine.Scope
	LogRequest
	id       string // of the one task that is followed
	skipping bool   // until the cursor's commit has gone by
	entries  []LogEntry
	// elsewhere names the branch of each commit that the tag's own lacks.
	elsewhere map[string]string
	// undos are kept by that name, since an undo on one branch leaves the others as they are.
	undos map[string]undoMarks
}

func (a *audit) consider(commit gitstore.Commit) error {
	if commit.Shallow {
		a.Warn("this clone is shallow, so the log ends early; get the rest with: git fetch --unshallow")
	}
	made, there := engine.ParseTrailers(commit.Message), a.elsewhere[commit.Hash]
	undos := a.undos[there]
	undoneBy := undos.pass(a.Scope, commit, made)
	a.undos[there] = undos
	if a.skipping {
		a.skipping = !strings.HasPrefix(commit.Hash, a.Cursor)
		return nil
	}
	if a.Agent != "" && !made.MadeBy(a.Agent, commit) {
		return nil
	}
	entry := entryOf(commit)
	entry.UndoneBy, entry.Tag = undoneBy, there
	if a.AllBranches && a.Tag.Shared {
		entry.Branch = made.Branch
	} else if a.AllBranches {
		entry.Branch = cmp.Or(there, a.Tag.Place.Branch)
	}
	if made.Action == "" {
		entry.Linked = a.linked(commit.Message)
	}
	subjects := bySubject(withoutHousekeeping(a.Scope, commit).Files)
	size := len(subjects)
	subjects = slices.DeleteFunc(subjects, func(files subjectFiles) bool { return !a.concerns(files) })
	var err error
	if entry.Merge {
		if subjects, err = resolvedByHand(a.Scope, commit, subjects); err != nil {
			return err
		}
	}
	if len(subjects) == 0 && len(entry.Linked) == 0 {
		return nil
	}
	if len(subjects) > 0 && !entry.Merge {
		if a.id != "" { // A trail has only its own task's files.
			if size, err = a.sizeOf(commit); err != nil {
				return err
			}
		}
		entry.OtherChanges = max(size-len(subjects), 0)
	}
	if a.MaxChanges > 0 && len(subjects) > a.MaxChanges {
		subjects, entry.MoreChanges = subjects[:a.MaxChanges], len(subjects)-a.MaxChanges
	}
	entry.Changes, err = changesOf(a.Scope, subjects)
	a.entries = append(a.entries, entry)
	return err
}

// keptSizes is by a commit and its parent. Finding one takes comparing two whole folders of tasks.
var keptSizes = warm.Kind[[2]string, int]{Name: "commit sizes", Most: 2048}

// sizeOf counts the tasks and lists that a commit changed.
func (a *audit) sizeOf(commit gitstore.Commit) (int, error) {
	return keptSizes.Once(a.Ctx, [2]string{commit.Hash, commit.FirstParent()}, func() (int, error) {
		files, err := a.Repo.Changes(a.Ctx, commit.FirstParent(), commit.Hash, task.Dir)
		return len(bySubject(slices.DeleteFunc(files, isBookkeeping))), err
	})
}

// concerns reports whether changed files belong in this log. A task that moves
// shows in the log of both its lists.
func (a *audit) concerns(files subjectFiles) bool {
	place := task.Locate(files[0].Path)
	switch {
	case a.id != "":
		return strings.EqualFold(place.ID, a.id)
	case a.AllTags:
		return true
	}
	var lists []string
	for _, file := range files {
		if at := task.Locate(file.Path); at.Kind == task.TaskFile || at.ID == "" {
			lists = append(lists, at.List)
		}
	}
	if lists == nil {
		return listOf(a.Scope, place.ID) == a.Tag.List
	}
	return slices.Contains(lists, a.Tag.List)
}

// listOf gives a task's present list, taking the root list for one that is gone.
func listOf(s *engine.Scope, id string) string {
	if n := s.Store.Graph().Get(id); n != nil {
		return n.List
	}
	return ""
}

// linked finds the tasks of this log that a message names.
func (a *audit) linked(message string) []string {
	ids := []string{}
	for _, word := range idLikeWords(message) {
		if a.id != "" && strings.EqualFold(word, a.id) {
			return []string{a.id}
		}
		if n := a.Store.Graph().Get(word); a.id == "" && n != nil && (a.AllTags || n.List == a.Tag.List) {
			ids = task.With(ids, n.ID)
		}
	}
	return ids
}

// idLikeWords splits text wherever an ID could begin or end. An ID typed by
// hand may hold joining marks, and a branch's name puts them around one, so
// such a word is given both whole and in parts.
func idLikeWords(text string) []string {
	const joiners = "-_."
	isJoiner := func(r rune) bool { return strings.ContainsRune(joiners, r) }
	var words []string
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !isJoiner(r) }) {
		if word = strings.Trim(word, joiners); strings.ContainsAny(word, joiners) {
			words = append(words, strings.FieldsFunc(word, isJoiner)...)
		}
		words = append(words, word)
	}
	return words
}

// resolvedByHand keeps the subjects in which a merge differs from an automatic one. The log already shows the
// commits of its two sides.
func resolvedByHand(s *engine.Scope, merge gitstore.Commit, subjects []subjectFiles) ([]subjectFiles, error) {
	if len(subjects) == 0 {
		return nil, nil
	}
	base, err := s.Repo.MergeBase(s.Ctx, merge.Parents[0], merge.Parents[1])
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(subjects, func(files subjectFiles) bool {
		file := files[0].Path
		var versions [4][]byte
		for i, commit := range []string{base, merge.Parents[0], merge.Parents[1], merge.Hash} {
			// A file that is missing from one of these commits was moved or squashed in, not resolved by hand.
			if versions[i], err = s.Repo.Snapshot(gitstore.Place{Commit: commit}).Read(s.Ctx, file, task.MaxFileBytes); err != nil {
				return true
			}
		}
		joined, clean, err := task.Merge(file, versions[0], versions[1], versions[2])
		return err != nil || clean && len(s.ChangesIn([]gitstore.Edit{{Path: file, Old: joined, New: versions[3]}})[0].Fields) == 0
	}), s.Ctx.Err()
}
