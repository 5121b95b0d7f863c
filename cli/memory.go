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
	runtime.AddCleanup(new(*int), func(usual int) {
		if chosen := debug.SetGCPercent(usual); chosen != delayed {
			debug.SetGCPercent(chosen) // the command has made its own choice since
		}
	}, debug.SetGCPercent(delayed))
}

// collectOften is for a command that holds much at once. It keeps the heap near that, rather than at twice as much.
func collectOften() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(10)
	}
}
