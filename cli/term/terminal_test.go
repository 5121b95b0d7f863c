package term

import (
	"bufio"
	"strings"
	"testing"
)

func onTerminal(t *testing.T, width int, colour bool, print func(*Printer)) string {
	t.Helper()
	var out strings.Builder
	p := &Printer{Writer: bufio.NewWriter(&out), Terminal: true, colour: colour, width: width}
	print(p)
	if err := p.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestATableFitsAnyTerminal(t *testing.T) {
	t.Parallel()
	for width := 1; width <= 120; width++ {
		out := onTerminal(t, width, true, func(p *Printer) {
			p.Table([][]Cell{
				{Cyan.Cell("k3f9x2m"), Blue.Cell(strings.Repeat("branch", 5)), Plain.Cell("in_progress"), Plain.Cell(strings.Repeat("登录", 30)), Dim.Cell("waits")},
				{Cyan.Cell("b"), Blue.Cell(""), Plain.Cell("pending"), Plain.Cell("Short"), Dim.Cell(strings.Repeat("remark ", 20))},
			}, 3)
		})
		for line := range strings.SplitSeq(out, "\n") {
			if shownWidth(line) > width {
				t.Errorf("at %d columns: %q", width, line)
			}
		}
	}
}

func TestATitleUsesTheRoomOfEmptyCells(t *testing.T) {
	t.Parallel()
	const title = "Export the month's invoices as CSV for accountants"
	out := onTerminal(t, 60, false, func(p *Printer) {
		p.Table([][]Cell{{Cyan.Cell("a"), Plain.Cell(title), Dim.Cell("")}, {Cyan.Cell("b"), Plain.Cell(title), Dim.Cell("in progress on branch main")}}, 1)
	})
	if want := "a  " + title + "\nb  Export the month's invoices as…  in progress on branch m…\n"; out != want {
		t.Errorf("got\n%swant\n%s", out, want)
	}
}

func TestProseBreaksBetweenWordsAndCodeDoesNot(t *testing.T) {
	t.Parallel()
	const code = "go test ./... -run Login -count 1"
	out := onTerminal(t, 20, true, func(p *Printer) { p.Markdown("The form **renders** and validation is next.\n```\n"+code+"\n```", "  ") })
	if want := "  The form \x1b[1mrenders\x1b[0m\n  and validation is\n  next.\n"; !strings.HasPrefix(out, want) || !strings.Contains(out, code) {
		t.Errorf("got %q", out)
	}
}

func TestMarksAreStyledButNotInsideAddresses(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"~~dropped~~ in ~5 days":            "\x1b[9mdropped\x1b[0m in ~5 days\n",
		"https://example.com/__init__.py":   "https://example.com/__init__.py\n",
		"**see https://example.com/a** now": "\x1b[1msee https://example.com/a\x1b[0m now\n",
		"*https://example.com/a*":           "\x1b[3mhttps://example.com/a\x1b[0m\n",
	} {
		if got := onTerminal(t, 80, true, func(p *Printer) { p.Markdown(source, "") }); got != want {
			t.Errorf("%q gave %q", source, got)
		}
	}
}
