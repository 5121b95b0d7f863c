package source

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gittasks/internal/exchange/checklist"
	"gittasks/internal/exchange/foreign"
	"gittasks/internal/exchange/loose"
	"gittasks/internal/fault"
	"gittasks/internal/mdfile"
	"gittasks/internal/task"
)

// checklistFile is where a checklist is, and what that says.
type checklistFile struct {
	path     string
	tool     Tool
	feature  string // the folder that names a spec tool's feature
	archived bool
	key      string // the same each time that this checklist is imported
	ours     bool   // it is in the repository that imports it
}

var featurePath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(.*?)/(\.kiro/specs|openspec/changes|(?:\.specify/)?specs)/(archive/(?:\d{4}-\d\d-\d\d-)?)?([^/]+)/tasks\.md$`)
})

func (s *Source) locateChecklist(file string) checklistFile {
	f := checklistFile{path: file, tool: Checklist}
	if file == Stdin {
		return f
	}
	full := realPath(file)
	project, inProject := filepath.Dir(full), full
	if m := featurePath().FindStringSubmatch(filepath.ToSlash(full)); m != nil {
		f.tool = cmp.Or(map[string]Tool{".kiro/specs": Kiro, "openspec/changes": OpenSpec}[m[2]], SpecKit)
		f.feature, f.archived = m[4], m[3] != ""
		// Archiving moves the file, and it is still the same feature.
		project = filepath.FromSlash(m[1] + "/")
		inProject = filepath.Join(project, m[2], m[4], "tasks.md")
	}
	top := repositoryOf(full)
	if f.ours = top != "" && top == repositoryOf(realPath(s.options.Dir)); !f.ours {
		top = filepath.Dir(filepath.Clean(cmp.Or(top, project)))
	}
	s.keyRoot = top
	f.key = strings.ToValidUTF8(strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(inProject, top)), "/"), "\ufffd")
	return f
}

func realPath(name string) string {
	full, _ := filepath.Abs(name) // it fails only if the working folder has gone
	if resolved, err := filepath.EvalSymlinks(full); err == nil {
		return resolved
	}
	return full
}

// repositoryOf gives the top of the worktree that holds a path, or "".
func repositoryOf(name string) string {
	for ; name != filepath.Dir(name); name = filepath.Dir(name) {
		if _, err := os.Lstat(filepath.Join(name, ".git")); err == nil {
			return name
		}
	}
	return ""
}

func (s *Source) readChecklists(files []string, progress Progress) error {
	size := 0
	for i, file := range files {
		progress.Report("Reading", i, len(files))
		text, err := readFile(os.DirFS(filepath.Dir(file)), filepath.Base(file), file)
		if err != nil {
			return err
		}
		if size += len(text); size > MaxBytes {
			return tooLarge(s.Path)
		}
		if doc := checklist.Parse(text); !doc.HasBoxes() {
			s.LeftBehind = append(s.LeftBehind, file+", which has no boxes")
		} else if err := s.readChecklist(s.locateChecklist(file), text, doc); err != nil {
			return err
		}
	}
	if len(s.Items) == 0 {
		return seemsToBe(files[0], foreign.Text(files[0], ""))
	}
	return nil
}

// checklistReader turns the nodes of one file into items.
type checklistReader struct {
	*Source
	file     checklistFile
	items    []*Item
	byNumber map[string]*Item
	position map[*Item]int      // in items
	texts    map[*Item][]string // that placeText has yet to add to specs
	after    map[*Item][]*Item  // what each waits for
	spanned  int                // how many dependencies ranges have given
}

var checklistSyntax = sync.OnceValue(func() (p struct{ specKit, exported, tag, word, priority, due, depends, number *regexp.Regexp }) {
	p.specKit = regexp.MustCompile(`(?m)^\s*- \[.\] \**T\d{3}`)
	p.exported = regexp.MustCompile(`(?m)^- ID: .+\n- Status: .+\n(- Reason: .+\n)?- Priority: `)
	p.tag = regexp.MustCompile(`^\[(P|US-?\d+[a-z]?)\]\s*`)
	p.word = regexp.MustCompile(`\s([#@])(\pL[\pL\pN_-]*)$`)
	p.priority = regexp.MustCompile(`\(Priority: (P\d)\)`)
	p.due = regexp.MustCompile(`\s(?:due:|📅) ?(\d{4}-\d\d-\d\d)$`)
	p.depends = regexp.MustCompile(`(?im)(?:^|[(_*-] ?|[,;.] )(?:depends on|blocked by|dependencies)[*_]*:?[*_]* ((?:(?:tasks? )?T?\d+(?:\.\d+)*[a-z]?(?:[-–, &+]|and )*)+)(?:[)_*.;]|$)`)
	p.number = regexp.MustCompile(`(?i)([-–] ?)?(T?\d+(?:\.\d+)*[a-z]?)`)
	return p
})

