package engine

import (
	"slices"
	"time"

	"gittasks/internal/task"
)

// Detail is the whole of a task, with the tasks around it.
type Detail struct {
	Task
	Texts
	Imported string `json:"imported,omitempty"` // a YAML document
	Newer    *Newer `json:"newer,omitempty"`
	// StoredOn is the branch that has the file, if no worktree does.
	StoredOn string `json:"-"`

	Ancestors    []Link `json:"ancestors,omitempty"` // from the top level down
	Children     []Link `json:"children,omitempty"`
	Dependencies []Link `json:"dependencies,omitempty"`
	Dependents   []Link `json:"dependents,omitempty"`
	MentionedBy  []Link `json:"mentioned_by,omitempty"` // set by FullDetail
}

// Brief gives the task without its texts, for a caller that has them already.
func (d Detail) Brief() any { return d.Task }

// Texts is the long texts of a task or a list.
type Texts struct {
	Spec     string           `json:"spec"`
	Criteria []task.Criterion `json:"criteria"`
	Progress []Entry          `json:"progress"`
	Closure  string           `json:"closure"`
	Comments []Entry          `json:"comments"`
}

// Entry is a progress entry or a comment. Only a comment has an ID.
type Entry struct {
	ID     string     `json:"id,omitempty"`
	Time   *time.Time `json:"time"`
	Author string     `json:"author"`
	Text   string     `json:"text"`
	// Branch is set on a comment that only the default branch has.
	Branch string `json:"branch,omitempty"`
}

// Link names a related task.
type Link struct {
	ID     string      `json:"id"`
	Title  string      `json:"title"`
	Status task.Status `json:"status"`
}

func (s *Scope) Detail(ref string) (Detail, error) {
	n, err := s.Find(ref)
	if err != nil {
		return Detail{}, err
	}
	whole, err := s.Store.Task(s.Ctx, n)
	if err != nil {
		return Detail{}, err
	}
	for _, doubt := range s.Store.Doubts(n.Path) {
		s.Warn("%s", doubt.Message)
	}
	texts, err := s.Texts(whole.Body, task.TaskCommentsDir(n.ID))
	if err != nil {
		return Detail{}, err
	}
	newer, err := s.newer(whole, texts.Comments)
	ancestors := slices.Collect(n.Up.Lineage())
	slices.Reverse(ancestors)
	storedOn := s.Tag.Place.Branch
	if s.Tag.Place.Worktree != "" {
		storedOn = ""
	}
	return Detail{
		Task: s.Row(n), Texts: texts, Imported: whole.Imported, Newer: newer, StoredOn: storedOn,
		Ancestors: links(ancestors), Children: links(n.Children), Dependencies: links(n.Needs), Dependents: links(s.Store.Graph().Dependents(n)),
	}, err
}

// Detail is the view of a task as the commit will leave it.
func (tx *Tx) Detail(id string) (Detail, error) {
	if err := tx.ApplyRules(); err != nil {
		return Detail{}, err
	}
	return tx.Scope.Detail(id)
}

// RowsOf is the view of several tasks as the commit will leave them.
func (tx *Tx) RowsOf(ids []string) ([]Task, error) {
	if err := tx.ApplyRules(); err != nil {
		return nil, err
	}
	rows := make([]Task, len(ids))
	for i, id := range ids {
		rows[i] = tx.Row(tx.Store.Graph().Get(id))
	}
	return rows, nil
}

func (s *Scope) Texts(body task.Body, commentsDir string) (Texts, error) {
	texts := Texts{Spec: body.Spec, Criteria: NonNil(task.Criteria(body.Spec)), Progress: []Entry{}, Closure: body.Closure, Comments: []Entry{}}
	for _, entry := range body.Progress {
		texts.Progress = append(texts.Progress, EntryOf("", entry))
	}
	comments, err := s.Comments(commentsDir)
	if err == nil {
		texts.Comments, err = s.withNewerComments(commentsDir, comments)
	}
	return texts, err
}

func EntryOf(id string, e task.Entry) Entry {
	return Entry{ID: id, Time: TimeOrNil(&e.Time), Author: e.Author, Text: e.Text}
}

func links(nodes []*task.Node) []Link {
	var links []Link
	for _, n := range nodes {
		links = append(links, Link{ID: n.ID, Title: n.Title, Status: n.Status})
	}
	return links
}
