package plan

import (
	"cmp"
	"slices"
	"strings"

	"helm-validate/internal/engine/operation"
	"helm-validate/renderer"
)

// AssumeUpgraded replaces the installed objects with what the earlier chart renders in an upgrade, so
// that a plan omits the changes that would happen in the first upgrade even with no edit. Such changes
// come from a template that tests .Release.IsUpgrade, or from the checksum of a password that is random
// in an install and is read with lookup afterwards.
func (c *Case) AssumeUpgraded() {
	earlier, now := c.Earlier.Release, c.Now.Release
	if now == nil || !now.Options.Upgrade || c.Earlier.Documents == nil {
		return
	}
	old, secrets := newChart(earlier), secretTemplates(c.Transitions)
	var affected []*operation.Transition
	var templates []string
	for i, t := range c.Transitions {
		if t.Before == nil || t.After == nil || !t.Before.Rendered() || t.After.Text == t.Before.Text {
			continue
		}
		if old.mayRunOutsideSecrets(t.Before, testsInstallOrUpgrade, secrets) ||
			hasNewChecksum(t) && old.mayRun(t.Before.Template, containing("lookup")) {
			affected = append(affected, &c.Transitions[i])
			templates = append(templates, t.Before.Template)
		}
	}
	if affected == nil {
		return
	}
	options := earlier.Options
	options.Upgrade, options.Lookup, options.SkipSchema = true, now.Options.Lookup, true
	options.Revision = 1 // a chart that prints the revision changes with every upgrade
	upgraded, err := (&renderer.Chart{Index: earlier.Index}).Release(earlier.UserValues, options)
	if err != nil {
		return
	}
	objects := old.render(upgraded, templates, upgraded.Sources(nil), upgraded.Values())
	for _, t := range affected {
		t.Before = cmp.Or(objects.find(t.Before), t.Before)
	}
}

// testsInstallOrUpgrade reports whether a template uses .Release.IsInstall or .Release.IsUpgrade.
func testsInstallOrUpgrade(text string) bool { return strings.Contains(text, ".Release.Is") }

// hasNewChecksum reports whether the two versions of an object differ in a line with a checksum.
func hasNewChecksum(t operation.Transition) bool {
	return slices.ContainsFunc(strings.Split(t.Before.Text, "\n"), func(line string) bool {
		return strings.Contains(line, "checksum") && !strings.Contains(t.After.Text, line)
	})
}
