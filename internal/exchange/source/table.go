package source

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"gittasks/internal/exchange/backup"
	"gittasks/internal/exchange/loose"
	"gittasks/internal/exchange/sheet"
	"gittasks/internal/fault"
	"gittasks/internal/mdfile"
	"gittasks/internal/task"
)

// tableReader turns the rows of a CSV file into items.
type tableReader struct {
	*Source
	sheet.Table
	found columns
	order sheet.Order
	ours  bool            // our own export, whose IDs and lists are kept
	left  map[string]bool // the names of the columns with a value that no field took
}

// row is a row whose links are not resolved yet.
type row struct {
	*Item
	sheet.Row
	table *tableReader
	read  map[int]bool // the cells that a field took
}

func (s *Source) readTable(text string, header sheet.Header) error {
	table, err := sheet.Read(text, header)
	if err != nil {
		return fault.New(fault.Invalid, "%s: %w", s.Path, err).On("path").Remedy("Correct that place, and import again.")
	}
	t := &tableReader{Source: s, Table: table, found: s.findColumns(table.Header), order: cmp.Or(s.order, table.DateOrder()), ours: isOurs(table.Header), left: map[string]bool{}}
	if err := s.checkColumns(table, t.found); err != nil {
		return err
	}
	s.Tool, s.KeepsIDs = CSV, t.ours && s.options.Name == ""
	for _, above := range table.Above {
		s.LeftBehind = append(s.LeftBehind, fmt.Sprintf("line %d, which is above the header", above.Line))
	}
	var rows []*row
	for _, cells := range table.Rows {
		r := &row{Item: &Item{}, Row: cells, table: t, read: map[int]bool{}}
		title := r.take(titleField)
		if (title == "" || strings.HasPrefix(title, "```")) && r.peek(specField) == "" {
			s.LeftBehind = append(s.LeftBehind, fmt.Sprintf("line %d, which has no title", r.Line))
		} else if name := keyword(title); (name == "total" || name == "totals" || name == "grandtotal") && r.peek(statusField)+r.peek(idField) == "" {
			s.LeftBehind = append(s.LeftBehind, fmt.Sprintf("line %d, which is a total", r.Line))
		} else if err := r.readFields(title); err != nil {
			return err
		} else {
			rows = append(rows, r)
		}
	}
	t.identifyRows(rows)
	t.linkRows(rows)
	for _, r := range rows {
		if err := s.finish(r.Item, r.leftovers()); err != nil {
			return err
		}
	}
	if left := slices.DeleteFunc(slices.Clone(t.Header), func(name string) bool { return !t.left[name] }); len(t.left) > 0 {
		s.LeftBehind = append(s.LeftBehind, fmt.Sprintf("values in the columns %s, which are kept under imported; --map FIELD=COLUMN reads a column",
			cmp.Or(quoteNames(left), "with no name")))
	}
	return nil
}

// cells gives the positions of a field's cells that are not blank.
func (r *row) cells(f field) []int {
	return slices.DeleteFunc(slices.Clone(r.table.found[f]), func(i int) bool {
		return slices.Contains([]string{"", "-", "–", "—", "n/a", "na", "null", "none", "#n/a"}, strings.ToLower(r.Cells[i])) && (f != titleField || r.Cells[i] == "")
	})
}

func (r *row) peek(f field) string {
	if at := r.cells(f); len(at) > 0 {
		return r.Cells[at[0]]
	}
	return ""
}

func (r *row) takeAll(f field) (texts []string) {
	for _, i := range r.table.found[f] {
		r.read[i] = true
	}
	for _, i := range r.cells(f) {
		texts = append(texts, r.Cells[i])
	}
	return texts
}

func (r *row) take(f field) string { return task.CleanText(mdfile.Paragraphs(r.takeAll(f)...)) }

func splitCell(cell string) []string {
	return loose.Distinct(strings.FieldsFunc(cell, func(r rune) bool { return r == ',' || r == ';' || r == '\n' }))
}

func (r *row) words(f field) []string { return splitCell(strings.Join(r.takeAll(f), ",")) }

