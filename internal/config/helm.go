package config

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	helm "helm.sh/helm/v3/pkg/cli"

	"helm-validate/internal/source"
)

// helmFlagNames are Helm's global flags. Helm passes them to a plugin as environment variables, which Helm's SDK reads.
// When this program is run directly or as a post-renderer, it gets them as flags.
var helmFlagNames = strings.Fields(`kubeconfig kube-context kube-apiserver kube-token kube-as-user kube-as-group
	kube-ca-file kube-tls-server-name kube-insecure-skip-tls-verify debug registry-config repository-cache
	repository-config content-cache burst-limit qps`)

// HelmFlags returns the values of those of Helm's global flags that are set.
func (s *Settings) HelmFlags() map[string][]string {
	flags := map[string][]string{}
	for _, name := range helmFlagNames {
		if s.flags.Changed(name) {
			flags[name] = s.flags.Lookup(name).Value.(pflag.SliceValue).GetSlice()
		}
	}
	return flags
}

// HelmFlag returns the last value of one of Helm's global flags, or "".
func (s *Settings) HelmFlag(name string) string {
	values := append([]string{""}, s.HelmFlags()[name]...)
	return values[len(values)-1]
}

// HelmSettings returns the settings for Helm's SDK. As in Helm, flags override variables.
func (s *Settings) HelmSettings() (*helm.EnvSettings, error) {
	settings, known := helm.New(), pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.AddFlags(known)
	for name, values := range s.HelmFlags() {
		for _, value := range values {
			if known.Lookup(name) != nil && known.Set(name, value) != nil {
				return nil, fmt.Errorf("--%s has a value that Helm does not accept", name)
			}
		}
	}
	return settings, nil
}

// Debug reports whether --debug or HELM_DEBUG is set.
func (s *Settings) Debug() bool {
	on, _ := strconv.ParseBool(cmp.Or(s.HelmFlag("debug"), os.Getenv("HELM_DEBUG")))
	return on
}

// Fetching returns the settings for downloading a chart.
func (s *Settings) Fetching() source.Fetching {
	remote := s.Remote
	remote.RegistryConfig = s.HelmFlag("registry-config")
	remote.RepositoryConfig = s.HelmFlag("repository-config")
	remote.RepositoryCache = s.HelmFlag("repository-cache")
	remote.ContentCache = s.HelmFlag("content-cache")
	return source.Fetching{Remote: remote, UpdateDependencies: s.dependencyUpdate, Helm: s.HelmVersion}
}
