package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// delayFirstCollection lets the heap reach 32 MB, rather than 4, before garbage
// is first collected. Most commands end sooner, and keep nearly all that they
// allocate. From then on the collector runs as usual.
func delayFirstCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const delayed = 800
	runtime.AddCleanup(new(*int), func(usual int) { debug.SetGCPercent(usual) }, debug.SetGCPercent(delayed))
}

// limitMemory is for a command that holds much at once. The collector then works harder as the heap nears
// the limit, rather than letting it double. A larger heap is still allowed.
func limitMemory() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(240 << 20)
	}
}
