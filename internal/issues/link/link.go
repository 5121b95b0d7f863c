// Package link stores which task goes with which issue, what the two last
// agreed on, and what people have decided about outsiders' texts.
//
// Files are only ever added, and each is named after its content, so no merge
// meets two versions of one. Nothing else in the store depends on them.
package link

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"gittasks/internal/engine"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// Dir has a folder for each linked task, and one for each kind of decision.
const Dir = task.Dir + "/_issues"

// Holds reports whether a file is one of these records.
func Holds(file string) bool { return strings.HasPrefix(file, Dir+"/") }

// Fields are what a task and its issue keep in step, besides comments.
type Fields struct {
	Title    string   `json:"title"`
	Spec     string   `json:"spec"`
	Closed   bool     `json:"closed"`
	Labels   []string `json:"labels"`
	Assignee string   `json:"assignee"`
}

// Comment ties a task's comment to an issue's. Site and Task are digests of their texts when they last agreed.
type Comment struct {
	ID   int64  `json:"id"`
	Site string `json:"site"`
	Task string `json:"task"`
}

// Target names an issue.
type Target struct {
	// Repository is the site's identity for it.
	Repository string `json:"repository"`
	Number     int    `json:"number"`
}

// Link is a task's issue, as it was when the two were last in step.
type Link struct {
	Target
	URL string `json:"url"`
	// Publishes is false while changes only come in.
	Publishes bool `json:"publishes"`
	// Gone says what became of an issue that is no longer there.
	Gone string `json:"gone"`
	Fields
	// Comments are keyed by the name of the task's comment.
	Comments map[string]Comment `json:"comments"`

	// Files counts the files behind the link, and Updated is the site's time in the last one's name.
	Files   int       `json:"-"`
	Updated time.Time `json:"-"`
}

// Clone gives a copy that can be changed.
func (l Link) Clone() Link {
	comments := map[string]Comment{}
	maps.Copy(comments, l.Comments)
	l.Labels, l.Comments = slices.Clone(l.Labels), comments
	return l
}

// change is one file: the parts of a link that differ from what the files before it say.
type change struct {
	Target
	URL       *string            `json:"url,omitempty"`
	Publishes *bool              `json:"publishes,omitempty"`
	Gone      *string            `json:"gone,omitempty"`
	Title     *string            `json:"title,omitempty"`
	Spec      *string            `json:"spec,omitempty"`
	Closed    *bool              `json:"closed,omitempty"`
	Labels    *[]string          `json:"labels,omitempty"`
	Assignee  *string            `json:"assignee,omitempty"`
	Comments  map[string]Comment `json:"comments,omitempty"`
}

func ifChanged[T comparable](old, now T) *T {
	if old == now {
		return nil
	}
	return &now
}

// SameLabels reports whether two lists have the same names, in any order and case.
func SameLabels(a, b []string) bool {
	return len(task.Without(a, b...))+len(task.Without(b, a...)) == 0
}

const timeInName = "20060102T150405Z"

// File gives the file that takes a task's link from old to now, or no data if they are the same.
func File(id string, old, now Link) (file string, data []byte, err error) {
	// The files are read in order of name. The site's clock orders those of two branches, and the count those of one second.
	updated := slices.MaxFunc([]time.Time{old.Updated, now.Updated}, time.Time.Compare)
	name := fmt.Sprintf("%s-%05d", updated.UTC().Format(timeInName), old.Files+1)
	if old.Target != now.Target {
		old = Link{}
	}
	c := change{
		Target: now.Target, URL: ifChanged(old.URL, now.URL), Publishes: ifChanged(old.Publishes, now.Publishes), Gone: ifChanged(old.Gone, now.Gone),
		Title: ifChanged(old.Title, now.Title), Spec: ifChanged(old.Spec, now.Spec), Closed: ifChanged(old.Closed, now.Closed),
		Assignee: ifChanged(old.Assignee, now.Assignee), Comments: maps.Clone(now.Comments),
	}
	if !SameLabels(old.Labels, now.Labels) {
		c.Labels = new(engine.NonNil(now.Labels))
	}
	maps.DeleteFunc(c.Comments, func(name string, comment Comment) bool { return old.Comments[name] == comment })
	unchanged, _ := engine.EncodeJSON(change{Target: now.Target}, "  ")
	if data, err = engine.EncodeJSON(c, "  "); err != nil || string(data) == string(unchanged) {
		return "", nil, err
	}
	return path.Join(Dir, task.Fold(id), name+"-"+task.HashID(string(data))+".json"), data, nil
}

// Records is all that a store holds about issues.
type Records struct {
	// Links are keyed by the task's folded ID.
	Links     map[string]Link
	Decisions map[string]Decision
	// Warnings name the files that were passed over.
	Warnings []string
}

// Load reads the records. A damaged file only makes a link older than it was.
func Load(ctx context.Context, tasks *store.Snapshot) (Records, error) {
	files, err := tasks.Paths(ctx, Dir)
	if err != nil {
		return Records{}, err
	}
	return read(ctx, tasks, files)
}

func read(ctx context.Context, tasks *store.Snapshot, files []string) (Records, error) {
	r := Records{Links: map[string]Link{}, Decisions: decisionsIn(files)}
	for _, file := range files {
		id, name := path.Base(path.Dir(file)), path.Base(file)
		if task.Reserved(id) || path.Ext(name) != ".json" {
			continue
		}
		data, err := tasks.Read(ctx, file)
		if ctx.Err() != nil {
			return r, ctx.Err()
		}
		var c change
		if err != nil || json.Unmarshal(data, &c) != nil || c.Number <= 0 {
			r.Warnings = append(r.Warnings, file+" cannot be read, and is passed over")
			continue
		}
		l := r.Links[id]
		if l.Target != c.Target {
			l = Link{Files: l.Files}
		}
		_ = json.Unmarshal(data, &l) // It has just been read. What the file leaves out stays.
		stamp, _, _ := strings.Cut(name, "-")
		l.Updated, _ = time.Parse(timeInName, stamp)
		l.Files++
		r.Links[id] = l
	}
	return r, nil
}
