package lint

import (
	rules3 "helm.sh/helm/v3/pkg/lint/rules"
	support3 "helm.sh/helm/v3/pkg/lint/support"
	rules4 "helm.sh/helm/v4/pkg/chart/v2/lint/rules"
	support4 "helm.sh/helm/v4/pkg/chart/v2/lint/support"
)

// A message is a warning or error from helm lint. Recommendations, such as adding an icon, are dropped.
type message struct{ file, text string }

// lintFolder runs the lint rules of Helm 3 or Helm 4 on a chart folder: either those for
// templates, or those for the metadata.
func lintFolder(helm int, folder string, templates bool) (messages []message) {
	helm3 := &support3.Linter{ChartDir: folder}
	helm4 := &support4.Linter{ChartDir: folder}
	switch {
	case helm == 4 && templates:
		rules4.Templates(helm4, "default", nil)
	case helm == 4:
		rules4.Chartfile(helm4)
		rules4.Dependencies(helm4)
	case templates:
		rules3.TemplatesWithKubeVersion(helm3, nil, "default", nil)
	default:
		rules3.Chartfile(helm3)
		rules3.Dependencies(helm3)
	}
	for _, m := range helm3.Messages {
		if m.Severity > support3.InfoSev {
			messages = append(messages, message{m.Path, m.Err.Error()})
		}
	}
	for _, m := range helm4.Messages {
		if m.Severity > support4.InfoSev {
			messages = append(messages, message{m.Path, m.Err.Error()})
		}
	}
	return messages
}
