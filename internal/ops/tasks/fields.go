package tasks

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/query"
	"gittasks/internal/task"
)

// Fields is the values that a task is created with and that an update changes.
// The JSON name is also the key in the front matter and the name of the flag,
// whose help has its placeholder in capitals. A blank value leaves its field alone.
// The show command prints the field of engine.Task that has the same name, and then the unit.
type Fields struct {
	Priority   string `json:"priority" enum:"critical,high,medium,low" flag:"LEVEL: critical, high, medium or low"`
	Assignee   string `json:"assignee" flag:"assign it to NAME, or to me or none"`
	Due        string `json:"due" jsonschema:"YYYY-MM-DD" flag:"the DATE it is due, such as 2027-01-15, tomorrow, friday or 3d"`
	Complexity int    `json:"complexity" jsonschema:"1 to 10" flag:"its complexity N, from 1 to 10" unit:" of 10"`
}

// spellOut replaces the words whose meaning depends on the call: a day such as friday, and the assignees me and none.
// It reports whether the task is to have no assignee.
func (f *Fields) spellOut(s *engine.Session) (unassign bool, err error) {
	if query.SamePerson(f.Assignee, query.Me) {
		f.Assignee = s.Caller.Name
	} else if unassign = query.SamePerson(f.Assignee, query.Nobody); unassign {
		f.Assignee = ""
	}
	f.Due, err = dayOf(s, "due", f.Due)
	return unassign, err
}

func (f Fields) apply(t *task.Task) error {
	for field, value := range reflect.ValueOf(f).Fields() {
		key := field.Tag.Get("json")
		text, err := SingleLine(key, fmt.Sprint(value))
		if err == nil && text != "" && !value.IsZero() {
			err = t.Set(key, text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// clearable names what an update can empty. A title and a priority always have a value.
func clearable() []string {
	names := []string{"labels", "depends_on", "spec", "closure"}
	for field := range reflect.TypeFor[Fields]().Fields() {
		names = append(names, field.Tag.Get("json"))
	}
	return task.Without(names, "priority")
}

// CheckClear refuses to empty a field that is not among the given ones.
func CheckClear(clear []string, allowed ...string) error {
	if others := task.Without(clear, allowed...); len(others) > 0 {
		return fault.New(fault.Invalid, "the %s cannot be empty", others[0]).On(others[0]).
			Remedy("Give it a value. Only these can be cleared: %s.", strings.Join(allowed, ", "))
	}
	return nil
}

// BodyEdit is a change to the long texts of a task or a list.
type BodyEdit struct {
	Spec    string `json:"spec" jsonschema:"Replaces the spec."`
	Closure string `json:"-"`
	Check   []int  `json:"check" split:"true" jsonschema:"Criteria to tick, by number."`
	Uncheck []int  `json:"uncheck" split:"true"`
}

// Apply makes the change. It leaves a text alone for a blank, unless clear names it.
func (b BodyEdit) Apply(body *task.Body, clear ...string) (err error) {
	if !IsBlank(b.Spec) || task.Includes(clear, "spec") {
		body.Spec = task.CleanText(b.Spec)
	}
	if !IsBlank(b.Closure) || task.Includes(clear, "closure") {
		body.Closure = task.CleanText(b.Closure)
	}
	for i, number := range slices.Concat(b.Check, b.Uncheck) {
		if body.Spec, err = task.Tick(body.Spec, number, i < len(b.Check)); err != nil {
			return err
		}
	}
	return nil
}

// IsBlank reports whether a value asks for no change. Some models fill in every
// argument, with a blank for those that they mean to leave alone.
func IsBlank(text string) bool { return strings.TrimSpace(text) == "" }

// SingleLine trims a value that must fit on one line.
func SingleLine(field, text string) (string, error) {
	if text = strings.TrimSpace(text); strings.ContainsAny(text, "\r\n") {
		return "", fault.New(fault.Invalid, "the %s cannot hold a line break", field).On(field).Remedy("Put longer text in the spec.")
	}
	return text, nil
}
