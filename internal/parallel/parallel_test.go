package parallel

import (
	"slices"
	"testing"
)

func TestRangesCoverEachIndexOnce(t *testing.T) {
	for _, count := range []int{0, 1, 256, 257, 5000} {
		visits := make([]int, count)
		Ranges(count, func(from, to int) {
			for i := from; i < to; i++ {
				visits[i]++
			}
		})
		if !slices.Equal(visits, slices.Repeat([]int{1}, count)) {
			t.Errorf("for %d indexes the visits were %v", count, visits)
		}
	}
}
