// Package sheet reads CSV as spreadsheets and issue trackers save it.
package sheet

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Table is a header and the rows beneath it. Every row is as wide as the header.
type Table struct {
	Header []string
	Rows   []Row
	Above  []Row // such as a title
}

// Row is a row that is not blank.
type Row struct {
	Line  int
	Cells []string
}

// headerWithin is how many rows are searched for the header.
const headerWithin = 20

// Header is the row that names the columns.
type Header struct {
	Row
	separator rune
}

// FindHeader gives the row near the top, and with it the separator, that scores
// highest. If none scores, it gives the widest.
func FindHeader(text string, score func(cells []string) int) (best Header) {
	highest := -1
	for _, separator := range ",;\t|" {
		rows, _ := readRows(text, separator, true, headerWithin) // what it read before an error is enough
		for _, row := range rows {
			points := score(row.Cells)
			if points > highest || highest == 0 && points == 0 && len(row.Cells) > len(best.Cells) {
				best, highest = Header{row, separator}, points
			}
		}
	}
	return best
}

// Read gives the table under a header.
func Read(text string, header Header) (Table, error) {
	rows, err := readRows(text, header.separator, false, math.MaxInt)
	if errors.Is(err, csv.ErrBareQuote) {
		// People type 5" unquoted. This is not the first choice, since it lets an open quote swallow rows.
		rows, err = readRows(text, header.separator, true, math.MaxInt)
	}
	if at, ok := errors.AsType[*csv.ParseError](err); ok {
		return Table{}, fmt.Errorf("line %d has a quoted cell that does not end properly: write a quote inside a cell twice", at.StartLine)
	} else if err != nil {
		return Table{}, err
	}
	// Short rows are filled up, so a wide header over many of them would take far more memory than the file.
	const maxMissing = 5_000_000
	table, width, missing := Table{Header: header.Cells}, len(header.Cells), 0
	for _, row := range rows {
		switch {
		case row.Line < header.Line && !strings.HasPrefix(row.Cells[0], "sep="):
			table.Above = append(table.Above, row)
		case row.Line <= header.Line || slices.Equal(row.Cells, header.Cells): // joined exports repeat the header
		case len(row.Cells) > width && !isBlank(row.Cells[width:]):
			return Table{}, fmt.Errorf("line %d has %d cells, and the header has %d: put quotes around a cell that holds %q",
				row.Line, len(row.Cells), width, header.separator)
		default:
			if missing += max(0, width-len(row.Cells)); missing > maxMissing {
				return Table{}, fmt.Errorf("the header has %d cells, and up to line %d the rows lack over %d million of them: remove the empty columns", width, row.Line, maxMissing/1_000_000)
			}
			row.Cells = append(row.Cells, make([]string, max(0, width-len(row.Cells)))...)[:width]
			table.Rows = append(table.Rows, row)
		}
	}
	return table, nil
}

func readRows(text string, separator rune, lazyQuotes bool, most int) (rows []Row, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, lazyQuotes, separator != '\t'
	for len(rows) < most {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, err
		}
		for i, cell := range cells {
			cells[i] = unguard(strings.TrimSpace(cell))
		}
		if line, _ := reader.FieldPos(0); !isBlank(cells) {
			rows = append(rows, Row{line, cells})
		}
	}
	return rows, nil
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" })
}

// Guard puts an apostrophe before a cell that a spreadsheet would run as a formula.
func Guard(cell string) string {
	if needsGuard(cell) {
		return "'" + cell
	}
	return cell
}

func unguard(cell string) string {
	if rest, found := strings.CutPrefix(cell, "'"); found && needsGuard(rest) {
		return rest
	}
	return cell
}

func needsGuard(cell string) bool {
	cell = strings.TrimLeft(cell, "'") // so that an apostrophe of the text's own survives a round trip
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(cell, func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsGraphic(r)
	}))
	return strings.ContainsRune("=+-@＝＋－＠", first) || strings.IndexAny(cell, "\t\r") == 0
}
