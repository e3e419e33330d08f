package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/finding"
)

const (
	// mostLines limits the lines about one object, and mostNames the objects that one line names.
	mostLines = 12
	mostNames = 3
)

// A planEntry is the part of an object's change that has one cause.
type planEntry struct {
	finding.Change
	cause string
	lines []string
}

var (
	actionSigns  = map[finding.Action]string{finding.Create: "+", finding.Update: "~", finding.Delete: "-"}
	actionColors = map[finding.Action]string{finding.Create: green, finding.Update: yellow, finding.Delete: red}
)

// writePlan writes the changes, grouped by cause. It shows up to limit lines about the fields of each object.
func writePlan(w io.Writer, report finding.Report, style Style, limit int) {
	var entries []planEntry
	releases := map[string]bool{}
	for _, c := range report.Changes {
		entries = append(entries, entriesOf(c, style)...)
		releases[c.In] = true
	}
	groups := groupBy(entries, func(e planEntry) string { return e.cause })
	slices.SortStableFunc(groups, func(a, b []planEntry) int { return rankOf(a[0]) - rankOf(b[0]) })
	for _, group := range groups {
		fmt.Fprintln(w, style.paint(bold, Printable(group[0].cause)))
		likeness := func(e planEntry) string { return fmt.Sprintf("%s %q %q", e.Action, e.Effects, e.lines) }
		for _, alike := range groupBy(group, likeness) {
			e := alike[0]
			heading := style.paint(actionColors[e.Action], actionSigns[e.Action]) + " " +
				Printable(subjects(alike, style, len(releases) > 1))
			if len(e.Effects) > 0 {
				heading += "  " + style.paint(bold, "("+Printable(strings.Join(e.Effects, "; "))+")")
			}
			fmt.Fprintln(w, "  "+heading)
			writeLines(w, e.lines, style, limit)
		}
		fmt.Fprintln(w)
	}
	for _, alike := range groupBy(report.Effects, func(e finding.Effect) string { return e.Text }) {
		var same []planEntry
		for _, e := range alike {
			same = append(same, planEntry{Change: finding.Change{Resource: e.Resource, In: e.In}})
		}
		fmt.Fprintln(w, Printable(alike[0].Text+": "+subjects(same, style, len(releases) > 1)))
	}
}

// rankOf puts the edits of files first, and the changes without a known cause last.
func rankOf(e planEntry) int {
	switch {
	case len(e.Causes) == 0:
		return 2
	case e.Causes[0].File == "":
		return 1
	}
	return 0
}

func writeLines(w io.Writer, lines []string, style Style, limit int) {
	if style.Verbose {
		limit = len(lines)
	}
	for _, line := range lines[:min(len(lines), limit)] {
		if line = visible(line); !style.Verbose {
			line = clip(line)
		}
		fmt.Fprintln(w, "      "+line)
	}
	if more := len(lines) - limit; more > 0 && limit > 0 {
		fmt.Fprintf(w, "      and %s; --verbose shows all\n", counted(more, "more line"))
	}
}

// subjects names the objects of some entries and, if wanted, their releases.
func subjects(entries []planEntry, style Style, withReleases bool) string {
	var names, releases []string
	for _, same := range groupBy(entries, func(e planEntry) string { return e.Resource.String() }) {
		names = append(names, same[0].Resource.String())
	}
	for _, same := range groupBy(entries, func(e planEntry) string { return e.In }) {
		releases = append(releases, same[0].In)
	}
	// Every workload that restarts and every object that is deleted is worth its name.
	limit := mostNames
	if style.Verbose || entries[0].Restarts || entries[0].Action == finding.Delete {
		limit = len(entries)
	}
	text := firstFew(names, limit, ", ")
	if withReleases && releases[0] != "" {
		text += " in " + firstFew(releases, limit, ", ")
	}
	return text
}