func (s *Source) readChecklist(file checklistFile, text string, doc *checklist.Document) error {
	if at := strings.Index("\n"+text, "\n<<<<<<< "); at >= 0 {
		return conflicted(file.path, mdfile.LineNumber(text, at))
	}
	parsed, _ := mdfile.ParseFront("---\n" + doc.Front + "\n---\n") // it only refines the import
	front := loose.FieldsOf(parsed)
	switch {
	case checklistSyntax().exported.MatchString(text):
		return seemsToBe(file.path, "a markdown export of git-tasks, which is for reading; export as json instead")
	case front.Has("id", "title", "status", "created_date") || front.Has("status", "priority", "depends_on", "created"):
		return seemsToBe(file.path, "one task's own file, whose boxes are its criteria; name the whole folder instead")
	}
	if numbered := checklistSyntax().specKit.MatchString(text); numbered && file.tool == Checklist {
		file.tool = SpecKit
	} else if !numbered && file.tool == SpecKit {
		file.tool = Checklist // other people keep specs/NAME/tasks.md too
	}
	s.Tool = cmp.Or(s.Tool, file.tool)
	s.ours = file.ours
	c := &checklistReader{Source: s, file: file, byNumber: map[string]*Item{}, position: map[*Item]int{}, texts: map[*Item][]string{}, after: map[*Item][]*Item{}}
	within := place{status: s.sectionStatus(front.Get("status").Text)}
	if file.archived {
		within.status = task.Cancelled
	}
	if file.feature != "" {
		within.parent = c.add(&Item{Group: true, Old: file.feature}, nil)
		within.parent.origin.Text = file.feature
		within.parent.setLongTitle(featureTitle(cmp.Or(front.Get("title").Text, doc.Text), file.feature))
		within.parent.Spec = mdfile.Paragraphs(within.parent.Spec, front.Get("description").Text, doc.Detail)
	} else {
		within.status = cmp.Or(within.status, s.sectionStatus(doc.Text))
		c.placeText(nil, doc.Detail, "the text at the top")
	}
	if _, err := c.readChildren(&doc.Node, within); err != nil {
		return err
	}
	for _, line := range doc.Unread {
		s.LeftBehind = append(s.LeftBehind, fmt.Sprintf("the box on line %d of %s, which does not start its line, or is in code or a comment that never ends", line, file.path))
	}
	return c.finishItems()
}

// stockHeadings are those that the tools put over any list of tasks, and so say nothing about it.
func stockHeadings() []string {
	return []string{"Implementation Plan", "Implementation Tasks", "Task List", "Tasks"}
}

func isStockHeading(text string) bool {
	return slices.ContainsFunc(stockHeadings(), func(stock string) bool { return keyword(stock) == keyword(text) })
}

func featureTitle(title, folder string) string {
	for _, stock := range stockHeadings() {
		title = strings.Trim(strings.TrimPrefix(title, stock), " :–—-")
	}
	return cmp.Or(title, folder)
}

// place is what the headings and boxes above a node say about it.
type place struct {
	parent *Item
	status task.Status // of an empty box; "" if nothing says
	depth  int
}

// sectionStatus gives the status that a heading such as "Done" gives its boxes, or "".
// It knows fewer words than readStatus: "Review" or "Draft" is as likely a stage of the work.
func (s *Source) sectionStatus(heading string) task.Status {
	heading, _, _ = strings.Cut(heading, " (")
	if status, mapped := s.statuses[statusKey(heading)]; mapped {
		return status
	}
	name := keyword(heading)
	for _, noise := range []string{"tasks", "items", "work"} {
		name = strings.TrimSuffix(name, noise)
	}
	switch name {
	case "review", "new":
		return ""
	case "todos", "next", "upnext", "planned":
		return task.Pending
	case "recentlycompleted", "recentlydone", "shipped":
		return task.Completed
	case "waiting":
		return task.Blocked
	case "later", "someday", "somedaymaybe", "maybe", "icebox", "parked", "paused", "outofscope":
		return task.Deferred
	case "dropped", "abandoned", "rejected", "archive", "archived":
		return task.Cancelled
	}
	status, _ := task.ParseStatus(name)
	return status
}

