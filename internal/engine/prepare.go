package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/operation"
	"helm-validate/validate"
)

// prepare collects what is known about the cluster, decides between install and upgrade, and
// returns a checker for that cluster and that operation.
func (r *run) prepare(ctx context.Context) (judge.Checker, error) {
	file, err := r.learnCluster(ctx)
	if err != nil {
		return judge.Checker{}, SettingsError{err}
	}
	installed, err := r.installed(ctx)
	if err != nil {
		return judge.Checker{}, fmt.Errorf("--upgrade-from: %w", err)
	}
	if r.Previous != nil && installed == nil {
		installed = r.previousDocuments(ctx)
	}
	r.plan = operation.Resolve(ctx, r.Operation, r.Helm, r.Cluster.Client, installed)
	r.notes = append(r.notes, r.plan.Notes...)
	r.warmUpPlan(r.installedRelease())
	validator, err := r.Cache.validator(r.validatorOptions())
	if err != nil {
		return judge.Checker{}, SettingsError{err}
	} else if len(r.Siblings) > 0 {
		validator = validator.WithCRDSearch(r.siblingCRD)
	}
	chain := admission.Chain{Cluster: file, PodSecurity: r.Checks.PodSecurity, KubeVersion: r.Cluster.Version.Value}
	return judge.Checker{
		Validator: validator, Admission: chain, Skip: r.Checks.Skip, Reject: r.Checks.Reject, Panics: &r.panics,
		KeepsObjects: len(r.Documents) > 0,
	}, nil
}

// learnCluster adds to r.Cluster what the client, --cluster-file and --crds say about the cluster. It returns the
// cluster file, or nil if the job has none.
func (r *run) learnCluster(ctx context.Context) (*admission.Cluster, error) {
	if client := r.Cluster.Client; client != nil {
		r.Cluster = r.Cluster.WithVersion(client.Version, cluster.Live)
		r.Operation.Namespace = cmp.Or(r.Operation.Namespace, client.Namespace)
	}
	file, err := r.clusterFile()
	if err != nil {
		return nil, fmt.Errorf("--cluster-file: %w", err)
	} else if file != nil {
		r.learnFrom(file)
	}
	crds, err := r.installedCRDs(ctx)
	if err != nil {
		return nil, fmt.Errorf("--crds: %w", err)
	}
	r.Cluster = r.Cluster.WithCRDs(crds, cluster.Settings)
	return file, nil
}

func (r *run) validatorOptions() validate.Options {
	options := validate.Options{
		KubeVersion: r.Cluster.Version.Value, APIVersions: r.Cluster.ExtraAPIs, FeatureGates: r.Cluster.FeatureGates,
		Namespace: r.Operation.Namespace, ServerSideApply: r.plan.Applies, RequireSchemas: r.Checks.RequireSchemas,
		SchemaLocations: r.Cluster.SchemaLocations, ProjectReleases: r.Cluster.ProjectReleases,
	}
	if apis := r.Cluster.APIs(); apis.Source != cluster.BuiltIn {
		options.APIVersions, options.OnlyAPIVersions = apis.Value, true
	}
	// The built-in schemas of custom resources are used only without a dry run. With one, the API server checks the
	// resources for which we have no CRD.
	if r.Cluster.Client == nil || r.Operation.NoDryRun {
		options.Catalog = r.Checks.Catalog
	}
	return options
}

// allowOptionalAPIs turns the errors about APIs that are off by default into warnings, for objects that a repository
// deploys to a cluster whose APIs are not known. A team that deploys such an object has probably enabled its API.
func (r *run) allowOptionalAPIs(problems []judge.Problem) {
	if !r.FromTool || r.Cluster.APIs().Source != cluster.BuiltIn {
		return
	}
	for i, p := range problems {
		if p.Exists == validate.IfEnabled {
			problems[i].Warning = true
		}
	}
}

// predict checks documents as the job's operation would send them to its cluster.
func (r *run) predict(ctx context.Context, c operation.Case) (judge.Result, error) {
	c.Cluster = r.Cluster
	if r.FromTool {
		c.Placeholder = Unknown
	}
	c.ByHelm = r.Input.Chart != "" || r.mode() == readsHelmsOutput || slices.ContainsFunc(c.Documents, hasTemplate)
	prediction, err := r.plan.Predict(ctx, c)
	result := prediction.Result
	r.helmFails = prediction.HelmFails
	r.transitions = prediction.Transitions
	result.Problems = r.dropDueToUnknowns(result.Problems)
	r.allowOptionalAPIs(result.Problems)
	result.Release = c.Release
	r.notes = append(r.notes, prediction.Notes...)
	if err != nil {
		return result, SettingsError{err} // only a schema location can fail here
	}
	return result, nil
}
