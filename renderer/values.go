package renderer

import (
	"cmp"
	"slices"
	"sync"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/renderer/internal/helmsdk"
)

// Values are the user's values, merged as Helm merges them. Nil is none.
type Values struct {
	merged map[string]any
	layers []parsedLayer // the last is in force
	// defaults has values if an upgrade keeps those of the installed chart.
	defaults parsedLayer
}

// A parsedLayer holds what one file, one flag or one stored revision sets.
type parsedLayer struct {
	values   map[string]any
	flag     string
	revision int
	madeUp   bool
	assign   func(into map[string]any) error // carries out a flag
	file     *File
	trees    func() []parsedPart // the documents of the file
}

type parsedPart struct {
	*yamldoc.Tree
	offset int
}

func parsedFile(file *File, values map[string]any) parsedLayer {
	return parsedLayer{values: values, file: file, trees: sync.OnceValue(func() (trees []parsedPart) {
		for _, part := range split(file.Text, asKubectl) {
			if tree, err := yamldoc.Parse(part.text); err == nil {
				trees = append(trees, parsedPart{tree, part.offset})
			}
		}
		return trees
	})}
}

// Merge lays each layer over those before it, with the SDK of Helm 3 or Helm 4. The error
// is a [*Failure] for a file that is not YAML.
func Merge(layers []Layer, helmVersion int) (*Values, error) {
	v := &Values{merged: map[string]any{}}
	for _, l := range layers {
		if l.dropsDefaults {
			v.defaults = parsedLayer{values: map[string]any{}}
			continue
		} else if l.assign != nil {
			alone := map[string]any{}
			if err := cmp.Or(l.assign(v.merged), l.assign(alone)); err != nil {
				return nil, err
			}
			parsed := parsedLayer{values: alone, flag: l.flag}
			if l.file != nil {
				parsed = parsedFile(l.file, alone)
			}
			parsed.assign = l.assign
			v.layers = append(v.layers, parsed)
			continue
		}
		file := l.file
		if file == nil {
			file = NewFile(l.name, string(l.content))
		}
		values, err := helmsdk.Version(helmVersion).ParseValues(l.content)
		if err != nil {
			return nil, valuesFailure(file, l.content, err)
		} else if err := checkNesting(file, values); err != nil {
			return nil, err
		}
		v.merged = loader.MergeMaps(v.merged, fieldpath.Clone(values).(map[string]any))
		v.layers = append(v.layers, parsedFile(file, values))
	}
	return v, nil
}

// Empty reports whether no key is set.
func (v *Values) Empty() bool { return len(v.all()) == 0 }

// FlagTexts returns the scalars that were given with flags, now or perhaps for a reused
// revision. A report must not print them.
func (v *Values) FlagTexts() []string {
	var texts []string
	for _, l := range v.given() {
		for _, value := range fieldpath.Walk(l.values) {
			if text, isScalar := fieldpath.Text(value); isScalar && l.file == nil && !l.madeUp {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

// With returns the values with one more key set, as a flag would set it. It is for values
// that a program made up, which FlagTexts leaves out.
func (v *Values) With(key Path, value any) *Values {
	added := parsedLayer{values: key.With(nil, value).(map[string]any), flag: "--set", madeUp: true}
	return &Values{key.With(v.all(), value).(map[string]any), append(slices.Clip(v.given()), added), v.storedDefaults()}
}

// Reusing returns the values laid over those that a revision of the release was given.
// The defaults, unless nil, are those of that revision's chart, and replace the new chart's.
func (v *Values) Reusing(revision int, given, defaults map[string]any) *Values {
	clone := func(values map[string]any) map[string]any { return fieldpath.Clone(values).(map[string]any) }
	reused := &Values{
		merged: chartutil.CoalesceTables(clone(v.all()), clone(given)),
		layers: slices.Concat([]parsedLayer{{values: given, revision: revision}}, v.given()),
	}
	if defaults != nil {
		reused.defaults = parsedLayer{values: chartutil.CoalesceTables(clone(given), clone(defaults)), revision: revision}
	}
	return reused
}

// These three take nil for no values.

func (v *Values) all() map[string]any {
	if v == nil || v.merged == nil {
		return map[string]any{}
	}
	return v.merged
}

func (v *Values) given() []parsedLayer {
	if v == nil {
		return nil
	}
	return v.layers
}

func (v *Values) storedDefaults() parsedLayer {
	if v == nil {
		return parsedLayer{}
	}
	return v.defaults
}
