package helmfile

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm-validate/internal/base/download"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// findChart returns the chart of a release. If there is none to check, it records the reason on the target.
func (l *loader) findChart(s *state, release placed.Value, hooks []placed.Value) (_ deploy.Chart, isFound bool) {
	at := merge(release.Get("directory"), release.Get("chart"), nullIsUnset)
	at = merge(at, s.settings.Get("chart"), nullIsUnset)
	name := at.Text()
	chart := deploy.Chart{At: at}
	skip := func(reason string) (deploy.Chart, bool) {
		l.warn(at, "the chart %s was not checked: it %s", download.ShownURL(name), reason)
		return chart, false
	}
	isChanged := slices.ContainsFunc(hooks, func(hook placed.Value) bool {
		command := fmt.Sprint(hook.Data)
		return strings.Contains(command, ".Release.Chart") || strings.Contains(command, path.Clean(name))
	})
	local, err := l.Resolve(s.folder, name)
	alias, inRepository, _ := strings.Cut(name, "/")
	repository, isDeclared := l.repositories[alias]
	url := strings.TrimRight(repository.Text("url"), "/")
	switch {
	case name == "":
		l.fail(placeOf(release), l.target.Name+" has no chart", "")
		return chart, false
	case release.Items("dependencies") != nil:
		return skip("gets more dependencies from helmfile")
	case err == nil && isChanged:
		return skip("is changed by a prepare hook")
	case err == nil && l.IsFolder(local) && !l.IsChart(local):
		l.target.Note("folders that helmfile turns into charts were checked as manifests or kustomizations")
		return chart, false
	case err == nil:
		chart.Path = local
		return chart, true
	case strings.HasPrefix(name, "oci://"):
		url, inRepository = "oci:/", strings.TrimPrefix(name, "oci://")
	case isDeclared && flag(repository.Get("oci")):
		url = "oci://" + strings.TrimPrefix(url, "oci://")
	case isDeclared:
	default:
		isPath := inRepository == "" || strings.HasPrefix(alias, ".") || l.IsFolder(path.Join(s.folder, alias))
		if reason := l.whyUnavailable(s.folder, name); reason != "" {
			return skip(reason)
		}
		if isPath {
			l.fail(placeOf(at), "the chart "+name+" does not exist", l.DidYouMean(s.folder, name))
			return chart, false
		}
		// This is only a warning, because the user may have added the repository with helm repo add.
		message := fmt.Sprintf("%s was not checked: the helmfile declares no repository %s", l.target.Name, alias)
		hint := deploy.Suggest(alias, slices.Collect(maps.Keys(l.repositories)))
		l.target.Fail(rule.UncheckedSource, at, message, hint)
		return chart, false
	}
	above, last := path.Split(inRepository)
	last, tag, _ := strings.Cut(strings.Replace(last, "@", ":", 1), ":")
	defaults := s.settings.Get("helmDefaults")
	chart.Remote = deploy.Remote{
		URL:       strings.TrimRight(url+"/"+above, "/"),
		Name:      last,
		Version:   cmp.Or(tag, literal(release.Get("version"))),
		PlainHTTP: flag(release.Get("plainHttp"), repository.Get("plainHttp"), defaults.Get("plainHttp")),
	}
	if version := chart.Remote.Version; version == "" || strings.ContainsAny(version, "~^<>*x") {
		chart.Remote.Version = cmp.Or(l.lockedVersion(s, chart.Remote), version)
	}
	if deploy.IsUnknown(fmt.Sprint(chart.Remote)) {
		return skip("depends on a value that is not available")
	}
	return chart, true
}
