package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/op"
	"gittasks/internal/ops/tasks"
)

// command is a cobra command whose arguments and flags fill an operation's request.
type command struct {
	*cobra.Command
	app *app
	// steps finish the request once cobra has accepted the command line.
	steps []func(args []string) error
}

// Besides *string for one argument and *[]string for several, an argument can go to:
type (
	words       struct{ *string } // all the arguments, joined by spaces, or stdin for -
	textOrStdin struct{ *string } // one argument, or stdin for -
)

// command makes a command, with a target for each placeholder in use. A
// placeholder in brackets, or with an alternative after a |, may be left out.
func (a *app) command(use, short string, targets ...any) *command {
	c := &command{Command: &cobra.Command{Use: use, Short: short}, app: a}
	placeholders := strings.Fields(use)[1:][:len(targets)]
	least, most := 0, len(targets)
	for i, target := range targets {
		if !strings.ContainsAny(placeholders[i], "[|") {
			least++
		}
		switch target.(type) {
		case *[]string, words:
			most = math.MaxInt
		}
		switch target.(type) {
		case words, textOrStdin:
			c.Annotations = map[string]string{takesText: ""}
		}
	}
	c.Args = between(least, most)
	c.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= most {
			return cobra.NoFileCompletions(cmd, args, typed)
		}
		placeholder, _, _ := strings.Cut(placeholders[min(len(args), len(targets)-1)], "|")
		return a.completerFor(strings.Trim(placeholder, "[]."))(cmd, args, typed)
	}
	c.PreRunE = func(_ *cobra.Command, args []string) error {
		for _, step := range c.steps {
			if err := step(args); err != nil {
				return err
			}
		}
		return nil
	}
	return c.then(func(args []string) error { return a.bindArguments(args, targets) })
}

func (a *app) bindArguments(args []string, targets []any) (err error) {
	for i := 0; i < len(targets) && len(args) > 0; i++ {
		taken := 1
		switch target := targets[i].(type) {
		case *string:
			*target = args[0]
		case *[]string:
			taken = len(args) - len(targets[i+1:])
			*target = args[:taken]
		case words:
			*target.string = strings.Join(args, " ")
			err = a.orStdin(target.string)
		case textOrStdin:
			*target.string = args[0]
			err = a.orStdin(target.string)
		}
		args = args[taken:]
	}
	return err
}

// between checks the number of arguments. Unlike cobra's own checks, it shows the form that the command takes.
func between(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		for i := range args { // Cobra passes the same slice on to the command.
			args[i] = strings.TrimPrefix(args[i], notAFlag)
		}
		form := cmd.Parent().CommandPath() + " " + cmd.Use
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing from `%s`", form)
		case len(args) > most:
			return fmt.Errorf("%q is one argument too many for `%s`", args[most], form)
		}
		return nil
	}
}

// noBlanks refuses an empty argument, as from an unset shell variable, where the
// request would take it for the current tag or the next task.
func (c *command) noBlanks() *command {
	c.Args = cobra.MatchAll(c.Args, func(_ *cobra.Command, args []string) error {
		if slices.ContainsFunc(args, tasks.IsBlank) {
			return errors.New("an ID or a name is empty")
		}
		return nil
	})
	return c
}

// help sets the long description, which may be empty, and the examples.
func (c *command) help(long string, examples ...string) *command {
	if c.Long = long; len(examples) > 0 {
		c.Example = "  git tasks " + strings.Join(examples, "\n  git tasks ")
	}
	return c
}

func (c *command) then(step func(args []string) error) *command {
	c.steps = append(c.steps, step)
	return c
}

// flag binds a flag to a field, whose present value is the default. A shorthand follows the name, after a comma.
// One that takes a TEXT, TITLE or QUERY reads stdin for -.
func (c *command) flag(field any, name, usage string) *command {
	name, short, _ := strings.Cut(name, ",")
	switch flags := c.Flags(); field := field.(type) {
	case *string:
		flags.StringVarP(field, name, short, *field, usage)
		if strings.Contains(usage, "`TEXT`") || strings.Contains(usage, "`TITLE`") || strings.Contains(usage, "`QUERY`") {
			c.then(func([]string) error { return c.app.orStdin(field) })
		}
	case *bool:
		flags.BoolVarP(field, name, short, *field, usage)
	case *int:
		flags.IntVarP(field, name, short, *field, usage)
	case *[]string:
		flags.StringSliceVarP(field, name, short, *field, usage)
	case *time.Duration:
		flags.DurationVarP(field, name, short, *field, usage)
	case *[]int:
		flags.IntSliceVarP(field, name, short, *field, usage)
	default:
		panic(fmt.Sprintf("the flag %s cannot be bound to a %T", name, field))
	}
	return c
}

// choices sets what completion offers for a flag.
func (c *command) choices(flag string, values ...string) {
	_ = c.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // fails only for a flag that does not exist
}

func (c *command) forceFlag(force *bool) *command {
	return c.flag(force, "force", "go ahead even if someone else has claimed the task")
}

// specFlags adds --spec and --spec-file.
func (c *command) specFlags(spec *string) *command {
	var file string
	c.flag(spec, "spec", "the spec, as markdown `TEXT`").flag(&file, "spec-file", "read the spec from `FILE`, or from stdin for -")
	return c.then(func([]string) (err error) {
		switch {
		case !c.Flags().Changed("spec-file"):
			return nil
		case c.Flags().Changed("spec"):
			return fault.New(fault.Usage, "--spec and --spec-file cannot both be given")
		}
		if *spec, err = c.app.readText(file); err == nil && tasks.IsBlank(*spec) {
			// This is what a failed command leaves in a pipe, and it would erase a spec.
			return fault.New(fault.Invalid, "--spec-file %s is empty", file).Remedy(`For an empty spec, give --spec "".`)
		}
		return err
	})
}

// clearsBlanks names in clear each field that a flag of the same name has set to nothing.
func (c *command) clearsBlanks(clear *[]string) *command {
	return c.then(func([]string) error {
		c.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			setsField := !slices.Contains([]string{"reason", "status", "check", "uncheck", "where"}, flag.Name) && !strings.Contains(flag.Name, "-")
			if flag.Changed && setsField && flag.Value.Type() != "bool" && strings.TrimSpace(flag.Value.String()) == flag.DefValue {
				*clear = append(*clear, flag.Name)
			}
		})
		return nil
	})
}

// changesAField reports whether an edit was given any flag that says what to change.
func (c *command) changesAField() (changes bool) {
	c.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		changes = changes || flag.Changed && !slices.Contains([]string{"reason", "force", "where", "dry-run"}, flag.Name)
	})
	return changes
}

// does finishes a command with the function that runs it.
func (c *command) does(run func(context.Context) error) *cobra.Command {
	c.RunE = func(cmd *cobra.Command, _ []string) error { return run(cmd.Context()) }
	return c.Command
}

// calls finishes a command that calls one operation and renders its data.
func calls[Req, Data any](c *command, call op.Func[Req, Data], req *Req, render func(Data)) *cobra.Command {
	return c.does(func(ctx context.Context) error { return perform(ctx, c.app, call, *req, render) })
}

// callsBare is calls for an operation that takes no request.
func callsBare[Data any](c *command, call func(context.Context, engine.Engine) (engine.Reply[Data], error), render func(Data)) *cobra.Command {
	return calls(c, op.NoRequest(call), &op.None{}, render)
}

func perform[Req, Data any](ctx context.Context, a *app, call op.Func[Req, Data], req Req, render func(Data)) error {
	reply, err := call(ctx, a.engine(), req)
	return answer(a, reply, err, render)
}
