// Package checklist reads a markdown document as a tree of headings and boxes.
//
// It goes by lines, where a markdown parser would drop the boxes that people
// type loosely, such as "-[x] text", or indent too far or too little.
package checklist

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/adrg/frontmatter"

	"gittasks/internal/mdfile"
)

// Kind says what a node is.
type Kind int

// The kinds of node.
const (
	Heading Kind = iota
	Box
	Bullet // a plain list item with boxes beneath it
)

// Node is a heading or a box, with what belongs to it.
type Node struct {
	Kind     Kind
	Line     int
	Text     string
	Number   string // such as 2.1 or T003, which is not in Text
	Mark     string // what is in the box; "" if it is empty
	Optional bool   // the box has a star after it
	Detail   string // the text beneath, without that of the children
	Children []*Node

	depth   int // a heading's level, or a list item's indent
	parent  *Node
	written string   // a list item's first line
	wrapped []string // the rest of a sentence that began there
	lines   []string // those after that
}

// Document is a checklist. Its own node is a heading, with no text unless the document has one title.
type Document struct {
	Node
	Front  string // the front matter, as it was written
	Unread []int  // lines with a box that does not start its line, or is in a code block or comment that never ends
}

// HasBoxes reports whether n is a box or has one beneath it.
func (n *Node) HasBoxes() bool {
	return n.Kind == Box || slices.ContainsFunc(n.Children, (*Node).HasBoxes)
}

// Markdown gives a section that has no boxes as text again.
func (n *Node) Markdown() string {
	parts := []string{strings.Repeat("#", max(n.depth, 2)) + " " + strings.TrimSpace(n.Number+" "+n.Text), n.Detail}
	for _, child := range n.Children {
		parts = append(parts, child.Markdown())
	}
	return mdfile.Paragraphs(parts...)
}

type patterns struct{ item, box, heading, number, stray *regexp.Regexp }

var syntax = sync.OnceValue(func() patterns {
	return patterns{
		item:    regexp.MustCompile(`^(?:[-*+•–]|(\d{1,9})[.)])(?:\s+|$)`),
		box:     regexp.MustCompile(`^(?:[-*+•–] *|(\d{1,9})[.)] *)?(?:\\?\[\s*([xXvV]|[^\pL\pN\s\[\]\\]\x{FE0F}?|)\s*\\?\]|([☐☑☒])\x{FE0F}?)(\\?\*\s)?\s*`),
		heading: regexp.MustCompile(`^(#{1,6})\s+(.*?)(?:\s+#+)?$`),
		number:  regexp.MustCompile(`^(\*\*)?\[?(T-?\d+(?:\.\d+)*[a-z]?|\d+(?:\.\d+)+[a-z]?|\d+[.)])\]?[.:]?(\*\*)?:?\s+`),
		stray:   regexp.MustCompile(`^[^\x60]*[|*-]\s*\[[ xX]\]`),
	}
})

// Parse reads a document whose lines end in LF.
func Parse(text string) *Document {
	doc := &Document{}
	body := doc.cutFront(text)
	p := parser{doc: doc, section: &doc.Node}
	p.read(strings.Split(body, "\n"), strings.Count(text[:len(text)-len(body)], "\n"))
	doc.settle()
	titles := 0
	for _, child := range doc.Children {
		if child.Kind == Heading && child.depth == 1 {
			titles++
		}
	}
	if titles == 1 && len(doc.Children) == 1 {
		title := doc.Children[0]
		doc.Text, doc.Children, doc.Detail = title.Text, title.Children, mdfile.Paragraphs(doc.Detail, title.Detail)
	}
	return doc
}

// cutFront gives the text after the front matter. Boxes between two rules are not front matter.
func (d *Document) cutFront(text string) string {
	keep := func(front []byte, _ any) error { d.Front = string(front); return nil }
	body, err := frontmatter.Parse(strings.NewReader(text), nil, frontmatter.NewFormat("---", "---", keep), frontmatter.NewFormat("+++", "+++", keep))
	if err != nil || slices.ContainsFunc(strings.Split(d.Front, "\n"), func(line string) bool { return readBox(strings.TrimSpace(line)) != nil }) {
		d.Front = ""
		return text
	}
	return string(body)
}

type parser struct {
	doc     *Document
	section *Node // the heading that is open
	item    *Node // the list item that is open, if any
}

