// Package tasks has the operations that add, read, change, move and delete tasks.
package tasks

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/op"
	"gittasks/internal/task"
)

// Draft is a task that is not stored yet. Parent, After and DependsOn each
// name an existing task, or the Key of another draft in the same batch.
type Draft struct {
	Title     string   `json:"title"`
	Spec      string   `json:"initial_spec" jsonschema:"Markdown, 80+ characters: ## Objective, then ## Acceptance Criteria with - [ ] lines."`
	Parent    string   `json:"parent_id"`
	DependsOn []string `json:"depends_on" split:"true"`
	Labels    []string `json:"labels" split:"true"`
	Fields

	Key, After, Imported string `json:"-"`
}

// Fill gives a task the draft's own values: all but its place and its dependencies.
func (d Draft) Fill(t *task.Task) error {
	if IsBlank(d.Title) {
		return fault.New(fault.Invalid, "the title is empty").On("title").Remedy("Say in a few words what is to be done.")
	}
	t.Imported = d.Imported
	return UpdateRequest{Title: d.Title, Fields: d.Fields, BodyEdit: BodyEdit{Spec: d.Spec}, AddLabels: d.Labels}.Apply(t)
}

// CreateRequest is one draft, or a batch of them in Tasks.
type CreateRequest struct {
	Draft
	After string `json:"after" jsonschema:"Sibling to follow. Default: last."`
	// Template names a file whose text and front matter fill in what the draft leaves blank.
	Template string `json:"-"`
	Tasks    []struct {
		Draft
		Key string `json:"key" jsonschema:"A name for the others' parent_id and depends_on."`
	} `json:"tasks"`
}

// CreateOp describes Create.
var CreateOp = op.New("task_create", op.Adds|op.Once, Create,
	"Create one task, or several in one commit with tasks. Each needs a title and an initial_spec. Returns an array.")

// Create adds tasks to the current list, or beneath their parents, in one commit.
func Create(ctx context.Context, e engine.Engine, req CreateRequest) (engine.Reply[[]engine.Task], error) {
	req.Draft.After = req.After
	drafts := []Draft{req.Draft}
	if len(req.Tasks) > 0 {
		if !reflect.DeepEqual(req.Draft, Draft{Parent: req.Parent}) {
			return engine.Reply[[]engine.Task]{}, fault.New(fault.Invalid, "beside tasks, only parent_id can be given for all of them").On("tasks").
				Remedy("Put each task's fields in its own item of tasks.")
		}
		drafts = nil
		for _, item := range req.Tasks {
			item.Draft.Key, item.Parent = item.Key, cmp.Or(item.Parent, req.Parent)
			drafts = append(drafts, item.Draft)
		}
	}
	return engine.Update(ctx, e, func(tx *engine.Tx) ([]engine.Task, error) {
		drafts := slices.Clone(drafts)
		for i := 0; i < len(drafts) && req.Template != ""; i++ {
			var err error
			if drafts[i], err = drafts[i].withTemplate(tx.Scope, req.Template); err != nil {
				return nil, err
			}
		}
		ids, err := StageDrafts(tx, drafts)
		if err != nil {
			return nil, err
		}
		return tx.RowsOf(ids)
	})
}

// StageDrafts stages drafts as pending tasks, describes the commit as adding them,
// and returns their IDs. It makes the store if there is none.
func StageDrafts(tx *engine.Tx, drafts []Draft) ([]string, error) {
	if len(drafts) == 0 {
		return nil, fault.New(fault.Invalid, "there is no task to create").On("title").Remedy("Give a title.")
	}
	b := batch{tx: tx, graph: tx.Store.Graph(), drafts: drafts, keys: map[string]int{}, tasks: make([]task.Task, len(drafts))}
	for i, draft := range drafts {
		if _, taken := b.keys[draft.Key]; taken {
			return nil, fault.New(fault.Invalid, "two of the new tasks have the key %q", draft.Key).On("key")
		}
		if b.tasks[i].ID = tx.NewID(b.graph); draft.Key != "" {
			b.keys[draft.Key] = i
		}
	}
	for _, stage := range []func(int) error{b.fill, b.locate, b.rank} {
		for i := range drafts {
			if err := stage(i); err != nil {
				if len(drafts) > 1 {
					err = fmt.Errorf("task %d (%s): %w", i+1, engine.Truncate(engine.OneLine(drafts[i].Title), 40), err)
				}
				return nil, err
			}
		}
	}
	b.warnOfSameTitles()
	ids, metas := make([]string, len(drafts)), make([]task.Meta, len(drafts))
	for i, t := range b.tasks {
		if err := tx.Save(t); err != nil {
			return nil, err
		}
		ids[i], metas[i] = t.ID, t.Meta
	}
	tx.DescribeTasks("add", metas...)
	if b.tasks[0].List != tx.Tag.List {
		tx.Notes.Tag = tx.Tag.NameOf(b.tasks[0].List)
	}
	if err := b.order.Save(tx); err != nil {
		return nil, err
	}
	return ids, tx.EnsureStore("", "")
}

