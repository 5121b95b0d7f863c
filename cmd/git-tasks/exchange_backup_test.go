package main_test

import (
	"os"
	"strings"
	"testing"

	"gittasks/internal/testrepo"
)

func TestABackupHoldsBrokenAndHiddenFiles(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		".tasks/waits.md":               "---\ndepends_on: [merged, twin]\nparent: latin\n---\n# Waits for broken tasks\n",
		".tasks/merged--half.md":        "---\n<<<<<<< ours\nstatus: pending\n=======\nstatus: completed\n>>>>>>> theirs\n---\n# Half\n",
		".tasks/latin.md":               "# Caf\xe9\n",
		".tasks/empty.md":               "",
		".tasks/long.md":                "# Long\n\n" + strings.Repeat("word ", 1<<18),
		".tasks/twin--a.md":             "# One twin\n",
		".tasks/ui/twin--b.md":          "# The other\n",
		".tasks/ui/README.md":           "---\nstatus: [\n---\n",
		".tasks/_comments/waits/1.md":   "Caf\xe9\n",
		".tasks/_comments/merged/1.md":  "On a broken task.\n",
		".tasks/_deleted/gone.md":       "# Caf\xe9\n",
		".tasks/.notes/.draft.md":       "Hidden.\n",
		".tasks/.gitignore":             ".env\nprivate*\n",
		".tasks/.gitattributes":         "*.md merge=git-tasks\n*.png binary\n",
		".tasks/_design/.gitattributes": "*.svg -diff\n",
	}
	r := testrepo.New(t)
	r.Tasks("init", "--no-hooks")
	for file, text := range files {
		r.Write(file, text)
	}
	r.Commit("chore: write by hand")
	for _, ignored := range []string{".tasks/.env", ".tasks/private.md", ".tasks/_research/private.md"} {
		r.Write(ignored, "# Confidential\n")
	}
	exported := r.Run(testrepo.Binary(t), "export")
	sameValue(t, "exit code", exported.Code, 0)
	sameValue(t, "an ignored attachment is in the backup", strings.Contains(exported.Stdout, "_research/private.md") || strings.Contains(exported.Stdout, "/.env"), false)
	sameValue(t, "the warning names it", strings.Contains(exported.Stderr, ".tasks/.env"), true)

	r.Git("add", "--force", ".tasks/private.md") // An ignored task is a task like the others.
	backup := sourceFile(t, "backup.json", exported.Stdout)
	other := testrepo.New(t)
	other.Tasks("init", "--no-hooks")
	sameValue(t, "repairs", len(mustImport(t, other, backup).Data.Repairs), 0)
	sameValue(t, "restored files", other.Git("ls-files", "--stage", ".tasks"), r.Git("ls-files", "--stage", ".tasks"))
	head := other.Git("rev-parse", "HEAD")
	mustImport(t, other, backup)
	sameValue(t, "the commit after a second import", other.Git("rev-parse", "HEAD"), head)
	other.Tasks("undo")
	sameValue(t, "files after an undo", other.Git("ls-files", ".tasks"), ".tasks/.gitattributes\n.tasks/config.yml")

	t.Run("in a shared backlog", func(t *testing.T) {
		testrepo.Long(t)
		shared := testrepo.New(t)
		shared.Tasks("init", "--no-hooks")
		shared.Tasks("share")
		mustImport(t, shared, backup)
		sameValue(t, "its backup", strings.TrimSpace(shared.Tasks("export")), strings.TrimSpace(exported.Stdout))
		shared.Tasks("undo")
		sameValue(t, "problems after an undo", shared.Run(testrepo.Binary(t), "check").Code, 0)
	})
}

func TestAnExportThatLacksAFileFails(t *testing.T) {
	t.Parallel()
	r := testrepo.New(t)
	r.Tasks("add", "First")
	r.Write("outside.txt", "Confidential")
	if err := os.Symlink(r.Path("outside.txt"), r.Path(".tasks/link.txt")); err != nil {
		t.Skipf("skipped: no symbolic links here: %v", err)
	}
	r.Write(`.tasks/back\slash.md`, "# No import would take this path\n")
	exported := r.Run(testrepo.Binary(t), "export")
	sameValue(t, "exit code", exported.Code, 1)

	restored := testrepo.New(t).Tasks("import", sourceFile(t, "backup.json", exported.Stdout))
	for _, words := range []string{"link.txt", "slash.md"} {
		sameValue(t, "both commands name "+words, strings.Contains(exported.Stderr, words) && strings.Contains(restored, words), true)
	}
	sameValue(t, "the rest is restored", strings.Contains(restored, "Imported 1 task"), true)
}

func TestABackupHoldsWhatOneImportCanRead(t *testing.T) {
	testrepo.Long(t)
	r := testrepo.New(t)
	r.Tasks("add", "First")
	r.Write(".tasks/film.bin", strings.Repeat("\x00", 70<<20))
	other := testrepo.New(t)
	mustImport(t, other, sourceFile(t, "backup.json", r.Tasks("export")))
	sameValue(t, "restored bytes", len(other.Read(".tasks/film.bin")), 70<<20)

	r.Write(".tasks/short-film.bin", strings.Repeat("\x00", 27<<20))
	exported := r.Run(testrepo.Binary(t), "export")
	sameValue(t, "exit code", exported.Code, 1)
	sameValue(t, "the larger is named", strings.Contains(exported.Stderr, ".tasks/film.bin"), true)
	sameValue(t, "the rest can be imported", len(exported.Stdout) < 128<<20 && strings.Contains(exported.Stdout, "short-film.bin"), true)
}
