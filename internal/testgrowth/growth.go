// Package testgrowth checks that the work of reading a text grows no faster than the text.
package testgrowth

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Shape is a text that is hard on a parser: a start, a piece many times over, and an end.
// A second piece, if there is one, takes the second half. In a piece, %d stands for a number that counts up.
type Shape struct{ Start, Piece, Middle, Second, End string }

func (s Shape) text(size int) string {
	if s.Second == "" {
		return s.Start + repeated(s.Piece, size) + s.End
	}
	return s.Start + repeated(s.Piece, size/2) + s.Middle + repeated(s.Second, size/2) + s.End
}

func repeated(piece string, size int) string {
	if !strings.Contains(piece, "%d") {
		return strings.Repeat(piece, size/len(piece))
	}
	var text strings.Builder
	for number := 1; text.Len()+len(piece) <= size; number++ {
		text.WriteString(strings.ReplaceAll(piece, "%d", strconv.Itoa(number)))
	}
	return text.String()
}

func (s Shape) String() string {
	return fmt.Sprintf("%.80q", s.Start+s.Piece+s.Middle+s.Second+s.End)
}

func shapes(more []string) (all []Shape) {
	for _, piece := range append([]string{
		">", "> ", "- ", "* - ", "1. ", " ", "\t", "\n", "#", "# a\n", "[", "[a](", "[a](<", "![[]()", "*a ", "**a *b ", "_a* ", "~~a ", "\\``", "<", "<a ", "<!--", "<?", "&", "(",
		"a@", "www.", "(http://a", "a ", "é", "|", "a\n", "- [ ] a\n", "✅ a\n", "[a]: b\n", "```\n", "<!-- a -->\n", "---\n", "status: x\n", "## Status\n", "## Progres\n", "\u00a0",
		strings.Repeat("|a", 150) + "\n" + strings.Repeat("|-", 150) + "\n" + strings.Repeat("a\n", 150) + "\n",
	}, more...) {
		all = append(all, Shape{Piece: piece, End: "x\t"}, Shape{Start: "a ", Piece: piece, End: "x"})
	}
	const opened, closed = "---\nlabels: ", "\n---\n# Title\n"
	return append(all,
		Shape{Start: "http://a", Piece: ")"},
		Shape{Piece: "[", Middle: "a", Second: "]"},
		Shape{Piece: "*a ", Middle: "b", Second: " a*"},
		Shape{Start: "[a]: http://", Piece: "a", Middle: "\n\n", Second: "[a]\n\n"},
		Shape{Start: strings.Repeat("- ", 45) + "a\n", Piece: "\n", End: "\ta"},
		Shape{Start: "## Progress\n", Piece: "### undated\n"},
		Shape{Start: opened, Piece: "a,", End: closed},
		Shape{Start: opened, Piece: "#a ", End: closed},
		Shape{Start: opened, Piece: "[", End: "]" + closed},
		Shape{Start: opened, Piece: "\n- a # b", End: closed},
		Shape{Start: opened, Piece: "\nlables: a", End: closed},
		Shape{Start: opened, Piece: "\nown: a", End: closed},
		Shape{Start: opened, Piece: "a,", Middle: "\ntags: ", Second: "b,", End: closed},
		Shape{Start: opened + `"a"`, Piece: " ", Second: "\nb", End: closed},
	)
}

// Check counts the bytes that read allocates for each hard text, at two sizes. The test must not be parallel.
// Each of more is a piece to repeat that is hard on this reader in particular.
func Check(t *testing.T, read func(text string), more ...string) {
	CheckShapes(t, read, shapes(more)...)
}

// CheckShapes is Check for a reader of something other than markdown.
func CheckShapes(t *testing.T, read func(text string), shapes ...Shape) {
	// The race detector empties sync.Pool at random, which makes each use of a regular expression allocate.
	const size, factor, mostPerByte, setup = 2 << 10, 8, 8000, 2 << 20
	allocated := func(text string) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		read(text)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	for _, s := range shapes {
		// A slice that grows by steps can take twice what it needs.
		if small, large := allocated(s.text(size)), allocated(s.text(factor*size)); large > 2*factor*small+setup || large > mostPerByte*factor*size {
			t.Errorf("%s takes %d bytes, and %d at %d times the size", s, small, large, factor)
		}
	}
}

// Benchmark reports the most by which the time for each byte rises when a hard
// text grows sixteenfold, to a size. About 1 is linear, and 16 is quadratic.
func Benchmark(b *testing.B, size int, read func(text string), more ...string) {
	BenchmarkShapes(b, size, read, shapes(more)...)
}

// BenchmarkShapes is Benchmark for a reader of something other than markdown.
func BenchmarkShapes(b *testing.B, size int, read func(text string), shapes ...Shape) {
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
		for _, s := range shapes {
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
