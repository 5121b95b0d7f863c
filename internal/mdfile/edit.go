package mdfile

import (
	"bytes"
	"maps"
	"slices"
	"strings"
)

// Place says where a key that the file lacks is added.
type Place struct {
	Above, Below string   // it touches this key, if the file has it
	After        []string // otherwise it follows the last of these that the file has; with none, it comes first
}

// Set gives the file with new values for a key. A comment after the old value
// stays, and a list with an item on each line keeps that form.
func (f Front) Set(key string, shape Shape, values []string, place Place) string {
	indent := strings.Repeat(" ", f.indent)
	field, found := f.Find(key)
	if !found {
		return f.add(indent+indentLines(FormatField(key, shape, values), indent), place)
	}
	if shape == List && len(values) > 0 {
		if items, ok := field.withItems(values); ok {
			return Replace(f.src, field.lines[1].Start, field.last().End(), items)
		}
	}
	value := indentLines(formatValue(shape, values), indent)
	first := field.lines[0]
	rest := strings.TrimPrefix(first.Text[field.colon:], noBreakSpace)
	comment := ""
	if length := valueLength(field.inline(), shape); length < len(field.inline()) {
		comment = rest
		if length > 0 {
			comment = rest[indentOf(rest)+length:]
		}
		if indentOf(comment) == 0 {
			comment = " " + comment
		}
	}
	head, tail, multiline := strings.Cut(value, "\n")
	if value = head + comment; multiline {
		value += "\n" + tail
	}
	return Replace(f.src, first.Start+field.colon, field.last().End(), value)
}

// withItems rewrites a list that has an item on each line. The lines of the
// items that stay, and comment lines, are kept as typed.
func (f Field) withItems(values []string) (string, bool) {
	old, err := f.Values(List)
	if err != nil || len(old) == 0 || valueLength(f.inline(), List) > 0 {
		return "", false
	}
	var out []string
	bullet, toCome := "", map[string]int{}
	for _, value := range values {
		toCome[value]++
	}
	emit := func(count int) {
		for _, value := range values[:count] {
			toCome[value]--
			out = append(out, bullet+scalar(value, ""))
		}
		values = values[count:]
	}
	for _, line := range f.lines[1:] {
		content := trimSpace(line.Text)
		if content == "" || content[0] == '#' {
			out = append(out, line.Text)
			continue
		}
		if !strings.HasPrefix(content, "- ") || len(old) == 0 {
			return "", false
		}
		if content[len("- "):] != old[0] { // Most items are plain, and a decoder takes kilobytes.
			if read, _ := decodeYAML("key:\n" + content); !slices.Equal(read, old[:1]) {
				return "", false
			}
		}
		bullet = line.Text[:indentOf(line.Text)] + "- "
		if toCome[old[0]] > 0 {
			emit(slices.Index(values, old[0]))
			toCome[old[0]]--
			out, values = append(out, line.Text), values[1:]
		}
		old = old[1:]
	}
	emit(len(values))
	return strings.Join(out, "\n"), true
}

// SetRaw gives the file with fields, by key, as Raw returned them from another file. An empty one
// removes its key, and new ones go last, in order of key.
func (f Front) SetRaw(raws map[string]string) (string, error) {
	left := maps.Clone(raws)
	src := f.rewrite(func(field Field) (string, bool) {
		raw, changed := left[field.Key]
		delete(left, field.Key)
		return raw, changed
	})
	var added []string
	for _, key := range slices.Sorted(maps.Keys(left)) {
		if left[key] != "" {
			added = append(added, left[key])
		}
	}
	// The first goes alone, since it may be what shows whether keys are kept apart.
	for _, part := range [][]string{added[:min(1, len(added))], added[min(1, len(added)):]} {
		if len(part) == 0 {
			break
		}
		front, err := ParseFront(src)
		if err != nil {
			return "", err
		}
		src = front.addLast(part)
	}
	return src, nil
}

func (f Front) addLast(raws []string) string {
	if len(f.Fields) == 0 {
		return f.add(strings.Join(raws, "\n"), Place{})
	}
	gap, end := "", f.Fields[len(f.Fields)-1].last().Next
	if f.spaced() {
		gap = "\n"
	}
	return Replace(f.src, end, end, gap+strings.Join(raws, "\n"+gap)+"\n")
}

func (f Front) add(text string, place Place) string {
	switch {
	case f.closer == 0:
		return Insert(f.src, f.Body, "---\n"+text+"\n---")
	case len(f.Fields) == 0:
		return Replace(f.src, f.closer, f.closer, text+"\n")
	}
	if field, found := f.Find(place.Above); found {
		return Replace(f.src, field.Start, field.Start, text+"\n")
	}
	if field, found := f.Find(place.Below); found {
		return Replace(f.src, field.last().Next, field.last().Next, text+"\n")
	}
	gap := ""
	if f.spaced() {
		gap = "\n"
	}
	for _, key := range slices.Backward(place.After) {
		if field, found := f.Find(key); found {
			return Replace(f.src, field.last().Next, field.last().Next, gap+text+"\n")
		}
	}
	return Replace(f.src, f.Fields[0].Start, f.Fields[0].Start, text+"\n"+gap)
}

// spaced reports whether the file keeps its keys apart, as far as it shows.
func (f Front) spaced() bool {
	for i := 1; i < len(f.Fields); i++ {
		if f.Fields[i].Start > f.Fields[i-1].last().Next {
			return true
		}
	}
	return len(f.Fields) == 1
}

// Delete gives the file without a key, and without the blank line that set it apart.
func (f Front) Delete(key string) string {
	first, found := f.Find(key)
	return f.rewrite(func(field Field) (string, bool) { return "", found && field.Start == first.Start })
}

// Keep gives the file with only some of its keys.
func (f Front) Keep(wanted func(key string) bool) string {
	return f.rewrite(func(field Field) (string, bool) { return "", !wanted(field.Key) })
}

// rewrite gives the file with the fields that change replaces, or with "" removes. It goes through the file once, however many they are.
func (f Front) rewrite(change func(Field) (raw string, changed bool)) string {
	out, done, first, lineEnd := make([]byte, 0, len(f.src)), 0, true, LineEnd(f.src)
	for _, field := range f.Fields {
		raw, changed := change(field)
		if !changed {
			first = false
			continue
		}
		out = append(out, f.src[done:field.Start]...)
		if raw != "" {
			out, done, first = append(out, strings.ReplaceAll(raw, "\n", lineEnd)...), field.last().End(), false
			continue
		}
		done = field.last().Next
		previous, next := lastLineStart(out), lineAt(f.src, done)
		switch {
		case lineAt(string(out[previous:]), 0).Blank() && (next.Blank() || done == f.closer):
			out = out[:previous]
		case next.Blank() && first:
			done = next.Next
		}
	}
	return string(out) + f.src[done:]
}

// lastLineStart is for a text that ends with a line end.
func lastLineStart(text []byte) int {
	text = bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r"))
	return bytes.LastIndexAny(text, "\r\n") + 1
}