// entriesOf splits a change by the causes of its fields.
func entriesOf(c finding.Change, style Style) (entries []planEntry) {
	if len(c.Fields) == 0 {
		return []planEntry{{Change: c, cause: causeOf(c.Causes, c.Action)}}
	}
	for _, fields := range groupBy(c.Fields, func(f finding.FieldChange) string { return fmt.Sprint(f.Causes) }) {
		e := planEntry{Change: c, cause: causeOf(fields[0].Causes, c.Action)}
		e.Causes = fields[0].Causes
		var routine []string
		changesPods := false
		for _, f := range fields {
			changesPods = changesPods || strings.HasPrefix(f.Path, "spec.template.")
			if f.Routine == "" || style.Verbose {
				e.lines = append(e.lines, fieldLines(f)...)
			} else if !slices.Contains(routine, f.Routine) {
				routine = append(routine, f.Routine)
			}
		}
		if len(routine) > 0 {
			e.lines = append(e.lines, strings.Join(routine, ", "))
		}
		if c.Restarts && !changesPods {
			e.Restarts, e.Effects = false, nil
		}
		entries = append(entries, e)
	}
	return entries
}

func causeOf(edits []finding.Edit, action finding.Action) string {
	var texts []string
	for _, e := range edits {
		place := e.File
		if e.Line > 0 {
			place += fmt.Sprintf(":%d", e.Line)
		}
		texts = append(texts, strings.TrimSpace(place+"  "+e.Text))
	}
	if len(texts) == 0 && action == finding.Create {
		return "new objects"
	}
	return cmp.Or(strings.Join(texts, "; "), "cause not known")
}

// fieldLines describes the change of one field. Texts of several lines, and lists of scalars, are compared by line.
func fieldLines(f finding.FieldChange) []string {
	name := strings.TrimPrefix(f.Name, "spec.template.spec.")
	before, wasText := asLines(f.Before)
	after, isText := asLines(f.After)
	switch {
	case f.Random:
		return []string{name}
	case f.Before == nil:
		return []string{"+ " + name + ": " + inline(f.After)}
	case f.After == nil:
		return []string{"- " + name + ": " + inline(f.Before)}
	case inline(f.Before) == inline(f.After):
		return []string{name + ": a hidden value changes"}
	case !wasText || !isText:
		return []string{name + ": " + inline(f.Before) + " -> " + inline(f.After)}
	}
	lines := []string{name + ":"}
	for _, hunk := range udiff.Lines(before, after) {
		for line := range strings.Lines(before[hunk.Start:hunk.End]) {
			lines = append(lines, "  - "+strings.TrimSuffix(line, "\n"))
		}
		for line := range strings.Lines(hunk.New) {
			lines = append(lines, "  + "+strings.TrimSuffix(line, "\n"))
		}
	}
	return lines
}

// asLines returns a text that has several lines, or a list with one item on each line.
func asLines(value any) (text string, hasLines bool) {
	items, isList := value.([]any)
	for _, item := range items {
		text += cmp.Or(fieldpath.As[string](item), inline(item)) + "\n"
	}
	if isList {
		return text, true
	}
	text = fieldpath.As[string](value)
	return text, strings.Contains(text, "\n")
}

// inline returns a value as JSON, so that "1" and 1 differ.
func inline(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // a decoded document always encodes
	return strings.TrimSpace(text.String())
}

// planSummary counts the changes.
func planSummary(changes []finding.Change) string {
	counts, restarts := map[finding.Action]int{}, 0
	for _, c := range changes {
		counts[c.Action]++
		if c.Restarts {
			restarts++
		}
	}
	var parts []string
	for _, action := range []finding.Action{finding.Create, finding.Update, finding.Delete} {
		if counts[action] > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", counts[action], action))
		}
	}
	if restarts > 0 {
		parts = append(parts, counted(restarts, "workload")+" to restart")
	}
	return "plan: " + cmp.Or(strings.Join(parts, ", "), "no changes")
}
