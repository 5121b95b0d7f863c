package source

import (
	"cmp"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"gittasks/internal/exchange/loose"
	"gittasks/internal/fault"
	"gittasks/internal/mdfile"
	"gittasks/internal/task"
)

const backlogRootConfig = "backlog.config.yml"

func backlogConfigs() []string { return []string{"config.yml", "config.yaml"} }

// backlogFolder is a folder of tasks, and what being in it says.
type backlogFolder struct {
	path     string
	status   task.Status // replaces an active one
	archived bool
	draft    bool
}

func backlogFolders() []backlogFolder {
	return []backlogFolder{
		{path: "tasks"},
		{path: "completed", status: task.Completed},
		{path: "drafts", status: task.Deferred, draft: true},
		{path: "archive/drafts", status: task.Cancelled, archived: true, draft: true},
		{path: "archive/completed", status: task.Completed, archived: true},
		{path: "archive/tasks", status: task.Cancelled, archived: true},
	}
}

// card is a Backlog.md task whose links are not resolved yet.
type card struct {
	*Item
	folder  backlogFolder
	name    string
	ordinal float64
	up      string
	depends []string
}

// backlogProject is what the files beside the tasks say about them.
type backlogProject struct {
	*Source
	openStatus string            // the project's own word for pending
	doneStatus string            // the project's own word for completed
	milestones map[string]string // titles by ID
}

func (s *Source) readBacklog(dir fs.FS, progress Progress) error {
	cards, project, err := s.surveyBacklog(dir)
	if err != nil {
		return err
	}
	var read []*card
	for i, c := range cards {
		progress.Report("Reading", i, len(cards))
		front, body, err := readMarkdown(dir, c.name, filepath.Join(s.Path, c.name))
		if err != nil {
			return err
		}
		// As a task it would take the ID, and a later import would skip the file once that is restored.
		if strings.TrimSpace(body) == "" && !slices.ContainsFunc(front.Items, func(field loose.Value) bool { return !field.Empty() }) {
			s.LeftBehind = append(s.LeftBehind, c.name+", which is empty")
			continue
		}
		read = append(read, c)
		r := loose.NewRecord(front)
		c.read(r, body, project)
		if err := s.finish(c.Item, r); err != nil {
			return err
		}
	}
	s.linkBacklog(read)
	return nil
}

// surveyBacklog lists the task files, and reports the others.
func (s *Source) surveyBacklog(dir fs.FS) ([]*card, backlogProject, error) {
	settings := readSettings(dir, backlogConfigs()...)
	if settings.Empty() {
		settings = readSettings(os.DirFS(filepath.Join(s.Path, "..")), backlogRootConfig)
	}
	project := backlogProject{Source: s, doneStatus: s.doneStatus(settings), milestones: map[string]string{}}
	if columns := settings.Get("statuses").Items; len(columns) > 0 {
		project.openStatus = loose.OneLine(columns[0].Text)
	}
	project.openStatus = cmp.Or(loose.OneLine(settings.Get("default_status").Text), project.openStatus)
	var cards []*card
	var others []string
	var size int64
	folders := backlogFolders()
	err := fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return unreadable(filepath.Join(s.Path, name), err)
		case name != "." && strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || slices.Contains(backlogConfigs(), name):
			return nil
		case !entry.Type().IsRegular():
			s.LeftBehind = append(s.LeftBehind, name+", which is a link or a special file")
			return nil
		}
		in := slices.IndexFunc(folders, func(f backlogFolder) bool { return strings.HasPrefix(name, f.path+"/") })
		if id, _ := splitBacklogName(entry.Name()); id != "" && path.Dir(name) == "archive" {
			in = len(folders) - 1 // moved there by hand
		}
		isMarkdown := strings.EqualFold(path.Ext(name), ".md")
		if in < 0 || !isMarkdown || strings.EqualFold(entry.Name(), "readme.md") {
			if isMarkdown && path.Base(path.Dir(name)) == "milestones" {
				front, _, _ := readMarkdown(dir, name, name) // a label then shows the milestone's ID
				project.milestones[task.Fold(front.Get("id").Text)] = loose.OneLine(front.Get("title").Text)
			}
			if top, _, nested := strings.Cut(strings.TrimPrefix(name, "archive/"), "/"); in < 0 && nested {
				others = append(others, name[:strings.Index(name, top+"/")]+top+"/")
			} else {
				s.LeftBehind = append(s.LeftBehind, name)
			}
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return unreadable(filepath.Join(s.Path, name), err)
		}
		if size += info.Size(); size > MaxBytes {
			return tooLarge(s.Path)
		}
		if info.Size() > task.MaxFileBytes {
			return TaskTooLarge(filepath.Join(s.Path, name))
		}
		cards = append(cards, &card{Item: &Item{}, folder: folders[in], name: name})
		return nil
	})
	s.LeftBehind = append(s.LeftBehind, countKinds(others, "file")...)
	return cards, project, err
}

