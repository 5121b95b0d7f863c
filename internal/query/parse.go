package query

import (
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"gittasks/internal/fault"
	"gittasks/internal/spelling"
)

// Where is a parsed query, such as "status:review -label:later due:<7d". It
// belongs to no set of tasks: Source.Matcher applies it to one. The zero Where
// matches every task.
type Where struct {
	terms []term
	words []string // to search for
	order []sortKey
}

// term is one condition. A task meets it by passing any of the tests.
type term struct {
	key     string
	negated bool
	tests   []test
}

// value is one of the values of a term, without its quotes.
type value struct {
	text   string
	quoted bool // then me, none and a leading < or > mean nothing special
}

func (v value) is(word string) bool {
	return !v.quoted && strings.EqualFold(strings.TrimPrefix(v.text, "@"), word)
}

// Parse reads a query. Dates such as 3d count from now, in its time zone. The
// error names the word at fault, and its remedy says what would fit.
func Parse(text string, now time.Time) (Where, error) {
	var w Where
	words, closed := splitOutsideQuotes(text, unicode.IsSpace)
	for i, word := range words {
		var err error
		if !closed && i == len(words)-1 {
			err = fault.New(fault.Invalid, "a quote is never closed").Remedy(`Put text with spaces between two quotes: label:"good first issue".`)
		} else if word != "" {
			err = w.add(word, now)
		}
		if err != nil {
			failure := fault.From(err).On("where")
			failure.Message = "in `" + word + "`: " + failure.Message
			return Where{}, failure
		}
	}
	return w, nil
}

// Term writes the condition that a key has one of some values, whatever they hold.
func Term(key string, values ...string) string {
	quoted := make([]string, len(values))
	for i, v := range values {
		quoted[i] = `"` + strings.ReplaceAll(v, `"`, `""`) + `"`
		if key == "assignee" && (SamePerson(v, Me) || SamePerson(v, Nobody)) {
			quoted[i] = strings.TrimSpace(v)
		}
	}
	return key + ":" + strings.Join(quoted, ",")
}

// HasConditions reports whether the query can leave out any task.
func (w Where) HasConditions() bool { return len(w.terms)+len(w.words) > 0 }

// Has reports whether the query has a condition on a key.
func (w Where) Has(key string) bool {
	return slices.ContainsFunc(w.terms, func(t term) bool { return t.key == key })
}

// IsSorted reports whether the query asks for an order.
func (w Where) IsSorted() bool { return len(w.order) > 0 }

// WantsFinished reports whether the query asks for tasks by status, ID or text,
// in which case a listing does not hide the finished ones.
func (w Where) WantsFinished() bool {
	return len(w.words) > 0 || slices.ContainsFunc(w.terms, func(t term) bool {
		return !t.negated && (t.key == "status" || t.key == "id") || t.key == finishedKey
	})
}

// finishedKey marks a term of is: that says whether tasks are to be finished.
const finishedKey = "is:finished"

func (w *Where) add(word string, now time.Time) error {
	body, negated := strings.CutPrefix(word, "-")
	key, list, hasKey := strings.Cut(body, ":")
	if !hasKey || strings.ContainsFunc(key, isQuote) {
		return w.addText(unquote(body), negated)
	}
	key = canonicalKey(key)
	read, known := keys[key]
	if !known && key != "sort" {
		return notOneOf(key, "a key", append(slices.Sorted(maps.Keys(keys)), "sort")).Remedy("To search for the text itself, put it in double quotes.")
	}
	if key == "sort" && negated {
		return fault.New(fault.Invalid, "an order cannot be negated").Remedy("To reverse it, write sort:-%s.", list)
	}
	t := term{key: key, negated: negated}
	items, _ := splitOutsideQuotes(list, func(r rune) bool { return r == ',' })
	for _, item := range items {
		v := unquote(item)
		if v.text == "" {
			return fault.New(fault.Invalid, "a value is missing").Remedy("Write %s:VALUE or %[1]s:ONE,OTHER, with no spaces.", key)
		}
		if key == "sort" {
			by, err := parseSortKey(v.text)
			if err != nil {
				return err
			}
			w.order = append(w.order, by)
			continue
		}
		passes, err := read(v, now)
		if err != nil {
			return err
		}
		t.tests = append(t.tests, passes)
		if key == "is" && (v.is("finished") || v.is("active")) {
			t.key = finishedKey
		}
	}
	if key != "sort" {
		w.addTerm(t)
	}
	return nil
}

// addTerm joins repeats of a key that has one value for each task, since no task could meet both.
func (w *Where) addTerm(t term) {
	i := slices.IndexFunc(w.terms, func(other term) bool { return other.key == t.key && !other.negated })
	if i >= 0 && !t.negated && slices.Contains([]string{"status", "priority", "assignee", "id", "parent"}, t.key) {
		w.terms[i].tests = append(w.terms[i].tests, t.tests...)
	} else {
		w.terms = append(w.terms, t)
	}
}

func (w *Where) addText(v value, negated bool) error {
	switch {
	case v.text == "":
		return fault.New(fault.Invalid, "there is no word here").Remedy("Put - right before what to leave out, as in -label:later.")
	case !v.quoted && slices.Contains([]string{"AND", "OR", "NOT"}, v.text):
		return fault.New(fault.Invalid, "queries have no %s", v.text).
			Remedy("Every word must hold. Use a comma for either value, as in label:api,ui, and - to leave out, as in -label:later.")
	case negated:
		w.terms = append(w.terms, term{negated: true, tests: []test{hasText(v.text)}})
	default:
		// due<7d and status=review would otherwise be searched for, and quietly find nothing.
		if at := strings.IndexAny(v.text, "<>="); !v.quoted && at > 0 && keys[canonicalKey(v.text[:at])] != nil {
			return fault.New(fault.Invalid, "a colon is missing").Remedy("Write %s:%s.", v.text[:at], strings.TrimPrefix(v.text[at:], "="))
		}
		w.words = append(w.words, v.text)
	}
	return nil
}

func canonicalKey(key string) string {
	key = strings.ReplaceAll(strings.ToLower(key), "-", "_")
	if usual, ok := map[string]string{"labels": "label", "updated": "changed"}[key]; ok {
		return usual
	}
	return key
}

// isQuote includes the curly quotes that phones and word processors put in.
func isQuote(r rune) bool { return r == '"' || r == '“' || r == '”' }

// splitOutsideQuotes also reports whether every quote is closed.
func splitOutsideQuotes(text string, isSeparator func(rune) bool) (parts []string, closed bool) {
	start, quoted := 0, false
	for i, r := range text {
		if isQuote(r) {
			quoted = !quoted
		} else if !quoted && isSeparator(r) {
			parts, start = append(parts, text[start:i]), i+len(string(r))
		}
	}
	return append(parts, text[start:]), !quoted
}

// unquote reads two quotes in a row, within quotes, as one.
func unquote(text string) value {
	runes := []rune(text)
	if last := len(runes) - 1; last > 0 && isQuote(runes[0]) && isQuote(runes[last]) {
		return value{strings.TrimSpace(strings.ReplaceAll(string(runes[1:last]), `""`, `"`)), true}
	}
	return value{text: strings.Join(strings.FieldsFunc(text, isQuote), "")}
}

func notOneOf(word, what string, choices []string) *fault.Error {
	err := fault.New(fault.Invalid, "%q is not %s", word, what)
	if near := spelling.Nearest(word, choices); near != "" {
		err = err.Remedy("Did you mean %s?", near)
	}
	return err.Remedy("Use one of: %s.", strings.Join(choices, ", "))
}
