package plan

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

const (
	// mostTrials limits the trial renders that look for the causes in one release.
	mostTrials = 48
	// mostInseparable limits how many edits are named as a joint cause when none of them can be undone alone.
	mostInseparable = 4
	// shortestDistinctive is the length from which two equal values are unlikely to be a coincidence.
	shortestDistinctive = 3
)

var driftCause = &edit{Edit: finding.Edit{Text: "changed in the cluster, and now set back"}}

// findCauses records the edits behind each change. If it cannot tell, the change gets no cause. It tries the cheap
// methods first. For the remaining changes it uses trial renders, which render the chart again with some edits undone.
func (c Case) findCauses(changes []*change) {
	files := newFileComparison(c)
	var rendered []*change
	var installed []*renderer.Document
	for _, ch := range changes {
		ch.blameDrift()
		files.blameLines(ch)
		ch.markExplained()
		if documentOf(ch.Transition).Template != "" {
			rendered = append(rendered, ch)
		}
		if ch.Before != nil {
			installed = append(installed, ch.Before)
		}
	}
	files.blameBuild(changes)
	if c.Now.Release == nil || len(installed) == 0 {
		return
	}
	s, own := search{chart: newChart(c.Now.Release)}, index(c.Now.Documents)
	var edits []*edit
	if c.Earlier.Release != nil {
		edits, s.irreversible = c.edits(files)
	}
	blameReplacements(rendered, slices.Concat(edits, s.irreversible))
	s.blameVarying(rendered, own)
	// The installed objects were rendered as an install, so an object may be created or deleted only because
	// .Release.IsUpgrade is now true.
	mayNeedNoEdit := func(ch *change) bool {
		return ch.action != finding.Update && testsInstallOrUpgrade(s.texts[documentOf(ch.Transition).Template])
	}
	if len(s.irreversible) > 0 || !c.isFullyKnown() || slices.ContainsFunc(rendered, mayNeedNoEdit) {
		edits = append(edits, remainder)
	}
	if len(edits) > 0 {
		s.bisect(rendered, nil, edits, own, index(installed))
	}
}

// isFullyKnown reports whether the installed objects are the output of Earlier.Release, with the same name, namespace,
// Kubernetes version and APIs as the new release.
func (c Case) isFullyKnown() bool {
	if c.Earlier.Documents == nil {
		return false
	}
	a, b := c.Earlier.Release.Options, c.Now.Release.Options
	return a.Name == b.Name && a.Namespace == b.Namespace && a.KubeVersion == b.KubeVersion &&
		slices.Equal(a.APIVersions, b.APIVersions)
}

