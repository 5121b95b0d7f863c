package exchange

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gittasks/internal/exchange/export"
	"gittasks/internal/exchange/source"
	"gittasks/internal/fault"
)

const jiraFile = `Summary,Issue key,Issue id,Issue Type,Status,Priority,Resolution,Assignee,Created,Due date,Labels,Labels,Description,Sprint,Inward issue link (Blocks),Outward issue link (Blocks),Custom field (Flagged),Comment,Comment,Parent,Status Category
Checkout,SHOP-1,10001,Epic,Building,Highest,,,05/Jan/26 2:30 PM,01/Feb/26 12:00 AM,web,pay,"Two
lines, quoted",Sprint 1,,,,06/Jan/26 9:00 AM;dev;One; two,Plain,,In Progress
Cart,SHOP-2,10002,Sub-task,Erledigt,Minor,Done,dev,05/Jan/26 2:31 PM,,,,,,,SHOP-3,,,,10001,Done
Card,SHOP-3,10003,Task,To Do,Medium,,,05/Jan/26 2:32 PM,,,,,,SHOP-2,,,,,10001,To Do
Cash,SHOP-4,10004,Bug,Closed,Low,Won't Do,,05/Jan/26 2:33 PM,,,,,,,,,,,,Done
Tax,SHOP-5,10005,Task,To Do,High (P3),,,05/Jan/26 2:34 PM,,,,,,,,Impediment,,,,To Do
`

func TestJira(t *testing.T) {
	t.Parallel()
	store := memStore{}
	report := store.importText(t, source.Stdin, jiraFile)
	same(t, "tasks", store.outline(t), `
SHOP-1 Checkout [in_progress] !critical +web +pay +Epic +Building
  SHOP-2 Cart [completed] !low +Erledigt
  SHOP-3 Card <Cart
SHOP-4 Cash [cancelled] !low +Bug
SHOP-5 Tax [blocked] !high`)
	epic := store.titled(t, "Checkout")
	same(t, "fields", fmt.Sprint(epic.Spec, "|", epic.Created.Format(time.RFC3339), "|", epic.Due, "|", epic.Imported),
		"Two\nlines, quoted|2026-01-05T14:30:00Z|2026-02-01|from: csv\ncolumns:\n  Sprint: Sprint 1\n")
	same(t, "comments", store.comments(t, "Checkout"), "2026-01-06T09:00:00Z|dev|One; two\n2026-01-05T14:30:00Z||Plain")
	if left := fmt.Sprint(report.LeftBehind); !strings.Contains(left, `"Priority", "Sprint", which`) {
		t.Errorf("left behind: %s", left)
	}
}

func TestTables(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, file, mapping, outline string }{
		{"Linear", `"ID","Title","Status","Priority","Labels","Created","Completed","Canceled","Archived","Parent issue","Blocked by"
"E-1","'=A","Live","No priority","a, b","Fri Oct 02 2026 17:00:00 GMT+0000 (GMT+00:00)","2026-10-03T09:00:00.000Z","","2026-10-09T09:00:00.000Z","",""
"E-2","B","Triage","Urgent","","","","","","","E-1, E-3"
"E-3","C","Todo","Low","","","","","2026-10-09T09:00:00.000Z","E-1",""`, "",
			"E-1 =A [completed] +a +b +Live\n  E-3 C [cancelled] !low\nE-2 B [deferred] !critical +Triage <=A <C"},
		{"links by title", "Name,Completed At,Parent task,Blocked By (Dependencies)\n\"Plan, then do\",,,\nDraft,2026-01-02,\"Plan, then do\",\nShip,,,\"Plan, then do\"", "",
			"? Plan, then do\n  ? Draft [completed]\n? Ship <Plan, then do"},
		{"a spreadsheet", "sep=;\nOur plan;;\n;;\n;TASK ;Done?\n;A;TRUE\n;;\n;5\" disk;no\n;TASK ;Done?\n;B\n;Total;2\n", "", "? A [completed]\n? 5\" disk\n? B"},
		{"numbers with a point", "ID,Task,Parent,Depends on\n1.0,A,,\n2,B,,1\n3,C,2.0,\n```", "", "1.0 A\n2 B <A\n  3 C"},
		{"tabs and shares", "Task\t% Complete\nA\t100%\nB\t40%", "", "? A [completed]\n? B"},
		{"an unknown status is held", "Title,Status\nA,Erledigt\nB,✅\nC,3\nD,", "", "? A [deferred] +Erledigt\n? B [completed]\n? C [deferred] +3\n? D"},
		{"mapped", "Nr;Aufgabe;Stand;Bereich\n1;A;Erledigt;ui\n2;B;Offen;", "title=Aufgabe status=stand list=Bereich done=Erledigt pending=offen", "2 B\nui: 1 A [completed]"},
		{"no status", "Task,Phase\nA,Done", "status=", "? A"},
	} {
		store, mapped := memStore{}, options
		mapped.Map = strings.Fields(c.mapping)
		if err := store.try(t, "plan.csv", c.file, mapped); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
		same(t, c.name, store.outline(t), c.outline)
	}
}

