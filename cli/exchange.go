package cli

import (
	"context"
	"fmt"
	"strings"

	"gittasks/cli/render"
	"gittasks/cli/term"

	"github.com/spf13/cobra"

	"gittasks/internal/engine"
	"gittasks/internal/exchange"
	"gittasks/internal/exchange/export"
	"gittasks/internal/exchange/source"
	"gittasks/internal/ops/tasks"
	"gittasks/internal/task"
)

func (a *app) importCommand() *cobra.Command {
	var path string
	var options source.Options
	c := a.command("import PATH", "Bring in tasks from another tool, a checklist, CSV or an export", &path).help(
		"PATH is a project that uses Task Master, Backlog.md, beads, spec-kit, Kiro or OpenSpec, or that tool's file or folder.\n"+
			"It may also be a markdown checklist, CSV, GitHub's issues as JSON, Taskwarrior's export, our own export, or - for stdin.\n\n"+
			"An import is one commit. Tasks that an earlier import brought in are skipped, so it is safe to repeat.",
		"import . --dry-run", "import TODO.md", "import ../shop --source shop", "import plan.csv --map title=Aufgabe --map completed=Erledigt")
	c.flag(&options.Name, "source", "a `NAME` for this project, which keeps its IDs apart from another's")
	c.flag(&options.SameProject, "same-project", "take it for the project imported before, though its tasks differ")
	c.Flags().StringArrayVar(&options.Map, "map", nil, "read a CSV column as `FIELD=COLUMN`, or a status as STATUS=WORD; repeatable")
	c.flag(&options.Dates, "dates", "the `ORDER` of a CSV date such as 01/02/2026: dmy or mdy").choices("dates", "dmy", "mdy")
	return c.flag(&a.dryRun, "dry-run", "only report what would be imported").does(func(ctx context.Context) (err error) {
		limitMemory()
		progress, erase := a.importProgress()
		options.Dir, options.Now = a.workingDir(), a.engine().Now()
		var src *source.Source
		var reply engine.Reply[exchange.Imported]
		if path == "-" {
			a.interruptible(func() { src, err = source.ReadFrom(a.in, source.Stdin, options) })
		} else {
			src, err = source.Read(a.path(path), options, progress)
		}
		if err == nil {
			reply, err = exchange.ImportTasks(ctx, a.engine(), src, progress)
		}
		erase()
		return answer(a, reply, err, a.printImport)
	})
}

// importProgress draws a bar on a terminal's stderr, and nothing elsewhere.
func (a *app) importProgress() (draw source.Progress, erase func()) {
	if !a.err.Animates() || a.json {
		return nil, func() {}
	}
	waiting := a.err.NewSpinner()
	return func(stage string, done, total int) {
		if done%max(total/100, 1) == 0 {
			waiting.Show(fmt.Sprintf("%-10s %s %d/%d", stage, term.Bar(done, total, 24), done, total))
		}
	}, waiting.Stop
}

func (a *app) printImport(r exchange.Imported) {
	verb := either(r.DryRun, "Would import", "Imported")
	a.out.Line(a.out.Paint(term.Bold, fmt.Sprintf("%s %s from %s", verb, engine.Count(r.Imported, "task"), r.From.Title())) + " " + a.out.Paint(term.Dim, "("+r.Path+")"))

	var lists []string
	for _, list := range r.Lists {
		lists = append(lists, fmt.Sprintf("%d in %s", list.Imported, list.Tag))
	}
	for _, row := range []struct {
		label, text string
		count       int
	}{
		{"tags", strings.Join(lists, ", "), len(lists)},
		{"statuses", render.StatusCounts(r.Statuses), len(r.Statuses)},
		{"subtasks", fmt.Sprint(r.Subtasks, " of them"), r.Subtasks},
		{"comments", fmt.Sprint(r.Comments), r.Comments},
		{"skipped", fmt.Sprint(r.Skipped, ", already here or deleted since"), r.Skipped},
		{"finished", fmt.Sprint(r.Finished, " of those, ticked since the last import"), r.Finished},
	} {
		if row.count > 0 {
			a.out.Linef("  %s  %s", a.out.Paint(term.Dim, fmt.Sprintf("%-8s", row.label)), term.SafeLine(row.text))
		}
	}

	repairs := make([]string, len(r.Repairs))
	for i, repair := range r.Repairs {
		repairs[i] = repair.Message
	}
	a.printImportNotes(fmt.Sprintf("Repairs (%d)", len(repairs)), repairs)
	a.printImportNotes("Left behind", r.LeftBehind)
}

func (a *app) printImportNotes(heading string, notes []string) {
	if len(notes) > 0 {
		a.out.Line("\n" + a.out.Paint(term.Bold, heading))
	}
	for _, note := range notes {
		a.out.Line("  " + term.SafeLine(note))
	}
}

func (a *app) exportCommand() *cobra.Command {
	var q tasks.Query
	name, formats := string(export.JSON), task.Names(export.Formats())
	c := a.command("export", "Write tasks to stdout as JSON, CSV, markdown, Mermaid or a Task Master file").help(
		"The json and taskmaster formats take finished tasks and every list, unless --status or --tag narrows them.\n"+
			"The others hold what `git tasks list` shows. `git tasks import` restores the json format without loss.",
		"export > tasks.json", "export --format csv --all --label api > api.csv")
	c.flag(&name, "format", "the `FORMAT`: "+strings.Join(formats, ", ")).choices("format", formats...)
	return c.filterFlags(&q).branchesFlag(&q).does(func(ctx context.Context) error {
		format, err := export.ParseFormat(name)
		if err != nil {
			return err
		}
		reply, err := export.Tasks(ctx, a.engine(), format, q)
		err = answer(a, reply, err, func(e export.Exported) {
			if e.Text != "" {
				a.out.Line(strings.TrimSuffix(e.Text, "\n"))
			}
		})
		if err == nil && len(reply.Data.LeftOut) > 0 {
			return exitCode(1) // What could be held is written all the same, since the shell has already emptied the last backup.
		}
		return err
	})
}
