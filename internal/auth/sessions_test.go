package auth_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"gittasks/internal/auth"
	"gittasks/internal/fault"
)

func begin(t *testing.T, sessions *auth.Sessions, name string, at time.Time) string {
	t.Helper()
	secret, err := sessions.Begin(auth.Session{Person: auth.Person{Name: name}}, at)
	if err != nil {
		t.Fatal(err)
	}
	return secret
}

func TestASessionLastsThirtyDaysInAPrivateFile(t *testing.T) {
	dir := t.TempDir()
	secret := begin(t, auth.Open(dir).Sessions(), "lead", now)
	sessions, end := auth.Open(dir).Sessions(), now.AddDate(0, 0, 30)
	if err := sessions.Rename(secret, auth.Person{Name: "reviewer"}, now.Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	if session, found := sessions.Find(secret, end.Add(-time.Second)); !found || session.Name != "reviewer" {
		t.Errorf("in its last second the session is %+v", session)
	}
	if _, found := sessions.Find(secret, end); found {
		t.Error("the session outlived its 30 days")
	}
	wantCode(t, "renaming an ended session", sessions.Rename(secret, auth.Person{Name: "dev"}, end), fault.Unauthorized)

	newer := begin(t, sessions, "dev", end)
	files, _ := filepath.Glob(filepath.Join(dir, "sessions", "*"))
	if len(files) != 1 {
		t.Fatalf("the ended session was not removed: %v", files)
	}
	if info, err := os.Stat(files[0]); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v (%v)", info, err)
	}
	if _, found := sessions.Find(strings.TrimSuffix(filepath.Base(files[0]), ".json"), end); found {
		t.Error("the file's name signs in")
	}
	if err := os.WriteFile(files[0], []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, found := sessions.Find(newer, end); found {
		t.Error("a damaged file signs in")
	}
}

func TestASessionThatCannotBeSavedStillWorks(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "sessions"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	sessions := auth.Open(dir).Sessions()
	secret := begin(t, sessions, "lead", now)
	err := sessions.Rename(secret, auth.Person{Name: "dev"}, now)
	if session, found := sessions.Find(secret, now); err != nil || !found || session.Name != "dev" {
		t.Errorf("the session is %+v (%v)", session, err)
	}
	err = sessions.End(secret)
	if _, found := sessions.Find(secret, now); err != nil || found {
		t.Errorf("the session did not end (%v)", err)
	}
}

func TestAPersonIsFitForACommit(t *testing.T) {
	store := auth.Open(t.TempDir())
	key := onboard(t, store, auth.Agent{Name: "builder"})
	got, err := store.Sessions().NewPerson("  Re\u0301viseur \n 审阅 ", " dev@example.com ")
	if want := (auth.Person{Name: "Réviseur 审阅", Email: "dev@example.com"}); err != nil || got != want {
		t.Errorf("got %+v (%v)", got, err)
	}
	for field, people := range map[string][]auth.Person{
		"name":  {{}, {Name: " . "}, {Name: "dev <dev@example.com>"}, {Name: "a\x00b"}, {Name: strings.Repeat("a", 81)}, {Name: "@Builder"}, {Name: key}},
		"email": {{Name: "dev", Email: "dev"}, {Name: "dev", Email: "<dev@example.com>"}, {Name: "dev", Email: "a b@example.com"}},
	} {
		for _, p := range people {
			if _, err := store.Sessions().NewPerson(p.Name, p.Email); err == nil || fault.From(err).Field != field {
				t.Errorf("%q gave %v", p, err)
			}
		}
	}
}
