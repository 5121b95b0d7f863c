package doctor_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gittasks/internal/doctor"
	"gittasks/internal/setup"
	"gittasks/internal/testengine"
	"gittasks/internal/testrepo"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

// atHome gives the repository an empty home folder, and a PATH with only git's folder and ours.
func atHome(t *testing.T, r *testrepo.Repo) *testrepo.Repo {
	home := testrepo.TempDir(t)
	path := filepath.Dir(testrepo.Binary(t)) + string(os.PathListSeparator) + testrepo.GitFolder(t)
	return r.With("HOME="+home, "USERPROFILE="+home, "XDG_CONFIG_HOME="+home, "AppData="+home, "LocalAppData="+home, "CLINE_DATA_DIR=", "PATH="+path)
}

func examine(t *testing.T, r *testrepo.Repo) []doctor.Finding {
	t.Helper()
	out := r.Run(testrepo.Binary(t), "doctor", "--json")
	var reply struct{ Data []doctor.Finding }
	if err := json.Unmarshal([]byte(out.Stdout), &reply); err != nil || doctor.Faulty(reply.Data) != (out.Code == 1) {
		t.Fatalf("%v: %+v", err, out)
	}
	for _, f := range reply.Data {
		if (f.Status == doctor.OK) != (f.Remedy == "") {
			t.Errorf("%+v", f)
		}
	}
	return reply.Data
}

func TestAWholeChainPassesAndNothingChanges(t *testing.T) {
	t.Parallel()
	r := atHome(t, testrepo.New(t).Clone())
	r.Tasks("init")
	r.Tasks("hooks", "install")
	for _, host := range setup.Hosts() {
		r.Tasks("setup", host, "--tools", "core,todo")
	}
	state := func() string { return r.Git("status", "--porcelain", "-uall") + r.Git("for-each-ref") }
	before := state()
	var checks []string
	for _, f := range examine(t, r) {
		if checks = append(checks, f.Check); f.Status != doctor.OK {
			t.Errorf("%+v", f)
		}
	}
	if want := append([]string{"git", "PATH", "store", "hooks", "driver", "remote"}, setup.Hosts()...); !slices.Equal(checks, want) || state() != before {
		t.Errorf("it checked %v, and left:\n%s", checks, state())
	}
}

func TestATeamsUsualSetUpPasses(t *testing.T) {
	t.Parallel()
	for name, setUp := range map[string]func(*testrepo.Repo){
		"a protected branch": func(r *testrepo.Repo) {
			r.Tasks("init")
			r.Write(".tasks/config.yml", "format: 1\nprotected: [main]\n")
		},
		"a shared backlog": func(r *testrepo.Repo) { r.Tasks("init", "--shared") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := atHome(t, testrepo.New(t))
			setUp(r)
			for _, f := range examine(t, r) {
				if f.Status != doctor.OK && f.Check != "hosts" {
					t.Errorf("%+v", f)
				}
			}
		})
	}
}

func TestEachFaultIsNamedWithARemedy(t *testing.T) {
	t.Parallel()
	type repo = *testrepo.Repo
	entry := func(text string) func(repo) repo {
		return func(r repo) repo {
			r.Write(".mcp.json", `{"mcpServers":{"git-tasks":`+text+`}}`)
			return r
		}
	}
	run := func(lines ...string) func(repo) repo {
		return func(r repo) repo {
			for _, line := range lines {
				r.Git(strings.Fields(line)...)
			}
			return r
		}
	}
	for name, c := range map[string]struct {
		harm  func(repo) repo
		check string
		want  doctor.Status
		says  string
	}{
		"no git":        {func(r repo) repo { return r.With("PATH=" + filepath.Dir(testrepo.Binary(t))) }, "git", doctor.Fault, "Install git"},
		"not on PATH":   {func(r repo) repo { return r.With("PATH=" + testrepo.GitFolder(t)) }, "PATH", doctor.Fault, "not on PATH"},
		"no repository": {func(r repo) repo { _ = os.RemoveAll(r.Path(".git")); return r }, "store", doctor.Fault, "repository"},
		"no store":      {run("rm -rq .tasks", "commit -qm gone"), "store", doctor.Fault, "git tasks init"},
		"a broken task": {func(r repo) repo { r.Write(".tasks/one.md", "---\nlabels: [a\n---\n"); return r }, "store", doctor.Fault, "one.md"},
		"a wrong key":   {func(r repo) repo { return r.With("GIT_TASKS_KEY=wrong") }, "store", doctor.Fault, "key"},
		"no hooks":      {run(), "hooks", doctor.Warning, "git tasks hooks install"},
		"no driver":     {run(), "driver", doctor.Warning, "merge"},

		"no default branch":              {run("branch -m stable"), "git", doctor.Warning, "init.defaultBranch"},
		"a remote that only sync uses":   {run("remote add origin ../absent"), "remote", doctor.Warning, "git ls-remote origin"},
		"a remote that grants claims":    {run("remote add origin ../absent", "config tasks.claims remote"), "remote", doctor.Fault, "git ls-remote origin"},
		"claims with no remote":          {run("config tasks.claims remote"), "remote", doctor.Fault, "git remote add"},
		"a host that is not set up":      {func(r repo) repo { r.Write("GEMINI.md", ""); return r }, "gemini", doctor.Warning, "git tasks setup gemini"},
		"an entry from an older setup":   {entry(`{"command":"git-tasks","args":["mcp","--tools","all"]}`), "claude", doctor.Warning, "git tasks setup claude --tools all"},
		"a file that does not parse":     {entry(`{oops`), "claude", doctor.Fault, "line 1"},
		"a server that does not start":   {entry(`{"command":"git-tasks","args":["mcp","--tools","nope"]}`), "claude", doctor.Fault, "not a toolset"},
		"a server that refuses calls":    {entry(`{"command":"git-tasks","args":["mcp","--tag","nope"]}`), "claude", doctor.Fault, "nope"},
		"a server for another folder":    {entry(`{"command":"git-tasks","args":["mcp","-C",".."]}`), "claude", doctor.Fault, "not for this worktree"},
		"a server that is turned off":    {entry(`{"command":"git-tasks","args":["mcp"],"disabled":true}`), "claude", doctor.Fault, "turned off"},
		"a program that the clone names": {entry(`{"command":"git","args":["tag","ran"]}`), "claude", doctor.Warning, "not tried"},
		"another of our commands":        {entry(`{"command":"git-tasks","args":["tag","add","ran"]}`), "claude", doctor.Fault, "does not run"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := c.harm(atHome(t, testengine.New(t, testengine.Tasks{"one": "status: pending"})))
			findings := examine(t, r)
			if !slices.ContainsFunc(findings, func(f doctor.Finding) bool {
				return f.Check == c.check && f.Status == c.want && strings.Contains(f.Message+" "+f.Remedy, c.says)
			}) {
				t.Errorf("%+v", findings)
			}
			if ran := r.Run("git", "log", "--all", "--decorate").Stdout; strings.Contains(ran, " ran") {
				t.Errorf("the entry was run:\n%s", ran)
			}
		})
	}
}
