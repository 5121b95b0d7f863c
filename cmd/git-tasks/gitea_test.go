package main_test

import (
	"slices"
	"strings"
	"testing"

	"gittasks/internal/testgitea"
	"gittasks/internal/testmcp"
	"gittasks/internal/testrepo"
)

// teammate has an account on the site, and a clone.
type teammate struct {
	*testrepo.Repo
	site testgitea.Repository
	t    *testing.T
}

func newTeammate(t *testing.T, site testgitea.Repository, cloneArgs ...string) teammate {
	return teammate{Repo: site.Clone(cloneArgs...), site: site, t: t}
}

// deliver does a task on a new branch, as an agent, and opens a pull request against main.
func (m teammate) deliver(branch, from, id, status string) testgitea.PullRequest {
	m.t.Helper()
	agent := m.With("GIT_TASKS_AGENT=" + m.site.User.Name + "-agent")
	m.Git("switch", "-q", "--no-track", "-c", branch, from)
	agent.Tasks("start", id)
	agent.Tasks("progress", id, "The plan is made.")
	m.Write(branch+".txt", "The code of "+branch+".\n")
	m.Commit("Write " + branch)
	agent.Tasks("status", id, status, "--note", "It is written, and its tests pass.")
	return m.propose(branch, "main", "Add "+branch)
}

func (m teammate) propose(branch, base, title string) testgitea.PullRequest {
	m.t.Helper()
	m.Git("push", "-q", "origin", branch)
	return m.site.OpenPullRequest(branch, base, title)
}

func (m teammate) expectTaskCommits(pull testgitea.PullRequest, want int) {
	m.t.Helper()
	messages := m.site.Messages(pull)
	if got := slices.DeleteFunc(slices.Clone(messages), func(m string) bool { return !strings.HasPrefix(m, "chore(tasks)") }); len(got) != want {
		m.t.Errorf("pull request %d should have %d task commits: %q", pull.Number, want, messages)
	}
}

// expect checks a task's state, in words such as "review, awaiting merge".
func (m teammate) expect(id, want string) {
	m.t.Helper()
	reply := testrepo.JSON[struct {
		testrepo.Task
		MergedIn string `json:"merged_in"`
	}](m.Repo, "show", id)
	got := reply.Data.Status
	if claim := reply.Data.Claim; claim != nil && claim.AwaitingMerge {
		got += ", awaiting merge"
	} else if claim != nil {
		got += ", claimed"
	}
	if reply.Data.Ready {
		got += ", ready"
	}
	if reply.Data.MergedIn != "" {
		got += ", merged in " + reply.Data.MergedIn
	}
	if got != want || len(reply.Warnings) > 0 {
		m.t.Errorf("%s sees %s (%s) as %q, want %q\n%q %+v", m.site.User.Name, id, reply.Data.Title, got, want, reply.Warnings, reply.Error)
	}
}

