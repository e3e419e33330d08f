package renderer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"

	"helm.sh/helm/v3/pkg/cli"
	"helm.sh/helm/v3/pkg/getter"
	"helm.sh/helm/v3/pkg/strvals"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"helm-validate/internal/base/once"
	"helm-validate/internal/base/vfs"
)

// ValueFlags holds the arguments of Helm's -f flag and of its --set flags.
type ValueFlags struct {
	Files                                        []string
	SetJSON, Set, SetString, SetFile, SetLiteral []string
	// Stdin is called to read the file named "-".
	Stdin func() (string, error)
	// FS, if not nil, is read in place of the local file system.
	FS fs.FS
	// Offline makes it an error to name a URL.
	Offline bool
}

// A Layer is one values file or one flag. Any file that it names has already been read, so it can be merged
// any number of times, even if it came from a pipe.
type Layer struct {
	name    string // the name of a values file
	content []byte

	flag string
	// Assign, if set, applies a flag to the values so far. If File is set too, it must hold the YAML that
	// Assign produces from empty values.
	Assign func(into map[string]any) error

	// File is a values file that has already been read. It replaces name and content.
	File *File
	// DropsDefaults makes the release ignore the values.yaml of the top chart.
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
		return fs.ReadFile(f.FS, name)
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
		return vfs.ReadHostFile(name)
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
