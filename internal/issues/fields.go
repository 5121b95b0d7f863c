package issues

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"gittasks/internal/engine"
	"gittasks/internal/issues/link"
	"gittasks/internal/issues/site"
	"gittasks/internal/task"
)

func fieldsOfTask(t task.Task) link.Fields {
	return link.Fields{Title: engine.OneLine(t.Title), Spec: t.Spec, Closed: t.Status.Finished(), Labels: t.Labels, Assignee: t.Assignee}
}

// fieldsOfIssue takes, of several assignees, the first of the preferred ones who is among them.
func fieldsOfIssue(issue site.Issue, preferred ...string) link.Fields {
	f := link.Fields{Title: cmp.Or(engine.OneLine(issue.Title), fmt.Sprint("Issue ", issue.Number)), Spec: readBody(issue.Body).text, Closed: issue.Closed()}
	for _, label := range issue.Labels {
		f.Labels = task.With(f.Labels, engine.OneLine(label.Name))
	}
	assignees := logins(issue.Assignees)
	for _, name := range slices.Concat(preferred, assignees) {
		if i := slices.IndexFunc(assignees, func(login string) bool { return sameLogin(login, name) }); i >= 0 {
			f.Assignee = assignees[i]
			break
		}
	}
	return f
}

func logins(users []site.User) (names []string) {
	for _, user := range users {
		names = append(names, user.Login)
	}
	return names
}

func sameLogin(a, b string) bool {
	return strings.EqualFold(strings.TrimPrefix(a, "@"), strings.TrimPrefix(b, "@"))
}

// differing names the fields in which two versions differ.
func differing(a, b link.Fields) (names []string) {
	for _, field := range []struct {
		name string
		same bool
	}{
		{"title", a.Title == b.Title}, {"spec", a.Spec == b.Spec}, {"state", a.Closed == b.Closed},
		{"labels", link.SameLabels(a.Labels, b.Labels)}, {"assignee", sameLogin(a.Assignee, b.Assignee)},
	} {
		if !field.same {
			names = append(names, field.name)
		}
	}
	return names
}

// asPublished gives a task's fields as the site can hold them. What it cannot hold stays as base has it.
func (r *run) asPublished(t task.Task, base link.Fields) link.Fields {
	// A site that already has a longer text than its stated limit is left to judge for itself.
	fitting := func(text, onSite string, most int, sign string) string {
		if utf8.RuneCountInString(onSite) > most {
			return text
		}
		return fit(text, most, sign)
	}
	f, limits := fieldsOfTask(t), r.site.Limits
	f.Title = fitting(f.Title, base.Title, limits.Title, titleCut)
	f.Spec = fitting(f.Spec, base.Spec, limits.Body-markRoom, bodyCut)
	f.Labels = slices.DeleteFunc(slices.Clone(f.Labels), func(label string) bool {
		return utf8.RuneCountInString(label) > limits.Label && !task.Includes(base.Labels, label)
	})
	if f.Assignee != "" {
		f.Assignee = cmp.Or(r.site.Assignable(f.Assignee), base.Assignee)
	}
	return f
}

// mergeFields makes in a task the changes from base to theirs, other than of state. Published is the task as the site
// would hold it. Where both sides changed one thing the issue wins, and the task's value is returned as Old.
func mergeFields(t task.Task, published, base, theirs link.Fields) (merged task.Task, collisions []task.FieldChange) {
	if theirs.Title != base.Title && theirs.Title != published.Title {
		if engine.OneLine(t.Title) != base.Title {
			collisions = append(collisions, task.FieldChange{Field: "title", Old: t.Title})
		}
		t.Title = theirs.Title
	}
	if theirs.Spec != base.Spec && theirs.Spec != published.Spec {
		withSpec := func(spec string) task.Task { return task.Task{Body: task.Body{Spec: spec}} }
		b, ours, their := withSpec(base.Spec), withSpec(t.Spec), withSpec(theirs.Spec)
		spec := task.Foresee(b, ours, their).Spec
		if spec != task.Foresee(b, their, ours).Spec {
			collisions = append(collisions, task.FieldChange{Field: "spec", Old: t.Spec})
		}
		t.Spec = task.CleanText(spec)
	}
	if !sameLogin(theirs.Assignee, base.Assignee) && !sameLogin(theirs.Assignee, t.Assignee) {
		if t.Assignee != "" && !sameLogin(t.Assignee, base.Assignee) {
			collisions = append(collisions, task.FieldChange{Field: "assignee", Old: t.Assignee})
		}
		t.Assignee = theirs.Assignee
	}
	if !link.SameLabels(theirs.Labels, base.Labels) {
		t.Labels = task.With(task.Without(t.Labels, task.Without(base.Labels, theirs.Labels...)...), task.Without(theirs.Labels, base.Labels...)...)
	}
	return t, collisions
}

// guessBase stands in for the last synced version where none was recorded. Versions are the task's, the newest first.
// If the task once had the issue's value, the task has changed since. Otherwise the issue has, since the task was made.
func guessBase(versions []link.Fields, theirs link.Fields) link.Fields {
	base := versions[len(versions)-1]
	base.Labels = slices.DeleteFunc(slices.Clone(base.Labels), func(label string) bool { return !task.Includes(theirs.Labels, label) })
	if theirs.Assignee == "" { // The task's may be one that the site cannot hold.
		base.Assignee = ""
	}
	for _, version := range versions {
		base = copyFields(base, theirs, task.Without(differing(base, theirs), differing(version, theirs)...)...)
	}
	return base
}

// copyFields gives a version with some fields, as differing names them, taken from another.
func copyFields(into, from link.Fields, names ...string) link.Fields {
	for _, name := range names {
		switch name {
		case "title":
			into.Title = from.Title
		case "spec":
			into.Spec = from.Spec
		case "state":
			into.Closed = from.Closed
		case "labels":
			into.Labels = from.Labels
		case "assignee":
			into.Assignee = from.Assignee
		}
	}
	return into
}

// editFor gives the request that makes some of an issue's fields as wanted. Its other assignees stay.
func editFor(issue site.Issue, base, wanted link.Fields, names []string, status task.Status) (edit site.Edit) {
	for _, name := range names {
		switch name {
		case "title":
			edit.Title = &wanted.Title
		case "spec":
			edit.Body, edit.ContentVersion = new(withMark(wanted.Spec, readBody(issue.Body).mark)), issue.ContentVersion
		case "labels":
			edit.Labels = new(engine.NonNil(wanted.Labels))
		case "assignee":
			assignees := task.With(task.Without(logins(issue.Assignees), base.Assignee), wanted.Assignee)
			edit.Assignees = new(engine.NonNil(task.Without(assignees, "")))
		case "state":
			switch {
			case !wanted.Closed:
				edit.State = "open"
			case status == task.Completed:
				edit.State, edit.StateReason = "closed", "completed"
			default:
				edit.State, edit.StateReason = "closed", "not_planned"
			}
		}
	}
	return edit
}
