package diagnose

import (
	"strconv"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// valueAtFault reports whether the template is right, and it is the value that must change.
func (e explanation) valueAtFault(s *symptom) bool {
	if len(e.supply.sources) == 0 || rule.Has(s.Rule, rule.BlamesTemplate) {
		return false
	}
	switch c := e.supply.sources[0]; {
	case e.repair != nil:
		return e.repair.values != nil
	case e.curedWith != nil:
		return e.curedWith.ofValue
	case c.setting.Setter == renderer.Nobody, e.origin.Approximate:
		return false
	case s.Stage != admission.None && e.supply.decisive: // the chart is right, but not for this cluster
		return true
	case c.setting.Setter == renderer.User:
		isWrongText := s.Document.Broken() && c.fit == contained || s.structural() && e.supply.isUsersText()
		return e.supply.decisive || c.fit >= identical || c.fit == unset || isWrongText
	}
	// A chart's author wrote both, and may as well have read the wrong key or printed it at the wrong place.
	return s.Refused() && (e.supply.printedWhole() && !e.unsearched || e.supply.decisive && s.Rule == rule.InvalidValue)
}

// leadWithValue makes a finding start at the values, and speak of their keys.
func leadWithValue(f *finding.Finding, s *symptom, from supply) {
	f.Lead = finding.ByValue
	c := from.sources[0]
	if from.byNeighbour {
		if len(from.sources) == 1 {
			return
		}
		c = from.sources[1]
	}
	key := c.setting.Key
	namesKey := s.Subject == strconv.Quote(s.Path.Field())
	rename := func(name string) {
		if s.Subject != "" && f.Message == s.Message { // the diagnosis may have a message of its own
			f.Message = s.Message[:s.SubjectAt] + name + s.Message[s.SubjectAt+len(s.Subject):]
		}
	}
	switch {
	case c.fit >= nested:
		key = key.Join(s.Path[len(s.entry.Path):]) // the field may be missing
	case c.fit != identical && c.fit != unset || c.isIndex || len(s.entry.Path) < len(s.Path):
		if !namesKey {
			rename(s.Subject + " (from " + key.String() + ")")
		}
		return
	}
	sameName := key.Field() == s.Path.Field()
	if namesKey && sameName && len(key) > 1 {
		rename(s.Subject + " under " + key.Parent().String())
	} else if !namesKey && (sameName || !s.AtKey) {
		rename(key.String())
	}
}

// ignoreByValue applies a comment on the line of a finding's value.
func ignoreByValue(f *finding.Finding, release *renderer.Release) {
	if release == nil || f.Value.File == "" {
		return
	}
	if file := inspect.ValuesFile(release, f.Value.File); file != nil && ignore.ByComment(file.Line(f.Value.Line), f.Rule) {
		f.Visibility = finding.Ignored
	}
}

// mostNeighbours bounds the fields around a symptom that are looked at for the user's values.
const mostNeighbours = 40

// blameNeighbour is for a field that the chart sets, and that is wrong only beside one that
// the user sets: a default request above the user's limit. It takes each of the user's
// values nearby back to its default, and blames the first that ends the problem.
func (d *diagnosis) blameNeighbour(s *symptom, own supply) supply {
	release := s.traced.Release()
	ofFields := rule.Has(s.Rule, rule.AboutConstraint)
	if !ofFields || !s.Refused() || s.Remote || release == nil || release.UserValues.Empty() || own.setBy(renderer.User) {
		return own
	}
	field, _ := s.Path.Get(s.traced.Object())
	tried := map[string]bool{}
	for _, path := range neighbours(s) {
		neighbour := &symptom{Problem: s.Problem, traced: s.traced, entry: s.traced.Find(path)}
		neighbour.Path, neighbour.AtKey, neighbour.span = path, false, neighbour.entry.Value
		d.trials.budget -= memberCost
		for _, c := range neighbour.bestSources() {
			if c.setting.Setter != renderer.User || c.fit < identical || tried[c.key.String()] || d.trials.exhausted() {
				continue
			}
			tried[c.key.String()] = true
			d.trials.charge(s)
			o := d.trials.try(s, renderer.Change{Values: reverted(release, c.key)})
			if o.shows(s) {
				continue
			}
			// If the field goes with it, the user's value only switches on a mistake of the chart's.
			if after, _ := s.Path.Get(o.document.Object()); similar(field, after) && has(o.document, s.Path.Parent()) {
				return supply{sources: append([]source{c}, own.sources...), decisive: true, byNeighbour: true}
			}
		}
	}
	return own
}

// neighbours returns the scalars near a field: those under its parent, and then under each
// of the next two ancestors.
func neighbours(s *symptom) (paths []renderer.Path) {
	const reach = 3
	for up := 1; up <= min(reach, len(s.Path)); up++ {
		top, done := s.Path[:len(s.Path)-up], s.Path[:len(s.Path)-up+1]
		value, _ := top.Get(s.traced.Object())
		for inner, leaf := range fieldpath.Walk(value) {
			if _, isScalar := fieldpath.Text(leaf); len(paths) == mostNeighbours {
				return paths
			} else if path := top.Join(inner); isScalar && len(inner) <= reach && !path.Within(done) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// reverted returns the values as they would be if the user had not set a key.
func reverted(release *renderer.Release, key renderer.Path) map[string]any {
	if value, _ := inspect.Default(release, key); value != nil {
		return key.With(release.Values(), value).(map[string]any)
	}
	return key.Without(release.Values()).(map[string]any)
}
