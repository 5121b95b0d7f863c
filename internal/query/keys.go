package query

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"gittasks/internal/fault"
	"gittasks/internal/spelling"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// Match reports whether a task meets some conditions.
type Match func(*task.Node) bool

// test is a condition that has been read, but not yet applied to a set of tasks.
// Applying it does any slow work, such as reading history, once.
type test func(context.Context, Source) (Match, error)

// StaleAfter is how long an active task may go unchanged before it is stale.
const StaleAfter = 14 * 24 * time.Hour

// keys has, for each key of the language, the function that reads one of its values.
var keys = map[string]func(v value, now time.Time) (test, error){
	"status":     readStatus,
	"priority":   readPriority,
	"assignee":   readAssignee,
	"label":      readLabel,
	"title":      readTitle,
	"complexity": readComplexity,
	"is":         readState,

	"id": relatedTo(nil, func(n, named *task.Node) bool { return n == named }),
	"parent": relatedTo(func(n *task.Node) bool { return n.Up == nil },
		func(n, named *task.Node) bool { return slices.Contains(slices.Collect(n.Up.Lineage()), named) }),
	"depends_on": relatedTo(func(n *task.Node) bool { return len(n.DependsOn) == 0 },
		func(n, named *task.Node) bool { return slices.Contains(n.Needs, named) }),

	"due":     dayKey(func(n *task.Node) string { return n.Due }),
	"until":   dayKey(func(n *task.Node) string { return n.DeferredUntil() }),
	"created": timeKey(createdTimes),
	"changed": timeKey(changedTimes),
	"since":   readSince,
}

// states has the values of is:.
var states = map[string]test{
	"active":   plain(func(_ Source, n *task.Node) bool { return !n.Status.Finished() }),
	"finished": plain(func(_ Source, n *task.Node) bool { return n.Status.Finished() }),
	"ready":    plain(func(s Source, n *task.Node) bool { return s.Tasks.Graph().Ready(n, s.Holds) }),
	"waiting": plain(func(s Source, n *task.Node) bool {
		return Stage(n.Status, s.Work(n)) == task.Pending && !s.Tasks.Graph().Ready(n, s.Holds)
	}),
	"claimed": plain(func(s Source, n *task.Node) bool { return s.Work(n).Status != "" && !s.Work(n).Status.Finished() }),
	"mine":    plain(func(s Source, n *task.Node) bool { return s.belongsTo(n, s.Me) && !s.Work(n).Namesake }),
	"overdue": plain(func(s Source, n *task.Node) bool { return Overdue(&n.Meta, s.Now) }),
	"stale":   isStale,
}

// Matcher applies a query to the source's tasks. The result is quick to call.
// It hides no task that the query does not: see Where.WantsFinished.
func (s Source) Matcher(ctx context.Context, w Where) (Match, error) {
	terms := w.terms
	if len(w.words) > 0 {
		terms = append(slices.Clip(terms), term{tests: []test{hasText(strings.Join(w.words, " "))}})
	}
	matches := make([][]Match, len(terms))
	for i, t := range terms {
		for _, apply := range t.tests {
			match, err := apply(ctx, s)
			if err != nil {
				return nil, err
			}
			matches[i] = append(matches[i], match)
		}
	}
	return func(n *task.Node) bool {
		for i, t := range terms {
			if slices.ContainsFunc(matches[i], func(match Match) bool { return match(n) }) == t.negated {
				return false
			}
		}
		return true
	}, nil
}

// plain makes a test that needs no preparing.
func plain(passes func(Source, *task.Node) bool) test {
	return func(_ context.Context, s Source) (Match, error) {
		return func(n *task.Node) bool { return passes(s, n) }, nil
	}
}

func hasText(words string) test {
	return func(ctx context.Context, s Source) (Match, error) {
		found, err := s.search(ctx, words)
		return func(n *task.Node) bool { return found(n) != store.NoMatch }, err
	}
}

func readStatus(v value, _ time.Time) (test, error) {
	status, err := task.ParseStatus(v.text)
	if err != nil {
		if states[strings.ToLower(v.text)] != nil {
			return nil, fault.New(fault.Invalid, "%q is not a status", v.text).Remedy("Write is:%s.", v.text)
		}
		return nil, notOneOf(v.text, "a status", task.Names(task.Statuses()))
	}
	return plain(func(s Source, n *task.Node) bool { return Stage(n.Status, s.Work(n)) == status }), nil
}

