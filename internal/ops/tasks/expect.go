package tasks

import (
	"strings"

	"gittasks/internal/fault"
	"gittasks/internal/task"
	"gittasks/internal/task/threeway"
)

// Expect holds texts as they were when an editor began on them. The edit is made
// to those, and what others have changed since is merged in.
type Expect struct{ Title, Spec, Closure *string }

// Collision is a text in which an edit and a newer version changed the same lines.
type Collision struct {
	Field string `json:"field"`
	// Newer is the stored text. An edit that settles the collision expects it.
	Newer string `json:"newer"`
	// Passages is the merged text. Ours is the edit's side.
	Passages []threeway.Passage `json:"passages"`
}

// CollisionError refuses an edit until its collisions are settled.
type CollisionError struct{ Collisions []Collision }

func (c *CollisionError) Error() string { return c.Unwrap().Error() }

func (c *CollisionError) Unwrap() error {
	var fields []string
	for _, collision := range c.Collisions {
		fields = append(fields, collision.Field)
	}
	return fault.New(fault.Conflict, "someone else has changed the same lines of the %s since you began editing", strings.Join(fields, " and the ")).
		On(fields[0]).Remedy("Choose which to keep. Everything else is merged.")
}

// Merge runs edit, which changes the title and the body, on the expected texts, and merges the stored ones into the result.
func (e Expect) Merge(title *string, body *task.Body, edit func() error) error {
	type text struct {
		field       string
		value, base *string
		stored      string
	}
	texts := []text{{"title", title, e.Title, *title}, {"spec", &body.Spec, e.Spec, body.Spec}, {"closure", &body.Closure, e.Closure, body.Closure}}
	for _, t := range texts {
		if t.base != nil {
			*t.value = task.CleanText(*t.base)
		}
	}
	if err := edit(); err != nil {
		return err
	}
	var collisions []Collision
	for _, t := range texts {
		if t.base == nil {
			continue
		}
		ours, theirs := threeway.Draft(task.CleanText(*t.base), *t.value, t.stored)
		if ours != theirs {
			collisions = append(collisions, Collision{t.field, t.stored, threeway.Passages(ours, theirs)})
		}
		*t.value = task.CleanText(ours)
	}
	if collisions != nil {
		return &CollisionError{collisions}
	}
	return nil
}

func staleError(what string) *fault.Error {
	return fault.New(fault.Conflict, "%s has changed since you began editing", what).
		Remedy("Read the newer version, and make your change on top of it.")
}
