package source

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"gittasks/internal/exchange/backup"
	"gittasks/internal/exchange/foreign"
	"gittasks/internal/exchange/loose"
	"gittasks/internal/fault"
)

// readJSON reads one JSON document, or several in a row, as the tool whose marks it has.
func (s *Source) readJSON(data []byte) error {
	whole, err := s.parseDocuments(data)
	if err != nil {
		return err
	}
	records := recordsOf(whole)
	switch other := foreign.Program(whole, records); {
	case whole.Get("format").Text == backup.Format:
		return notJSON(s.Path, data, "an export of git-tasks may not hold comments or trailing commas")
	case whole.Get("ok").Kind == loose.Literal:
		return fault.New(fault.Invalid, "%s is the reply of a command run with --json", s.Path).On("path").
			Remedy("Write the file with `git tasks export --format json`, without --json.")
	case other != "":
		return seemsToBe(s.Path, other)
	case slices.ContainsFunc(records, isIssue):
		s.Tool = GitHub
		return s.readIssues(records)
	case slices.ContainsFunc(records, isTaskwarrior):
		s.Tool = Taskwarrior
		return s.readTaskwarrior(records)
	case slices.ContainsFunc(records, isBead):
		s.Tool = Beads
		return s.readBeads(records)
	}
	tags := s.taskMasterTags(whole)
	if len(tags) == 0 {
		return seemsToBe(s.Path, foreign.JSON(records))
	}
	var tasks []loose.Value
	for _, tag := range tags {
		tasks = append(tasks, tag.tasks...)
	}
	if !areTaskMasters(tasks) {
		return seemsToBe(s.Path, cmp.Or(foreign.Program(loose.Value{}, tasks), foreign.JSON(tasks)))
	}
	s.Tool = TaskMaster
	return s.readTaskMaster(tags)
}

// parseDocuments gives several documents as an array: JSON Lines, the pages of an API, or what jq prints.
func (s *Source) parseDocuments(data []byte) (loose.Value, error) {
	if isLines(s.Path, data) {
		return s.parseLines(data)
	}
	whole, err := loose.ParseJSON(data)
	if fault.Is(err, fault.Limit) {
		return loose.Value{}, fault.New(fault.Limit, "%s: %w", s.Path, err).On("path").Remedy(splitIt)
	} else if err == nil {
		return whole, nil
	}
	whole = loose.Value{Kind: loose.Array}
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var raw json.RawMessage
		failure := decoder.Decode(&raw)
		if errors.Is(failure, io.EOF) && len(whole.Items) > 1 {
			return whole, nil
		}
		document, unparsed := loose.ParseJSON(raw)
		if failure != nil || unparsed != nil || document.Scalar() {
			return loose.Value{}, notJSON(s.Path, data, "%v", err)
		}
		whole.Items = append(whole.Items, document)
	}
}

// isLines reports whether the file has a JSON object on each line.
func isLines(path string, data []byte) bool {
	first, rest, _ := bytes.Cut(bytes.TrimSpace(data), []byte("\n"))
	first = bytes.TrimSpace(first)
	if isLinesName(path) {
		return !bytes.HasPrefix(first, []byte("[")) && string(first) != "{"
	}
	v, err := loose.Value{}, error(nil)
	if len(rest) > 0 && bytes.HasPrefix(first, []byte("{")) {
		v, err = loose.ParseJSON(bytes.TrimSuffix(first, []byte(",")))
	}
	return err == nil && v.Kind == loose.Object && v.Get("tasks").Kind == loose.Null && !slices.ContainsFunc(v.Items, isTag)
}

func isLinesName(path string) bool { return foreign.HasExtension(path, ".jsonl", ".ndjson") }

func (s *Source) parseLines(data []byte) (loose.Value, error) {
	records, number := loose.Value{Kind: loose.Array}, 0
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	for line := range bytes.Lines(data) {
		number++
		if line = bytes.TrimSpace(line); len(line) == 0 || line[0] == '#' || bytes.HasPrefix(line, []byte("//")) {
			continue
		}
		v, err := loose.ParseJSON(bytes.TrimSuffix(line, []byte(","))) // older releases of Taskwarrior end each line with one
		switch {
		case err != nil:
			cause := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "line 1"), ":")
			return loose.Value{}, notJSON(s.Path, data, "line %d%s", number, cause)
		case v.Kind != loose.Object:
			return loose.Value{}, fault.New(fault.Invalid, "%s: line %d is not a record", s.Path, number).Remedy("Each line must hold one JSON object.")
		}
		records.Items = append(records.Items, v)
	}
	return records, nil
}

// recordsOf gives the objects of a list, of a list of pages, or of a search's result. Any other object is one record.
func recordsOf(v loose.Value) (records []loose.Value) {
	if v.Kind == loose.Array {
		for _, element := range v.Items {
			records = append(records, recordsOf(element)...)
		}
		return records
	}
	if v.Kind != loose.Object {
		return nil
	}
	if v.Get("tasks").Kind == loose.Null && !v.Get("id").Scalar() {
		for _, key := range []string{"items", "issues", "nodes"} {
			if v.Get(key).Kind == loose.Array {
				return recordsOf(v.Get(key))
			}
		}
	}
	return []loose.Value{v}
}

// areTaskMasters reports whether some task has a key that only Task Master uses. Failing that, they
// must give their state as it does, or have no key that we would not understand.
func areTaskMasters(tasks []loose.Value) bool {
	plain := true
	for _, t := range tasks {
		if t.Has("testStrategy") || t.Has("id", "title", "status") && (t.Has("details") || t.Has("subtasks") || t.Has("dependencies")) {
			return true
		}
		if t.Kind == loose.Object && !t.Has("id", "title", "status") {
			plain = plain && !slices.ContainsFunc(t.Items, func(member loose.Value) bool { return !isTaskMasterKey(member.Key) })
		}
		// Another program's name for the text or the state would go unread.
		plain = plain && !t.Has("body") && !t.Has("state") && !t.Has("completed") && !t.Has("done")
	}
	return plain
}

func isTaskMasterKey(key string) bool {
	return slices.Contains(strings.Fields("id title name description details status priority dependencies dependson subtasks parentid parenttaskid "+
		"complexity complexityscore acceptancecriteria assignee tags labels milestone duedate createdat updatedat"), keyword(key))
}

func seemsToBe(path, what string) error {
	return fault.New(fault.Invalid, "%s holds no tasks in a format that can be imported: it seems to be %s", path, what).On("path").
		Remedy("If it does hold tasks, save them as CSV with a header row, and import that.").Remedy(whatWorks)
}
