// Package doctor checks everything that stands between an agent and the tasks, and
// says how to mend each fault. It changes nothing.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gittasks/gitstore/gitcmd"
	"gittasks/gitstore/remote"
	"gittasks/hooks"
	"gittasks/internal/backend/shared"
	"gittasks/internal/claims"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/ops/project"
	"gittasks/internal/setup"
)

// Status is how a check came out.
type Status string

// The statuses. A fault keeps an agent from working, and a warning does not.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Fault   Status = "fault"
)

// Finding is the result of one check. Any but an OK one has a remedy.
type Finding struct {
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
}

// Faulty reports whether any check failed.
func Faulty(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Status == Fault })
}

// Run makes every check that can be made. Having no git, or no repository, is a finding and not an error.
func Run(ctx context.Context, e engine.Engine, machine setup.Machine) (engine.Reply[[]Finding], error) {
	findings := []Finding{checkGit(ctx), checkPath(machine)}
	if findings[0].Status != Fault {
		reply, err := engine.WithSession(ctx, e, func(s *engine.Session) ([]Finding, error) {
			return slices.Concat(checkIdentity(s), checkDefaultBranch(s), checkStore(ctx, e), checkHooks(s), []Finding{checkRemote(s)}, checkHosts(s, machine)), nil
		})
		if findings = append(findings, reply.Data...); err != nil {
			findings = append(findings, failed("store", err, "Run this in a git repository."))
		}
	}
	return engine.Reply[[]Finding]{OK: true, Data: findings}, ctx.Err()
}

// failed reports an error with its own remedies, or else with the one given.
func failed(check string, err error, remedy string) Finding {
	cause := fault.From(err)
	return Finding{check, Fault, strings.TrimSpace(cause.Message), cmp.Or(strings.Join(cause.Remediation, " "), remedy)}
}

