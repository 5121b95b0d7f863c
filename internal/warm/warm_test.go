package warm

import "testing"

type closable struct{ closed bool }

func (c *closable) Close() { c.closed = true }

func TestTheValueUsedLongestAgoMakesRoom(t *testing.T) {
	kind := Kind[string, *closable]{Name: "test", Most: 2}
	a, b, c := &closable{}, &closable{}, &closable{}
	if kind.Put(t.Context(), "a", a) {
		t.Error("a context without memory kept a value")
	}
	ctx, release := With(t.Context())
	kind.Put(ctx, "a", a)
	kind.Put(ctx, "b", b)
	kind.Get(ctx, "a")
	kind.Put(ctx, "c", c)
	if _, found := kind.Get(ctx, "b"); found || !b.closed || a.closed || c.closed {
		t.Errorf("b is kept: %v; closed: %v %v %v", found, a, b, c)
	}
	release()
	if _, found := kind.Get(ctx, "a"); found || !a.closed || !c.closed {
		t.Errorf("after the release, a is kept: %v; closed: %v %v", found, a, c)
	}
}
