// Package exchange imports tasks. Its subpackage export writes them out.
//
// An import has two steps. Package source understands the files, which is slow
// and needs no lock. Plan fits the result to the tasks that exist, and may be
// repeated after a lost race. ImportTasks commits what it plans.
package exchange

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"gittasks/internal/engine"
	"gittasks/internal/exchange/moved"
	"gittasks/internal/exchange/source"
	"gittasks/internal/task"
)

// Imported is what an import added or, in a dry run, would add.
type Imported struct {
	Report
	DryRun bool `json:"dry_run"`
}

// ImportTasks adds the tasks of a source that the store has never held, as one
// commit. They pass the same rules as any new task, but are not claimed.
func ImportTasks(ctx context.Context, e engine.Engine, src *source.Source, progress source.Progress) (engine.Reply[Imported], error) {
	reply, err := engine.Update(ctx, e, func(tx *engine.Tx) (Imported, error) {
		target, err := importTarget(tx)
		if err != nil {
			return Imported{}, err
		}
		files, report, err := Plan(src, target, progress)
		if err != nil {
			return Imported{}, err
		}
		for i, list := range report.Lists {
			if err := tx.CheckListOpen(list.Name); err != nil && list.Imported > 0 {
				return Imported{}, err
			}
			report.Lists[i].Tag = tx.Tag.NameOf(list.Name)
		}
		tx.Action = engine.Action{Kind: engine.Import}
		verbatim := map[string][]byte{}
		for i, file := range files {
			if err := ctx.Err(); err != nil {
				return Imported{}, err
			}
			progress.Report("Writing", i, len(files))
			switch {
			case file.Verbatim:
				verbatim[file.Path] = file.Data
			case task.Locate(file.Path).Kind == task.TaskFile:
				err = tx.SaveOneOfMany(file.Path, file.Data)
			default:
				err = tx.WriteFile(file.Path, file.Data)
			}
			if err != nil {
				return Imported{}, err
			}
		}
		staged, err := tx.Store.WithVerbatim(tx.Ctx, verbatim)
		if err != nil {
			return Imported{}, err
		}
		if tx.Store = staged; len(files) > 0 {
			err = tx.EnsureStore("", "")
		}
		if err == nil {
			err = tx.ApplyRules()
		}
		tx.Store = tx.Store.WithoutGraph() // The commit has no use for it, and needs the memory.
		what := engine.Count(report.Imported, "task")
		if report.Finished > 0 {
			what += " and " + engine.Count(report.Finished, "tick")
		}
		tx.Describe(engine.ImportAction, what+" from "+src.Tool.Title())
		if ids := report.FinishedThere; len(ids) > 0 {
			tx.Warn("the source has finished %s that the import left open here: %s", engine.Count(len(ids), "task"), task.Few(ids))
		}
		warnOfSecrets(tx, report)
		for _, move := range report.Moved {
			tx.Advise("%s has the boxes of %s, which is gone, so it counts as the same checklist. If it is another, run `git tasks undo`, and import it with --source NAME.",
				cmp.Or(move.To, source.Stdin), cmp.Or(move.From, source.Stdin))
		}
		if warnOfDifferences(tx, report); report.Deleted > 0 {
			tx.Advise("%s had been deleted here. To get deleted tasks back, find the commit that removed them with `git tasks log`, and run `git tasks undo COMMIT`.",
				engine.Count(report.Deleted, "skipped task"))
		}
		return Imported{Report: report, DryRun: e.DryRun}, err
	})
	reply.Changes = nil // the report says it in brief
	return reply, err
}

func importTarget(tx *engine.Tx) (Target, error) {
	trunk, err := tx.Repo.DefaultBranch(tx.Ctx)
	if err != nil {
		return Target{}, err
	}
	deleted, err := tx.Store.Paths(tx.Ctx, task.DeletedDir)
	if err != nil {
		return Target{}, err
	}
	moves, err := tx.Store.Paths(tx.Ctx, moved.Dir)
	lists := map[string]string{}
	for _, name := range tx.Store.Lists() {
		lists[task.Fold(name)] = name
	}
	return Target{
		Graph: tx.Store.Graph(),
		List:  tx.Tag.List,
		ListFor: func(name string) (string, bool) {
			if stored, exists := lists[task.Fold(name)]; exists {
				return stored, true
			}
			return name, task.CheckListName(name) == nil && !strings.EqualFold(name, trunk)
		},
		Deleted:       deleted,
		Moves:         moves,
		AllowsSecrets: tx.Caller.AllowsSecrets && !tx.Caller.Agent,
		ReadmePath:    tx.Store.ReadmePath,
		Read: func(file string) ([]byte, bool) {
			data, err := tx.Store.Read(tx.Ctx, file)
			return data, data != nil || err != nil // what cannot be read is not to be replaced
		},
	}, err
}

func warnOfSecrets(tx *engine.Tx, report Report) {
	if len(report.Redacted) == 0 {
		return
	}
	tx.Warn("what looks like a key or a token is written as REDACTED in %s; the source still has it", task.Few(report.Redacted))
	if !tx.Caller.Agent {
		tx.Advise("If it is no real secret, import with --allow-secret, after `git tasks undo` if this import was made.")
	}
}

func warnOfDifferences(tx *engine.Tx, report Report) {
	if len(report.Differing) == 0 {
		return
	}
	first := report.Differing[0]
	warning := fmt.Sprintf("%s was skipped, but its title differs: %q there, and %q here (%s)", cmp.Or(first.SourceID, "A task"), first.SourceTitle, first.Title, first.Task)
	if more := len(report.Differing) - 1; more > 0 {
		warning += fmt.Sprintf("; so do the titles of %d more", more)
	}
	if report.From != source.GitTasks && report.Imported == 0 {
		warning += ". If this is another project, import it with --source NAME"
	}
	tx.Warn("%s", warning)
}
