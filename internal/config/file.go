package config

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/finding"
	"helm-validate/internal/source"
	"helm-validate/internal/source/clones"
	"helm-validate/renderer"
)

// pathSettings are the settings whose values are paths. In a configuration file, such a path is relative to that file's
// folder.
var pathSettings = strings.Fields(`values crds schema-location each-values upgrade-from cluster-file baseline
	report-file chart`)

// A fileReader copies one YAML document of a configuration file into settings.
type fileReader struct {
	*renderer.Document
	settings *Settings
	folder   string
	trust    trust
}

// readFile applies every valid setting in a configuration file, and returns the first mistake.
func (s *Settings) readFile(files fs.FS, name string, trust trust) error {
	content, err := vfs.ReadFile(files, name, vfs.MaxConfig)
	if err != nil {
		return err
	}
	for _, document := range renderer.ReadManifests(textfile.New(name, string(content))) {
		r := fileReader{document, s, filepath.Dir(name), trust}
		if document.Broken() {
			return cmp.Or(err, finding.SyntaxError(document))
		}
		for _, duplicate := range document.Duplicates() {
			err = cmp.Or(err, r.errorAt(duplicate.Path, "%s is given twice", duplicate.Path))
		}
		for step, value := range fieldpath.Children(document.Object()) {
			err = cmp.Or(err, r.readKey(step.Key, value))
		}
	}
	return err
}

// readKey reads one top-level key. Each key is a flag, except for the sections listed here.
func (r fileReader) readKey(key string, value any) error {
	at := fieldpath.New(key)
	switch key {
	case "ignore":
		return r.readIgnores(at, value)
	case "rules":
		return r.readLevels(at, value)
	case "releases":
		return r.readReleases(at, value)
	case "exclude":
		return r.readExclusions(at, value)
	}
	return r.readFlag(key, value)
}

func (r fileReader) placeOfKey(path fieldpath.Path) renderer.Place {
	return r.Origin(r.Find(path).Key).Place
}

func (r fileReader) errorAt(path fieldpath.Path, format string, arguments ...any) error {
	text := fmt.Sprintf(format, arguments...)
	return &finding.PlacedError{Location: finding.LocationOf(r.placeOfKey(path)), Text: text}
}

// texts returns a scalar or a list of scalars as written, so that 1.30 does not become 1.3.
func (r fileReader) texts(path fieldpath.Path, value any) (texts []string, ok bool) {
	switch value := value.(type) {
	case string, bool:
		return []string{fmt.Sprint(value)}, true
	case []any:
		for i, item := range value {
			more, ok := r.texts(path.Item(i), item)
			if !ok {
				return nil, false
			}
			texts = append(texts, more...)
		}
		return texts, true
	}
	if fieldpath.IsScalar(value) { // a number
		written := r.Find(path).Value
		return []string{r.Text[written.Start:written.End]}, true
	}
	return nil, value == nil
}

func (r fileReader) readFlag(key string, value any) error {
	at, flag := fieldpath.New(key), r.settings.flags.Lookup(key)
	if slices.Contains(commandLineOnly, key) {
		return r.errorAt(at, "%s can only be set on the command line, as --%s", key, key)
	}
	if flag == nil || key == "config" || key == "help" {
		return r.errorAt(at, "unknown key %q%s", key, didYouMean("", strings.ToLower(key)))
	}
	texts, ok := r.texts(at, value)
	if _, isList := flag.Value.(pflag.SliceValue); !ok || len(texts) > 1 && !isList {
		return r.errorAt(at, "%s must be %s", key, describeType(flag))
	}
	if flag.Changed {
		return nil
	}
	for _, text := range texts {
		if r.trust == foundInChart && !chartMaySet(r.folder, flag.Name, text) {
			return r.errorAt(at, "a configuration file inside a chart may not set %s like this; "+moveOutOfChart, key)
		}
		if r.trust != namedByUser && r.settings.skipsFoundSetting(flag.Name, text) {
			continue
		}
		text = r.rebase(flag.Name, text)
		if r.trust != namedByUser {
			if err := r.settings.checkFoundSetting(vfs.CheckoutOf(r.folder), flag.Name, text); err != nil {
				return r.errorAt(at, "%s: %v", key, err)
			}
		}
		if r.settings.flags.Set(key, text) != nil {
			return r.errorAt(at, "%s must be %s", key, describeType(flag))
		}
	}
	return nil
}

