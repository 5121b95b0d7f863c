package exchange

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gittasks/internal/exchange/source"
)

// project is a repository with checklists, and its store.
type project struct {
	t     *testing.T
	dir   string
	store memStore
}

func newProject(t *testing.T) project {
	return project{t, folder(t, map[string]string{".git/HEAD": ""}), memStore{}}
}

// save writes a checklist and imports it.
func (p project) save(name, text string) Report {
	p.t.Helper()
	file := filepath.Join(p.dir, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)); err != nil {
		p.t.Fatal(err)
	}
	src, err := source.Read(file, source.Options{Dir: p.dir}, nil)
	return p.store.mustApply(p.t, src, err)
}

func (p project) remove(name string) {
	p.t.Helper()
	if err := os.Remove(filepath.Join(p.dir, name)); err != nil {
		p.t.Fatal(err)
	}
}

// boxes gives a box for each letter, ticked if it is a capital.
func boxes(letters string) (text string) {
	for _, letter := range strings.Split(letters, "") {
		text += fmt.Sprintf("- [%s] Do %s\n", map[bool]string{true: "x", false: " "}[letter < "a"], strings.ToLower(letter))
	}
	return text
}

func TestARenamedChecklistIsTheSameAsItChanges(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.save("TODO.md", boxes("abcd"))
	p.remove("TODO.md")
	report := p.save("docs/plan.md", boxes("Abcde"))
	same(t, "renamed", fmt.Sprint(report.Imported, report.Finished, report.Moved), "1 1 [{TODO.md docs/plan.md}]")
	report = p.save("docs/plan.md", boxes("defgh"))
	same(t, "with little left of the first", fmt.Sprint(report.Imported, report.Moved), "3 []")
	p.remove("docs/plan.md")
	same(t, "renamed again", fmt.Sprint(p.save("NEXT.md", boxes("cdefgh")).Imported), "0")
	p.remove("NEXT.md")
	same(t, "with its first name", fmt.Sprint(p.save("TODO.md", boxes("cdefghi")).Imported), "1")
}

func TestARenamedFeatureIsTheSame(t *testing.T) {
	t.Parallel()
	const text = "## Setup\n- [ ] T001 Model\n- [ ] T002 Form\n"
	for from, to := range map[string]string{
		"specs/001-in":            "specs/002-sign-in",
		".kiro/specs/cart":        ".kiro/specs/basket",
		"openspec/changes/add-it": "openspec/changes/archive/2026-02-03-add-2fa",
		"specs/003-pay":           "apps/shop/specs/003-pay",
	} {
		p := newProject(t)
		p.save(from+"/tasks.md", text)
		p.remove(from + "/tasks.md")
		report := p.save(to+"/tasks.md", text+"- [x] T003 Docs\n")
		same(t, to, fmt.Sprint(report.Imported, report.Subtasks, report.Skipped), "1 1 4")
	}
}

func TestChecklistsThatShareBoxesStayApart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		first, second string
		stays         bool
	}{
		"a copy":                {"abcd", "abcd", true},
		"a few boxes":           {"abc", "abd", false},
		"a short one in a long": {"abc", "abcdefgh", false},
		"from one template":     {"axyz", "bxyz", false},
		"from a long template":  {"apqrstuvwxyz", "bpqrstuvwxyz", false},
		"the next release's":    {"ABCD", "abcd", false},
	} {
		p := newProject(t)
		if p.save("one.md", boxes(c.first)); !c.stays {
			p.remove("one.md")
		}
		same(t, name, fmt.Sprint(p.save("two.md", boxes(c.second)).Imported), fmt.Sprint(len(c.second)))
	}

	p := newProject(t)
	p.save("openspec/changes/archive/2026-01-02-old/tasks.md", boxes("AB"))
	same(t, "beside an archived change", fmt.Sprint(p.save("openspec/changes/new/tasks.md", boxes("AB")).Imported), "3")
}

func TestAPersonCanSayThatARewrittenChecklistIsTheSame(t *testing.T) {
	t.Parallel()
	store := memStore{}
	store.importText(t, source.Stdin, boxes("abc"))
	src, err := source.ReadFrom(strings.NewReader(boxes("cde")), "plan.md", source.Options{SameProject: true})
	same(t, "imported", fmt.Sprint(store.mustApply(t, src, err).Imported), "2")
}
