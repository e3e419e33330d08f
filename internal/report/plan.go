package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/finding"
)

const (
	// mostLines limits the lines about one object, and mostNames the objects or releases that one line names.
	mostLines = 24
	mostNames = 3
	// mostHeadings is the largest number of edited lines in one file that each get a heading.
	mostHeadings = 3
)

var (
	actionSigns  = map[finding.Action]string{finding.Create: "+", finding.Update: "~", finding.Delete: "-"}
	actionColors = map[finding.Action]string{finding.Create: green, finding.Update: yellow, finding.Delete: red}
)

// A planWriter writes the changes of a report, grouped by cause.
type planWriter struct {
	io.Writer
	Style
	// limit is the largest number of lines about the fields of one object.
	limit int
	// hasReleases is set if the changes belong to several releases, which then have to be named.
	hasReleases bool
	// namespaces lists the namespaces in which a release has an object of one kind and name.
	namespaces map[object][]string
	// editedLines lists, by file, the line numbers of the edits that cause a change and have no description.
	editedLines map[string][]int
}

// An object names a resource of one release, without its namespace.
type object struct{ kind, name, release string }

func objectOf(c finding.Change) object { return object{c.Resource.Kind, c.Resource.Name, c.In} }

// A planEntry is the part of an object's change that has one cause.
type planEntry struct {
	finding.Change
	cause string
	// lines describe the changed fields. Routine changes get no lines, only a short name in routine, such as "version
	// labels".
	lines, routine []string
}

// writePlan writes the changes and the other effects. It shows up to limit lines about the fields of each object.
func writePlan(w io.Writer, report finding.Report, style Style, limit int) {
	p := planWriter{w, style, limit, false, map[object][]string{}, map[string][]int{}}
	for _, c := range report.Changes {
		p.hasReleases = p.hasReleases || c.In != report.Changes[0].In
		p.namespaces[objectOf(c)] = withItem(p.namespaces[objectOf(c)], c.Resource.Namespace)
		for _, e := range c.Causes {
			if e.Text == "" && e.Line > 0 {
				p.editedLines[e.File] = withItem(p.editedLines[e.File], e.Line)
			}
		}
	}
	var entries []planEntry
	for _, c := range report.Changes {
		entries = append(entries, p.entriesOf(c)...)
	}
	slices.SortStableFunc(entries, compareCauses)
	for _, group := range groupBy(entries, func(e planEntry) string { return e.cause }) {
		fmt.Fprintln(w, p.paint(bold, Printable(group[0].cause)))
		for _, alike := range groupBy(group, planEntry.likeness) {
			p.writeAlike(alike)
		}
		fmt.Fprintln(w)
	}
	p.writeEffects(report.Effects)
}

// withItem adds an item to a sorted list, unless the list has it.
func withItem[T cmp.Ordered](items []T, item T) []T {
	if i, found := slices.BinarySearch(items, item); !found {
		return slices.Insert(items, i, item)
	}
	return items
}

// compareCauses sorts entries by the file and the line of their cause. Causes without a file follow, and unknown
// causes are last.
func compareCauses(a, b planEntry) int {
	if len(a.Causes) == 0 || len(b.Causes) == 0 {
		return len(b.Causes) - len(a.Causes)
	}
	x, y := a.Causes[0], b.Causes[0]
	if x.File == "" || y.File == "" {
		return len(y.File) - len(x.File)
	}
	return cmp.Or(strings.Compare(x.File, y.File), x.Line-y.Line)
}

// likeness returns a text that is equal for entries that can be shown as one.
func (e planEntry) likeness() string {
	return fmt.Sprintf("%s %t %q %q %q", e.Action, e.Restarts, e.Effects, e.lines, e.routine)
}

// entriesOf splits a change by the causes of its fields.
func (p planWriter) entriesOf(c finding.Change) (entries []planEntry) {
	if len(c.Fields) == 0 {
		return []planEntry{{Change: c, cause: p.heading(c.Causes, c.Action)}}
	}
	causeOf := func(f finding.FieldChange) string { return p.heading(f.Causes, c.Action) }
	var all []finding.FieldChange
	for _, f := range c.Fields {
		if f.Routine == "" || len(f.Causes) < 2 {
			all = append(all, f)
			continue
		}
		for _, cause := range f.Causes { // a checksum is shown under each edit that changes it
			f.Causes = []finding.Edit{cause}
			all = append(all, f)
		}
	}
	for _, fields := range groupBy(all, causeOf) {
		e := planEntry{Change: c, cause: causeOf(fields[0])}
		e.Causes, e.Restarts = fields[0].Causes, false
		for _, f := range fields {
			e.Restarts = e.Restarts || c.Restarts && strings.HasPrefix(f.Path, "spec.template.")
			if f.Routine == "" || p.Verbose {
				e.lines = append(e.lines, fieldLines(f, p.Verbose)...)
			} else if !slices.Contains(e.routine, f.Routine) {
				e.routine = append(e.routine, f.Routine)
			}
		}
		entries = append(entries, e)
	}
	return entries
}

