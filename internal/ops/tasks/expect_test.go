package tasks_test

import (
	"errors"
	"testing"

	"gittasks/internal/fault"
	"gittasks/internal/ops/tasks"
	"gittasks/internal/task"
	te "gittasks/internal/testengine"
)

func TestAnEditIsMergedWithWhatChangedSinceItBegan(t *testing.T) {
	t.Parallel()
	const base = "Top\n\n- [ ] One\n- [x] Two\n\nEnd"
	for name, c := range map[string]struct{ mine, stored, want string }{
		"nothing meanwhile":       {"New", base, "New"},
		"other lines":             {"Mine\n\n- [ ] One\n- [x] Two\n\nEnd", base + "\nTheirs", "Mine\n\n- [ ] One\n- [x] Two\n\nEnd\nTheirs"},
		"a tick beside an edit":   {"Top\n\n- [ ] One\n- [x] Too\n\nEnd", "Top\n\n- [x] One\n- [x] Two\n\nEnd", "Top\n\n- [x] One\n- [x] Too\n\nEnd"},
		"ticks of reworded lines": {"Top\n\n- [ ] Uno\n- [x] Dos\n\nEnd", "Top\n\n- [x] One\n- [ ] Two\n\nEnd", "Top\n\n- [x] Uno\n- [ ] Dos\n\nEnd"},
		"a tick of a removed one": {"Top\n\n- [x] Two\n\nEnd", "Top\n\n- [x] One\n- [x] Two\n\nEnd", "Top\n\n- [x] Two\n\nEnd"},
		"a browser's line ends":   {"Top\r\n\r\n- [ ] One\r\n- [x] Two\r\n\r\nMine\r\n", "Theirs" + base[3:], "Theirs\n\n- [ ] One\n- [x] Two\n\nMine"},
		"one line":                {"Mine" + base[3:], "Theirs" + base[3:], ""},
		"a reworded tick":         {"Top\n\n- [ ] Uno\n- [x] Two\n\nEnd", "Top\n\n- [x] Eins\n- [x] Two\n\nEnd", ""},
		"a tick of a split one":   {"Top\n\n- [ ] One, reworded\n- [ ] More\n- [x] Two\n\nEnd", "Top\n\n- [x] One\n- [x] Two\n\nEnd", ""},
		"emptied and extended":    {"", "Top\n\n- [ ] One\n- [x] Two\n\nThe end", ""},
	} {
		title, body := "Title", task.Body{Spec: c.stored}
		err := tasks.Expect{Spec: new(base)}.Merge(&title, &body, func() error { return tasks.BodyEdit{Spec: c.mine}.Apply(&body, "spec") })
		collided, _ := errors.AsType[*tasks.CollisionError](err)
		switch {
		case c.want != "" && (err != nil || body.Spec != c.want):
			t.Errorf("%s: got %q and %v", name, body.Spec, err)
		case c.want == "" && (!fault.Is(err, fault.Conflict) || collided.Collisions[0].Newer != c.stored):
			t.Errorf("%s: got %q and %v, want a collision", name, body.Spec, err)
		}
	}
}

func TestADependencyRetypedUnderAnotherNameStays(t *testing.T) {
	t.Parallel()
	e := te.Person(te.New(t, te.Tasks{"needed": "aliases: [OLD-1]", "a": "depends_on: [needed]"}))
	for _, name := range []string{"OLD-1", "need"} {
		reply, err := tasks.Update(t.Context(), e, tasks.UpdateRequest{Ref: "a", AddDependencies: []string{name}, RemoveDependencies: []string{"needed"}})
		if te.Expect(t, err, ""); len(reply.Data.DependsOn) != 1 || reply.Committed {
			t.Errorf("as %s, it depends on %v", name, reply.Data.DependsOn)
		}
	}
}
