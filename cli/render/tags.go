package render

import (
	"fmt"
	"strings"

	"gittasks/cli/term"
	"gittasks/internal/engine"
	"gittasks/internal/ops/lists"
	"gittasks/internal/task"
)

// Tag prints the line of a tag that a command has just changed.
func (p Printer) Tag(d lists.TagDetail) { p.Tags([]lists.Tag{d.Tag}) }

// Tags prints a line for each tag, with a star on the current one.
func (p Printer) Tags(tags []lists.Tag) {
	rows := make([][]term.Cell, len(tags))
	for i, tag := range tags {
		marker, counts := "", tag.Counts
		if tag.Current {
			marker = "*"
		}
		var state []string
		if tag.Status != task.ListActive {
			state = append(state, string(tag.Status))
		}
		if started := counts.Statuses[task.InProgress]; started > 0 {
			state = append(state, fmt.Sprint(started, " in progress"))
		}
		if unmerged := counts.Unmerged(); unmerged > 0 {
			state = append(state, fmt.Sprint(unmerged, " awaiting merge"))
		}
		if counts.Ready > 0 {
			state = append(state, fmt.Sprint(counts.Ready, " ready"))
		}
		rows[i] = []term.Cell{
			term.Green.Cell(marker), term.Blue.Cell(tag.Name), term.Dim.Cell(tagKind(tag)), term.Green.Cell(completion(counts.Tally)),
			term.Plain.Cell(strings.Join(state, ", ")), term.Dim.Cell(tag.Description),
		}
	}
	p.Table(rows, 5)
}

func tagKind(tag lists.Tag) string {
	switch ownBranch := string(tag.Branch) == tag.Name; {
	case ownBranch && tag.List != "":
		return "branch, own list"
	case ownBranch:
		return "branch"
	case tag.List == "":
		return "root list"
	}
	return "list"
}

func completion(t engine.Tally) string {
	return fmt.Sprintf("%s %d/%d", term.Bar(t.Finished, t.Total, 10), t.Finished, t.Total)
}

func (p Printer) TagDetail(d lists.TagDetail) {
	heading := p.Paint(term.Blue, d.Name)
	if d.Title != d.Name {
		heading += "  " + p.Paint(term.Bold, d.Title)
	}
	p.Line(heading)
	p.Line("")
	p.fact("description", term.Plain, d.Description)
	p.fact("status", term.Plain, string(d.Status))
	p.fact("finished", term.Green, completion(d.Counts.Tally))
	p.fact("tasks", term.Plain, StatusCounts(d.Counts.Statuses))
	p.fact("ready", term.Plain, fmt.Sprint(d.Counts.Ready))
	p.fact("branch", term.Plain, string(d.Branch))
	p.fact("current on", term.Plain, strings.Join(d.Branches, ", "))
	p.fact("created", term.Plain, LocalTime(d.Created))
	p.fact("file", term.Plain, d.Path)
	p.texts(d.Texts)
}