// takeDate leaves a value that is no date to be kept, and reports it.
func (r *row) takeDate(f field) (time.Time, error) {
	text := r.peek(f)
	when, err := sheet.ParseDate(text, r.table.order)
	switch {
	case errors.Is(err, sheet.ErrAmbiguous):
		return when, fault.New(fault.Ambiguous, "%s: line %d: %q %w", r.table.Path, r.Line, text, err).On("dates").
			Remedy("Add --dates dmy if the day comes first, or --dates mdy if the month does.")
	case text != "" && (err != nil || when.Year() <= 1):
		r.note(OddDate, "has %q as its %s date, which cannot be read: kept it under imported", loose.Shorten(text, MaxTitle), f)
		return time.Time{}, nil
	}
	r.takeAll(f)
	return when, nil
}

func (r *row) readFields(title string) error {
	r.Old, r.List = loose.OneLine(r.take(idField)), loose.OneLine(r.take(listField))
	if title == "" {
		r.setTitle("", r.peek(specField))
	} else {
		r.setLongTitle(title)
	}
	parts := []string{r.Spec}
	for n, i := range r.cells(specField) {
		if text := task.CleanText(r.Cells[i]); n > 0 && text != "" {
			parts = append(parts, "## "+loose.OneLine(r.table.Header[i]), text)
		} else {
			parts = append(parts, text)
		}
	}
	r.Spec = mdfile.Paragraphs(parts...)
	r.takeAll(specField)
	r.readAssignee()
	r.Aliases = r.words(aliasesField)
	r.Reason, r.Closure = loose.OneLine(r.take(reasonField)), r.take(closureField)
	for _, i := range r.cells(labelsField) {
		if kind := strings.HasSuffix(columnKey(r.table.Header[i]), "type"); !kind || !strings.HasSuffix(keyword(r.Cells[i]), "task") {
			r.Labels = append(r.Labels, splitCell(r.Cells[i])...)
		}
	}
	r.takeAll(labelsField)
	if r.Set("complexity", r.peek(complexityField)) == nil {
		r.takeAll(complexityField)
	}
	r.readPriority()
	r.readStatus()

	var dates [3]time.Time
	for i, f := range []field{createdField, dueField, untilField} {
		var err error
		if dates[i], err = r.takeDate(f); err != nil {
			return err
		}
	}
	if r.Created = dates[0].UTC().Truncate(time.Second); !dates[1].IsZero() {
		r.Due = dates[1].Format(time.DateOnly)
	}
	if r.table.deferUntil(r.Item, dates[2]); dates[2].IsZero() && r.peek(untilField) != "" {
		r.hold(task.Deferred, "waits until %q", r.peek(untilField))
	}
	r.Progress = r.entries(progressField)
	for _, entry := range r.entries(commentsField) {
		r.comment(cmp.Or(entry.Time, r.Created), entry.Author, entry.Text)
	}
	return nil
}

// readAssignee takes the first of several, and leaves their cell to be kept. A comma may also be within one name.
func (r *row) readAssignee() {
	at := r.cells(assigneeField)
	if r.Assignee = loose.OneLine(r.take(assigneeField)); len(at) == 0 {
		return
	}
	separators := ";\n"
	if strings.HasSuffix(columnKey(r.table.Header[at[0]]), "s") {
		separators += ","
	}
	if end := strings.IndexAny(r.Cells[at[0]], separators); end > 0 {
		r.Assignee, r.read[at[0]] = loose.OneLine(r.Cells[at[0]][:end]), false
	}
}

// readPriority takes "High (P3)" by its word. A bare number has no agreed meaning.
func (r *row) readPriority() {
	name := r.peek(priorityField)
	for _, word := range append([]string{name}, strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })...) {
		if priority, err := task.ParsePriority(word); err == nil && nearestPriority(name) == "" || name == "" || keyword(name) == "nopriority" {
			r.Priority = cmp.Or(priority, task.Medium)
			r.takeAll(priorityField)
			return
		}
	}
	r.Priority, r.OddPriority = cmp.Or(nearestPriority(name), task.Medium), name
}

