package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// row is one piece of work: how git-tasks does it, and what that is held against.
type row struct {
	name   string
	ours   *call
	others []*call // one for each of the table's rivals; nil where it has no such command
}

// compare times the rows in one interleaved run, and prints them. A rival's
// cell has its time, and how many times slower or faster git-tasks is.
func (b *bench) compare(title string, rivals []string, rows ...row) error {
	var calls []*call
	for _, r := range rows {
		for _, c := range append([]*call{r.ours}, r.others...) {
			if !slices.Contains(calls, c) {
				calls = append(calls, c)
			}
		}
	}
	if err := b.interleave(calls...); err != nil {
		return err
	}
	table := [][]string{append([]string{"Work", "git-tasks", "CPU", "Peak memory"}, rivals...)}
	for _, r := range rows {
		ours := r.ours.median()
		cells := []string{r.name, millis(ours.wall), millis(ours.cpu), megabytes(ours.peak)}
		if r.ours.server != nil {
			cells[2] = "" // A process reports its CPU time only when it ends.
		}
		for _, other := range r.others {
			cells = append(cells, against(ours, other))
		}
		table = append(table, cells)
	}
	b.table(title, table)
	return nil
}

func against(ours sample, other *call) string {
	if other == nil {
		return ""
	}
	theirs := other.median().wall
	if other.slow {
		return fmt.Sprintf("%s (%.0f× ours)", millis(theirs), float64(theirs)/float64(ours.wall))
	}
	return fmt.Sprintf("%s (ours %.2f×)", millis(theirs), float64(ours.wall)/float64(theirs))
}

// table prints rows beneath the first, without the columns that are empty.
func (b *bench) table(title string, rows [][]string) {
	b.print("\n### %s\n\n", title)
	for i, row := range rows {
		var cells []string
		for column, cell := range row {
			if slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "" }) {
				cells = append(cells, cell)
			}
		}
		b.print("| %s |\n", strings.Join(cells, " | "))
		if i == 0 {
			b.print("|%s\n", strings.Repeat("---|", len(cells)))
		}
	}
}

func millis(d time.Duration) string {
	if d < 100*time.Millisecond {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return thousands(int(d.Milliseconds())) + " ms"
}

func megabytes(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f MB", float64(bytes)/1e6)
}

func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}
