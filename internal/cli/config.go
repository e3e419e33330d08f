package cli

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/finding"
	"helm-validate/internal/source"
	"helm-validate/renderer"
)

const configName = ".helm-validate.yaml"

// pathSettings are files. In a configuration file they start from its folder.
var pathSettings = []string{"values", "crds", "schema-location", "each-values", "upgrade-from", "cluster-file", "baseline", "report-file", "chart"}

// A config is a configuration file that is being read.
type config struct {
	*renderer.Document
	folder string
	trust  trust
}

// A trust says how much a configuration file may do.
type trust int

const (
	// foundInChart may come with a stranger's chart, and foundInCheckout with a stranger's checkout.
	foundInChart trust = iota
	foundInCheckout
	namedByUser
)

// readConfig takes all the settings that it can, and returns the first mistake.
func (o *options) readConfig(files fs.FS, name string, trust trust) error {
	content, err := vfs.ReadFile(files, name, vfs.MaxConfig)
	if err != nil {
		return err
	}
	for _, document := range renderer.ReadManifests(textfile.New(name, string(content))) {
		c := config{document, filepath.Dir(name), trust}
		if document.Broken() {
			return cmp.Or(err, finding.SyntaxError(document))
		}
		for _, duplicate := range document.Duplicates() {
			err = cmp.Or(err, c.errorAt(duplicate.Path, "%s is given twice", duplicate.Path))
		}
		for step, value := range fieldpath.Children(document.Object()) {
			err = cmp.Or(err, c.set(o, step.Key, value))
		}
	}
	return err
}

func (c config) errorAt(path fieldpath.Path, format string, arguments ...any) error {
	return &finding.PlacedError{Location: finding.LocationOf(c.Origin(c.Find(path).Key).Place), Text: fmt.Sprintf(format, arguments...)}
}

// texts returns a scalar or a list of scalars as written, so that 1.30 does not become 1.3.
func (c config) texts(path fieldpath.Path, value any) (texts []string, ok bool) {
	if text, isString := value.(string); isString {
		return []string{text}, true
	} else if truth, isBool := value.(bool); isBool {
		return []string{fmt.Sprint(truth)}, true
	} else if _, isNumber := fieldpath.Text(value); isNumber {
		written := c.Find(path).Value
		return []string{c.Text[written.Start:written.End]}, true
	}
	list, isList := value.([]any)
	for i, item := range list {
		text, ok := c.texts(path.Item(i), item)
		if !ok {
			return nil, false
		}
		texts = append(texts, text...)
	}
	return texts, isList || value == nil
}

func (c config) set(o *options, key string, value any) error {
	at := fieldpath.New(key)
	switch {
	case key == "ignore":
		return c.readIgnores(o, value)
	case key == "rules":
		return c.readLevels(o, value)
	case key == "exclude":
		return c.readExclusions(o, value)
	case slices.Contains(onlyFlags, key):
		return c.errorAt(at, "%s is only taken from the command line, as --%s", key, key)
	}
	flag := o.flags.Lookup(key)
	if flag == nil || key == "config" || key == "help" {
		return c.errorAt(at, "unknown key %q%s", key, o.didYouMean("", strings.ToLower(key)))
	}
	texts, ok := c.texts(at, value)
	if kind := flag.Value.Type(); !ok || len(texts) > 1 && kind != "stringSlice" && kind != "stringArray" {
		return c.errorAt(at, "%s must be %s", key, o.wanted(key))
	}
	if flag.Changed {
		return nil
	}
	for _, text := range texts {
		if c.trust == foundInChart && !chartMaySet(c.folder, flag.Name, text) {
			return c.errorAt(at, "a file inside a chart may not set this %s; move it above the chart, or name it with --config", key)
		}
		if isRelativePath(flag.Name, text) && !c.namesChartOfRepository(flag.Name, text) {
			text = strings.TrimPrefix(c.folder+string(filepath.Separator)+text, "."+string(filepath.Separator))
		}
		if err := c.checkTrusted(o, flag.Name, text); err != nil {
			return c.errorAt(at, "%s: a file that was found, and not named with --config, %v", key, err)
		}
		if o.flags.Set(key, text) != nil {
			return c.errorAt(at, "%s must be %s", key, o.wanted(key))
		}
	}
	return nil
}

