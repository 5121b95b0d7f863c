package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"gittasks/cli/term"
	"gittasks/internal/engine"
	"gittasks/internal/ops/documents"
	"gittasks/internal/parallel"
	"gittasks/internal/query"
	"gittasks/internal/task"
)

func StatusStyle(status task.Status) term.Style {
	switch status {
	case task.InProgress:
		return term.Yellow
	case task.Review:
		return term.Magenta
	case task.Blocked, task.Failed:
		return term.Red
	case task.Completed:
		return term.Green
	case task.Deferred, task.Cancelled:
		return term.Dim
	case task.Pending:
	}
	return term.Plain
}

func priorityStyle(priority task.Priority) term.Style {
	switch priority {
	case task.Critical:
		return term.Red
	case task.High:
		return term.Yellow
	case task.Medium, task.Low:
	}
	return term.Dim
}

// tagCells gives each task's tag if they have several, and else empty cells.
func tagCells(tasks []engine.Task) []term.Cell {
	cells := make([]term.Cell, len(tasks))
	if slices.ContainsFunc(tasks, func(t engine.Task) bool { return t.Tag != tasks[0].Tag }) {
		for i, t := range tasks {
			cells[i] = term.Blue.Cell(t.Tag)
		}
	}
	return cells
}

// ageCell says how long ago a task last changed, if that is known.
func ageCell(t engine.Task) term.Cell {
	if t.Changed == nil {
		return term.Cell{}
	}
	return term.Dim.Cell(query.Age(*t.Changed, time.Now()))
}

func remarksCell(t engine.Task) term.Cell {
	if t.Overdue {
		return term.Red.Cell(remarks(t))
	}
	return term.Dim.Cell(remarks(t))
}

// Tasks prints a line for each task.
func (p Printer) Tasks(tasks []engine.Task) {
	rows, tags := make([][]term.Cell, len(tasks)), tagCells(tasks)
	parallel.Ranges(len(tasks), func(from, to int) {
		for i := from; i < to; i++ {
			t := &tasks[i]
			rows[i] = []term.Cell{
				term.Cyan.Cell(t.ID), tags[i], StatusStyle(t.Status).Cell(string(t.Status)), priorityStyle(t.Priority).Cell(string(t.Priority)),
				ageCell(*t), term.Plain.Cell(t.Title), remarksCell(*t),
			}
		}
	})
	p.Table(rows, 5)
}

func (p Printer) Task(t engine.Task) { p.Tasks([]engine.Task{t}) }

// Brief prints only the line of a task that a command has just changed.
func (p Printer) Brief(d engine.Detail) { p.Task(d.Task) }

func (p Printer) BriefDocument(d documents.Document) {
	if d.Task != nil {
		p.Brief(*d.Task)
	}
	if d.List != nil {
		p.Tag(*d.List)
	}
}

// remarks is what else is worth knowing about a task at a glance. A terminal cuts
// it short, so what calls for action comes first.
func remarks(t engine.Task) string {
	var parts []string
	if t.Branch != "" {
		parts = append(parts, "on "+t.Branch)
	}
	if t.Overdue {
		parts = append(parts, "overdue since "+t.Due)
	}
	if t.Rejection != nil {
		parts = append(parts, "rejected: "+term.Truncate(engine.OneLine(t.Rejection.Text), 100))
	}
	if t.Until != "" {
		parts = append(parts, "until "+t.Until)
	}
	if t.Reason != "" && (t.Status == task.Blocked || t.Status == task.Failed || t.Status == task.Deferred) {
		parts = append(parts, term.Truncate(engine.OneLine(string(t.Reason)), 100))
	}
	switch {
	case t.Claim != nil:
		parts = append(parts, t.Claim.Summary())
	case t.Subtasks != nil:
		parts = append(parts, fmt.Sprintf("%d/%d subtasks", t.Subtasks.Finished, t.Subtasks.Total))
	case t.WaitingFor != "":
		parts = append(parts, "waits for "+t.WaitingFor)
	}
	if t.Assignee != "" {
		parts = append(parts, "@"+strings.TrimPrefix(string(t.Assignee), "@"))
	}
	if len(t.Labels) > 0 {
		parts = append(parts, "#"+strings.Join(t.Labels, " #"))
	}
	if t.Due != "" && !t.Overdue {
		parts = append(parts, "due "+t.Due)
	}
	return strings.Join(parts, "  ")
}

// Tree prints rows that are in tree order, with a bar for each parent.
func (p Printer) Tree(tasks []engine.Task) {
	rows, tags := make([][]term.Cell, len(tasks)), tagCells(tasks)
	// Walking upwards shows whether each level has a later sibling to draw a line to.
	var continues []bool
	for i := len(tasks) - 1; i >= 0; i-- {
		t := tasks[i]
		t.Depth = min(t.Depth, task.MaxDepth) // hand edits can nest without end
		for len(continues) <= t.Depth {
			continues = append(continues, false)
		}
		continues = continues[:t.Depth+1]
		var branches strings.Builder
		for level := 1; level <= t.Depth; level++ {
			joints := map[bool]string{true: "│  ", false: "   "}
			if level == t.Depth {
				joints = map[bool]string{true: "├─ ", false: "└─ "}
			}
			branches.WriteString(joints[continues[level]])
		}
		continues[t.Depth] = true
		progress := ""
		if t.Subtasks != nil {
			progress = fmt.Sprintf("%s %d/%d", term.Bar(t.Subtasks.Finished, t.Subtasks.Total, 10), t.Subtasks.Finished, t.Subtasks.Total)
			t.Subtasks, t.WaitingFor = nil, ""
		}
		rows[i] = []term.Cell{
			term.Cyan.Cell(t.ID), tags[i], StatusStyle(t.Status).Cell(string(t.Status)), ageCell(t),
			term.Plain.Cell(branches.String() + t.Title), term.Green.Cell(progress), remarksCell(t),
		}
	}
	p.Table(rows, 4)
}

// StatusCounts gives, for example, "2 pending, 1 completed".
func StatusCounts(counts map[task.Status]int) string {
	var parts []string
	for _, status := range task.Statuses() {
		if n := counts[status]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", status))
		}
	}
	return strings.Join(parts, ", ")
}
