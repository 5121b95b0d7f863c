package issues_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/issues"
	"gittasks/internal/issues/link"
	"gittasks/internal/task"
	"gittasks/internal/testengine"
	"gittasks/internal/testgitea"
	"gittasks/internal/testrepo"
)

// scenarios hold on both kinds of site, in both storage modes.
var scenarios = map[string]func(*testing.T, *world){
	"both ways": bothWays, "collisions": collisions, "outsiders' issues": outsidersIssues, "outsiders' edits": outsidersEdits,
	"two clones at once": twoClonesAtOnce, "limits": limits, "an import": anImport, "edits at the last moment": editsAtTheLastMoment,
}

// inBothModes runs only the scenario "both ways" in a shared backlog, unless all is set.
func inBothModes(t *testing.T, newWorld func(*testing.T) *world, all bool) {
	for name, scenario := range scenarios {
		for _, shared := range []bool{false, true} {
			if shared && !all && name != "both ways" {
				continue
			}
			t.Run(fmt.Sprint(name, " shared=", shared), func(t *testing.T) {
				if name == "two clones at once" || name == "limits" {
					testrepo.Long(t)
				}
				w := newWorld(t)
				w.shared = shared
				scenario(t, w)
			})
		}
	}
}

func TestOnGitHub(t *testing.T) {
	inBothModes(t, onGitHub, !testing.Short())
	t.Run("pages", func(t *testing.T) { pages(t, onGitHub(t), 205) })
}

func TestOnGitea(t *testing.T) {
	testrepo.Long(t)
	gitea := testgitea.Start(t)
	users, tokens, made := map[string]*testgitea.User{}, map[string]string{}, 0
	for _, name := range []string{"owner", "dev", "visitor"} {
		users[name] = gitea.NewUser(name)
		tokens[name] = users[name].Token
	}
	at := func(t *testing.T, name string) *world {
		return &world{t: t, root: gitea.URL, api: gitea.URL + "/api/v1", name: name, tokens: tokens}
	}
	onGitea := func(t *testing.T) *world {
		made++
		return at(t, users["owner"].NewRepository(fmt.Sprint("shop", made)).Invite(users["dev"]).FullName)
	}
	inBothModes(t, onGitea, false)
	t.Run("pages", func(t *testing.T) { pages(t, onGitea(t), 105) })

	t.Run("the remote names the site and git has the token", func(t *testing.T) {
		repository := users["owner"].NewRepository("plain")
		testengine.New(t, backlog).Git("push", "-q", repository.GitURL(), "main")
		w, r := at(t, repository.FullName), repository.Clone()
		c := &clone{Repo: r, t: t, e: testengine.Person(r), bridge: issues.Bridge{Getenv: func(string) string { return "" }}}
		c.push("one", "two")
		w.call("owner", "DELETE", "/issues/1", nil, nil)
		warns(t, c.sync(), "#1 was deleted")
		c.settled()
		same(t, c.push("one").Data.Changed[0].Number, 3)
	})

	t.Run("a team that can only read is not trusted", func(t *testing.T) {
		owner := users["owner"]
		owner.Call("POST", "/orgs", object{"username": "firm"}, nil)
		owner.Call("POST", "/orgs/firm/repos", object{"name": "shop"}, nil)
		owner.Call("POST", "/orgs/firm/labels", object{"name": "api", "color": "#112233"}, nil)
		addTeam := func(access, member string) {
			var team struct{ ID int }
			units := object{"repo.code": access, "repo.issues": access, "repo.pulls": access}
			owner.Call("POST", "/orgs/firm/teams", object{"name": access, "permission": access, "includes_all_repositories": true, "units_map": units}, &team)
			owner.Call("PUT", fmt.Sprintf("/teams/%d/members/%s", team.ID, member), nil, nil)
		}
		addTeam("write", "dev")
		w := at(t, "firm/shop")
		w.open("owner", "By the owner", "")
		dev := w.clone("dev")
		same(t, len(dev.pull().Data.Changed), 1)
		dev.push("one")
		var own []struct{}
		w.call("owner", "GET", "/labels", nil, &own)
		same(t, []any{labelNames(w.issue(2).Labels), len(own)}, []any{[]string{"api"}, 0})

		addTeam("read", "visitor")
		w.open("visitor", "By a reader", "")
		warns(t, dev.pull(), "cannot see who has write access")
		same(t, dev.inbox(), []link.Part{link.NewIssue})
		admin := w.clone("owner")
		same(t, admin.pull().Data.Waiting, 1)
	})
}

