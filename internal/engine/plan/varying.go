package plan

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"helm-validate/internal/base/template/stub"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/finding"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// This file finds the output that varies although the inputs stay the same: random text, the time and the revision.

var (
	varyingCause = &edit{Edit: finding.Edit{Text: "generated anew by each upgrade"}}
	revisionUse  = regexp.MustCompile(`[$.\w]*\.Release\.Revision\b`)
)

// later rewrites a template so that it prints what it would print in the next upgrade.
func (c *chart) later(text string) string {
	return c.laterTexts.Get(text, func() string {
		if c.Options.Upgrade && strings.Contains(text, ".Release.Revision") {
			return rerender.Later(revisionUse.ReplaceAllString(text, "(add1 $0)"))
		}
		return rerender.Later(text)
	})
}

// varies reports whether a template's text may print something else in the next upgrade.
func (c *chart) varies(text string) bool {
	return c.later(text) != text || len(stub.SlowCalls(text)) > 0 ||
		strings.Contains(text, "shuffle") || strings.Contains(text, "encryptAES")
}

// renderLater renders some templates as the next upgrade would. It returns nil if templates is empty, or
// if the render fails.
func (c *chart) renderLater(templates []string) objects {
	if len(templates) == 0 {
		return nil
	}
	sources := c.Sources(nil)
	needed := c.needed(templates)
	for name, text := range sources {
		if needed[name] || c.Index.Templates[name].MayHoldHelpers() {
			sources[name] = c.later(text)
		}
	}
	return c.render(c.Release, templates, sources, c.Values())
}

// blameVarying records varyingCause for the fields and the object names that differ from render to render. own is the
// output of the new release. It also adds the fields that hold the time, and are unchanged only because both revisions
// were rendered within the same second.
func (c *chart) blameVarying(changes []*change, own objects) {
	changes = slices.DeleteFunc(slices.Clone(changes), func(ch *change) bool {
		d := documentOf(ch.Transition)
		isOpen := func(f field) bool { return !f.isFinal && !f.isFromEdit && f.routine(d) != versionLabels }
		if ch.action == finding.Update && !slices.ContainsFunc(ch.fields, isOpen) {
			return !c.mayPrintTime(d)
		}
		return !c.mayRun(d.Template, c.varies)
	})
	later := c.renderLater(templatesOf(changes))
	if later == nil {
		return
	}
	for _, ch := range changes {
		differences, _ := ch.differences(later, own)
		for _, f := range differences {
			if !f.overlaps(ch.fields) {
				ch.fields = append(ch.fields, f)
			}
		}
		ch.blame(later, own, varyingCause)
		ch.markExplained()
	}
}

// mayPrintTime reports whether a document may depend on the time. Many documents can reach a helper that calls now, so
// a helper counts only if the document has this year's number, or the first digits of the current Unix time.
func (c *chart) mayPrintTime(d *renderer.Document) bool {
	now := time.Now()
	looksLikeTime := strings.Contains(d.Text, now.Format("2006")) ||
		strings.Contains(d.Text, strconv.FormatInt(now.Unix()/1e6, 10))
	return rerender.UsesTime(c.texts[d.Template]) || looksLikeTime && c.mayRun(d.Template, rerender.UsesTime)
}

// randomNames maps each object name that differs from render to render to a stable pattern, such as migrate-*.
func randomNames(transitions []operation.Transition) map[string]string {
	unpaired := map[*renderer.Release][]*renderer.Document{}
	for _, t := range transitions {
		if d := documentOf(t); d.Rendered() && (t.Before == nil || t.After == nil) {
			unpaired[d.Release()] = append(unpaired[d.Release()], d)
		}
	}
	names := map[string]string{}
	for release, documents := range unpaired {
		c, secrets := newChart(release), secretTemplates(transitions)
		isRandom := func(text string) bool { return c.later(text) != text }
		documents = slices.DeleteFunc(documents, func(d *renderer.Document) bool {
			return !c.mayRunOutsideSecrets(d, isRandom, secrets)
		})
		maps.Copy(names, rerender.RandomNames(release, documents))
	}
	return names
}

// mayRunOutsideSecrets is like [chart.mayRun] for a document's template, but does not follow an include of one of the
// templates in secrets, which render Secrets. For a Secret, it tests only the template's own text. Nearly every chart
// has a helper that generates or keeps a Secret's password, and affects nothing else.
func (c *chart) mayRunOutsideSecrets(d *renderer.Document, passes func(text string) bool, secrets []string) bool {
	if d.Head().Kind == "Secret" {
		return passes(c.texts[d.Template])
	}
	return c.mayRun(d.Template, passes, secrets...)
}

// secretTemplates returns the templates that render a Secret.
func secretTemplates(transitions []operation.Transition) (templates []string) {
	for _, t := range transitions {
		if t.ID.Kind == "Secret" {
			templates = append(templates, documentOf(t).Template)
		}
	}
	return templates
}
