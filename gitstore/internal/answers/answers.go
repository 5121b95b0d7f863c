// Package answers keeps on disk what git has said about objects, which never change.
//
// It may import atomicfile.
package answers

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"gittasks/internal/atomicfile"
)

// Cached keeps each answer in one of a fixed number of files in a folder, so they need no clearing out. A file holds
// its question and a checksum, and one that is missing, torn or about another question only costs time.
func Cached(dir string, question []string, find func() ([]string, error)) ([]string, error) {
	const files, largest = 256, 256 << 10
	asked := joinTexts(question...)
	name := filepath.Join(dir, fmt.Sprintf("answer-%d-v1", crc32.ChecksumIEEE([]byte(asked))%files))
	data, _ := os.ReadFile(name)
	if parts := splitTexts(string(data)); len(parts) == 3 && parts[0] == asked && parts[2] == checksum(parts[1]) {
		return splitTexts(parts[1]), nil
	}
	answer, err := find()
	if joined := joinTexts(answer...); err == nil && len(joined) <= largest {
		// This fails in a store too small to have a cache folder, which has little to gain.
		_ = atomicfile.WriteQuickly(name, []byte(joinTexts(asked, joined, checksum(joined))), 0o666)
	}
	return answer, err
}

func checksum(text string) string { return fmt.Sprint(crc32.ChecksumIEEE([]byte(text))) }

// joinTexts puts each text after its length and a colon.
func joinTexts(texts ...string) string {
	var joined strings.Builder
	for _, text := range texts {
		joined.WriteString(strconv.Itoa(len(text)) + ":")
		joined.WriteString(text)
	}
	return joined.String()
}

// splitTexts gives nil for anything that joinTexts did not write.
func splitTexts(joined string) (texts []string) {
	for joined != "" {
		number, rest, _ := strings.Cut(joined, ":")
		length, err := strconv.Atoi(number)
		if err != nil || length < 0 || length > len(rest) {
			return nil
		}
		texts, joined = append(texts, rest[:length]), rest[length:]
	}
	return texts
}
