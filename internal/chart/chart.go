// Package chart lays out the dashboard's burn-up chart. It is pure, and its
// coordinates are percentages, so that a chart fits any width.
package chart

import (
	"fmt"
	"strings"
	"time"
)

// Point is how many tasks there were at some time.
type Point struct {
	Time            time.Time
	Total, Finished int
}

// BurnUp is two stepped lines and their axes.
type BurnUp struct {
	Total, Finished string // SVG paths
	Across, Up      []Mark
}

// Mark is a label on an axis.
type Mark struct {
	At    float64
	Label string
}

// Draw lays out one point or more, given in order of time.
func Draw(points []Point) (c BurnUp) {
	most := 1
	for _, point := range points {
		most = max(most, point.Total)
	}
	step := roundStep(most)
	top := (most/step + 1) * step
	y := func(n int) float64 { return 100 - 100*float64(n)/float64(top) }
	for n := 0; n <= top; n += step {
		c.Up = append(c.Up, Mark{y(n), fmt.Sprint(n)})
	}
	// The chart runs on past the last point, so that its step shows.
	const lastAt = 96
	start := points[0].Time
	span := max(points[len(points)-1].Time.Sub(start), time.Second)
	layout := "2 Jan 15:04"
	if span > 72*time.Hour {
		layout = "2 Jan 2006"
	}
	for half := range time.Duration(3) {
		c.Across = append(c.Across, Mark{float64(half * lastAt / 2), start.Add(span / 2 * half).Local().Format(layout)})
	}
	steps := func(value func(Point) int) string {
		var path strings.Builder
		fmt.Fprintf(&path, "M0 %.2f", y(value(points[0])))
		for _, point := range points[1:] {
			fmt.Fprintf(&path, "H%.2fV%.2f", lastAt*float64(point.Time.Sub(start))/float64(span), y(value(point)))
		}
		return path.String() + "H100"
	}
	c.Total = steps(func(p Point) int { return p.Total })
	c.Finished = steps(func(p Point) int { return p.Finished })
	return c
}

// roundStep is 1, 2 or 5 times a power of ten, such that at most five reach a number.
func roundStep(most int) int {
	for power := 1; ; power *= 10 {
		for _, step := range []int{power, 2 * power, 5 * power} {
			if most < 5*step {
				return step
			}
		}
	}
}
