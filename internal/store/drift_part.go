package store

import (
	"cmp"
	"iter"
	"maps"
	"sync"

	"gittasks/gitstore"
	"gittasks/internal/config"
	"gittasks/internal/task"
)

// Part is some of a commit's tasks. At no commit of the drift does a link lead from one of them
// to any other task, so their graph says of each what the commit's whole graph would.
type Part struct {
	// Tasks has those tasks. It is for counting, and neither its texts nor its settings are to be read.
	Tasks *Snapshot

	drift *Drift
}

// Part gives the tasks of the first commit in now that are linked to one with any of some folded IDs, or to a file
// that differs between a commit in now and the one at the same index in before. If before is nil, it gives them all.
// The drift must have all of the commits. The next call overwrites the part.
func (d *Drift) Part(now, before, ids []string) Part {
	d.choose(now, before, ids)
	if before == nil && len(d.differing[now[0]]) == 0 {
		return Part{d.base, d}
	}
	s := d.emptyAt(now[0])
	s.stored, s.broken = d.nodes[:0], maps.Clone(d.base.broken)
	for v := range d.otherFiles(now[0]) {
		if v.place.Kind == task.DeletedFile && d.chosen.has[v.number] {
			s.deleted[d.families.ids[v.number]] = v.Path
		}
	}
	d.addTasks(s, now[0])
	d.nodes = s.stored
	return Part{s, d}
}

func (d *Drift) choose(now, before, ids []string) {
	f, chosen := &d.families, &d.chosen
	chosen.clear()
	if before == nil {
		for number := range f.ids {
			chosen.addFamily(f, int32(number))
		}
	}
	for i := range before {
		for a, b := range byPath(d.differing[before[i]], d.differing[now[i]]) {
			if a != b {
				chosen.addFamily(f, cmp.Or(a, b).number)
			}
		}
	}
	for _, id := range ids {
		if number, known := f.numbers[id]; known {
			chosen.addFamily(f, number)
		}
	}
}

func (d *Drift) emptyAt(commit string) *Snapshot {
	s := &Snapshot{
		repo: d.base.repo, place: gitstore.Place{Commit: commit}, exists: true, today: d.base.today,
		deleted: map[string]string{}, readmes: map[string]readme{},
	}
	s.index = sync.OnceValue(func() *index { return s.buildIndex(s.stored) })
	s.storedIndex = s.index
	return s
}

// otherFiles yields, by path, all of a commit's READMEs, deleted tasks and settings.
func (d *Drift) otherFiles(commit string) iter.Seq[*version] {
	var own []*version
	for _, v := range d.differing[commit] {
		if v.place.Kind != task.TaskFile {
			own = append(own, v)
		}
	}
	return func(yield func(*version) bool) {
		for inBase, changed := range byPath(d.otherBaseFiles, own) {
			if v := cmp.Or(changed, inBase); v.Stamp.Blob != "" && !v.Link && !yield(v) {
				return
			}
		}
	}
}

// addTasks gives a snapshot the chosen tasks as a commit has them, in order of path.
func (d *Drift) addTasks(s *Snapshot, commit string) {
	own := d.chosenTasks(commit)
	addOwn := func(v *version) {
		if delete(s.broken, v.Path); d.metaOf(v) != nil {
			s.stored = append(s.stored, s.nodeOf(*v.meta))
		} else if v.problem != nil {
			s.broken[v.Path] = *v.problem
		}
	}
	for i, number := range d.families.stored {
		if !d.chosen.has[number] {
			continue
		}
		inBase, replaced := &d.base.stored[i], false
		for ; len(own) > 0 && own[0].Path <= inBase.Path; own = own[1:] {
			replaced = own[0].Path == inBase.Path
			addOwn(own[0])
		}
		if !replaced {
			s.stored = append(s.stored, s.nodeOf(inBase.Meta))
		}
	}
	for _, v := range own {
		addOwn(v)
	}
}

// chosenTasks gives the files of chosen tasks in which a commit differs from the base.
func (d *Drift) chosenTasks(commit string) (own []*version) {
	for _, v := range d.differing[commit] {
		if d.chosen.has[v.number] && v.place.Kind == task.TaskFile {
			own = append(own, v)
		}
	}
	return own
}

// Each yields a number for each ID that the part covers, and the task with that ID, or nil if the commit has none.
// An ID has the same number in every part, and the numbers are below the drift's IDs.
func (p Part) Each(yield func(number int, n *task.Node) bool) {
	graph := p.Tasks.Graph()
	for _, number := range p.drift.chosen.numbers {
		if !yield(int(number), graph.Get(p.drift.families.ids[number])) {
			return
		}
	}
}

// TaskChange is a live task's file at two commits.
type TaskChange struct {
	gitstore.FileChange
	ID string // folded
	// Before and After are nil where the file is absent or broken. They are shared, and must not be changed.
	Before, After *task.Meta
}

// Changes lists, by path, the files of the part's tasks that differ between two commits that the drift has.
func (p Part) Changes(from, to string) (changes []TaskChange) {
	d := p.drift
	for before, after := range byPath(d.chosenTasks(from), d.chosenTasks(to)) {
		either := cmp.Or(before, after)
		before, after = cmp.Or(before, d.baseOf(either)), cmp.Or(after, d.baseOf(either))
		if before.Stamp.Blob != after.Stamp.Blob {
			file := gitstore.FileChange{Path: either.Path, Old: before.Stamp.Blob, New: after.Stamp.Blob}
			changes = append(changes, TaskChange{file, d.families.ids[either.number], d.metaOf(before), d.metaOf(after)})
		}
	}
	return changes
}

// Config gives a commit's settings. The error is for those of a later release.
func (d *Drift) Config(commit string) (config.Config, error) {
	for v := range d.otherFiles(commit) {
		if v.Path != task.ConfigPath {
			continue
		}
		if v.config == nil {
			s := Snapshot{Config: config.Default()}
			if err := s.setConfig([]byte(v.record), nil); err != nil {
				return s.Config, err
			}
			v.config = new(s.Config)
		}
		return *v.config, nil
	}
	return config.Default(), nil
}

// Lists gives a snapshot with a commit's lists and none of its tasks. The caller says which folders have tasks.
func (d *Drift) Lists(commit string, folders iter.Seq[string]) *Snapshot {
	s := d.emptyAt(commit)
	for name := range folders {
		s.readmes[name] = readme{task.ReadmePath(name), s.List(name)}
	}
	for v := range d.otherFiles(commit) {
		if v.place.Kind != task.ReadmeFile {
			continue
		}
		if v.readme == nil {
			_, _ = s.setReadme(v.Path, append([]byte{}, v.record...), nil) // A broken one still makes a list.
			v.readme = new(s.readmes[v.place.List])
		}
		s.readmes[v.place.List] = *v.readme
	}
	return s
}
