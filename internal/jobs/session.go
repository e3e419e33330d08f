// Package jobs turns settings and inputs into a list of jobs, and runs such a list. The command,
// the post-renderer and the language server all take the same three steps:
//
//  1. Make a [Task] for each input, with [Session.Find] or [Session.NewTask].
//  2. Expand the tasks into jobs with [Session.List]. This checks nothing yet.
//  3. Check the jobs with [Session.Run].
package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"helm-validate/internal/base/once"
	"helm-validate/internal/base/stderr"
	"helm-validate/internal/cluster"
	"helm-validate/internal/config"
	"helm-validate/internal/engine"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/finding"
	"helm-validate/internal/source"
	"helm-validate/internal/source/charts"
	"helm-validate/internal/source/clones"
)

// A Session holds what the jobs of one run share.
type Session struct {
	Loader config.Loader
	Files  *source.Workspace
	Env    engine.Env
	// Baseline returns the baseline for a job. By default it reads the one that the settings name.
	Baseline func(*config.Settings) (*ignore.Baseline, error)
	// Glob finds the files of --each-values.
	Glob func(pattern string) ([]string, error)
	// If KeepGoing is set, a repository's release that cannot be checked is reported as a finding, and the other
	// releases are still checked. Otherwise Run returns an error.
	KeepGoing bool

	// clients and stores are keyed by the settings that they were made with.
	clients once.PerKey[string, *cluster.Client]
	stores  once.PerKey[string, *charts.Store]
	clones  once.PerKey[string, *clones.Store]
	// files maps a folder to its configuration file, and settings maps that file to its settings.
	files    once.PerKey[string, string]
	settings once.PerKey[string, *config.Settings]
	// adjust, if set, modifies the settings that sharedSettings loads.
	adjust func(*config.Settings)
	// arguments are the command-line arguments that were passed to [Session.Find].
	arguments []string
	// since is the revision to compare with. It is nil without --since.
	since *since
}

// NewSession returns a session that reads the loader's files and the standard input.
func NewSession(loader config.Loader) *Session {
	s := &Session{
		Loader:   loader,
		Files:    source.NewWorkspace(os.Stdin, stderr.File),
		Env:      engine.Env{Cache: &engine.Cache{}, Progress: func(string) {}},
		Baseline: (*config.Settings).ReadBaseline,
		Glob:     filepath.Glob,
	}
	s.Files.Base = loader.Files
	return s
}

// sharedSettings returns the settings for a folder. Folders with the same configuration file get the same pointer,
// since a repository can have thousands of folders.
func (s *Session) sharedSettings(folder string) (*config.Settings, error) {
	file := s.files.Get(folder, func() string { return s.Loader.Find(folder) })
	return s.settings.Do(file, func() (*config.Settings, error) {
		o, err := s.Loader.Load(folder)
		if s.adjust != nil {
			s.adjust(o)
		}
		return o, err
	})
}

// Connect returns a client for the cluster that the settings name. It asks each cluster for its
// version and its APIs only once.
func (s *Session) Connect(o *config.Settings) (*cluster.Client, error) {
	return s.clients.Do(fmt.Sprint(o.HelmFlags()), func() (*cluster.Client, error) {
		settings, err := o.HelmSettings()
		if err != nil {
			return nil, err
		}
		return cluster.Connect(settings, os.Getenv("HELM_DRIVER"))
	})
}

// clusterClient returns the client for a job, or nil if the job contacts no cluster.
//
// A post-renderer contacts the cluster of a real install or upgrade unless the user forbids it, and
// only warns if that fails. It never guesses the cluster: where Helm's command line cannot be seen, as
// under Terraform, the default kube context may be another cluster, which must not get the release's Secrets.
func (s *Session) clusterClient(o *config.Settings, list *List) (client *cluster.Client, err error) {
	warn := func(text string) { list.Notes = append(list.Notes, finding.Note{Text: text, Urgent: true}) }
	caller, op := s.Loader.Caller, o.Operation
	switch {
	case !o.Cluster && o.Origin("cluster") != config.Unset:
		return nil, nil
	case op.InPostRenderer && caller.Helm() == nil && !op.Real && (o.Cluster || caller != nil):
		warn("no cluster was asked: Helm's command line cannot be seen here, " +
			"so name the cluster with --kube-context or --kubeconfig among the post-renderer's arguments")
		return nil, nil
	case !op.Real && !o.Cluster:
		return nil, nil
	case op.InPostRenderer && isKubeconfigUnreadable(o):
		// Without its kubeconfig, the client would fall back to any other cluster that it can find.
		err = errors.New("only Helm could read its kubeconfig")
	default:
		client, err = s.Connect(o)
	}
	if err != nil && op.Real {
		warn("the cluster was not asked, so only what any cluster refuses is blocked: " + err.Error())
		return nil, nil
	}
	return client, err
}

// isKubeconfigUnreadable reports whether the cluster is named only by a kubeconfig that cannot be
// read a second time, such as a pipe.
func isKubeconfigUnreadable(o *config.Settings) bool {
	files := filepath.SplitList(cmp.Or(o.HelmFlag("kubeconfig"), os.Getenv("KUBECONFIG")))
	server := cmp.Or(o.HelmFlag("kube-apiserver"), os.Getenv("HELM_KUBEAPISERVER"))
	return len(files) > 0 && !slices.ContainsFunc(files, source.IsRereadable) && server == ""
}
