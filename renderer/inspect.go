package renderer

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/inspect"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/probe"
)

// Inspect returns what the release is made of. It is for the command alone.
func (r *Release) Inspect() inspect.Inputs[File] {
	inputs := inspect.Inputs[File]{Given: r.user.all(), Mentions: r.mentions, MentionsIn: r.mentionsIn, Unread: r.unread}
	charts := map[*unit]*inspect.Chart[File]{}
	for u := range r.chart.top.units {
		chart := &inspect.Chart[File]{
			Name: u.loaded.Name, Prefix: u.Prefix, Parent: charts[u.parent], Condition: u.dependency.Condition, Tags: u.dependency.Tags,
			Enabled: r.prepared.Enabled[u.Path], Defaults: u.loaded.Defaults, Templates: u.Templates, Files: u.files,
		}
		for _, t := range u.Templates {
			chart.TemplateFiles = append(chart.TemplateFiles, r.chart.templates[t.Name].file)
		}
		charts[u], inputs.Charts = chart, append(inputs.Charts, chart)
	}
	for _, l := range r.user.given() {
		inputs.Layers = append(inputs.Layers, inspect.Layer[File]{Values: l.values, File: l.file, Flag: l.flag})
	}
	return inputs
}

func (r *Release) mentionsIn(template string) *flow.Key {
	analysis, t := r.chart.newAnalysis(), r.chart.templates[template]
	analysis.Run(t.unit.Chart, t.Template)
	return analysis.Values
}

// With returns the release as it would be if the user had set one more key. An error is a [*Failure].
func (r *Release) With(key Path, value any) (*Release, error) {
	// The user's list replaces the chart's as a whole.
	if list := slices.IndexFunc(key, func(step fieldpath.Step) bool { return step.InList }); list >= 0 {
		whole, _ := key[:list].Get(r.Values())
		key, value = key[:list], key[list:].With(whole, value)
	}
	return r.chart.Release(r.user.With(key, value), r.options)
}

// Probe renders with probes in the templates. It is for the command alone.
func (r *Release) Probe(probes *probe.Set, see probe.Observer) ([]*Document, error) {
	sources := r.sources()
	for name := range sources {
		sources[name] = probes.Text(r.chart.templates[name].Template)
	}
	session := probes.Start(see)
	lookup := func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		if answer := session.Answer(apiVersion); answer != nil || r.options.Lookup == nil {
			return answer, nil
		}
		return r.options.Lookup(apiVersion, kind, namespace, name)
	}
	rendered, err := r.runEngine(sources, fieldpath.Clone(r.Values()).(map[string]any), lookup)
	return r.documents(rendered), err
}