// readChildren gives the items that it put directly in the place.
func (c *checklistReader) readChildren(n *checklist.Node, within place) (siblings []*Item, err error) {
	for _, child := range n.Children {
		status := c.sectionStatus(child.Text)
		switch inner := within; {
		case !child.HasBoxes():
			if within.parent != nil || child.Detail != "" || len(child.Children) > 0 {
				c.placeText(within.parent, child.Markdown(), fmt.Sprintf("the section %q", child.Text))
			}
		case child.Kind != checklist.Box && (status != "" || isStockHeading(child.Text)):
			inner.status = cmp.Or(status, within.status)
			c.placeText(within.parent, child.Detail, fmt.Sprintf("the text under %q", child.Text))
			listed, err := c.readChildren(child, inner)
			if err != nil {
				return nil, err
			}
			siblings = append(siblings, listed...)
		case within.depth >= task.MaxDepth-1:
			return nil, TooDeepError(c.file.path, "line "+strconv.Itoa(n.Line))
		default:
			inner.parent, inner.depth = c.readNode(child, within), within.depth+1
			if inner.parent.Status == task.Cancelled {
				inner.status = task.Cancelled
			}
			if _, err := c.readChildren(child, inner); err != nil {
				return nil, err
			}
			siblings = append(siblings, inner.parent)
		}
	}
	if c.file.tool == SpecKit {
		c.inSequence(siblings)
	}
	return siblings, nil
}

// placeText keeps text that belongs to no box in the spec of the task above it, if there is one.
func (c *checklistReader) placeText(parent *Item, text, what string) {
	if parent != nil {
		c.texts[parent] = append(c.texts[parent], text)
	} else if text != "" {
		c.LeftBehind = append(c.LeftBehind, what+" of "+c.file.path+", which belongs to no box")
	}
}

func (c *checklistReader) add(it, parent *Item) *Item {
	it.Priority, it.origin.File, it.origin.Group = task.Medium, c.file.key, it.Group
	if it.up = parent; parent != nil {
		it.Priority, it.origin.Under = parent.Priority, parent.origin.Text
	}
	if c.file.archived {
		it.Labels = append(it.Labels, "archived")
	}
	c.position[it], c.items = len(c.items), append(c.items, it)
	return it
}

func (c *checklistReader) readNode(n *checklist.Node, within place) *Item {
	it, syntax := c.add(&Item{Group: n.Kind != checklist.Box, Old: n.Number}, within.parent), checklistSyntax()
	text := n.Text
	for m := syntax.tag.FindStringSubmatch(text); m != nil; m = syntax.tag.FindStringSubmatch(text) {
		if text = text[len(m[0]):]; m[1] == "P" {
			it.parallel = true
		} else {
			it.Labels = append(it.Labels, m[1])
		}
	}
	if m := syntax.priority.FindStringSubmatch(text); m != nil {
		priority, _ := task.ParsePriority(m[1])
		it.Priority = cmp.Or(priority, task.Low)
	}
	if it.Group {
		it.parallel = strings.Contains(text, "User Story") && strings.HasPrefix(text, "Phase")
	} else if c.file.tool == Checklist {
		text = it.takeTrailingWords(text)
	}
	struck := strings.HasPrefix(text, "~~") && strings.Count(text, "~~") == 2
	for _, wrap := range []string{"~~", "**"} {
		if strings.HasPrefix(text, wrap) && strings.Count(text, wrap) == 2 {
			text = strings.ReplaceAll(text, wrap, "")
		}
	}
	if it.Group {
		text = strings.TrimSuffix(text, ":")
	}
	first, rest, _ := strings.Cut(n.Detail, "\n")
	if text == "" {
		text, n.Detail = first, rest
	}
	it.setLongTitle(text)
	it.Spec, it.origin.Text, it.origin.Number = task.CleanText(mdfile.Paragraphs(it.Spec, n.Detail)), cmp.Or(loose.OneLine(text), it.Title), n.Number
	if n.Optional {
		it.Priority, it.Labels = task.Low, append(it.Labels, "optional")
	}
	if key := task.Fold(n.Number); key != "" && c.byNumber[key] == nil {
		c.byNumber[key] = it
	}
	if !it.Group {
		c.readMark(it, n.Mark, within.status)
	}
	if struck && !it.Status.Finished() {
		it.Status = task.Cancelled
	}
	return it
}

