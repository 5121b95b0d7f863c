package query

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"gittasks/gitstore"
	"gittasks/internal/fault"
	"gittasks/internal/store"
	"gittasks/internal/task"
	"gittasks/internal/testrepo"
)

// wednesday is late in the day west of Greenwich, where UTC has reached Thursday.
var wednesday = time.Date(2027, 3, 10, 22, 0, 0, 0, time.FixedZone("", -8*60*60))

// dated has, in tree order: a with its children b and c; d; e; f. Kim is working on d.
func dated(t *testing.T) Source {
	r := testrepo.Unborn(t)
	for _, c := range []struct {
		name, content string
		daysAgo       int
	}{
		{"a", "labels: [auth, good first issue]\ndue: 2027-03-09\ncomplexity: 8\n---\n# Café accounts", 30},
		{"c", "parent: a\nstatus: done\ndue: 2027-03-01\npriority: critical\n---\n# Login form", 20},
		{"e", "depends_on: [d]\npriority: low\nassignee: me\ncreated: 2027-03-11T05:00:00Z\n---\n# Announce", 15},
		{"f", "status: deferred\nuntil: 2027-03-15\nlabels: [later]\ndue: 2027-04-01\ncreated: 2027-03-11T09:00:00Z\n---\n# Łódź office", 15},
		{"d", "due: 2027-03-10\n---\n# Deploy\n\nSee https://example.com", 15},
		{"b", "parent: a\nstatus: review\nlabels: [auth, later]\nassignee: '@Sam'\npriority: high\ndue: 2027-03-12\n---\n# Sessions", 2},
	} {
		rank := "---\nrank: " + c.name + "\n"
		r.Write(".tasks/"+c.name+".md", rank+c.content)
		r.With("GIT_AUTHOR_DATE=" + wednesday.AddDate(0, 0, -c.daysAgo).Format(time.RFC3339)).Commit("Plan")
	}
	repo, err := gitstore.Open(t.Context(), r.Dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(repo.Close)
	tasks, err := store.Load(t.Context(), repo, gitstore.Place{Commit: r.Git("rev-parse", "HEAD")})
	if err != nil {
		t.Fatal(err)
	}
	return Source{
		Tasks: tasks, Now: wednesday, Me: "sam",
		Holds: func(n *task.Node) task.Hold { return map[string]task.Hold{"d": task.Claimed}[n.ID] },
		Work:  func(n *task.Node) Work { return map[string]Work{"d": {Owner: "kim", Status: task.InProgress}}[n.ID] },
	}
}

func TestQueries(t *testing.T) {
	t.Parallel()
	source := dated(t)
	for where, want := range map[string]string{
		"": "abdef", "status:review": "b", "Status:Done,in-progress": "cd", "status:review status:done": "bc", "-status:review,deferred": "ade",
		"label:auth -label:later": "a", "label:auth label:later": "b", "label:auth,later": "abf", "label:none": "de",
		`label:"good first issue"`: "a", "label:“good first issue”": "a",
		"priority:>=high": "b", "priority:<medium": "e", "priority:high priority:low": "be", "complexity:>7": "a", "complexity:<9": "a",
		"assignee:me": "b", `assignee:"me"`: "e", "assignee:@kim": "d", "assignee:none": "af",
		"parent:a": "b", "parent:none": "adef", "depends-on:d": "e", "id:c,d": "cd", "title:cafe": "a",
		"CAFE": "a", "lodz": "f", "login": "c", "-deploy": "abef", `"https://example.com"`: "d",
		"due:<7d": "abd", "due:2d": "abd", "due:<2d": "ad", "due:today": "d", "due:friday": "b", "due:>today due:<2027-04-01": "b", "due:none": "e",
		"KI": "d", "@ki deploy": "d", "kim announce": "", "-kim": "abef",
		"until:monday": "f",
		"changed:>3d":  "adef", "changed:<3d": "b", "changed:3w": "bdef", "changed:monday": "b", "changed:>monday": "", "changed:<=2027-02-08": "a",
		"since:monday": "b", "since:tuesday": "", "created:today": "e", "created:>today": "f",
		"is:overdue": "a", "is:stale": "ae", "is:mine": "b", "is:claimed": "d", "is:waiting": "ae", "is:ready": "",
		"is:finished": "c", "-is:active": "c", "is:active,finished": "abcdef",
		"sort:due": "adbfe", "sort:-due": "fbdae", "sort:priority,-title": "bfdae", "sort:changed": "bdefa",
		"status:review label:auth due:<7d changed:<3d": "b",
	} {
		found, err := source.Choose(t.Context(), Filter{Where: where})
		if got := ids(found); err != nil || got != want {
			t.Errorf("%s gives %q, %v; want %q", where, got, err, want)
		}
	}
	tree, err := source.ChooseTree(t.Context(), Filter{Where: "sort:-title", All: true})
	if got := ids(tree); err != nil || got != "fdabce" {
		t.Errorf("the sorted tree is %q, %v", got, err)
	}
}

func TestAMistakeNamesTheWordAndWhatWouldFit(t *testing.T) {
	t.Parallel()
	for word, remedy := range map[string]string{
		"stauts:review": "Did you mean status?", "status:revview": "Did you mean review?", "status:overdue": "is:overdue",
		"is:blocked": "status:blocked", "priority:>soon": "critical, high", "due:<3m": "12h, 3d", "due:2027-02-30": "2027-03-10",
		"changed:01/02/2027": "yesterday", "label:": "label:VALUE", "label:a,": "no spaces", `label:"a b`: "two quotes", "due<7d": "due:<7d",
		"OR": "comma", "-": "-label:later", "sort:size": "priority", "-sort:due": "sort:-due", "complexity:hard": "1 to 10", "http://x": "double quotes",
	} {
		_, err := Parse("is:mine "+word, wednesday)
		if !fault.Is(err, fault.Invalid) {
			t.Errorf("%s gives %v", word, err)
		} else if got := fault.From(err); !strings.Contains(got.Message, "`"+word+"`") || !strings.Contains(strings.Join(got.Remediation, " "), remedy) {
			t.Errorf("%s gives %+v, want a remedy with %q", word, got, remedy)
		}
	}
}

func TestALabelThatNoTaskHasIsPointedOut(t *testing.T) {
	t.Parallel()
	source, warned := dated(t), ""
	source.Warn = func(format string, args ...any) { warned += fmt.Sprintf(format, args...) }
	if _, err := source.Choose(t.Context(), Filter{Where: "label:auth -label:latre"}); err != nil || warned != `no task has the label "latre"; did you mean later?` {
		t.Errorf("got %q, %v", warned, err)
	}
}

func TestDays(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"today": "2027-03-10", "Tomorrow": "2027-03-11", "friday": "2027-03-12", "wed": "2027-03-17", "tues": "2027-03-16",
		"3d": "2027-03-13", "2 weeks": "2027-03-24", "3h": "2027-03-11", "1mo": "2027-04-10", " 2027-01-15 ": "2027-01-15", "2027-01-15T23:30:00-02:00": "2027-01-15",
	} {
		if got, err := ParseDay(text, wednesday); err != nil || got != want {
			t.Errorf("%q gives %q, %v; want %s", text, got, err, want)
		}
	}
	if got, _ := ParseDay("1mo", time.Date(2027, 1, 31, 0, 0, 0, 0, time.UTC)); got != "2027-02-28" {
		t.Errorf("a month after January 31 is %s", got)
	}
}

func TestAnyValueSurvivesQuoting(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[a"][a ",:<-]{0,6}[a"]`).Draw(t, "text")
		words, closed := splitOutsideQuotes(Term("label", text, "b"), func(r rune) bool { return r == ' ' || r == ',' })
		if !closed || len(words) != 2 || unquote(strings.TrimPrefix(words[0], "label:")) != (value{text, true}) {
			t.Fatalf("it reads back as %q", words)
		}
	})
}
