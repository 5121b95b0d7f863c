package source

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/unicode/norm"

	"gittasks/internal/engine"
	"gittasks/internal/exchange/loose"
	"gittasks/internal/exchange/moved"
	"gittasks/internal/fault"
	"gittasks/internal/secret"
	"gittasks/internal/task"
)

// origin is what a task's imported key says about where it came from. A later
// import knows by it the tasks whose source gives them no lasting ID.
type origin struct {
	From     Tool   `yaml:"from"`
	Source   string `yaml:"source"`
	URL      string `yaml:"url"`
	File     string `yaml:"file"`
	Number   string `yaml:"number"`
	Text     string `yaml:"text"`
	Under    string `yaml:"under"` // the parent's text
	Group    bool   `yaml:"group"`
	Finished bool   `yaml:"finished"` // the file said so at some import
}

func (o *origin) values() []loose.Value {
	values := []loose.Value{loose.TextValue("from", string(o.From)), loose.TextValue("source", o.Source), loose.TextValue("url", o.URL), loose.TextValue("file", o.File),
		loose.TextValue("number", o.Number), loose.TextValue("text", o.Text), loose.TextValue("under", o.Under)}
	if _, err := strconv.Atoi(o.Number); err == nil && o.From == GitHub {
		values[4].Kind = loose.Literal
	}
	if o.Group {
		values = append(values, loose.Value{Kind: loose.Literal, Key: "group", Text: "true"})
	}
	if o.Finished {
		values = append(values, loose.Value{Kind: loose.Literal, Key: "finished", Text: "true"})
	}
	return values
}

// redact makes a box the same whether or not its import kept a secret.
func (o *origin) redact() { o.Text, o.Under = secret.Redact(o.Text), secret.Redact(o.Under) }

// words is a box's text without its markup.
func (o *origin) words() string { return cmp.Or(strings.Join(wordsOf(o.Text), " "), o.Text) }

// Earlier is a task of the store, live or deleted, that was imported.
type Earlier struct {
	task.Task
	origin origin
}

// NewEarlier reads a task's imported key. One that someone has made unreadable matches nothing.
func NewEarlier(t task.Task) *Earlier {
	e := &Earlier{Task: task.Task{Meta: t.Meta}}
	_ = yaml.Unmarshal([]byte(t.Imported), &e.origin)
	e.origin.redact()
	return e
}

// FinishedSince reports whether a checklist has ticked this task's box since it was last imported.
func (e *Earlier) FinishedSince(it *Item) bool { return it.origin.Finished && !e.origin.Finished }

// WithFinished gives a task's imported key once its tick has been taken, which happens only once.
func WithFinished(imported string) string { return imported + "finished: true\n" }

// NeedsMatching reports whether some item could be in the store under another ID than its own.
func (s *Source) NeedsMatching() bool {
	return s.Tool == GitHub || slices.ContainsFunc(s.Items, func(it *Item) bool { return it.origin.Text != "" })
}

// Match finds the items among the earlier tasks. Boxes are renumbered, moved and reworded, so it tries
// the surest likeness first, and each task matches once. It refuses a file that shares only a few.
func (s *Source) Match(earlier []*Earlier, moves []moved.Record) (map[*Item]*Earlier, error) {
	m := matcher{items: s.Items, earlier: earlier, matched: map[*Item]*Earlier{}, used: map[*Earlier]bool{}}
	sameSource := func(e *Earlier) bool {
		return e.origin.Source == s.options.Name && e.origin.From.family() == s.Tool.family()
	}
	if s.Tool == GitHub {
		m.pair(func(o origin, _ string) string {
			repository, number := issueAddress(o.URL)
			return repository + number
		}, nil)
		m.pair(func(o origin, title string) string { return o.Number + " " + secret.Redact(title) }, func(it *Item, e *Earlier) bool {
			return sameSource(e) && (it.origin.URL == "" || e.origin.URL == "")
		})
		return m.matched, nil
	}
	m.earlier = slices.DeleteFunc(slices.Clone(earlier), func(e *Earlier) bool { return !sameSource(e) || e.origin.Text == "" })
	if len(m.earlier) == 0 {
		return m.matched, nil
	}
	names, files := s.findMoves(m.earlier, moves), map[string]bool{}
	for _, it := range s.Items {
		files[names.Of(it.origin.File)] = true
	}
	m.earlier = slices.DeleteFunc(m.earlier, func(e *Earlier) bool { return !files[names.Of(e.origin.File)] })
	by := func(parts func(origin) []string) func(origin, string) string {
		return func(o origin, _ string) string {
			if o.Text == "" {
				return ""
			}
			return fmt.Sprintf("%q", append(parts(o), names.Of(o.File), strconv.FormatBool(o.Group)))
		}
	}
	under := func(o origin) string { return keyword(o.Under) }
	m.pair(by(func(o origin) []string { return []string{o.Text, o.Under, o.Number} }), nil)
	m.pair(by(func(o origin) []string { return []string{o.words(), under(o)} }), nil)
	m.pair(by(func(o origin) []string { return []string{o.words(), o.Number} }), nil)
	m.pair(by(func(o origin) []string { return []string{o.words()} }), nil)
	numberOrStart := func(o origin) []string {
		if words := wordsOf(o.Text); o.Number == "" { // A text that extends another begins with the same two words.
			return append([]string{under(o)}, words[:min(len(words), 2)]...)
		}
		return []string{o.Number}
	}
	m.pair(by(numberOrStart), func(it *Item, e *Earlier) bool {
		return Extends(it.origin.Text, e.origin.Text) || it.origin.Number != "" && mostlyAlike(it.origin.Text, e.origin.Text)
	})
	m.pairGroups()

	var here, there, both int
	for _, e := range m.earlier {
		if !e.origin.Group {
			here++
		}
	}
	for _, it := range s.Items {
		if it.origin.Text != "" && !it.Group {
			if there++; m.matched[it] != nil {
				both++
			}
		}
	}
	if len(m.matched) > 0 && both*2 < min(here, there) && !s.ours {
		return m.matched, s.OtherProject("only %d of its %s came in an earlier import of the same name", both, engine.Count(there, "task"))
	}
	return m.matched, nil
}

