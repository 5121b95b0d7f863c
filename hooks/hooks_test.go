package hooks_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gittasks/gitstore"
	"gittasks/hooks"
	"gittasks/internal/testrepo"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

func open(t *testing.T, r *testrepo.Repo) *gitstore.Repo {
	t.Helper()
	repo, err := gitstore.Open(t.Context(), r.Dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(repo.Close)
	return repo
}

func preCommit(states []hooks.State, err error) hooks.State {
	if err != nil {
		panic(err)
	}
	return states[1]
}

func writeScript(t *testing.T, r *testrepo.Repo, name, content string) {
	t.Helper()
	r.Write(name, content)
	if err := os.Chmod(r.Path(name), 0o750); err != nil {
		t.Fatal(err)
	}
}

const hook = ".git/hooks/pre-commit"

func TestUninstallRestoresEveryByte(t *testing.T) {
	testrepo.Unix(t, "file modes")
	t.Parallel()
	for _, script := range []string{
		"#!/bin/sh\nexec ./lint.sh\n", "#!/usr/bin/env bash\r\nexit 0", "echo no interpreter line\n",
		"#!/bin/sh\n. \"$(dirname \"$0\")/_/husky.sh\"\nnpm test\n",
	} {
		r := testrepo.Unborn(t)
		writeScript(t, r, hook, script)
		settings, repo := r.Read(".git/config"), open(t, r)

		if state := preCommit(hooks.Install(t.Context(), repo)); !state.Installed || !state.Changed || state.Tracked {
			t.Errorf("installing in %q gave %+v", script, state)
		}
		if before, _, _ := strings.Cut(r.Read(hook), "# git-tasks: begin"); strings.Contains(before, "ex") || strings.Contains(script, "husky") != strings.Contains(before, "husky") {
			t.Errorf("the block comes after %q", before)
		}
		if preCommit(hooks.Install(t.Context(), repo)).Changed {
			t.Error("installing again changed the hook")
		}

		state := preCommit(hooks.Uninstall(t.Context(), repo))
		info, err := os.Stat(r.Path(hook))
		if state.Installed || r.Read(hook) != script || err != nil || info.Mode().Perm() != 0o750 {
			t.Errorf("uninstalling gave %+v and %q", state, r.Read(hook))
		}
		if _, err := os.Stat(r.Path(".git/hooks/post-checkout")); err == nil || r.Read(".git/config") != settings {
			t.Errorf("something was left behind:\n%s", r.Read(".git/config"))
		}
	}
}

func TestScriptsThatAreNotOursAreLeftAlone(t *testing.T) {
	testrepo.Unix(t, "file modes and links")
	t.Parallel()
	const script = "#!/bin/sh\nexit 0\n"
	link := func(target, name string) {
		if err := os.Symlink(target, name); err != nil {
			t.Fatal(err)
		}
	}
	for cause, arrange := range map[string]func(r, outside *testrepo.Repo) (file string){
		"not a shell script": func(r, _ *testrepo.Repo) string {
			writeScript(t, r, hook, "#!/usr/bin/env fish\n")
			return r.Path(hook)
		},
		"not executable": func(r, _ *testrepo.Repo) string {
			r.Write(hook, script)
			return r.Path(hook)
		},
		"is a link": func(r, outside *testrepo.Repo) string {
			writeScript(t, outside, "pre-commit", script)
			link(outside.Path("pre-commit"), r.Path(hook))
			return outside.Path("pre-commit")
		},
		"outside this repository": func(r, outside *testrepo.Repo) string {
			writeScript(t, outside, "pre-commit", script)
			link(outside.Dir, r.Path(".husky"))
			r.Git("config", "core.hooksPath", ".husky/_")
			return outside.Path("pre-commit")
		},
		"turns all hooks off": func(r, _ *testrepo.Repo) string {
			writeScript(t, r, hook, script)
			r.Git("config", "core.hooksPath", os.DevNull)
			return r.Path(hook)
		},
	} {
		r := testrepo.Unborn(t)
		path := arrange(r, testrepo.At(t, testrepo.TempDir(t)))
		state := preCommit(hooks.Install(t.Context(), open(t, r)))
		if content := testrepo.At(t, filepath.Dir(path)).Read("pre-commit"); strings.Contains(content, "git-tasks") ||
			state.Changed || state.Active || !strings.Contains(state.Problem, cause) || !strings.Contains(state.Line, "git-tasks hooks run pre-commit") {
			t.Errorf("%s: got %+v and %q", cause, state, content)
		}
	}
}

func TestStatusSeesCallsAddedByHandAndCallsNeverReached(t *testing.T) {
	t.Parallel()
	r := testrepo.Unborn(t)
	for script, want := range map[string]string{
		"#!/usr/bin/env python3\nrun(['git-tasks', 'hooks', 'run', 'pre-commit'])\n": "not on PATH",
		"#!/bin/sh\n# git-tasks hooks run pre-commit\n":                              "not installed",
		"#!/bin/sh\nexec ./lint.sh\ngit tasks hooks run pre-commit\n":                "ends before",
	} {
		writeScript(t, r, hook, script)
		// Where git-tasks is installed, a hook that is in order has no problem at all.
		if state := preCommit(hooks.Status(t.Context(), open(t, r))); !strings.Contains(state.Problem, want) && (want != "not on PATH" || !state.Active) {
			t.Errorf("%q gave %+v", script, state)
		}
	}
}
