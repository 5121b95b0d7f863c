package secret_test

import (
	"strings"
	"testing"

	"gittasks/internal/secret"
	"gittasks/internal/testgrowth"
)

func hardTexts() (shapes []testgrowth.Shape) {
	for _, piece := range []string{
		"PuTTY-User-Key-File-", "PuTTY-User-Key-File-2 Private-Lines: 1 ", "-----BEGIN ", "-----BEGIN " + "PRIVATE KEY----- a: ",
		"gh", "glpat-a ", "sk-", "sk-ant-a", "xoxb-1", "SG.", "AKIA" + strings.Repeat("B", 16) + "\n",
	} {
		shapes = append(shapes, testgrowth.Shape{Piece: piece})
	}
	return shapes
}

func scan(text string) {
	var known secret.Known
	known.Find(text)
	secret.Redact(text)
}

func TestMemoryGrowsNoFasterThanTheText(t *testing.T) {
	testgrowth.CheckShapes(t, scan, hardTexts()...)
}

func BenchmarkGrowth(b *testing.B) { testgrowth.BenchmarkShapes(b, 250<<10, scan, hardTexts()...) }

func TestAKeyIsFoundAfterManyBeginnings(t *testing.T) {
	t.Parallel()
	const begin = "PuTTY-User-Key-File-"
	text := strings.Repeat(begin+"\n", 40_000) + begin + "2: ssh-rsa\nPrivate-Lines: 1\n" + strings.Repeat("Ab3", 20)
	var known secret.Known
	if found := known.Find(text); len(found) != 1 || found[0].Line != 40_001 {
		t.Errorf("got %v", found)
	}
}