func bothWays(t *testing.T, w *world) {
	c := w.clone("dev")
	c.amend("one", func(t *task.Task) { t.Body = t.Logged(task.Entry{Author: "dev", Text: "A private note."}) })
	c.comment("one", "From here.")
	theirs := w.open("owner", "Fix the cart", "First line.\r\n\r\n## Progress\r\n\r\n- [ ] It adds up\r\n")
	w.say("owner", theirs, "From there.")

	dry := *c
	dry.e.DryRun = true
	same(t, dry.push("one").Data.Changed[0].Sent, []string{"issue", "comments"})
	same(t, dry.pull().Data.Changed[0].Received, []string{"task"})
	same(t, []int{len(w.all("all")), c.count()}, []int{1, 2})

	c.pull()
	same(t, c.show("#1").Spec, "First line.\n\n## Progress\n\n- [ ] It adds up")
	same(t, c.comments("#1"), []string{"From there."})
	ours := c.push("one").Data.Changed[0].Number
	issue := w.issue(ours)
	same(t, []string{issue.Title, labelNames(issue.Labels)[0], issue.Assignees[0].Login}, []string{"Task one", "api", "dev"})
	same(t, issue.Body, testengine.Spec+"\n\n<!-- git-tasks task one -->")
	same(t, w.said(ours), []string{"From here."})
	c.settled()

	w.edit("owner", ours, object{"title": "A better title", "body": strings.Replace(issue.Body, "[ ]", "[x]", 1), "assignees": []string{"dev", "owner"}})
	w.label(ours, "api", "needs: design, then code")
	edited := w.say("owner", ours, "A first thought.")
	w.edit("owner", theirs, object{"state": "closed"})
	c.amend("one", func(t *task.Task) {
		t.Spec, t.Labels, t.Status = "Read this first.\n\n"+t.Spec, []string{"web"}, task.Cancelled
	})
	c.comment("#1", "Thanks.")
	same(t, len(dry.sync().Data.Changed), 2)
	same(t, w.issue(ours).Closed(), false)
	c.sync()
	one, issue := c.show("one"), w.issue(ours)
	want := "Read this first.\n\n" + strings.Replace(testengine.Spec, "[ ]", "[x]", 1)
	same(t, []string{one.Title, one.Spec, string(one.Assignee), issue.Body}, []string{"A better title", want, "dev", want + "\n\n<!-- git-tasks task one -->"})
	same(t, labelNames(issue.Labels), []string{"needs: design, then code", "web"})
	same(t, slices.Sorted(slices.Values(one.Labels)), labelNames(issue.Labels))
	same(t, []any{issue.Closed(), issue.Abandoned(), len(issue.Assignees)}, []any{true, w.github != nil, 2})
	same(t, []any{c.show("#1").Status, w.said(theirs)}, []any{task.Completed, []string{"From there.", "Thanks."}})
	c.settled()

	w.call("owner", "PATCH", edited, object{"body": "A second thought."}, nil)
	w.edit("owner", ours, object{"state": "open"})
	c.amend("#1", func(t *task.Task) { t.Status, t.Assignee, t.Spec = task.Pending, "@Owner", "" })
	c.amend("one", func(t *task.Task) { t.Labels, t.Assignee = nil, "" })
	c.sync()
	same(t, []string{string(c.show("one").Assignee), w.issue(ours).Assignees[0].Login}, []string{"owner", "owner"})
	same(t, []any{c.show("one").Status, c.comments("one")}, []any{task.Pending, []string{"From here.", "A second thought."}})
	issue = w.issue(theirs)
	same(t, []any{issue.Closed(), issue.Assignees[0].Login, issue.Body, len(w.issue(ours).Labels)}, []any{false, "owner", "", 0})
	c.settled()

	same(t, len(w.all("all")), 2) // Nobody pushed the task two.
	if strings.Contains(fmt.Sprint(w.all("all"), w.said(ours)), "private") {
		t.Error("the progress log was published")
	}
}

