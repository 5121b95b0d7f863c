// Package todo is an agent's scratch checklist: its items, the rules that a
// list must meet, and the operations that read and replace it.
package todo

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// MaxBytes limits a stored list.
const MaxBytes = 1 << 20

const version = 1

// Item is one line of a checklist. Its JSON has the spellings that agents know
// from their hosts' own todo tools.
type Item struct {
	ID         string          `json:"id,omitempty"`
	Content    string          `json:"content"`
	Status     task.Status     `json:"status"`
	Priority   task.Priority   `json:"priority,omitempty"`
	ActiveForm string          `json:"activeForm,omitempty"`
	Metadata   json.RawMessage `json:"metadata,omitempty"`
	CreatedAt  time.Time       `json:"created_at"`
	UpdatedAt  time.Time       `json:"updated_at"`
}

// Statuses lists the statuses that an item can have.
func Statuses() []task.Status { return []task.Status{task.Pending, task.InProgress, task.Completed} }

// Priorities lists the priorities that an item can have.
func Priorities() []task.Priority { return []task.Priority{task.High, task.Medium, task.Low} }

func (a Item) same(b Item) bool {
	return a.ID == b.ID && a.Content == b.Content && a.Status == b.Status && a.Priority == b.Priority &&
		a.ActiveForm == b.ActiveForm && bytes.Equal(canonical(a.Metadata), canonical(b.Metadata))
}

// canonical drops the spacing and key order in which equal JSON can differ.
func canonical(raw json.RawMessage) []byte {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return raw
	}
	data, _ := json.Marshal(value)
	return data
}

// Stamp returns items with their times, given the list that they replace. An
// item is known by its ID; when either side has none, by its content.
func Stamp(old, items []Item, now time.Time) []Item {
	now = now.UTC().Truncate(time.Second)
	stamped := make([]Item, len(items))
	for i, before := range match(old, items) {
		item := items[i]
		item.CreatedAt, item.UpdatedAt = now, now
		switch {
		case before == nil:
		case before.same(item):
			item = *before
		default:
			item.CreatedAt = before.CreatedAt
		}
		stamped[i] = item
	}
	return stamped
}

// match pairs each item with the old one that it continues, or nil. Items with
// equal content pair off in order.
func match(old, items []Item) []*Item {
	byID := map[string]*Item{}
	for i := range old {
		if old[i].ID != "" {
			byID[old[i].ID] = &old[i]
		}
	}
	matches := make([]*Item, len(items))
	taken := map[*Item]bool{}
	for i, item := range items {
		matches[i] = byID[item.ID]
		taken[matches[i]] = true
	}
	byContent := map[string][]*Item{}
	for i := range old {
		if !taken[&old[i]] {
			byContent[old[i].Content] = append(byContent[old[i].Content], &old[i])
		}
	}
	for i, item := range items {
		if twins := byContent[item.Content]; matches[i] == nil && len(twins) > 0 && (item.ID == "" || twins[0].ID == "") {
			matches[i], byContent[item.Content] = twins[0], twins[1:]
		}
	}
	return matches
}

// List is one owner's checklist.
type List struct {
	Owner string `json:"owner"`
	// Workspace is the folder that the list belongs to, if it is kept outside
	// any repository.
	Workspace string `json:"workspace,omitempty"`
	// Conversation is the one that last wrote the list, if any did, and Worktree is where.
	Conversation string `json:"conversation,omitempty"`
	Worktree     string `json:"worktree,omitempty"`
	Todos        []Item `json:"todos"`
}

type stored struct {
	Version int `json:"version"`
	List
}

// Encode gives the stored form, which is indented so that git can diff it.
func Encode(list List) ([]byte, error) {
	list.Todos = engine.NonNil(list.Todos)
	data, err := engine.EncodeJSON(stored{Version: version, List: list}, "  ")
	if len(data) > MaxBytes {
		return nil, fault.New(fault.Limit, "the list takes %d bytes, and the limit is 1 MiB", len(data)).On("todos").
			Remedy("Drop completed items, and record lasting work as tasks.")
	}
	return data, err
}

// Decode reads the stored form. The error is FormatTooNew or BrokenFile.
func Decode(data []byte) (List, error) {
	var file stored
	err := json.Unmarshal(data, &file)
	if file.Version > version {
		return List{}, fault.New(fault.FormatTooNew, "the todo list has version %d, and this git-tasks reads version %d", file.Version, version).
			Remedy("Upgrade git-tasks.")
	}
	if err == nil && (file.Version < 1 || file.Todos == nil) {
		err = errors.New("version or todos is missing")
	}
	if err == nil {
		err = Validate(file.Todos)
	}
	if err != nil {
		return List{}, fault.New(fault.BrokenFile, "%w", err)
	}
	return file.List, nil
}
