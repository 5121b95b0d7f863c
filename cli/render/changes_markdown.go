package render

import (
	"fmt"
	"strings"

	"gittasks/cli/term"
	"gittasks/internal/engine"
	"gittasks/internal/ops/history"
)

// MarkdownDiff lays a comparison out for a pull request. Users' text only ever
// stands in code spans and fences: escaping would not stop a hosting site from
// turning @name into a notification, or #12 into a link.
func MarkdownDiff(c history.Comparison, tag string) string {
	// GitHub refuses a comment of more than 65,536 characters.
	const mostBytes = 60_000
	var out strings.Builder
	fmt.Fprintf(&out, "### Tasks\n\n%s since %s.\n", Summarize(c.Changes), codeSpan(c.Base))
	for i, change := range c.Changes {
		item := markdownChange(change.ForPeople(), tag)
		if out.Len()+len(item) > mostBytes {
			fmt.Fprintf(&out, "\n%d more did not fit here; `git tasks diff` shows them all.\n", len(c.Changes)-i)
			break
		}
		out.WriteString("\n" + item)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func markdownChange(change engine.Change, tag string) string {
	const mostLines = 40
	var out, long strings.Builder
	fmt.Fprintf(&out, "- **%s** %s", change.Kind, codeSpan(strings.TrimSpace(change.ID+" "+change.Title)))
	if change.ID != "" && change.Tag != tag {
		out.WriteString(" in " + codeSpan(change.Tag))
	}
	out.WriteString("\n")
	for _, field := range change.Fields {
		if field.Short() {
			fmt.Fprintf(&out, "  - %s: %s\n", field.Field, describeValues(field, codeSpan, codeSpan))
			continue
		}
		lines := field.Lines(mostLines)
		for i, line := range lines {
			lines[i] = term.Truncate(term.SafeLine(line), widestMarkdown)
		}
		fence := backticksAround(strings.Join(lines, "\n"), 3)
		fmt.Fprintf(&long, "\n  <details><summary>%s</summary>\n\n  %sdiff\n  %s\n  %s\n\n  </details>\n",
			field.Field, fence, strings.Join(lines, "\n  "), fence)
	}
	return out.String() + long.String()
}

const widestMarkdown = 300

func codeSpan(text string) string {
	text = term.Truncate(term.SafeLine(text), widestMarkdown)
	ticks := backticksAround(text, 1)
	if len(ticks) > 1 || text == "" {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// backticksAround gives a run of backticks that is longer than any in the text.
func backticksAround(text string, least int) string {
	ticks := strings.Repeat("`", least)
	for strings.Contains(text, ticks) {
		ticks += "`"
	}
	return ticks
}