func readPriority(v value, _ time.Time) (test, error) {
	op, text := cutOperator(v)
	priority, err := task.ParsePriority(text)
	if err != nil {
		return nil, notOneOf(text, "a priority", task.Names(task.Priorities()))
	}
	return plain(func(_ Source, n *task.Node) bool { return op.holds(priority.Order() - n.Priority.Order()) }), nil
}

func readComplexity(v value, _ time.Time) (test, error) {
	if v.is("none") {
		return plain(func(_ Source, n *task.Node) bool { return n.Complexity == 0 }), nil
	}
	op, text := cutOperator(v)
	wanted, err := strconv.Atoi(text)
	if err != nil {
		return nil, fault.New(fault.Invalid, "%q is not a complexity", text).Remedy("Use a number from 1 to 10, as in complexity:>=7, or none.")
	}
	return plain(func(_ Source, n *task.Node) bool { return n.Complexity != 0 && op.holds(n.Complexity-wanted) }), nil
}

func readAssignee(v value, _ time.Time) (test, error) {
	switch {
	case v.is("me"):
		return states["mine"], nil
	case v.is("none"):
		return plain(func(s Source, n *task.Node) bool { return n.Assignee == "" && s.Work(n).Owner == "" }), nil
	}
	return func(_ context.Context, s Source) (Match, error) {
		match := func(n *task.Node) bool { return s.belongsTo(n, v.text) }
		s.warnIfUnused("assignee", v.text, match, func(n *task.Node) []string { return []string{n.Assignee, s.Work(n).Owner} })
		return match, nil
	}, nil
}

func (s Source) belongsTo(n *task.Node, name string) bool {
	return SamePerson(n.Assignee, name) || SamePerson(s.Work(n).Owner, name)
}

func readLabel(v value, _ time.Time) (test, error) {
	if v.is("none") {
		return plain(func(_ Source, n *task.Node) bool { return len(n.Labels) == 0 }), nil
	}
	return func(_ context.Context, s Source) (Match, error) {
		match := func(n *task.Node) bool { return task.Includes(n.Labels, v.text) }
		s.warnIfUnused("label", v.text, match, func(n *task.Node) []string { return n.Labels })
		return match, nil
	}, nil
}

// warnIfUnused points out a label or a name that no task has, since it may be mistyped.
func (s Source) warnIfUnused(key, text string, match Match, valuesOf func(*task.Node) []string) {
	used := map[string]bool{}
	for n := range s.Tasks.Graph().All() {
		if s.Warn == nil || match(n) {
			return
		}
		for _, name := range valuesOf(n) {
			used[name] = true
		}
	}
	delete(used, "")
	names, hint := slices.Sorted(maps.Keys(used)), ""
	if near := spelling.Nearest(text, names); near != "" {
		hint = "; did you mean " + near + "?"
	} else if len(names) > 0 {
		hint = "; those in use are " + task.Few(names)
	}
	if s.Warn != nil {
		s.Warn("no task has the %s %q%s", key, text, hint)
	}
}

func readTitle(v value, _ time.Time) (test, error) {
	wanted := store.Searchable(v.text)
	return plain(func(_ Source, n *task.Node) bool { return strings.Contains(store.Searchable(n.Title), wanted) }), nil
}

func readState(v value, _ time.Time) (test, error) {
	if state := states[strings.ToLower(v.text)]; state != nil {
		return state, nil
	}
	err := notOneOf(v.text, "a value of is:", slices.Sorted(maps.Keys(states)))
	if status, notStatus := task.ParseStatus(v.text); notStatus == nil {
		err = err.Remedy("For the status, write status:%s.", status)
	}
	return nil, err
}

// isStale leaves out deferred tasks, which are left alone on purpose.
func isStale(ctx context.Context, s Source) (Match, error) {
	changed, err := changedTimes(ctx, s)
	return func(n *task.Node) bool {
		if n.Status.Finished() || n.Status == task.Deferred {
			return false
		}
		hold, last := s.Holds(n), changed(n)
		// Work that is claimed on another branch goes on without changing this one's file.
		elsewhere := n.Status == task.Pending && hold != task.Free
		return hold == task.Expired || !elsewhere && !last.IsZero() && s.Now.Sub(last) > StaleAfter
	}, err
}

