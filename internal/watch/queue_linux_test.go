package watch

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAQueueRefusesWhatItCannotVouchFor(t *testing.T) {
	q, err := NewQueue("/")
	if err != nil {
		t.Fatal(err)
	}
	defer q.Close()
	if q.AddFolder("proc") == nil {
		t.Error("it watches a file system that changes without events")
	}
	file := filepath.Join(t.TempDir(), "a")
	if err := os.WriteFile(file, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	q.most = 1
	if first, second := q.AddFile(file), q.AddFile(filepath.Dir(file)); first != nil || second == nil {
		t.Errorf("with room for one watch, it gave %v and %v", first, second)
	}
}

func TestAQueueNoticesAMount(t *testing.T) {
	const inNamespace = "WATCH_TEST_IN_NAMESPACE"
	if os.Getenv(inNamespace) == "" {
		again := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
		again.Env = append(os.Environ(), inNamespace+"=1")
		again.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		out, err := again.CombinedOutput()
		if again.Process == nil || bytes.Contains(out, []byte("--- SKIP")) {
			t.Skipf("this system gives a test no mounts of its own: %v %s", err, out)
		}
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	root := t.TempDir()
	q, err := NewQueue(root)
	if err != nil {
		t.Fatal(err)
	}
	defer q.Close()
	list := filepath.Join(root, "list")
	if err := errors.Join(os.Mkdir(list, 0o777), q.AddFile("."), q.AddFile("list")); err != nil {
		t.Fatal(err)
	}
	if changed, err := q.Drain(); len(changed) > 0 || err != nil {
		t.Fatalf("before the mount it gave %v, %v", changed, err)
	}
	if err := syscall.Mount("none", list, "tmpfs", 0, ""); err != nil {
		t.Skip(err)
	}
	defer func() { _ = syscall.Unmount(list, 0) }()
	if changed, err := q.Drain(); !errors.Is(err, ErrEventsLost) {
		t.Errorf("after the mount it gave %v, %v", changed, err)
	}
}
