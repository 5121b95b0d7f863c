package runner

import (
	"context"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"text/template"
	"time"

	"gittasks/gitstore"
	"gittasks/internal/atomicfile"
	"gittasks/internal/fault"
	"gittasks/internal/proc"
	"gittasks/internal/task"
)

//go:embed prompt.md
var promptTemplate string

// promptMark stands for the prompt among a program's arguments.
const promptMark = "{prompt}"

// launch is what an agent is started with. Of the task it holds only the ID.
type launch struct {
	Task         string
	Instructions string
	ManageStatus bool
	Subtree      bool
	// InPlace is set when the agent works in the user's own checkout.
	InPlace bool
	// Checks has the first words of each command that the agent may run, if it is Restricted.
	Checks     []string
	Restricted bool
	// Sandboxed is set when it cannot write to the git directory.
	Sandboxed bool

	folder    folder
	timeout   time.Duration
	dir       string // where it works
	server    mcpServer
	mcpConfig string // a file that registers server
}

// mcpServer is how a host starts this program's MCP server. The environment is
// spelt out because some hosts pass on none of their own.
type mcpServer struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

// checkProgram refuses a run whose every step would fail to start.
func (s Settings) checkProgram() error {
	program := s.preset().program
	if program == "" && len(s.Args) > 0 {
		program = s.Args[0]
	}
	switch {
	case s.Command != "" && runtime.GOOS == "windows" && strings.Contains(s.Command, promptMark):
		return fault.New(fault.Usage, "cmd.exe cannot pass %s safely", promptMark).Remedy("Give the program and its arguments after --.")
	case s.Command != "":
		return nil
	case program == "":
		return fault.New(fault.Usage, "there is no agent to run").On("agent").
			Remedy("Pass --agent with one of %s; or --command LINE; or a program and its arguments after --.", strings.Join(Presets(), ", "))
	}
	if _, err := exec.LookPath(program); err != nil {
		return fault.New(fault.NotFound, "the agent cannot be started: %w", err).On("agent").
			Remedy("Install it, or give its path and arguments after --.")
	}
	return nil
}

// prepare writes the prompt and the MCP configuration for a task.
func (r *run) prepare(f folder, id, dir string) (l launch, prompt string, err error) {
	limits := r.preset().limits
	l = launch{
		Task: id, Instructions: strings.TrimSpace(r.Instructions), ManageStatus: r.ManageStatus, Subtree: r.Traversal == task.DirectChildren, InPlace: r.Jobs == 0,
		Checks: r.checks(dir), Restricted: limits == byCommand && !slices.Contains(r.Allow, anyCommand), Sandboxed: limits == bySandbox,
		folder: f, timeout: r.Timeout, dir: dir, mcpConfig: f.path("mcp.json"),
		server: mcpServer{Command: r.executable, Args: []string{"mcp", "-C", dir}, Env: map[string]string{"GIT_TASKS_AGENT": r.name, "GIT_TASKS_TAG": r.listTag}},
	}
	var text strings.Builder
	if err := template.Must(template.New("prompt").Funcs(template.FuncMap{"join": strings.Join}).Parse(promptTemplate)).Execute(&text, l); err != nil {
		return l, "", err
	}
	if err := atomicfile.Write(f.path(promptFile), []byte(text.String()), 0o600); err != nil {
		return l, "", err
	}
	return l, text.String(), f.writeJSON("mcp.json", map[string]map[string]mcpServer{"mcpServers": {serverName: l.server}})
}

// agentCommand prepares the agent. The prompt reaches it as one argument or on
// stdin. A shell only ever sees the name of a variable that holds it.
func (r *run) agentCommand(ctx context.Context, l launch, prompt string) (*exec.Cmd, error) {
	var host invocation
	line := slices.Clone(r.Args)
	if p := r.preset(); p.start != nil {
		var err error
		if host, err = p.start(ctx, l); err != nil {
			return nil, err
		}
		line = slices.Concat([]string{p.program}, host.args, r.Args, host.last)
	}
	var cmd *exec.Cmd
	asArgument := strings.Contains(r.Command, promptMark)
	if r.Command == "" {
		argument := prompt
		if runtime.GOOS == "windows" { // npm's .cmd files cut an argument at its first line end.
			argument = strings.ReplaceAll(prompt, "\n", " ")
		}
		for i := range line {
			asArgument = asArgument || strings.Contains(line[i], promptMark)
			line[i] = strings.ReplaceAll(line[i], promptMark, argument)
		}
		program, _ := exec.LookPath(line[0]) // checkProgram has found it
		program, _ = filepath.Abs(program)
		cmd = proc.Command(ctx, program, line[1:]...)
	} else {
		const variable = `"$GIT_TASKS_PROMPT"`
		cmd = proc.Shell(ctx, strings.NewReplacer(`"`+promptMark+`"`, variable, `'`+promptMark+`'`, variable, promptMark, variable).Replace(r.Command))
	}
	r.setEnvironment(cmd, l, host)
	if !asArgument {
		cmd.Stdin = strings.NewReader(prompt)
	} else if r.Command != "" {
		cmd.Env = append(cmd.Env, "GIT_TASKS_PROMPT="+prompt)
	}
	return cmd, nil
}

// setEnvironment sets a command's folder and environment.
func (r *run) setEnvironment(cmd *exec.Cmd, l launch, host invocation) {
	path := []string{os.Getenv("PATH"), filepath.Dir(r.executable)}
	if host.pathFirst != "" {
		path = slices.Insert(path, 0, host.pathFirst)
	}
	cmd.Dir = l.dir
	cmd.Env = slices.Concat(gitstore.WithoutRepoEnv(cmd.Environ()), host.env, []string{
		"GIT_TASKS_TASK=" + l.Task, "GIT_TASKS_AGENT=" + r.name, "GIT_TASKS_TAG=" + r.listTag, "GIT_TASKS_MCP_CONFIG=" + l.mcpConfig,
		"PATH=" + strings.Join(path, string(os.PathListSeparator)),
	})
}