// heading describes the causes of a change. If a file has many edited lines, they all share one heading.
func (p planWriter) heading(causes []finding.Edit, action finding.Action) string {
	var texts []string
	for _, e := range causes {
		place := e.File
		if lines := p.editedLines[e.File]; e.Text == "" && len(lines) > mostHeadings && !p.Verbose {
			place += fmt.Sprintf(":%d-%d", lines[0], lines[len(lines)-1])
		} else if e.Line > 0 {
			place += ":" + strconv.Itoa(e.Line)
		}
		texts = append(texts, strings.TrimSpace(place+"  "+e.Text))
	}
	if len(texts) == 0 && action == finding.Create {
		return "new objects"
	}
	return cmp.Or(strings.Join(slices.Compact(texts), "; "), "cause not known")
}

// writeAlike writes a group of entries that differ only in their objects. Each object that is created or deleted gets
// its own line.
func (p planWriter) writeAlike(alike []planEntry) {
	e := alike[0]
	sign := "  " + p.paint(actionColors[e.Action], actionSigns[e.Action]) + " "
	if e.Action != finding.Update {
		var lines []string
		for _, same := range groupBy(alike, p.nameOf) {
			lines = append(lines, sign+p.subjects(same)+p.remarks(same))
		}
		if e.Action == finding.Create && !p.Verbose {
			lines = shortened(lines, max(p.limit, mostNames), "  ")
		}
		fmt.Fprintln(p, strings.Join(lines, "\n"))
		return
	}
	fmt.Fprintln(p, sign+p.subjects(alike)+p.remarks(alike))
	lines := e.lines
	if len(lines) > 0 && len(e.routine) > 0 {
		lines = append(lines, strings.Join(e.routine, ", "))
	}
	if p.limit == 0 {
		return
	} else if !p.Verbose {
		lines = shortened(lines, p.limit, "")
	}
	for _, line := range lines {
		if line = visible(line); !p.Verbose {
			line = clip(line)
		}
		fmt.Fprintln(p, "      "+line)
	}
}

// shortened returns up to limit lines, and then an indented line that counts the others.
func shortened(lines []string, limit int, indent string) []string {
	if more := len(lines) - limit; more > 1 {
		return append(lines[:limit:limit], fmt.Sprintf("%sand %d more lines; --verbose shows all", indent, more))
	}
	return lines
}

// remarks returns the consequences of a group of entries, such as restarted pods, in parentheses. It returns "" if
// there are none.
func (p planWriter) remarks(alike []planEntry) string {
	var texts []string
	e, pods := alike[0], 0
	if len(e.lines) == 0 && len(e.routine) > 0 {
		texts = append(texts, "only "+strings.Join(e.routine, " and "))
	}
	for _, each := range alike {
		pods += each.Pods
	}
	if e.Restarts && slices.ContainsFunc(alike, func(each planEntry) bool { return each.Pods == 0 }) {
		texts = append(texts, p.paint(bold, "restarts pods"))
	} else if e.Restarts {
		texts = append(texts, p.paint(bold, "restarts "+counted(pods, "pod")))
	}
	for _, effect := range e.Effects {
		texts = append(texts, p.paint(bold, Printable(effect)))
	}
	if texts == nil {
		return ""
	}
	return "  (" + strings.Join(texts, "; ") + ")"
}

// nameOf returns the kind and the name of an entry's object, with its namespace if the name alone is ambiguous.
func (p planWriter) nameOf(e planEntry) string {
	if len(p.namespaces[objectOf(e.Change)]) > 1 && e.Resource.Namespace != "" {
		e.Resource.Name = e.Resource.Namespace + "/" + e.Resource.Name
	}
	return e.Resource.String()
}

// subjects names the objects of some entries. If the plan covers several releases, it also names their releases.
func (p planWriter) subjects(entries []planEntry) string {
	var names, releases []string
	for _, e := range entries {
		names, releases = withItem(names, p.nameOf(e)), withItem(releases, e.In)
	}
	e, limit := entries[0], mostNames
	if p.Verbose || e.Restarts || e.Action == finding.Delete { // name every object
		limit = len(entries)
	}
	text := firstFew(names, limit, ", ")
	if len(names) > limit && len(e.lines) == 0 && len(e.routine) > 0 {
		text = counted(len(names), "object")
	}
	releases = slices.DeleteFunc(releases, func(name string) bool { return name == "" })
	if p.hasReleases && len(releases) > 0 {
		text += " in " + firstFew(releases, limit, ", ")
	}
	return Printable(text)
}

// writeEffects writes the hooks that run, and the objects that are left behind.
func (p planWriter) writeEffects(effects []finding.Effect) {
	if len(effects) == 0 {
		return
	}
	fmt.Fprintln(p, p.paint(bold, "other effects"))
	likeness := func(e finding.Effect) string {
		if e.Resource.Kind == "Job" || e.Resource.Kind == "Pod" { // name each hook that runs a pod
			return e.Text + e.Resource.String()
		}
		return e.Text
	}
	for _, same := range groupBy(effects, likeness) {
		var entries []planEntry
		for _, e := range same {
			entries = append(entries, planEntry{Change: finding.Change{Resource: e.Resource, In: e.In}})
		}
		fmt.Fprintf(p, "  ! %s  (%s)\n", p.subjects(entries), same[0].Text)
	}
	fmt.Fprintln(p)
}

// planSummary counts the changes, and says if the plan is incomplete.
func planSummary(report finding.Report) string {
	counts, restarts := map[finding.Action]int{}, 0
	for _, c := range report.Changes {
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
	text := "plan: " + cmp.Or(strings.Join(parts, ", "), "no changes")
	if report.Unplanned > 0 {
		text += "; incomplete, because " + counted(report.Unplanned, "release") + " could not be fully rendered"
	}
	return text
}
