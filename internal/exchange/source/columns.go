package source

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gittasks/internal/exchange/loose"
	"gittasks/internal/exchange/sheet"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// field is what a table's column holds.
type field string

const (
	idField         field = "id"
	titleField      field = "title"
	specField       field = "spec"
	statusField     field = "status"
	priorityField   field = "priority"
	assigneeField   field = "assignee"
	labelsField     field = "labels"
	parentField     field = "parent"
	dependsField    field = "depends_on"
	blocksField     field = "blocks"
	dueField        field = "due"
	untilField      field = "until"
	createdField    field = "created"
	listField       field = "list"
	aliasesField    field = "aliases"
	reasonField     field = "reason"
	complexityField field = "complexity"
	progressField   field = "progress"
	closureField    field = "closure"
	commentsField   field = "comments"

	// These only say more about another field.
	secondIDField   field = "second id" // Jira names a parent by it
	categoryField   field = "status category"
	resolutionField field = "resolution"
	doneField       field = "done" // a tick, or the day on which it was
	cancelledField  field = "cancelled"
	flagField       field = "flag"
)

func mappableFields() []field {
	return []field{
		idField, titleField, specField, statusField, priorityField, assigneeField, labelsField, parentField, dependsField, blocksField,
		dueField, untilField, createdField, listField, aliasesField, reasonField, complexityField, progressField, closureField, commentsField,
	}
}

// usualColumn is a field's usual names, as keywords and the best first.
type usualColumn struct {
	field field
	names string
	many  bool // every such column is read, and not only the best
}

// In the order in which fields choose, so that "description" is the title only where nothing else is.
func usualColumns() []usualColumn {
	return []usualColumn{
		{field: idField, names: "issuekey key id taskid ticketid workitemkey workitemid issueid number no nr ref #"},
		{field: secondIDField, names: "issueid workitemid"},
		{field: titleField, names: "title summary taskname tasktitle task todo subject name cardname actionitem action issue ticket item story feature taskdescription description"},
		{field: specField, names: "spec description taskdescription carddescription details detail body notes note acceptancecriteria", many: true},
		{field: statusField, names: "status state taskstatus issuestatus"},
		{field: categoryField, names: "statuscategory"},
		{field: resolutionField, names: "resolution"},
		{field: doneField, names: "done isdone completed iscompleted complete completedat completedon completeddate datecompleted completiondate finished resolved closed closedat closeddate %complete %done", many: true},
		{field: cancelledField, names: "canceled cancelled archived", many: true},
		{field: flagField, names: "flagged blocked", many: true},
		{field: priorityField, names: "priority prio"},
		{field: assigneeField, names: "assignee assignees assignedto assigned owner responsible who"},
		{field: labelsField, names: "labels label tags tag issuetype worktype workitemtype type category components component milestone projectmilestone", many: true},
		{field: parentField, names: "parentkey parentissue parenttask parentid parent epiclink", many: true},
		{field: dependsField, names: "dependson dependencies blockedby blockedbydependencies predecessors inwardissuelinkblocks", many: true},
		{field: blocksField, names: "blocks blocking blockingdependencies outwardissuelinkblocks", many: true},
		{field: dueField, names: "due duedate dueon dueat dueby deadline"},
		{field: untilField, names: "until deferuntil deferreduntil snoozeduntil"},
		{field: createdField, names: "created createdat createdon createddate datecreated createdtime"},
		{field: commentsField, names: "comments comment", many: true},
	}
}

// columnKey is the form in which the names of columns are compared.
func columnKey(name string) string {
	key := strings.TrimPrefix(statusKey(name), "customfield")
	if strings.Contains(name, "%") && key != "%" {
		return "%" + strings.TrimPrefix(key, "percent")
	}
	return key
}

// columns is the positions of the columns that hold each field.
type columns map[field][]int

// isOurs reports whether a header is that of our own export.
func isOurs(header []string) bool {
	return len(task.Without([]string{"id", "list", "title", "depends_on", "aliases", "spec"}, header...)) == 0
}

