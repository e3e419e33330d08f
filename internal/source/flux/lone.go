package flux

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"helm-validate/internal/base/once"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// This file finds a variable that was renamed where it is set but not where it is used, or the reverse.

// An unsetUse is an object that uses a variable which the repository does not set.
type unsetUse struct {
	target   *deploy.Target
	object   placed.Value
	variable string
	// mayBeSet is true if a ConfigMap or a Secret that is not in the repository may set the variable.
	mayBeSet bool
}

// reportLoneVariables reports a variable that may be set elsewhere but that no other file of the cluster uses, and a
// variable that is set and not used while a similar one is used and not set.
func (c *cluster) reportLoneVariables() {
	var isLone once.PerKey[string, bool]
	for _, use := range c.unsetUses {
		t := use.target
		if !use.mayBeSet {
			c.reportRenamed(t, use.variable)
		} else if isLone.Get(use.variable, func() bool { return c.hasOneUser(use.variable) }) {
			message := "no other file uses the variable " + use.variable + ", and the repository does not set it"
			t.Report(rule.UnmatchedName, useOf(use.object, use.variable), message, "make sure that the cluster sets it")
		}
	}
}

func (c *cluster) hasOneUser(variable string) bool {
	user := ""
	for _, t := range c.Targets {
		for _, file := range t.Files {
			if file == user || !c.uses(file, variable) {
				continue
			} else if user != "" {
				return false
			}
			user = file
		}
	}
	return true
}

func (c *cluster) uses(file, variable string) bool {
	text := c.Text(file)
	isVariable := func(match []string) bool { return match[1] == variable }
	return strings.Contains(text, "${"+variable) &&
		slices.ContainsFunc(variableUse.FindAllStringSubmatch(text, -1), isVariable)
}

// reportRenamed reports the variables that a Kustomization sets itself, does not use, and that resemble an unset one.
func (c *cluster) reportRenamed(t *deploy.Target, unset string) {
	own := t.Declared.Get("spec", "postBuild", "substitute")
	for _, name := range own.Keys() {
		isUser := func(file string) bool { return c.uses(file, name) }
		if areAlike(name, unset) && !slices.ContainsFunc(t.Files, isUser) {
			message := fmt.Sprintf("nothing uses the variable %s, and %s is used but not set", name, unset)
			t.Report(rule.UnmatchedName, keyOf(own.Get(name)), message, "use the same name in both places")
		}
	}
}

// areAlike reports whether two variables have a similar spelling, or share at least half of their words.
func areAlike(a, b string) bool {
	x, y := sets.New(strings.Split(a, "_")...), sets.New(strings.Split(b, "_")...)
	return 2*x.Intersection(y).Len() >= max(x.Len(), y.Len()) || spelling.IsSimilar(a, b)
}
