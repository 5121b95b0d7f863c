// Package parallel spreads a loop over thousands of tasks across the processors.
//
// It imports nothing from this module.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Ranges calls do for ranges of indexes that together cover 0 to count, and waits for them all.
// The calls may overlap in time, unless count is too small for that to pay.
func Ranges(count int, do func(from, to int)) {
	const size = 256
	var (
		taken   atomic.Int64
		helpers sync.WaitGroup
	)
	work := func() {
		for {
			from := int(taken.Add(size)) - size
			if from >= count {
				return
			}
			do(from, min(from+size, count))
		}
	}
	for range min(runtime.GOMAXPROCS(0), count/size) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}
