package web

import (
	"fmt"
	"html"
	"html/template"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"gittasks/internal/engine"
	"gittasks/internal/task"
)

// functions is what templates may call.
func functions() template.FuncMap {
	return template.FuncMap{
		"ago": ago, "count": engine.Count, "icon": icon, "label": label, "link": link, "sentence": sentence, "remedies": remedies, "question": question, "tagLabel": tagLabel,
		"markdown":   func(text string) template.HTML { return markdown(text, false) },
		"plain":      plain,
		"statuses":   task.Statuses,
		"priorities": task.Priorities,
		"underWay":   underWay,
		"join":       strings.Join,
		"segment":    url.PathEscape,
		"minus":      func(a, b int) int { return a - b },
	}
}

// label puts a status, a priority or a field's name into words.
func label(name any) string {
	if name == task.Review {
		return "In review" // "Review" is a page.
	}
	return capital(strings.ReplaceAll(fmt.Sprint(name), "_", " "))
}

func capital(text string) string {
	if initial, size := utf8.DecodeRuneInString(text); size > 0 {
		return string(unicode.ToUpper(initial)) + text[size:]
	}
	return ""
}

// sentence dresses an error's message, unless it begins with an ID or a path.
func sentence(message string) string {
	message = inPageWords(message)
	word, _, _ := strings.Cut(message, " ")
	if strings.ContainsAny(word, "aeiouy") && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }) {
		message = capital(message)
	}
	if strings.HasSuffix(message, "?") {
		return message
	}
	return strings.TrimSuffix(message, ".") + "."
}

// plain gives the words of some markdown, for where there is no room for its formatting.
func plain(source engine.Optional) string {
	var words strings.Builder
	// The renderer escapes every angle bracket but those of its own tags.
	for part := range strings.SplitSeq(string(markdown(string(source), false)), "<") {
		_, text, _ := strings.Cut(part, ">")
		words.WriteString(text)
	}
	return engine.OneLine(html.UnescapeString(words.String()))
}

// question is what to ask of someone who gives a task a status, if anything.
func question(status task.Status) string {
	switch status {
	case task.Blocked:
		return "What is it waiting for?"
	case task.Failed:
		return "What went wrong?"
	case task.Completed:
		return "What was done, and how was it checked?"
	default:
		return ""
	}
}

func icon(name any) template.HTML {
	id := template.HTMLEscapeString(fmt.Sprint(name))
	return template.HTML(`<svg class="icon is-` + id + `" aria-hidden="true"><use href="#icon-` + id + `"/></svg>`)
}

// ago is a time element: relative for a week, and then a date.
func ago(moment time.Time) template.HTML {
	const day = 24 * time.Hour
	words := moment.Format("2 Jan 2006")
	switch age := time.Since(moment); {
	case age.Abs() < time.Minute:
		words = "just now"
	case age < 0 || age >= 7*day:
	case age < time.Hour:
		words = fmt.Sprint(int(age/time.Minute), " min ago")
	case age < day:
		words = engine.Count(int(age/time.Hour), "hour") + " ago"
	default:
		words = engine.Count(int(age/day), "day") + " ago"
	}
	exact := moment.UTC()
	return template.HTML(fmt.Sprintf(`<time datetime="%s" title="%s">%s</time>`, exact.Format(time.RFC3339), exact.Format("2 Jan 2006 15:04 MST"), words))
}