func checkGit(ctx context.Context) Finding {
	const install = "Install git 2.39 or newer."
	version, err := gitcmd.In(".", "version").Text(ctx)
	if err != nil {
		return failed("git", err, install)
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err != nil || major < 2 || major == 2 && minor < 39 {
		return Finding{"git", Fault, version + " is too old", install}
	}
	return Finding{"git", OK, version, ""}
}

func checkIdentity(s *engine.Session) []Finding {
	if len(s.Repo.MissingIdentity()) == 0 {
		return nil
	}
	return []Finding{{"git", Warning, "git lacks your name or your email address, so changes are committed under a stand-in",
		"Run: git config --global user.name NAME, and the same for user.email"}}
}

func checkDefaultBranch(s *engine.Session) []Finding {
	if name, err := s.Repo.DefaultBranch(s.Ctx); err != nil || name != "" {
		return nil
	}
	return []Finding{{"git", Warning, "no branch is known to be the default, so a task that is finished on one branch is offered again on the others",
		"Name the branch that work is merged into: git config init.defaultBranch NAME"}}
}

func checkPath(m setup.Machine) Finding {
	switch first := m.Found(); {
	case first == "":
		return Finding{"PATH", Fault, "git-tasks is not on PATH, where git, its hooks and agent hosts look for it", "Add " + filepath.Dir(m.Program) + " to PATH."}
	case !sameFile(first, m.Program):
		return Finding{"PATH", Warning, "hooks and agent hosts will run " + first + ", and not this program", "Remove it, or put " + filepath.Dir(m.Program) + " before it on PATH."}
	default:
		return Finding{"PATH", OK, first, ""}
	}
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

func checkStore(ctx context.Context, e engine.Engine) []Finding {
	const seeCheck = "Run `git tasks check` for the list, and `git tasks check --fix` to mend what needs no judgement."
	summary, err := engine.View(ctx, e, func(s *engine.Scope) (Finding, error) {
		switch {
		case !s.Store.Exists():
			return Finding{"store", Fault, "this branch has no task store", "Run: git tasks init"}, nil
		case s.Store.ConfigError != nil:
			return failed("store", s.Store.ConfigError, "Correct .tasks/config.yml."), nil
		}
		found := engine.Count(s.Counts()[s.Tag.List].Total, "task") + " on tag " + s.Tag.Name
		if err := s.Backend.CheckWritable(ctx, s.Tag, s.Store.Config); fault.Is(err, fault.Protected) {
			found += ", which is protected, so changes go on other branches"
		} else if err != nil {
			return failed("store", err, "Finish what git is doing here, and try again."), nil
		}
		return Finding{"store", OK, found, ""}, nil
	})
	if err != nil {
		return []Finding{failed("store", err, seeCheck)}
	}
	problems, err := project.Check(ctx, e, project.CheckRequest{})
	if err != nil {
		return []Finding{failed("store", err, seeCheck)}
	}
	var findings []Finding
	if faults := slices.DeleteFunc(problems.Data, func(p engine.Problem) bool { return !p.Fault }); len(faults) > 0 {
		findings = append(findings, Finding{"store", Fault, engine.Count(len(faults), "fault") + ", beginning with: " + faults[0].Message, seeCheck})
	}
	for _, warning := range problems.Warnings {
		findings = append(findings, Finding{"store", Warning, warning, "`git tasks check` repeats this until it is mended."})
	}
	if summary.Data.Status == OK && Faulty(findings) {
		return findings
	}
	return append([]Finding{summary.Data}, findings...)
}

func checkHooks(s *engine.Session) []Finding {
	states, err := hooks.Status(s.Ctx, s.Repo)
	if err != nil {
		return []Finding{failed("hooks", err, "Run: git tasks hooks status")}
	}
	isDriver := func(state hooks.State) bool { return state.Name == hooks.MergeDriver }
	return []Finding{
		sumUp("hooks", slices.DeleteFunc(slices.Clone(states), isDriver)),
		sumUp("driver", slices.DeleteFunc(states, func(state hooks.State) bool { return !isDriver(state) })),
	}
}

// sumUp reports the first of the hooks that does not fire. A missing hook is a warning, since the user
// may not want it. One that is installed and does not run is a fault.
func sumUp(check string, states []hooks.State) Finding {
	var active, absent []string
	for _, state := range states {
		switch {
		case state.Active:
			active = append(active, state.Name)
		case state.Line != "":
			return Finding{check, Warning, state.Name + ": " + state.Problem, "Add this to " + state.AddTo + ": " + state.Line}
		case state.Installed:
			return Finding{check, Fault, state.Name + " is installed but does not run: " + state.Problem, "Correct that, and confirm it with: git tasks hooks status"}
		default:
			absent = append(absent, state.Name)
		}
	}
	if len(absent) > 0 {
		return Finding{check, Warning, "not installed: " + strings.Join(absent, ", "), "Run: git tasks hooks install"}
	}
	return Finding{check, OK, "active: " + strings.Join(active, ", "), ""}
}

func checkRemote(s *engine.Session) Finding {
	_, sharedBacklog := s.Backend.(*shared.Backend)
	needed := claims.Shared(s.Repo)
	name, err := claims.Remote(s.Repo)
	switch {
	case err != nil && !needed && len(s.Repo.Remotes()) == 0:
		return Finding{"remote", OK, "none, so the tasks stay in this clone", ""}
	case err == nil:
		wait := remote.Wait(s.Repo, 15*time.Second)
		ctx, cancel := context.WithTimeout(s.Ctx, wait)
		defer cancel()
		if err = remote.Reach(ctx, s.Repo, name); err == nil {
			return Finding{"remote", OK, name + " answers", ""}
		}
		if ctx.Err() != nil {
			err = fmt.Errorf("%s did not answer within %s", name, wait)
		}
	}
	finding := failed("remote", err, "Check its address and your connection with `git ls-remote "+name+"`. That must ask for no password, which an agent cannot type.")
	if !needed && !sharedBacklog { // Only sync uses it.
		finding.Status = Warning
	}
	return finding
}