func (p *parser) read(lines []string, linesAbove int) {
	var code Fence
	var buried []int // boxes in the open code block or comment
	inComment, afterBlank := false, true
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		indent, text := splitIndent(strings.ReplaceAll(line, "\u00a0", " ")) // as pasted from a web page
		if text == "" {
			p.open().lines, afterBlank = append(p.open().lines, ""), true
			continue
		}
		wasInCode := code != ""
		if !wasInCode && !inComment {
			buried = nil
		} else if readBox(text) != nil {
			buried = append(buried, linesAbove+i+1)
		}
		if inComment || !wasInCode && strings.HasPrefix(text, "<!--") {
			inComment = !strings.Contains(text, "-->")
			continue
		}
		var n *Node
		if !code.Step(text) {
			n = readLine(text)
			if underline := strings.TrimSpace(lineAt(lines, i+1)); n == nil && afterBlank && indent == 0 && len(underline) >= 3 {
				if strings.Trim(underline, "=") == "" {
					n, i = newNode(Heading, 1, text), i+1
				} else if strings.Trim(underline, "-") == "" {
					n, i = newNode(Heading, 2, text), i+1
				}
			}
			if n == nil && indent == 0 && isLabel(text) && readBox(nextText(lines[i+1:])) != nil {
				n = newNode(Heading, 7, strings.Trim(text, "*_: "))
			}
			if (n == nil || n.Kind == Bullet) && syntax().stray.MatchString(text) {
				p.doc.Unread = append(p.doc.Unread, linesAbove+i+1)
			}
		}
		switch {
		case n != nil:
			n.Line = linesAbove + i + 1
			p.add(n, indent, line)
		case code == "" && !wasInCode && indent == 0 && len(text) >= 3 && strings.Trim(text, "-*_ ") == "":
			p.item = nil // a rule
		default:
			if !wasInCode && (afterBlank || code != "") {
				p.closeItems(indent)
			}
			p.addText(line, text, afterBlank || wasInCode || code != "")
		}
		afterBlank = n != nil && n.Kind == Heading
	}
	if code != "" || inComment {
		p.doc.Unread = append(p.doc.Unread, buried...)
	}
}

// isLabel reports whether a line is what people write in place of a heading: "**Done**" or "Done:".
func isLabel(text string) bool {
	bold := strings.HasPrefix(text, "**") && strings.HasSuffix(strings.TrimSuffix(text, ":"), "**") && strings.Count(text, "**") == 2
	return strings.Trim(text, "*_: ") != "" && len(strings.Fields(text)) <= 4 && (bold || strings.HasSuffix(text, ":") && !strings.Contains(text, "**"))
}

func lineAt(lines []string, i int) string {
	if i < len(lines) {
		return lines[i]
	}
	return ""
}

func nextText(lines []string) string {
	for _, line := range lines {
		if _, text := splitIndent(line); text != "" {
			return text
		}
	}
	return ""
}

func splitIndent(line string) (indent int, text string) {
	text = strings.TrimLeftFunc(line, unicode.IsSpace)
	for _, r := range line[:len(line)-len(text)] {
		if indent++; r == '\t' {
			indent += 3 - (indent-1)%4
		}
	}
	return indent, strings.TrimRightFunc(text, unicode.IsSpace)
}

// readLine gives nil for a line that starts no heading or list item.
func readLine(text string) *Node {
	if m := syntax().heading.FindStringSubmatch(text); m != nil {
		if n := readBox(m[2]); n != nil {
			n.depth = len(m[1])
			return n
		}
		return newNode(Heading, len(m[1]), m[2])
	}
	if n := readBox(strings.TrimLeft(text, "> ")); n != nil {
		return n
	}
	if m := syntax().item.FindString(text); m != "" && strings.Trim(text, "-* ") != "" {
		return newNode(Bullet, 0, text[len(m):])
	}
	return nil
}

func readBox(text string) *Node {
	m := syntax().box.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	rest := text[len(m[0]):]
	if strings.HasSuffix(m[0], "]") && strings.IndexAny(rest, "(:[") == 0 { // a link
		return nil
	}
	n := newNode(Box, 0, rest)
	n.Mark, n.Optional = strings.Trim(strings.TrimSpace(m[2]+m[3]), "☐\ufe0f"), m[4] != ""
	n.Number = cmp.Or(n.Number, m[1])
	return n
}

