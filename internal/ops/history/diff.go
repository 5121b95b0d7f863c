package history

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"gittasks/gitstore"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/op"
	"gittasks/internal/query"
	"gittasks/internal/task"
)

// DiffRequest chooses the commits whose effect on tasks is wanted. A..B and A...B
// both mean what B did since it parted from A.
type DiffRequest struct {
	Range  string `json:"range" jsonschema:"A..B, A for A..HEAD, or C^! for one commit. Default: since the default branch."`
	Limit  int    `json:"-"` // changes; 0 is no limit
	Cursor string `json:"cursor"`
}

// DiffOp describes Diff.
var DiffOp = op.New("task_diff", op.Reads, Diff, "See what a branch or a range of commits did to tasks, as for a review.")

// Comparison is what a range of commits did to tasks, in every list.
type Comparison struct {
	// Base names the start of the range, as it was given or worked out.
	Base    string          `json:"base"`
	From    engine.Optional `json:"from"` // null at the start of history
	To      engine.Optional `json:"to"`
	Changes []engine.Change `json:"changes"`

	// End names the branch or the commit whose work this is. OneCommit is set for C^!.
	End       string `json:"-"`
	OneCommit bool   `json:"-"`
	// Tag is the one under which to read the tasks, if the range ends at another branch.
	Tag string `json:"-"`
	// Offset is how many changes earlier pages hold.
	Offset int `json:"-"`

	ofBacklog bool // a stretch of a shared backlog's history, whatever branches it came from
}

// CursorAfter gives the cursor that continues after the first n of Changes.
func (c Comparison) CursorAfter(n int) string { return strconv.Itoa(c.Offset + n) }

// Diff compares two commits, task by task and field by field.
func Diff(ctx context.Context, e engine.Engine, q DiffRequest) (engine.Reply[Comparison], error) {
	return engine.View(ctx, e, func(s *engine.Scope) (Comparison, error) {
		if err := query.CheckLimit(q.Limit); err != nil {
			return Comparison{}, err
		}
		compare := compareCommits
		if s.Tag.Shared {
			compare = compareShared
		}
		c, subjects, err := compare(s, strings.TrimSpace(q.Range))
		if err != nil {
			return c, fault.From(err).On("range")
		}
		if err := c.nameEnd(s, strings.TrimSpace(q.Range)); err != nil {
			return c, err
		}
		total := len(subjects)
		s.Notes.Total = &total
		if c.Offset, err = strconv.Atoi(cmp.Or(q.Cursor, "0")); err != nil || c.Offset < 0 || c.Offset > total {
			return c, query.UnknownCursor(q.Cursor)
		}
		if subjects = subjects[c.Offset:]; q.Limit > 0 && len(subjects) > q.Limit {
			subjects, s.Notes.NextCursor = subjects[:q.Limit], c.CursorAfter(q.Limit)
		}
		c.Changes = []engine.Change{}
		for _, read := range subjects {
			edits, err := read()
			if err != nil {
				return c, err
			}
			c.Changes = append(c.Changes, changesIn(s, edits)...)
		}
		return c, nil
	})
}

func (c *Comparison) nameEnd(s *engine.Scope, text string) error {
	if c.End, c.OneCommit = strings.CutSuffix(text, "^!"); !c.OneCommit {
		_, c.End, _ = strings.Cut(strings.Replace(text, "...", "..", 1), "..")
	}
	if c.End == "" || c.End == "HEAD" && !c.OneCommit {
		c.End = cmp.Or(s.Workspace().Branch, s.Tag.Name)
		if c.ofBacklog {
			c.End = s.Tag.Place.Branch
		}
		return nil
	}
	branch, err := branchNamed(s, c.End)
	if !s.Tag.Shared && branch.Commit == string(c.To) {
		c.Tag = branch.Name
	}
	return err
}

// subjectEdits reads what a range did to one task, list or other file. Only those on the page are read.
type subjectEdits func() ([]gitstore.Edit, error)

func compareCommits(s *engine.Scope, text string) (Comparison, []subjectEdits, error) {
	c, err := resolveRange(s, text)
	if err != nil {
		return c, nil, err
	}
	subjects, err := between(s, c)
	return c, subjects, err
}

func between(s *engine.Scope, c Comparison) (subjects []subjectEdits, err error) {
	changed, err := s.Repo.Changes(s.Ctx, string(c.From), string(c.To), task.Dir)
	for _, files := range bySubject(slices.DeleteFunc(changed, isBookkeeping)) {
		subjects = append(subjects, func() ([]gitstore.Edit, error) { return editsOf(s, files) })
	}
	return subjects, err
}

