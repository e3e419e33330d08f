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

// A supply is the values that a symptom's text came from. The first is at fault.
type supply struct {
	sources []source
	// decisive is set if the value is the whole of what is wrong, wherever else it is used.
	decisive bool
	// byNeighbour is set if the first supplies another field, with which the symptom's conflicts.
	byNeighbour bool
}

// A source is a key that flows into the text at fault, and how well its value fits that text.
type source struct {
	key   renderer.Path
	value any
	fit   fit
	// isName is set if the key's name is printed, and isIndex if the number of an item of this list is.
	isName, isIndex bool
	// inGoNotation is set for a map or a list that is printed as it is.
	inGoNotation bool
	setting      renderer.Setting
}

// mostTrialsPerField bounds the keys that are changed to see whether a field follows.
const mostTrialsPerField = 12

// findSupply takes the keys that flow into the text, keeps those that fit it best and,
// where that leaves doubt, changes each and watches the field.
func (d *diagnosis) findSupply(s *symptom) supply {
	sources := s.bestSources()
	if len(sources) == 0 {
		return supply{}
	}
	best := sources[0].fit
	if best == unset {
		return supply{sources: sources[:1]}
	}
	knownGuilty := func(c source) bool { return c.fit == contained && d.guilty[c.setting.Key.String()] }
	if i := slices.IndexFunc(sources, knownGuilty); i >= 0 {
		return supply{sources: sources[i : i+1], decisive: true}
	}
	certain := len(sources) == 1 && (best > contained || best == contained && s.Rule != validate.InvalidValue)
	if certain || s.Document.Broken() || d.trials.exhausted() {
		_, isScalar := fieldpath.Text(sources[0].value)
		return supply{sources: sources[:1], decisive: best >= identical && (isScalar || s.AtKey)}
	}
	return d.tryEach(s, sources)
}

// bestSources returns the keys that may have supplied the text, likeliest first.
func (s *symptom) bestSources() (sources []source) {
	release := s.traced.Release()
	if release == nil {
		return nil
	}
	for _, input := range s.traced.Inputs(s.inputSpan()) {
		for _, found := range s.sourcesIn(input, release) {
			if !slices.ContainsFunc(sources, func(other source) bool { return slices.Equal(other.key, found.key) && other.fit >= found.fit }) {
				sources = append(sources, found)
			}
		}
	}
	if len(sources) == 0 {
		return nil
	}
	best := slices.MaxFunc(sources, func(a, b source) int { return int(a.fit - b.fit) }).fit
	sources = slices.DeleteFunc(sources, func(c source) bool { return c.fit < best && (best >= identical || c.fit == unset) })
	for i := range sources {
		sources[i].setting = release.Setting(sources[i].key)
		if sources[i].fit == contained && (!s.Document.Broken() || isBrokenYAML(sources[i].value)) {
			sources[i].setting = intoBlock(sources[i].setting, strings.TrimSpace(lineAt(s.traced.Text, s.span.Start)))
		}
	}
	slices.SortStableFunc(sources, func(a, b source) int {
		return cmp.Or(int(b.fit-a.fit), int(b.setting.Setter-a.setting.Setter))
	})
	return sources[:min(len(sources), mostTrialsPerField)]
}

// inputSpan covers what may have been printed for the symptom: for a null, the rest of
// the line, and for a map or a list under a key that is written out, its first entry.
func (s *symptom) inputSpan() renderer.Span {
	value, _ := s.entry.Path.Get(s.traced.Object())
	if s.Document.Broken() || s.span != s.entry.Key || s.AtKey && s.structural() {
		return s.span
	}
	for step := range fieldpath.Children(value) {
		if len(s.traced.Inputs(s.span)) == 0 && len(s.entry.Path) == len(s.Path) {
			return s.traced.Find(s.entry.Path.Join(fieldpath.Path{step})).Key
		}
		return s.span
	}
	return renderer.Span{Start: s.span.Start, End: s.span.Start + len(lineAt(s.traced.Text[s.span.Start:], 0))}
}

