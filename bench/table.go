package main

import (
	"fmt"
	"strings"
)

// Header starts a Markdown table.
func Header(columns ...string) {
	fmt.Println()
	Row(columns...)
	fmt.Println("|" + strings.Repeat("---|", len(columns)))
}

// Row prints one row of a table.
func Row(cells ...string) { fmt.Printf("| %s |\n", strings.Join(cells, " | ")) }

// Seconds writes a time to three digits.
func Seconds(s float64) string {
	if s < 0.9995 {
		return fmt.Sprintf("%.3g ms", 1000*s)
	}
	return fmt.Sprintf("%.3g s", s)
}

// Megabytes writes a size.
func Megabytes(bytes float64) string { return fmt.Sprintf("%.0f MB", bytes/1e6) }

// AtLeast writes a ratio that should reach a target.
func AtLeast(ratio, target float64) string { return judged(ratio, "≥", target, ratio >= target) }

// AtMost writes a ratio that should stay within a target.
func AtMost(ratio, target float64) string { return judged(ratio, "≤", target, ratio <= target) }

// Ratio writes a ratio that has no target.
func Ratio(ratio float64) string {
	if ratio >= 999.5 {
		return fmt.Sprintf("%.0f×", ratio)
	}
	return fmt.Sprintf("%.3g×", ratio)
}

func judged(ratio float64, relation string, target float64, met bool) string {
	if !met {
		return fmt.Sprintf("%s (**misses** %s %g)", Ratio(ratio), relation, target)
	}
	return fmt.Sprintf("%s (%s %g)", Ratio(ratio), relation, target)
}