func newNode(kind Kind, depth int, text string) *Node {
	n := &Node{Kind: kind, depth: depth, Text: text}
	if m := syntax().number.FindStringSubmatch(text); m != nil && kind != Bullet {
		n.Number, n.Text = strings.TrimRight(m[2], ".)"), text[len(m[0]):]
		if m[1] != "" && m[3] == "" {
			n.Text = "**" + n.Text
		}
	}
	return n
}

// open is the node that text now belongs to.
func (p *parser) open() *Node { return cmp.Or(p.item, p.section) }

// closeItems ends the list items that a line with this indent is not inside.
func (p *parser) closeItems(indent int) {
	for p.item != nil && p.item.depth >= indent {
		if p.item = p.item.parent; p.item == p.section {
			p.item = nil
		}
	}
}

func (p *parser) add(n *Node, indent int, line string) {
	if n.depth > 0 { // a heading, even one with a box
		for p.section.parent != nil && p.section.depth >= n.depth {
			p.section = p.section.parent
		}
		n.parent, p.section, p.item = p.section, n, nil
	} else {
		// One space more is a slip, and not a level.
		p.closeItems(indent - 1)
		n.parent, n.depth = p.open(), indent
		n.parent.lines, n.written, p.item = append(n.parent.lines, childLine), line, n
	}
	n.parent.Children = append(n.parent.Children, n)
}

// childLine stands among a node's lines where a list item beneath it began. No text holds it.
const childLine = "\x00"

func (p *parser) addText(line, text string, apart bool) {
	n := p.open()
	first, _ := utf8.DecodeRuneInString(text)
	if n == p.item && n.Kind == Box && len(n.lines) == 0 && !apart && unicode.IsLower(first) {
		n.wrapped = append(n.wrapped, text)
		return
	}
	n.lines = append(n.lines, line)
}

// settle turns the plain list items that hold no box back into text, and gives n's lines, as they were written.
func (n *Node) settle() []string {
	var lines []string
	var kept []*Node
	children := n.Children
	take := func() {
		child := children[0]
		children = children[1:]
		if written := child.settle(); child.Kind == Bullet && len(child.Children) == 0 {
			lines = append(lines, written...)
		} else {
			kept = append(kept, child)
		}
	}
	for _, line := range n.lines {
		if line == childLine {
			take()
		} else {
			lines = append(lines, line)
		}
	}
	for len(children) > 0 {
		take()
	}
	n.Children = nestByNumber(kept)
	n.Text, n.Detail = strings.Join(append([]string{n.Text}, n.wrapped...), " "), dedent(lines)
	return append([]string{n.written}, lines...)
}

// nestByNumber puts 2.1 under 2, where they are indented alike.
func nestByNumber(siblings []*Node) (top []*Node) {
	var open []*Node
	for _, n := range siblings {
		for len(open) > 0 && !strings.HasPrefix(n.Number, open[len(open)-1].Number+".") {
			open = open[:len(open)-1]
		}
		if len(open) > 0 {
			open[len(open)-1].Children = append(open[len(open)-1].Children, n)
		} else {
			top = append(top, n)
		}
		if n.Number != "" {
			open = append(open, n)
		}
	}
	return top
}

func dedent(lines []string) string {
	least := math.MaxInt
	for _, line := range lines {
		if indent, text := splitIndent(line); text != "" {
			least = min(least, indent)
		}
	}
	var out strings.Builder
	for _, line := range lines {
		if indent, text := splitIndent(line); text != "" {
			out.WriteString(strings.Repeat(" ", indent-least) + text)
		}
		out.WriteByte('\n')
	}
	return strings.Trim(out.String(), "\n")
}

// Fence is the fence of the open code block, or "".
type Fence string

// Step reads the next line, and reports whether it belongs to a code block.
func (f *Fence) Step(line string) bool {
	line = strings.TrimSpace(line)
	if *f != "" {
		if strings.HasPrefix(line, string(*f)) && strings.Trim(line, string(*f)[:1]) == "" {
			*f = ""
		}
		return true
	}
	if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
		if info := strings.TrimLeft(line, line[:1]); line[0] == '~' || !strings.Contains(info, "`") {
			*f = Fence(line[:len(line)-len(info)])
		}
	}
	return *f != ""
}
