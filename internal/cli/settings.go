package cli

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"helm-validate/internal/source"
)

const envPrefix = "HELM_VALIDATE_"

// An origin is where a setting was given. Each prevails over those before it.
type origin int

const (
	unset origin = iota
	fromFile
	fromVariable
	fromFlag
)

// A configScope says whether a configuration file inside a chart counts.
type configScope bool

const (
	withChartConfig    configScope = true
	withoutChartConfig configScope = false
)

// settingsFor returns the options for an input in a folder, or for stdin if that is ".".
func (i invocation) settingsFor(folder string) (*options, error) {
	return i.settingsIn(folder, withChartConfig)
}

// settingsIn reads on past a mistake, and returns the first. A post-renderer that only
// warns must still learn that it does.
func (i invocation) settingsIn(folder string, scope configScope) (*options, error) {
	o, err := parseFlags(i.arguments)
	o.noteOrigins(fromFlag)
	err = cmp.Or(err, o.readVariables())
	o.noteOrigins(fromVariable)
	i.notePathsOfUser(o)
	file, trust := o.config, namedByUser
	if file == "" {
		file, trust = findConfig(i.files, folder, scope)
	}
	if trust == foundInChart {
		o.chartConfig = file
	}
	if o.configFile = file; file != "" {
		err = cmp.Or(err, o.readConfig(i.files, file, trust))
		o.noteOrigins(fromFile)
	}
	// Without the other post-renderer's work, the stream is not what the user wants installed.
	o.warnOnly = o.warnOnly && !o.lacksAfter
	return o, cmp.Or(err, o.settle())
}

func (o *options) noteOrigins(from origin) {
	o.flags.Visit(func(f *pflag.Flag) { o.origins[f.Name] = cmp.Or(o.origins[f.Name], from) })
}

// setIn names the chart's own configuration, for the end of a sentence, if a setting is from there.
func (o *options) setIn(name string) string {
	if o.origins[name] != fromFile || o.chartConfig == "" {
		return ""
	}
	return " in " + o.chartConfig
}

func (o *options) readVariables() (err error) {
	for _, name := range o.names() {
		variable := envPrefix + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		// Scripts that install us are likely to have HELM_VALIDATE_VERSION, and mean our own.
		hasVariable := name != "version" && !slices.Contains(onlyFlags, name)
		if value := os.Getenv(variable); value != "" && !o.flags.Changed(name) && hasVariable && o.flags.Set(name, value) != nil {
			err = cmp.Or(err, fmt.Errorf("%s must be %s", variable, o.wanted(name)))
		}
	}
	return err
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
func findConfig(files fs.FS, folder string, scope configScope) (string, trust) {
	exists := func(path string) bool {
		_, err := fs.Stat(files, path)
		return err == nil
	}
	for {
		file, inChart := filepath.Join(folder, configName), source.IsChartFolder(folder)
		if exists(file) && !inChart {
			return file, foundInCheckout
		} else if inChart && scope == withChartConfig && exists(file) {
			return file, foundInChart
		}
		absolute, err := filepath.Abs(folder)
		if err != nil || absolute == filepath.Dir(absolute) || isCheckout(folder) {
			return "", foundInCheckout
		}
		folder = filepath.Join(folder, "..")
	}
}

func isCheckout(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, ".git"))
	return err == nil
}
