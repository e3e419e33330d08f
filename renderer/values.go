package renderer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/cli"
	"helm.sh/helm/v3/pkg/getter"
	"helm.sh/helm/v3/pkg/strvals"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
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

// With returns the values with one more key set, as a flag would set it. Use it only for values that the program
// makes up, because reports do not hide them as they hide the user's flags.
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

// ValueFlags holds the arguments of Helm's -f flag and of its --set flags.
type ValueFlags struct {
	Files                                        []string
	SetJSON, Set, SetString, SetFile, SetLiteral []string
	// Stdin is called to read the file named "-".
	Stdin func() (string, error)
	// FS, if not nil, is read in place of the local file system.
	FS fs.FS
	// Offline, if set, makes a file that is given as a URL an error, so that nothing is downloaded.
	Offline bool
}

// A Layer is one values file or one flag. Any file that the layer names has already been read, so the layer can be
// merged any number of times, even if the file was a pipe.
type Layer struct {
	name    string // the name of a values file
	content []byte

	flag string
	// Assign, if set, applies a flag to the values that the earlier layers have produced. If File is set too, that
	// file must hold the YAML that Assign produces from empty values.
	Assign func(into map[string]any) error

	// File is a values file that has already been read. It replaces name and content.
	File *File
	// DropsDefaults, if set, makes the release ignore the values.yaml of the top chart.
	DropsDefaults bool
}

// Read reads and merges the values with the SDK of Helm 3 or Helm 4. If a file exists but is not valid YAML,
// the error is a [*Failure].
func (f ValueFlags) Read(helmVersion int) (*Values, error) {
	layers, err := f.Layers()
	if err != nil {
		return nil, err
	}
	return Merge(layers, helmVersion)
}

// Layers reads the files, and returns a layer for each file and flag, in the order in which Helm merges them.
func (f ValueFlags) Layers() ([]Layer, error) {
	var layers []Layer
	for _, name := range f.Files {
		content, err := f.read(name)
		if err != nil {
			return nil, err
		}
		layers = append(layers, Layer{name: name, content: content})
	}
	var files once.PerKey[string, []byte]
	fromFile := func(name []rune) (any, error) {
		content, err := files.Do(string(name), func() ([]byte, error) { return f.read(string(name)) })
		return string(content), err
	}
	for _, family := range []struct {
		flag        string
		assignments []string
		parse       func(string, map[string]any) error
	}{
		{"--set-json", f.SetJSON, parseJSON},
		{"--set", f.Set, strvals.ParseInto},
		{"--set-string", f.SetString, strvals.ParseIntoString},
		{"--set-file", f.SetFile, func(s string, into map[string]any) error {
			return strvals.ParseIntoFile(s, into, fromFile)
		}},
		{"--set-literal", f.SetLiteral, strvals.ParseLiteralInto},
	} {
		for _, assignment := range family.assignments {
			assign := func(into map[string]any) error {
				return flagError(family.flag, assignment, family.parse(assignment, into))
			}
			if err := assign(map[string]any{}); err != nil {
				return nil, err
			}
			layers = append(layers, Layer{flag: family.flag, Assign: assign})
		}
	}
	return layers, nil
}

func (f ValueFlags) read(name string) ([]byte, error) {
	if strings.TrimSpace(name) == "-" && f.Stdin != nil {
		content, err := f.Stdin()
		return []byte(content), err
	} else if f.FS != nil && !strings.Contains(name, "://") {
		return vfs.ReadFile(f.FS, name, vfs.MaxValues)
	} else if f.Offline && strings.Contains(name, "://") {
		return nil, &fs.PathError{Op: "read", Path: "values from a URL", Err: errors.New("nothing is downloaded here")}
	}
	return readValuesSource(name)
}

// parseJSON applies --set-json. It accepts key=value, and also a whole JSON object, as Helm 4 does.
func parseJSON(assignment string, into map[string]any) error {
	if !strings.HasPrefix(strings.TrimSpace(assignment), "{") {
		return strvals.ParseJSON(assignment, into)
	}
	var object map[string]any
	err := json.Unmarshal([]byte(assignment), &object)
	maps.Copy(into, loader.MergeMaps(into, object))
	return err
}

// flagError describes a flag that cannot be parsed. It omits Helm's own message, which can quote part of the value.
func flagError(flag, assignment string, err error) error {
	if err == nil {
		return nil
	}
	_, unreadable := errors.AsType[*fs.PathError](err)
	_, leavesCheckout := errors.AsType[*vfs.LinkError](err)
	if unreadable || leavesCheckout {
		return fmt.Errorf("%s: %w", flag, err)
	}
	key, _, hasValue := strings.Cut(assignment, "=")
	if !hasValue || strings.HasPrefix(key, "{") {
		key = "…"
	}
	return fmt.Errorf(`cannot read %s %s: it takes key=value, with \, for a comma in the value`, flag, key)
}

// readValuesSource reads the argument of -f or --set-file: a file, or a URL that one of Helm's getters supports.
func readValuesSource(name string) ([]byte, error) {
	scheme, _, isURL := strings.Cut(name, "://")
	if !isURL {
		return vfs.ReadFile(vfs.Host{}, name, vfs.MaxValues)
	}
	source, err := getter.All(cli.New()).ByScheme(scheme)
	if err != nil {
		return nil, err
	}
	content, err := source.Get(name, getter.WithURL(name))
	if err != nil {
		return nil, err
	}
	return content.Bytes(), nil
}
