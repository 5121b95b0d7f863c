// Package warm is what a server keeps in memory between calls. It travels in the context, so a
// command that runs once keeps nothing, and no operation has to know the difference.
//
// Nothing here expires. Whoever keeps a value either names it by its content, or checks it on every use.
//
// It imports nothing from this module.
package warm

import (
	"container/list"
	"context"
	"sync"
)

type memory struct {
	mu      sync.Mutex
	shelves map[string]*shelf // by the name of their kind; nil once released
}

// shelf holds the values of one kind, the most recently used first.
type shelf struct {
	byKey map[any]*list.Element
	order list.List
}

type item struct{ key, value any }

type contextKey struct{}

// With gives a context in which values are kept, until release is called.
func With(ctx context.Context) (_ context.Context, release func()) {
	m := &memory{shelves: map[string]*shelf{}}
	return context.WithValue(ctx, contextKey{}, m), func() {
		m.mu.Lock()
		shelves := m.shelves
		m.shelves = nil
		m.mu.Unlock()
		for _, s := range shelves {
			for _, element := range s.byKey {
				drop(element.Value.(item).value)
			}
		}
	}
}

// drop closes a value that holds more than memory.
func drop(value any) {
	if closer, ok := value.(interface{ Close() }); ok {
		closer.Close()
	}
}

// Kind is one sort of value. Calls share the values, so they must not change them without a lock.
type Kind[K comparable, V any] struct {
	Name string
	// Most is how many are kept. The one that was used longest ago makes room, and is closed if it has a Close method.
	Most int
}

// Get gives the value that is kept under a key.
func (k Kind[K, V]) Get(ctx context.Context, key K) (value V, found bool) {
	k.onShelf(ctx, func(s *shelf) {
		if element := s.byKey[key]; element != nil {
			s.order.MoveToFront(element)
			value, found = element.Value.(item).value.(V), true
		}
	})
	return value, found
}

// Put keeps a value, in place of any that the key has. It reports false if the context keeps nothing.
func (k Kind[K, V]) Put(ctx context.Context, key K, value V) (kept bool) {
	var dropped any
	k.onShelf(ctx, func(s *shelf) {
		oldest := s.byKey[key]
		if oldest == nil && s.order.Len() >= k.Most {
			oldest = s.order.Back()
		}
		if oldest != nil {
			old := s.order.Remove(oldest).(item)
			delete(s.byKey, old.key)
			dropped = old.value
		}
		s.byKey[key], kept = s.order.PushFront(item{key, value}), true
	})
	drop(dropped)
	return kept
}

// Once gives the value that is kept under a key, or else finds and keeps it. It is for a value that never changes.
func (k Kind[K, V]) Once(ctx context.Context, key K, find func() (V, error)) (V, error) {
	if value, found := k.Get(ctx, key); found {
		return value, nil
	}
	value, err := find()
	if err == nil {
		k.Put(ctx, key, value)
	}
	return value, err
}

func (k Kind[K, V]) onShelf(ctx context.Context, use func(*shelf)) {
	m, ok := ctx.Value(contextKey{}).(*memory)
	if !ok {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.shelves == nil {
		return
	}
	if m.shelves[k.Name] == nil {
		m.shelves[k.Name] = &shelf{byKey: map[any]*list.Element{}}
	}
	use(m.shelves[k.Name])
}
