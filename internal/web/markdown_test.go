package web

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"Map<Key, List<Row>> and Vec<std::string>":            "<p>Map&lt;Key, List&lt;Row&gt;&gt; and Vec&lt;std::string&gt;</p>",
		"<div>\n<!-- kept -->":                                "<p>&lt;div&gt;<br>&lt;!-- kept --&gt;</p>",
		"[run](javascript:alert(1))":                          "<p>run (<code>javascript:alert(1)</code>)</p>",
		"[run](&#106;avascript:x)":                            "<p>run (<code>&amp;#106;avascript:x</code>)</p>",
		"![a cat](https://example.com/cat.png)":               `<p><a href="https://example.com/cat.png" rel="noreferrer nofollow">a cat</a></p>`,
		"See (https://example.com/a_b_c).":                    `<p>See (<a href="https://example.com/a_b_c" rel="noreferrer nofollow">https://example.com/a_b_c</a>).</p>`,
		"~~旧的。~~新的，改为**「这个」**了":                               "<p><del>旧的。</del>新的，改为<strong>「这个」</strong>了</p>",
		"**https://a.example**。":                              `<p><strong><a href="https://a.example" rel="noreferrer nofollow">https://a.example</a></strong>。</p>`,
		"[https://a.example a@b.example](https://c.example)":  `<p><a href="https://c.example" rel="noreferrer nofollow">https://a.example a@b.example</a></p>`,
		"`https://a.example a@b.example \\|`":                 `<p><code>https://a.example a@b.example \|</code></p>`,
		"|A|\n|-|\n|`a\\|\\|b`|":                              `<div class="table" tabindex="0"><table><thead><tr><th>A</th></tr></thead><tbody><tr><td><code>a||b</code></td></tr></tbody></table></div>`,
		"~~about~ ten~~, ~one~, ~not~~":                       "<p><del>about~ ten</del>, <del>one</del>, ~not~~</p>",
		"<br>\n|A|\n|-|\n|a<br/>b|":                           `<p>&lt;br&gt;</p><div class="table" tabindex="0"><table><thead><tr><th>A</th></tr></thead><tbody><tr><td>a<br>b</td></tr></tbody></table></div>`,
		"<a@b.example> c\\_d@e.example":                       `<p><a href="mailto:a@b.example" rel="noreferrer nofollow">a@b.example</a> c_d@e.example</p>`,
		"mailto:a@b.example":                                  `<p><a href="mailto:a@b.example" rel="noreferrer nofollow">mailto:a@b.example</a></p>`,
		"## Objective":                                        "<h3>Objective</h3>",
		"Above\nA | B\n-|-\n*1* | a\\|b":                      `<p>Above</p><div class="table" tabindex="0"><table><thead><tr><th>A</th><th>B</th></tr></thead><tbody><tr><td><em>1</em></td><td>a|b</td></tr></tbody></table></div>`,
		"|A|\n|-:|\n|a || b|":                                 `<div class="table" tabindex="0"><table><thead><tr><th align="right">A</th></tr></thead><tbody><tr><td align="right">a || b</td></tr></tbody></table></div>`,
		"~~dropped~~ in ~5 or ~6 days":                        "<p><del>dropped</del> in ~5 or ~6 days</p>",
		"<http://localhost:80/a>":                             `<p><a href="http://localhost:80/a" rel="noreferrer nofollow">http://localhost:80/a</a></p>`,
		"http://localhost/é!":                                 `<p><a href="http://localhost/%C3%A9" rel="noreferrer nofollow">http://localhost/é</a>!</p>`,
		"ask a@example.com":                                   `<p>ask <a href="mailto:a@example.com" rel="noreferrer nofollow">a@example.com</a></p>`,
		strings.Repeat("|", 300) + strings.Repeat("\nx", 300): `<pre class="plain">` + strings.Repeat("|", 300) + strings.Repeat("x", 300) + "</pre>",
		"```\n- [ ] code\n```\n- [x] \"real\"\n- not [ ] one": `<pre><code>- [ ] code</code></pre><ul><li><input type="checkbox" aria-label="Criterion 1: &#34;real&#34;" ` +
			`id="criterion-1" data-criterion="1" data-text="&#34;real&#34;" checked> &quot;real&quot;</li><li>not [ ] one</li></ul>`,
		strings.Repeat(">", 101) + "x": `<pre class="plain">` + strings.Repeat("&gt;", 101) + "x</pre>",
	} {
		if got := strings.ReplaceAll(string(markdown(source, true)), "\n", ""); got != want {
			t.Errorf("%q\n got %s\nwant %s", source, got, want)
		}
	}
}