// doneStatus is the last column of the board, unless another one says done.
func (s *Source) doneStatus(settings loose.Value) string {
	last := ""
	for _, column := range settings.Get("statuses").Items {
		status, _ := s.readStatus(column.Text)
		if last = loose.OneLine(column.Text); status == task.Completed {
			return ""
		} else if status != "" {
			last = ""
		}
	}
	return last
}

var backlogName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\pL+-\d+(?:\.\d+)*)(?: *- +| +-| *\.(?i:md)$)(.*)`)
})

var typedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^((?i:task)-\d+(?:\.\d+)*)[-_ ]+(.*)`) })

// bodyField is a field that people write in the body, such as "**Status**: Done" or a line under "## Status".
var bodyField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^(?:(?:[-*] +)?\**(status|priority)(?:\**: *\**|\** *\|)|\| *\**(status|priority)\** *\||#+ +(status|priority):?\s) *\s*([^\n|]+)`)
})

// addBodyFields gives the record the status and priority that only the body has.
func addBodyFields(r *loose.Record, body string) {
	for _, m := range bodyField().FindAllStringSubmatch(body, -1) {
		if key := strings.ToLower(m[1] + m[2] + m[3]); r.Peek(key) == "" {
			word, _, _ := strings.Cut(strings.NewReplacer(" - ", "(", ",", "(").Replace(m[4]), "(") // a date or a remark may follow
			r.Members = append(r.Members, loose.TextValue(key, strings.TrimFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })))
		}
	}
}

// splitBacklogName reads a file name such as "task-12 - Add-a-form.md" or "task-12-add-a-form.md".
func splitBacklogName(name string) (id, title string) {
	title = name
	if m := backlogName().FindStringSubmatch(name); m != nil {
		id, title = m[1], m[2]
	} else if m := typedName().FindStringSubmatch(name); m != nil {
		id, title = m[1], m[2]
	}
	return id, loose.OneLine(strings.ReplaceAll(strings.TrimSuffix(title, path.Ext(title)), "-", " "))
}

func (c *card) read(r *loose.Record, body string, project backlogProject) {
	nameID, nameTitle := splitBacklogName(strings.ToValidUTF8(path.Base(c.name), "\ufffd"))
	c.Old = cmp.Or(r.Line("id"), nameID)
	if r.Peek("status") == "" {
		addBodyFields(r, body)
	}
	c.readStatus(r, project)
	c.readShared(r)
	for _, milestone := range textsOf(r.List("milestone", "milestones")) {
		c.Labels = append(c.Labels, cmp.Or(project.milestones[task.Fold(milestone)], milestone))
	}
	c.ordinal = math.Inf(1)
	r.Take(func(v loose.Value) bool {
		ordinal, err := strconv.ParseFloat(v.Text, 64)
		if err == nil {
			c.ordinal = ordinal
		}
		return err == nil
	}, "ordinal")
	c.up = r.Line("parent_task_id", "parent")
	c.depends = r.Words("dependencies", "depends_on")

	title := r.Line("title")
	body = task.CleanText(body)
	if first, rest, _ := strings.Cut(body, "\n"); strings.HasPrefix(first, "# ") && (title == "" || title == loose.OneLine(first[2:])) {
		title, body = loose.OneLine(first[2:]), rest
	}
	c.setTitle(cmp.Or(title, nameTitle), "")
	parts := splitBacklogBody(body)
	text := func(section string) string { return task.CleanText(strings.Join(parts[section], "\n")) }
	c.section(ObjectiveHeading, r.Prose("description"))
	c.Spec = mdfile.Paragraphs(c.Spec, text(""))
	updated := cmp.Or(parseTime(r.Peek("updated_date")), c.Created)
	c.log(updated, text(notesSection))
	if c.Status.Finished() {
		c.Closure = text(summarySection)
	} else {
		c.log(updated, text(summarySection))
	}
	c.Comments = readBacklogComments(parts[commentsSection], updated)
}

