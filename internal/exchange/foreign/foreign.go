// Package foreign says what a file seems to be, so that an import can refuse it by name.
package foreign

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"gittasks/internal/exchange/loose"
)

// Program names a well-known file that could be taken for one that we read.
func Program(whole loose.Value, records []loose.Value) string {
	for _, mark := range []struct{ keys, name string }{
		{"cards lists", "a Trello board"},
		{"userStories", "a list of user stories"},
		{"iid title", "GitLab's issues"},
		{"key fields", "Jira's issues as JSON"},
		{"identifier title", "Linear's issues as JSON"},
		{"gid name", "Asana's tasks as JSON"},
		{"content project_id", "Todoist's tasks"},
		{"content repository", "the items of a GitHub project"},
		{"number title open_issues", "GitHub's milestones"},
		{"issue_url body", "GitHub's comments, without their issues"},
		{"label command", "an editor's build tasks"},
		{"label script", "an editor's build tasks"},
		{"taskId complexityScore", "Task Master's complexity report"},
		{"complexityAnalysis", "Task Master's complexity report"},
		{"message documentation_url", "an error from GitHub's API"},
	} {
		keys := strings.Fields(mark.keys)
		if whole.Has(keys...) || len(records) > 0 && records[0].Has(keys...) {
			return mark.name
		}
	}
	return ""
}

// JSON describes records of no known program.
func JSON(records []loose.Value) string {
	if len(records) == 0 || len(records[0].Items) == 0 {
		return "JSON with no records"
	}
	var keys []string
	for _, member := range records[0].Items[:min(len(records[0].Items), 8)] {
		keys = append(keys, loose.Shorten(loose.OneLine(member.Key), 30))
	}
	return "another program's JSON, with the keys " + strings.Join(keys, ", ")
}

// Binary names a file that is not text, or gives "".
func Binary(data []byte) string {
	for prefix, name := range map[string]string{
		"PK\x03\x04": "a spreadsheet or a zip archive", "\xd0\xcf\x11\xe0": "an Excel workbook",
		"SQLite format": "a database", "%PDF": "a PDF document", "\x1f\x8b": "compressed with gzip",
	} {
		if bytes.HasPrefix(data, []byte(prefix)) {
			return name
		}
	}
	return ""
}

// Text names a text that is neither JSON, a checklist nor a table.
func Text(path, text string) string {
	switch first := strings.TrimSpace(text); {
	case strings.HasPrefix(first, "<"):
		return "XML or HTML"
	case HasExtension(path, ".yml", ".yaml", ".toml"):
		return "YAML or TOML"
	case strings.HasPrefix(first, "[description:") || strings.HasPrefix(first, "[annotation_"):
		return "Taskwarrior's own data file, where `task export` is wanted"
	case IsMarkdownName(path) || strings.HasPrefix(first, "#") || strings.HasPrefix(first, "- "):
		return "markdown with no boxes such as \"- [ ]\"; `git tasks plan prd` makes tasks from prose"
	}
	return "plain text"
}

// IsMarkdownName reports whether a file is named as markdown.
func IsMarkdownName(path string) bool { return HasExtension(path, ".md", ".markdown") }

// HasExtension ignores case.
func HasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}
