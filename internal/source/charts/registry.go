package charts

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"helm-validate/internal/base/download"
	"helm-validate/internal/source/deploy"
)

// This file gets charts from OCI registries.

// pull gets a chart from an OCI registry, using the user's login for that registry.
func (s *Store) pull(chart deploy.Remote) (Archive, error) {
	settings := s.settings.forAnyHost()
	settings.PlainHTTP = settings.PlainHTTP || chart.PlainHTTP
	repository := strings.TrimPrefix(chart.URL, "oci://") + "/" + chart.Name
	unpublished := fmt.Errorf("%w: %s has no such tag", ErrUnusable, download.ShownURL(chart.URL))
	version := chart.Version
	if isRange(chart) {
		tags, err := settings.tags(repository)
		if err != nil {
			return Archive{}, err
		}
		if chart.Selection == deploy.AsHelm {
			tags = helmVersions(tags)
		}
		i := choose(chart, tags)
		if i < 0 {
			return Archive{}, unpublished
		}
		version = tags[i]
	}
	content, err := settings.pull(repository, version)
	if errors.Is(err, errdef.ErrNotFound) && !isDigest(version) {
		// A registry may also answer 404 to hide a repository, so only the list of tags proves that the tag is missing.
		if tags, _ := settings.tags(repository); len(tags) > 0 && !slices.Contains(tags, asTag(version)) {
			return Archive{}, unpublished
		}
	}
	return Archive{Version: version, Content: content}, err
}

// isRange reports whether a registry's tags must be listed to find the chart.
func isRange(chart deploy.Remote) bool {
	if chart.Selection != deploy.AsHelm {
		return chart.Selection != deploy.ByTag
	}
	_, err := semver.NewVersion(chart.Version)
	return err != nil && !isDigest(chart.Version)
}

// asTag converts a version to an OCI tag. A tag cannot contain +, so Helm writes _ instead.
func asTag(version string) string { return strings.ReplaceAll(version, "+", "_") }
func asVersion(tag string) string { return strings.ReplaceAll(tag, "_", "+") }

// helmVersions returns the versions that Helm sees among tags. Helm skips tags that start with a v.
func helmVersions(tags []string) (versions []string) {
	for _, tag := range tags {
		if _, err := semver.StrictNewVersion(asVersion(tag)); err == nil {
			versions = append(versions, asVersion(tag))
		}
	}
	return versions
}

// choose returns the index of the version or tag that a chart asks for, or -1.
func choose(chart deploy.Remote, available []string) int {
	switch chart.Selection {
	case deploy.AsHelm:
		return newest(available, chart.Version)
	case deploy.ByTag:
		return slices.IndexFunc(available, func(tag string) bool { return asTag(tag) == chart.Version })
	}
	filter, err := regexp.Compile(chart.TagFilter)
	if err != nil {
		return -1
	}
	versions := make([]string, len(available))
	for i, tag := range available {
		tag = asTag(tag)
		switch {
		case !filter.MatchString(tag) || strings.Count(tag, ".") < 2:
		case chart.Selection == deploy.ByChartTagRange:
			versions[i] = asVersion(tag)
		default:
			versions[i] = tag
		}
	}
	return newest(versions, chart.Version)
}

// checkTag returns an error if the tag that selected a chart is a version, and differs from the version in Chart.yaml.
func checkTag(chart deploy.Remote, archive Archive) error {
	if chart.Selection == deploy.AsHelm {
		return nil
	}
	_, own, _ := Identify(archive.Content)
	tagged, _ := semver.NewVersion(asVersion(archive.Version))
	if version, _ := semver.NewVersion(own); tagged != nil && version != nil && !tagged.Equal(version) {
		return fmt.Errorf("%w: its tag is %s, but its Chart.yaml says %s", ErrUnusable, archive.Version, own)
	}
	return nil
}

// forAnyHost returns the settings without the credentials that are meant for the chart on the command line. The files
// being checked can name any host, and such a host must not receive the credentials.
func (s Settings) forAnyHost() Settings {
	s.Username = ""
	s.Password = ""
	s.CertFile = ""
	s.KeyFile = ""
	return s
}

// pull returns the chart with a tag or a digest.
func (s Settings) pull(repository, version string) ([]byte, error) {
	client, err := s.registryClient()
	if err != nil {
		return nil, err
	}
	reference := repository + ":" + asTag(version)
	if isDigest(version) {
		reference = repository + "@" + version
	}
	pulled, err := client.Pull(reference)
	if err != nil {
		return nil, err
	}
	return pulled.Chart.Data, nil
}

// tags returns all the tags of a repository. Helm's own client only returns those that Helm would choose from.
func (s Settings) tags(name string) (all []string, err error) {
	repository, err := remote.NewRepository(name)
	if err != nil {
		return nil, err
	}
	client, err := s.httpClient()
	if err != nil {
		return nil, err
	}
	repository.PlainHTTP = s.PlainHTTP
	repository.Client = &auth.Client{Client: client, Cache: auth.NewCache(), Credential: s.logins()}
	err = repository.Tags(context.Background(), "", func(page []string) error {
		all = append(all, page...)
		return nil
	})
	return all, err
}

// logins returns the credentials from helm registry login and then from Docker, as Helm looks them up.
func (s Settings) logins() auth.CredentialFunc {
	options := credentials.StoreOptions{DetectDefaultNativeStore: true}
	var stores []credentials.Store
	if helm, err := credentials.NewStore(s.environment().RegistryConfig, options); err == nil {
		stores = append(stores, helm)
	}
	if docker, err := credentials.NewStoreFromDocker(options); err == nil {
		stores = append(stores, docker)
	}
	return credentials.Credential(credentials.NewStoreWithFallbacks(credentials.NewMemoryStore(), stores...))
}
