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
	"sync"

	"helm.sh/helm/v3/pkg/strvals"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/renderer/internal/helmsdk"
)

// ValueFlags are Helm's -f and its --set family.
type ValueFlags struct {
	Files                                        []string
	SetJSON, Set, SetString, SetFile, SetLiteral []string
	// Stdin reads what the file name - stands for.
	Stdin func() (string, error)
}

// Values are the user's values, merged as Helm merges them. Nil is none.
type Values struct {
	merged map[string]any
	layers []layer // the last is in force
}

// A layer is a values file or a flag.
type layer struct {
	values map[string]any
	flag   string
	madeUp bool
	file   *File
	trees  func() []parsedPart // the documents of the file
}

type parsedPart struct {
	*yamldoc.Tree
	offset int
}

func fileLayer(file *File, values map[string]any) layer {
	return layer{values: values, file: file, trees: sync.OnceValue(func() (trees []parsedPart) {
		for _, part := range split(file.Text, asKubectl) {
			if tree, err := yamldoc.Parse(part.text); err == nil {
				trees = append(trees, parsedPart{tree, part.offset})
			}
		}
		return trees
	})}
}

// Read merges the values with the SDK of Helm 3 or Helm 4. The error is a [*Failure] for
// a file that is there, and is not YAML.
func (f ValueFlags) Read(helmVersion int) (*Values, error) {
	v := &Values{merged: map[string]any{}}
	for _, name := range f.Files {
		content, err := f.read(name)
		if err != nil {
			return nil, err
		}
		file := NewFile(name, string(content))
		values, err := helmsdk.Version(helmVersion).ParseValues(content)
		if err != nil {
			return nil, valuesFailure(file, content, err)
		}
		v.merged = loader.MergeMaps(v.merged, fieldpath.Clone(values).(map[string]any))
		v.layers = append(v.layers, fileLayer(file, values))
	}
	var files once.PerKey[string, []byte] // each --set-file is parsed twice, but may be a pipe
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
		{"--set-file", f.SetFile, func(s string, into map[string]any) error { return strvals.ParseIntoFile(s, into, fromFile) }},
		{"--set-literal", f.SetLiteral, strvals.ParseLiteralInto},
	} {
		for _, assignment := range family.assignments {
			alone := map[string]any{}
			if err := cmp.Or(family.parse(assignment, v.merged), family.parse(assignment, alone)); err != nil {
				return nil, flagError(family.flag, assignment, err)
			}
			v.layers = append(v.layers, layer{values: alone, flag: family.flag})
		}
	}
	return v, nil
}

func (f ValueFlags) read(name string) ([]byte, error) {
	if strings.TrimSpace(name) == "-" && f.Stdin != nil {
		content, err := f.Stdin()
		return []byte(content), err
	}
	return readValuesSource(name)
}

// parseJSON also takes the whole object that Helm 4 allows.
func parseJSON(assignment string, into map[string]any) error {
	if !strings.HasPrefix(strings.TrimSpace(assignment), "{") {
		return strvals.ParseJSON(assignment, into)
	}
	var object map[string]any
	err := json.Unmarshal([]byte(assignment), &object)
	maps.Copy(into, loader.MergeMaps(into, object))
	return err
}

// flagError leaves out Helm's words, which can quote a piece of the value.
func flagError(flag, assignment string, err error) error {
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return fmt.Errorf("%s: %w", flag, err)
	}
	key, _, hasValue := strings.Cut(assignment, "=")
	if !hasValue || strings.HasPrefix(key, "{") {
		key = "…"
	}
	return fmt.Errorf(`cannot read %s %s: it takes key=value, with \, for a comma in the value`, flag, key)
}

// FlagTexts returns the scalars that were given with flags, which a report must not print.
func (v *Values) FlagTexts() []string {
	var texts []string
	for _, l := range v.all() {
		for _, value := range fieldpath.Walk(l.values) {
			if text, isScalar := fieldpath.Text(value); isScalar && l.flag != "" && !l.madeUp {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

func (v *Values) all() []layer {
	if v == nil {
		return nil
	}
	return v.layers
}

// With returns the values with one more key set, as a flag would set it. It is for values
// that a program made up, which FlagTexts leaves out.
func (v *Values) With(key Path, value any) *Values {
	var merged map[string]any
	if v != nil {
		merged = v.merged
	}
	added := layer{values: key.With(nil, value).(map[string]any), flag: "--set", madeUp: true}
	return &Values{key.With(merged, value).(map[string]any), append(slices.Clip(v.all()), added)}
}