// isTicked reads a cell that says yes or no, a percentage or a day. It gives false, false for anything else.
func isTicked(cell string) (ticked, understood bool) {
	switch strings.TrimSuffix(strings.ToLower(cell), "\ufe0f") {
	case "true", "yes", "y", "x", "[x]", "1", "100", "100%", "✓", "✔", "✅", "☑", "checked", "impediment":
		return true, true
	case "false", "no", "n", "[ ]", "0", "0%", "☐", "unchecked":
		return false, true
	}
	if share, err := strconv.ParseFloat(strings.TrimSuffix(cell, "%"), 64); err == nil && share <= 100 {
		return share == 100, true
	}
	_, err := sheet.ParseDate(cell, "")
	ticked = err == nil || errors.Is(err, sheet.ErrAmbiguous)
	return ticked, ticked
}

func (r *row) readStatus() {
	s, name := r.table.Source, loose.OneLine(r.take(statusField))
	known, _ := s.readStatus(name)
	category, _ := s.readStatus(r.take(categoryField))
	_, notNumber := strconv.Atoi(name) // a number among statuses is a code, and no tick
	switch ticked, understood := isTicked(name); {
	case known == "" && understood && ticked && (notNumber != nil || s.columns[statusField] != nil):
		r.Status = task.Completed
	case known == "" && understood && !ticked && (notNumber != nil || s.columns[statusField] != nil):
		r.Status = task.Pending
	case known == "" && category != "":
		r.Status, r.Labels = category, append(r.Labels, name)
	default:
		s.setStatus(r.Item, name)
	}
	for _, other := range []struct {
		field
		task.Status
	}{{doneField, task.Completed}, {cancelledField, task.Cancelled}, {flagField, task.Blocked}} {
		for _, i := range r.cells(other.field) {
			ticked, understood := isTicked(r.Cells[i])
			word, _ := s.readStatus(r.Cells[i])
			switch {
			case r.Status.Finished() || understood && !ticked || word == task.Pending:
			case ticked && other.Status == task.Completed:
				r.Status = task.Completed
			case ticked:
				r.hold(other.Status, "is marked in the column %q", r.table.Header[i])
			case word != "" && name == "":
				r.Status = word
			case r.Status == task.Pending:
				r.Status, r.OddStatus = task.Deferred, r.Cells[i]
			}
			r.read[i] = understood || word != ""
		}
	}
	resolution := r.take(resolutionField)
	switch outcome, _ := s.readStatus(resolution); {
	case outcome == task.Cancelled:
		r.Status, r.Reason = task.Cancelled, cmp.Or(r.Reason, "Resolved as "+loose.OneLine(resolution))
	case (outcome == task.Completed || category == task.Completed) && !r.Status.Finished():
		r.Status = task.Completed
	}
	if outcome, _ := s.readStatus(resolution); outcome == "" && keyword(resolution) != "unresolved" {
		r.Closure = mdfile.Paragraphs(r.Closure, resolution)
	}
}