const moveOutOfChart = "move the file out of the chart, or pass it with --config"

// rebase converts a path in a setting's value from relative to the configuration file to relative to the working
// folder. It returns any other value unchanged.
func (r fileReader) rebase(setting, text string) string {
	if url, folder := clones.Split(text); setting == "source" && folder != "" && !filepath.IsAbs(folder) {
		return url + "=" + r.folder + string(filepath.Separator) + folder
	} else if r.isRelativePath(setting, text) {
		return strings.TrimPrefix(r.folder+string(filepath.Separator)+text, "."+string(filepath.Separator))
	}
	return text
}

// isRelativePath reports whether a value is a path that is relative to the configuration file.
func (r fileReader) isRelativePath(setting, text string) bool {
	if setting == "after" {
		return strings.HasPrefix(text, ".")
	}
	if setting == "crds" && r.trust != foundInChart && strings.Contains(text, "@") && source.IsRemote(text) {
		if _, err := os.Stat(filepath.Join(r.folder, text)); err != nil {
			return false // it is repository/name@VERSION
		}
	}
	isURL := strings.Contains(text, "://")
	return slices.Contains(pathSettings, setting) && !filepath.IsAbs(text) && !isURL && text != "default"
}

func (r fileReader) readIgnores(at fieldpath.Path, value any) error {
	entries, isList := value.([]any)
	if !isList && value != nil {
		return r.errorAt(at, "ignore must be a list")
	}
	for i, written := range entries {
		e := ignore.Entry{Folder: r.folder}
		fields := map[string]*string{
			"rule": &e.Rule, "kind": &e.Kind, "name": &e.Name, "file": &e.File, "path": &e.Path,
		}
		for step, pattern := range fieldpath.Children(written) {
			key := at.Item(i).Child(step.Key)
			if fields[step.Key] == nil {
				return r.errorAt(key, "unknown key %q; ignore takes rule, kind, name, file and path", step.Key)
			}
			text, isText := fieldpath.Text(pattern)
			if !isText {
				return r.errorAt(key, "%s must be a string", step.Key)
			}
			*fields[step.Key] = text
		}
		if e == (ignore.Entry{Folder: r.folder}) {
			return r.errorAt(at.Item(i), "an entry of ignore needs a rule, kind, name, file or path")
		}
		e.RuleAt = r.Origin(r.Find(at.Item(i).Child("rule")).Value).Place
		r.settings.Filter.Ignore = append(r.settings.Filter.Ignore, e)
	}
	return nil
}

func (r fileReader) readLevels(at fieldpath.Path, value any) error {
	if _, isMap := value.(map[string]any); !isMap && value != nil {
		return r.errorAt(at, "rules must be a map, with entries such as unused-value: off")
	}
	for step, written := range fieldpath.Children(value) {
		severity := finding.Severity(strings.ToLower(fieldpath.As[string](written)))
		if written == false { // YAML reads off as false
			severity = ignore.Off
		}
		if !slices.Contains([]finding.Severity{finding.Error, finding.Warning, ignore.Off}, severity) {
			return r.errorAt(at.Child(step.Key), "the severity of %s must be error, warning or off", step.Key)
		}
		level := ignore.Level{Rule: step.Key, Severity: severity, RuleAt: r.placeOfKey(at.Child(step.Key))}
		r.settings.Filter.Levels = append(r.settings.Filter.Levels, level)
	}
	return nil
}

func (r fileReader) readExclusions(at fieldpath.Path, value any) error {
	patterns, ok := r.texts(at, value)
	if !ok || slices.Contains(patterns, "") {
		return r.errorAt(at, "exclude must be a path or a list of paths")
	}
	r.settings.Filter.Exclude.Folder = r.folder
	for _, pattern := range patterns {
		if r.trust == foundInChart && !filepath.IsLocal(pattern) {
			return r.errorAt(at, "a configuration file inside a chart may not exclude outside paths; "+moveOutOfChart)
		}
		r.settings.Filter.Exclude.Add(pattern)
	}
	return nil
}
