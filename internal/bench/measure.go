package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// call is a command to time, and the samples taken of it.
type call struct {
	dir, program string
	args         []string
	// vary gives the last argument for a run, and may prepare files for it.
	vary func(run int) (string, error)
	// tool makes the command an MCP server, timed until it has answered this call.
	tool *toolCall
	// server makes this a request, to a server that is running, for the tool or page named by program.
	server interface{ time(*call) (sample, error) }
	// want must be in the output, so that a failure is never timed.
	want string
	slow bool // a peer: run a few times only

	runs    int
	samples []sample
}

type sample struct {
	wall, cpu time.Duration
	peak      int64 // bytes, in the largest of its processes; 0 where unknown
}

func (c *call) varying(vary func(run int) (string, error)) *call {
	if c != nil {
		c.vary = vary
	}
	return c
}

// alternating ends the command with each of the values in turn.
func (c *call) alternating(values ...string) *call {
	return c.varying(func(run int) (string, error) { return values[run%len(values)], nil })
}

// interleave times the calls in turn, round after round, so that whatever else
// the machine does falls on all alike. An untimed round warms caches first.
func (b *bench) interleave(calls ...*call) error {
	for round := -1; round < b.runs; round++ {
		peersDue := round >= 0 && (round+1)*b.peerRuns/b.runs > round*b.peerRuns/b.runs
		for _, c := range calls {
			if c == nil || c.slow && !peersDue {
				continue
			}
			s, err := b.time(c)
			if err != nil {
				return err
			}
			if round >= 0 {
				c.samples = append(c.samples, s)
			}
		}
	}
	return nil
}

// time runs a call once. Its output goes to a file, which costs no reader's time.
func (b *bench) time(c *call) (sample, error) {
	if c.server != nil {
		return c.server.time(c)
	}
	cmd := b.command(c.dir, c.program, c.args...)
	if c.vary != nil {
		last, err := c.vary(c.runs)
		if err != nil {
			return sample{}, err
		}
		cmd.Args = append(cmd.Args, last)
	}
	c.runs++
	output, err := os.Create(filepath.Join(b.scratch, "output"))
	if err != nil {
		return sample{}, err
	}
	defer func() { _ = output.Close() }()
	cmd.Stderr = output
	var wall time.Duration
	if c.tool != nil {
		wall, err = c.tool.first(cmd, output)
	} else {
		cmd.Stdout = output
		start := time.Now()
		err = cmd.Run()
		wall = time.Since(start)
	}
	if err == nil && !holds(output.Name(), c.want) {
		err = fmt.Errorf("its output lacks %q", c.want)
	}
	if err != nil {
		head := make([]byte, 2000)
		n, _ := output.ReadAt(head, 0)
		return sample{}, fmt.Errorf("%s: %w\n%s", cmd, err, head[:n])
	}
	state := cmd.ProcessState
	return sample{wall: wall, cpu: state.UserTime() + state.SystemTime(), peak: peakMemory(state)}, nil
}

// holds searches a file without holding it in memory.
func holds(path, want string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	for in := bufio.NewReader(file); ; {
		window, err := in.Peek(in.Size())
		if found := bytes.Contains(window, []byte(want)); found || err != nil {
			return found
		}
		_, _ = in.Discard(len(window) - len(want))
	}
}

// median has the median times of a call, and the highest peak.
func (c *call) median() sample {
	var walls, cpus []time.Duration
	var peak int64
	for _, s := range c.samples {
		walls, cpus, peak = append(walls, s.wall), append(cpus, s.cpu), max(peak, s.peak)
	}
	return sample{wall: middle(walls), cpu: middle(cpus), peak: peak}
}

func middle[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// command prepares a program that sees none of the user's settings, and neither
// reports to its makers nor looks for updates.
func (b *bench) command(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, program, args...)
	cmd.Dir = dir
	needed := []string{"PATH", "PATHEXT", "COMSPEC", "SYSTEMROOT", "TMPDIR", "TEMP", "TMP"}
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains(needed, strings.ToUpper(name))
	}),
		"HOME="+b.scratch, "XDG_CONFIG_HOME="+b.scratch, "GIT_CONFIG_NOSYSTEM=1", "NO_COLOR=1",
		"DO_NOT_TRACK=1", "NO_UPDATE_NOTIFIER=1", "TASKMASTER_SKIP_AUTO_UPDATE=1")
	return cmd
}

// do runs a step that is not timed.
func do(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%.200s: %w\n%s", cmd, err, output)
	}
	return nil
}

// git runs commands, each given as words with spaces between.
func (b *bench) git(dir string, commands ...string) error {
	for _, words := range commands {
		if err := do(b.command(dir, "git", strings.Fields(words)...)); err != nil {
			return err
		}
	}
	return nil
}
