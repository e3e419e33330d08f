package cli

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"helm-validate/internal/check"
	"helm-validate/internal/cluster"
	"helm-validate/internal/diagnose"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A target is one version of Kubernetes, with all else that the user says of the cluster.
type target struct {
	*options
	version validate.KubeVersion
	cluster *cluster.Cluster
	render  renderer.Options
	checker check.Checker
}

// connect asks the cluster once, however many inputs there are.
var connect = sync.OnceValues(cluster.Connect)

// targets returns one for each version.
func (o *options) targets() ([]*target, error) {
	var live *cluster.Cluster
	versions := o.kubeVersions
	if o.cluster {
		var err error
		if live, err = connect(); err != nil {
			return nil, err
		}
		o.kubeVersion, o.namespace = cmp.Or(o.kubeVersion, live.Version), cmp.Or(o.namespace, live.Namespace)
	}
	if len(versions) == 0 {
		versions = []string{o.kubeVersion}
	}
	var targets []*target
	for _, text := range versions {
		t := &target{options: o, cluster: live}
		if text != "" && text != "master" {
			var err error
			if t.version, err = validate.ParseKubeVersion(text); err != nil {
				return nil, err
			}
		}
		if err := t.prepare(); err != nil {
			return nil, err
		}
		targets = append(targets, t)
	}
	return targets, nil
}

func (t *target) prepare() error {
	checking := validate.Options{
		KubeVersion: t.version, APIVersions: t.apiVersions, Namespace: t.namespace, ServerSideApply: t.helmVersion == 4 && !t.clientSideApply,
		SchemaLocations: t.schemaLocations, RequireSchemas: t.requireSchemas,
	}
	t.render = renderer.Options{
		Name: t.name, Namespace: t.namespace, KubeVersion: t.version.Full(), APIVersions: slices.Concat(t.version.APIs(), t.apiVersions),
		SkipSchema: t.skipSchema, FetchSchemas: t.fetchSchemas,
	}
	var crds []map[string]any
	if t.cluster != nil {
		t.render.Lookup = t.cluster.Lookup
		if t.kubeVersion == t.cluster.Version && len(t.kubeVersions) == 0 {
			t.render.APIVersions = slices.Concat(t.cluster.APIs, t.apiVersions)
			checking.APIVersions, checking.OnlyAPIVersions = t.render.APIVersions, true
		}
		var err error
		if crds, err = t.cluster.CRDs(); err != nil {
			return err
		}
	}
	for _, path := range t.crds {
		objects, err := t.objectsOf(path, nil)
		if err != nil {
			return fmt.Errorf("--crds: %w", err)
		} else if !slices.ContainsFunc(objects, isCRD) {
			return fmt.Errorf("--crds: %s holds no CustomResourceDefinition", path)
		}
		crds = append(crds, objects...)
	}
	validator, err := validate.New(checking)
	if err != nil {
		return err
	}
	t.checker = check.Checker{Validator: validator.WithCRDs(crds...), Skip: t.skip, Reject: t.reject}
	return nil
}

// over returns the target with what is installed there, if the user has said where that is.
func (t *target) over(values *renderer.Values) (*target, error) {
	upgrade := *t
	switch {
	case t.upgradeFrom != "":
		installed, err := t.objectsOf(t.upgradeFrom, values)
		if err != nil {
			return nil, fmt.Errorf("--upgrade-from: %w", err)
		} else if len(installed) == 0 {
			return nil, fmt.Errorf("--upgrade-from: %s holds no resources", t.upgradeFrom)
		}
		upgrade.checker.Installed, upgrade.render.Upgrade = installed, true
	case t.cluster != nil:
		manifest, installed, err := t.cluster.Manifest(cmp.Or(t.name, "release-name"), t.namespace)
		if err != nil {
			return nil, err
		}
		upgrade.checker.Installed, upgrade.render.Upgrade = check.Objects(renderer.ReadManifests(&renderer.File{Text: manifest})), installed
	}
	return &upgrade, nil
}

// objectsOf reads manifests, or renders a chart, that a flag names. It does not check them.
func (t *target) objectsOf(argument string, values *renderer.Values) ([]map[string]any, error) {
	inputs, err := classify(argument, false)
	if err != nil {
		return nil, err
	}
	var documents []*renderer.Document
	for _, in := range inputs {
		more, err := t.documentsOf(in, values)
		if err != nil {
			return nil, err
		}
		documents = append(documents, more...)
	}
	for _, d := range documents {
		if d.Object == nil {
			offset, reason := d.Defect()
			return nil, fmt.Errorf("%s: invalid YAML: %s", cmp.Or(diagnose.Location(d.Origin(renderer.Span{Start: offset, End: offset}).Place).String(), d.Template), reason)
		}
	}
	return check.Objects(documents), nil
}

func (t *target) documentsOf(in input, values *renderer.Values) (documents []*renderer.Document, err error) {
	for _, name := range in.files {
		file, err := readManifest(name)
		if err != nil {
			return nil, err
		}
		documents = append(documents, renderer.ReadManifests(file)...)
	}
	if in.chart == "" {
		return documents, nil
	}
	plain := *t.options // --version and --repo are for the chart under test
	plain.remote.Version, plain.remote.Repo = "", ""
	chart, err := plain.loadChart(in.chart)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", in.chart, err.Error())
	}
	release, err := chart.Release(values, t.render)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", in.chart, err.Error())
	}
	output := release.Render()
	if values != nil && slices.ContainsFunc(output.Failures, func(f *renderer.Failure) bool { return !f.Warning() }) {
		return nil, fmt.Errorf("%s does not render with these values; helm validate %s says why", in.chart, in.chart)
	}
	return output.Documents, nil
}
