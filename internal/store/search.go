package store

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"gittasks/gitstore"
	"gittasks/internal/task"
)

// Match says how well a task answers a search.
type Match int

// The kinds of match, the worst first.
const (
	NoMatch Match = iota
	InText
	InTitle
)

// Search returns a function that says whether a task has every word of a
// query, whatever the case and accents: in its ID, aliases, labels, texts or comments.
func (s *Snapshot) Search(ctx context.Context, query string) (func(*task.Node) Match, error) {
	texts := make(map[string][]string, len(s.files))
	if err := s.eachText(ctx, func(file, words string) {
		id := taskOf(file)
		texts[id] = append(texts[id], words)
	}); err != nil {
		return nil, err
	}
	words := strings.Fields(Searchable(query))
	hasAll := func(texts ...string) bool {
		return len(texts) > 0 && !slices.ContainsFunc(words, func(word string) bool {
			return !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, word) })
		})
	}
	return func(n *task.Node) Match {
		switch {
		case !hasAll(texts[task.Fold(n.ID)]...):
			return NoMatch
		case hasAll(Searchable(n.ID + "\n" + n.Title)):
			return InTitle
		}
		return InText
	}, nil
}

// eachText gives the words of each stored task and of each comment, with the path of its file.
func (s *Snapshot) eachText(ctx context.Context, use func(file, words string)) error {
	comments, err := s.commentFiles(ctx)
	if err != nil {
		return err
	}
	for _, part := range []struct {
		kind  recordKind
		files []gitstore.File
	}{{taskWords, s.files}, {commentWords, comments}} {
		records, err := s.cache.records(ctx, s.source, part.kind, part.files)
		if err != nil {
			return err
		}
		for i, words := range records {
			use(part.files[i].Path, words)
		}
	}
	return nil
}

// commentFiles lists the stored comments on tasks.
func (s *Snapshot) commentFiles(ctx context.Context) ([]gitstore.File, error) {
	files, err := s.source.Files(ctx, task.CommentsDir, nil)
	isOther := func(file gitstore.File) bool { return file.Link || task.Locate(file.Path).ID == "" }
	if slices.ContainsFunc(files, isOther) {
		files = slices.DeleteFunc(slices.Clone(files), isOther)
	}
	return files, err
}

var taskWords, commentWords = recordKind{"words", wordsOf}, recordKind{"comments", wordsOf}

// Searchable gives a text in lower case and without accents. Marks that make
// another letter or syllable, as in Japanese or Hindi, stay.
func Searchable(text string) string {
	text = strings.ToLower(text)
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return text
	}
	var bare strings.Builder
	for _, r := range norm.NFD.String(text) {
		if plain, ok := plainLetters[r]; ok {
			bare.WriteString(plain)
		} else if r < '\u0300' || r > '\u036f' { // the combining accents of Latin, Greek and Cyrillic
			bare.WriteRune(r)
		}
	}
	return norm.NFC.String(bare.String())
}

// plainLetters spells the letters that Unicode does not take apart as people type them.
var plainLetters = map[rune]string{'ø': "o", 'ł': "l", 'đ': "d", 'ħ': "h", 'ı': "i", 'ß': "ss", 'æ': "ae", 'œ': "oe", 'ς': "σ"}

func wordsOf(file string, data []byte, err error) string {
	if err != nil {
		return "\n"
	}
	if task.Locate(file).Kind == task.CommentFile {
		return distinctWords(task.ParseComment(data).Text)
	}
	t, err := task.Parse(file, data)
	if err != nil {
		return "\n"
	}
	parts := slices.Concat([]string{t.ID, t.Title, t.Assignee, t.Reason, t.Spec, t.Closure}, t.Labels, t.Aliases)
	for _, entry := range t.Progress {
		parts = append(parts, entry.Text)
	}
	return distinctWords(strings.Join(parts, "\n"))
}

// distinctWords keeps each word once, since no word of a query spans two.
func distinctWords(text string) string {
	words := strings.Fields(Searchable(text))
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ") + "\n"
}
