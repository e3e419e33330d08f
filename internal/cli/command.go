package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"helm-validate/internal/check"
	"helm-validate/internal/fieldpath"
	"helm-validate/renderer"
)

// validate is the command: it checks the inputs, and reports on stdout.
func (i invocation) validate(arguments []string) (int, error) {
	first, err := i.settingsFor(".")
	if err != nil {
		return 0, err
	}
	var inputs []input
	for _, argument := range arguments {
		found, err := classify(argument, first.remote.Repo != "")
		if err != nil {
			return 0, err
		}
		inputs = append(inputs, found...)
	}
	settings := make([]*options, len(inputs))
	for n, in := range inputs {
		if settings[n], err = i.settingsFor(in.folder()); err != nil {
			return 0, err
		}
	}
	// What concerns the report as a whole is set by the first input's configuration.
	t := newTally(i.watch(settings[0].timeout))
	manifests, err := readAll(inputs, settings, t)
	if err != nil {
		return 0, err
	}
	// The CRDs in one file serve all inputs.
	crds := slices.DeleteFunc(check.Objects(slices.Concat(manifests...)), func(object map[string]any) bool { return !isCRD(object) })
	for n, in := range inputs {
		t.watchdog.progress("%s (%d of %d)", cmp.Or(in.chart, in.folder()), n+1, len(inputs))
		if in.chart != "" {
			err = settings[n].validateChart(in.chart, crds, t)
		} else {
			err = settings[n].validateManifests(manifests[n], crds, t)
		}
		if err != nil {
			return 0, err
		}
	}
	if t.matrixFiles == 0 && len(settings[0].eachValues) > 0 && settings[0].flags.Changed("each-values") {
		t.note("--each-values %s matches no file", strings.Join(settings[0].eachValues, ", "))
	}
	t.watchdog.stop()
	outcome, err := t.close(settings[0], true)
	if err != nil {
		return 0, err
	}
	return settings[0].status(outcome), settings[0].publish(outcome, os.Stdout, i.version)
}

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
				t.fail(settings[n], &renderer.Failure{Rule: renderer.EmptyInput, Message: "the file holds no resources", Origin: renderer.Origin{Place: file.Line(1)}})
			case in.found && !slices.ContainsFunc(documents, isManifest):
				t.note("%s was left out: it is not a Kubernetes manifest", file.Path)
			default:
				manifests[n] = append(manifests[n], documents...)
			}
		}
	}
	return manifests, nil
}

func isCRD(object map[string]any) bool { return object["kind"] == "CustomResourceDefinition" }

// isManifest tells resources from the other YAML in a folder, such as values files.
func isManifest(d *renderer.Document) bool {
	if d.Object == nil {
		return strings.Contains(d.Text, "apiVersion") || strings.Contains(d.Text, "kind")
	}
	isKustomizeFile := d.Object["kind"] == "Kustomization" && d.Object["spec"] == nil
	return !isKustomizeFile && (d.Object["apiVersion"] != nil || d.Object["kind"] != nil || d.Object["metadata"] != nil)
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
		if target, err = target.over(nil); err != nil {
			return err
		}
		var release *renderer.Release
		if o.chart != "" {
			if release, err = target.adopt(func() (*renderer.Chart, error) { return o.loadChart(o.chart) }, documents); err != nil {
				return fmt.Errorf("--chart: %s", err.Error())
			}
			crds = append(check.Objects(release.CRDs()), crds...)
		}
		target.checker.Validator = target.checker.Validator.WithCRDs(crds...)
		result, err := target.checker.Output(renderer.Output{Documents: documents})
		if err != nil {
			return err
		}
		result.Release = release
		t.add(examine(target, result, target.label("", len(targets))))
	}
	return nil
}

// adopt places documents that Helm rendered in the templates of their chart.
func (t *target) adopt(load func() (*renderer.Chart, error), documents []*renderer.Document) (*renderer.Release, error) {
	chart, err := load()
	if err != nil {
		return nil, err
	}
	values, err := t.values.Read(t.helmVersion)
	if err != nil {
		return nil, err
	}
	render := t.render
	for _, d := range documents {
		render.Name = cmp.Or(render.Name, fieldpath.As[string](d.Object, "metadata", "labels", "app.kubernetes.io/instance"))
	}
	release, err := chart.Release(values, render)
	if err == nil {
		release.Adopt(documents)
	}
	return release, err
}
