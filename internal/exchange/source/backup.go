package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"gittasks/internal/config"
	"gittasks/internal/engine"
	"gittasks/internal/exchange/backup"
	"gittasks/internal/exchange/loose"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

func orZero[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

// unlessEmptied drops an empty file, which earlier releases took for a task and exported.
func unlessEmptied(markdown *string) *string {
	if markdown != nil && task.Emptied([]byte(*markdown)) {
		return nil
	}
	return markdown
}

func isBackup(data []byte) bool {
	var head struct {
		Format string `json:"format"`
	}
	return json.Unmarshal(data, &head) == nil && head.Format == backup.Format
}

func (s *Source) readBackup(data []byte) error {
	var a backup.Store
	err := json.Unmarshal(data, &a)
	if a.Version > backup.Version {
		return fault.New(fault.FormatTooNew, "%s is an export of version %d, and this release reads version %d", s.Path, a.Version, backup.Version).
			Remedy("Upgrade git-tasks.")
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("line %d: %s cannot be a JSON %s", loose.LineAt(data, int(wrong.Offset)), strings.ReplaceAll(wrong.Field, "Texts.", ""), wrong.Value)
	}
	if err == nil {
		err = s.restore(a)
	}
	if err != nil {
		return fault.New(fault.Invalid, "%s: %w", s.Path, err).Remedy("Correct it, or export the tasks again.")
	}
	return nil
}

func (s *Source) restore(a backup.Store) error {
	lists := map[string]bool{}
	for _, l := range a.Lists {
		if lists[l.Name] {
			return fmt.Errorf("the list %q is there twice", l.Name)
		}
		lists[l.Name] = true
		body, comments, err := readTexts(l.Texts)
		if err != nil {
			return fmt.Errorf("list %q: %w", l.Name, err)
		}
		s.Lists = append(s.Lists, &List{Markdown: unlessEmptied(l.Markdown), Comments: comments, List: task.List{
			Name: l.Name, Title: l.Title, Description: l.Description, Status: l.Status,
			Branches: l.Branches, Created: orZero(l.Created), Body: body,
		}})
	}
	for i, t := range a.Tasks {
		a.Tasks[i] = backup.Task{} // A large export is freed as it is read.
		it, err := FromBackup(t)
		if err != nil {
			return fmt.Errorf("task %d (%q): %w", i+1, loose.Shorten(t.ID, MaxTitle), err)
		}
		if !s.reserve(it.ID) {
			it.ID = s.freeID("", task.Fold(it.Old), it.Title)
			it.Path = task.NewPath(it.List, it.ID, it.Title)
			it.note(DuplicateID, "is the ID of more than one task: %q is now %s", it.Title, it.ID)
		}
		s.Items = append(s.Items, it)
		if !lists[it.List] {
			lists[it.List] = true
			s.Lists = append(s.Lists, &List{List: task.List{Name: it.List}})
		}
	}
	for _, file := range a.Files {
		if err := backup.CheckPath(file.Path); err != nil {
			return err
		}
		if !backup.IsNote(file.Path) {
			return fmt.Errorf("the path %q is not that of a deleted task, a comment, a plan record, a template, or a design or research note", file.Path)
		}
		s.Files = append(s.Files, File{Path: file.Path, Data: []byte(file.Text)})
	}
	twins := backup.Twins{}
	for _, file := range a.Attachments {
		twins.Add(file.Path)
	}
	for _, file := range a.Attachments {
		if !backup.CanAttach(file.Path) || backup.IsLive(file.Path, file.Data, twins) {
			return fmt.Errorf("the path %.255q is not that of an attachment inside %s/", file.Path, task.Dir)
		}
		s.Attachments = append(s.Attachments, File{Path: file.Path, Data: engine.NonNil(file.Data)})
	}
	for _, what := range a.LeftOut {
		s.LeftBehind = append(s.LeftBehind, what+", which the export could not hold")
	}
	if a.Settings != nil {
		s.Settings = []byte(*a.Settings)
		if _, _, err := config.Parse(config.Unshare(s.Settings)); err != nil {
			return fmt.Errorf("settings: %w", err)
		}
	}
	return nil
}

// FromBackup reads one task of our own export.
func FromBackup(t backup.Task) (*Item, error) {
	it, file := &Item{Old: t.ID, Markdown: unlessEmptied(t.Markdown)}, cmp.Or(t.Path, task.NewPath(t.List, t.ID, t.Title))
	if it.Markdown != nil {
		it.Task, _ = task.Parse(file, []byte(*it.Markdown)) // a broken text is refused when it is spliced
	}
	it.ID, it.List, it.Path, it.Title, it.Imported = t.ID, t.List, file, t.Title, t.Imported
	it.Assignee, it.Rank, it.Labels, it.Aliases, it.Parent, it.DependsOn = orZero(t.Assignee), orZero(t.Rank), t.Labels, t.Aliases, "", nil
	it.Reason, it.Created, it.Due, it.Complexity = orZero(t.Reason), orZero(t.Created), orZero(t.Due), orZero(t.Complexity)
	if err := backup.CheckPath(it.Path); err != nil {
		return nil, err
	}
	if place := task.Locate(it.Path); place.Kind != task.TaskFile || place.ID != t.ID {
		return nil, fmt.Errorf("the path %q is not that of a task with this ID", it.Path)
	}
	it.ParentLink = Link{Old: orZero(t.Parent), ID: orZero(t.Parent)}
	for _, id := range t.DependsOn {
		it.Needs = append(it.Needs, Link{Old: id, ID: id})
	}
	var errs [3]error
	it.Status, errs[0] = task.ParseStatus(string(cmp.Or(t.Status, task.Pending)))
	it.Priority, errs[1] = task.ParsePriority(string(cmp.Or(t.Priority, task.Medium)))
	it.Body, it.Comments, errs[2] = readTexts(t.Texts)
	return it, cmp.Or(errs[:]...)
}

func readTexts(t backup.Texts) (task.Body, []Comment, error) {
	body := task.Body{Spec: t.Spec, Closure: t.Closure}
	for _, entry := range t.Progress {
		body.Progress = append(body.Progress, task.Entry{Time: orZero(entry.Time), Author: entry.Author, Text: entry.Text})
	}
	var comments []Comment
	for _, c := range t.Comments {
		if c.Path != "" {
			if err := backup.CheckPath(c.Path); err != nil {
				return body, nil, err
			}
			if task.Locate(c.Path).Kind != task.CommentFile {
				return body, nil, fmt.Errorf("the path %q is not that of a comment", c.Path)
			}
		}
		comments = append(comments, Comment{Entry: task.Entry{Time: orZero(c.Time), Author: c.Author, Text: c.Text}, Path: c.Path, Markdown: c.Markdown})
	}
	return body, comments, nil
}
