package engine

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"strings"

	"helm-validate/internal/base/parallel"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/explore"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/engine/pitfall"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// judgeChart renders the job's chart and checks the documents. The error is a
// [*renderer.Failure] if Helm would refuse the chart or the values before rendering.
func (r *run) judgeChart(ctx context.Context) (judge.Result, error) {
	var chart *renderer.Chart
	var checker judge.Checker
	var errChart, errCluster error
	parallel.Do(func() { chart, errChart = r.loadChart(r.Input.Chart) }, func() {
		if checker, errCluster = r.prepare(ctx); errCluster == nil {
			checker.WarmUp()
		}
	})
	if err := cmp.Or(errChart, errCluster); err != nil {
		return judge.Result{}, err
	}
	options := r.renderOptions(ctx)
	options.Background = r.background.Go
	release, err := r.release(chart, options)
	if err == nil {
		r.startLint(release)
	}
	if chart.Index.Library() {
		r.note("%s is a library chart, and has nothing to validate", r.Input.Chart)
		return judge.Result{}, nil
	} else if err != nil {
		return judge.Result{}, err
	}
	r.pitfalls = pitfall.Begin(release, &r.background)
	r.warmUpPlan(release)
	c := operation.Case{Output: checker.Render(release), Release: release, Checker: checker}
	if r.PostRenderer != nil {
		return r.predictPostRendered(ctx, c)
	}
	return r.predict(ctx, c)
}

// release combines a chart with the job's values, and with the stored values that Helm reuses.
func (r *run) release(chart *renderer.Chart, options renderer.Options) (*renderer.Release, error) {
	values, err := r.values()
	if err != nil {
		return nil, err
	}
	r.options = options
	return chart.Release(r.plan.Values(values), options)
}

func (r *run) renderOptions(ctx context.Context) renderer.Options {
	options := renderer.Options{
		Name:          r.Operation.Release,
		Namespace:     r.Operation.Namespace,
		Upgrade:       r.plan.Upgrade && (!r.plan.Install || r.Operation.InPostRenderer),
		Revision:      r.plan.Revision,
		KubeVersion:   r.Cluster.Version.Value.Full(),
		APIVersions:   r.Cluster.APIs().Value,
		SkipSchema:    r.Checks.SkipValuesSchema || r.plan.SkipValuesSchema,
		BuildMetadata: r.plan.BuildMetadata,
		FetchSchemas:  r.Checks.FetchSchemas,
		CheckOnly:     true,
		Watch:         r.watchRender,
	}
	client := r.Cluster.Client
	options.ExactVersion = client != nil || r.Cluster.APIs().Source == cluster.Settings // from a cluster file
	// Without a cluster, assume that an upgrade finds the CRDs that the install created.
	options.OwnAPIs = len(r.Input.Manifests) == 0 && (r.plan.InstallsCRDs() || r.plan.Upgrade && client == nil)
	if client != nil || len(r.plan.Installed) > 0 {
		options.Lookup = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
			return r.lookup(ctx, apiVersion, kind, namespace, name)
		}
	}
	if r.Operation.Applier().OnlyTemplates {
		options.Upgrade, options.Revision = false, 0
		options.Lookup, options.ExactVersion = nil, false
	}
	return options
}

// lookup answers the template function lookup, from the cluster or else from the installed release. It records the
// Secrets that it returns, so that they can be redacted.
func (r *run) lookup(ctx context.Context, apiVersion, kind, namespace, name string) (found map[string]any, err error) {
	if client := r.Cluster.Client; client != nil {
		api := cluster.API{Version: apiVersion, Kind: kind}
		found, err = client.Lookup(ctx, cluster.Reference{API: api, Namespace: namespace, Name: name})
	} else {
		found, err = r.plan.LookupInstalled(apiVersion, kind, namespace, name)
	}
	if strings.EqualFold(kind, "Secret") {
		r.secrets.AddLookup(found)
	}
	return found, err
}

// explore renders the template branches that the job's values do not reach, and adds their findings and the branch
// coverage to a report.
func (r *run) explore(ctx context.Context, result judge.Result, report *finding.Report) {
	chart, _ := r.loadChart(r.Input.Chart) // cannot fail: the chart is already cached
	explorer := explore.Explorer{
		Chart: chart, Options: r.options, WithSubcharts: r.Filter.WithSubcharts, Secrets: &r.secrets,
	}
	explorer.Progress = func(renders int) {
		if r.Progress != nil {
			r.Progress(fmt.Sprintf("exploring %s: %d renders", chart.Index.Name(), renders))
		}
	}
	if r.Checks.Explore {
		explorer.Budget = r.Checks.ExploreBudget
	}
	r.exploring.Store(true)
	survey := explorer.Run(ctx, result, report.Findings)
	if r.Checks.Explore && survey.Exhausted {
		r.note("%s was not fully explored in %d renders; --explore-budget allows more", r.Input.Chart, explorer.Budget)
	}
	report.Findings = append(report.Findings, survey.Findings...)
	report.Coverage = []finding.Coverage{finding.NewCoverage(r.Input.Chart, survey.Branches(), r.Checks.Coverage)}
}

func (r *run) chartIsFolder() bool {
	info, err := fs.Stat(r.Files, r.Input.Chart)
	return err == nil && info.IsDir()
}
