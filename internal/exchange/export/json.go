package export

import (
	"fmt"

	"gittasks/internal/engine"
	"gittasks/internal/exchange/backup"
	"gittasks/internal/exchange/source"
	"gittasks/internal/task"
)

func orNull[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

// json gives an export that one import can read, unless its tasks and notes alone are too large for that.
func (c *contents) json() ([]byte, error) {
	for {
		data, err := engine.EncodeJSON(c.backup(), "  ")
		data = escapeControls(data)
		excess := len(data) + len("\n") - source.MaxBytes
		if err != nil || excess <= 0 {
			return data, err
		}
		if !c.dropLargest(excess) {
			c.leftOut = append(c.leftOut, fmt.Sprintf("everything, since it passes the %d MiB that one import reads; export each list with --tag", source.MaxBytes>>20))
			return data, nil
		}
	}
}

func (c *contents) backup() backup.Store {
	a := backup.Store{Format: backup.Format, Version: backup.Version, Lists: []backup.List{}, Tasks: []backup.Task{}, Files: []backup.File{}}
	for _, l := range c.lists {
		if l.Status == "" && len(l.Comments) == 0 {
			continue // a folder with no README
		}
		rendered, _ := task.RenderList(l.List)
		a.Lists = append(a.Lists, backup.List{
			Name: l.Name, Title: l.Title, Description: l.Description, Status: l.Status, Branches: append([]string{}, l.Branches...),
			Created: orNull(l.Created), Texts: backupTexts(l.Body, l.Comments, unlessSame(l.Markdown, rendered)),
		})
	}
	for _, it := range c.items {
		entry := backup.Task{
			ID: it.ID, List: it.List, Path: it.Path, Title: it.Title, Status: it.Status, Priority: it.Priority,
			Assignee: orNull(it.Assignee), Parent: orNull(it.Parent), Rank: orNull(it.Rank),
			DependsOn: append([]string{}, it.DependsOn...), Labels: append([]string{}, it.Labels...), Aliases: append([]string{}, it.Aliases...),
			Reason: orNull(it.Reason), Created: orNull(it.Created), Due: orNull(it.Due), Complexity: orNull(it.Complexity), Imported: it.Imported,
			Texts: backupTexts(it.Body, it.Comments, nil),
		}
		// Rendering what an import would see also keeps a field that has no member here.
		var rendered []byte
		if back, err := source.FromBackup(entry); err == nil {
			back.Parent, back.DependsOn = it.Parent, it.DependsOn
			rendered, _ = task.Render(back.Task)
		}
		entry.Markdown = unlessSame(it.Markdown, rendered)
		a.Tasks = append(a.Tasks, entry)
	}
	for _, file := range c.others {
		a.Files = append(a.Files, backup.File{Path: file.Path, Text: string(file.Data)})
	}
	for _, file := range c.attachments {
		a.Attachments = append(a.Attachments, backup.Attachment{Path: file.Path, Data: file.Data})
	}
	a.Settings, a.LeftOut = c.settings, c.leftOut
	return a
}

// unlessSame keeps a file's text unless its fields render to just that. Fields
// that fail to render give nothing, so the text is kept then too.
func unlessSame(markdown *string, rendered []byte) *string {
	if markdown != nil && rendered != nil && *markdown == string(rendered) {
		return nil
	}
	return markdown
}

func backupTexts(body task.Body, comments []source.Comment, markdown *string) backup.Texts {
	texts := backup.Texts{Spec: body.Spec, Progress: []backup.Entry{}, Closure: body.Closure, Comments: []backup.Entry{}, Markdown: markdown}
	for _, entry := range body.Progress {
		texts.Progress = append(texts.Progress, backup.Entry{Time: orNull(entry.Time), Author: entry.Author, Text: entry.Text})
	}
	for _, c := range comments {
		rendered, _ := task.RenderComment(c.Entry)
		texts.Comments = append(texts.Comments, backup.Entry{
			Time: orNull(c.Time), Author: c.Author, Text: c.Text, Path: c.Path, Markdown: unlessSame(c.Markdown, rendered),
		})
	}
	return texts
}
