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
	restore := func(usual int) {
		if chosen := debug.SetGCPercent(usual); chosen != delayed { // The command has set its own pace.
			debug.SetGCPercent(chosen)
		}
	}
	runtime.AddCleanup(new(*int), restore, debug.SetGCPercent(delayed))
}

// collectSooner is for the dashboard, which runs for days and would otherwise take twice the memory that it needs.
func collectSooner() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
}

// limitMemory is for a command that holds much at once. The collector then works harder as the heap nears
// the limit, rather than letting it double. A larger heap is still allowed.
func limitMemory() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(216 << 20)
	}
}