// TestBareLinks marks each link with « and ».
func TestBareLinks(t *testing.T) {
	anchors := regexp.MustCompile(`<a href="([^"]*)"[^>]*>([^<]*)</a>`)
	for _, marked := range []string{
		// As on GitHub.
		"«https://a.example/b», «HTTP://A.EXAMPLE»? «www.a.example/b».", "url:«https://a.example»", "x=«https://a.example/?b=1&c=2»",
		"(«https://a.example/b_(c)»)", "'«https://a.example»' \"«https://a.example»\"", "«https://a.example/Bose–Einstein»;", "«https://a.example/a_b_/c*d*/e»",
		"详见«https://a.example/文档» 和", "请联系«first_last+x@a.example»。", "«a@b.example», «c@d.example».",
		"nothttps://a.example awww.a.example https:// https://. www. ftp:x a@b pkg@1.2.3", "«https://user@a.example/b»",
		// GitHub takes the punctuation into the link.
		"详见«https://a.example/b»。然后", "（«https://a.example»）和「«www.a.example»」，", "链接：«https://a.example/b»，«https://a.example/c»、完",
		"(«https://a.example/b»)。", "“«https://a.example»”", "[«https://a.example/b[0]»] {«https://a.example»}",
	} {
		html := string(markdown(strings.NewReplacer("«", "", "»", "").Replace(marked), false))
		got := anchors.ReplaceAllStringFunc(html, func(anchor string) string {
			parts := anchors.FindStringSubmatch(anchor)
			if address, _ := url.PathUnescape(parts[1]); !slices.Contains([]string{parts[2], "http://" + parts[2], "mailto:" + parts[2]}, address) {
				t.Errorf("%s leads to %s", parts[2], address)
			}
			return "«" + parts[2] + "»"
		})
		if want := "<p>" + strings.NewReplacer("&", "&amp;", `"`, "&quot;").Replace(marked) + "</p>\n"; got != want {
			t.Errorf("\n got %swant %s", got, want)
		}
	}
}

func TestMarkdownWritesOnlyItsOwnTags(t *testing.T) {
	own := regexp.MustCompile(`</?(p|br|hr|h[3-6]|ul|ol|li|em|strong|pre|code|blockquote|a|div|table|thead|tbody|tr|th|td|del)>|<t[hd] align="\w+">|<ol start="\d+">|` +
		`<code class="language-[^"<>]*">|<div class="table" tabindex="0">|<a href="(https?|mailto):[^"<>]*" rel="noreferrer nofollow">|` +
		`<input type="checkbox"( (aria-label|id|data-criterion|data-text)="[^"<>]*")+( checked)?>`)
	pieces := rapid.SampledFrom([]string{
		"<script>", "<img src=x onerror=x>", `"`, "'", "<", ">", "[", "]", "(", ")", "![", "](", "]: ", "javascript:", "https://", "mailto:", "&#34;", "&lt;",
		"\n", "\n\n", " ", "    ", "\t", "`", "```", "*", "_", "\\", "|", "\n-|-\n", "|-|", "\n|-:|\n", "~~", "www.a.b", "a@b.c", "<https://", "- ", "- [ ] ", "1. ", "# ", "> ", "a", "é", "。", "www.", ";", "\x00",
	})
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(pieces, 5, 40).Draw(t, "pieces"), "")
		if html := string(markdown(source, true)); strings.ContainsAny(own.ReplaceAllString(html, ""), "<>") {
			t.Fatalf("%q gave %s", source, html)
		}
	})
}
