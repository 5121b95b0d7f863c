package query

import (
	"context"
	"slices"
	"strings"

	"gittasks/internal/store"
	"gittasks/internal/task"
)

// search is the store's search, in which a word may also be part of the name of whoever holds the task.
func (s Source) search(ctx context.Context, text string) (func(*task.Node) store.Match, error) {
	inTask, err := s.Tasks.Search(ctx, text)
	if err != nil {
		return nil, err
	}
	words := strings.Fields(store.Searchable(text))
	searches := map[string]func(*task.Node) store.Match{} // by the words that a holder's name lacks
	withHolder := map[*task.Node]bool{}
	for n := range s.Tasks.Graph().All() {
		holder := s.Work(n).Owner
		if holder == "" {
			continue
		}
		holder = "@" + store.Searchable(holder)
		lacking := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.Contains(holder, word) })
		if len(lacking) == len(words) {
			continue
		}
		rest := strings.Join(lacking, " ")
		if searches[rest] == nil {
			if searches[rest], err = s.Tasks.Search(ctx, rest); err != nil {
				return nil, err
			}
		}
		withHolder[n] = searches[rest](n) != store.NoMatch
	}
	return func(n *task.Node) store.Match {
		if withHolder[n] {
			return max(inTask(n), store.InText)
		}
		return inTask(n)
	}, nil
}
