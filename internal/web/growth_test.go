package web

import (
	"strings"
	"testing"

	"gittasks/internal/testgrowth"
)

func readHardText(text string) { markdown(text, true) }

// hardPieces are hard on the dashboard's own parsers, and stay within the limits beyond which a text is left plain.
func hardPieces() []string {
	return []string{
		"a.", "a:", "a@b.c ", "a@b.", "http://a。", "http://a;", "www.a&a;", "~~a。~~a\n\n", "[http://a](http://b)\n\n",
		"a|b\n-|-\n" + strings.Repeat("`\\|`\n", 100) + "\n",
	}
}

func TestMemoryGrowsNoFasterThanTheText(t *testing.T) {
	testgrowth.Check(t, readHardText, hardPieces()...)
}

func BenchmarkGrowth(b *testing.B) { testgrowth.Benchmark(b, 250<<10, readHardText, hardPieces()...) }
