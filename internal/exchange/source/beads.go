package source

import (
	"cmp"
	"slices"
	"strings"

	"gittasks/internal/exchange/loose"
	"gittasks/internal/task"
)

// bead is a record whose links are not resolved yet.
type bead struct {
	*Item
	parents, blockers []string
	gates             []gate
}

// gate is a waits-for edge: the record waits for all the children of another, or for any one.
type gate struct {
	on  string
	any bool
}

// isBead reports whether an object is a record of a beads export, whose IDs are a prefix, a dash and more.
func isBead(v loose.Value) bool {
	if v.Has("tasks") || v.Has("subtasks") || v.Has("testStrategy") || v.Has("details") {
		return false
	}
	prefix, _, dashed := strings.Cut(v.Get("id").Text, "-")
	if !dashed || prefix == "" || !v.Has("title") {
		return v.Get("_type").Text == "memory" || v.Has("id", "title", "issue_type") && !v.Has("state")
	}
	isNumber := v.Get("priority").Kind == loose.Literal
	return !v.Has("state") && !v.Has("body") && (v.Has("issue_type") || v.Has("status") && (isNumber || v.Has("created_at")) ||
		!slices.ContainsFunc(v.Items, func(member loose.Value) bool {
			return !slices.Contains(strings.Fields("id title description status created_at updated_at dependencies labels"), member.Key)
		}) && !slices.ContainsFunc(v.Get("dependencies").Items, loose.Value.Scalar))
}

func (s *Source) readBeads(records []loose.Value) error {
	var beads []*bead
	var others []string
	for _, v := range s.latestVersions(records) {
		if kind := notATask(v); kind != "" {
			others = append(others, kind)
			continue
		}
		b, r := &bead{Item: &Item{}}, loose.NewRecord(v)
		b.read(s, r)
		if err := s.finish(b.Item, r); err != nil {
			return err
		}
		beads = append(beads, b)
	}
	s.LeftBehind = countKinds(others, "record")

	slices.SortStableFunc(beads, func(a, b *bead) int {
		return cmp.Or(a.Created.Compare(b.Created), loose.ByNumber(a.Old, b.Old))
	})
	byID := make(map[string]*Item, len(beads))
	for _, b := range beads {
		s.Items = append(s.Items, b.Item)
		if key := task.Fold(b.Old); byID[key] == nil {
			byID[key] = b.Item
		}
	}
	s.identify("", s.Items, func(it *Item) string { return task.Fold(cmp.Or(it.Old, it.Title)) })
	resolve := func(old string) Link {
		if found := byID[task.Fold(old)]; found != nil {
			return found.link()
		}
		return Link{Old: old, ID: s.hash("", task.Fold(old))}
	}
	children := map[string][]*Item{}
	for _, b := range beads {
		for _, parent := range b.parents {
			children[task.Fold(parent)] = append(children[task.Fold(parent)], b.Item)
		}
	}
	for _, b := range beads {
		for _, gate := range b.gates {
			awaited := slices.DeleteFunc(slices.Clone(children[task.Fold(gate.on)]), func(child *Item) bool { return child == b.Item })
			if len(awaited) == 0 { // they are yet to be made
				b.Needs = append(b.Needs, resolve(gate.on))
			} else if gate.any && slices.ContainsFunc(awaited, func(child *Item) bool { return child.Status.Finished() }) {
				continue
			}
			for _, child := range awaited {
				b.Needs = append(b.Needs, child.link())
			}
		}
		for _, blocker := range b.blockers {
			b.Needs = append(b.Needs, resolve(blocker))
		}
		if len(b.parents) == 0 {
			continue
		}
		chosen := max(0, slices.IndexFunc(b.parents, func(old string) bool {
			return byID[task.Fold(old)] != nil && !strings.EqualFold(old, b.Old)
		}))
		b.ParentLink = resolve(b.parents[chosen])
		if len(b.parents) > 1 {
			b.note(ExtraParent, "has the parents %s: kept %s, and listed all under imported", strings.Join(b.parents, ", "), b.parents[chosen])
		}
	}
	return nil
}

// latestVersions keeps the newest line of an issue that a merge left on
// several. Lines that share only an ID are different issues.
func (s *Source) latestVersions(records []loose.Value) []loose.Value {
	type identity struct{ id, created, title string }
	var kept []loose.Value
	at := make(map[identity]int, len(records))
	for _, v := range records {
		key := identity{v.Get("id").Text, v.Get("created_at").Text, v.Get("title").Text}
		i, seen := at[key]
		if !seen || key.id == "" || key.created == "" {
			at[key] = len(kept)
			kept = append(kept, v)
			continue
		}
		if !parseTime(v.Get("updated_at").Text).Before(parseTime(kept[i].Get("updated_at").Text)) {
			kept[i] = v
		}
		s.Repairs = append(s.Repairs, Repair{Kind: DuplicateID, Message: loose.OneLine(key.id) + " is on more than one line: kept the version updated last"})
	}
	return kept
}

