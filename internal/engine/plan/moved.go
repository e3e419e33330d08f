package plan

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/diagnose"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// mostPlaces limits the trial renders that look for the new place of a key, and mostMoved the keys that are tried.
const (
	mostPlaces = 4
	mostMoved  = 12
)

// ExplainMovedValues extends each warning about an unused value that had an effect in the earlier chart. If a trial
// render shows the key's new place, the warning gets a fix that moves the key there.
func ExplainMovedValues(findings []finding.Finding, earlier, now Revision) {
	unused := map[string]*finding.Finding{}
	for i, f := range findings {
		if f.Rule == rule.UnusedValue {
			unused[f.Value.Key] = &findings[i]
		}
	}
	if len(unused) == 0 || maps.Equal(earlier.Release.Sources(nil), now.Release.Sources(nil)) {
		return
	}
	m := moves{earlier: earlier, now: now, installed: index(earlier.Documents)}
	tried := 0
	for key := range fieldpath.Walk(earlier.Release.UserValues.Merged) {
		f := unused[key.String()]
		if f == nil || tried == mostMoved || len(earlier.Release.Mentions().Matching(key)) == 0 {
			continue
		}
		tried++
		lost := m.fieldsSetBy(key)
		if len(lost) == 0 {
			continue
		}
		place := m.newPlace(key, lost)
		if place == nil {
			f.Hint = cmp.Or(f.Hint, "the installed chart read it, so see the chart's notes on upgrading")
			continue
		}
		f.Hint, f.Fix = "the installed chart read it; move it to "+place.String(), finding.Fix{}
		if edit, isPossible := moveEdit(now.Release, key, place); isPossible {
			*f = diagnose.Placed(*f, renderer.Origin{}, renderer.Setting{}, edit)
			f.Fix.Automatic = f.Fix.File != ""
		}
	}
}

// moves is the search for the new places of the user's keys.
type moves struct {
	earlier, now Revision
	installed    objects
}

// fieldsSetBy returns the fields of the installed objects that would differ if the user had not set a key.
func (m moves) fieldsSetBy(key fieldpath.Path) map[*renderer.Document][]field {
	r, values := m.earlier.Release, *m.earlier.Release.UserValues
	values.Merged = key.Without(values.Merged).(map[string]any)
	r, err := rerender.WithValues(r, &values)
	if err != nil {
		return nil
	}
	without, fields := newChart(r).undo(nil), map[*renderer.Document][]field{}
	for _, d := range m.earlier.Documents {
		if other := without.find(d); other == nil && without != nil {
			fields[d] = []field{{}} // a field with an empty path is the whole object
		} else if other != nil && other.Text != d.Text {
			fields[d] = compare(d.Object(), other.Object())
		}
	}
	return fields
}

// newPlace returns the key of the new chart to which the value of key must move to restore some of the lost fields. It
// returns nil unless there is exactly one such key.
func (m moves) newPlace(key fieldpath.Path, lost map[*renderer.Document][]field) fieldpath.Path {
	// distance counts the fields in lost that differ between a render and the installed objects.
	distance := func(render objects) (count int) {
		for d, fields := range lost {
			other := render.find(d)
			if other == nil {
				count += len(fieldpath.As[map[string]any](d.Object())) + len(fields)
				continue
			}
			for _, f := range compare(d.Object(), other.Object()) {
				if f.overlaps(fields) {
					count++
				}
			}
		}
		return count
	}
	today, value := distance(index(m.now.Documents)), key.At(m.now.Release.UserValues.Merged)
	places := slices.DeleteFunc(m.candidates(key), func(place fieldpath.Path) bool {
		moved, err := rerender.With(m.now.Release, place, value)
		return err != nil || distance(newChart(moved).undo(nil)) >= today
	})
	if len(places) != 1 {
		return nil
	}
	return places[0]
}

// candidates returns the keys that only the new chart has, and that most resemble an old key in name and default.
func (m moves) candidates(key fieldpath.Path) (keys []fieldpath.Path) {
	value := key.At(m.now.Release.UserValues.Merged)
	oldDefault, _ := inspect.Default(m.earlier.Release, key)
	scores := map[string]int{}
	for other, newDefault := range fieldpath.Walk(m.now.Release.Values()) {
		_, isOld := other.Get(m.earlier.Release.Values())
		_, isGiven := other.Get(m.now.Release.UserValues.Merged)
		fits := newDefault == nil || reflect.TypeOf(newDefault) == reflect.TypeOf(value) ||
			fieldpath.IsScalar(newDefault) && fieldpath.IsScalar(value)
		if isOld || isGiven || !fits || hasIndex(other) {
			continue
		}
		name, oldName := strings.ToLower(other.String()), strings.ToLower(key.Field())
		for _, isAlike := range []bool{
			other.Field() == key.Field(), strings.Contains(name, oldName), reflect.DeepEqual(newDefault, oldDefault),
			slices.Equal(other.Parent(), key.Parent()),
		} {
			if isAlike {
				scores[other.String()]++
			}
		}
		keys = append(keys, slices.Clone(other))
	}
	slices.SortStableFunc(keys, func(a, b fieldpath.Path) int { return scores[b.String()] - scores[a.String()] })
	return keys[:min(len(keys), mostPlaces)]
}

func hasIndex(key fieldpath.Path) bool {
	return slices.ContainsFunc(key, func(step fieldpath.Step) bool { return step.InList })
}