// blameDrift finds the fields that differ in the cluster, although both manifests agree on them.
func (ch *change) blameDrift() {
	if len(ch.fields) == 0 || ch.Before == nil || ch.Live == nil || ch.Result == nil {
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

// blameReplacements finds the fields in which an edit's old value is simply replaced by its new value, as happens
// with an image tag. If another edit could have supplied the new value too, the field is left for trial renders.
func blameReplacements(changes []*change, edits []*edit) {
	for _, e := range edits {
		for old, value := range e.replacements {
			if min(len(old), len(value)) < shortestDistinctive {
				continue
			}
			isRival := func(other *edit) bool { return other != e && strings.Contains(other.newText, value) }
			hasRival := slices.ContainsFunc(edits, isRival)
			for _, ch := range changes {
				for i, f := range ch.fields {
					before, after := fieldpath.String(f.Before), fieldpath.String(f.After)
					if f.isFinal || before == after || strings.ReplaceAll(before, old, value) != after {
						continue
					}
					ch.fields[i].isFromEdit = true
					if !hasRival {
						ch.fields[i].explanation = explanation{[]*edit{e}, true}
					}
				}
			}
		}
	}
}

// A search finds causes by undoing edits in trial renders.
type search struct {
	*chart
	// irreversible holds the edits that a trial render cannot undo, such as a new version of a chart.
	irreversible []*edit
	trials       int
}

// remainder represents all the differences between the revisions that cannot be undone, known or not. It is always
// the last of the edits.
var remainder = &edit{}

// bisect finds which of some edits cause the differences between two renders, with and without them. The edits in
// undone are absent from both renders.
func (s *search) bisect(changes []*change, undone, edits []*edit, with, without objects) {
	changes = slices.DeleteFunc(slices.Clone(changes), func(ch *change) bool {
		return len(ch.affected(with, without)) == 0
	})
	if len(changes) == 0 {
		return
	}
	for _, part := range partsOf(edits) {
		if s.trials++; s.trials > mostTrials {
			break
		}
		more := slices.Concat(undone, part)
		if between := s.undo(templatesOf(changes), more...); between != nil {
			others := slices.DeleteFunc(slices.Clone(edits), func(e *edit) bool { return slices.Contains(part, e) })
			s.bisect(changes, undone, part, with, between)
			s.bisect(changes, more, others, between, without)
			return
		}
	}
	for _, ch := range changes {
		ch.blame(with, without, s.causesAmong(edits, ch)...)
	}
}

// partsOf returns the ways to split edits: the first half, and then each single edit, in case the half cannot be
// undone alone. An if and its end, for example, can only be undone together.
func partsOf(edits []*edit) (parts [][]*edit) {
	if len(edits) > 3 {
		parts = append(parts, edits[:len(edits)/2])
	}
	for _, e := range edits {
		if len(edits) > 1 && e != remainder {
			parts = append(parts, []*edit{e})
		}
	}
	return parts
}

// causesAmong returns the causes to report for a change, given edits that bisect does not split any further: the edits
// themselves, only their common file, or nil.
func (s *search) causesAmong(edits []*edit, ch *change) []*edit {
	inOtherFile := func(e *edit) bool { return e.File != edits[0].File }
	switch {
	case edits[0] == remainder:
		return s.irreversibleCause(documentOf(ch.Transition).Template)
	case slices.Contains(edits, remainder):
		return nil
	case len(edits) == 1, len(edits) <= mostInseparable && s.trials <= mostTrials:
		return edits
	case edits[0].File != "" && !slices.ContainsFunc(edits, inOtherFile):
		return []*edit{{Edit: finding.Edit{File: edits[0].File}}}
	}
	return nil
}

// irreversibleCause returns the edit in s.irreversible that explains a change in a template's output, or nil if no
// single edit does.
func (s *search) irreversibleCause(template string) []*edit {
	if whole := wholeChartOf(template, s.irreversible); whole != nil {
		return []*edit{whole}
	}
	candidates := slices.DeleteFunc(slices.Clone(s.irreversible), func(e *edit) bool {
		if isDataFile(e.file) && !e.isWholeChart {
			return !s.mayRun(template, containing(".Files"))
		}
		return strings.HasPrefix(e.file, "crds/") && template != e.chart.Path+"/"+e.file
	})
	if len(candidates) > 1 {
		isUnnamed := func(e *edit) bool { return e.file == "" || !s.mayRun(template, containing(e.file)) }
		candidates = slices.DeleteFunc(candidates, isUnnamed)
	}
	if len(candidates) != 1 {
		return nil
	}
	return candidates
}

// differences compares the object of a change in two renders. It returns the fields that differ, and whether only one
// of the renders has the object.
func (ch *change) differences(one, other objects) (fields []field, isInOne bool) {
	a, b := one.find(documentOf(ch.Transition)), other.find(documentOf(ch.Transition))
	if ch.action == finding.Update && a != nil && b != nil && a.Text != b.Text {
		fields = compare(a.Object(), b.Object())
	}
	return fields, (a == nil) != (b == nil)
}

// affected returns the explanations that are not final, for those parts of a change in which two renders differ.
func (ch *change) affected(one, other objects) (open []*explanation) {
	if ch.isExplained() {
		return nil
	}
	differences, isInOne := ch.differences(one, other)
	for i, e := range ch.explanations() {
		if ch.action != finding.Update && isInOne || len(differences) > 0 && ch.fields[i].overlaps(differences) {
			open = append(open, e)
		}
	}
	return slices.DeleteFunc(open, func(e *explanation) bool { return e.isFinal })
}

// blame adds causes to those parts of a change in which two renders differ.
func (ch *change) blame(one, other objects, causes ...*edit) {
	for _, e := range ch.affected(one, other) {
		e.causes = append(e.causes, causes...)
	}
}