// notATask names the kind of a record that is not work, or gives "".
func notATask(v loose.Value) string {
	if kind := keyword(v.Get("_type").Text); kind != "" && kind != "issue" {
		return kind + " records"
	}
	if keyword(v.Get("status").Text) == "tombstone" {
		return "deleted issues"
	}
	switch kind := keyword(v.Get("issue_type").Text); kind {
	case "message", "agent", "role", "rig", "event", "slot":
		return kind + " records"
	}
	if v.Get("id").Empty() && v.Get("title").Empty() {
		return "records with no ID or title"
	}
	return ""
}

func (b *bead) read(s *Source, r *loose.Record) {
	b.Old = r.Line("id")
	s.setStatus(b.Item, r.Line("status"))
	b.readShared(r)
	kind := r.Line("issue_type")
	if keyword(kind) != "task" {
		b.Labels = append(b.Labels, kind)
	}
	if r.Peek("is_template") == "true" && b.Status == task.Pending {
		b.Status, b.Labels = task.Deferred, append(b.Labels, "template")
	}
	for _, flag := range []string{"pinned", "ephemeral"} {
		if r.Peek(flag) == "true" {
			b.hold(task.Deferred, "is %s", flag)
		}
	}
	if slices.Contains([]string{"gate", "molecule", "mergerequest"}, keyword(kind)) {
		b.hold(task.Deferred, "is a %s, which beads never hands out", kind)
	}

	description := r.Prose("description")
	b.setTitle(r.Line("title"), description)
	b.section(ObjectiveHeading, description)
	b.section("## Design", r.Prose("design"))
	b.section(criteriaHeading, r.Prose("acceptance_criteria"))
	b.log(cmp.Or(parseTime(r.Peek("updated_at")), b.Created), r.Prose("notes"))
	if b.Status.Finished() {
		b.Closure = task.CleanText(r.Prose("close_reason"))
	}

	var unread []loose.Value
	for _, c := range r.List("comments") {
		if text := task.CleanText(cmp.Or(c.Text, c.Get("text").Text, c.Get("body").Text, c.Get("content").Text)); text != "" {
			when := cmp.Or(parseTime(c.Get("created_at").Text), b.Created)
			b.Comments = append(b.Comments, Comment{Entry: task.Entry{Time: when, Author: loose.OneLine(c.Get("author").Text), Text: text}})
		} else {
			unread = append(unread, c)
		}
	}
	r.Keep("comments", unread)
	b.readEdges(r)
	if until, ok := task.ParseTime(r.Peek("defer_until")); ok && (b.Reason == "" || b.Status != task.Deferred) {
		s.deferUntil(b.Item, until)
	} else if r.Peek("defer_until") != "" {
		b.hold(task.Deferred, "is deferred until %q", r.Peek("defer_until"))
	}
}

// readEdges takes the edges that order work. Any that a dependency or a parent does not fully say stays in the record.
func (b *bead) readEdges(r *loose.Record) {
	b.parents = r.Words("parent", "parent_id")
	var others []loose.Value
	for _, edge := range r.List("dependencies") {
		target := cmp.Or(edge.Text, edge.Get("depends_on_id").Text, edge.Get("id").Text)
		kind := keyword(cmp.Or(edge.Get("type").Text, edge.Get("dependency_type").Text, edge.Get("dep_type").Text, "blocks"))
		from := cmp.Or(edge.Get("issue_id").Text, b.Old)
		switch {
		case target == "" || !strings.EqualFold(from, b.Old):
			others = append(others, edge)
		case kind == "blocks":
			b.blockers = append(b.blockers, loose.OneLine(target))
		case kind == "parentchild":
			b.parents = append(b.parents, target)
		case kind == "waitsfor":
			how := edge.Get("metadata") // JSON, or a string of it
			b.gates = append(b.gates, gate{on: loose.OneLine(target), any: strings.Contains(how.Text+how.Get("gate").Text, "any-children")})
			others = append(others, edge)
		case kind == "conditionalblocks":
			b.hold(task.Deferred, "runs only if %s fails", target)
			b.blockers, others = append(b.blockers, loose.OneLine(target)), append(others, edge)
		default:
			others = append(others, edge)
		}
	}
	r.Keep("dependencies", others)
	if b.parents = loose.Distinct(b.parents); len(b.parents) > 1 {
		r.Keep("parents", loose.TextValues(b.parents))
	}
}
