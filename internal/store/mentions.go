package store

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"gittasks/internal/task"
)

// Mentioning gives, in tree order, the other tasks whose title, texts or comments
// have a task's ID as a word. A drawn ID may be cut short, as in commands.
func (s *Snapshot) Mentioning(ctx context.Context, n *task.Node) ([]*task.Node, error) {
	const shortest = 4
	id := Searchable(n.ID)
	start := id[:min(len(id), shortest)]
	names := func(word string) bool {
		if word = strings.TrimRight(word, "-_."); word == id {
			return true
		}
		// The start of an ID that someone chose may well be an ordinary word.
		if len(word) < shortest || !strings.HasPrefix(id, word) || !task.IsDrawn(id) {
			return false
		}
		found, _ := s.Find(word, n.List) // An ambiguous word mentions no task.
		return found == n
	}
	mentions := map[string]bool{}
	err := s.eachText(ctx, func(file, words string) {
		if strings.Contains(words, start) && slices.ContainsFunc(wordsInIDs(words), names) {
			mentions[taskOf(file)] = true
		}
	})
	var nodes []*task.Node
	if delete(mentions, task.Fold(n.ID)); len(mentions) > 0 {
		for other := range s.Graph().Ordered() {
			if mentions[task.Fold(other.ID)] {
				nodes = append(nodes, other)
			}
		}
	}
	return nodes, err
}

// wordsInIDs cuts a text at every character that IDs seldom hold, and at the -- in a task's file name.
func wordsInIDs(text string) []string {
	return strings.FieldsFunc(strings.ReplaceAll(text, "--", " "), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	})
}
