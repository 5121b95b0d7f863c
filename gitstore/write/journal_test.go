package write

import (
	"fmt"
	"os"
	"reflect"
	"testing"

	"gittasks/gitstore"
)

func TestAJournalOfAnySizeReadsBackWhole(t *testing.T) {
	t.Parallel()
	repo, err := gitstore.Init(t.Context(), t.TempDir())
	if err == nil {
		err = os.MkdirAll(asideDir(repo), 0o777)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, files := range []int{0, filesPerPart, 2*filesPerPart + 1} {
		in := intent{ID: fmt.Sprint("of ", files), Message: "A change"}
		for i := range files {
			in.Files = append(in.Files, changedFile{Path: fmt.Sprint(i), New: version{Blob: "b", Data: fmt.Append(nil, "text ", i)}})
		}
		if err := in.saveJournal(repo); err != nil {
			t.Fatal(err)
		}
		if read, err := loadJournal(journalPath(repo)); err != nil || !reflect.DeepEqual(read, in) || !in.isSavedAt(journalPath(repo)) {
			t.Errorf("%d files read back as %d: %v", files, len(read.Files), err)
		}
	}
}
