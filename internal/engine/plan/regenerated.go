package plan

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/applier"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/operation"
	"helm-validate/renderer"
)

// A regeneration is the search for passwords and pod templates that get new random values.
type regeneration struct {
	chart func() *chart
	by    *applier.Applier
	// eachSync is set if the applier, such as Argo CD, renders without lookup, so that every sync has new
	// random values.
	eachSync bool
	// given returns the set of the release's scalar values, each in base64 as a Secret would hold it.
	given func() map[string]bool
	// stable lists the templates of the Secrets whose data is the same in each render.
	stable []string
}

// regenerated returns warnings about installed passwords and pod templates that get new random values.
func regenerated(transitions []operation.Transition, r *renderer.Release, by *applier.Applier) []*renderer.Failure {
	g := regeneration{by: by, eachSync: by.OnlyTemplates && by.IsController}
	g.chart = sync.OnceValue(func() *chart { return newChart(r) })
	g.given = sync.OnceValue(func() map[string]bool {
		texts := map[string]bool{"": true}
		fieldpath.Visit(r.Values(), func(_ fieldpath.Path, value any) { texts[encode(fieldpath.String(value))] = true })
		return texts
	})
	var all []*renderer.Failure
	var workloads []*renderer.Document
	byTemplate := map[string]*renderer.Failure{}
	for _, t := range transitions {
		switch {
		case t.Outcome != operation.Sent || !t.After.Rendered():
		case t.ID.Kind == "Secret":
			for _, warning := range g.checkSecret(t) {
				all = append(all, warning)
				byTemplate[t.After.Template] = warning
			}
		case isWorkload(t.ID) && g.eachSync:
			workloads = append(workloads, t.After)
		}
	}
	return append(all, g.checkWorkloads(workloads, byTemplate)...)
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// checkSecret reports the keys of a Secret that get a new random value in place of the installed one.
func (g *regeneration) checkSecret(t operation.Transition) (warnings []*renderer.Failure) {
	d := t.After
	if !g.eachSync && (t.Before == nil || t.Before.Text == d.Text) {
		return nil
	}
	data, installed := secretData(d), secretData(t.Before)
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(data)), func(key string) bool {
		old, isInstalled := installed[key]
		return !g.eachSync && (!isInstalled || old == data[key]) || g.given()[data[key]]
	})
	// keepDiffering renders the Secret again, and keeps the keys whose values differ from the render before.
	keepDiffering := func() {
		if len(keys) > 0 {
			again := secretData(g.chart().undo([]string{d.Template}).find(d))
			keys = slices.DeleteFunc(keys, func(key string) bool { return len(again) == 0 || again[key] == data[key] })
			data = again
		}
	}
	if len(keys) == 0 || !g.chart().mayRun(d.Template, g.chart().varies) {
		keys = nil
	} else if !g.chart().mayRun(d.Template, usesRandomText) {
		return nil // the Secret has only certificates or salted hashes, which take long to generate
	}
	if keepDiffering(); len(keys) == 0 {
		g.stable = append(g.stable, d.Template)
	}
	// Trial renders repeat their certificates and salted hashes, so only random text differs between two of them.
	if keepDiffering(); len(keys) == 0 {
		return nil
	}
	pins := g.chart().pinningValues(d)
	for _, key := range keys {
		warnings = append(warnings, g.secretWarning(d, key, pins[key]))
	}
	return warnings
}

func usesRandomText(template string) bool {
	return strings.Contains(template, "rand") || strings.Contains(template, "uuidv4")
}

// secretWarning returns the warning about one key of a Secret. pin names the chart value that the user can set to keep
// that key stable, or is "".
func (g *regeneration) secretWarning(d *renderer.Document, key, pin string) *renderer.Failure {
	message := fmt.Sprintf("the upgrade replaces %s of %s with a new random value", key, d)
	hint := "take it from a value, or read the installed Secret with lookup"
	if g.eachSync {
		message = fmt.Sprintf("%s of %s gets a new random value each time %s renders it", key, d, g.by.Name)
		hint = "take it from a value or from an existing Secret, since lookup finds nothing there"
	}
	if pin != "" {
		hint = "set " + pin + " to keep it"
	}
	path := fieldpath.New("stringData", key)
	if path.At(d.Object()) == nil {
		path = fieldpath.New("data", key)
	}
	return lossAt(rule.RegeneratedSecret, d, path, message, hint)
}

// checkWorkloads reports the workloads whose pod template differs in each render. secrets maps a template to the
// warning about its Secret. If a workload differs because of the checksum of such a Secret, checkWorkloads extends that
// warning instead of adding one.
func (g *regeneration) checkWorkloads(
	workloads []*renderer.Document, secrets map[string]*renderer.Failure,
) (warnings []*renderer.Failure) {
	var templates []string
	for _, d := range workloads {
		if g.chart().mayRun(d.Template, g.chart().varies, g.stable...) {
			templates = append(templates, d.Template)
		}
	}
	if templates == nil {
		return nil
	}
	later, restarted := g.chart().renderLater(templates), map[*renderer.Failure][]string{}
	for _, d := range workloads {
		other := later.find(d)
		if other == nil || other.Text == d.Text {
			continue
		}
		ch := change{fields: compare(other.Object(), d.Object())}
		ch.After = d
		i := slices.IndexFunc(ch.fields, field.isInPodTemplate)
		if ch.addRollout(); i < 0 || !ch.restarts {
			continue
		}
		f, included := ch.fields[i], g.chart().reach(d.Template)
		n := slices.IndexFunc(included, func(name string) bool { return secrets[name] != nil })
		if n >= 0 && f.routine(d) == checksums {
			restarted[secrets[included[n]]] = append(restarted[secrets[included[n]]], d.String())
			continue
		}
		const format = "%s of %s gets a new value each time %s renders it, so a sync restarts the pods"
		const hint = "make it only from values that stay the same, and not from random text, new keys or the time"
		message := fmt.Sprintf(format, f.Path.Field(), d, g.by.Name)
		warnings = append(warnings, lossAt(rule.RandomRestart, d, f.Path, message, hint))
	}
	for warning, names := range restarted {
		warning.Message += ", and its checksum then restarts " + strings.Join(names, ", ")
	}
	return warnings
}

// secretData returns the data of a Secret as the server stores it. The document may be nil.
func secretData(d *renderer.Document) map[string]string {
	if d == nil {
		return nil
	}
	return fieldpath.Texts(fieldpath.As[map[string]any](normalize(d.Object()), "data"))
}

var secretValue = regexp.MustCompile(`(?i)(password|pass|secret|key|token|cookie|salt)$`)

// pinningValues maps each key of a Secret to the name of the chart value that is empty now, and that
// would supply the key if it were set. It gives each candidate value a different text in one trial
// render, and looks where those texts appear.
func (c *chart) pinningValues(d *renderer.Document) map[string]string {
	var values any = c.Values()
	candidates := map[string]string{}
	for key, value := range fieldpath.Walk(c.Values()) {
		if value != nil && value != "" {
			continue
		}
		name := strings.ToLower(key.String())
		if secretValue.MatchString(name) && !strings.Contains(name, "existing") && !strings.Contains(name, "global.") {
			text := fmt.Sprintf("pinned%026d", len(candidates))
			candidates[encode(text)] = key.String()
			values = key.With(values, text)
		}
	}
	pinned := c.render(c.Release, []string{d.Template}, c.Sources(nil), values.(map[string]any))
	pins := secretData(pinned.find(d))
	for key, text := range pins {
		pins[key] = candidates[text]
	}
	return pins
}