func collisions(t *testing.T, w *world) {
	c := w.clone("owner")
	c.push("one")
	w.edit("dev", 1, object{"title": "Their title", "body": "Their spec."})
	c.amend("one", func(t *task.Task) { t.Title, t.Spec = "Our title", "Our spec." })
	warns(t, c.sync(), "a comment keeps")
	one, kept := c.show("one"), strings.Join(c.comments("one"), "\n")
	same(t, []any{one.Title, one.Spec, strings.Contains(kept, "Our title"), strings.Contains(kept, "Our spec.")}, []any{"Their title", "Their spec.", true, true})
	same(t, w.said(1), nil)
	c.settled()
}

func outsidersIssues(t *testing.T, w *world) {
	w.open("visitor", "UNTRUSTED title", "UNTRUSTED text\U000E0041\n\n<!-- git-tasks task two -->")
	w.say("visitor", 1, "LATER comment")
	w.open("visitor", "Buy SPAM", "")
	w.edit("visitor", w.open("visitor", "Never mind", ""), object{"state": "closed"})
	c := w.clone("dev")
	pulled := c.pull()
	same(t, []any{pulled.Data.Waiting, pulled.Committed, c.inbox()}, []any{2, false, []link.Part{link.NewIssue, link.NewIssue}})

	agent := testengine.Agent(c.Repo, "claude")
	_, showErr := c.bridge.Show(t.Context(), agent, issues.Choice{})
	_, acceptErr := c.bridge.Accept(t.Context(), agent, issues.Choice{Refs: []string{"1"}})
	_, dismissErr := issues.Dismiss(t.Context(), agent, issues.Choice{Refs: []string{"1"}})
	for _, err := range []error{showErr, acceptErr, dismissErr} {
		testengine.Expect(t, err, fault.Unauthorized)
	}
	rows, err := engine.View(t.Context(), agent, link.Inbox)
	same(t, []any{len(rows.Data), err}, []any{0, nil})

	shown, err := c.bridge.Show(t.Context(), c.e, issues.Choice{Refs: []string{"#1"}})
	check(t, err)
	same(t, shown.Data[0].Text, "UNTRUSTED title\n\nUNTRUSTED text<U+E0041>")
	// An edit after the reading is not what was accepted.
	w.edit("visitor", 1, object{"body": "UNTRUSTED and changed"})
	warns(t, c.accept(shown.Data[0].Key), "was not accepted")
	same(t, c.holds("UNTRUSTED"), false)

	c.accept("1")
	same(t, []any{c.show("#1").Spec, c.holds("UNTRUSTED"), c.holds("LATER")}, []any{"UNTRUSTED and changed", true, false})
	same(t, c.inbox(), []link.Part{link.SiteComment, link.NewIssue})
	c.dismiss("2")
	c.accept("1")
	same(t, []any{c.comments("#1"), len(c.inbox()), c.holds("SPAM")}, []any{[]string{"LATER comment"}, 0, false})
	c.settled()

	c.Git("push", "-q", "origin", "main")
	same(t, w.clone("owner").pull().Data.Waiting, 0)
	c.accept("2")
	same(t, c.show("#2").Title, "Buy SPAM")
}

