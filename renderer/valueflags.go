package renderer

import (
	"cmp"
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

	"helm-validate/internal/base/download"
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
	// Offline, if set, makes a file that is given as a URL an error, so that nothing is downloaded.
	Offline bool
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
		if strings.Contains(name, "://") {
			name = download.ShownURL(name)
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

// read returns the content of an argument of -f or --set-file: stdin, a file, or a URL that one of Helm's getters
// supports.
func (f ValueFlags) read(name string) ([]byte, error) {
	scheme, _, isURL := strings.Cut(name, "://")
	switch {
	case strings.TrimSpace(name) == "-" && f.Stdin != nil:
		content, err := f.Stdin()
		return []byte(content), err
	case !isURL:
		return vfs.ReadFile(cmp.Or[fs.FS](f.FS, vfs.Host{}), name, vfs.MaxValues)
	case f.Offline:
		return nil, &fs.PathError{Op: "read", Path: "values from a URL", Err: errors.New("downloads are disabled")}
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
	return fmt.Errorf(`cannot read %s %s: write key=value, with \, for a comma in the value`, flag, key)
}