func TestDatesInATable(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ cells, order, due string }{
		{"03/04/2026\nB,25/12/2026", "", "2026-04-03"}, {"3/4/26 15:00\nB,12/25/26", "", "2026-03-04"}, {"03/04/2026", "mdy", "2026-03-04"},
		{"3.4.2026", "", "2026-04-03"}, {"2026/3/4", "", "2026-03-04"}, {`"Mar 4, 2026"`, "", "2026-03-04"}, {"4-Mar-26", "", "2026-03-04"},
		{"46085", "", "2026-03-04"}, {"soon", "", ""},
	} {
		store := memStore{}
		if err := store.try(t, "plan.csv", "Task,Due\nA,"+c.cells, source.Options{Dates: c.order}); err != nil {
			t.Fatal(err)
		}
		got := store.titled(t, "A")
		if same(t, c.cells, got.Due, c.due); strings.Contains(got.Imported, "Due") != (c.due == "") {
			t.Errorf("%s: imported is %s", c.cells, got.Imported)
		}
	}
}

func TestATableThatWouldBeMisreadIsRefused(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file, mapping string
		code          fault.Code
		words         string
	}{
		{"Task,Due\nA,03/04/2026", "", fault.Ambiguous, `line 2: "03/04/2026" could have the day or the month first`},
		{"Task,Phase\nA,Begun\nB,Done", "", fault.Ambiguous, `line 3 has "Done" in the column "Phase"`},
		{"Name,Email\nA,a@example.com", "", fault.Invalid, `something else, with the columns "Name", "Email"`},
		{"Task,Status\nA, with a comma,done", "", fault.Invalid, "line 2 has 3 cells"},
		{"Task,Status\n\"A,done\nB,done\n", "", fault.Invalid, "line 2 has a quoted cell"},
		{"Task,Status\nA,done", "spec=Text", fault.Invalid, `no column "Text"`},
		{"Task,Status\nA,done", "colour=Task", fault.Usage, `cannot map "colour=Task"`},
	} {
		refused(t, memStore{}.try(t, "plan.csv", c.file, source.Options{Map: strings.Fields(c.mapping)}), c.code, c.words)
	}
}

func TestRowsWithNoIDAreKnownByTheirTitles(t *testing.T) {
	t.Parallel()
	store := memStore{}
	store.importText(t, "plan.csv", "Task,Status\nA,todo\nB,todo\nB,done")
	report := store.importText(t, "plan (1).csv", "Task,Status\nC,todo\nB,todo\nB,done\nA,done")
	same(t, "tasks", store.outline(t), "? A\n? B\n? B [completed]\n? C")
	same(t, "finished only there", fmt.Sprint(report.FinishedThere), "["+store.titled(t, "A").ID+"]")
}

func TestOurCSVComesBack(t *testing.T) {
	t.Parallel()
	first := titledStore(t, "=1+1", "'-quoted", "Plain")
	first.importText(t, "issues.jsonl", beadsFile)
	first[".tasks/ui/z--z.md"] = "---\nstatus: deferred\nreason: Later\nuntil: 2099-01-01\ncomplexity: 3\ndepends_on: [a]\n---\n# Z\n"
	exported, _ := first.export(t, export.CSV)
	second := memStore{}
	second.importText(t, "tasks.csv", exported)
	again, _ := second.export(t, export.CSV)
	lines := func(text string) string {
		return strings.TrimSpace(strings.Join(slices.Sorted(strings.Lines(text)), ""))
	}
	same(t, "a second export", lines(again), lines(exported))
	same(t, "into the store that it came from", fmt.Sprint(first.importText(t, "tasks.csv", exported).Imported), "0")
}

func TestARowKeepsItsOtherAssigneesAndParents(t *testing.T) {
	t.Parallel()
	store := memStore{}
	report := store.importText(t, "plan.csv", "ID,Title,Assignees,Parent,Epic Link\n1,A,\"dev, lead\",,\n2,B,,1,A\n3,C,,1,2")
	store.importText(t, "more.csv", "ID,Title,Assignee\n4,D,dev; lead\n5,E,\"Lead, Team\"")
	for title, want := range map[string]string{"A": "dev|Assignees: dev, lead", "B": "|", "C": `|Epic Link: "2"`, "D": "dev|Assignee: dev; lead", "E": "Lead, Team|"} {
		got := store.titled(t, title)
		_, kept, _ := strings.Cut(got.Imported, "columns:")
		same(t, title, got.Assignee+"|"+strings.TrimSpace(kept), want)
	}
	same(t, "repairs", kinds(report), "extra_parent")
}
