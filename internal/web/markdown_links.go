package web

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// bareLinks makes links of the addresses that begin with http://, https:// or www., by GitHub's rules.
// goldmark's own parser finds one only after a space, which Chinese and Japanese do not write.
type bareLinks struct{}

// Trigger is the first punctuation in an address, since goldmark calls no parser at a letter.
func (bareLinks) Trigger() []byte { return []byte{':', '.'} }

func (bareLinks) Parse(parent ast.Node, block text.Reader, _ parser.Context) ast.Node {
	rest, at := block.PeekLine()
	before, isText := parent.LastChild().(*ast.Text)
	if !isText || before.Segment.Stop != at.Start {
		return nil
	}
	source, start := block.Source(), at.Start
	for start > before.Segment.Start && util.IsAlphaNumeric(source[start-1]) && !util.IsNumeric(source[start-1]) {
		start--
	}
	var host int
	var protocol []byte
	switch word := strings.ToLower(string(source[start:at.Start])); {
	case (word == "http" || word == "https") && bytes.HasPrefix(rest, []byte("://")):
		host = len("://")
	case word == "www" && rest[0] == '.' && (start == 0 || !strings.ContainsRune("0123456789./@-", rune(source[start-1]))):
		host, protocol = len("."), []byte("http")
	default:
		return nil
	}
	if first, _ := utf8.DecodeRune(rest[host:]); !unicode.In(first, unicode.L, unicode.N) {
		return nil
	}
	length := len(withoutTrailingMarks(rest[:endOfAddress(rest)]))
	before.Segment.Stop = start
	block.Advance(length)
	link := ast.NewAutoLink(ast.AutoLinkURL, ast.NewTextSegment(text.NewSegment(start, at.Start+length)))
	link.Protocol = protocol
	return link
}

// endOfAddress stops at a space, as GitHub does. It also stops at wide punctuation and at
// a bracket that the address did not open, which GitHub takes in, so breaking the link.
func endOfAddress(line []byte) int {
	open := 0
	for i := 0; i < len(line); {
		r, size := utf8.DecodeRune(line[i:])
		if strings.ContainsRune("([{", r) {
			open++
		} else if strings.ContainsRune(")]}", r) {
			open--
		}
		if open < 0 || unicode.IsSpace(r) || isWidePunctuation(r) || strings.ContainsRune("<>\"`", r) {
			return i
		}
		i += size
	}
	return len(line)
}

// withoutTrailingMarks leaves out the punctuation and the entities that belong to the sentence.
func withoutTrailingMarks(address []byte) []byte {
	for {
		address = bytes.TrimRight(address, "?!.,:*_~'’")
		rest, found := bytes.CutSuffix(address, []byte(";"))
		if !found {
			return address
		}
		if address, found = bytes.CutSuffix(bytes.TrimRightFunc(rest, unicode.IsLetter), []byte("&")); !found {
			address = rest
		}
	}
}

// isWidePunctuation reports whether r is a mark that Chinese or Japanese writes with no space around it.
func isWidePunctuation(r rune) bool {
	wide := 0x3000 <= r && r <= 0x303f || 0xfe10 <= r && r <= 0xfe6f || 0xff00 <= r && r <= 0xff64
	return wide && unicode.In(r, unicode.P, unicode.S) || strings.ContainsRune("“”‘«»…—", r)
}

// besideWidePunctuation lets ** and ~~ open and close beside such a mark, as in **注意：**这里.
// CommonMark asks for a space on the other side.
type besideWidePunctuation struct{ parser.InlineParser }

func (p besideWidePunctuation) Parse(parent ast.Node, block text.Reader, state parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	node := p.InlineParser.Parse(parent, block, state)
	if marks, found := node.(*parser.Delimiter); found && marks.Length == 2 && marks.Char != '_' {
		after, _ := utf8.DecodeRune(block.Source()[marks.Segment.Stop:])
		marks.CanOpen = marks.CanOpen || isWidePunctuation(after) && unicode.In(before, unicode.L, unicode.N)
		marks.CanClose = marks.CanClose || isWidePunctuation(before) && unicode.In(after, unicode.L, unicode.N)
	}
	return node
}

// finishLinks links mail addresses, and undoes any link within another's label. Neither can be done
// while parsing: an address may hold an underscore, and a bracket may turn out to open no link.
type finishLinks struct{}

func (finishLinks) Transform(document *ast.Document, reader text.Reader, _ parser.Context) {
	finishLinksIn(document, reader.Source(), false)
}

func finishLinksIn(parent ast.Node, source []byte, inLink bool) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.CodeSpan:
		case *ast.Link, *ast.Image:
			finishLinksIn(n, source, true)
		case *ast.AutoLink:
			if inLink {
				node = ast.NewString(n.Label(source))
				parent.ReplaceChild(parent, n, node)
			}
		case *ast.Text:
			if !inLink {
				joinFollowingText(n, source)
				linkMailAddresses(n, source)
			}
		default:
			finishLinksIn(n, source, inLink)
		}
	}
}

func joinFollowingText(n *ast.Text, source []byte) {
	for !n.SoftLineBreak() && !n.HardLineBreak() && n.NextSibling() != nil && n.Merge(n.NextSibling(), source) {
		n.Parent().RemoveChild(n.Parent(), n.NextSibling())
	}
}

// mailAddress takes in backslashes, so that it never finds only the end of first\_last@example.com.
var mailAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(mailto:)?[\w.+-][\w.+\\-]*@[\w-]+(\.[\w-]+)*\.[A-Za-z]+\b`)
})

// linkMailAddresses moves each address, and the text before it, into nodes in front of n.
func linkMailAddresses(n *ast.Text, source []byte) {
	whole, parent := n.Segment, n.Parent()
	if !bytes.Contains(source[whole.Start:whole.Stop], []byte("@")) {
		return
	}
	for _, at := range mailAddress().FindAllIndex(source[whole.Start:whole.Stop], -1) {
		address := text.NewSegment(whole.Start+at[0], whole.Start+at[1])
		if bytes.ContainsRune(address.Value(source), '\\') {
			continue
		}
		parent.InsertBefore(parent, n, ast.NewTextSegment(n.Segment.WithStop(address.Start)))
		parent.InsertBefore(parent, n, ast.NewAutoLink(ast.AutoLinkEmail, ast.NewTextSegment(address)))
		n.Segment = text.NewSegment(address.Stop, whole.Stop)
	}
}
