package loose

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gittasks/internal/secret"
	"gittasks/internal/task"
)

// OneLine turns each run of line ends and control characters into a space.
func OneLine(text string) string {
	parts := strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsControl(r) || r == '\u2028' || r == '\u2029'
	})
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ")
}

// Shorten cuts a text to a number of characters, and marks the cut.
func Shorten(text string, limit int) string {
	if utf8.RuneCountInString(text) > limit {
		text = secret.Redact(text) // A secret that was cut short could no longer be recognised.
	}
	count := 0
	for i := range text {
		if count++; count > limit {
			return strings.TrimSpace(text[:i]) + "…"
		}
	}
	return text
}

// Distinct gives each word once, on one line, and drops the blank ones.
func Distinct(words []string) []string {
	var kept []string
	seen := map[string]bool{"": true}
	for _, word := range words {
		if word = OneLine(word); !seen[task.Fold(word)] {
			seen[task.Fold(word)] = true
			kept = append(kept, word)
		}
	}
	return kept
}

// TextValues gives texts as the elements of a list.
func TextValues(texts []string) []Value {
	values := make([]Value, len(texts))
	for i, text := range texts {
		values[i] = TextValue("", text)
	}
	return values
}

// ByNumber orders IDs so that task-9 comes before task-10.
func ByNumber(a, b string) int {
	for a != "" && b != "" {
		x, y := LeadingDigits(a), LeadingDigits(b)
		if x == "" || y == "" {
			x, y = a[:1], b[:1]
		}
		p, q := strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
		if order := cmp.Or(cmp.Compare(len(p), len(q)), cmp.Compare(p, q)); order != 0 {
			return order
		}
		a, b = a[len(x):], b[len(y):]
	}
	return cmp.Compare(a, b)
}

// LeadingDigits gives the number with which a text starts, or "".
func LeadingDigits(s string) string { return s[:len(s)-len(strings.TrimLeft(s, "0123456789"))] }
