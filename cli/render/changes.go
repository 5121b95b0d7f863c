package render

import (
	"fmt"
	"strings"

	"gittasks/cli/term"
	"gittasks/internal/engine"
	"gittasks/internal/task"
)

// Changes prints what was done to tasks, field by field.
func (p Printer) Changes(changes []engine.Change) { p.ChangesAs(changes, ChangeLayout{}) }

type ChangeLayout struct {
	Indent    string
	Tag       string // a change in any other list names its own
	MostLines int    // of one long text; 0 is all
}

func (p Printer) ChangesAs(changes []engine.Change, layout ChangeLayout) {
	for _, change := range changes {
		change = change.ForPeople()
		heading := p.Paint(term.Bold, string(change.Kind)) + " " + strings.TrimSpace(p.Paint(term.Cyan, change.ID)+" "+term.SafeLine(change.Title))
		if layout.Tag != "" && change.ID != "" && change.Tag != layout.Tag {
			heading += p.Paint(term.Dim, " (in "+change.Tag+")")
		}
		p.Line(layout.Indent + heading)
		for _, field := range change.Fields {
			p.field(field, layout)
		}
	}
}

func (p Printer) field(field task.FieldChange, layout ChangeLayout) {
	label := layout.Indent + "  " + field.Field + ":"
	if field.Short() {
		p.Line(label + " " + describeValues(field,
			func(old string) string { return p.Paint(term.Red, old) }, func(new string) string { return p.Paint(term.Green, new) }))
		return
	}
	p.Line(label)
	for _, line := range field.Lines(layout.MostLines) {
		colour := map[byte]term.Style{'-': term.Red, '+': term.Green, ' ': term.Dim}[line[0]]
		p.Line(layout.Indent + "    " + p.Paint(colour, strings.TrimRight(line, " ")))
	}
}

func describeValues(field task.FieldChange, old, new func(string) string) string {
	switch {
	case field.Old == "":
		return new(field.New)
	case field.New == "":
		return old(field.Old) + " (removed)"
	}
	return old(field.Old) + " → " + new(field.New)
}

// Summarize counts changes by kind.
func Summarize(changes []engine.Change) string {
	counts := map[engine.ChangeKind]int{}
	for _, change := range changes {
		counts[change.Kind]++
	}
	var parts []string
	for _, kind := range []engine.ChangeKind{engine.Added, engine.Changed, engine.Moved, engine.Restored, engine.Deleted} {
		if counts[kind] > 0 {
			parts = append(parts, fmt.Sprint(counts[kind], " ", kind))
		}
	}
	if parts == nil {
		return "No task changed"
	}
	return strings.Join(parts, ", ")
}
