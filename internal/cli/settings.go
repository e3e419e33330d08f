package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const envPrefix = "HELM_VALIDATE_"

// settingsFor returns the options for an input in a folder, or for stdin if that is ".".
func (i invocation) settingsFor(folder string) (*options, error) {
	o, err := parseFlags(i.arguments)
	if err != nil {
		return nil, err
	}
	for _, name := range o.names() {
		variable := envPrefix + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		// Scripts that install us are likely to have HELM_VALIDATE_VERSION, and mean our own.
		if value := os.Getenv(variable); value != "" && !o.flags.Changed(name) && name != "version" {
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