// relatedTo makes a key whose value names a task. If none is not nil, it is what the value none means.
func relatedTo(none Match, related func(n, named *task.Node) bool) func(value, time.Time) (test, error) {
	return func(v value, _ time.Time) (test, error) {
		return func(_ context.Context, s Source) (Match, error) {
			if none != nil && v.is("none") {
				return none, nil
			}
			named, err := s.Tasks.Find(v.text, s.List)
			if mayBeElsewhere := s.Partial && fault.Is(err, fault.NotFound); err != nil && !mayBeElsewhere {
				return nil, fault.From(err).On("where")
			}
			return func(n *task.Node) bool { return named != nil && related(n, named) }, nil
		}, nil
	}
}

// operator is <, <=, >, >=, or "" for equality.
type operator string

func cutOperator(v value) (operator, string) {
	for _, op := range []string{"<=", ">=", "<", ">", "="} {
		if rest, found := strings.CutPrefix(v.text, op); found && !v.quoted {
			return operator(op), rest
		}
	}
	return "", v.text
}

// holds takes the result of a comparison, as from cmp.Compare.
func (op operator) holds(order int) bool {
	switch {
	case order < 0:
		return strings.HasPrefix(string(op), "<")
	case order > 0:
		return strings.HasPrefix(string(op), ">")
	}
	return op != "<" && op != ">"
}

// cutMoment reads a comparison with a date. A span alone means within that span.
func cutMoment(v value, now time.Time, towards direction) (operator, moment, error) {
	op, text := cutOperator(v)
	m, err := parseMoment(text, now, towards)
	if m.isSpan {
		op = cmp.Or(op, "<=")
	}
	return op, m, err
}

// dayKey makes a key for a day to come, which a task holds as YYYY-MM-DD.
func dayKey(dayOf func(*task.Node) string) func(value, time.Time) (test, error) {
	return func(v value, now time.Time) (test, error) {
		if v.is("none") {
			return plain(func(_ Source, n *task.Node) bool { return dayOf(n) == "" }), nil
		}
		op, m, err := cutMoment(v, now, future)
		day := m.Format(time.DateOnly)
		return plain(func(_ Source, n *task.Node) bool { return dayOf(n) != "" && op.holds(strings.Compare(dayOf(n), day)) }), err
	}
}

// times gives a function that has a time for each task, which is zero if unknown.
type times func(context.Context, Source) (func(*task.Node) time.Time, error)

func createdTimes(context.Context, Source) (func(*task.Node) time.Time, error) {
	return func(n *task.Node) time.Time { return n.Created }, nil
}

func changedTimes(ctx context.Context, s Source) (func(*task.Node) time.Time, error) {
	changed, err := s.Tasks.LastChanged(ctx)
	return func(n *task.Node) time.Time { return changed.Of(n.ID) }, err
}

// timeKey makes a key for a time gone by. A span is compared with the age, so
// >3d is more than three days ago, and a date with the date.
func timeKey(load times) func(value, time.Time) (test, error) {
	return func(v value, now time.Time) (test, error) {
		op, m, err := cutMoment(v, now, past)
		end := m.AddDate(0, 0, 1)
		return timeTest(load, func(t time.Time) bool {
			switch {
			case m.isSpan:
				return op.holds(m.Compare(t))
			case m.isDay && !t.Before(m.Time) && t.Before(end):
				return op.holds(0)
			}
			return op.holds(t.Compare(m.Time))
		}), err
	}
}

func readSince(v value, now time.Time) (test, error) {
	since, err := ParseSince(v.text, now)
	return timeTest(changedTimes, func(t time.Time) bool { return !t.Before(since) }), err
}

func timeTest(load times, passes func(time.Time) bool) test {
	return func(ctx context.Context, s Source) (Match, error) {
		timeOf, err := load(ctx, s)
		return func(n *task.Node) bool {
			t := timeOf(n)
			return !t.IsZero() && passes(t)
		}, err
	}
}
