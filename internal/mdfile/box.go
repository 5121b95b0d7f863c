package mdfile

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Box is a checkbox at the start of a line: "- [x] Text", or anything that a person would take for it.
type Box struct {
	Start, End int // the offsets of the brackets, or of a symbol such as ☐
	Ticked     bool
	Text       string // the rest of the line

	line     int  // the offset of its line
	indented bool // so far that markdown takes it for code
	// doubtful is for a tick with no box around it, which may be mere decoration.
	doubtful bool
}

const (
	bullets    = "-*+•◦▪‣·–—#|"
	ticks      = "xXvVхХ×ｘ✓✔✅☑√✗✘"
	emptyBoxes = "☐□◻⬜🔲"
	fullBoxes  = "☑☒🗹"
	bareTicks  = "✅✔✓"
	// emojiStyle may follow a symbol, and asks for it to be drawn in colour.
	emojiStyle = "\uFE0F"
)

// StandardBox is a checkbox as markdown spells it.
func StandardBox(ticked bool) string {
	if ticked {
		return "[x]"
	}
	return "[ ]"
}

// Boxes gives the checkboxes of a text. Examples in fenced code, and what HTML hides or shows as code, are left out.
func Boxes(markdown string) (boxes []Box) {
	lines := Scan(markdown, 0)
	for len(lines) > 0 {
		size := 1
		for size < len(lines) && lines[size].Kind == lines[0].Kind && !lines[size].Blank() && !lines[0].Blank() {
			size++
		}
		boxes, lines = appendBoxes(boxes, lines[:size]), lines[size:]
	}
	return boxes
}

// appendBoxes reads lines of one kind that have no blank line between them.
func appendBoxes(boxes []Box, block []Line) []Box {
	// Indented code is a checklist only if it starts as one.
	if block[0].Kind == Code && !HasBox(block[0].Text) {
		return boxes
	}
	first, sure := len(boxes), false
	for _, line := range block {
		if box, found := findBox(line.Text); found && !line.verbatim {
			box.line, box.Start, box.End, box.indented = line.Start, line.Start+box.Start, line.Start+box.End, line.Kind == Code
			boxes, sure = append(boxes, box), sure || !box.doubtful
		}
	}
	if !sure {
		return boxes[:first]
	}
	return boxes
}

// HasBox reports whether a line, taken alone, starts with a checkbox.
func HasBox(line string) bool {
	box, found := findBox(line)
	return found && !box.doubtful
}

// Unticked gives a line with its checkbox, if it has one, empty.
func Unticked(line string) string { return WithBox(line, false) }

// WithBox gives a line with its checkbox, if it has one, ticked or empty.
func WithBox(line string, ticked bool) string {
	if box, found := findBox(line); found && line[box.Start:box.End] != StandardBox(ticked) {
		return line[:box.Start] + StandardBox(ticked) + line[box.End:]
	}
	return line
}

// WithStandardBoxes gives a text in which a markdown parser sees each of its
// checkboxes as [ ] or [x], and those checkboxes with their new offsets.
func WithStandardBoxes(markdown string) (string, []Box) {
	var out strings.Builder
	boxes, done := Boxes(markdown), 0
	for i, box := range boxes {
		out.WriteString(markdown[done:box.line])
		lead := markdown[box.line:box.Start]
		if box.indented {
			lead = "- "
		}
		out.WriteString(lead)
		boxes[i].Start = out.Len()
		out.WriteString(StandardBox(box.Ticked))
		boxes[i].End, done = out.Len(), box.End
	}
	return out.String() + markdown[done:], boxes
}

func findBox(line string) (Box, bool) {
	rest, listed := afterBullets(line)
	box := Box{Start: len(line) - len(rest)}
	first, size := utf8.DecodeRuneInString(rest)
	switch {
	case first == '[' || first == '\\' || first == '［':
		var mark string
		if mark, size = bracketed(rest); size == 0 {
			return Box{}, false
		}
		box.Ticked = mark != "" && strings.Contains(ticks, mark)
		// A log has lines such as "[*] Starting", and a reference such as "[1]" or "[a]".
		other, _ := utf8.DecodeRuneInString(mark)
		if mark != "" && !box.Ticked && (!listed || other != 'o' && (unicode.IsLetter(other) || unicode.IsDigit(other))) {
			return Box{}, false
		}
		// Code has []string, and a menu has [v]iew.
		usual := size > len("[]") && strings.Trim(mark, "xX") == ""
		if next, _ := utf8.DecodeRuneInString(rest[size:]); !usual && size < len(rest) && !unicode.IsSpace(next) {
			return Box{}, false
		}
	case first >= utf8.RuneSelf && strings.ContainsRune(emptyBoxes+fullBoxes+bareTicks, first):
		box.Ticked, box.doubtful = !strings.ContainsRune(emptyBoxes, first), strings.ContainsRune(bareTicks, first)
		size = len(rest) - len(strings.TrimPrefix(rest[size:], emojiStyle))
	default:
		return Box{}, false
	}
	if size < len(rest) && strings.Contains("([:", rest[size:size+1]) { // a link, or its definition
		return Box{}, false
	}
	box.End, box.Text = box.Start+size, strings.TrimSpace(rest[size:])
	if strings.Contains(line[:box.Start], "|") {
		box.Text = strings.Trim(box.Text, "| \t")
	}
	return box, true
}

// afterBullets passes over indentation, quote marks, bullets and numbers, and reports whether there was a bullet or a number.
func afterBullets(line string) (rest string, listed bool) {
	for {
		line = strings.TrimLeftFunc(line, func(r rune) bool { return r == '>' || isUnseen(r) })
		rest = strings.TrimLeft(line, bullets+".)0123456789")
		if len(rest) == len(line) && len(line) > 1 && unicode.IsLetter(rune(line[0])) && strings.Contains(".)", line[1:2]) {
			rest = line[2:]
		}
		if len(rest) == len(line) {
			return rest, listed
		}
		line, listed = rest, true
	}
}

// bracketed reads brackets that hold at most one character and some spaces. The size is 0 for anything else.
func bracketed(text string) (mark string, size int) {
	const longest = 16
	for _, pair := range [][2]string{{"[", "]"}, {`\[`, "]"}, {"［", "］"}} {
		inside, opened := strings.CutPrefix(text[:min(len(text), longest)], pair[0])
		if inside, _, closed := strings.Cut(inside, pair[1]); opened && closed {
			mark = strings.TrimSuffix(strings.TrimFunc(strings.TrimSuffix(inside, `\`), isUnseen), emojiStyle)
			if utf8.RuneCountInString(mark) <= 1 {
				return mark, len(pair[0]) + len(inside) + len(pair[1])
			}
		}
	}
	return "", 0
}

// isUnseen is true of white space, and of the characters without width that pasted text brings along.
func isUnseen(r rune) bool {
	return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r)
}
