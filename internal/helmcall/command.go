// Package helmcall finds the Helm process that runs this program as its post-renderer, reads its command line, and
// opens its standard error. Helm itself tells a post-renderer nothing.
package helmcall

import (
	"encoding/csv"
	"slices"
	"strconv"
	"strings"
)

// A Command is a helm install, upgrade or template that has a post-renderer.
type Command struct {
	// Verb is install, upgrade or template.
	Verb           string
	Release, Chart string
	flags          map[string][]string
}

// valueFlags are the flags of helm install, upgrade and template, in Helm 3 and 4, that take the next argument as their
// value. All others take no value, or take it after an equals sign. --server-side takes the next argument only in helm
// upgrade, so readFlag handles it separately.
var valueFlags = strings.Fields(`
	api-versions burst-limit ca-file cert-file color colour content-cache description history-max key-file keyring
	kube-apiserver kube-as-group kube-as-user kube-ca-file kube-context kube-tls-server-name kube-token kube-version
	kubeconfig labels name-template namespace output output-dir password post-renderer post-renderer-args qps
	registry-config repo repository-cache repository-config set set-file set-json set-literal set-string show-only
	timeout username values version`)

var shorthands = map[byte]string{
	'a': "api-versions", 'f': "values", 'g': "generate-name", 'i': "install", 'l': "labels",
	'n': "namespace", 'o': "output", 's': "show-only",
}

// Parse reads the arguments after the program's name. It returns nil unless they are an install, upgrade or template
// with --post-renderer.
func Parse(arguments []string) *Command {
	c := &Command{flags: map[string][]string{}}
	var words []string
	for len(arguments) > 0 {
		argument := arguments[0]
		arguments = arguments[1:]
		switch {
		case argument == "--":
			words, arguments = append(words, arguments...), nil
		case len(argument) < 2 || argument[0] != '-':
			words = append(words, argument)
		default:
			arguments = c.readFlag(argument, arguments)
		}
	}
	verbs := []string{"install", "upgrade", "template"}
	if len(words) < 2 || !slices.Contains(verbs, words[0]) || c.Flag("post-renderer") == "" {
		return nil
	}
	c.Verb, c.Chart = words[0], words[len(words)-1]
	if len(words) > 2 {
		c.Release = words[1]
	}
	return c
}

// readFlag records one flag, and returns the remaining arguments.
func (c *Command) readFlag(argument string, rest []string) []string {
	name, value, hasValue := strings.Cut(strings.TrimPrefix(argument, "--"), "=")
	if !strings.HasPrefix(argument, "--") {
		name, value = shorthands[argument[1]], strings.TrimPrefix(argument[2:], "=")
		if hasValue = value != ""; hasValue && argument[2] != '=' && !slices.Contains(valueFlags, name) {
			c.flags[name] = []string{"true"}
			return c.readFlag("-"+value, rest) // -if values.yaml
		}
	}
	switch {
	case hasValue:
	case len(rest) > 0 && slices.Contains(valueFlags, name),
		len(rest) > 0 && name == "server-side" && slices.Contains([]string{"true", "false", "auto"}, rest[0]):
		value, rest = rest[0], rest[1:]
	default:
		value = "true"
	}
	c.flags[name] = append(c.flags[name], value)
	return rest
}

// Flag returns the last value of a flag, or "".
func (c *Command) Flag(name string) string {
	if values := c.All(name); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// Switch reports whether a boolean flag is on.
func (c *Command) Switch(name string) bool {
	on, _ := strconv.ParseBool(c.Flag(name))
	return on
}

// All returns every value of a flag. A nil Command has none.
func (c *Command) All(name string) []string {
	if c == nil {
		return nil
	}
	return c.flags[name]
}

// List is like All, and also splits each value at commas, as Helm does for some flags.
func (c *Command) List(name string) (items []string) {
	for _, value := range c.All(name) {
		fields, _ := csv.NewReader(strings.NewReader(value)).Read()
		items = append(items, fields...)
	}
	return items
}