func (c config) checkTrusted(o *options, setting, text string) error {
	if c.trust == namedByUser {
		return nil
	}
	err := o.checkFoundSetting(vfs.CheckoutOf(c.folder), setting, text)
	o.lacksAfter = o.lacksAfter || err != nil && setting == "after"
	return err
}

// namesChartOfRepository tells repository/name@VERSION from a path.
func (c config) namesChartOfRepository(setting, text string) bool {
	_, err := os.Stat(filepath.Join(c.folder, text))
	isReference := err != nil && strings.Contains(text, "@") && source.IsRemote(text)
	return c.trust != foundInChart && setting == "crds" && isReference
}

func isRelativePath(setting, text string) bool {
	if setting == "after" {
		return strings.HasPrefix(text, ".")
	}
	return slices.Contains(pathSettings, setting) && !filepath.IsAbs(text) && !strings.Contains(text, "://") && text != "default"
}

func (c config) readIgnores(o *options, value any) error {
	at := fieldpath.New("ignore")
	entries, isList := value.([]any)
	if !isList && value != nil {
		return c.errorAt(at, "ignore must be a list")
	}
	for i, written := range entries {
		entry := ignore.Entry{Folder: c.folder}
		fields := map[string]*string{"rule": &entry.Rule, "kind": &entry.Kind, "name": &entry.Name, "file": &entry.File, "path": &entry.Path}
		for step, pattern := range fieldpath.Children(written) {
			field, isText := fields[step.Key], false
			if field == nil {
				return c.errorAt(at.Item(i).Child(step.Key), "unknown key %q; ignore takes rule, kind, name, file and path", step.Key)
			} else if *field, isText = fieldpath.Text(pattern); !isText {
				return c.errorAt(at.Item(i).Child(step.Key), "%s must be a string", step.Key)
			}
		}
		if entry == (ignore.Entry{Folder: c.folder}) {
			return c.errorAt(at.Item(i), "an entry of ignore needs a rule, kind, name, file or path")
		}
		entry.RuleAt = c.Origin(c.Find(at.Item(i).Child("rule")).Value).Place
		o.filter.Ignore = append(o.filter.Ignore, entry)
	}
	return nil
}

func (c config) readLevels(o *options, value any) error {
	at := fieldpath.New("rules")
	if _, isMap := value.(map[string]any); !isMap && value != nil {
		return c.errorAt(at, "rules must be a map, with entries such as unused-value: off")
	}
	for step, written := range fieldpath.Children(value) {
		severity := finding.Severity(strings.ToLower(fieldpath.As[string](written)))
		if written == false { // which is how YAML reads off
			severity = ignore.Off
		}
		if !slices.Contains([]finding.Severity{finding.Error, finding.Warning, ignore.Off}, severity) {
			return c.errorAt(at.Child(step.Key), "the severity of %s must be error, warning or off", step.Key)
		}
		o.filter.Levels = append(o.filter.Levels, ignore.Level{Rule: step.Key, Severity: severity, RuleAt: c.Origin(c.Find(at.Child(step.Key)).Key).Place})
	}
	return nil
}

func (c config) readExclusions(o *options, value any) error {
	at := fieldpath.New("exclude")
	patterns, ok := c.texts(at, value)
	if !ok || slices.Contains(patterns, "") {
		return c.errorAt(at, "exclude must be a path or a list of paths")
	}
	o.filter.Exclude.Folder = c.folder
	for _, pattern := range patterns {
		if c.trust == foundInChart && !filepath.IsLocal(pattern) {
			return c.errorAt(at, "a file inside a chart may only exclude paths inside it; move it above the chart, or name it with --config")
		}
		o.filter.Exclude.Add(pattern)
	}
	return nil
}
