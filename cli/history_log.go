package cli

import (
	"context"
	"fmt"
	"strings"

	"gittasks/cli/render"
	"gittasks/cli/term"

	"github.com/spf13/cobra"

	"gittasks/internal/ops/history"
)

// How much of one commit the log shows without --full.
const logChanges, logLines = 20, 6

func (a *app) logCommand() *cobra.Command {
	var req history.LogRequest
	c := a.command("log [ID]", "Show who changed what, field by field", &req.Task).help(
		"Shows the history of the current list, or of one task through moves and deletion, the newest first.\n"+
			"Hand edits and squashed commits appear under their author, and so do code commits whose message names a task.",
		"log", "log k3f9", "log --agent claude --all-branches")
	c.flag(&req.Agent, "agent", "only what `NAME` did: an agent, its owner or a commit's author")
	c.flag(&req.AllTags, "all-tags", "every list on the branch")
	c.flag(&req.AllBranches, "all-branches", "the commits of every local branch")
	return a.showsLog(c, &req)
}

func (a *app) agentLogCommand() *cobra.Command {
	req := history.LogRequest{AllTags: true, AllBranches: true}
	return a.showsLog(a.command("log NAME", "Show what an agent did, in every list and on every local branch", &req.Agent), &req)
}

// showsLog finishes a command that pages through the log.
func (a *app) showsLog(c *command, req *history.LogRequest) *cobra.Command {
	var full bool
	req.Limit = 30
	c.flag(&req.Limit, "limit,n", "show at most `N` commits; 0 shows all")
	c.flag(&req.Cursor, "cursor", "continue after `COMMIT`")
	c.flag(&full, "full", "cut neither long texts nor large commits short (--json never does)")
	return c.does(func(ctx context.Context) error {
		layout := render.ChangeLayout{Indent: "  "}
		if !full && !a.json {
			req.MaxChanges, layout.MostLines = logChanges, logLines
		}
		reply, err := history.LogOp.Call(ctx, a.engine(), *req)
		if layout.Tag = reply.Tag; reply.NextCursor != "" && !a.json {
			reply.NextSteps = append(reply.NextSteps, fmt.Sprintf("There is more: add --cursor %.12s, or --limit 0.", reply.NextCursor))
		}
		return answer(a, reply, err, func(entries []history.LogEntry) {
			if len(entries) == 0 {
				a.out.Line("No commit matches.")
			}
			for _, entry := range entries {
				a.printLogEntry(entry, layout)
			}
		})
	})
}

func (a *app) printLogEntry(entry history.LogEntry, layout render.ChangeLayout) {
	who, what := entry.By(), string(entry.Action)
	if entry.Owner != "" {
		who += " for " + string(entry.Owner)
	}
	if what == "" {
		what = entry.Subject
	}
	if entry.Branch != "" {
		who += " on " + term.SafeLine(entry.Branch)
	}
	if entry.UndoneBy != "" {
		what += " (undone by " + short(entry.UndoneBy) + ")"
	}
	a.out.Linef("%s %s %s: %s", a.out.Paint(term.Yellow, short(entry.Commit)), a.out.Paint(term.Dim, entry.Time.Local().Format("2006-01-02 15:04")),
		a.out.Paint(term.Magenta, who), term.SafeLine(what))
	a.out.ChangesAs(entry.Changes, layout)
	if entry.MoreChanges > 0 {
		a.out.Line(a.out.Paint(term.Dim, fmt.Sprintf("  … and %d more; --full shows them", entry.MoreChanges)))
	}
	if entry.OtherChanges > 0 {
		a.out.Line(a.out.Paint(term.Dim, fmt.Sprintf("  … and %d more outside this log, in the same commit", entry.OtherChanges)))
	}
	if len(entry.Linked) > 0 {
		a.out.Linef("  %s %s", a.out.Paint(term.Bold, "mentions"), a.out.Paint(term.Cyan, strings.Join(entry.Linked, ", ")))
	}
}
