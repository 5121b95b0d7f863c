// Package backup defines our own JSON export, and the paths that it may hold.
package backup

import (
	"time"

	"gittasks/internal/task"
)

// What marks our own JSON export. The version rises only when an older
// release could no longer restore the file.
const (
	Format  = "git-tasks"
	Version = 1
)

// Store is our own JSON export. Its fields are the truth. Markdown is there
// only when a file holds more than they say, such as unknown keys or CRLF,
// and is the text that they are written back into.
type Store struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Lists   []List `json:"lists"`
	Tasks   []Task `json:"tasks"`
	Files   []File `json:"files"`

	// Only an export of the whole store has these. Releases that do not know them restore the rest.
	Settings    *string      `json:"settings,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// LeftOut names what the export could not hold, so that it never passes for a whole one.
	LeftOut []string `json:"left_out,omitempty"`
}

// List is a list's README.
type List struct {
	Name        string          `json:"name"`
	Title       string          `json:"title"`
	Description string          `json:"description"`
	Status      task.ListStatus `json:"status"`
	Branches    []string        `json:"branches"`
	Created     *time.Time      `json:"created"`
	Texts
}

// Task is a live task.
type Task struct {
	ID         string        `json:"id"`
	List       string        `json:"list"`
	Path       string        `json:"path"`
	Title      string        `json:"title"`
	Status     task.Status   `json:"status"`
	Priority   task.Priority `json:"priority"`
	Assignee   *string       `json:"assignee"`
	Parent     *string       `json:"parent"`
	Rank       *string       `json:"rank"`
	DependsOn  []string      `json:"depends_on"`
	Labels     []string      `json:"labels"`
	Aliases    []string      `json:"aliases"`
	Reason     *string       `json:"reason"`
	Created    *time.Time    `json:"created"`
	Due        *string       `json:"due"`
	Complexity *int          `json:"complexity"`
	Imported   string        `json:"imported,omitempty"`
	Texts
}

// Texts is the long texts of a task or a list.
type Texts struct {
	Spec     string  `json:"spec"`
	Progress []Entry `json:"progress"`
	Closure  string  `json:"closure"`
	Comments []Entry `json:"comments"`
	Markdown *string `json:"markdown,omitempty"`
}

// Entry is a progress entry or a comment.
type Entry struct {
	Time     *time.Time `json:"time"`
	Author   string     `json:"author"`
	Text     string     `json:"text"`
	Path     string     `json:"path,omitempty"`
	Markdown *string    `json:"markdown,omitempty"`
}

// File is a deleted task or a note.
type File struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// Attachment is any other file of the store, hidden and broken ones too.
type Attachment struct {
	Path string `json:"path"`
	Data []byte `json:"base64"`
}