// tryEach gives each source a harmless value. One that changes the field feeds it, and one
// that thereby ends the problem is at fault.
func (d *diagnosis) tryEach(s *symptom, sources []source) supply {
	before, _ := s.entry.Path.Get(s.traced.Object())
	outcomes := parallel.Map(sources, func(c source) outcome {
		return d.trials.try(s, renderer.Change{Values: c.neutralised(s)})
	})
	var guilty, feeding []source
	for i, o := range outcomes {
		if d.trials.charge(s); o.document == nil {
			continue
		}
		ends := !s.Remote && !o.shows(s) // no trial shows what a cluster has said
		if after, _ := s.entry.Path.Get(o.document.Object()); reflect.DeepEqual(before, after) && !ends {
			continue
		} else if ends && len(guilty) == 0 {
			guilty = append(guilty, sources[i])
		} else {
			feeding = append(feeding, sources[i])
		}
	}
	if len(guilty)+len(feeding) == 0 && sources[0].fit >= contained {
		return supply{sources: sources[:1]} // two keys say the same, so neither is missed
	}
	return supply{sources: append(guilty, feeding...), decisive: len(guilty) > 0 || len(feeding) == 1 && feeding[0].fit >= identical}
}

func (c source) neutralised(s *symptom) map[string]any {
	values := s.traced.Release().Values()
	var harmless any = "a"
	switch _, isScalar := fieldpath.Text(c.value); {
	case c.isName || !isScalar || s.AtKey && c.fit >= nested:
		return c.key.Without(values).(map[string]any)
	case reflect.ValueOf(c.value).CanFloat() || reflect.ValueOf(c.value).CanInt():
		if harmless = 1.0; scalarText(c.value) == "1" {
			harmless = 2.0
		}
	case c.value == harmless:
		harmless = "b"
	}
	return c.key.With(values, harmless).(map[string]any)
}

func (p supply) describe() (atFault finding.Value, others []finding.Value) {
	for i, c := range p.sources {
		if i == 0 {
			atFault = finding.ValueOf(c.setting)
		} else {
			others = append(others, finding.ValueOf(c.setting))
		}
	}
	return atFault, others
}

// fromOutside reports whether the value at fault was set by the user or by the top chart.
func (p supply) fromOutside() bool {
	return len(p.sources) > 0 && p.sources[0].setting.Setter >= renderer.TopChart
}

// isBrokenYAML reports whether a value is a text that does not parse by itself.
func isBrokenYAML(value any) bool {
	text, _ := value.(string)
	_, err := yamldoc.Parse(text)
	return err != nil
}

// intoBlock moves a setting from the key of a | block to the line in it that is at fault.
func intoBlock(setting renderer.Setting, line string) renderer.Setting {
	if block := setting.Value; block.File != nil && strings.Contains(block.Text(), "\n") {
		if at := strings.Index(block.Text(), line); at > 0 {
			setting.Name = renderer.Place{File: block.File, Start: block.Start + at, End: block.Start + at + len(line)}
			setting.Value = renderer.Place{}
		}
	}
	return setting
}

// printedWhole reports whether the field is a part of a map or a list of the values, as after toYaml.
func (p supply) printedWhole() bool { return len(p.sources) > 0 && p.sources[0].fit >= nested }

// isUsersText reports whether the field comes from a text of several lines that the user gave, as through tpl.
func (p supply) isUsersText() bool {
	if !p.setBy(renderer.User) || p.sources[0].fit < contained {
		return false
	}
	return strings.Contains(fieldpath.As[string](p.sources[0].value), "\n")
}

func (p supply) inGoNotation() bool { return len(p.sources) > 0 && p.sources[0].inGoNotation }

func (p supply) setBy(setter renderer.Setter) bool {
	return len(p.sources) > 0 && p.sources[0].setting.Setter == setter
}
