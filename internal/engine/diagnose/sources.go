package diagnose

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// valueSources lists the values that the faulty text came from. The first is the one at fault.
type valueSources struct {
	sources []source
	// isCause is set if the first value is wrong in itself, wherever else it is used.
	isCause bool
	// byNeighbour is set if the first value does not supply the faulty field, but another field that conflicts with
	// it.
	byNeighbour bool
}

// A source is a key of the chart's values whose value flows into the faulty text.
type source struct {
	key   renderer.Path
	value any
	fit   fit
	// isName is set if the text is the key's name, and isIndex if it is an index into the key's list.
	isName, isIndex bool
	// inGoNotation is set for a map or a list that is printed without toYaml.
	inGoNotation bool
	setting      renderer.Setting
}

func newSource(release *renderer.Release, key renderer.Path, fit fit) source {
	return source{key: key, value: key.At(release.Values()), fit: fit, setting: release.Setting(key)}
}

// maxTrialsPerField limits how many keys are changed to see whether they affect a field.
const maxTrialsPerField = 12

// findSources returns the values that a problem's text came from. It keeps the keys that match the faulty text best.
// If that leaves any doubt, it changes each key and renders again.
func (d *diagnosis) findSources(lp *locatedProblem) valueSources {
	sources := lp.bestSources()
	if !slices.ContainsFunc(sources, func(s source) bool { return s.fit >= contained }) {
		if found := d.searchUsersValues(lp); found.isCause || len(sources) == 0 {
			return found
		}
	}
	best := sources[0].fit
	if best == unset {
		return valueSources{sources: sources[:1]}
	}
	knownFaulty := func(s source) bool { return s.fit == contained && d.blamedKeys[s.setting.Key.String()] }
	if i := slices.IndexFunc(sources, knownFaulty); i >= 0 {
		return valueSources{sources: sources[i : i+1], isCause: true}
	}
	certain := len(sources) == 1 && (best > contained || best == contained && lp.Rule != validate.InvalidValue)
	if certain || lp.Document.Broken() || d.trials.exhausted() {
		isCause := best >= identical && (fieldpath.IsScalar(sources[0].value) || lp.AtKey)
		return valueSources{sources: sources[:1], isCause: isCause}
	}
	return d.tryEach(lp, sources)
}

// searchUsersValues looks for the faulty field in the user's values, by its name and its value. The flow analysis
// cannot follow a value through text that is printed and parsed again, as in a chart that builds objects by merging.
func (d *diagnosis) searchUsersValues(lp *locatedProblem) valueSources {
	release, path := lp.traced.Release(), lp.entry.Path
	if release == nil || lp.Document.Broken() || len(path) == 0 || lp.Remote || !lp.Refused() || d.trials.exhausted() {
		return valueSources{}
	}
	var sources []source
	for key, value := range fieldpath.Walk(release.UserValues.Merged) {
		hasSameName := len(key) > 0 && key[len(key)-1] == path[len(path)-1] && key.Field() == path.Field()
		if hasSameName && len(sources) < maxTrialsPerField && similar(value, path.At(lp.traced.Object())) {
			sources = append(sources, newSource(release, key, nested))
		}
	}
	if found := d.tryEach(lp, sources); found.isCause {
		return found
	}
	return valueSources{}
}

// bestSources returns the keys that may have supplied the faulty text, likeliest first.
func (lp *locatedProblem) bestSources() (sources []source) {
	release := lp.traced.Release()
	if release == nil {
		return nil
	}
	for _, input := range lp.traced.Inputs(lp.inputSpan()) {
		for _, found := range lp.sourcesIn(input, release) {
			isAsGood := func(other source) bool { return slices.Equal(other.key, found.key) && other.fit >= found.fit }
			if !slices.ContainsFunc(sources, isAsGood) {
				sources = append(sources, found)
			}
		}
	}
	if len(sources) == 0 {
		return nil
	}
	best := slices.MaxFunc(sources, func(a, b source) int { return int(a.fit - b.fit) }).fit
	sources = slices.DeleteFunc(sources, func(s source) bool {
		return s.fit < best && (best >= identical || s.fit == unset)
	})
	for i := range sources {
		sources[i].setting = release.Setting(sources[i].key)
		if sources[i].fit == contained && (!lp.Document.Broken() || isBrokenYAML(sources[i].value)) {
			sources[i].setting = intoBlock(sources[i].setting, strings.TrimSpace(lineAt(lp.traced.Text, lp.span.Start)))
		}
	}
	slices.SortStableFunc(sources, func(a, b source) int {
		return cmp.Or(int(b.fit-a.fit), int(b.setting.Setter-a.setting.Setter))
	})
	return firstN(sources, maxTrialsPerField)
}

