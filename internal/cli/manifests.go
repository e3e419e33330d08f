package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
)

// readAll returns the documents of each input that is not a chart.
func readAll(inputs []input, settings []*options, t *tally) ([][]*renderer.Document, error) {
	manifests := make([][]*renderer.Document, len(inputs))
	for n, in := range inputs {
		for _, name := range in.files {
			file, err := readManifest(name)
			if err != nil {
				return nil, err
			}
			read := renderer.ReadManifests
			if name == "-" || settings[n].chart != "" {
				read = renderer.ReadStream
			}
			documents := read(file)
			switch {
			case len(documents) == 0 && name == "-":
				return nil, errors.New("stdin holds no resources")
			case len(documents) == 0:
				t.fail(settings[n], &renderer.Failure{
					Rule: renderer.EmptyInput, Message: "the file holds no resources", Origin: renderer.Origin{Place: file.Line(1)},
				})
			case in.found && !slices.ContainsFunc(documents, isManifest):
				t.note("%s was left out: it is not a Kubernetes manifest", file.Path)
			default:
				manifests[n] = append(manifests[n], documents...)
			}
		}
	}
	return manifests, nil
}

// isManifest tells resources from the other YAML in a folder, such as values files.
func isManifest(d *renderer.Document) bool {
	if d.Broken() {
		return strings.Contains(d.Text, "apiVersion") || strings.Contains(d.Text, "kind")
	}
	object := d.Object()
	isKustomizeFile := object["kind"] == "Kustomization" && object["spec"] == nil
	return !isKustomizeFile && (object["apiVersion"] != nil || object["kind"] != nil || object["metadata"] != nil)
}

func (o *options) validateManifests(documents []*renderer.Document, crds []map[string]any, t *tally) error {
	if len(documents) == 0 {
		return nil
	}
	targets, err := o.targets()
	if err != nil {
		return err
	}
	for _, target := range targets {
		e, err := target.withCRDs(crds).examineManifests(documents)
		if err != nil {
			return err
		}
		t.add(e)
	}
	return nil
}

func (t *target) examineManifests(documents []*renderer.Document) (examination, error) {
	t, err := t.over(nil)
	if err != nil {
		return examination{}, err
	}
	var release *renderer.Release
	if t.chart != "" {
		chart, err := t.namedChart(t.chart, t.remote)
		if err == nil {
			release, err = t.adopt(chart, documents)
		}
		if err != nil {
			return examination{}, fmt.Errorf("--chart: %w", err)
		}
		t = t.withCRDs(judge.CRDs(release.CRDs()))
	}
	result, err := t.checker.Output(renderer.Output{Documents: documents})
	result.Release = release
	return t.examine(result), err
}

// adopt places documents that Helm rendered in the templates of their chart.
func (t *target) adopt(chart *renderer.Chart, documents []*renderer.Document) (*renderer.Release, error) {
	values, err := t.values.Read(t.helmVersion)
	if err != nil {
		return nil, err
	}
	render := t.render
	for i := 0; i < len(documents) && render.Name == ""; i++ {
		render.Name = fieldpath.As[string](documents[i].Object(), "metadata", "labels", "app.kubernetes.io/instance")
	}
	release, err := chart.Release(values, render)
	if err == nil {
		release.Adopt(documents)
	}
	return release, err
}