func (s *Source) findColumns(header []string) columns {
	found, taken := columns{}, map[int]bool{}
	keys := make([]string, len(header))
	for i, name := range header {
		keys[i] = columnKey(name)
	}
	take := func(f field, key string, many bool) {
		for i := range keys {
			if keys[i] == key && key != "" && !taken[i] && (many || len(found[f]) == 0) {
				found[f], taken[i] = append(found[f], i), true
			}
		}
	}
	for _, f := range mappableFields() {
		for _, name := range s.columns[f] {
			take(f, columnKey(name), true)
		}
	}
	for _, f := range mappableFields() {
		if s.columns[f] == nil && isOurs(header) {
			take(f, keyword(string(f)), false)
		}
	}
	for _, usual := range usualColumns() {
		if s.columns[usual.field] == nil {
			for name := range strings.FieldsSeq(usual.names) {
				take(usual.field, name, usual.many)
			}
		}
	}
	return found
}

// scoreHeader is how many fields a row would name, were it the header.
func (s *Source) scoreHeader(cells []string) int {
	found := s.findColumns(cells)
	if len(found[titleField]) == 0 {
		return len(found) / 2
	}
	return len(found)
}

// holdTasks reports whether the columns say that the rows are tasks. Contacts have a name too, and books a title.
func (s *Source) holdTasks(header []string, found columns) bool {
	if len(found[titleField]) == 0 {
		return false
	}
	title, used := columnKey(header[found[titleField][0]]), 0
	for _, positions := range found {
		used += len(positions)
	}
	if s.columns[titleField] != nil || strings.HasPrefix(title, "task") || title == "todo" || title == "actionitem" ||
		used == len(task.Without(header, "")) && (title == "title" || title == "summary") {
		return true
	}
	return slices.ContainsFunc([]field{statusField, doneField, priorityField, assigneeField, dueField, dependsField}, func(f field) bool { return len(found[f]) > 0 })
}

// checkColumns refuses a table whose rows would be misread.
func (s *Source) checkColumns(table sheet.Table, found columns) error {
	for _, f := range mappableFields() {
		for _, name := range s.columns[f] {
			if name != "" && !slices.ContainsFunc(found[f], func(i int) bool { return columnKey(table.Header[i]) == columnKey(name) }) {
				return fault.New(fault.Invalid, "%s has no column %q for the %s: its columns are %s", s.Path, name, f, quoteNames(table.Header)).On("map")
			}
		}
	}
	if !s.holdTasks(table.Header, found) {
		return fault.New(fault.Invalid, "%s holds no tasks in a format that can be imported: it seems to be a table of something else, with the columns %s", s.Path, quoteNames(table.Header)).
			On("path").Remedy("If each row is a task, and the first names the columns, say which holds the title: --map title=COLUMN")
	}
	if len(found[statusField])+len(found[doneField]) > 0 || s.columns[statusField] != nil {
		return nil
	}
	for _, i := range found.unused(table.Header) {
		for _, row := range table.Rows {
			if status, _ := s.readStatus(row.Cells[i]); status.Finished() {
				return fault.New(fault.Ambiguous, "%s has no column of statuses, but line %d has %q in the column %q", s.Path, row.Line, row.Cells[i], table.Header[i]).On("map").
					Remedy("If that is the status, add --map %q", "status="+table.Header[i]).Remedy("If every task is still to do, add --map status=")
			}
		}
	}
	return nil
}

func (c columns) unused(header []string) (positions []int) {
	used := slices.Concat(slices.Collect(maps.Values(c))...)
	slices.Sort(used)
	for i := range header {
		if _, found := slices.BinarySearch(used, i); !found {
			positions = append(positions, i)
		}
	}
	return positions
}

func quoteNames(names []string) string {
	const most = 30
	var quoted []string
	for _, name := range loose.Distinct(names) {
		quoted = append(quoted, strconv.Quote(loose.Shorten(name, 40)))
	}
	if len(quoted) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted[:most], ", "), len(quoted)-most)
	}
	return strings.Join(quoted, ", ")
}
