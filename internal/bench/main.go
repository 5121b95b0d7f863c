// Command bench times whole git-tasks commands beside git's own floor and,
// given a folder that has them, Backlog.md and Task Master. It prints markdown
// tables. docs/performance.md has the method and the latest figures.
//
//	go run ./internal/bench -peers DIR -run commands,mcp
//
// It imports nothing from this module: it knows the product as a user does.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// bench is one run's settings and scratch folder.
type bench struct {
	ctx            context.Context
	out, log       io.Writer
	binary, peers  string
	runs, peerRuns int
	// scale is the size of the smallest store. Every other size is a multiple of it.
	scale   int
	scratch string
	stores  int // made so far
}

type suite struct {
	name, about string
	run         func(*bench) error
}

func suites() []suite {
	return []suite{
		{"commands", "reads and mutations at 1,000 and 10,000 tasks", (*bench).commands},
		{"reads", "list, show and next at both sizes, in shared mode and on a busy branch", (*bench).reads},
		{"warm", "reads and a change through a running server, at 10,000 tasks", (*bench).warm},
		{"mcp", "from starting the MCP server to its first list of tasks", (*bench).mcp},
		{"bytes", "what a model reads and writes to do one task over MCP", (*bench).bytes},
		{"log", "one task's log in 10,000 commits", (*bench).history},
		{"branch", "a change on a branch with 300 claims, behind a default branch that has moved", (*bench).branch},
		{"branches", "tag list, inbox, standup and the dashboard's Home with 10,000 tasks and 200 branches", (*bench).manyBranches},
		{"import", "importing 10,000 and 100,000 tasks (slow)", (*bench).importing},
		{"code", "a mutation beside 100,000 code files", (*bench).codeFiles},
		{"large", "100,000 tasks against 10,000 (slow)", (*bench).large},
		{"growth", "the git directory after 5,000 mutations (slow)", (*bench).growth},
	}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out, log io.Writer) error {
	b := &bench{ctx: ctx, out: out, log: log}
	usage := "the `suites` to run, with commas between, or all:"
	for _, s := range suites() {
		usage += fmt.Sprintf("\n  %-9s %s", s.name, s.about)
	}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(log)
	names := flags.String("run", "commands,mcp,log,branch", usage+"\n")
	flags.StringVar(&b.binary, "binary", "", "the git-tasks `file` to time, instead of one built from this module")
	flags.StringVar(&b.peers, "peers", "", "a `folder` in which npm has installed backlog.md and task-master-ai")
	flags.IntVar(&b.runs, "runs", 21, "how often to time git-tasks and git")
	flags.IntVar(&b.peerRuns, "peer-runs", 3, "how often to time the peers, which take seconds")
	flags.IntVar(&b.scale, "scale", 1000, "the `tasks` in the smallest store; the other sizes follow")
	keep := flags.Bool("keep", false, "leave the stores behind, to profile in")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if b.peerRuns = min(b.peerRuns, b.runs); b.peerRuns < 1 || b.scale < 10 || flags.NArg() > 0 {
		return errors.New("give only flags, with at least 1 run and a scale of at least 10")
	}
	chosen, err := choose(*names)
	if err != nil {
		return err
	}
	if b.scratch, err = os.MkdirTemp("", "git-tasks-bench-"); err != nil {
		return err
	}
	if *keep {
		b.progress("the stores are in %s", b.scratch)
	} else {
		defer func() { _ = os.RemoveAll(b.scratch) }()
	}
	if err := b.prepare(); err != nil {
		return err
	}
	for _, s := range chosen {
		b.progress("%s", s.name)
		if err := s.run(b); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func choose(names string) ([]suite, error) {
	all := suites()
	if names == "all" {
		return all, nil
	}
	var chosen []suite
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(all, func(s suite) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no suite %q; -h lists them", name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// prepare finds or builds the programs, and says what is being compared.
func (b *bench) prepare() (err error) {
	if b.binary == "" {
		b.binary = filepath.Join(b.scratch, "git-tasks.exe") // Only Windows minds the ending.
		build := exec.CommandContext(b.ctx, "go", "build", "-o", b.binary, "gittasks/cmd/git-tasks")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), b.log
		if err := build.Run(); err != nil {
			return fmt.Errorf("building git-tasks: %w", err)
		}
	}
	if b.binary, err = filepath.Abs(b.binary); err != nil {
		return err
	}
	git, err := b.command(b.scratch, "git", "version").Output()
	if err != nil {
		return err
	}
	peers := "Backlog.md and Task Master are skipped: name their folder with -peers."
	if b.peers != "" {
		if peers, err = b.findPeers(); err != nil {
			return err
		}
	}
	b.print("%s/%s, %d cores, %s, %s. Medians of %d runs.\n%s\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), strings.TrimSpace(string(git)), b.runs, peers)
	return nil
}

func (b *bench) print(format string, args ...any) { _, _ = fmt.Fprintf(b.out, format, args...) }

func (b *bench) progress(format string, args ...any) {
	_, _ = fmt.Fprintf(b.log, "bench: "+format+"\n", args...)
}
