package watch

import (
	"os"
	"path/filepath"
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
