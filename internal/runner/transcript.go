package runner

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"gittasks/internal/engine"
)

// transcript is what a program's output says of how its work went.
type transcript struct {
	// acted is set once the agent has used a tool.
	acted  bool
	denied []denial
	// failure is the error that the host reported, if it did.
	failure string
	// lastLines are the last few lines that are not JSON events.
	lastLines []string

	// changed are the files that a sandboxed agent says it changed, as absolute paths or from the top of its checkout.
	changed []string

	// calls holds calls by their IDs, for a host that reports a call and its denial on separate lines.
	calls map[string]denial
}

// denial is a call that the host did not allow.
type denial struct{ tool, command string }

func (d denial) String() string {
	return engine.Truncate(engine.OneLine(cmp.Or(d.command, d.tool)), 120)
}

// readTranscript reads a program's output, in which its stdout and stderr are mixed. The host is the zero value for any other program.
func readTranscript(output io.Reader, host preset) transcript {
	const kept = 3
	t := transcript{calls: map[string]denial{}}
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadBytes('\n')
		switch line = bytes.TrimSpace(line); {
		case host.readEvent != nil && bytes.HasPrefix(line, []byte("{")) && json.Valid(line):
			host.readEvent(&t, line)
		case len(line) > 0:
			t.lastLines = append(t.lastLines[max(len(t.lastLines)-kept+1, 0):], engine.Truncate(engine.OneLine(string(line)), 300))
			if host.readText != nil {
				host.readText(&t, string(line))
			}
		}
		if err != nil {
			return t
		}
	}
}

func (t *transcript) deny(tool, command string) {
	if d := (denial{tool, command}); !slices.Contains(t.denied, d) {
		t.denied = append(t.denied, d)
	}
}

// deniedChecks gives the denied commands that might have checked the work.
func (t transcript) deniedChecks() (commands []string) {
	for _, d := range t.denied {
		if mayBeCheck(d.command) {
			commands = append(commands, "`"+d.String()+"`")
		}
	}
	return commands
}

// cause is the likeliest cause of a failure. Programs print it last, after their banners and warnings.
func (t transcript) cause() string {
	return cmp.Or(engine.Truncate(engine.OneLine(t.failure), 600), strings.Join(t.lastLines, " "))
}

// accountTrouble matches how hosts and providers say that they will serve no task at all.
var accountTrouble = lazyPattern(`(?i)(status|error|code)\W{0,3}(401|402|403|429)\b|not logged in|log ?in again|/login|authenticat|unauthori[sz]ed|api[ _-]key|quota|usage limit|hit your limit|rate limit|credit balance`)

// hostIsAtFault reports whether a preset failed for a reason that has nothing to do with the task, so the next task would fail too.
func (t transcript) hostIsAtFault(p preset) bool {
	trouble := accountTrouble()
	if p.readEvent == nil {
		return p.program != "" && trouble.MatchString(t.cause())
	}
	// Gemini CLI gives the status only among its last lines.
	return !t.acted || trouble.MatchString(t.failure+" "+strings.Join(t.lastLines, " "))
}
