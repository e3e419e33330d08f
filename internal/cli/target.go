package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"helm-validate/internal/base/parallel"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A target is one version of Kubernetes, with all else that the user says of the cluster.
// Its methods return changed copies.
type target struct {
	options
	version validate.KubeVersion
	cluster *cluster.Cluster
	render  renderer.Options
	checker judge.Checker
	// cell holds the flags in which it differs from the others of a matrix.
	cell []string
}

// connect asks the cluster once, however many inputs there are.
var connect = sync.OnceValues(cluster.Connect)

// targets returns one for each version.
func (o *options) targets() ([]*target, error) {
	if len(o.kubeVersions) == 0 {
		t, err := o.target(o.kubeVersion)
		return []*target{t}, err
	}
	var targets []*target
	for _, version := range o.kubeVersions {
		t, err := o.target(version)
		if err != nil {
			return nil, err
		} else if len(o.kubeVersions) > 1 {
			t.cell = []string{"--kube-version " + t.version.String()}
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// target takes no version for that of the cluster, or else for the newest.
func (o *options) target(version string) (t *target, err error) {
	t = &target{options: *o}
	if o.cluster {
		if t.cluster, err = connect(); err != nil {
			return nil, err
		}
		version, t.namespace = cmp.Or(version, t.cluster.Version), cmp.Or(o.namespace, t.cluster.Namespace)
	}
	if version != "" && version != "master" {
		if t.version, err = validate.ParseKubeVersion(version); err != nil {
			return nil, err
		}
	}
	t.render = renderer.Options{
		Name: t.name, Namespace: t.namespace, KubeVersion: t.version.Full(), APIVersions: slices.Concat(t.version.APIs(), t.apiVersions),
		SkipSchema: t.skipSchema, FetchSchemas: t.fetchSchemas,
	}
	checking := t.bareChecking()
	checking.SchemaLocations, checking.RequireSchemas = t.schemaLocations, t.requireSchemas
	if t.cluster != nil {
		t.render.Lookup = t.cluster.Lookup
		if version == t.cluster.Version {
			t.render.APIVersions = slices.Concat(t.cluster.APIs, t.apiVersions)
			checking.APIVersions, checking.OnlyAPIVersions = t.render.APIVersions, true
		}
	}
	crds, err := t.knownCRDs()
	if err != nil {
		return nil, err
	}
	validator, err := validate.New(checking)
	if err != nil {
		return nil, err
	}
	t.checker = judge.Checker{Validator: validator.WithCRDs(crds...), Skip: t.skip, Reject: t.reject}
	return t, nil
}

// bareChecking knows of no custom resource.
func (t *target) bareChecking() validate.Options {
	return validate.Options{
		KubeVersion: t.version, APIVersions: t.apiVersions, Namespace: t.namespace,
		ServerSideApply: t.helmVersion == 4 && !t.clientSideApply,
	}
}

func (t *target) knownCRDs() (crds []map[string]any, err error) {
	if t.cluster != nil {
		if crds, err = t.cluster.CRDs(); err != nil {
			return nil, err
		}
	}
	for _, path := range t.crds {
		documents, err := t.named(path, nil)
		found := judge.CRDs(documents)
		if err != nil {
			return nil, fmt.Errorf("--crds: %w", err)
		} else if len(found) == 0 {
			return nil, fmt.Errorf("--crds: %s holds no CustomResourceDefinition", path)
		}
		crds = slices.Concat(crds, found)
	}
	return crds, nil
}

func (t target) withCRDs(crds []map[string]any) *target {
	t.checker.Validator = t.checker.Validator.WithCRDs(crds...)
	return &t
}

// withValues adds a file of --each-values, unless the name is empty.
func (t target) withValues(file string) *target {
	if file != "" {
		t.values.Files = append(slices.Clip(t.values.Files), file)
		t.cell = append([]string{"-f " + filepath.ToSlash(file)}, t.cell...)
	}
	return &t
}

// over adds what is installed, if the user has said where that is.
func (t target) over(values *renderer.Values) (*target, error) {
	var installed []*renderer.Document
	var err error
	switch {
	case t.upgradeFrom != "":
		if installed, err = t.named(t.upgradeFrom, values); err != nil {
			return nil, fmt.Errorf("--upgrade-from: %w", err)
		} else if len(installed) == 0 {
			return nil, fmt.Errorf("--upgrade-from: %s holds no resources", t.upgradeFrom)
		}
		t.render.Upgrade = true
	case t.cluster != nil:
		var manifest string
		if manifest, t.render.Upgrade, err = t.cluster.Manifest(cmp.Or(t.name, "release-name"), t.namespace); err != nil {
			return nil, err
		}
		installed = renderer.ReadManifests(&renderer.File{Text: manifest})
	}
	t.checker.Installed = parallel.Map(installed, (*renderer.Document).Object)
	return &t, nil
}
