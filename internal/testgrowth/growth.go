// Package testgrowth checks that the work of reading a text grows no faster than the text.
package testgrowth

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
)

// shape is a text that is hard on a parser: a start, a piece many times over, and an end.
// A second piece, if there is one, takes the second half.
type shape struct{ start, piece, middle, second, end string }

func (s shape) text(size int) string {
	if s.second == "" {
		return s.start + strings.Repeat(s.piece, size/len(s.piece)) + s.end
	}
	return s.start + strings.Repeat(s.piece, size/2/len(s.piece)) + s.middle + strings.Repeat(s.second, size/2/len(s.second)) + s.end
}

func (s shape) String() string {
	return fmt.Sprintf("%.30q", s.start+s.piece+s.middle+s.second+s.end)
}

func shapes(more []string) (all []shape) {
	for _, piece := range append([]string{
		">", "> ", "- ", "* - ", "1. ", " ", "\t", "\n", "#", "# a\n", "[", "[a](", "[a](<", "![[]()", "*a ", "**a *b ", "_a* ", "~~a ", "\\``", "<", "<a ", "<!--", "<?", "&", "(",
		"a@", "www.", "(http://a", "a ", "é", "|", "a\n", "- [ ] a\n", "✅ a\n", "[a]: b\n", "```\n", "<!-- a -->\n", "---\n", "status: x\n", "## Status\n", "## Progres\n", "\u00a0",
		strings.Repeat("|a", 150) + "\n" + strings.Repeat("|-", 150) + "\n" + strings.Repeat("a\n", 150) + "\n",
	}, more...) {
		all = append(all, shape{piece: piece, end: "x\t"}, shape{start: "a ", piece: piece, end: "x"})
	}
	const opened, closed = "---\nlabels: ", "\n---\n# Title\n"
	return append(all,
		shape{start: "http://a", piece: ")"},
		shape{piece: "[", middle: "a", second: "]"},
		shape{piece: "*a ", middle: "b", second: " a*"},
		shape{start: "[a]: http://", piece: "a", middle: "\n\n", second: "[a]\n\n"},
		shape{start: strings.Repeat("- ", 45) + "a\n", piece: "\n", end: "\ta"},
		shape{start: "## Progress\n", piece: "### undated\n"},
		shape{start: opened, piece: "a,", end: closed},
		shape{start: opened, piece: "#a ", end: closed},
		shape{start: opened, piece: "[", end: "]" + closed},
		shape{start: opened, piece: "\n- a # b", end: closed},
		shape{start: opened, piece: "\nlables: a", end: closed},
		shape{start: opened, piece: "\nown: a", end: closed},
		shape{start: opened, piece: "a,", middle: "\ntags: ", second: "b,", end: closed},
		shape{start: opened + `"a"`, piece: " ", second: "\nb", end: closed},
	)
}

// Check counts the bytes that read allocates for each hard text, at two sizes. The test must not be parallel.
// Each of more is a piece to repeat that is hard on this reader in particular.
func Check(t *testing.T, read func(text string), more ...string) {
	// The race detector empties sync.Pool at random, which makes each use of a regular expression allocate.
	const size, factor, mostPerByte, setup = 2 << 10, 8, 8000, 2 << 20
	allocated := func(text string) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		read(text)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	for _, s := range shapes(more) {
		// A slice that grows by steps can take twice what it needs.
		if small, large := allocated(s.text(size)), allocated(s.text(factor*size)); large > 2*factor*small+setup || large > mostPerByte*factor*size {
			t.Errorf("%s takes %d bytes, and %d at %d times the size", s, small, large, factor)
		}
	}
}

// Benchmark reports the most by which the time for each byte rises when a hard
// text grows sixteenfold, to a size. About 1 is linear, and 16 is quadratic.
func Benchmark(b *testing.B, size int, read func(text string), more ...string) {
	const factor = 16
	timed := func(text string, times int) time.Duration {
		began := time.Now()
		for range times {
			read(text)
		}
		return time.Since(began)
	}
	var worst float64
	for b.Loop() {
		for _, s := range shapes(more) {
			small, large := timed(s.text(size/factor), factor), timed(s.text(size), 1)
			for try := 0; try < 5 && large > 2*small; try++ { // Another process may have had the CPU.
				large = min(large, timed(s.text(size), 1))
			}
			ratio := float64(large) / float64(small)
			if worst = max(worst, ratio); ratio > 4 {
				b.Logf("%s: %.1f, %v", s, ratio, large)
			}
		}
	}
	b.ReportMetric(worst, "worst-ratio")
}
