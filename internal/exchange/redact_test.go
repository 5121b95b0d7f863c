package exchange

import (
	"fmt"
	"strings"
	"testing"

	"gittasks/internal/exchange/export"
	"gittasks/internal/exchange/source"
)

var token = "ghp_" + strings.Repeat("aB3d", 9)

func TestAnImportWritesNoSecret(t *testing.T) {
	t.Parallel()
	key := `-----BEGIN RSA PRIVATE KEY-----\n` + strings.Repeat("aB3d", 16) + `\n-----END RSA PRIVATE KEY-----`
	// The title that is cut from this would end within the token.
	long := strings.Repeat("word ", 14) + "TOKEN" + strings.Repeat(" word", 20)
	for name, text := range map[string]string{
		"TODO.md": "## Use TOKEN\n- [ ] Try TOKEN #TOKEN @TOKEN\n  With TOKEN\n- [ ] " + long,
		"tasks.json": `{"TOKEN":{"metadata":{"description":"TOKEN"},"tasks":[{"id":1,"title":"Try TOKEN","status":"TOKEN","priority":"TOKEN","details":"KEY",` +
			`"dependencies":["TOKEN"],"other":{"TOKEN":["KEY","after"]}},{"id":"TOKEN","description":"` + long + `","status":"done","subtasks":[]}]}}`,
		"tasks.csv":   "id,title,status,reason,comment,other\n1,Try TOKEN,blocked,TOKEN,TOKEN,TOKEN\n",
		"issues.json": `[{"number":1,"title":"Try TOKEN","state":"open","body":"KEY","comments":[{"body":"TOKEN","author":{"login":"TOKEN"}}]}]`,
	} {
		text = strings.NewReplacer("TOKEN", token, "KEY", key).Replace(text)
		store := memStore{}
		report := store.importText(t, name, text)
		if all := strings.ToLower(fmt.Sprint(store, report)); strings.Contains(all, "ab3d") || len(report.Redacted) < report.Imported {
			t.Errorf("%s: %s", name, all)
		}
		again := store.importText(t, name, text)
		same(t, name+" again", fmt.Sprint(again.Imported, again.Differing, again.Redacted), "0 [] []")
	}
}

func TestASecretThatIsStoredAlreadyIsTheSameTask(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{"TODO.md": "- [ ] " + token, "tasks.csv": "id,title\n1," + token} {
		store := memStore{}
		src, err := source.ReadFrom(strings.NewReader(text), name, options)
		if err != nil {
			t.Fatal(err)
		}
		files, _, err := Plan(src, Target{Graph: store.graph(t), Read: store.read, ReadmePath: func(string) string { return "" }, AllowsSecrets: true}, nil)
		if err != nil {
			t.Fatal(err)
		}
		store[files[0].Path] = string(files[0].Data)
		again := store.importText(t, name, text)
		same(t, name, fmt.Sprint(again.Imported, again.Differing), "0 []")

		exported, _ := store.export(t, export.JSON)
		restored := memStore{}
		restored.importText(t, "backup.json", exported)
		same(t, "from a backup", restored.titled(t, token).Title, token)
	}
}
