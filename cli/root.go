// Package cli is the command line: cobra commands and terminal rendering. A
// command parses its arguments, calls one use case, and renders the reply.
//
// It wires the program together, so it may import any other package.
package cli

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"gittasks/cli/render"
	"gittasks/cli/term"
	"gittasks/cli/usage"

	"github.com/spf13/cobra"

	"gittasks/internal/conversation"
	"gittasks/internal/engine"
)

// app is what every command shares: the streams and the global flags.
type app struct {
	in     io.Reader
	out    render.Printer
	err    *term.Printer
	getenv func(string) string

	dir, tag, at  string
	json, verbose bool
	allowSecret   bool
	dryRun        bool // only some commands have the flag

	pusher *engine.Pusher // set by the commands that serve

	// running is set once the arguments are accepted. An error before that is wrong usage.
	running bool
}

// Main runs one command on the process's standard streams, and returns its exit code.
func Main(args []string) int {
	delayFirstCollection()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// The first signal asks for a clean stop, and a second one ends the process.
	context.AfterFunc(ctx, stop)

	a := &app{in: os.Stdin, out: render.Printer{Printer: term.New(os.Stdout, os.Getenv)}, err: term.New(os.Stderr, os.Getenv), getenv: os.Getenv}
	root := a.root(args...)
	root.SetArgs(markText(root, args))
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		a.completeFlags(root)
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.running {
		flags, _ := cutAt(args, "--")
		a.json = a.json || slices.Contains(flags, "--json")
		_, text := cmd.Annotations[takesText]
		err = usage.Explain(cmd, err, text)
	}
	return a.exit(err)
}

// Commands gives the tree of commands, to describe and not to run. Main runs them.
func Commands() *cobra.Command { return new(app).root() }

func cutAt(args []string, separator string) (before, after []string) {
	if i := slices.Index(args, separator); i >= 0 {
		return args[:i], args[i+1:]
	}
	return args, nil
}

// root gives the tree of commands. If the arguments begin with the name of one, those after it are left out.
func (a *app) root(args ...string) *cobra.Command {
	root := &cobra.Command{
		Use:         "git-tasks",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "git tasks"},
		Short:       "Keep tasks in your git repository, for people and coding agents",
		Long: "Tasks are markdown files in .tasks/, tags are branches, and every change is a commit.\n\n" +
			"Use -h for help with any command: git turns `git tasks --help` into a man page look-up.",
		Example:            "  git tasks add \"Write the login form\"\n  git tasks next --claim\n  git tasks done k3f9 --note \"Signs in, with tests\"",
		SilenceErrors:      true,
		SilenceUsage:       true,
		DisableAutoGenTag:  true,
		DisableSuggestions: true,
		CompletionOptions:  cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if a.verbose || a.getenv("GIT_TASKS_DEBUG") != "" {
				slog.SetLogLoggerLevel(slog.LevelDebug)
			}
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			a.running = err == nil
			return err
		},
	}
	version := root.Flags().Bool("version", false, "report this build")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if *version {
			return a.versionCommand().RunE(cmd, nil)
		}
		return cmd.Help()
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&a.dir, "directory", "C", "", "run as if started in `DIR`")
	flags.StringVar(&a.tag, "tag", "", "act on the tag `NAME` instead of the current one")
	flags.StringVar(&a.at, "at", "", "read the tasks as they were at `REV`")
	flags.BoolVar(&a.json, "json", false, "reply with one JSON envelope on stdout")
	flags.BoolVar(&a.allowSecret, "allow-secret", false, "commit text even though it looks like a key or a token")
	flags.BoolVar(&a.verbose, "verbose", false, "trace operations and git commands on stderr")
	_ = root.RegisterFlagCompletionFunc("tag", a.completeTags) // fails only for a flag that does not exist

	for _, group := range a.groups() {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, build := range group.commands {
			command := build()
			command.GroupID = group.title
			root.AddCommand(command)
			// Building the rest would take a twentieth of a small read's time.
			if len(args) > 0 && args[0] == command.Name() {
				return root
			}
		}
	}
	return root
}

// group is a heading in the help, and a function that builds each of its commands.
type group struct {
	title    string
	commands []func() *cobra.Command
}

func (a *app) groups() []group {
	type build = func() *cobra.Command
	return []group{
		{"Read tasks:", []build{a.listCommand, a.treeCommand, a.showCommand, a.nextCommand, a.searchCommand}},
		{"Change tasks:", []build{
			a.addCommand, a.startCommand, a.progressCommand, a.doneCommand, a.statusCommand, a.deferCommand, a.releaseCommand,
			a.commentCommand, a.editCommand, a.depCommand, a.moveCommand, a.rmCommand,
		}},
		{"Review and questions:", []build{a.submitCommand, a.approveCommand, a.rejectCommand, a.askCommand, a.answerCommand}},
		{"Oversee:", []build{a.inboxCommand, a.standupCommand, a.boardCommand}},
		{"Branches and history:", []build{
			a.syncCommand, a.tagCommand, a.logCommand, a.diffCommand, a.undoCommand, a.tidyCommand, a.rescueCommand, a.checkCommand,
		}},
		{"Agents:", []build{
			a.mcpCommand, a.serveCommand, a.setupCommand, a.doctorCommand, a.primeCommand, a.agentCommand, a.planCommand, a.modelsCommand, a.designCommand, a.runCommand,
		}},
		{"Set up, move in and out:", []build{
			a.initCommand, a.shareCommand, a.hooksCommand, a.importCommand, a.exportCommand, a.issuesCommand, a.demoCommand, a.completionCommand, a.versionCommand,
		}},
	}
}

// parent is a command that only holds others. Unlike cobra's own, it takes an
// unknown subcommand for wrong usage.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(children...)
	return cmd
}

// engine gives the use cases, as the flags and the environment aim them.
func (a *app) engine() engine.Engine {
	t := engine.FromEnvironment(a.getenv)
	t.Dir, t.At, t.Caller.AllowsSecrets = a.workingDir(), a.at, a.allowSecret
	t.DryRun, t.FollowClaims = a.dryRun, true
	shell := conversation.Shell(a.getenv, term.IsTerminal(os.Stdin))
	t.Caller.Origin, t.Caller.Agent = shell, t.Caller.Agent || shell.Marked()
	if a.tag != "" {
		t.Tag = a.tag
	}
	return t
}

func (a *app) workingDir() string {
	if a.dir == "" {
		return "."
	}
	return a.dir
}
