package cli

import (
	"fmt"
	"os"
	"slices"

	"helm-validate/internal/base/once"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/source"
	"helm-validate/internal/source/charts"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A session holds what the jobs of one run share.
type session struct {
	files *source.Workspace
	cache engine.Cache
	// clients has one for each set of kube flags.
	clients once.PerKey[string, *cluster.Client]
	// stores has one for each set of Helm's settings.
	stores once.PerKey[string, *charts.Store]
	// past is nil without --since.
	past       *past
	slots      slots
	status     *statusLine
	onRedactor func(*redact.Redactor)
}

func (s *session) env() engine.Env {
	return engine.Env{Cache: &s.cache, Progress: s.progress, OnRedactor: s.onRedactor}
}

func newSession() *session {
	return &session{files: source.NewWorkspace(os.Stdin, os.Stderr), slots: slots{}, status: newStatusLine()}
}

func (s *session) progress(status string) { s.status.show(status) }

// endProgress clears the status line, which further work may bring back.
func (s *session) endProgress() {
	s.status.stop()
	s.status = newStatusLine()
}

// job translates settings into a job for an input, and fetches what they name. It leaves
// the values, the version and the cluster's client to the caller.
func (s *session) job(o *options, in engine.Input) (job engine.Job, err error) {
	job = engine.Job{
		Files: s.files, Input: in, Helm: o.helmVersion, Operation: o.operation, Checks: o.checks, Filter: o.filter,
		Cluster: cluster.Knowledge{ExtraAPIs: o.apiVersions, SchemaLocations: o.schemaLocations},
		Timeout: o.timeout,
	}
	if job.CRDs, err = s.crdInputs(o); err != nil {
		return job, fmt.Errorf("--crds: %w", err)
	}
	if job.Checks.PodSecurity, err = admission.ParseLevel(o.podSecurity); err != nil {
		return job, fmt.Errorf("--pod-security: %w", err)
	}
	for _, path := range o.clusterFiles {
		found, err := source.Find(path, false)
		if err != nil {
			return job, fmt.Errorf("--cluster-file: %w", err)
		}
		job.ClusterFiles = append(job.ClusterFiles, found...)
	}
	if o.upgradeFrom != "" {
		if job.Installed, err = s.otherInputs(o, o.upgradeFrom); err != nil {
			return job, fmt.Errorf("--upgrade-from: %w", err)
		}
	}
	return job, nil
}

// crdInputs is otherInputs for --crds, which keeps what it downloads for later runs.
func (s *session) crdInputs(o *options) (inputs []engine.Input, err error) {
	how := o.fetching()
	how.Remote.Repo = "" // it is for the chart under test
	for _, argument := range o.crds {
		found := make([]engine.Input, 1)
		if source.IsRemote(argument) {
			found[0], err = s.files.FetchCached(argument, how)
		} else {
			found, err = s.otherInputs(o, argument)
		}
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, found...)
	}
	return inputs, nil
}

// siblings returns the charts among the tasks, if there are other tasks for them to serve.
func (s *session) siblings(tasks []task) (siblings []engine.Sibling) {
	for _, t := range tasks {
		if len(tasks) > 1 && t.input.Chart != "" && len(t.input.Manifests) == 0 {
			values, _ := s.layers(t.settings.values) // the chart's own job reports an error
			siblings = append(siblings, engine.NewSibling(t.input.Chart, values))
		}
	}
	return siblings
}

// otherInputs finds and fetches what a flag names.
func (s *session) otherInputs(o *options, arguments ...string) (inputs []engine.Input, err error) {
	how := o.fetching()
	how.Remote.Version, how.Remote.Repo = "", "" // those are for the chart under test
	for _, argument := range arguments {
		found, err := source.Find(argument, false)
		for i := 0; i < len(found) && err == nil; i++ {
			err = s.files.Fetch(found[i], how)
		}
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, found...)
	}
	return inputs, nil
}

func (o *options) fetching() source.Fetching {
	remote := o.remote
	remote.RegistryConfig, remote.RepositoryConfig = o.helmFlag("registry-config"), o.helmFlag("repository-config")
	remote.RepositoryCache, remote.ContentCache = o.helmFlag("repository-cache"), o.helmFlag("content-cache")
	return source.Fetching{Remote: remote, UpdateDependencies: o.dependencyUpdate, Helm: o.helmVersion}
}

// layers reads the values, with any further files on top of those of -f.
func (s *session) layers(values renderer.ValueFlags, more ...string) ([]renderer.Layer, error) {
	values.Files = slices.Concat(values.Files, more)
	values.Stdin = func() (string, error) {
		content, err := s.files.Stdin()
		return string(content), err
	}
	return values.Layers()
}

// withVersion adds a version of Kubernetes that the user has stated, unless it is empty.
func withVersion(known cluster.Knowledge, stated string, from cluster.Source) (cluster.Knowledge, error) {
	var version validate.KubeVersion
	var err error
	switch stated {
	case "":
		return known, nil
	case "master":
	default:
		version, err = validate.ParseKubeVersion(stated)
	}
	return known.WithVersion(version, from), err
}

// connect asks each cluster for its version and its APIs once, however many inputs there are.
func (s *session) connect(o *options) (*cluster.Client, error) {
	return s.clients.Do(fmt.Sprint(o.helmFlags()), func() (*cluster.Client, error) {
		settings, err := o.helmSettings()
		if err != nil {
			return nil, err
		}
		return cluster.Connect(settings, os.Getenv("HELM_DRIVER"))
	})
}