func outsidersEdits(t *testing.T, w *world) {
	w.open("visitor", "A report", "What happened.")
	comment := w.say("visitor", 1, "More about it.")
	c := w.clone("dev")
	c.pull()
	c.accept("1")
	c.accept("1")

	w.edit("visitor", 1, object{"title": "UNTRUSTED title", "body": "UNTRUSTED text", "state": "closed"})
	w.call("visitor", "PATCH", comment, object{"body": "UNTRUSTED comment"}, nil)
	c.amend("#1", func(t *task.Task) { t.Spec, t.Labels = "What really happened.", []string{"bug"} })
	c.sync()
	same(t, c.inbox(), []link.Part{link.Title, link.Spec, link.State, link.SiteComment})
	issue := w.issue(1)
	same(t, []any{c.holds("UNTRUSTED"), c.show("#1").Status, issue.Body, labelNames(issue.Labels)}, []any{false, task.Pending, "UNTRUSTED text", []string{"bug"}})
	c.settled()

	c.dismiss("1")
	c.sync()
	same(t, []any{c.holds("UNTRUSTED"), w.issue(1).Body, len(c.inbox())}, []any{false, "What really happened.", 0})
	c.settled()

	// The issue's history shows that these are a writer's.
	w.edit("owner", 1, object{"title": "A crash on start", "state": "open"})
	w.edit("owner", 1, object{"state": "closed"})
	c.sync()
	same(t, []any{c.show("#1").Title, c.show("#1").Status, len(c.inbox())}, []any{"A crash on start", task.Completed, 0})
	w.edit("visitor", 1, object{"state": "open"})
	c.sync()
	c.accept("1")
	same(t, c.show("#1").Status, task.Pending)
	c.settled()
}

func atOnce(t *testing.T, clones []*clone, run func(*clone) (reply, error)) {
	var wait sync.WaitGroup
	for _, c := range clones {
		wait.Go(func() {
			if _, err := run(c); err != nil {
				t.Error(err)
			}
		})
	}
	wait.Wait()
}

// exchange brings two clones' commits together. In the default mode that takes only stock git.
func exchange(t *testing.T, w *world, clones ...*clone) {
	t.Helper()
	for _, c := range append(clones, clones[0]) {
		if w.shared {
			_, err := engine.WithSession(t.Context(), c.e, func(s *engine.Session) (any, error) { return s.Backend.Sync(s.Ctx, s.Now) })
			check(t, err)
		} else {
			c.Git("pull", "-q", "--no-rebase", "--no-edit")
			c.Git("push", "-q")
		}
	}
}

func twoClonesAtOnce(t *testing.T, w *world) {
	a := w.clone("owner")
	a.comment("one", "Before it was published.")
	exchange(t, w, a)
	b := w.clone("dev")
	both := []*clone{a, b}
	atOnce(t, both, func(c *clone) (reply, error) { return c.tryPush("one") })
	open := w.all("open")
	same(t, len(open), 1)
	number := open[0].Number

	theirs := w.open("owner", "From the site", "Text.")
	w.say("dev", theirs, "A comment.")
	w.edit("owner", number, object{"title": "Renamed"})
	atOnce(t, both, func(c *clone) (reply, error) { return c.bridge.Pull(t.Context(), c.e, issues.PullRequest{}) })
	a.comment("one", "Only in one clone.")
	a.sync()
	b.sync()
	exchange(t, w, a, b)
	b.comment("one", "In both.")
	exchange(t, w, b, a)
	atOnce(t, both, (*clone).trySync)
	exchange(t, w, a, b)
	for _, c := range both {
		c.sync()
		c.settled()
		want := []string{"Before it was published.", "In both.", "Only in one clone."}
		same(t, slices.Sorted(slices.Values(w.said(number))), want)
		same(t, slices.Sorted(slices.Values(c.comments("one"))), want)
		same(t, []any{c.count(), c.show("one").Title, len(c.comments(fmt.Sprint("#", theirs)))}, []any{3, "Renamed", 1})
	}
}

