// Package task is the pure model: tasks and lists, their file format, the
// graph they form, the lifecycle rules, diffs and three-way merges.
//
// It takes values and returns values. It may import mdfile, parallel and fault.
package task

import (
	"strings"
	"time"
)

// Limits beyond which input is refused.
const (
	MaxFileBytes = 1 << 20
	MaxDepth     = 32
)

// Body is the long texts of a task or a list.
type Body struct {
	Spec     string
	Progress []Entry
	Closure  string
}

// Task is the whole content of one task file.
type Task struct {
	Meta
	Body

	// Imported is the value of the imported key as a YAML document: where the
	// task came from, and the fields of that source which have no place here.
	Imported string
}

// Entry is a progress entry or a comment. One typed by hand may lack a time
// and an author.
type Entry struct {
	Time   time.Time
	Author string
	Text   string
}

// ListStatus says whether a list is still being worked on.
type ListStatus string

// The statuses of a list.
const (
	ListActive    ListStatus = "active"
	ListCompleted ListStatus = "completed"
	ListArchived  ListStatus = "archived"
)

// List is the content of a list's README.
type List struct {
	Name        string // from the folder; "" is the root list
	Title       string
	Description string
	Status      ListStatus
	Branches    []string // patterns of other branches on which the list is current
	Created     time.Time
	Body
}

// Fold gives the form in which IDs, aliases and list names are compared.
func Fold(id string) string { return strings.ToLower(id) }
