package renderer

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"helm.sh/helm/v3/pkg/cli"
	"helm.sh/helm/v3/pkg/downloader"
	"helm.sh/helm/v3/pkg/getter"
	"helm.sh/helm/v3/pkg/registry"
	"helm.sh/helm/v3/pkg/repo"
	"k8s.io/client-go/rest"

	"helm-validate/internal/base/vfs"
)

// A Remote holds the flags of helm install that say where a chart comes from. Repositories,
// logins and getter plugins are taken from the user's Helm settings.
type Remote struct {
	Version, Repo             string
	Username, Password        string
	CertFile, KeyFile, CAFile string
	InsecureSkipTLSVerify     bool
	PlainHTTP                 bool
	PassCredentials           bool
	// These paths, where set, replace those of Helm's settings.
	RegistryConfig, RepositoryConfig, RepositoryCache, ContentCache string
}

func (r Remote) settings() *cli.EnvSettings {
	settings := cli.New()
	settings.RegistryConfig = cmp.Or(r.RegistryConfig, settings.RegistryConfig)
	settings.RepositoryConfig = cmp.Or(r.RepositoryConfig, settings.RepositoryConfig)
	settings.RepositoryCache = cmp.Or(r.RepositoryCache, settings.RepositoryCache)
	return settings
}

// Fetch downloads and loads repo/name, an oci:// reference, a URL, or a name in the Repo.
// Helm 3 and Helm 4 find the same archive, so the version only chooses how it is loaded.
func (r Remote) Fetch(reference string, helmVersion int) (*Chart, error) {
	archive, err := r.Download(reference)
	if err != nil {
		return nil, err
	}
	return loadPacked(archive, reference, helmVersion)
}

// Download returns the archive that [Remote.Fetch] would load.
func (r Remote) Download(reference string) ([]byte, error) {
	folder, err := os.MkdirTemp("", "helm-validate")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	archive, err := r.download(reference, folder)
	if err != nil {
		return nil, fmt.Errorf("cannot get the chart %s: %w", reference, err)
	}
	return os.ReadFile(archive)
}

func (r Remote) download(reference, folder string) (string, error) {
	settings := r.settings()
	getters := getter.All(settings)
	client, err := r.registryClient(settings)
	if err != nil {
		return "", err
	}
	username, password := r.Username, r.Password
	if r.Repo != "" {
		reference, err = repo.FindChartInAuthAndTLSAndPassRepoURL(r.Repo, username, password, reference, r.Version,
			r.CertFile, r.KeyFile, r.CAFile, r.InsecureSkipTLSVerify, r.PassCredentials, getters)
		if err != nil {
			return "", err
		}
		if !r.PassCredentials && !sameOrigin(r.Repo, reference) {
			username, password = "", ""
		}
	}
	charts := downloader.ChartDownloader{
		Out: io.Discard, Getters: getters, RegistryClient: client,
		RepositoryConfig: settings.RepositoryConfig, RepositoryCache: settings.RepositoryCache,
		Options: []getter.Option{
			getter.WithBasicAuth(username, password), getter.WithPassCredentialsAll(r.PassCredentials),
			getter.WithTLSClientConfig(r.CertFile, r.KeyFile, r.CAFile), getter.WithInsecureSkipVerifyTLS(r.InsecureSkipTLSVerify),
			getter.WithPlainHTTP(r.PlainHTTP), getter.WithRegistryClient(client),
		},
	}
	archive, _, err := charts.DownloadTo(reference, r.Version, folder)
	return archive, err
}

func sameOrigin(a, b string) bool {
	first, errA := url.Parse(a)
	second, errB := url.Parse(b)
	return errA == nil && errB == nil && first.Scheme == second.Scheme && first.Host == second.Host
}

func (r Remote) registryClient(settings *cli.EnvSettings) (*registry.Client, error) {
	transport, err := rest.TransportFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{
		CertFile: r.CertFile, KeyFile: r.KeyFile, CAFile: r.CAFile, Insecure: r.InsecureSkipTLSVerify,
	}})
	if err != nil {
		return nil, err
	}
	options := []registry.ClientOption{
		registry.ClientOptEnableCache(true), registry.ClientOptCredentialsFile(settings.RegistryConfig),
		registry.ClientOptBasicAuth(r.Username, r.Password), registry.ClientOptHTTPClient(&http.Client{Transport: transport}),
	}
	if r.PlainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	return registry.NewClient(options...)
}

// UpdateDependencies does what helm dependency update does to a chart's folder.
func (r Remote) UpdateDependencies(folder string, progress io.Writer) error {
	settings := r.settings()
	client, err := r.registryClient(settings)
	if err != nil {
		return err
	}
	manager := downloader.Manager{
		Out: progress, ChartPath: folder, Getters: getter.All(settings), RegistryClient: client,
		RepositoryConfig: settings.RepositoryConfig, RepositoryCache: settings.RepositoryCache,
	}
	return manager.Update()
}

// readValuesSource reads what -f and --set-file take: a file, or a URL that Helm can get.
func readValuesSource(name string) ([]byte, error) {
	scheme, _, isURL := strings.Cut(name, "://")
	if !isURL {
		return vfs.ReadHostFile(name)
	}
	source, err := getter.All(cli.New()).ByScheme(scheme)
	if err != nil {
		return nil, err
	}
	content, err := source.Get(name, getter.WithURL(name))
	if err != nil {
		return nil, err
	}
	return content.Bytes(), nil
}