// takeTrailingWords reads the #label, @name and due date that end a line. Within a sentence they are more often code.
func (it *Item) takeTrailingWords(text string) string {
	var labels []string // the last first
	for {
		// Only the end is searched, since a line may end in thousands of these.
		const longestDue = len(" due: 2026-01-01")
		if m := checklistSyntax().due.FindStringSubmatch(text[max(0, len(text)-longestDue):]); m != nil && !parseTime(m[1]).IsZero() {
			it.Due, text = m[1], strings.TrimSpace(strings.TrimSuffix(text, m[0]))
			continue
		}
		m := checklistSyntax().word.FindStringSubmatch(text[max(0, strings.LastIndexAny(text, " \t\n\f\r")):])
		switch {
		case m == nil || m[1] == "@" && it.Assignee != "":
			slices.Reverse(labels)
			it.Labels = append(labels, it.Labels...)
			return text
		case m[1] == "@":
			it.Assignee = m[2]
		default:
			labels = append(labels, m[2])
		}
		text = strings.TrimSpace(strings.TrimSuffix(text, m[0]))
	}
}

func (c *checklistReader) readMark(it *Item, mark string, ofSection task.Status) {
	status, mapped := c.statuses[mark]
	switch {
	case mapped:
		it.Status = status
	case mark == "":
		it.Status = cmp.Or(ofSection, task.Pending)
	case strings.Contains("xXvV✓✔✅☑☒*", mark):
		if it.Status = task.Completed; ofSection == task.Cancelled && !c.file.archived {
			it.Status = task.Cancelled
		}
	case strings.Contains("-~/", mark):
		it.Status = task.InProgress
	case mark == "!":
		it.Status = task.Blocked
	case mark == ">":
		it.Status = task.Deferred
	default:
		it.Status, it.OddStatus = task.Deferred, mark
	}
}

// inSequence orders siblings as spec-kit does: each waits for those before it, except that a run of parallel ones starts together.
func (c *checklistReader) inSequence(siblings []*Item) {
	var before, run []*Item
	for _, it := range siblings {
		if len(run) > 0 && (!it.parallel || !run[0].parallel) {
			before, run = run, nil
		}
		c.after[it], run = before, append(run, it)
	}
}

func (c *checklistReader) finishItems() error {
	for it, texts := range c.texts {
		it.Spec = mdfile.Paragraphs(append([]string{it.Spec}, texts...)...)
	}
	// Children come after their parents, so going backwards settles each group before the one above it.
	active, completed := map[*Item]bool{}, map[*Item]bool{}
	for _, it := range slices.Backward(c.items) {
		switch {
		case !it.Group || it.Status != "":
		case active[it]:
			it.Status = task.Pending
		case completed[it]:
			it.Status = task.Completed
		default:
			it.Status = task.Cancelled
		}
		active[it.up], completed[it.up] = active[it.up] || !it.Status.Finished(), completed[it.up] || it.Status == task.Completed
	}
	for _, it := range c.items {
		it.ID, it.origin.Finished = c.freeID(c.file.key, it.origin.Under, it.origin.Text), it.Status.Finished()
	}
	for _, it := range c.items {
		if it.Old != "" {
			it.Aliases = []string{it.Old}
		}
		if it.Old != "" && it.up != nil && c.file.feature != "" { // numbers start again in each feature
			it.Aliases = append(it.Aliases, loose.OneLine(c.file.feature)+"/"+it.Old)
		}
		if it.up != nil {
			it.ParentLink = it.up.link()
		}
		for _, needed := range c.after[it] {
			it.Needs = append(it.Needs, needed.link())
		}
		if !it.Group {
			if err := c.readDependencies(it); err != nil {
				return err
			}
		}
		if err := c.finish(it, &loose.Record{}); err != nil {
			return err
		}
	}
	c.Items = append(c.Items, c.items...)
	return nil
}

// maxSpanned bounds what ranges give, since a few bytes can name every box of a file.
const maxSpanned = 1_000_000

// readDependencies reads "(depends on T012, T014-T016)".
func (c *checklistReader) readDependencies(it *Item) error {
	for _, phrase := range checklistSyntax().depends.FindAllStringSubmatch(it.origin.Text+"\n"+it.Spec, -1) {
		var previous *Item
		for _, m := range checklistSyntax().number.FindAllStringSubmatch(phrase[1], -1) {
			needed := c.byNumber[task.Fold(m[2])]
			if needed == nil {
				it.note(Dangling, "depends on %s, which is not among the tasks: dropped the dependency", m[2])
				continue
			}
			if from, to := c.position[previous], c.position[needed]; m[1] != "" && previous != nil && from < to {
				if c.spanned += to - from; c.spanned > maxSpanned {
					return fault.New(fault.Limit, "%s: its ranges, such as T001-T009, pass the limit of a million dependencies", c.file.path).
						Remedy("Have each box depend only on those just before it, and import again.")
				}
				for _, between := range c.items[from+1 : to] {
					if !between.Group {
						it.Needs = append(it.Needs, between.link())
					}
				}
			}
			it.Needs, previous = append(it.Needs, needed.link()), needed
		}
	}
	return nil
}
