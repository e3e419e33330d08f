package charts

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"helm.sh/helm/v3/pkg/cli"
	"helm.sh/helm/v3/pkg/downloader"
	"helm.sh/helm/v3/pkg/getter"
	"helm.sh/helm/v3/pkg/helmpath"
	"helm.sh/helm/v3/pkg/registry"
	"helm.sh/helm/v3/pkg/repo"
	"k8s.io/client-go/rest"
	"oras.land/oras-go/v2/registry/remote/retry"
)

// Settings holds the flags of helm install that say where a chart comes from. Repositories, logins and getter
// plugins are taken from the user's Helm configuration.
type Settings struct {
	Version, Repo             string
	Username, Password        string
	CertFile, KeyFile, CAFile string
	InsecureSkipTLSVerify     bool
	PlainHTTP                 bool
	PassCredentials           bool
	// These paths, where set, replace those of Helm's settings.
	RegistryConfig, RepositoryConfig, RepositoryCache, ContentCache string

	// timeout, if set, replaces registryTimeout.
	timeout time.Duration
}

func (s Settings) environment() *cli.EnvSettings {
	settings := cli.New()
	settings.RegistryConfig = cmp.Or(s.RegistryConfig, settings.RegistryConfig)
	settings.RepositoryConfig = cmp.Or(s.RepositoryConfig, settings.RepositoryConfig)
	settings.RepositoryCache = cmp.Or(s.RepositoryCache, settings.RepositoryCache)
	return settings
}

// contentCache returns the folder in which Helm 4 keeps charts by their digests.
func (s Settings) contentCache() string {
	return cmp.Or(s.ContentCache, os.Getenv("HELM_CONTENT_CACHE"), helmpath.CachePath("content"))
}

// cachedIndex reads the index that Helm has cached for one of the user's repositories.
func (s Settings) cachedIndex(repository string) (*repo.IndexFile, error) {
	return repo.LoadIndexFile(filepath.Join(s.environment().RepositoryCache, helmpath.CacheIndexFile(repository)))
}

// Download returns the archive for repo/name, an oci:// reference, a URL, or the name of a chart in s.Repo.
func (s Settings) Download(reference string) ([]byte, error) {
	folder, err := os.MkdirTemp("", "helm-validate")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	archive, err := s.downloadTo(reference, folder)
	if err != nil {
		return nil, fmt.Errorf("cannot get the chart %s: %w", reference, err)
	}
	return os.ReadFile(archive)
}

func (s Settings) downloadTo(reference, folder string) (string, error) {
	settings := s.environment()
	getters := getter.All(settings)
	client, err := s.registryClient()
	if err != nil {
		return "", err
	}
	username, password := s.Username, s.Password
	if s.Repo != "" {
		reference, err = repo.FindChartInAuthAndTLSAndPassRepoURL(s.Repo, username, password, reference, s.Version,
			s.CertFile, s.KeyFile, s.CAFile, s.InsecureSkipTLSVerify, s.PassCredentials, getters)
		if err != nil {
			return "", err
		}
		if !s.PassCredentials && !sameOrigin(s.Repo, reference) {
			username, password = "", ""
		}
	}
	charts := downloader.ChartDownloader{
		Out: io.Discard, Getters: getters, RegistryClient: client,
		RepositoryConfig: settings.RepositoryConfig, RepositoryCache: settings.RepositoryCache,
		Options: []getter.Option{
			getter.WithBasicAuth(username, password), getter.WithPassCredentialsAll(s.PassCredentials),
			getter.WithTLSClientConfig(s.CertFile, s.KeyFile, s.CAFile),
			getter.WithInsecureSkipVerifyTLS(s.InsecureSkipTLSVerify),
			getter.WithPlainHTTP(s.PlainHTTP), getter.WithRegistryClient(client),
		},
	}
	archive, _, err := charts.DownloadTo(reference, s.Version, folder)
	return archive, err
}

func sameOrigin(a, b string) bool {
	first, errA := url.Parse(a)
	second, errB := url.Parse(b)
	return errA == nil && errB == nil && first.Scheme == second.Scheme && first.Host == second.Host
}

// registryTimeout limits a request to a registry, with its retries. Helm uses the same limit for a chart repository.
const registryTimeout = 2 * time.Minute

// httpClient returns a client for registries. Like Helm's, it retries a request that gets a 429 or a 5xx.
func (s Settings) httpClient() (*http.Client, error) {
	transport, err := rest.TransportFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{
		CertFile: s.CertFile, KeyFile: s.KeyFile, CAFile: s.CAFile, Insecure: s.InsecureSkipTLSVerify,
	}})
	if err != nil {
		return nil, err
	}
	return &http.Client{Transport: retry.NewTransport(transport), Timeout: cmp.Or(s.timeout, registryTimeout)}, nil
}

func (s Settings) registryClient() (*registry.Client, error) {
	client, err := s.httpClient()
	if err != nil {
		return nil, err
	}
	options := []registry.ClientOption{
		registry.ClientOptEnableCache(true), registry.ClientOptCredentialsFile(s.environment().RegistryConfig),
		registry.ClientOptBasicAuth(s.Username, s.Password),
		registry.ClientOptHTTPClient(client),
	}
	if s.PlainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	return registry.NewClient(options...)
}

// UpdateDependencies does what helm dependency update does to a chart's folder.
func (s Settings) UpdateDependencies(folder string, progress io.Writer) error {
	settings := s.environment()
	client, err := s.registryClient()
	if err != nil {
		return err
	}
	manager := downloader.Manager{
		Out: progress, ChartPath: folder, Getters: getter.All(settings), RegistryClient: client,
		RepositoryConfig: settings.RepositoryConfig, RepositoryCache: settings.RepositoryCache,
	}
	return manager.Update()
}
