package runner

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gittasks/internal/fault"
)

func TestWhichDeniedLinesMayBeChecks(t *testing.T) {
	for line, want := range map[string]bool{
		"./e2e":                                true,
		"cd web && CI=1 npm run e2e 2>&1 | wc": true,
		"git stash; ./e2e":                     true,
		`"./my check"`:                         true,
		"echo $(./e2e)":                        true,
		"git push origin main 2>&1":            false,
		"GIT_TASKS_AGENT=x git tasks show a":   false,
		`git commit -m "fix: a; then b"`:       false,
		"git commit -F - <<EOF\nfix: a\nEOF":   false,
		"":                                     false, // a tool other than the shell
	} {
		if mayBeCheck(line) != want {
			t.Errorf("%q: want %v", line, want)
		}
	}
}

func TestTheVerificationAllowsOnlyItsPlainCommands(t *testing.T) {
	for line, want := range map[string][]string{
		"cd web && npm run e2e 2>&1 | tee log": {"cd web", "npm run e2e", "tee log"},
		`./lint; sh -c "a; rm; b"`:             {"./lint"},
		"":                                     nil,
	} {
		if got := simpleCommands(line); !slices.Equal(got, want) {
			t.Errorf("%q gives %q", line, got)
		}
	}
}

func TestAllowTakesPlainCommandsForHostsThatHaveAList(t *testing.T) {
	for _, c := range []struct {
		agent, allow string
		valid        bool
	}{{"Claude", " npm run e2e", true}, {"gemini", "*", true}, {"claude", " ", false}, {"opencode", "Bash(go:*)", false}, {"codex", "make", false}, {"", "make", false}} {
		s := Defaults()
		s.Agent, s.Allow = c.agent, []string{c.allow}
		if err := s.check(); (err == nil) != c.valid || err != nil && !fault.Is(err, fault.Usage) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAFileIsTheAgentsOnlyIfItSaysSoAndNobodyElseHasChangedIt(t *testing.T) {
	type files = map[string]string
	var l leftovers
	want := func(own, unsure string) {
		t.Helper()
		if strings.Join(l.Own, " ") != own || strings.Join(l.Unsure, " ") != unsure {
			t.Errorf("want own %q and unsure %q: %+v", own, unsure, l)
		}
	}
	l.update(files{"mine": "1", "both": "1"}, nil)
	l.AgentRan = true
	l.update(files{"mine": "1", "both": "2", "a": "1", "b": "1", "unnamed": "1"}, []string{"mine", "both", "a", "b"})
	want("a b", "both unnamed")
	// Between two attempts, the user edits a file of the agent's, adds one, and commits one.
	l.update(files{"mine": "2", "both": "2", "a": "1", "b": "2", "later": "1"}, nil)
	want("a", "b both")
	l.AgentRan = true
	l.update(files{"mine": "2", "a": "2", "b": "3", "later": "1"}, []string{"a", "b"})
	want("a", "b")
	// A run that is killed never hears which files its agent changed.
	l.AgentRan = true
	l.update(files{"mine": "2", "a": "3", "later": "1", "new": "1"}, nil)
	want("", "a new")
}

func TestWhichFilesCodexSaysItChanged(t *testing.T) {
	log := `{"type":"item.completed","item":{"type":"file_change","status":"completed","changes":[{"path":"/top/patched"}]}}
{"type":"item.completed","item":{"type":"file_change","status":"failed","changes":[{"path":"/top/refused"}]}}
{"type":"item.completed","item":{"type":"agent_message","text":` + quote("Nothing else Changed: no\nChanged: a b.txt \r\n- Changed: `c`\n**Changed:** *.md") + "}}"
	if got := readTranscript(strings.NewReader(log), presets()["codex"]).changed; !slices.Equal(got, []string{"/top/patched", "a b.txt", "c", "*.md"}) {
		t.Errorf("changed: %q", got)
	}
}

func TestWhatCodexsSandboxDenied(t *testing.T) {
	ran := func(command, status, output string) string {
		return `{"type":"item.completed","item":{"type":"command_execution","command":` + quote("/bin/bash -lc '"+command+"'") +
			`,"status":"` + status + `","aggregated_output":"` + output + "\"}}\n"
	}
	// Only Codex's log tells of a command that it stopped at once, or never started.
	stopped := func(id, reason string) string {
		return `12:00Z  WARN unified_exec.exec_command{conversation.id=c call_id="` + id + `"}:unified_exec.open_session: ` +
			"codex_sandboxing::violation: recorded sandbox violation: resource=filesystem reason=" + reason + " path=unknown\n"
	}
	ended := func(id, command string, started bool) string {
		return fmt.Sprintf("12:00Z  INFO codex_otel.log_only: tool_name=exec_command call_id=%s success=%v arguments={\"cmd\":%q} output= conversation.id=c\n", id, started, command)
	}
	log := ran("cat errors.md | head", "completed", "Operation not permitted") +
		ran("make a", "failed", "1 test failed") +
		ran("make b", "failed", "Read-only file system") + ran("CACHE=/tmp make b", "completed", "ok") +
		ran("make c 2>&1 | tail", "completed", "listen: operation not permitted") +
		ran("./d", "failed", "Read-only file system") + ran("cat ./d", "completed", "#!/bin/sh") +
		ran("./e; echo done", "completed", "Read-only file system") +
		stopped("1", "read_only_file_system") + ended("1", "./f", true) +
		stopped("2", "permission_denied") + ended("2", "./g", true) +
		ended("3", "./h", false) + ended("4", "./i api_key", true)
	said := readTranscript(strings.NewReader(log), presets()["codex"])
	if got := strings.Join(said.deniedChecks(), " "); got != "`make c 2>&1 | tail` `./d` `./e; echo done` `./f` `./h`" {
		t.Errorf("denied: %s", got)
	}
	if said.hostIsAtFault(presets()["codex"]) {
		t.Errorf("the log is taken for the host's trouble: %s", said.cause())
	}
}
