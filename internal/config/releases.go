package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/finding"
)

// A Release is an entry of the configuration file's releases list: a chart that a script or Terraform installs. Its
// paths are relative to the working folder.
type Release struct {
	Chart, Version  string
	Name, Namespace string
	Values          []string

	// eachValues are patterns. Each file that they match is a separate release.
	eachValues []string
	// at is where the entry is written.
	at finding.Location
}

// Label returns the flags that distinguish a release from the other releases of its chart.
func (r Release) Label() string {
	label := ""
	if r.Name != "" {
		label = "--name " + r.Name
	}
	if r.Namespace != "" {
		label += " -n " + r.Namespace
	}
	for _, file := range r.Values {
		label += " -f " + filepath.ToSlash(file)
	}
	return cmp.Or(strings.TrimSpace(label), "the default values")
}

func (r fileReader) readReleases(at fieldpath.Path, value any) error {
	entries, isList := value.([]any)
	if r.trust == foundInChart {
		return r.errorAt(at, "a configuration file inside a chart may not list releases; "+moveOutOfChart)
	} else if !isList && value != nil {
		return r.errorAt(at, "releases must be a list")
	}
	for i, entry := range entries {
		release, err := r.readRelease(at.Item(i), entry)
		if err != nil {
			return err
		}
		r.settings.releases = append(r.settings.releases, release)
	}
	return nil
}

func (r fileReader) readRelease(at fieldpath.Path, entry any) (Release, error) {
	release := Release{at: finding.LocationOf(r.placeOfKey(at))}
	singles := map[string]*string{
		"chart": &release.Chart, "version": &release.Version, "name": &release.Name, "namespace": &release.Namespace,
	}
	lists := map[string]*[]string{"values": &release.Values, "each-values": &release.eachValues}
	for step, value := range fieldpath.Children(entry) {
		key, field := step.Key, at.Child(step.Key)
		texts, ok := r.texts(field, value)
		switch {
		case singles[key] == nil && lists[key] == nil:
			return release, r.errorAt(field,
				"unknown key %q; a release takes chart, version, name, namespace, values and each-values", key)
		case singles[key] != nil && (!ok || len(texts) != 1):
			return release, r.errorAt(field, "%s must be a string", key)
		case !ok:
			return release, r.errorAt(field, "%s must be a path or a list of paths", key)
		}
		for i, text := range texts {
			texts[i] = r.rebase(key, text)
			if err := r.checkReleaseSetting(key, texts[i]); err != nil {
				return release, r.errorAt(field, "%s: %v", key, err)
			}
		}
		if singles[key] != nil {
			*singles[key] = texts[0]
		} else {
			*lists[key] = texts
		}
	}
	if release.Chart == "" {
		return release, r.errorAt(at, "a release needs a chart")
	}
	return release, nil
}

// checkReleaseSetting returns an error if the configuration file is not trusted to set a release's key to text.
func (r fileReader) checkReleaseSetting(key, text string) error {
	checkout := vfs.CheckoutOf(r.folder)
	switch {
	case r.trust == namedByUser || !slices.Contains(pathSettings, key):
		return nil
	case !strings.Contains(text, "://"):
		return checkInside(checkout, text)
	case key != "chart":
		return needsTrust("read from a URL")
	}
	return r.settings.checkFoundSetting(checkout, key, text)
}

// Releases returns the releases that the configuration file lists, with one for each file of each-values. It fails
// if a chart or a values file does not exist.
func (s *Settings) Releases() (releases []Release, _ error) {
	for _, listed := range s.releases {
		fail := func(format string, arguments ...any) ([]Release, error) {
			return nil, &finding.PlacedError{Location: listed.at, Text: fmt.Sprintf(format, arguments...)}
		}
		for _, name := range append([]string{listed.Chart}, listed.Values...) {
			if _, err := os.Stat(name); err != nil && !strings.Contains(name, "://") {
				return fail("this release refers to %s, which does not exist", name)
			}
		}
		if len(listed.eachValues) == 0 {
			releases = append(releases, listed)
		}
		for _, pattern := range listed.eachValues {
			files, _ := filepath.Glob(pattern) // a malformed pattern matches nothing
			if len(files) == 0 {
				return fail("each-values: %s matches no file", pattern)
			}
			for _, file := range files {
				if err := checkInside(vfs.CheckoutOf(filepath.Dir(s.File)), file); err != nil && s.config == "" {
					return fail("each-values: %v", err)
				}
				release := listed
				release.Values = append(slices.Clip(listed.Values), file)
				releases = append(releases, release)
			}
		}
	}
	return releases, nil
}

// ForRelease returns a copy of the settings that checks one release. The user's own values are applied on top.
func (s *Settings) ForRelease(r Release) *Settings {
	own := *s
	own.Values.Files = slices.Concat(r.Values, s.Values.Files)
	own.EachValues = nil
	own.Operation.Release = cmp.Or(r.Name, s.Operation.Release)
	own.Operation.Namespace = cmp.Or(r.Namespace, s.Operation.Namespace)
	own.Remote.Version = r.Version
	own.Remote.Repo = ""
	return &own
}
