package main_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"gittasks/internal/testmcp"
	"gittasks/internal/testrepo"
)

// teamsPage gives the two parts of docs/teams.md, and a remote for their commands.
func teamsPage(t *testing.T) (shared, inBranches string, origin *testrepo.Repo) {
	testrepo.Binary(t)
	shared, inBranches, _ = strings.Cut(testrepo.At(t, testrepo.ModuleDir(t)).Read("docs/teams.md"), "\n## Tasks in the code's branches\n")
	seed := testrepo.New(t)
	seed.Write(".tasks/k3f9x2m--add-the-login-form.md", "# Add the login form\n\n"+testmcp.Spec+"\n")
	seed.Commit("chore: add a task")
	return shared, inBranches, seed.Clone("--bare")
}

func codeBlocks(page, language string) (found []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

// runShell runs scripts in turn, and wants their output to hold some texts.
func runShell(t *testing.T, r *testrepo.Repo, scripts []string, wants ...string) {
	t.Helper()
	var said string
	for _, script := range scripts {
		out := r.Run(testrepo.Program(t, "sh"), "-ec", script)
		if out.Code != 0 {
			t.Fatalf("%s\nexit %d\n%s%s", script, out.Code, out.Stdout, out.Stderr)
		}
		said += out.Stdout
	}
	for _, want := range wants {
		if !strings.Contains(said, want) {
			t.Errorf("the commands never said %q:\n%s", want, said)
		}
	}
}

func TestTheTeamsPageRunsWithASharedBacklog(t *testing.T) {
	t.Parallel()
	page, _, origin := teamsPage(t)
	runShell(t, origin.Clone(), codeBlocks(page, "sh"), "chore(tasks): record k3f9x2m")
	sameValue(t, "commits in the pull request", origin.Git("rev-list", "--count", "main..login"), "2")
	if seen := origin.Clone().Show("k3f9x2m"); seen.Priority != "high" || seen.Claim == nil || !seen.Claim.AwaitingMerge {
		t.Errorf("another clone sees %+v", seen)
	}
}

func TestTheTeamsPageRunsWithTasksInBranches(t *testing.T) {
	t.Parallel()
	_, page, origin := teamsPage(t)
	r := origin.Clone()
	r.Tasks("init")
	runShell(t, r, codeBlocks(page, "sh"), "Folded task commits: 3", "1 added, 1 changed since", "status: pending → completed", "Only tasks changed")
	if refusal := testrepo.JSON[any](r, "add", "On main", "--tag", "main"); refusal.Error.Code != "PROTECTED" {
		t.Errorf("main is not protected: %+v", refusal)
	}

	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Name, Run string } }
	}
	if err := yaml.Unmarshal([]byte(codeBlocks(page, "yaml")[0]), &workflow); err != nil {
		t.Fatal(err)
	}
	steps := map[string]string{}
	for _, step := range workflow.Jobs["review"].Steps {
		steps[step.Name] = step.Run
	}
	// A pull request is checked out as a merge on a detached HEAD, with no local branch.
	r.Git("switch", "-q", "-c", "audit")
	r.Add("Log failed sign-ins")
	r.Git("push", "-q", "origin", "audit")
	summary := filepath.Join(t.TempDir(), "summary")
	ci := origin.Clone().With("GITHUB_BASE_REF=main", "GITHUB_STEP_SUMMARY="+summary)
	ci.Git("switch", "-q", "--detach")
	ci.Git("branch", "-D", "main")
	ci.Git("merge", "-q", "--no-ff", "--no-edit", "origin/audit")
	runShell(t, ci, []string{steps["Check"], steps["Diff"]})
	if posted, err := os.ReadFile(summary); err != nil || !strings.Contains(string(posted), "Log failed sign-ins") {
		t.Errorf("the summary is %q (%v)", posted, err)
	}
	ci.Write(".tasks/broken.md", "---\nlabels: [api\n---\n")
	if out := ci.Run("sh", "-ec", steps["Check"]); out.Code != 1 || !strings.HasPrefix(out.Stdout, "::error file=.tasks/broken.md") {
		t.Errorf("a broken file gave %+v", out)
	}
}