func resolveRange(s *engine.Scope, text string) (Comparison, error) {
	if commit, single := strings.CutSuffix(text, "^!"); single {
		to, err := resolveRevision(s, commit)
		if err != nil {
			return Comparison{}, err
		}
		only, err := readCommit(s, to)
		return Comparison{Base: commit + "^", From: engine.Optional(only.FirstParent()), To: engine.Optional(to)}, err
	}
	base, end, isRange := strings.Cut(strings.Replace(text, "...", "..", 1), "..")
	to, err := resolveRevision(s, end)
	switch {
	case err != nil:
		return Comparison{}, err
	case base == "" && !isRange:
		return sinceDefault(s, to)
	}
	from, err := resolveRevision(s, base)
	if err == nil {
		from, err = mergeBase(s, from, to, base)
	}
	return Comparison{Base: cmp.Or(base, "HEAD"), From: engine.Optional(from), To: engine.Optional(to)}, err
}

// resolveRevision resolves a commit's name, in which HEAD is the tag's tip.
func resolveRevision(s *engine.Scope, name string) (string, error) {
	steps, fromHead := strings.CutPrefix(name, "HEAD")
	switch tip := s.Tag.Place.Commit; {
	case name == "" || name == "HEAD":
		return tip, nil
	case s.Tag.Shared:
		return backlogOf(s).Revision(s.Ctx, name)
	case fromHead && tip != "" && strings.ContainsAny(steps[:1], "~^"):
		if hash, err := s.Repo.Resolve(s.Ctx, tip+steps); !fault.Is(err, fault.NotFound) {
			return hash, err
		}
		return "", fault.New(fault.NotFound, "%q does not name a commit", name).Remedy("See the commits with %s.", s.CommandHint("log"))
	}
	return s.Repo.Resolve(s.Ctx, name)
}

// mergeBase gives the last commit that two commits share, and an error if they share none.
func mergeBase(s *engine.Scope, base, tip, name string) (string, error) {
	parting, err := s.Repo.MergeBase(s.Ctx, base, tip)
	if err == nil && parting == "" && base != "" && tip != "" {
		return "", fault.New(fault.NotFound, "no commit is shared with %s", name).
			Remedy("In a shallow clone, get the rest of the history: git fetch --unshallow (in GitHub Actions, fetch-depth: 0).")
	}
	return parting, err
}

// sinceDefault starts where the branch last took in the default branch, local
// or remote-tracking. On the default branch itself, that leaves what is unpushed.
func sinceDefault(s *engine.Scope, tip string) (Comparison, error) {
	name, err := s.Repo.DefaultBranch(s.Ctx)
	if err != nil {
		return Comparison{}, err
	}
	base, from, err := forkFromDefault(s, name, gitstore.Place{Branch: s.Tag.Place.Branch, Commit: tip})
	c := Comparison{Base: base, From: engine.Optional(from), To: engine.Optional(tip)}
	switch {
	case err != nil:
		return c, err
	case c.Base != "":
		return c, nil
	case name != "" && name == s.Tag.Place.Branch:
		s.Advise("This is the default branch. To see earlier changes give a range, such as HEAD~5.")
		return Comparison{Base: name, From: c.To, To: c.To}, nil
	}
	return c, errNoDefault()
}

func errNoDefault() error {
	return fault.New(fault.NotFound, "there is no default branch to compare with").
		Remedy("Give a range, such as origin/develop...HEAD.").Remedy("Or name the default branch: git remote set-head origin --auto")
}

// forkFromDefault gives the latest commit that a place shares with another copy of the default branch, and that copy's name.
func forkFromDefault(s *engine.Scope, trunk string, place gitstore.Place) (name, fork string, err error) {
	candidates := []string{"refs/remotes/origin/" + trunk}
	if trunk != place.Branch {
		candidates = append(candidates, "refs/heads/"+trunk)
	}
	refs, err := s.Repo.Refs(s.Ctx, candidates...)
	if err != nil {
		return "", "", err
	}
	for _, ref := range refs {
		if !slices.Contains(candidates, ref.Name) {
			continue
		}
		short := strings.SplitN(ref.Name, "/", 3)[2]
		parting, err := mergeBase(s, ref.Hash, place.Commit, short)
		if err != nil {
			return "", "", err
		}
		if older, err := s.Repo.IsAncestor(s.Ctx, parting, fork); err != nil {
			return "", "", err
		} else if !older {
			name, fork = short, parting
		}
	}
	return name, fork, nil
}
