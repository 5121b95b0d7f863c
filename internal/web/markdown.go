package web

import (
	"bytes"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"gittasks/internal/mdfile"
	"gittasks/internal/task"
)

// The parser knows no HTML, so whatever looks like it is text. Every tag in the
// output is the renderer's own, which leaves nothing for a sanitiser to do but links.
var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(inOrder(
			parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(),
			parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(), parser.NewBlockquoteParser(),
			parser.NewParagraphParser())...),
		parser.WithInlineParsers(inOrder(checkboxes{}, parser.NewCodeSpanParser(), parser.NewLinkParser(),
			besideWidePunctuation{parser.NewEmphasisParser()}, besideWidePunctuation{evenTildes{extension.NewStrikethroughParser()}},
			webLinksOnly{parser.NewAutoLinkParser()}, bareLinks{}, cellBreaks{})...),
		parser.WithParagraphTransformers(inOrder(parser.LinkReferenceParagraphTransformer, wholeRows{extension.NewTableParagraphTransformer()})...),
		parser.WithASTTransformers(inOrder(pipesInCode{}, finishLinks{})...),
	)
})

var markdownRenderer = sync.OnceValue(func() renderer.Renderer {
	return renderer.NewRenderer(renderer.WithNodeRenderers(inOrder(ownNodes{}, html.NewRenderer(html.WithHardWraps()),
		extension.NewStrikethroughHTMLRenderer(),
		// The content security policy forbids style attributes.
		extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)))...))
})

func inOrder(values ...any) (ranked []util.PrioritizedValue) {
	for i, value := range values {
		ranked = append(ranked, util.Prioritized(value, i))
	}
	return ranked
}

// markdown renders someone's text. With tickable, its criteria are live checkboxes.
func markdown(source string, tickable bool) template.HTML {
	if mdfile.Costly(source) {
		return template.HTML(`<pre class="plain">` + template.HTMLEscapeString(source) + `</pre>`)
	}
	source, boxes := mdfile.WithStandardBoxes(source)
	state := parser.NewContext()
	state.Set(criteriaKey, criteria{boxes: boxes, tickable: tickable})
	data := []byte(source)
	var out strings.Builder
	// Neither the renderers nor the builder fail.
	_ = markdownRenderer().Render(&out, data, markdownParser().Parse(text.NewReader(data), parser.WithContext(state)))
	return template.HTML(out.String())
}

func (s *server) preview(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, string(markdown(task.CleanText(r.PostFormValue("text")), false)))
}

// ownNodes renders what this package adds, and what it shows in its own way.
type ownNodes struct{}

func (ownNodes) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	for _, kind := range []ast.NodeKind{kindCheckbox, ast.KindHeading, ast.KindLink, ast.KindAutoLink, ast.KindImage, gfm.KindTable} {
		r.Register(kind, func(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
			tag, end := tagsOf(node, source)
			if !entering {
				tag = end
			}
			_, err := w.WriteString(tag)
			return ast.WalkContinue, err
		})
	}
}

func tagsOf(node ast.Node, source []byte) (start, end string) {
	switch n := node.(type) {
	case *ast.Heading:
		level := min(max(n.Level+1, 3), 6) // The page has the levels above.
		return fmt.Sprintf("<h%d>", level), fmt.Sprintf("</h%d>", level)
	case *ast.Link:
		return anchor(n.Destination, true)
	case *ast.Image: // Loading it would tell another site who is reading.
		if start, end = anchor(n.Destination, true); !n.HasChildren() {
			start += "image"
		}
		return start, end
	case *ast.AutoLink:
		address := n.URL(source)
		if n.AutoLinkType == ast.AutoLinkEmail {
			address = append([]byte("mailto:"), bytes.TrimPrefix(address, []byte("mailto:"))...)
		}
		if start, end = anchor(address, false); start == "" {
			end = ""
		}
		return start + template.HTMLEscapeString(string(n.Label(source))), end
	case *gfm.Table: // A wide one scrolls, also from the keyboard.
		return `<div class="table" tabindex="0"><table>`, "</table></div>"
	case *checkbox:
		return n.tag, ""
	}
	return "", ""
}

// anchor links only to the web and to mail. Any other destination is shown, but leads nowhere.
// In a bare address, backslashes and entities are not escapes.
func anchor(destination []byte, hasEscapes bool) (start, end string) {
	address := string(util.URLEscape(destination, hasEscapes))
	if parsed, err := url.Parse(address); err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" && parsed.Scheme != "mailto" {
		return "", " (<code>" + template.HTMLEscapeString(string(destination)) + "</code>)"
	}
	return `<a href="` + template.HTMLEscapeString(address) + `" rel="noreferrer nofollow">`, "</a>"
}

var (
	kindCheckbox = ast.NewNodeKind("Checkbox")
	criteriaKey  = parser.NewContextKey()
)

type checkbox struct {
	ast.BaseInline
	tag string
}

