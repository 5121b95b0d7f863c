package source

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gittasks/internal/exchange/loose"
	"gittasks/internal/fault"
	"gittasks/internal/mdfile"
	"gittasks/internal/task"
)

const (
	// MasterTag is the tag that Task Master starts with.
	MasterTag = "master"
	// FirstTaskNumber is where a subtask's bare dependencies stop meaning its siblings.
	FirstTaskNumber = 100
)

// tmTag is one tag of a Task Master file.
type tmTag struct {
	name     string
	tasks    []loose.Value
	metadata loose.Value
}

// tmTask is a task or subtask whose dependencies are not resolved yet.
type tmTask struct {
	*Item
	up       *tmTask
	local    string // the id field, which in a subtask may be just its last part
	depends  []string
	children map[string]*Item
}

func (s *Source) readTaskMaster(tags []*tmTag) error {
	main := slices.IndexFunc(tags, func(tag *tmTag) bool { return tag.name == MasterTag })
	if main < 0 {
		main = max(0, slices.IndexFunc(tags, func(tag *tmTag) bool { return strings.EqualFold(tag.name, MasterTag) }))
	}
	for _, tag := range tags {
		name := tag.name
		if name == tags[main].name && (len(tags) == 1 || strings.EqualFold(name, MasterTag)) {
			name = ""
		}
		s.Lists = append(s.Lists, &List{List: task.List{
			Name:        name,
			Title:       loose.OneLine(name),
			Description: loose.OneLine(tag.metadata.Get("description").Text),
			Status:      task.ListActive,
			Created:     parseTime(tag.metadata.Get("created").Text),
		}})
		var tasks []*tmTask
		if err := s.readTaskMasterLevel(tag.tasks, nil, name, 1, &tasks); err != nil {
			return err
		}
		s.linkTaskMaster(tag.name, tasks)
	}
	return nil
}

// taskMasterTags finds the tags in any of the file's shapes.
func (s *Source) taskMasterTags(file loose.Value) []*tmTag {
	if file.Kind == loose.Array {
		file = loose.Value{Kind: loose.Object, Items: []loose.Value{{Kind: loose.Array, Key: MasterTag, Items: file.Items}}}
	}
	var tags []*tmTag
	byName := map[string]*tmTag{}
	add := func(name string, tasks, metadata loose.Value) {
		if byName[name] == nil {
			byName[name] = &tmTag{name: name, metadata: metadata}
			tags = append(tags, byName[name])
		}
		byName[name].tasks = append(byName[name].tasks, tasks.Items...)
	}
	legacy := file.Get("tasks").Kind == loose.Array
	for _, member := range file.Items {
		switch {
		case isTag(member):
			add(member.Key, member.Get("tasks"), member.Get("metadata"))
			for _, other := range member.Items {
				if other.Key != "tasks" && other.Key != "metadata" {
					s.LeftBehind = append(s.LeftBehind, fmt.Sprintf("the key %q of tag %s", other.Key, member.Key))
				}
			}
		case member.Key == "tasks" && (legacy || holdsTasks(member, false)):
			// The old shape is the master tag, so IDs survive Task Master's own migration.
			name := MasterTag
			if isTag(file.Get(MasterTag)) {
				name = member.Key
			}
			add(name, member, file.Get("metadata"))
		case member.Kind == loose.Object && slices.ContainsFunc(member.Items, isTag):
			for _, nested := range member.Items {
				if isTag(nested) {
					add(nested.Key, nested.Get("tasks"), nested.Get("metadata"))
				} else {
					s.LeftBehind = append(s.LeftBehind, fmt.Sprintf("the key %q in %q", nested.Key, member.Key))
				}
			}
		case member.Kind == loose.Array && (holdsTasks(member, legacy) || member.Key == MasterTag && member.Empty()):
			add(member.Key, member, loose.Value{})
		default:
			s.LeftBehind = append(s.LeftBehind, fmt.Sprintf("the key %q, which is not a tag", member.Key))
		}
	}
	return tags
}

func isTag(v loose.Value) bool {
	tasks := v.Get("tasks")
	return tasks.Kind == loose.Array || holdsTasks(tasks, false)
}

