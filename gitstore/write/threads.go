package write

import (
	"os"
	"runtime"
)

// allowFourThreads is for a machine with fewer processors than that. A goroutine that waits for the disk or for git
// keeps its turn to run until Go notices, so with only two turns the syncs of a change would go one after another.
// Reads seldom wait, and are a little quicker without the extra threads.
func allowFourThreads() {
	const least = 4
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < least {
		runtime.GOMAXPROCS(least)
	}
}
