package renderer

import (
	"cmp"
	"errors"
	"slices"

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

// A Layer is one values file or one flag. Any file that the layer names has already been read, so the layer can be
// merged any number of times, even if the file was a pipe.
type Layer struct {
	name    string // the name of a values file
	content []byte

	flag string
	// Assign, if set, applies a flag to the values that the earlier layers have produced. If File is set too, it is
	// used to locate the keys, and must hold the YAML that Assign produces from empty values.
	Assign func(into map[string]any) error

	// File is a values file that has already been read. It replaces name and content.
	File *File
	// DropsDefaults, if set, makes the release ignore the values.yaml of the top chart.
	DropsDefaults bool
}

// Merge merges the layers in order, with the SDK of Helm 3 or Helm 4. If a file is not valid YAML, the error
// is a [*Failure].
func Merge(layers []Layer, helmVersion int) (*Values, error) {
	v := &Values{Merged: map[string]any{}}
	for _, l := range layers {
		var err error
		switch {
		case l.DropsDefaults:
			v.Defaults = chartindex.Layer{Values: map[string]any{}}
		case l.Assign != nil:
			err = v.addFlag(l)
		default:
			err = v.addFile(l, helmsdk.Version(helmVersion))
		}
		if err != nil {
			return nil, err
		}
	}
	return v, nil
}

func (v *Values) addFlag(l Layer) error {
	own := map[string]any{}
	err := cmp.Or(l.Assign(v.Merged), l.Assign(own))
	parsed := chartindex.Layer{Values: own, Flag: l.flag}
	if l.File != nil {
		parsed = chartindex.FileLayer(l.File, own)
	}
	parsed.Assign = l.Assign
	v.Layers = append(v.Layers, parsed)
	return err
}

func (v *Values) addFile(l Layer, helm helmsdk.Helm) error {
	if l.File == nil {
		l.File = textfile.New(l.name, string(l.content))
	} else {
		l.content = []byte(l.File.Text)
	}
	values, err := helm.ParseValues(l.content)
	if err != nil {
		return valuesFailure(l.File, l.content, err)
	} else if err := checkNesting(l.File, values); err != nil {
		return err
	}
	v.Merged = loader.MergeMaps(v.Merged, clone(values))
	v.Layers = append(v.Layers, chartindex.FileLayer(l.File, values))
	return nil
}

// With returns the values with one more key set, as a flag would set it. Use it only for values that the program
// makes up, because reports do not hide them as they hide the user's flags.
func (v *Values) With(key Path, value any) *Values {
	added := chartindex.Layer{Values: key.With(nil, value).(map[string]any), Flag: "--set", MadeUp: true}
	v = v.orEmpty()
	return &Values{key.With(v.Merged, value).(map[string]any), append(slices.Clip(v.Layers), added), v.Defaults}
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