func limits(t *testing.T, w *world) {
	c := w.clone("dev")
	title, spec := strings.Repeat("é", 300), "The start.\n"+strings.Repeat(strings.Repeat("é", 20)+strings.Repeat("x", 979)+"\n", 260)+"The end."
	c.amend("one", func(t *task.Task) {
		t.Title, t.Spec, t.Assignee, t.Labels = title, spec, "claude", []string{"api", strings.Repeat("x", 60)}
	})
	c.comment("one", spec)
	pushed := c.push("one")
	for _, words := range []string{"the title of one is too long", "the spec of one is too long", "cannot assign claude", "longer than 50"} {
		warns(t, pushed, words)
	}
	same(t, []any{pushed.Data.Failed, w.said(1)}, []any{0, []string{"The start."}})
	c.settled()

	w.edit("owner", 1, object{"body": strings.Replace(w.issue(1).Body, "The start.", "A new start.", 1)})
	c.sync()
	one := c.show("one")
	same(t, []any{one.Title, string(one.Assignee), len(one.Labels), len(one.Comments)}, []any{title, "claude", 2, 1})
	same(t, one.Spec == strings.Replace(spec, "The start.", "A new start.", 1), true)
	c.settled()
}

func anImport(t *testing.T, w *world) {
	w.open("owner", "The old title", "The text.")
	w.say("owner", 1, "It was in the file.")
	c := w.clone("dev")
	_, err := testengine.Update(t, c.e, func(tx *engine.Tx) error {
		comment, _ := task.RenderComment(task.Entry{Author: "owner", Text: "It was in the file."})
		check(t, tx.WriteFile(".tasks/_comments/old/0001-bcd.md", comment))
		front := fmt.Sprintf("---\naliases: ['#1']\nimported:\n  from: github\n  url: %s\n  number: 1\n---\n", w.issue(1).URL)
		return tx.SaveFile(".tasks/old.md", []byte(front+"\n# The old title\n\nThe text.\n"))
	})
	check(t, err)
	c.amend("old", func(t *task.Task) { t.Spec += "\n\nOur own notes." })
	w.edit("owner", 1, object{"title": "The new title"})
	c.pull()
	old := c.show("old")
	same(t, []any{c.count(), old.Title, old.Spec, len(old.Comments)}, []any{3, "The new title", "The text.\n\nOur own notes.", 1})
	warns(t, c.sync(), "until you run: git tasks issues push old")
	same(t, w.issue(1).Body, "The text.")
	c.push("old")
	same(t, []any{len(w.all("all")), w.issue(1).Body, len(w.said(1))}, []any{1, old.Spec, 1})
	c.settled()
}

func pages(t *testing.T, w *world, count int) {
	for i := 1; i <= count; i++ {
		if w.open("owner", fmt.Sprint("Issue ", i), ""); i%3 > 0 {
			w.say("owner", i, fmt.Sprint("On ", i))
		}
	}
	w.label(3, "bug")
	w.label(4, "docs", "Status/Blocked")
	if w.github == nil {
		code := testrepo.New(t)
		code.Git("switch", "-qc", "work")
		code.Write("a.txt", "a\n")
		code.Commit("Add a file")
		code.Git("push", "-q", strings.Replace(w.root, "://", "://owner:"+w.token("owner")+"@", 1)+"/"+w.name, "main", "work")
		testrepo.Eventually(t, "the site knows both branches", func() bool {
			var branches []struct{}
			w.call("owner", "GET", "/branches", nil, &branches)
			return len(branches) == 2
		})
	}
	w.call("owner", "POST", "/pulls", object{"title": "A pull request", "head": "work", "base": "main"}, nil)
	w.say("owner", count+1, "On the pull request.")

	c := w.clone("dev")
	warns(t, c.pull("absent"), "no issue has the label absent")
	same(t, []int{len(c.pull("BUG").Data.Changed), len(c.pull("bug", "docs").Data.Changed)}, []int{1, 1})
	same(t, []int{len(c.pull().Data.Changed), c.count()}, []int{count - 2, count + 2})
	same(t, []task.Status{c.show("#3").Status, c.show("#4").Status}, []task.Status{task.Pending, task.Blocked})
	for _, i := range []int{1, 50, 101, count - 1} {
		same(t, c.comments(fmt.Sprint("#", i)), map[bool][]string{true: {fmt.Sprint("On ", i)}}[i%3 > 0])
	}
	c.settled()
	_, err := c.bridge.Pull(t.Context(), c.e, issues.PullRequest{Numbers: []string{fmt.Sprint(count + 1)}})
	testengine.Expect(t, err, fault.NotFound)
}
