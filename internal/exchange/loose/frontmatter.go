package loose

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"gittasks/internal/mdfile"
)

// maxStrayLines is how many lines of front matter may be neither a key nor a
// value before the whole of it is taken for text.
const maxStrayLines = 10

// Markdown splits a text into its front matter and its body. What cannot be read as front matter is kept,
// as a field or in the body. If the front matter has a conflict marker, it gives only that line's number.
func Markdown(original string) (fields Value, body string, conflictLine int) {
	src := original
	var stray []string
	for len(stray) <= maxStrayLines {
		front, err := mdfile.ParseFront(src)
		at, failed := errors.AsType[*mdfile.Error](err)
		if !failed {
			fields = FieldsOf(front)
			fields.Items = append(fields.Items, Value{Kind: Array, Key: "unread_lines", Items: TextValues(stray)})
			return fields, src[front.Body:], 0
		}
		lines := strings.Split(src, "\n")
		line := lines[at.Line-1]
		if mdfile.IsConflictMarker(line) {
			return Value{}, "", at.Line
		}
		if strings.TrimSpace(line) == "---" { // never closed
			break
		}
		lines[at.Line-1], stray = "", append(stray, line)
		src = strings.Join(lines, "\n")
	}
	return Value{Kind: Object}, original, 0
}

// FieldsOf gives front matter as an object.
func FieldsOf(front mdfile.Front) Value {
	fields := Value{Kind: Object}
	for _, field := range front.Fields {
		v := valueOf(field)
		v.Key = field.Key
		fields.Items = append(fields.Items, v)
	}
	return fields
}

// valueOf reads a field as YAML or, where YAML would reject or cut it, as typed.
func valueOf(field mdfile.Field) Value {
	_, typed, _ := strings.Cut(field.Raw(), ":")
	typed = strings.TrimSpace(typed)
	if field.Key == "title" {
		if texts, err := field.Values(mdfile.Sentence); err == nil {
			return TextValue("", strings.Join(texts, ""))
		}
	}
	var document yaml.Node
	if yaml.Unmarshal([]byte(field.Raw()+"\n"), &document) == nil && len(document.Content) == 1 {
		if pair := document.Content[0]; pair.Kind == yaml.MappingNode && len(pair.Content) == 2 {
			return fromYAML(pair.Content[1])
		}
	}
	lines := strings.Split(typed, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	switch {
	case strings.HasPrefix(typed, "["):
		lines = strings.Split(strings.Trim(typed, "[]"), ",")
	case slices.ContainsFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "- ") }):
		return TextValue("", typed)
	}
	for i, line := range lines {
		lines[i] = strings.Trim(strings.TrimPrefix(line, "- "), " \t\n\"'")
	}
	return Value{Kind: Array, Items: TextValues(lines)}
}