func TestATeamWithAProtectedMainOnGitea(t *testing.T) {
	t.Parallel()
	site := testgitea.Start(t)
	project := site.NewUser("lead").NewRepository("shop")
	lead := newTeammate(t, project)
	add := func(m teammate, title string, flags ...string) string {
		return m.Add(title, append(flags, "--spec", testmcp.Spec)...)
	}
	lead.Git("symbolic-ref", "HEAD", "refs/heads/main")
	lead.Write("README.md", "# Shop\n")
	lead.Commit("Add a README")
	login := add(lead, "Add the login form")
	lead.Git("push", "-q", "origin", "main", "main:release")
	project.Protect("main")

	t.Log("Sharing goes through a pull request.")
	lead.Git("switch", "-qc", "share")
	lead.Tasks("share")
	if out := lead.Run("git", "push", "origin", "share:main"); out.Code == 0 {
		t.Fatal("main is not protected")
	}
	project.Merge(lead.propose("share", "main", "Share the backlog"), testgitea.Squash)

	t.Log("A fresh clone needs no set-up, and triage needs no pull request.")
	dev := newTeammate(t, project.Invite(site.NewUser("dev")))
	dev.expect(login, "pending, ready")
	limits := add(dev, "Limit sign-in attempts", "--depends-on", login)
	audit := add(dev, "Log failed sign-ins")
	dev.Tasks("edit", login, "--priority", "high")
	dev.Tasks("comment", login, "Customers are asking for this.")
	if status := dev.Git("status", "--short", "--branch"); status != "## main...origin/main" {
		t.Errorf("triage left the checkout as %q", status)
	}
	lead.Tasks("sync")
	if seen := lead.Show(login); seen.Priority != "high" || len(seen.Comments) != 1 {
		t.Errorf("the lead sees %+v", seen)
	}

	t.Log("A branch is stacked on one that is in review, and they merge by squash and by rebase.")
	loginPull := dev.deliver("login", "origin/main", login, "review")
	dev.expectTaskCommits(loginPull, 1)
	lead.Tasks("sync")
	lead.expect(login, "review, awaiting merge")
	lead.expect(limits, "pending")
	limitsPull := dev.deliver("limits", "login", limits, "completed")
	loginPull = project.Merge(loginPull, testgitea.Squash)
	lead.Tasks("sync")
	lead.expect(login, "completed, merged in "+loginPull.MergeCommit)
	lead.expect(limits, "completed, awaiting merge")
	dev.Git("fetch", "-q")
	dev.Git("rebase", "-q", "--onto", "origin/main", "login", "limits")
	dev.Git("push", "-qf", "origin", "limits")
	testrepo.Eventually(t, "the pull request has the rebased commits", func() bool { return len(project.Messages(limitsPull)) == 2 })
	dev.expectTaskCommits(limitsPull, 1)
	limitsPull = project.Merge(limitsPull, testgitea.Rebase)
	dev.Git("fetch", "-q")
	dev.expect(limits, "completed, merged in "+limitsPull.MergeCommit)

	t.Log("Two clones notice a merge commit, one of them offline, and make one change.")
	auditPull := lead.deliver("audit", "origin/main", audit, "review")
	lead.expectTaskCommits(auditPull, 1)
	auditPull = project.Merge(auditPull, testgitea.MergeCommit)
	for _, m := range []teammate{lead, dev} {
		m.Git("fetch", "-q")
		m.With("GIT_TASKS_OFFLINE=1").Tasks("list")
	}
	for _, m := range []teammate{lead, dev} {
		m.Tasks("sync")
		m.expect(audit, "completed, merged in "+auditPull.MergeCommit)
	}
	if noted := dev.Git("log", "--format=%s", "--grep=merge "+audit, "origin/tasks"); strings.Count(noted, audit) != 1 || len(dev.Show(audit).Comments) > 0 {
		t.Errorf("the merge was noted by:\n%s", noted)
	}

	t.Log("A backport to a branch from before the sharing meets no conflict, and changes no task.")
	backlog := dev.Git("rev-parse", "tasks")
	dev.Git("switch", "-q", "--no-track", "-c", "backport", "origin/release")
	dev.Git("cherry-pick", "-x", loginPull.MergeCommit)
	project.Merge(dev.propose("backport", "release", "Backport the login form"), testgitea.MergeCommit)
	dev.Git("switch", "-q", "main")
	if dev.Tasks("sync"); dev.Git("rev-parse", "tasks") != backlog {
		t.Errorf("the backport led to:\n%s", dev.Git("log", "--stat", backlog+"..tasks"))
	}

	t.Log("A revert reopens its task, even squashed under a title of its own. Pruning reopens none.")
	dev.Git("switch", "-q", "--no-track", "-c", "back-out", "origin/main")
	dev.Git("revert", "--no-edit", "-m1", auditPull.MergeCommit)
	revert := project.Merge(dev.propose("back-out", "main", "Stop logging passwords"), testgitea.Squash)
	dev.Git("fetch", "-q")
	dev.Git("switch", "-q", "--no-track", "-c", "prune", "origin/main")
	dev.Git("rm", "-qr", ".tasks/_done")
	dev.Commit("Prune the records")
	project.Merge(dev.propose("prune", "main", "Prune the records"), testgitea.Squash)

	t.Log("A clone made only now sees all that, and an edit made through the site.")
	project.EditFile("tasks", lead.Show(audit).Path, func(text string) string { return strings.Replace(text, "priority: medium", "priority: critical", 1) })
	late := newTeammate(t, project)
	shallow := newTeammate(t, project, "--depth", "1")
	for _, m := range []teammate{late, shallow, lead, dev} {
		m.Tasks("sync")
		m.expect(audit, "pending, ready")
		m.expect(login, "completed, merged in "+loginPull.MergeCommit)
		m.expect(limits, "completed, merged in "+limitsPull.MergeCommit)
		if seen := m.Show(audit); seen.Priority != "critical" || !strings.Contains(seen.Reason, "reverted on main by commit "+revert.MergeCommit[:12]) {
			t.Errorf("the reverted task is %+v", seen)
		}
		if got, want := m.Git("rev-parse", "tasks"), late.Git("rev-parse", "tasks"); got != want {
			t.Errorf("one clone's backlog is at %s, and another's at %s", got, want)
		}
	}
	lead.Tasks("check")
	if claims := lead.Git("ls-remote", "origin", "refs/tasks/*"); claims != "" {
		t.Errorf("claims are left on the site:\n%s", claims)
	}
}