// batch turns drafts, which may refer to each other, into tasks.
type batch struct {
	tx     *engine.Tx
	graph  *task.Graph
	drafts []Draft
	keys   map[string]int
	tasks  []task.Task
	order  Ordering
}

// resolve gives the task, new or stored, that a draft refers to.
func (b *batch) resolve(ref, field string) (*task.Meta, error) {
	if i, ok := b.keys[ref]; ok {
		return &b.tasks[i].Meta, nil
	}
	n, err := b.tx.FindRelated(ref, field)
	if err != nil {
		return nil, err
	}
	return &n.Meta, nil
}

func (b *batch) fill(i int) (err error) {
	draft, t := b.drafts[i], &b.tasks[i]
	t.Status, t.Created = task.Pending, b.tx.Now
	draft.Priority = cmp.Or(strings.TrimSpace(draft.Priority), b.tx.Store.Config.DefaultPriority, string(task.Medium))
	if _, err = draft.spellOut(b.tx.Session); err != nil {
		return err
	}
	if err := draft.Fill(t); err != nil {
		return err
	}
	for _, ref := range draft.DependsOn {
		needed, err := b.resolve(ref, "depends_on")
		if err != nil {
			return err
		}
		t.DependsOn = task.With(t.DependsOn, needed.ID)
	}
	return b.tx.Enforce(task.StrictSpec(t.Spec))
}

// locate gives a task its parent and its list. They come from the task that it
// is put after or under, which may be a draft that has to be located first.
func (b *batch) locate(i int) error { return b.locateWithin(i, len(b.drafts)) }

func (b *batch) locateWithin(i, steps int) error {
	draft, t := b.drafts[i], &b.tasks[i]
	if t.Path != "" {
		return nil
	}
	t.List = b.tx.Tag.List
	if ref := cmp.Or(draft.Parent, draft.After); ref != "" {
		field := map[bool]string{true: "parent_id", false: "after"}[draft.Parent != ""]
		if other, isDraft := b.keys[ref]; isDraft {
			if steps == 0 {
				return fault.New(fault.Cycle, "the new tasks are put under or after each other in a circle").On(field)
			}
			if err := b.locateWithin(other, steps-1); err != nil {
				return err
			}
		}
		anchor, err := b.resolve(ref, field)
		if err != nil {
			return err
		}
		if t.List, t.Parent = anchor.List, anchor.ID; draft.Parent == "" {
			t.Parent = b.parentOf(anchor)
		}
	}
	t.Path = task.NewPath(t.List, t.ID, t.Title)
	return b.tx.CheckListOpen(t.List)
}

// parentOf gives the parent of a new or a stored task.
func (b *batch) parentOf(m *task.Meta) string {
	if n := b.graph.Get(m.ID); n != nil {
		return b.graph.ParentOf(n)
	}
	return m.Parent
}

func (b *batch) rank(i int) error {
	position := Position{}
	if ref := b.drafts[i].After; ref != "" {
		sibling, err := b.resolve(ref, "after")
		if err != nil {
			return err
		}
		position.After = sibling.ID
	}
	return b.order.Place(b.graph, &b.tasks[i].Meta, position)
}

func (b *batch) warnOfSameTitles() {
	titles := make(map[string]*task.Task, len(b.tasks))
	for i := range b.tasks {
		titles[strings.ToLower(b.tasks[i].Title)] = &b.tasks[i]
	}
	lengths := make([]int, len(b.tasks))
	for i, t := range b.tasks {
		lengths[i] = len(t.Title)
	}
	for n := range b.graph.All() {
		if n.Status.Finished() || !slices.Contains(lengths, len(n.Title)) {
			continue
		}
		if twin := titles[strings.ToLower(n.Title)]; twin != nil && twin.List == n.List {
			b.tx.Warn("the active task %s has the same title as the new %s", n.ID, twin.ID)
		}
	}
}
