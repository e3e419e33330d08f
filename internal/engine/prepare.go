package engine

import (
	"cmp"
	"context"
	"fmt"

	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/operation"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// prepare completes what is known of the cluster, settles which operation this is, and
// returns a checker for both.
func (r *run) prepare(ctx context.Context) (judge.Checker, error) {
	if client := r.Cluster.Client; client != nil {
		crds, err := client.CRDs()
		if err != nil {
			return judge.Checker{}, err
		}
		r.Cluster = r.Cluster.WithVersion(client.Version, cluster.Live).WithCRDs(crds, cluster.Live)
		r.Operation.Namespace = cmp.Or(r.Operation.Namespace, client.Namespace)
	}
	crds, err := r.installedCRDs()
	if err != nil {
		return judge.Checker{}, fmt.Errorf("--crds: %w", err)
	}
	r.Cluster = r.Cluster.WithCRDs(crds, cluster.Settings)
	installed, err := r.installed()
	if err != nil {
		return judge.Checker{}, fmt.Errorf("--upgrade-from: %w", err)
	}
	if r.plan, err = operation.Resolve(ctx, r.Operation, r.Helm, r.Cluster.Client, installed); err != nil {
		return judge.Checker{}, err
	}
	apis := r.Cluster.APIs()
	options := validate.Options{
		KubeVersion: r.Cluster.Version.Value, APIVersions: r.Cluster.ExtraAPIs, Namespace: r.Operation.Namespace,
		ServerSideApply: r.plan.Applies, SchemaLocations: r.Cluster.SchemaLocations, RequireSchemas: r.Checks.RequireSchemas,
	}
	if apis.Source == cluster.Live {
		options.APIVersions, options.OnlyAPIVersions = apis.Value, true
	}
	validator, err := r.Cache.validator(options)
	return judge.Checker{Validator: validator, Skip: r.Checks.Skip, Reject: r.Checks.Reject, Panics: &r.panics}, err
}

// judge gives the verdict on documents. The release, if there is one, is that which rendered them.
func (r *run) judge(ctx context.Context, checker judge.Checker, output renderer.Output, release *renderer.Release) (judge.Result, error) {
	result, err := r.plan.Foretell(ctx, r.Cluster, checker, output, release)
	result.Release = release
	return result, err
}
