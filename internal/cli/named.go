package cli

import (
	"cmp"
	"fmt"
	"slices"

	"helm-validate/internal/base/once"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/engine/diagnose"
	"helm-validate/renderer"
)

// What a flag names is read once, however many inputs, versions and values there are.
var (
	namedFiles  once.PerKey[string, []*renderer.Document]
	namedCharts once.PerKey[chartKey, *renderer.Chart]
)

type chartKey struct {
	reference   string
	remote      renderer.Remote
	helmVersion int
}

// named reads the manifests, or renders the charts, that a flag names. It does not check them.
func (t *target) named(argument string, values *renderer.Values) (documents []*renderer.Document, err error) {
	inputs, err := classify(argument, false)
	if err != nil {
		return nil, err
	}
	for _, in := range inputs {
		var more []*renderer.Document
		if in.chart != "" {
			more, err = t.renderNamed(in.chart, values)
		} else {
			more, err = readNamed(in.files)
		}
		if err != nil {
			return nil, err
		}
		documents = append(documents, more...)
	}
	if broken := slices.IndexFunc(documents, (*renderer.Document).Broken); broken >= 0 {
		return nil, defectOf(documents[broken])
	}
	return documents, nil
}

func readNamed(names []string) ([]*renderer.Document, error) {
	documents, err := parallel.Try(names, func(name string) ([]*renderer.Document, error) {
		return namedFiles.Do(name, func() ([]*renderer.Document, error) {
			file, err := readManifest(name)
			if err != nil {
				return nil, err
			}
			return renderer.ReadManifests(file), nil
		})
	})
	return slices.Concat(documents...), err
}

func (o *options) namedChart(reference string, remote renderer.Remote) (*renderer.Chart, error) {
	return namedCharts.Do(chartKey{reference, remote, o.helmVersion}, func() (*renderer.Chart, error) { return o.loadChart(reference, remote) })
}

func (t *target) renderNamed(reference string, values *renderer.Values) ([]*renderer.Document, error) {
	remote := t.remote
	remote.Version, remote.Repo = "", "" // those are for the chart under test
	chart, err := t.namedChart(reference, remote)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", reference, err)
	}
	release, err := chart.Release(values, t.render)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", reference, err)
	}
	output := release.Render()
	if values != nil && slices.ContainsFunc(output.Failures, func(f *renderer.Failure) bool { return !f.Warning() }) {
		return nil, fmt.Errorf("%s does not render with these values; helm validate %s says why", reference, reference)
	}
	return output.Documents, nil
}

// defectOf is for a broken document that keeps us from running.
func defectOf(d *renderer.Document) error {
	offset, reason := d.Defect()
	place := diagnose.Location(d.Origin(renderer.Span{Start: offset, End: offset}).Place)
	return fmt.Errorf("%s: invalid YAML: %s", cmp.Or(place.String(), d.Template), reason)
}
