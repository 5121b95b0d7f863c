package render

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"

	"gittasks/cli/term"
	"gittasks/internal/engine"
	"gittasks/internal/mdfile"
	"gittasks/internal/ops/tasks"
)

// Detail prints a task in full.
func (p Printer) Detail(d engine.Detail) {
	p.Wrapped(p.Paint(term.Cyan, d.ID)+"  ", p.Paint(term.Bold, d.Title))
	p.Line("")
	fact := p.fact
	linked := func(name string, links []engine.Link) {
		for _, link := range links {
			fact(name, term.Plain, fmt.Sprintf("%s  %s (%s)", link.ID, link.Title, link.Status))
			name = ""
		}
	}
	status := string(d.Status)
	if d.Ready {
		status += ", ready"
	}
	if d.Until != "" {
		status += " until " + d.Until
	}
	if d.Overdue {
		status += ", overdue"
	}
	fact("status", StatusStyle(d.Status), status)
	if q := d.Question; q != nil {
		fact("question", term.Plain, "from "+q.By+prefixed(" to ", q.To)+": "+q.Text)
	} else {
		fact("reason", term.Plain, string(d.Reason))
	}
	if r := d.Rejection; r != nil {
		fact("rejected", term.Red, "by "+r.By+": "+r.Text)
	}
	if d.Claim != nil {
		fact("claim", term.Plain, d.Claim.Summary())
	} else {
		fact("waits for", term.Plain, d.WaitingFor)
	}
	for field := range reflect.TypeFor[tasks.Fields]().Fields() {
		if value := reflect.ValueOf(d.Task).FieldByName(field.Name); !value.IsZero() {
			fact(field.Tag.Get("json"), term.Plain, fmt.Sprint(value)+field.Tag.Get("unit"))
		}
	}
	fact("labels", term.Plain, strings.Join(d.Labels, ", "))
	fact("aliases", term.Plain, strings.Join(d.Aliases, ", "))
	linked("part of", d.Ancestors)
	linked("depends on", d.Dependencies)
	linked("blocks", d.Dependents)
	linked("subtasks", d.Children)
	linked("named in", d.MentionedBy)
	fact("created", term.Plain, LocalTime(d.Created))
	fact("changed", term.Plain, LocalTime(d.Changed))
	if d.StoredOn != "" {
		d.Path += " on the branch " + d.StoredOn
	}
	fact("file", term.Plain, d.Path)
	p.texts(d.Texts)
	if d.Newer != nil {
		p.newer(*d.Newer)
	}
}

// newer prints what the default branch has changed in a task.
func (p Printer) newer(newer engine.Newer) {
	verb := "Changed"
	if newer.Deleted {
		verb = "Deleted"
	}
	p.Line("")
	p.Line(p.Paint(term.Yellow, verb+" on "+term.SafeLine(newer.Branch)+" since this branch left it"))
	for _, field := range newer.Fields {
		p.fact(field.Field, term.Plain, cmp.Or(field.New, "(none)"))
	}
	if newer.Spec != "" {
		p.Line("")
		p.Markdown(newer.Spec, "  ")
	}
}

// fact prints a named value, unless it is empty.
func (p Printer) fact(name string, s term.Style, value string) {
	if value != "" {
		p.Wrapped(p.Paint(term.Dim, fmt.Sprintf("%-11s", name))+" ", p.Paint(s, value))
	}
}

// texts prints the long texts of a task or a list.
func (p Printer) texts(texts engine.Texts) {
	heading := func(name string) {
		p.Line("")
		p.Markdown("## "+name, "")
	}
	entries := func(name string, entries []engine.Entry) {
		if len(entries) > 0 {
			heading(name)
		}
		for _, entry := range entries {
			p.Line("")
			if byline := strings.TrimSpace(strings.Join([]string{LocalTime(entry.Time), entry.Author, entry.ID, prefixed("on ", entry.Branch)}, "  ")); byline != "" {
				p.Line(p.Paint(term.Dim, byline))
			}
			p.Markdown(entry.Text, "  ")
		}
	}
	if texts.Spec != "" {
		p.Line("")
		p.Markdown(mdfile.NumberBoxes(texts.Spec), "")
	}
	entries("Progress", texts.Progress)
	if texts.Closure != "" {
		heading("Closure")
		p.Line("")
		p.Markdown(texts.Closure, "")
	}
	entries("Comments", texts.Comments)
}

func LocalTime(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.Local().Format("2006-01-02 15:04")
}
