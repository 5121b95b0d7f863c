package exchange

import (
	"bytes"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"gittasks/internal/config"
	"gittasks/internal/exchange/backup"
	"gittasks/internal/exchange/loose"
	"gittasks/internal/exchange/source"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// add plans a file, unless the target or the plan has one there.
func (p *planner) add(file string, data []byte) bool {
	if p.planned[task.Fold(file)] {
		return false
	}
	if _, exists := p.target.Read(file); exists {
		return false
	}
	p.planned[task.Fold(file)] = true
	p.out = append(p.out, source.File{Path: file, Data: data})
	return true
}

func (p *planner) addTask(it *source.Item) (err error) {
	var data []byte
	if it.Markdown != nil {
		data, err = task.Splice([]byte(*it.Markdown), it.Task)
	} else {
		data, err = task.Render(it.Task)
	}
	if err == nil {
		err = p.addComments(task.TaskCommentsDir(it.ID), it.Comments)
	}
	if err != nil {
		return p.unstorable(fmt.Sprintf("task %s (%q)", it.Old, loose.Shorten(it.Title, source.MaxTitle)), err)
	}
	p.out = append(p.out, source.File{Path: it.Path, Data: data})
	if p.redacted[it] {
		p.report.Redacted = append(p.report.Redacted, it.ID)
	}
	if p.received[it.List]++; p.received[it.List] == 1 {
		p.report.Lists = append(p.report.Lists, ListCount{Name: it.List})
	}
	p.report.Imported++
	p.report.Statuses[it.Status]++
	if it.Parent != "" {
		p.report.Subtasks++
	}
	return nil
}

func (p *planner) unstorable(what string, err error) error {
	code := fault.Invalid
	if fault.Is(err, fault.Limit) {
		code = fault.Limit
	}
	return fault.New(code, "%s: %s: %w", p.Path, what, err).Remedy("Change it in the source, and import again.")
}

func (p *planner) addComments(dir string, comments []source.Comment) error {
	for i, c := range comments {
		data, err := task.RenderComment(c.Entry)
		if err != nil {
			return err
		}
		if c.Markdown != nil {
			if was := task.ParseComment([]byte(*c.Markdown)); was.Time.Equal(c.Time) && was.Author == c.Author && was.Text == c.Text {
				data = []byte(*c.Markdown)
			}
		}
		name := fmt.Sprintf("%04d-%s.md", i+1, task.HashID(string(data)))
		if c.Path != "" {
			name = path.Base(c.Path)
		}
		if p.add(path.Join(dir, name), data) {
			p.report.Comments++
		}
	}
	return nil
}

// addLists plans the README of each list that is new, and counts its tasks.
func (p *planner) addLists() error {
	for i, l := range p.report.Lists {
		p.report.Lists[i].Imported = p.received[l.Name]
	}
	for _, l := range p.Lists {
		name := p.names[l.Name]
		// A repeated import must not bring back a list that was removed.
		if p.received[name] == 0 && p.report.Skipped > 0 {
			continue
		}
		if err := p.addList(l, name); err != nil {
			return p.unstorable(fmt.Sprintf("list %q", l.Name), err)
		}
	}
	return nil
}

func (p *planner) addList(l *source.List, name string) error {
	if err := p.addComments(task.ListCommentsDir(name), l.Comments); err != nil || l.Status == "" {
		return err // with no status, the source has no README for it
	}
	wanted := l.List
	wanted.Name = name
	data, err := task.RenderList(wanted)
	if l.Markdown != nil {
		data, err = task.SpliceList([]byte(*l.Markdown), wanted)
	}
	if err != nil {
		return err
	}
	file := p.target.ReadmePath(name)
	old, exists := p.target.Read(file)
	switch {
	case p.Tool != source.GitTasks && l.Name == "":
		// Another tool's main list is not a reason to rewrite ours.
	case !exists:
		p.out = append(p.out, source.File{Path: file, Data: data})
		if p.redactedLists[l] {
			p.report.Redacted = append(p.report.Redacted, file)
		}
	case p.Tool == source.GitTasks && string(old) != string(data):
		p.keepOurs(file)
	}
	return nil
}

// isRepeat is true if the import brings no task, because they are all here.
func (p *planner) isRepeat() bool { return len(p.added) == 0 && p.report.Skipped > 0 }

// addOtherFiles restores deleted tasks, notes and settings, except in a repeated import.
func (p *planner) addOtherFiles() error {
	if p.isRepeat() {
		return nil
	}
	for _, file := range p.Files {
		if len(file.Data) > task.MaxFileBytes && strings.EqualFold(path.Ext(file.Path), ".md") {
			return source.TaskTooLarge(p.Path + ": " + file.Path)
		}
		if id := task.Locate(file.Path).ID; (id == "" || !p.known(id)) && !p.add(file.Path, file.Data) {
			p.keepOursIfOther(file)
		}
	}
	p.addSettings()
	return nil
}

// addAttachments restores the files that are only copied, except in a repeated import. A broken task may be among them.
func (p *planner) addAttachments() {
	if p.isRepeat() {
		return
	}
	for _, file := range p.Attachments {
		place := task.Locate(file.Path)
		ours, exists := p.target.Read(file.Path)
		switch {
		case p.planned[task.Fold(file.Path)] || exists && ours != nil && bytes.Equal(ours, file.Data):
		case exists && (file.Path != task.AttributesPath || string(ours) != task.Attributes):
			p.keepOurs(file.Path)
		case place.ID != "" && p.known(place.ID) || place.Kind == task.TaskFile && p.byID[task.Fold(place.ID)] != nil:
			p.report.LeftBehind = append(p.report.LeftBehind, file.Path+", because this store has a task with that ID")
		case place.Kind == task.ReadmeFile && p.hasReadme(place.List):
			p.keepOurs(file.Path)
		case backup.IsForGit(file.Path) && p.target.Graph.Len() > 0:
			// It could have git commit what it ignores here, or stop it encrypting the tasks.
			p.report.LeftBehind = append(p.report.LeftBehind, file.Path+", because it would change how git treats this store's files")
		default:
			file.Verbatim = true
			p.planned[task.Fold(file.Path)], p.out = true, append(p.out, file)
			if place.Kind == task.TaskFile {
				p.broken[task.Fold(place.ID)] = true
			}
		}
	}
}

func (p *planner) hasReadme(list string) bool {
	_, exists := p.target.Read(p.target.ReadmePath(list))
	return exists || slices.ContainsFunc(p.Lists, func(l *source.List) bool { return p.names[l.Name] == list && l.Status != "" })
}

func (p *planner) keepOursIfOther(file source.File) {
	if ours, exists := p.target.Read(file.Path); exists && !bytes.Equal(ours, file.Data) {
		p.keepOurs(file.Path)
	}
}

func (p *planner) keepOurs(file string) {
	p.report.LeftBehind = append(p.report.LeftBehind, file+", because this store has its own")
}

// addSettings restores the settings into a store that has no tasks, and has chosen none of its own.
// Whether the store is shared is not among them: that stays as it is.
func (p *planner) addSettings() {
	if p.Settings == nil {
		return
	}
	old, _ := p.target.Read(task.ConfigPath)
	ours, _, _ := config.Parse(old) // no import begins in a store whose settings are broken
	data := config.Unshare(p.Settings)
	if ours.Shared != "" {
		data = config.Share(data, ours.Shared)
	}
	theirs, _, _ := config.Parse(data) // checked as the export was read
	fresh := config.Default()
	fresh.Format, fresh.Shared, fresh.Name, fresh.Description = ours.Format, ours.Shared, ours.Name, ours.Description
	if p.target.Graph.Len() == 0 && reflect.DeepEqual(ours, fresh) {
		p.out = append(p.out, source.File{Path: task.ConfigPath, Data: data})
	} else if !reflect.DeepEqual(ours, theirs) {
		p.keepOurs(task.ConfigPath)
	}
}
