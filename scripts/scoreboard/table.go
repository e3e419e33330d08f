package main

import (
	"fmt"
	"strings"
)

// A row is one thing that the tools are scored on. Its text starts a row of the table.
type row string

// A mark says whether a tool got one case right.
type mark struct {
	row   row
	tool  tool
	right bool
	// subject describes the case, and what helm-validate said about it.
	subject string
}

// table counts the right marks, in Markdown. A cell is empty if its tool was not scored on that row.
func table(rows []row, tools []tool, marks []mark) string {
	type cell struct {
		row  row
		tool tool
	}
	total, right := map[cell]int{}, map[cell]int{}
	for _, m := range marks {
		total[cell{m.row, m.tool}]++
		if m.right {
			right[cell{m.row, m.tool}]++
		}
	}
	text := "| |"
	for _, t := range tools {
		text += fmt.Sprintf(" %s |", t)
	}
	text += "\n|" + strings.Repeat("---|", len(tools)+1) + "\n"
	for _, r := range rows {
		text += fmt.Sprintf("| %s, of %d |", r, total[cell{r, ours}])
		for _, t := range tools {
			if total[cell{r, t}] > 0 {
				text += fmt.Sprint(" ", right[cell{r, t}])
			}
			text += " |"
		}
		text += "\n"
	}
	return text
}

// misses lists the cases that helm-validate got wrong, each with the table rows in which it lost a point.
func misses(marks []mark) string {
	var text, previous string
	for _, m := range marks {
		if m.tool != ours || m.right {
			continue
		}
		if m.subject != previous {
			text += "- " + m.subject + "\n"
			previous = m.subject
		}
		text += fmt.Sprintf("  - missed: %s\n", m.row)
	}
	return text
}

// shorten returns the start of a message, on one line.
func shorten(message string) string {
	return fmt.Sprintf("%.240s", strings.Join(strings.Fields(message), " "))
}
