package plan

import (
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/template/stub"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/finding"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

const (
	// mostEditsInVersion is the largest number of edits in a new version of a chart that are told apart.
	mostEditsInVersion = 6
	// mostTrials limits the edits that are undone one at a time. If there are more, whole files are undone.
	mostTrials = 32
)

// These causes are not in any file.
var (
	randomCause = &edit{Edit: finding.Edit{Text: "generated anew by each render"}}
	driftCause  = &edit{Edit: finding.Edit{Text: "changed in the cluster, and now set back"}}
)

// findCauses records the edits behind each change. It records none where it cannot tell.
func (c Case) findCauses(changes []*change) {
	var rendered []*change
	for _, ch := range changes {
		ch.blameDrift()
		c.blameLines(ch)
		if documentOf(ch.Transition).Template != "" {
			rendered = append(rendered, ch)
		}
	}
	isInstalled := func(t operation.Transition) bool { return t.Before != nil }
	if c.Now.Release == nil || len(rendered) == 0 || !slices.ContainsFunc(c.Transitions, isInstalled) {
		return
	}
	own := index(c.Now.Documents)
	if anyTemplate(c.Now.Release, mayBeRandom) {
		if again := undo(c.Now.Release); again != nil {
			blame(randomCause, rendered, again, own)
		}
	}
	if c.Earlier.Release != nil {
		c.blameEdits(rendered, own)
	}
}

// blameDrift finds the fields that differ in the cluster, although both manifests agree on them.
func (ch *change) blameDrift() {
	if ch.Before == nil || ch.Live == nil || ch.Result == nil {
		return
	}
	edited, drifted := compare(ch.Before.Object(), ch.After.Object()), compare(ch.Live, ch.Before.Object())
	drifted = slices.DeleteFunc(drifted, func(f field) bool { return f.After == nil }) // the server's defaults
	for i, f := range ch.fields {
		if !f.overlaps(edited) && f.overlaps(drifted) {
			ch.fields[i].causes = []*edit{driftCause}
		}
	}
}

// blameLines uses the source map of documents that no template printed.
func (c Case) blameLines(ch *change) {
	kind := fieldpath.New("kind")
	find := func(path, earlierPath fieldpath.Path) []*edit {
		if e := editedLine(ch.After, path, c.Earlier); e != nil {
			return []*edit{e}
		} else if e := editedLine(ch.Before, earlierPath, c.Now); e != nil && c.Earlier.ReadFile != nil {
			e.Text = "(removed)"
			return []*edit{e}
		}
		return nil
	}
	if ch.action != finding.Update && c.Earlier.ReadFile != nil {
		name := fieldpath.New("metadata", "name")
		if ch.causes = find(name, name); ch.causes == nil {
			ch.causes = find(kind, kind)
		}
	}
	for i, f := range ch.fields {
		if f.causes == nil {
			ch.fields[i].causes = find(f.Path, f.earlierPath)
		}
	}
}

// editedLine returns the line that a field was written on, unless the other revision is known to have that line too.
func editedLine(d *renderer.Document, path fieldpath.Path, other Revision) *edit {
	if d == nil || d.Rendered() {
		return nil
	}
	entry := d.Find(path)
	span := entry.Value
	if span.End == 0 {
		span = entry.Key
	}
	origin := d.Origin(span).Written()
	if len(entry.Path) < len(path) || origin.File == nil || origin.File.Path == "" {
		return nil
	} else if other.ReadFile == nil {
		if d.Source() == nil || d.Source().IsDerived() {
			return nil
		}
		return editAt(origin.Place)
	}
	start, end := origin.Line().Start, origin.Line().End+1
	if origin.File == d.Source() { // a block of text may be edited below its first line
		end = max(end, d.Offset+span.End)
	}
	for _, hunk := range udiff.Lines(origin.File.Text, other.ReadFile(origin.File.Path)) {
		if hunk.Start < end && start < hunk.End {
			return editAt(origin.File.Range(max(start, hunk.Start), end))
		}
	}
	return nil
}

// blameEdits undoes each edit in a trial render, and blames it for the changes that this affects.
func (c Case) blameEdits(changes []*change, own objects) {
	earlier, now := c.Earlier.Release, c.Now.Release
	versions, files := c.chartEdits()
	edits := slices.Concat(valueEdits(earlier, now), templateEdits(earlier, now))
	userEdits := slices.DeleteFunc(slices.Clone(edits), func(e *edit) bool {
		return e.chart != nil && versionOf(e.chart.Path, versions) != nil
	})
	if len(edits)-len(userEdits) > mostEditsInVersion {
		edits = userEdits
	}
	if len(edits) > mostTrials {
		edits = byFile(edits)
	}
	if len(edits) > mostTrials {
		return
	}
	try := func(edits []*edit) (failed []*edit) {
		for i, trial := range parallel.Map(edits, func(e *edit) objects { return undo(now, e) }) {
			if trial == nil {
				failed = append(failed, edits[i])
			} else {
				blame(edits[i], changes, trial, own)
			}
		}
		return failed
	}
	if len(edits) == 1 && len(versions)+len(files) == 0 && c.Earlier.Documents != nil {
		blame(edits[0], changes, index(c.Earlier.Documents), own) // undoing the only edit gives the earlier release
		return
	}
	if failed := try(edits); len(failed) > 1 {
		try(byFile(failed)) // an if and its end can only be undone together
	}
	if len(versions)+len(files) == 0 {
		return
	}
	rest := own
	if len(edits) > 0 {
		rest = undo(now, edits...)
	}
	if rest != nil {
		blameRest(changes, rest, versions, files)
	}
}

// blameRest explains the changes that remain when all other edits are undone.
func blameRest(changes []*change, rest objects, versions, files []*edit) {
	for _, ch := range changes {
		cause := versionOf(documentOf(ch.Transition).Template, versions)
		if all := slices.Concat(versions, files); cause == nil && len(all) == 1 {
			cause = all[0]
		}
		installed := objects{}
		if ch.Before != nil {
			installed[keyOf(documentOf(ch.Transition))] = ch.Before
		}
		if cause != nil {
			blame(cause, []*change{ch}, installed, rest)
		}
	}
}

// objects are the documents of one render.
type objects map[renderer.Head]*renderer.Document

func keyOf(d *renderer.Document) renderer.Head {
	head := d.Head()
	head.APIVersion = ""
	return head
}

func index(documents []*renderer.Document) objects {
	all := objects{}
	for _, d := range documents {
		all[keyOf(d)] = d
	}
	return all
}

// blame adds a cause to those parts of the changes in which two renders differ.
func blame(cause *edit, changes []*change, without, with objects) {
	for _, ch := range changes {
		key := keyOf(documentOf(ch.Transition))
		a, b := without[key], with[key]
		if ch.action != finding.Update && (a == nil) != (b == nil) && !slices.Contains(ch.causes, randomCause) {
			ch.causes = append(ch.causes, cause)
		}
		if ch.action != finding.Update || a == nil || b == nil || a.Text == b.Text {
			continue
		}
		differences := compare(a.Object(), b.Object())
		for i := range ch.fields {
			if f := &ch.fields[i]; !f.isRandom && f.overlaps(differences) {
				f.causes = append(f.causes, cause)
				f.isRandom = cause == randomCause
			}
		}
	}
}

// undo renders a release without some edits. It returns nil if that fails.
func undo(r *renderer.Release, edits ...*edit) objects {
	var err error
	for _, e := range edits {
		if !e.isSwitch {
			continue
		}
		// Only a new release turns a subchart on or off.
		if r, err = rerender.With(r, e.values[0].Path, e.values[0].Before); err != nil {
			return nil
		}
	}
	var values any = r.Values()
	sources, hunks := r.Sources(nil), map[string][]udiff.Edit{}
	for _, e := range edits {
		for _, c := range e.values {
			if values = c.Path.With(values, c.Before); c.Before == nil {
				values = c.Path.Without(values)
			}
		}
		if e.template != "" {
			hunks[e.template] = append(hunks[e.template], e.hunks...)
		}
	}
	for name, undoing := range hunks {
		if sources[name], err = udiff.Apply(sources[name], undoing); err != nil {
			return nil
		}
	}
	for name, text := range sources {
		sources[name] = stub.Insert(text)
	}
	documents, err := r.RenderSources(sources, values.(map[string]any), stub.Answer)
	if err != nil || slices.ContainsFunc(documents, (*renderer.Document).Broken) {
		return nil
	}
	return index(slices.Concat(r.CRDs(), documents))
}
