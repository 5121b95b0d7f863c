package store

import (
	"context"
	"maps"
	"slices"
	"sort"
	"strconv"

	"gittasks/gitstore"
	"gittasks/internal/config"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// Drift is the stores of many commits, held as one that is loaded and the files in which each other differs from it.
// Its cost follows how far the commits have drifted apart, and not their number times the size of the store.
//
// The differences are cached. When the base moves, one comparison of the old base with the new carries them all over.
type Drift struct {
	base           *Snapshot             // as it reads today
	otherBaseFiles []*version            // of the base's others
	differing      map[string][]*version // by commit, each in order of path
	versions       map[gitstore.File]*version
	comparer       *gitstore.Comparer
	reader         *recordReader
	families       families

	// These are the last part's, whose memory the next one takes over.
	chosen selection
	nodes  []task.Node
}

// version is one content of a file, or its absence, shared by all the commits that have it.
type version struct {
	gitstore.File
	// record is a task's, or the content of a README or of the settings.
	record string

	place  task.Place
	number int32 // of its ID, among the families
	// The rest is worked out when it is first needed.
	base    *version // of the same path
	meta    *task.Meta
	problem *task.Problem
	readme  *readme
	config  *config.Config
}

var driftKind = recordKind{name: "drift"}

// LoadDrift loads the store of a base commit, and compares the others with it. One that cannot be compared is
// left out, and Has says so: loading it in full will name the fault. The current store is any that the caller has loaded.
func LoadDrift(ctx context.Context, repo *gitstore.Repo, current *Snapshot, base string, commits []string, today string) (*Drift, error) {
	loaded, err := loadBase(ctx, repo, base, current)
	if err != nil {
		return nil, err
	}
	d := &Drift{base: loaded.On(today), differing: map[string][]*version{}, versions: map[gitstore.File]*version{}, reader: newRecordReader()}
	d.comparer, err = repo.Comparer(ctx, base, task.Dir, isSkipped)
	if err != nil {
		return nil, err
	}
	file := loaded.cache.path(driftKind)
	oldBase := d.decode(readChecked(file))
	if d.otherBaseFiles, err = d.read(ctx, loaded.others); err != nil {
		return nil, err
	}
	changed := oldBase != base
	if changed && len(d.differing) > 0 {
		d.carryOver(ctx, oldBase)
	}
	d.differing[base] = nil
	for _, commit := range commits {
		if !d.Has(commit) {
			if differing, err := d.compare(ctx, commit); err == nil {
				d.differing[commit], changed = differing, true
			}
		}
	}
	if changed && ctx.Err() == nil {
		loaded.cache.write(file, d.encode(base, commits))
	}
	d.findFamilies()
	d.chosen.has = make([]bool, d.IDs())
	return d, ctx.Err()
}

// IDs is how many task IDs the commits have or name.
func (d *Drift) IDs() int { return len(d.families.ids) }

// Distance is the number of files in which a commit differs from the base.
func (d *Drift) Distance(commit string) int { return len(d.differing[commit]) }

// Has reports whether the drift knows all of the commits.
func (d *Drift) Has(commits ...string) bool {
	return !slices.ContainsFunc(commits, func(commit string) bool {
		_, known := d.differing[commit]
		return !known
	})
}

func (d *Drift) compare(ctx context.Context, commit string) ([]*version, error) {
	files, err := d.comparer.Differing(ctx, commit)
	if err != nil {
		return nil, err
	}
	return d.read(ctx, files)
}

// read gives the versions of those files that bear on tasks and lists.
func (d *Drift) read(ctx context.Context, files []gitstore.File) (versions []*version, _ error) {
	for _, file := range files {
		kind := task.Locate(file.Path).Kind
		if kind != task.TaskFile && kind != task.DeletedFile && kind != task.ReadmeFile && file.Path != task.ConfigPath {
			continue
		}
		record := ""
		if d.versions[file] == nil && file.Stamp.Blob != "" && kind != task.DeletedFile {
			data, err := d.comparer.Read(ctx, file, task.MaxFileBytes)
			switch {
			case err != nil && !file.Link && !fault.Is(err, fault.Limit):
				return nil, err
			case kind == task.TaskFile:
				record = recordOf(file.Path, data, err)
			default: // One that is too large gives the defaults, as an empty one does.
				record = string(data)
			}
		}
		versions = append(versions, d.intern(file, record))
	}
	return versions, nil
}

func (d *Drift) intern(file gitstore.File, record string) *version {
	if d.versions[file] == nil {
		d.versions[file] = &version{File: file, record: record, place: task.Locate(file.Path)}
	}
	return d.versions[file]
}

// carryOver turns differences from an old base into differences from the present one. A commit has the old
// base's version of each file in which it did not differ from that.
func (d *Drift) carryOver(ctx context.Context, oldBase string) {
	old, err := d.compare(ctx, oldBase)
	if err != nil { // Git may have pruned it.
		clear(d.differing)
		return
	}
	for commit, own := range d.differing {
		merged := make([]*version, 0, max(len(old), len(own)))
		for theirs, ours := range byPath(old, own) {
			if ours == nil {
				ours = theirs
			}
			if ours.File != d.baseOf(ours).File {
				merged = append(merged, ours)
			}
		}
		d.differing[commit] = merged
	}
}

// byPath yields the two versions of each path in two sorted lists, with nil where a list has none.
func byPath(left, right []*version) func(yield func(a, b *version) bool) {
	return func(yield func(a, b *version) bool) {
		for len(left)+len(right) > 0 {
			var a, b *version
			switch {
			case len(left) > 0 && len(right) > 0 && (left[0] == right[0] || left[0].Path == right[0].Path):
				a, b, left, right = left[0], right[0], left[1:], right[1:]
			case len(right) == 0 || len(left) > 0 && left[0].Path < right[0].Path:
				a, left = left[0], left[1:]
			default:
				b, right = right[0], right[1:]
			}
			if !yield(a, b) {
				return
			}
		}
	}
}

// baseOf gives the base's version of a file.
func (d *Drift) baseOf(v *version) *version {
	if v.base != nil {
		return v.base
	}
	file := gitstore.File{Path: v.Path}
	for _, files := range [][]gitstore.File{d.base.files, d.base.others} {
		if i, found := findFile(files, v.Path); found {
			file = files[i]
		}
	}
	if v.base = d.versions[file]; v.base == nil {
		v.base = &version{File: file, place: v.place}
		if i, found := d.storedAt(v.Path); found {
			v.base.meta = &d.base.stored[i].Meta
		}
	}
	return v.base
}

func (d *Drift) storedAt(file string) (int, bool) {
	stored := d.base.stored
	i := sort.Search(len(stored), func(i int) bool { return stored[i].Path >= file })
	return i, i < len(stored) && stored[i].Path == file
}

// metaOf gives nil for a file that is absent or broken.
func (d *Drift) metaOf(v *version) *task.Meta {
	if v.meta == nil && v.problem == nil && v.record != "" {
		var meta *task.Meta
		if meta, _, v.problem = d.reader.decode(v.Path, v.record); v.problem == nil {
			v.meta = new(*meta)
		}
	}
	return v.meta
}

// encode keeps the wanted commits, and some others, since another listing may ask for other branches.
func (d *Drift) encode(base string, wanted []string) encoder {
	var versions, commits encoder
	numbers, written := map[*version]int64{}, map[string]bool{}
	for _, commit := range slices.Concat(wanted, slices.Collect(maps.Keys(d.differing))) {
		if !d.Has(commit) || written[commit] || len(written) > 2*len(wanted)+64 {
			continue
		}
		written[commit] = true
		commits.text(commit)
		commits.number(int64(len(d.differing[commit])))
		for _, v := range d.differing[commit] {
			if _, numbered := numbers[v]; !numbered {
				numbers[v] = int64(len(numbers))
				versions.text(v.Path, v.Stamp.Blob, strconv.FormatBool(v.Link), v.record)
			}
			commits.number(numbers[v])
		}
	}
	var out encoder
	out.text(base)
	out.number(int64(len(numbers)))
	return slices.Concat(out, versions, commits)
}

func (d *Drift) decode(in decoder) (base string) {
	if in.rest == "" {
		return ""
	}
	base = in.text()
	versions := make([]*version, in.number())
	for i := range versions {
		file := gitstore.File{Path: in.text(), Stamp: gitstore.Stamp{Blob: in.text()}, Link: in.text() == "true"}
		versions[i] = d.intern(file, in.text())
	}
	for in.rest != "" {
		commit := in.text()
		differing := make([]*version, in.number())
		for i := range differing {
			differing[i] = versions[in.number()]
		}
		d.differing[commit] = differing
	}
	return base
}
