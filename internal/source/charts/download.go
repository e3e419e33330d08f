package charts

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"

	"helm.sh/helm/v3/pkg/cli"
	"helm.sh/helm/v3/pkg/getter"
	"helm.sh/helm/v3/pkg/repo"

	"helm-validate/internal/base/download"
	"helm-validate/internal/source/deploy"
)

// privateInURL matches the credentials and the query of a URL, which Helm's errors may repeat.
var privateInURL = regexp.MustCompile(`(://)[^/\s]*@|\?[^\s"]*`)

func (s *Store) download(chart deploy.Remote) (archive Archive, err error) {
	if strings.HasPrefix(chart.URL, "oci://") {
		archive, err = s.pull(chart)
	} else {
		archive, err = s.downloadListed(chart)
	}
	if errors.Is(err, ErrUnusable) {
		return Archive{}, err
	} else if err != nil {
		return Archive{}, errors.New(privateInURL.ReplaceAllString(err.Error(), "$1"))
	} else if !isIntact(archive.Content) {
		return Archive{}, errors.New("the download is not a chart")
	}
	keep(chart, archive)
	return archive, nil
}

// downloadListed gets a chart from a Helm repository, whose index is read once for all its charts.
func (s *Store) downloadListed(chart deploy.Remote) (Archive, error) {
	entry, getters := s.entryFor(chart.URL), getter.All(cli.New())
	if entry.Name == "" {
		entry.Name = "index"
		entry.CAFile = s.settings.CAFile
		entry.InsecureSkipTLSverify = s.settings.InsecureSkipTLSVerify
	}
	index, err := s.indexes.Do(chart.URL, func() (*repo.IndexFile, error) { return downloadIndex(entry, getters) })
	if err != nil {
		return Archive{}, err
	}
	listed, err := index.Get(chart.Name, chart.Version)
	if err != nil || len(listed.URLs) == 0 {
		return Archive{}, fmt.Errorf("%w: it is not in the index of %s", ErrUnusable, download.ShownURL(chart.URL))
	}
	chart.Version = listed.Version
	return s.listed.Do(chart, func() (Archive, error) {
		if archive, found := fromOwnCache(chart); found {
			return archive, nil
		}
		return s.downloadVersion(chart, entry, getters, listed.URLs[0])
	})
}

func (s *Store) downloadVersion(chart deploy.Remote, entry repo.Entry, getters getter.Providers,
	reference string) (Archive, error) {
	url, err := repo.ResolveReferenceURL(entry.URL, reference)
	if err != nil {
		return Archive{}, err
	}
	scheme, _, _ := strings.Cut(url, "://")
	if scheme == "oci" {
		chart.URL, chart.Name = path.Split(strings.TrimSuffix(url, ":"+chart.Version))
		chart.URL = strings.TrimSuffix(chart.URL, "/")
		return s.pull(chart)
	}
	source, err := getters.ByScheme(scheme)
	if err != nil {
		return Archive{}, err
	}
	// The getter sends the credentials only to the host of the repository.
	content, err := source.Get(url, getter.WithURL(entry.URL), getter.WithBasicAuth(entry.Username, entry.Password),
		getter.WithPassCredentialsAll(entry.PassCredentialsAll),
		getter.WithTLSClientConfig(entry.CertFile, entry.KeyFile, entry.CAFile),
		getter.WithInsecureSkipVerifyTLS(entry.InsecureSkipTLSverify),
		getter.WithAcceptHeader("application/gzip,application/octet-stream"))
	if err != nil {
		return Archive{}, err
	}
	return Archive{Version: chart.Version, Content: content.Bytes()}, nil
}

func downloadIndex(entry repo.Entry, getters getter.Providers) (*repo.IndexFile, error) {
	repository, err := repo.NewChartRepository(&entry, getters)
	if err != nil {
		return nil, err
	}
	if repository.CachePath, err = os.MkdirTemp("", "helm-validate"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(repository.CachePath)
	file, err := repository.DownloadIndexFile()
	if err != nil {
		return nil, err
	}
	return repo.LoadIndexFile(file)
}
