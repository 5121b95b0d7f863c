// Package gitcmd runs git, and turns its failures into errors. Only gitstore
// and its subpackages use it.
package gitcmd

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"gittasks/internal/fault"
	"gittasks/internal/proc"
)

// OwnMark is a setting that git ignores. It tells our git processes from the user's.
const OwnMark = "tasks.ownProcess=true"

// Command is one run of git. Make it with In, adjust it with the With methods,
// and end with the method for the kind of output that it gives.
type Command struct {
	dir     string
	options []string // before the subcommand
	args    []string
	env     []string
	input   []byte
	write   func(io.Writer)
	// outlives and inherited are set by Outliving.
	outlives  bool
	inherited *os.File
	detached  bool
}

// In prepares git in a folder, with the user's configuration as it is.
func In(dir string, args ...string) *Command { return &Command{dir: dir, args: args} }

// Outliving is for a short step that takes git's own locks. A git that is
// killed leaves those behind, so the step outlives this process and its
// context. It keeps the file open until it ends, and so any lock on that file.
func (c *Command) Outliving(inherited *os.File) *Command {
	c.outlives, c.inherited = true, inherited
	return c
}

// Detached is for a long step that needs no terminal. If our process group is
// killed, git is only asked to end, and so leaves no lock file behind.
func (c *Command) Detached() *Command {
	c.detached = true
	return c
}

// WithConfig overrides settings, each given as name=value.
func (c *Command) WithConfig(settings ...string) *Command {
	for _, setting := range settings {
		c.options = append(c.options, "-c", setting)
	}
	return c
}

// WithEnv adds variables, each given as NAME=value.
func (c *Command) WithEnv(variables ...string) *Command {
	c.env = append(c.env, variables...)
	return c
}

// WithDir runs git in another folder.
func (c *Command) WithDir(dir string) *Command {
	c.dir = dir
	return c
}

// WithIndex names the index file to use. "" is the checkout's own.
func (c *Command) WithIndex(path string) *Command {
	if path == "" {
		return c
	}
	return c.WithEnv("GIT_INDEX_FILE=" + path)
}

// WithInput gives git its standard input.
func (c *Command) WithInput(input []byte) *Command {
	c.input = input
	return c
}

// WithInputFrom is WithInput for what is too large to hold. Write may ignore errors, since git reports an input that is cut short.
func (c *Command) WithInputFrom(write func(io.Writer)) *Command {
	c.write = write
	return c
}

// WithRecords feeds git the records, each ended by NUL.
func (c *Command) WithRecords(records []string) *Command { return c.WithInput(JoinRecords(records...)) }

// JoinRecords ends each record with NUL.
func JoinRecords(records ...string) []byte {
	var joined []byte
	for _, record := range records {
		joined = append(append(joined, record...), 0)
	}
	return joined
}

// WithPaths ends the arguments with paths that git takes literally.
func (c *Command) WithPaths(paths ...string) *Command {
	c.options = append(c.options, "--literal-pathspecs")
	c.args = slices.Concat(c.args, []string{"--"}, paths)
	return c
}

// Run runs git for its effect.
func (c *Command) Run(ctx context.Context) error { return c.Stream(ctx, nil) }

// Output is what git printed, even when it then failed.
func (c *Command) Output(ctx context.Context) ([]byte, error) {
	var out bytes.Buffer
	err := c.Stream(ctx, &out)
	return out.Bytes(), err
}

// Text is the output without its last line end.
func (c *Command) Text(ctx context.Context) (string, error) {
	out, err := c.Output(ctx)
	return strings.TrimSuffix(string(out), "\n"), err
}

// Lines splits the output at line ends.
func (c *Command) Lines(ctx context.Context) ([]string, error) { return c.split(ctx, "\n") }

// Records splits the output of a command that was given -z.
func (c *Command) Records(ctx context.Context) ([]string, error) { return c.split(ctx, "\x00") }

func (c *Command) split(ctx context.Context, end string) ([]string, error) {
	out, err := c.Output(ctx)
	if err != nil || len(out) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(out), end), end), nil
}

// Holds runs a command that answers no by exiting with 1.
func (c *Command) Holds(ctx context.Context) (bool, error) {
	err := c.Run(ctx)
	if ExitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

// Stream copies git's output to out, which may be nil, as it comes.
func (c *Command) Stream(ctx context.Context, out io.Writer) error {
	if c.outlives {
		ctx = context.WithoutCancel(ctx)
	}
	var stderr bytes.Buffer
	cmd := c.process(ctx)
	cmd.Stdout, cmd.Stderr = out, &stderr
	if c.input != nil {
		cmd.Stdin = bytes.NewReader(c.input)
	} else if c.write != nil {
		read, write := io.Pipe()
		defer func() { _ = read.Close() }() // which frees the writer, if git has stopped reading
		go func() {
			buffered := bufio.NewWriterSize(write, 64<<10)
			c.write(buffered)
			_ = write.CloseWithError(buffered.Flush())
		}()
		cmd.Stdin = read
	}
	start := time.Now()
	err := cmd.Run()
	slog.DebugContext(ctx, "git", "args", c.args, "dir", c.dir, "took", time.Since(start), "exit", cmd.ProcessState.ExitCode())
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return c.failure(err, stderr.String())
}

func (c *Command) process(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(c.options, c.args)...)
	cmd.Dir = c.dir
	// The errors that we read are git's English ones.
	cmd.Env = slices.Concat(WithoutRepoEnv(os.Environ()), []string{"LANGUAGE=en", "GIT_OPTIONAL_LOCKS=0"}, c.env)
	cmd.Cancel = func() error { return proc.TerminateTree(cmd.Process) }
	// An agent that git starts for signing can keep the pipes open for good.
	cmd.WaitDelay = 10 * time.Second
	if c.outlives {
		proc.Outlive(cmd, c.inherited)
	} else if c.detached {
		proc.Detach(cmd)
	}
	return cmd
}

func (c *Command) failure(err error, stderr string) error {
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return fault.New(fault.Internal, "%w", &Error{subcommand: c.args[0], code: exit.ExitCode(), stderr: stderr, status: exit.String()})
	}
	if errors.Is(err, exec.ErrNotFound) {
		return fault.New(fault.Internal, "git is not on PATH").Remedy("Install git 2.39 or newer.")
	}
	return fault.New(fault.Internal, "git %s: %w", c.args[0], err)
}

// CalledByGit reports whether the environment comes from a hook, where the
// author variables describe the user's commit and not ours.
func CalledByGit() bool { return os.Getenv("GIT_INDEX_FILE") != "" || os.Getenv("GIT_DIR") != "" }

// WithoutRepoEnv removes from an environment what would send git to another
// repository, index or author, as a hook or an alias leaves it.
func WithoutRepoEnv(variables []string) []string {
	inHook := CalledByGit()
	return slices.DeleteFunc(variables, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		switch name {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
			"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
			"GIT_CONFIG", "GIT_REFLOG_ACTION", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE",
			"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS":
			return true
		}
		return inHook && strings.HasPrefix(name, "GIT_AUTHOR_")
	})
}
