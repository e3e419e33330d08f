package renderer

import (
	"cmp"
	"errors"
	"slices"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/chartindex"
	"helm-validate/internal/helmsdk"
)

// Values are the user's values, merged as Helm merges them. A nil *Values has no keys.
type Values struct {
	Merged map[string]any
	Layers []chartindex.Layer // a later layer overrides an earlier one
	// Defaults, if it has values, replaces the values.yaml of the top chart.
	Defaults chartindex.Layer
}

// Merge merges the layers in order, with the SDK of Helm 3 or Helm 4. If a file is not valid YAML, the error
// is a [*Failure].
func Merge(layers []Layer, helmVersion int) (*Values, error) {
	v := &Values{Merged: map[string]any{}}
	for _, l := range layers {
		if l.DropsDefaults {
			v.Defaults = chartindex.Layer{Values: map[string]any{}}
			continue
		} else if l.Assign != nil {
			alone := map[string]any{}
			if err := cmp.Or(l.Assign(v.Merged), l.Assign(alone)); err != nil {
				return nil, err
			}
			parsed := chartindex.Layer{Values: alone, Flag: l.flag}
			if l.File != nil {
				parsed = chartindex.FileLayer(l.File, alone)
			}
			parsed.Assign = l.Assign
			v.Layers = append(v.Layers, parsed)
			continue
		}
		file := l.File
		if file == nil {
			file = textfile.New(l.name, string(l.content))
		} else {
			l.content = []byte(file.Text)
		}
		values, err := helmsdk.Version(helmVersion).ParseValues(l.content)
		if err != nil {
			return nil, valuesFailure(file, l.content, err)
		} else if err := checkNesting(file, values); err != nil {
			return nil, err
		}
		v.Merged = loader.MergeMaps(v.Merged, clone(values))
		v.Layers = append(v.Layers, chartindex.FileLayer(file, values))
	}
	return v, nil
}

// With returns the values with one more key set, as a flag would set it. Use it for values that the program
// makes up, which are not treated as secrets.
func (v *Values) With(key Path, value any) *Values {
	added := chartindex.Layer{Values: key.With(nil, value).(map[string]any), Flag: "--set", MadeUp: true}
	v = v.orEmpty()
	return &Values{key.With(v.Merged, value).(map[string]any), append(slices.Clip(v.Layers), added), v.Defaults}
}

// Reusing merges the values over those that an installed revision was given, as --reuse-values does.
// defaults, if not nil, are the defaults of that revision's chart, and replace those of the new chart.
func (v *Values) Reusing(revision int, given, defaults map[string]any) *Values {
	v = v.orEmpty()
	reused := &Values{
		Merged: chartutil.CoalesceTables(clone(v.Merged), clone(given)),
		Layers: slices.Concat([]chartindex.Layer{{Values: given, Revision: revision}}, v.Layers),
	}
	if defaults != nil {
		merged := chartutil.CoalesceTables(clone(given), clone(defaults))
		reused.Defaults = chartindex.Layer{Values: merged, Revision: revision}
	}
	return reused
}

// orEmpty returns a shallow copy of the values in which Merged is not nil. v may be nil.
func (v *Values) orEmpty() *Values {
	values := *cmp.Or(v, &Values{})
	if values.Merged == nil {
		values.Merged = map[string]any{}
	}
	return &values
}

func clone(values map[string]any) map[string]any { return fieldpath.Clone(values).(map[string]any) }

// checkNesting applies the same depth limit to values as to documents. Helm has no limit, and merging and
// printing values takes time that grows with the square of their depth.
func checkNesting(file *File, values map[string]any) error {
	if !yamldoc.TooDeep(values) {
		return nil
	}
	return valuesFailure(file, nil, errors.New(yamldoc.NestedTooDeep))
}