// OtherProject refuses a source that would be mixed with another project's tasks, unless the caller says that it is the same.
func (s *Source) OtherProject(format string, args ...any) error {
	if s.options.SameProject {
		return nil
	}
	err := fault.New(fault.Conflict, "%s seems to be another project than the one imported before: %s", s.Path, fmt.Sprintf(format, args...)).On("source")
	if s.Tool == GitTasks {
		err = err.Remedy("An export keeps its IDs, so import it into another repository, or export it as csv and import that with --source NAME.")
	} else {
		err = err.Remedy("To bring it in whole, give it a name of its own, now and each later time: --source NAME")
	}
	return err.Remedy("If it is the same project, add --same-project to bring in only what is new.")
}

type matcher struct {
	items   []*Item
	earlier []*Earlier
	matched map[*Item]*Earlier
	used    map[*Earlier]bool
}

// mostCompared bounds the unmatched tasks of one key with which an item is compared, or a file of thousands would take hours.
const mostCompared = 50

// pair matches, in order, what is left with the same key. A blank key matches nothing.
func (m *matcher) pair(key func(o origin, title string) string, alike func(*Item, *Earlier) bool) {
	waiting := map[string][]*Earlier{}
	for _, e := range m.earlier {
		if k := key(e.origin, e.Title); k != "" && !m.used[e] {
			waiting[k] = append(waiting[k], e)
		}
	}
	for _, it := range m.items {
		if m.matched[it] != nil {
			continue
		}
		k := key(it.origin, it.Title)
		candidates := waiting[k]
		if i := slices.IndexFunc(candidates[:min(len(candidates), mostCompared)], func(e *Earlier) bool { return alike == nil || alike(it, e) }); i >= 0 {
			m.matched[it], m.used[candidates[i]] = candidates[i], true
			copy(candidates[1:], candidates[:i]) // Those that were passed over keep their order.
			waiting[k] = candidates[1:]
		}
	}
}

// pairGroups knows a heading that was renamed by the boxes beneath it.
func (m *matcher) pairGroups() {
	groups := map[string]*Earlier{}
	for _, e := range m.earlier {
		if e.origin.Group {
			groups[e.ID] = e
		}
	}
	for _, it := range slices.Backward(m.items) {
		if e := m.matched[it]; e != nil && it.up != nil && it.up.Group && m.matched[it.up] == nil {
			if group := groups[e.Parent]; group != nil && !m.used[group] {
				m.matched[it.up], m.used[group] = group, true
			}
		}
	}
}

// wordsOf is the same however an editor encodes accents.
func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(norm.NFC.String(text)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Extends reports whether one text is the other, of two words or more, with words added at its end.
func Extends(a, b string) bool {
	x, y := wordsOf(a), wordsOf(b)
	shared := min(len(x), len(y))
	return shared >= 2 && slices.Equal(x[:shared], y[:shared])
}

// mostlyAlike reports whether two texts share three quarters of their words.
func mostlyAlike(a, b string) bool {
	x, y := loose.Distinct(wordsOf(a)), loose.Distinct(wordsOf(b))
	shared := len(x) - len(task.Without(x, y...))
	return shared > 0 && shared*8 >= (len(x)+len(y))*3
}
