package validate

import (
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

var (
	versionLabels = []string{"helm.sh/chart", "app.kubernetes.io/version", "chart"}
	hasVersion    = regexp.MustCompile(`\d+\.\d+`)
)

// versionInSelector reports a version number in labels that are immutable. It makes an upgrade to the
// next version of the chart fail.
func versionInSelector(r *resource) []Problem {
	if r.id.Group != "apps" || r.pod == nil || r.hooks != nil {
		return nil
	}
	appVersion := fieldpath.As[string](r.object, "metadata", "labels", "app.kubernetes.io/version")
	versions := append([]string{appVersion}, r.ChartVersions...)
	var problems []Problem
	for path, labels := range r.each(nil, "spec.selector.matchLabels", "spec.volumeClaimTemplates[].metadata.labels") {
		for step, value := range fieldpath.Children(labels) {
			text := fieldpath.As[string](value)
			isVersion := func(version string) bool {
				return hasVersion.MatchString(version) && strings.HasSuffix(text, version)
			}
			// A workload that has the version in its name is replaced, not upgraded.
			renamed := strings.Contains(strings.ReplaceAll(r.name, "-", "."), hasVersion.FindString(text))
			isVersionLabel := slices.Contains(versionLabels, step.Key) && hasVersion.MatchString(text)
			if (isVersionLabel || slices.ContainsFunc(versions, isVersion)) && !renamed {
				p := r.fieldProblem(rule.VersionInSelector, path.Child(step.Key), "version in", shortPath(path),
					"the field is immutable, so an upgrade to any other version will fail").asWarning()
				problems = append(problems, p.withHint("remove the label "+step.Key+" from this field"))
				break
			}
		}
	}
	return problems
}
