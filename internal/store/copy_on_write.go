package store

import (
	"hash/crc32"
	"slices"
)

// copyOnWriteMap is a map whose copies do not see each other's changes. It is a tree of small parts, and a
// change copies only those on the way to its key, so that each of 100,000 edits is about as cheap as the first.
type copyOnWriteMap[V any] struct {
	// A part has entries until they are too many. From then on it has parts, which the next bits of a key's hash choose among.
	entries []mapEntry[V]
	parts   *[1 << bitsPerLevel]copyOnWriteMap[V]
}

type mapEntry[V any] struct {
	key   string
	value V
}

const bitsPerLevel, mostEntries = 4, 16

func partOf(key string, level int) uint32 {
	return crc32.ChecksumIEEE([]byte(key)) >> (level * bitsPerLevel) % (1 << bitsPerLevel)
}

func (m *copyOnWriteMap[V]) get(key string) (value V, ok bool) {
	for level := 0; m.parts != nil; level++ {
		m = &m.parts[partOf(key, level)]
	}
	for i := range m.entries {
		if m.entries[i].key == key {
			return m.entries[i].value, true
		}
	}
	return value, false
}

func (m *copyOnWriteMap[V]) set(key string, value V) { m.setAt(0, mapEntry[V]{key, value}) }

func (m *copyOnWriteMap[V]) setAt(level int, entry mapEntry[V]) {
	if m.parts != nil {
		m.parts = new(*m.parts)
		m.parts[partOf(entry.key, level)].setAt(level+1, entry)
		return
	}
	if i := slices.IndexFunc(m.entries, func(e mapEntry[V]) bool { return e.key == entry.key }); i >= 0 {
		m.entries = slices.Clone(m.entries)
		m.entries[i] = entry
		return
	}
	m.entries = slices.Concat(m.entries, []mapEntry[V]{entry})
	if len(m.entries) > mostEntries && level*bitsPerLevel < 32 {
		m.parts = new([1 << bitsPerLevel]copyOnWriteMap[V])
		for _, e := range m.entries {
			m.parts[partOf(e.key, level)].setAt(level+1, e)
		}
		m.entries = nil
	}
}

func (m *copyOnWriteMap[V]) all(yield func(string, V) bool) { m.walk(yield) }

func (m *copyOnWriteMap[V]) walk(yield func(string, V) bool) bool {
	for _, e := range m.entries {
		if !yield(e.key, e.value) {
			return false
		}
	}
	for i := 0; m.parts != nil && i < len(m.parts); i++ {
		if !m.parts[i].walk(yield) {
			return false
		}
	}
	return true
}
