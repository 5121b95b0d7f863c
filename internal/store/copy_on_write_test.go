package store

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
)

func TestCopiesOfAMapDoNotSeeLaterChanges(t *testing.T) {
	t.Parallel()
	var m copyOnWriteMap[int]
	var copies []copyOnWriteMap[int]
	var wanted []map[string]int
	random, plain := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	for i := range 3000 {
		if i%293 == 0 {
			copies, wanted = append(copies, m), append(wanted, maps.Clone(plain))
		}
		key := fmt.Sprint(random.IntN(1500))
		m.set(key, i)
		plain[key] = i
	}
	for i, old := range copies {
		if !maps.Equal(maps.Collect(old.all), wanted[i]) {
			t.Errorf("copy %d has changed", i)
		}
		for key := range plain {
			want, there := wanted[i][key]
			if got, ok := old.get(key); got != want || ok != there {
				t.Fatalf("copy %d gives %d, %v for %s", i, got, ok, key)
			}
		}
	}
}
