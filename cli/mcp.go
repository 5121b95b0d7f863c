package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"gittasks/internal/warm"
	"gittasks/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	var toolsets []string
	c := a.command("mcp", "Serve the Model Context Protocol on stdin and stdout").help("An agent's host starts this command. `git tasks setup HOST` registers it.")
	return c.toolsFlag(&toolsets).does(func(ctx context.Context) error {
		a.json = false // stdout belongs to the protocol
		// Answering a host that has gone must not kill the process while another call commits.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		defer a.pushInBackground()()
		ctx, release := warm.With(ctx)
		defer release()
		return mcp.ServeStdio(ctx, a.mcpOptions(toolsets), a.in, os.Stdout)
	})
}

func (c *command) toolsFlag(toolsets *[]string) *command {
	*toolsets = []string{"core"}
	return c.flag(toolsets, "tools", "the `TOOLSETS` to offer: core, manage, plan, design, todo, or all")
}

func (a *app) mcpOptions(toolsets []string) mcp.Options {
	return mcp.Options{Dir: a.dir, Tag: a.tag, Toolsets: toolsets, Version: buildInfo().Version, Getenv: a.getenv, Pusher: a.pusher}
}
