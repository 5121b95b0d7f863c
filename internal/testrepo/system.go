package testrepo

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
)

// Unix skips a test on Windows, and says what it needs that Windows lacks.
func Unix(t testing.TB, needs string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skipf("skipped: needs %s, as on Unix", needs)
	}
}

// GitFolder is a folder for PATH that has git but not git-tasks, which a package installs beside git.
func GitFolder(t testing.TB) string {
	t.Helper()
	git := Program(t, "git")
	if runtime.GOOS == "windows" {
		return filepath.Dir(git) // Git has a folder of its own there.
	}
	dir := TempDir(t)
	if err := os.Symlink(git, filepath.Join(dir, "git")); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Ended reports whether the process with an ID, as a shell printed it, has ended.
func Ended(t testing.TB, pid string) bool {
	t.Helper()
	id, err := strconv.ParseInt(pid, 10, 32)
	if err != nil {
		t.Fatal(err)
	}
	// Where nothing reaps orphans, an ended process stays listed as a zombie.
	status, err := (&process.Process{Pid: int32(id)}).Status()
	return err != nil || slices.Contains(status, process.Zombie)
}