func (*checkbox) Kind() ast.NodeKind { return kindCheckbox }
func (*checkbox) Dump([]byte, int)   {}

type criteria struct {
	boxes    []mdfile.Box
	tickable bool
}

// checkboxes parses exactly the boxes that the store numbers as criteria.
type checkboxes struct{}

func (checkboxes) Trigger() []byte { return []byte{'['} }

func (checkboxes) Parse(_ ast.Node, block text.Reader, state parser.Context) ast.Node {
	known, _ := state.Get(criteriaKey).(criteria)
	_, at := block.PeekLine()
	i, found := slices.BinarySearchFunc(known.boxes, at.Start, func(box mdfile.Box, start int) int { return box.Start - start })
	if !found {
		return nil
	}
	criterion := task.Criterion{Number: i + 1, Text: known.boxes[i].Text, Done: known.boxes[i].Ticked}
	block.Advance(len("[ ]"))
	words, flags := template.HTMLEscapeString(criterion.Text), " disabled"
	if known.tickable {
		flags = fmt.Sprintf(` id="criterion-%d" data-criterion="%[1]d" data-text="%s"`, criterion.Number, words)
	}
	if criterion.Done {
		flags += " checked"
	}
	return &checkbox{tag: fmt.Sprintf(`<input type="checkbox" aria-label="Criterion %d: %s"%s>`, criterion.Number, words, flags)}
}

// webLinksOnly reads <https://example.com> and <dev@example.com> as links, but not Vec<std::string>.
type webLinksOnly struct{ parser.InlineParser }

func (p webLinksOnly) Parse(parent ast.Node, block text.Reader, state parser.Context) ast.Node {
	line, _ := block.PeekLine()
	isWeb := bytes.HasPrefix(line, []byte("<https://")) || bytes.HasPrefix(line, []byte("<http://"))
	if link, found := p.InlineParser.Parse(parent, block, state).(*ast.AutoLink); found && (isWeb || link.AutoLinkType == ast.AutoLinkEmail) {
		return link
	}
	return nil
}

// evenTildes strikes text through only between equally many tildes, as GitHub does.
type evenTildes struct{ parser.InlineParser }

func (p evenTildes) Parse(parent ast.Node, block text.Reader, state parser.Context) ast.Node {
	node := p.InlineParser.Parse(parent, block, state)
	if tildes, found := node.(*parser.Delimiter); found {
		tildes.Processor = sameLength{tildes.Processor}
	}
	return node
}

type sameLength struct{ parser.DelimiterProcessor }

func (p sameLength) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Length == closer.Length && p.DelimiterProcessor.CanOpenCloser(opener, closer)
}

// cellBreaks reads <br> in a table's cell, which has no other way to break a line.
type cellBreaks struct{}

func (cellBreaks) Trigger() []byte { return []byte{'<'} }

func (cellBreaks) Parse(parent ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, _ := block.PeekLine()
	for _, spelling := range []string{"<br>", "<br/>", "<br />"} {
		if parent.Kind() == gfm.KindTableCell && bytes.HasPrefix(line, []byte(spelling)) {
			block.Advance(len(spelling))
			tag := ast.NewString([]byte("<br>"))
			tag.SetCode(true) // It is then written as it is.
			return tag
		}
	}
	return nil
}

// wholeRows makes tables in which a row's last cell runs to the end of its
// line. Otherwise a row with more cells than the header would lose them.
type wholeRows struct{ parser.ParagraphTransformer }

func (t wholeRows) Transform(paragraph *ast.Paragraph, reader text.Reader, state parser.Context) {
	parent := paragraph.Parent()
	t.ParagraphTransformer.Transform(paragraph, reader, state)
	table, isTable := parent.LastChild().(*gfm.Table)
	if !isTable {
		return
	}
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		if content := row.LastChild().Lines(); content.Len() > 0 {
			cell := content.At(0)
			line, _, _ := bytes.Cut(reader.Source()[cell.Start:], []byte("\n"))
			content.Set(0, cell.WithStop(max(cell.Stop, cell.Start+len(bytes.TrimRight(line, " \t\r|")))))
		}
	}
}

// pipesInCode shows \| as | in a table's code spans. goldmark's own transformer
// compares every such span with every other, so its time grows with the square of their number.
type pipesInCode struct{}

func (pipesInCode) Transform(document *ast.Document, reader text.Reader, _ parser.Context) {
	inTable := false
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // The function gives no error.
		if node.Kind() == gfm.KindTable {
			inTable = entering
		}
		code, isText := node.(*ast.Text)
		for entering && inTable && isText && node.Parent().Kind() == ast.KindCodeSpan {
			at := bytes.Index(code.Value(reader.Source()), []byte(`\|`))
			if at < 0 {
				break
			}
			code.Parent().InsertBefore(code.Parent(), code, ast.NewRawTextSegment(code.Segment.WithStop(code.Segment.Start+at)))
			code.Segment.Start += at + 1
		}
		return ast.WalkContinue, nil
	})
}
