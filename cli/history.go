package cli

import (
	"context"

	"gittasks/cli/render"
	"gittasks/cli/term"

	"github.com/spf13/cobra"

	"gittasks/internal/fault"
	"gittasks/internal/ops/history"
)

func (a *app) diffCommand() *cobra.Command {
	var req history.DiffRequest
	format := "text"
	c := a.command("diff [RANGE]", "Say what a range of commits did to tasks", &req.Range).help(
		"By default, the range is what this branch has committed since it parted from the default branch.\n"+
			"A..B is what B did since it parted from A, A alone is A..HEAD, and C^! is one commit.",
		"diff", "diff HEAD~5", "diff origin/main...feature --format markdown")
	return c.flag(&format, "format", "`FORMAT`: text, or markdown for a pull request").does(func(ctx context.Context) error {
		if format != "text" && format != "markdown" {
			return fault.New(fault.Usage, "%q is not a format", format).Remedy("Use text or markdown.")
		}
		reply, err := history.DiffOp.Call(ctx, a.engine(), req)
		return answer(a, reply, err, func(c history.Comparison) {
			if format == "markdown" {
				a.out.Line(render.MarkdownDiff(c, reply.Tag))
				return
			}
			if a.out.ChangesAs(c.Changes, render.ChangeLayout{Tag: reply.Tag}); len(c.Changes) > 0 {
				a.out.Line("")
			}
			a.out.Linef("%s since %s.", render.Summarize(c.Changes), term.SafeLine(c.Base))
		})
	})
}

// undoneShown is how many changes undo lists. Undoing an import may make thousands.
const undoneShown = 20

func (a *app) undoCommand() *cobra.Command {
	var req history.UndoRequest
	c := a.command("undo [COMMIT]", "Take back your latest change, or a commit's", &req.Commit).help(
		"Commits the inverse, under .tasks/ only, and refuses if the same fields have changed since.\n"+
			"Repeat it to go further back. To redo, name the undo's commit.",
		"undo", "undo 3f2a9c1")
	c.flag(&req.Force, "force", "override another's claim")
	return c.flag(&a.dryRun, "dry-run", "show what would change, and write nothing").does(func(ctx context.Context) error {
		reply, err := history.UndoOp.Call(ctx, a.engine(), req)
		reply.Changes = nil // The data has them.
		return answer(a, reply, err, func(undone history.Undone) {
			a.out.Linef("%s %s %s", either(a.dryRun, "Would undo", "Undid"), a.out.Paint(term.Yellow, short(undone.Commit)), term.SafeLine(undone.Subject))
			shown := undone.Changes
			if len(shown) > undoneShown && !a.dryRun {
				shown = shown[:undoneShown]
			}
			a.out.ChangesAs(shown, render.ChangeLayout{Indent: "  ", Tag: reply.Tag, MostLines: logLines})
			if more := len(undone.Changes) - len(shown); more > 0 {
				a.out.Linef("  … and %d more", more)
			}
		})
	})
}

func (a *app) tidyCommand() *cobra.Command {
	c := a.command("tidy", "Fold this branch's unpushed task commits into one").help(
		"The folded commit goes beneath the branch's code commits, so that git commit --amend finds code on top.\n" +
			"Commits that a remote, another branch or a git tag holds are left alone. No file changes.")
	return callsBare(c.flag(&a.dryRun, "dry-run", "count the commits, and rewrite nothing"), history.Tidy, func(tidied history.Tidied) {
		if tidied.Folded == 0 {
			a.out.Line("Nothing to tidy.")
			return
		}
		a.out.Linef("%s task commits: %d. Code commits on top: %d.", either(a.dryRun, "Would fold", "Folded"), tidied.Folded, tidied.Kept)
		if !a.dryRun {
			a.out.Linef("The old tip was %s.", short(string(tidied.OldTip)))
		}
	})
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}
