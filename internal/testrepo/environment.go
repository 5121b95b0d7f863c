package testrepo

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gittasks/internal/conversation"
)

// The identity in the global git configuration that Main sets up.
const (
	UserName  = "Test User"
	UserEmail = "user@example.com"
)

const scratchVariable = "TESTREPO_SCRATCH"

// Main is the TestMain of a package that runs git. It drops git's and
// git-tasks' own variables from the environment, and gives the process a
// global git configuration that holds little but an identity. A data race in any
// program that the tests started fails the package.
func Main(m *testing.M) {
	cleanUp, err := isolate()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	if reports := raceReports(os.Getenv(scratchVariable)); reports != "" {
		fmt.Printf("FAIL: a program that the tests started had a data race\n%s", reports)
		code = 1
	}
	cleanUp()
	os.Exit(code)
}

func isolate() (cleanUp func(), err error) {
	scratch, err := os.MkdirTemp("", "git-tasks-test-")
	if err != nil {
		return nil, err
	}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		ours := strings.HasPrefix(name, "GIT_") && name != corpusVariable && name != "GIT_EXEC_PATH"
		if ours || name == "CLAUDE_PROJECT_DIR" || name == "WORKSPACE_FOLDER_PATHS" || name == "EMAIL" || slices.Contains(conversation.Marks(), name) {
			if err := os.Unsetenv(name); err != nil {
				return nil, err
			}
		}
	}
	global := filepath.Join(scratch, "gitconfig")
	for name, value := range map[string]string{
		scratchVariable:       scratch,
		"GORACE":              raceOptions(scratch),
		"GIT_CONFIG_GLOBAL":   global,
		"GIT_CONFIG_NOSYSTEM": "1",
		"GIT_TERMINAL_PROMPT": "0",
		"XDG_STATE_HOME":      filepath.Join(scratch, "state"),
		"PATH":                binDir(scratch) + string(os.PathListSeparator) + os.Getenv("PATH"),
	} {
		if err := os.Setenv(name, value); err != nil {
			return nil, err
		}
	}
	settings := fmt.Sprintf("[user]\n\tname = %s\n\temail = %s\n[init]\n\tdefaultBranch = main\n", UserName, UserEmail)
	settings += "[tasks]\n\twait = 2m\n"          // No test may depend on a quick remote.
	settings += "[maintenance]\n\tauto = false\n" // Otherwise each commit and fetch starts one more git, which finds nothing to do.
	return func() { _ = os.RemoveAll(scratch) }, os.WriteFile(global, []byte(settings), 0o600)
}

// Missing skips a test that lacks something from outside the project, and
// says so. In CI nothing may be missing, so there it fails.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI must provide %s", what)
	}
	t.Skipf("skipped: needs %s", what)
}

// Long skips a test under go test -short, as .ci/run has it. .ci/full runs the test.
func Long(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("skipped: too long for -short")
	}
}

// Size is how much of its work a test does: short under go test -short, and otherwise full.
func Size(short, full int) int {
	if testing.Short() {
		return short
	}
	return full
}

// Program finds an outside program on PATH, or calls Missing.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" on PATH")
	}
	return path
}

// NodeDir is the folder whose node_modules holds the npm packages that tests
// run beside git-tasks. It calls Missing unless the named package is there.
func NodeDir(t testing.TB, pkg string) string {
	t.Helper()
	Program(t, "node")
	dir := filepath.Join(ModuleDir(t), ".ci", "node")
	if _, err := os.Stat(filepath.Join(dir, "node_modules", filepath.FromSlash(pkg))); err != nil {
		Missing(t, "the npm package "+pkg+" (run npm ci in .ci/node)")
	}
	return dir
}

const corpusVariable = "GIT_TASKS_CORPUS"

// Corpus is the path of a file written by another task tool. Those files are
// not part of the project, so the test skips without them.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	Long(t)
	dir := os.Getenv(corpusVariable)
	if dir == "" {
		t.Skipf("skipped: %s does not name a folder of other tools' files", corpusVariable)
	}
	return filepath.Join(dir, filepath.FromSlash(name))
}