// inputSpan returns the span in which to look for values. That is usually the problem's own span. For a problem at a
// key whose value is null, the span is the rest of the line. For a problem at a literal key that holds a map or a list,
// the span is the first entry.
func (lp *locatedProblem) inputSpan() renderer.Span {
	value := lp.entry.Path.At(lp.traced.Object())
	if lp.Document.Broken() || lp.span != lp.entry.Key || lp.AtKey && lp.structural() {
		return lp.span
	}
	for step := range fieldpath.Children(value) {
		if len(lp.traced.Inputs(lp.span)) == 0 && len(lp.entry.Path) == len(lp.Path) {
			return lp.traced.Find(lp.entry.Path.Join(fieldpath.Path{step})).Key
		}
		return lp.span
	}
	return renderer.Span{Start: lp.span.Start, End: lp.span.Start + len(lineAt(lp.traced.Text[lp.span.Start:], 0))}
}

// tryEach renders once for each source, with a harmless value in its place. A source contributes to the field if the
// field changes, and is at fault if the problem goes away.
func (d *diagnosis) tryEach(lp *locatedProblem, sources []source) valueSources {
	before := lp.entry.Path.At(lp.traced.Object())
	outcomes := parallel.Map(sources, func(s source) outcome {
		return d.trials.try(lp, renderer.Change{Values: s.withHarmlessValue(lp)})
	})
	var faulty, contributing []source
	for i, o := range outcomes {
		if o.document == nil {
			continue
		}
		ends := !lp.Remote && !o.stillHas(lp) // a trial render cannot reproduce a problem that a cluster reported
		if ends && len(faulty) == 0 {
			faulty = append(faulty, sources[i])
		} else if ends || !reflect.DeepEqual(before, lp.entry.Path.At(o.document.Object())) {
			contributing = append(contributing, sources[i])
		}
	}
	if len(faulty)+len(contributing) == 0 && len(sources) > 0 && sources[0].fit >= contained {
		return valueSources{sources: sources[:1]} // two keys hold the same value, so changing one has no effect
	}
	isCause := len(faulty) > 0 || len(contributing) == 1 && contributing[0].fit >= identical
	return valueSources{sources: append(faulty, contributing...), isCause: isCause}
}

// withHarmlessValue returns the values with s removed, or changed to something that is valid in most fields.
func (s source) withHarmlessValue(lp *locatedProblem) map[string]any {
	var harmless any = "a"
	switch {
	case s.isName || !fieldpath.IsScalar(s.value) || lp.AtKey && s.fit >= nested:
		return withoutKey(lp.values(), s.key)
	case reflect.ValueOf(s.value).CanFloat() || reflect.ValueOf(s.value).CanInt():
		harmless = 1.0
		if fieldpath.String(s.value) == "1" {
			harmless = 2.0
		}
	case s.value == harmless:
		harmless = "b"
	}
	return lp.valuesWith(s.key, harmless)
}

func (v valueSources) describe() (atFault finding.Value, others []finding.Value) {
	for i, s := range v.sources {
		if i == 0 {
			atFault = s.describe()
		} else {
			others = append(others, s.describe())
		}
	}
	return atFault, others
}

// describe returns the key of a source, and where it is set. That is normally the place of the key, but a
// tool may have filled in the value from another file, or from an earlier line.
func (s source) describe() finding.Value {
	described := finding.ValueOf(s.setting)
	value := finding.LocationOf(s.setting.Value)
	if !s.isName && value.File != "" && (value.File != described.File || value.Line < described.Line) {
		described.Location = value
	}
	return described
}

// first returns the source at fault, or the zero source if there is none.
func (v valueSources) first() source {
	if len(v.sources) == 0 {
		return source{}
	}
	return v.sources[0]
}

// setAboveSubchart reports whether the user or the top chart set the value at fault, rather than a subchart.
func (v valueSources) setAboveSubchart() bool { return v.first().setting.Setter >= renderer.TopChart }

// isBrokenYAML reports whether value is a string that is not valid YAML.
func isBrokenYAML(value any) bool {
	text, _ := value.(string)
	_, err := yamldoc.Parse(text)
	return err != nil
}

// intoBlock narrows a setting whose value is a block scalar to the given line of that block.
func intoBlock(setting renderer.Setting, line string) renderer.Setting {
	if block := setting.Value; block.File != nil && strings.Contains(block.Text(), "\n") {
		if at := strings.Index(block.Text(), line); at > 0 {
			setting.Name = block.File.Range(block.Start+at, block.Start+at+len(line))
			setting.Value = renderer.Place{}
		}
	}
	return setting
}

// printedWhole reports whether the field is part of a map or list that is printed whole, as with toYaml.
func (v valueSources) printedWhole() bool { return v.first().fit >= nested }

// isUsersText reports whether the field comes from a multi-line string that the user set, as through tpl.
func (v valueSources) isUsersText() bool {
	s := v.first()
	return v.setByUser() && s.fit >= contained && strings.Contains(fieldpath.As[string](s.value), "\n")
}

func (v valueSources) inGoNotation() bool { return v.first().inGoNotation }

func (v valueSources) setByUser() bool { return v.first().setting.Setter == renderer.User }
