package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"gittasks/cli/board"
	"gittasks/cli/term"
	"gittasks/internal/fault"
	"gittasks/internal/warm"
)

func (a *app) boardCommand() *cobra.Command {
	o := board.Options{Printer: a.out.Printer}
	c := a.command("board", "Open a live board in the terminal, with the inbox").
		help("It follows every change, in any worktree. Press ? for the keys.\n\n"+queryHelp, "board", "board --where 'label:auth sort:priority'").
		whereFlag(&o.Where, "start with a `QUERY`").flag(&o.Inbox, "inbox", "start in the inbox")
	return c.does(func(ctx context.Context) error {
		if a.json || !a.out.Terminal || !term.IsTerminal(os.Stdin) || a.getenv("TERM") == "dumb" || a.engine().Caller.Agent {
			return fault.New(fault.Usage, "the board needs a person at a terminal").Remedy("For text or JSON, use `git tasks list` or `git tasks inbox`.")
		}
		defer a.pushInBackground()()
		ctx, release := warm.With(ctx)
		defer release()
		o.Engine, o.QueryHelp = a.engine(), queryHelp
		o.Engine.Pusher = a.pusher
		return board.Run(ctx, o)
	})
}
