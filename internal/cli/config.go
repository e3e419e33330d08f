package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/diagnose"
	"helm-validate/internal/download"
	"helm-validate/internal/fieldpath"
	"helm-validate/internal/ignore"
	"helm-validate/renderer"
)

const (
	configName = ".helm-validate.yaml"
	envPrefix  = "HELM_VALIDATE_"
)

var (
	// pathSettings are files. In a configuration file they start from its folder.
	pathSettings = []string{"values", "crds", "schema-location", "each-values", "upgrade-from", "baseline", "report-file", "chart"}
	// chartSettings are all that a configuration file inside a chart may set, since the
	// chart may be a stranger's. They run nothing, and reach nothing outside the chart.
	chartSettings = strings.Fields(`ignore skip reject strict quiet verbose summary color with-subcharts require-schemas
		ignore-missing-schemas kube-version kube-versions api-versions helm-version name namespace set set-string set-json
		set-literal skip-schema-validation explore coverage values each-values crds
		schema-location baseline warn-only output`)
)

// settingsFor returns the options for an input in a folder, or for stdin if that is ".".
func (i invocation) settingsFor(folder string) (*options, error) {
	o, err := parseFlags(i.arguments)
	if err != nil {
		return nil, err
	}
	for _, name := range o.names() {
		variable := envPrefix + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		if value := os.Getenv(variable); value != "" && !o.flags.Changed(name) {
			if o.flags.Set(name, value) != nil {
				return nil, fmt.Errorf("%s must be %s", variable, o.wanted(name))
			}
		}
	}
	file, trusted := o.config, true
	if file == "" {
		file, trusted = findConfig(folder)
	}
	if file != "" {
		if err := o.readConfig(file, trusted); err != nil {
			return nil, err
		}
	}
	return o, errors.Join(o.exportHelmSettings(), o.settle())
}

func (o *options) wanted(name string) string {
	switch o.flags.Lookup(name).Value.Type() {
	case "bool":
		return "true or false"
	case "int":
		return "a number"
	case "duration":
		return "a time such as 90s"
	case "string":
		return "a string"
	}
	return "a string or a list of strings"
}

// findConfig looks upward, as far as the top of a git checkout.
func findConfig(folder string) (file string, trusted bool) {
	for {
		if file := filepath.Join(folder, configName); exists(file) {
			return file, !isChartFolder(folder)
		}
		absolute, err := filepath.Abs(folder)
		if err != nil || absolute == filepath.Dir(absolute) || exists(filepath.Join(folder, ".git")) {
			return "", false
		}
		folder = filepath.Join(folder, "..")
	}
}

// A config is a configuration file that is being read.
type config struct {
	*renderer.Document
	folder  string
	trusted bool
}

func (o *options) readConfig(name string, trusted bool) error {
	content, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	for _, document := range renderer.ReadManifests(renderer.NewFile(name, content)) {
		c := config{document, filepath.Dir(name), trusted}
		if document.Object == nil {
			offset, reason := document.Defect()
			return fmt.Errorf("%s: %s", diagnose.Location(c.Origin(renderer.Span{Start: offset, End: offset}).Place), strings.TrimSuffix(reason, " with apiVersion and kind"))
		}
		for _, duplicate := range document.Duplicates {
			return c.errorAt(duplicate.Path, "%s is given twice", duplicate.Path)
		}
		for step, value := range fieldpath.Children(document.Object) {
			if err := c.set(o, step.Key, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c config) errorAt(path fieldpath.Path, format string, arguments ...any) error {
	return fmt.Errorf("%s: %s", diagnose.Location(c.Origin(c.Find(path).Key).Place), fmt.Sprintf(format, arguments...))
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
	if key == "ignore" {
		return c.readIgnores(o, value)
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
		isPath := slices.Contains(pathSettings, flag.Name)
		leaves := isPath && (!filepath.IsLocal(text) || strings.ContainsAny(text, ":,")) || flag.Name == "output" && strings.Contains(text, "=")
		if !c.trusted && (leaves || !slices.Contains(chartSettings, flag.Name)) {
			return c.errorAt(at, "a file inside a chart may not set this %s; move it above the chart, or name it with --config", key)
		}
		if isPath && !filepath.IsAbs(text) && !download.IsURL(text) && text != "default" || flag.Name == "after" && strings.HasPrefix(text, ".") {
			text = c.folder + string(filepath.Separator) + text
			text = strings.TrimPrefix(text, "."+string(filepath.Separator))
		}
		if o.flags.Set(key, text) != nil {
			return c.errorAt(at, "%s must be %s", key, o.wanted(key))
		}
	}
	return nil
}

func (c config) readIgnores(o *options, value any) error {
	at := fieldpath.New("ignore")
	entries, isList := value.([]any)
	if !isList && value != nil {
		return c.errorAt(at, "ignore must be a list")
	}
	for i, entry := range entries {
		rule := ignore.Rule{Folder: c.folder}
		fields := map[string]*string{"rule": &rule.Rule, "kind": &rule.Kind, "name": &rule.Name, "file": &rule.File, "path": &rule.Path}
		for step, pattern := range fieldpath.Children(entry) {
			field, isText := fields[step.Key], false
			if field == nil {
				return c.errorAt(at.Item(i).Child(step.Key), "unknown key %q; ignore takes rule, kind, name, file and path", step.Key)
			} else if *field, isText = fieldpath.Text(pattern); !isText {
				return c.errorAt(at.Item(i).Child(step.Key), "%s must be a string", step.Key)
			}
		}
		if rule == (ignore.Rule{Folder: c.folder}) {
			return c.errorAt(at.Item(i), "an entry of ignore needs a rule, kind, name, file or path")
		}
		o.ignore = append(o.ignore, rule)
	}
	return nil
}
