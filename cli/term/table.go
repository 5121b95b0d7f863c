package term

import (
	"slices"
	"strings"
)

// Cell is one piece of users' text, and its style.
type Cell struct {
	style Style
	text  string // safe for one line
	width int
}

// Cell gives a text this style.
func (s Style) Cell(text string) Cell {
	if isPrintableASCII(text) {
		return Cell{s, text, len(text)}
	}
	text = SafeLine(text)
	return Cell{s, text, displayWidth(text)}
}

// Table prints rows in columns aligned by display width, leaving out columns
// that are empty. On a terminal the flexible column, which may run on over
// empty cells, and then the last are cut to fit. In a pipe nothing is cut.
func (p *Printer) Table(rows [][]Cell, flexible int) {
	// One long title must not push the columns after it out of sight.
	const gap, widestPadding, narrowest = 2, 72, 24
	var widths []int
	for _, row := range rows {
		for i := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], min(row[i].width, widestPadding))
		}
	}
	if p.width > 0 && flexible < len(widths) {
		room := p.width
		for i, width := range widths {
			if i != flexible && width > 0 {
				room -= min(width, narrowest) + gap
			}
		}
		widths[flexible] = min(widths[flexible], max(room, narrowest))
	}
	starts := make([]int, len(widths)+1)
	for i, width := range widths {
		if starts[i+1] = starts[i]; width > 0 {
			starts[i+1] += width + gap
		}
	}
	var line []byte
	for _, row := range rows {
		line = line[:0]
		column := 0
		for i, c := range row {
			start := starts[i]
			if column > 0 {
				start = max(start, column+gap)
			}
			if p.width > 0 {
				end := p.width
				if next := slices.IndexFunc(row[i+1:], func(c Cell) bool { return c.text != "" }); i == flexible && next >= 0 {
					end = min(end, starts[i+1+next]-gap)
				}
				if end <= start {
					continue
				}
				c = c.style.Cell(Truncate(c.text, end-start))
			}
			if c.text != "" {
				line = append(append(line, strings.Repeat(" ", start-column)...), p.Styled(c.style, c.text)...)
				column = start + c.width
			}
		}
		line = append(line, '\n')
		_, _ = p.Write(line) // Flush reports a failure.
	}
}