// readStatus lets the folder overrule an active status, which then stays in the record.
func (c *card) readStatus(r *loose.Record, project backlogProject) {
	name := loose.OneLine(r.Peek("status"))
	if project.setStatus(c.Item, name); c.OddStatus != "" && strings.EqualFold(name, project.openStatus) {
		c.Status = task.Pending
	}
	if name != "" && strings.EqualFold(name, project.doneStatus) {
		c.Status = task.Completed
	}
	if c.folder.status == "" || c.Status.Finished() {
		r.Line("status")
	} else {
		c.Status = c.folder.status
	}
	if c.folder.draft {
		c.Labels = append([]string{"draft"}, c.Labels...)
	}
	if c.folder.archived {
		c.Labels = append(c.Labels, "archived")
	}
}

func textsOf(values []loose.Value) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = cmp.Or(v.Text, v.Get("title").Text, v.Get("name").Text)
	}
	return texts
}

// backlogKey is the form in which IDs are compared: TASK-007.01 is task-7.1.
func backlogKey(id string) (key, number string) {
	key = task.Fold(id)
	prefix := strings.TrimRight(key, "0123456789.")
	parts := strings.Split(key[len(prefix):], ".")
	for i, part := range parts {
		if part != "" {
			parts[i] = cmp.Or(strings.TrimLeft(part, "0"), "0")
		}
	}
	number = strings.Join(parts, ".")
	return prefix + number, number
}

func (s *Source) linkBacklog(cards []*card) {
	// The order of IDs must not depend on the folder, since files move between them.
	slices.SortStableFunc(cards, func(a, b *card) int {
		return cmp.Or(a.Created.Compare(b.Created), strings.Compare(path.Base(a.name), path.Base(b.name)))
	})
	type shelf struct {
		key      string
		archived bool
	}
	holders := map[shelf][]*card{} // oldest first
	items, keys := make([]*Item, len(cards)), make(map[*Item]string, len(cards))
	for i, c := range cards {
		key, number := backlogKey(c.Old)
		items[i], keys[c.Item] = c.Item, cmp.Or(key, path.Base(c.name))
		holders[shelf{key, c.folder.archived}] = append(holders[shelf{key, c.folder.archived}], c)
		if anyPrefix := (shelf{"#" + number, c.folder.archived}); number != "" && !c.folder.draft {
			holders[anyPrefix] = append(holders[anyPrefix], c)
		}
	}
	s.identify("", items, func(it *Item) string { return keys[it] })

	// A reused ID means the task on the same side of the archive that was made nearest in time.
	resolve := func(from *card, old string) Link {
		key, number := backlogKey(old)
		wanted := []string{key}
		if prefix := strings.TrimSuffix(key, number); number != "" && (prefix == "" || prefix == "task-" || strings.HasPrefix(keys[from.Item], prefix)) {
			wanted = append(wanted, "#"+number) // the project changed its prefix
		}
		for _, key := range wanted {
			for _, archived := range []bool{from.folder.archived, !from.folder.archived} {
				if found := nearest(holders[shelf{key, archived}], from); found != nil {
					return Link{Old: old, ID: found.ID}
				}
			}
			if key == keys[from.Item] {
				return from.link()
			}
		}
		return Link{Old: old, ID: s.hash("", key)}
	}
	slices.SortStableFunc(cards, func(a, b *card) int {
		return cmp.Or(cmp.Compare(a.ordinal, b.ordinal), loose.ByNumber(keys[a.Item], keys[b.Item]))
	})
	for _, c := range cards {
		if c.up != "" {
			c.ParentLink = resolve(c, c.up)
		}
		for _, dep := range c.depends {
			c.Needs = append(c.Needs, resolve(c, dep))
		}
		s.Items = append(s.Items, c.Item)
	}
}

// nearest gives the card, other than to itself, that was created nearest in time to it.
func nearest(oldestFirst []*card, to *card) (found *card) {
	i, _ := slices.BinarySearchFunc(oldestFirst, to, func(c, to *card) int { return c.Created.Compare(to.Created) })
	for _, c := range oldestFirst[max(i-1, 0):min(i+2, len(oldestFirst))] {
		if c != to && (found == nil || to.Created.Sub(c.Created).Abs() < to.Created.Sub(found.Created).Abs()) {
			found = c
		}
	}
	return found
}

// TaskTooLarge refuses what would not fit in a task's file.
func TaskTooLarge(what string) error {
	return fault.New(fault.Limit, "%s passes the limit of %d MiB a task file", what, task.MaxFileBytes>>20).
		Remedy("Shorten it in the source, and import again.")
}