var entryHeading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|\n\n)(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ) ?(.*)\n\n`)
})

// entries reads Jira's "time;author;text", or the log that our own export writes in one cell.
func (r *row) entries(f field) (entries []task.Entry) {
	add := func(entry task.Entry, text string) {
		if entry.Text = task.CleanText(text); entry.Text != "" {
			entries = append(entries, entry)
		}
	}
	for _, cell := range r.takeAll(f) {
		var entry task.Entry
		if parts := strings.SplitN(cell, ";", 3); len(parts) == 3 {
			if when, err := sheet.ParseDate(parts[0], r.table.order); err == nil {
				add(task.Entry{Time: when.UTC(), Author: loose.OneLine(parts[1])}, parts[2])
				continue
			}
		}
		from := 0
		for _, m := range entryHeading().FindAllStringSubmatchIndex(cell, -1) {
			add(entry, cell[from:m[0]])
			entry, from = task.Entry{Time: parseTime(cell[m[2]:m[3]]), Author: loose.OneLine(cell[m[4]:m[5]])}, m[1]
		}
		add(entry, cell[from:])
	}
	return entries
}

// identifyRows hashes a row's ID or, if it has none, its title. Our own IDs stay as they are.
func (t *tableReader) identifyRows(rows []*row) {
	var numbered []*Item
	lists := map[string]bool{"": true}
	for _, r := range rows {
		file := task.NewPath("", r.Old, "x")
		switch {
		case r.Old == "":
			r.origin.Text, r.origin.Under = r.Title, loose.OneLine(r.peek(parentField))
			r.ID = t.freeID("", r.origin.Under, r.origin.Text)
		case t.KeepsIDs && backup.CheckPath(file) == nil && task.Locate(file) == task.Place{Kind: task.TaskFile, ID: r.Old} && t.reserve(r.Old):
			r.ID = r.Old
		default:
			numbered = append(numbered, r.Item)
		}
		if t.Items = append(t.Items, r.Item); !lists[r.List] {
			lists[r.List], t.Lists = true, append(t.Lists, &List{List: task.List{Name: r.List}})
		}
	}
	t.identify("", numbered, func(it *Item) string { return task.Fold(it.Old) })
}

// linkRows reads a reference as an ID, or else as a title.
func (t *tableReader) linkRows(rows []*row) {
	byName := map[string]*Item{}
	for _, name := range []func(*row) string{
		func(r *row) string { return r.Old },
		func(r *row) string { return r.take(secondIDField) },
		func(r *row) string { return r.Title },
	} {
		for _, r := range rows {
			if key := task.Fold(name(r)); key != "" && byName[key] == nil {
				byName[key] = r.Item
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		byName[wholeNumber(name)] = cmp.Or(byName[wholeNumber(name)], byName[name])
	}
	find := func(name string) *Item {
		return cmp.Or(byName[task.Fold(name)], byName[wholeNumber(strings.TrimPrefix(name, "#"))])
	}
	resolve := func(name string) Link {
		if found := find(name); found != nil {
			return Link{Old: name, ID: found.ID}
		} else if t.KeepsIDs {
			return Link{Old: name, ID: name}
		}
		return Link{Old: name, ID: t.hash("", task.Fold(name))}
	}
	references := func(r *row, f field) (names []string) {
		for _, cell := range r.takeAll(f) {
			if find(cell) != nil {
				names = append(names, cell) // a title may hold a comma
			} else {
				names = append(names, splitCell(cell)...)
			}
		}
		return names
	}
	for _, r := range rows {
		if parents := loose.Distinct(r.takeAll(parentField)); len(parents) > 0 {
			r.ParentLink = resolve(parents[max(0, slices.IndexFunc(parents, func(name string) bool { return find(name) != nil }))])
		}
		for _, i := range r.cells(parentField) {
			if other := find(r.Cells[i]); other != nil && other.ID != r.ParentLink.ID {
				r.read[i] = false
				r.note(ExtraParent, "has the parents %s and %s: took the first, and kept the other under imported", r.ParentLink.Old, r.Cells[i])
			}
		}
		for _, name := range references(r, dependsField) {
			r.Needs = append(r.Needs, resolve(name))
		}
		for _, name := range references(r, blocksField) {
			if waiter := find(name); waiter != nil {
				waiter.Needs = append(waiter.Needs, r.link())
			} else {
				r.note(Dangling, "blocks %s, which is not in the file: dropped the link", name)
			}
		}
	}
}

// wholeNumber gives 10 for a cell that a spreadsheet has made 10.0 or 1E+01. Any other text stays as it is.
func wholeNumber(cell string) string {
	if n, err := strconv.ParseFloat(cell, 64); err == nil && n == math.Trunc(n) && n < 1e15 {
		return strconv.FormatFloat(n, 'f', 0, 64)
	}
	return cell
}

// leftovers gives the cells that no field took.
func (r *row) leftovers() *loose.Record {
	kept := loose.Value{Kind: loose.Object, Key: "columns"}
	for i, cell := range r.Cells {
		if name := r.table.Header[i]; cell != "" && !r.read[i] {
			r.table.left[name], kept.Items = true, append(kept.Items, loose.TextValue(cmp.Or(loose.OneLine(name), "column "+strconv.Itoa(i+1)), cell))
		}
	}
	return &loose.Record{Members: []loose.Value{kept}}
}
