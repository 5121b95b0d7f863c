package mcp

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/news"
)

// replyBytes bounds a reply to about 10,000 tokens, where hosts begin to warn.
// JSON full of IDs takes about three bytes a token.
const replyBytes = 30_000

// result is a reply, and how a caller gets whatever part of it does not fit.
type result struct {
	reply any
	news  []news.Item // goes into the reply's envelope
	// page is the dotted path of the list or text that a cursor continues, if there is one.
	page string
	// cursorAfter gives the cursor that follows the first n items of the page. If it is nil,
	// the reply holds every item or byte, and cursor says how many of them to skip.
	cursorAfter func(n int) string
	cursor      string
	// rest says where to find anything else that was cut.
	rest string
	// cutFirst, if set, is the paths of the texts to cut. The others are cut only if that is not enough.
	cutFirst []string
}

// encode gives the reply as JSON of at most replyBytes. A larger one has all
// its texts and lists cut to one size, the largest at which the whole fits, so
// that short fields stay whole however long another is.
func (r result) encode() ([]byte, error) {
	text, err := encode(r.reply)
	if err == nil && len(r.news) > 0 {
		var items []byte
		items, err = encode(r.news)
		text = slices.Concat(bytes.TrimSuffix(text, []byte("}")), []byte(`,"news":`), items, []byte("}"))
	}
	if err != nil || r.page == "" && len(text) <= replyBytes {
		return text, err
	}
	var whole map[string]any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&whole); err != nil {
		return nil, err
	}
	if len(text) <= replyBytes && r.cursor == "" && whole["next_cursor"] == nil {
		return text, nil
	}
	if r.page != "" && r.cursorAfter == nil {
		from, err := skip(whole, r.page, r.cursor)
		if err != nil {
			return nil, err
		}
		r.cursorAfter = func(n int) string { return strconv.Itoa(from + n) }
	}
	if full, err := encode(r.cutTo(whole, replyBytes-1)); err != nil || len(full) <= replyBytes { // Most pages fit as they are.
		return full, err
	}
	const shortest = 200 // keeps IDs, commits and cursors whole
	if size(r.cutTo(whole, shortest)) > replyBytes {
		r.cutFirst = nil
	}
	tooLarge := sort.Search(replyBytes-shortest, func(n int) bool { return size(r.cutTo(whole, shortest+n)) > replyBytes })
	return encode(r.cutTo(whole, shortest+max(0, tooLarge-1)))
}

// skip drops the part of a page that comes before a cursor, and says how much that was.
func skip(reply map[string]any, page, cursor string) (int, error) {
	holder := reply
	if outer, inner, nested := strings.Cut(page, "."); nested {
		holder, _ = reply[outer].(map[string]any)
		page = inner
	}
	items, isList := holder[page].([]any)
	text, isText := holder[page].(string)
	switch from, err := strconv.Atoi("0" + cursor); {
	case err != nil || from > len(items)+len(text):
		return 0, fault.New(fault.Invalid, "the cursor %q does not belong to this call", cursor).On("cursor").Remedy("Start again without a cursor.")
	case isText:
		holder[page] = text[from:]
		return from, nil
	case isList:
		holder[page] = items[from:]
		return from, nil
	}
	return 0, nil
}

// cutTo gives a copy of a reply in which no text or list takes much more than some bytes.
func (r result) cutTo(whole map[string]any, most int) map[string]any {
	c := cutter{most: most, page: r.page, only: r.cutFirst}
	reply := c.object(whole, "")
	note := func(list, line string) {
		lines, _ := reply[list].([]any)
		reply[list] = append(lines, line)
	}
	if c.pageEnd > 0 {
		reply["next_cursor"] = r.cursorAfter(c.pageEnd)
	}
	if reply["next_cursor"] != nil {
		note("next_steps", "There is more: call again with the same arguments and next_cursor as cursor.")
	}
	if c.lost {
		note("warnings", "this reply was too large, so texts that end in … and lists with a more_ count are cut short; what is stored is whole")
		if steps, _ := reply["next_steps"].([]any); r.rest != "" && !slices.Contains(steps, any(r.rest)) {
			note("next_steps", r.rest)
		}
	}
	return reply
}

// cutter copies decoded JSON, and notes what it leaves out.
type cutter struct {
	most int
	page string
	only []string // if set, no other text is cut, and no list

	pageEnd int  // how much of the page was kept, if not all of it
	lost    bool // something was cut that no cursor leads to
}

func (c *cutter) value(value any, path string) any {
	switch value := value.(type) {
	case map[string]any:
		return c.object(value, path+".")
	case string:
		if len(value) <= c.most || c.only != nil && !slices.Contains(c.only, path) {
			return value
		}
		end := c.most
		for !utf8.RuneStart(value[end]) {
			end--
		}
		if path == c.page {
			c.pageEnd = end
			return value[:end]
		}
		c.lost = true
		return value[:end] + "…"
	}
	return value
}

func (c *cutter) object(whole map[string]any, prefix string) map[string]any {
	object := make(map[string]any, len(whole))
	for _, name := range slices.Sorted(maps.Keys(whole)) {
		items, isList := whole[name].([]any)
		if !isList {
			if object[name] == nil { // unless it is a count that was raised below
				object[name] = c.value(whole[name], prefix+name)
			}
			continue
		}
		kept := c.list(items, prefix+name, name == "progress" || name == "comments")
		object[name] = kept
		if len(kept) < len(items) && prefix+name == c.page {
			c.pageEnd = len(kept)
		} else if len(kept) < len(items) {
			counted, _ := whole["more_"+name].(json.Number)
			already, _ := counted.Int64()
			object["more_"+name], c.lost = int(already)+len(items)-len(kept), true
		}
	}
	return object
}

// list keeps the first items that fit, or the latest of a log. One is always kept.
func (c *cutter) list(items []any, path string, latest bool) []any {
	kept, room := []any{}, c.most
	for i := range items {
		if latest {
			i = len(items) - 1 - i
		}
		before := *c
		item := c.value(items[i], path+"[]")
		if room -= size(item) + 1; room < 0 && len(kept) > 0 && c.only == nil {
			*c = before
			break
		}
		kept = append(kept, item)
	}
	if latest {
		slices.Reverse(kept)
	}
	return kept
}

func size(value any) int {
	text, _ := encode(value) // what cannot be encoded fails when it is sent
	return len(text)
}

func encode(value any) ([]byte, error) {
	text, err := engine.EncodeJSON(value, "")
	return bytes.TrimSpace(text), err
}
