package source

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"time"

	"gittasks/internal/exchange/checklist"
	"gittasks/internal/exchange/loose"
	"gittasks/internal/task"
)

// The names in the HTML comments that fence a Backlog.md section.
const (
	notesSection    = "NOTES"
	summarySection  = "FINAL_SUMMARY"
	commentsSection = "COMMENTS"
	oneComment      = "COMMENT"
	criteriaSection = "AC"
	doneSection     = "DOD"
	otherSection    = "OTHER"
)

var (
	sectionMarker = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^<!-- *(?:SECTION:)?([A-Z_]+):(BEGIN|END) *-->$`)
	})
	criterionNumber = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\s*[-*] \[[ xX]\] )(?:#\d+ )+`)
	})
)

// sectionOfHeading gives the section that a heading opens in files from
// before the markers.
func sectionOfHeading(line string) string {
	heading, isHeading := strings.CutPrefix(strings.ToLower(line), "## ")
	if !isHeading {
		return ""
	}
	switch strings.TrimSuffix(strings.TrimSpace(heading), " (optional)") {
	case "implementation notes":
		return notesSection
	case "final summary":
		return summarySection
	case "acceptance criteria":
		return criteriaSection
	case "definition of done":
		return doneSection
	case "description", "implementation plan", "comments":
		return otherSection
	}
	return ""
}

func readMarker(line string) (name string, begins, found bool) {
	if strings.HasPrefix(line, "<!--") {
		if m := sectionMarker().FindStringSubmatch(line); m != nil {
			return m[1], m[2] == "BEGIN", true
		}
	}
	return "", false, false
}

// splitBacklogBody sorts the lines of a body by section, without the markers.
// The spec is under "". Only markers and the headings of moved sections go.
func splitBacklogBody(body string) map[string][]string {
	lines := strings.Split(body, "\n")
	lastEnd := map[string]int{}
	for i, line := range lines {
		if name, begins, found := readMarker(strings.TrimSpace(line)); found && !begins {
			lastEnd[name] = i
		}
	}
	parts := map[string][]string{}
	section, fenced := "", false
	var code checklist.Fence
	for i, line := range lines {
		trimmed := strings.TrimSpace(line)
		name, begins, isMarker := readMarker(trimmed)
		// A marker in a code block is an example, unless the block never closes.
		if isMarker && (code == "" || fenced && !begins && name == section && i == lastEnd[name]) {
			code = ""
			switch {
			case name == oneComment:
				parts[commentsSection] = append(parts[commentsSection], "<!-- "+oneComment+" -->")
			case begins:
				section, fenced = name, lastEnd[name] > i
			case name == section:
				section, fenced = "", false
			}
			if spec := parts[""]; len(spec) > 0 && spec[len(spec)-1] != "" {
				parts[""] = append(spec, "")
			}
			continue
		}
		inCode := code.Step(line)
		if opened := sectionOfHeading(line); opened != "" && !fenced && !inCode {
			section = opened
			if opened == notesSection || opened == summarySection || strings.EqualFold(trimmed, "## Comments") && lastEnd[commentsSection] > i {
				continue
			}
			if strings.EqualFold(trimmed, "## Description") {
				line = ObjectiveHeading
			}
		}
		switch section {
		case notesSection, summarySection, commentsSection:
			parts[section] = append(parts[section], line)
			continue
		case criteriaSection, doneSection:
			line = criterionNumber().ReplaceAllString(line, "$1")
		}
		if spec := parts[""]; trimmed != "" || inCode || len(spec) > 0 && spec[len(spec)-1] != "" || fenced {
			parts[""] = append(spec, line)
		}
	}
	return parts
}

// readBacklogComments reads comments that are each some header lines, a rule,
// the text and a rule, or each fenced by markers with a blank line after the
// header. Any other text joins the comment before it.
func readBacklogComments(lines []string, fallback time.Time) []Comment {
	var comments []Comment
	var current task.Entry
	var text []string
	flush := func() {
		body := task.CleanText(strings.Join(text, "\n"))
		if body == "---" {
			body = ""
		}
		body = strings.TrimSuffix(strings.TrimPrefix(body, "---\n"), "\n---")
		if current.Text = task.CleanText(body); current.Text != "" {
			current.Time = cmp.Or(current.Time, fallback)
			comments = append(comments, Comment{Entry: current})
		}
		current, text = task.Entry{}, nil
	}
	mayStart, inHeader := true, false
	for _, line := range lines {
		trimmed := strings.TrimSpace(line)
		key, rest, _ := strings.Cut(trimmed, ": ")
		isHeader := key == "author" || key == "created" && !parseTime(rest).IsZero() || key == "index" && rest == loose.LeadingDigits(rest)
		switch {
		case trimmed == "<!-- "+oneComment+" -->":
			flush()
			mayStart, inHeader = true, false
		case isHeader && (mayStart || inHeader):
			if !inHeader {
				flush()
			}
			mayStart, inHeader = false, true
			switch key {
			case "author":
				current.Author = loose.OneLine(rest)
			case "created":
				current.Time = parseTime(rest)
			}
		case trimmed == "":
			text = append(text, line)
		default:
			mayStart, inHeader = trimmed == "---" && !inHeader, false
			text = append(text, line)
		}
	}
	flush()
	return comments
}