// holdsTasks tells a list of tasks from other lists. Beside a "tasks" key, a
// list of things with titles is more often milestones, so it must say more.
func holdsTasks(v loose.Value, strictly bool) bool {
	return slices.ContainsFunc(v.Items, func(t loose.Value) bool {
		titled, numbered, tracked := t.Get("title").Scalar(), t.Get("id").Scalar(), t.Get("status").Scalar()
		if strictly {
			return titled && numbered && tracked
		}
		return titled && (numbered || tracked) || numbered && tracked
	})
}

func (s *Source) readTaskMasterLevel(values []loose.Value, up *tmTask, list string, depth int, tasks *[]*tmTask) error {
	for i, v := range values {
		if v.Empty() {
			continue
		}
		if depth > task.MaxDepth {
			return TooDeepError(s.Path, up.Old)
		}
		position := cmp.Or(v.Key, strconv.Itoa(i+1))
		switch v.Kind {
		case loose.Array:
			v = loose.Value{Kind: loose.Object, Items: []loose.Value{{Kind: loose.Array, Key: "subtasks", Items: v.Items}}}
		case loose.String, loose.Literal:
			field := "title"
			if strings.Contains(v.Text, "\n") {
				field = "description"
			}
			v = loose.Value{Kind: loose.Object, Items: []loose.Value{loose.TextValue(field, v.Text)}}
		}
		r := loose.NewRecord(v)
		t := &tmTask{Item: &Item{}, up: up, local: r.Line("id")}
		if up != nil || values[i].Key != "" {
			t.local = cmp.Or(t.local, position)
		}
		values[i] = loose.Value{} // The record has it now, so a large file is freed as it is read.
		t.Old, t.List = t.fullID(), list
		t.read(s, r)
		subtasks := r.List("subtasks")
		if err := s.finish(t.Item, r); err != nil {
			return err
		}
		*tasks = append(*tasks, t)
		if err := s.readTaskMasterLevel(subtasks, t, list, depth+1, tasks); err != nil {
			return err
		}
	}
	return nil
}

// fullID is 3.2 for subtask 2 of task 3, whether its id says 2 or 3.2.
func (t *tmTask) fullID() string {
	if t.up == nil || t.up.Old == "" {
		return t.local
	}
	if strings.HasPrefix(t.local, t.up.Old+".") {
		return t.local
	}
	return t.up.Old + "." + strings.TrimPrefix(t.local, t.up.local+".")
}

func (t *tmTask) read(s *Source, r *loose.Record) {
	status := r.Line("status", "state")
	if status == "" && r.Peek("completed", "done") == "true" { // models write these, though Task Master does not
		status = "done"
	}
	s.setStatus(t.Item, status)
	if r.Peek("priority") == "" && t.up != nil {
		t.Priority = t.up.Priority
	} else {
		t.Priority = task.Medium // a number has no agreed meaning here, and stays under imported
	}
	if status == "" && t.up != nil && t.up.Status.Finished() {
		t.Status = t.up.Status
	}
	t.readShared(r)
	t.Labels = append(t.Labels, r.Words("milestone")...)

	title := r.Line("title", "name")
	description := t.takeLog(r.Prose("description"))
	t.setTitle(title, description)
	if description != t.Title {
		t.section(ObjectiveHeading, description)
	}
	t.section(DetailsHeading, t.takeLog(r.Prose("details")))
	t.section(criteriaHeading, r.Prose("acceptanceCriteria", "acceptance_criteria"))
	t.section(TestsHeading, t.takeLog(r.Prose("testStrategy", "test_strategy")))

	r.Take(func(v loose.Value) bool {
		n, err := strconv.Atoi(v.Text)
		if err == nil && n >= 1 && n <= 10 {
			t.Complexity = n
		}
		return t.Complexity != 0
	}, "complexity", "complexityScore")
	t.depends = r.Words("dependencies", "dependsOn", "depends_on")
	if t.depends == nil { // some are objects
		var unread []loose.Value
		for _, dep := range r.List("dependencies") {
			if id := cmp.Or(dep.Text, dep.Get("id").Text, dep.Get("taskId").Text); id != "" {
				t.depends = append(t.depends, loose.OneLine(id))
			}
			if !dep.Scalar() {
				unread = append(unread, dep)
			}
		}
		r.Keep("dependencies", unread)
	}
	// Parents come from the nesting.
	for _, key := range []string{"parentId", "parentTaskId"} {
		r.Take(func(v loose.Value) bool { return v.Text == "undefined" || t.up != nil && v.Text == t.up.Old }, key)
	}
}

var infoMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<(/?)info added on ([^<>\n]*)>`)
})

// takeLog moves the <info added on DATE> blocks to the progress log, and
// returns the rest. Models echo the markers, so they may nest or never close.
func (t *tmTask) takeLog(text string) string {
	if !strings.Contains(text, "<info added on ") {
		return text
	}
	var rest []string
	var open []task.Entry
	emit := func(part string) {
		if len(open) > 0 {
			t.log(open[len(open)-1].Time, part)
		} else {
			rest = append(rest, task.CleanText(part))
		}
	}
	from := 0
	for _, m := range infoMarker().FindAllStringSubmatchIndex(text, -1) {
		when := parseTime(text[m[4]:m[5]])
		if when.IsZero() {
			continue
		}
		emit(text[from:m[0]])
		from = m[1]
		if closing := m[3] > m[2]; !closing {
			open = append(open, task.Entry{Time: when})
		} else if len(open) > 0 {
			open = open[:len(open)-1]
		}
	}
	emit(text[from:])
	return mdfile.Paragraphs(rest...)
}

func (s *Source) linkTaskMaster(tag string, tasks []*tmTask) {
	items := make([]*Item, len(tasks))
	byID := make(map[string]*Item, len(tasks))
	for i, t := range tasks {
		items[i] = t.Item
		if key := task.Fold(t.Old); byID[key] == nil {
			byID[key] = t.Item
		}
		if key := looseKey(t.Old); byID[key] == nil {
			byID[key] = t.Item
		}
		if t.up == nil {
			continue
		}
		if t.up.children == nil {
			t.up.children = map[string]*Item{}
		}
		for _, key := range []string{t.local, t.Old, strings.TrimPrefix(t.Old, t.up.Old+".")} {
			if t.up.children[task.Fold(key)] == nil {
				t.up.children[task.Fold(key)] = t.Item
			}
		}
	}
	s.identify(tag, items, func(it *Item) string { return task.Fold(cmp.Or(it.Old, it.Title)) })
	for _, t := range tasks {
		if t.up != nil {
			t.ParentLink = t.up.link()
		}
		for _, dep := range t.depends {
			t.Needs = append(t.Needs, s.resolveTaskMaster(tag, t, dep, byID))
		}
	}
	s.Items = append(s.Items, items...)
}

// looseKey is the same for 2, 002, "#2" and "Task 2". Its line end keeps it apart from any ID.
func looseKey(id string) string {
	return "\n" + strings.TrimLeft(strings.TrimPrefix(task.Fold(id), "task"), " #-_0")
}

func (s *Source) resolveTaskMaster(tag string, t *tmTask, dep string, byID map[string]*Item) Link {
	found := byID[task.Fold(dep)]
	if t.up != nil {
		sibling := t.up.children[task.Fold(dep)]
		number, err := strconv.Atoi(dep)
		bare := err == nil && number < FirstTaskNumber
		switch {
		case sibling != nil && (err != nil || bare || found == nil):
			found = sibling
		case bare && found != nil:
			t.note(Reference, "depends on %s, and has no such sibling: read it as task %s", dep, dep)
		case bare:
			dep = t.up.Old + "." + dep
		}
	}
	if found == nil {
		if found = byID[looseKey(dep)]; found != nil {
			t.note(Reference, "depends on %s, which no task has as its ID: read it as %s", dep, found.Old)
		}
	}
	if found == nil {
		return Link{Old: dep, ID: s.hash(tag, task.Fold(dep))}
	}
	return found.link()
}

// TooDeepError refuses a task whose subtasks are nested beyond the limit.
func TooDeepError(path, id string) error {
	return fault.New(fault.Limit, "%s: the subtasks of %s pass the limit of %d levels of nesting", path, loose.Shorten(id, MaxTitle), task.MaxDepth).
		Remedy("Move them nearer to the top in the source, and import again.")
}
