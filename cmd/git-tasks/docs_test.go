package main_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gittasks/internal/testrepo"
)

// followPage runs a page's sh blocks in one shell, as a reader would. No command may fail or warn,
// and a text block that follows an sh block must be an extract of what that one printed.
func followPage(t *testing.T, r *testrepo.Repo, page string) {
	t.Helper()
	const endOfBlock = "-- end of block --"
	testrepo.Binary(t)
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```(?:\n```text\n(.*?)```)?").FindAllStringSubmatch(page, -1)
	if shown := len(codeBlocks(page, "text")); shown == 0 || shown != strings.Count(page, "```\n```text\n") {
		t.Fatal("the page must show output, each block of it directly below its commands")
	}
	script := "exec 2>&1\n"
	for _, block := range blocks {
		script += block[1] + "echo " + endOfBlock + "\n"
	}
	out := r.Run(testrepo.Program(t, "sh"), "-ec", script)
	if out.Code != 0 || strings.Contains(out.Stdout, "warning:") {
		t.Fatalf("exit %d\n%s", out.Code, out.Stdout)
	}
	printed := strings.Split(out.Stdout, endOfBlock)
	for i, block := range blocks {
		wantExtract(t, printed[i], block[2])
	}
}

// wantExtract wants each line that a page shows to be a line of the real text, in the same order.
// IDs, commit hashes, ages and the user's name may differ.
func wantExtract(t *testing.T, text, shown string) {
	t.Helper()
	varying := regexp.MustCompile(`\b(k3f9x2m|m4t8wzc|[0-9a-f]{7}|now)\b`)
	rest := text
	for line := range strings.Lines(strings.ReplaceAll(shown, "…\n", "")) {
		pattern := regexp.QuoteMeta(strings.ReplaceAll(line, "lead", testrepo.UserName))
		at := regexp.MustCompile("(?m)^" + varying.ReplaceAllLiteralString(pattern, `\w+`)).FindStringIndex(rest)
		if at == nil {
			t.Fatalf("the page shows %q, which is missing or out of order in:\n%s", line, text)
		}
		rest = rest[at[1]:]
	}
}

func TestTheReadmesExampleRunsWithNoWarning(t *testing.T) {
	t.Parallel()
	_, example, _ := strings.Cut(testrepo.At(t, testrepo.ModuleDir(t)).Read("README.md"), "\nTwo commands set up a repository.")
	repo := testrepo.New(t)
	followPage(t, repo, example)
	wantExtract(t, repo.Read(repo.Git("ls-files", ".tasks/*--write-the-login-form.md")), codeBlocks(example, "markdown")[0])
	if !strings.Contains(repo.Read(".mcp.json"), "git-tasks") {
		t.Error("the server is not registered")
	}
}

func TestTheTutorialRuns(t *testing.T) {
	t.Parallel()
	followPage(t, testrepo.At(t, testrepo.TempDir(t)), testrepo.At(t, testrepo.ModuleDir(t)).Read("docs/tutorial.md"))
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	t.Parallel()
	project := testrepo.At(t, testrepo.ModuleDir(t))
	pages, _ := filepath.Glob(project.Path("docs/*.md"))
	code, link := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`"), regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	anchor := func(heading string) string {
		return strings.ReplaceAll(regexp.MustCompile(`[^a-z0-9 _-]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	}
	for _, page := range append(pages, project.Path("README.md"), project.Path("CHANGELOG.md")) {
		if name := "docs/" + filepath.Base(page); slices.Contains(pages, page) && !strings.Contains(project.Read("README.md"), name) {
			t.Errorf("the README does not list %s", name)
		}
		text, _ := os.ReadFile(page)
		for _, found := range link.FindAllStringSubmatch(code.ReplaceAllString(string(text), ""), -1) {
			path := page
			if found[1] != "" {
				path = filepath.Join(filepath.Dir(page), found[1])
			}
			target, err := os.ReadFile(path)
			reached := err == nil && found[2] == ""
			for line := range strings.Lines(string(target)) {
				reached = reached || strings.HasPrefix(line, "#") && anchor(strings.TrimSpace(strings.TrimLeft(line, "#"))) == found[2]
			}
			if !reached {
				t.Errorf("%s: the link %s leads nowhere", filepath.Base(page), found[0])
			}
		}
	}
}
