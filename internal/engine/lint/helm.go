package lint

import (
	rules3 "helm.sh/helm/v3/pkg/lint/rules"
	support3 "helm.sh/helm/v3/pkg/lint/support"
	rules4 "helm.sh/helm/v4/pkg/chart/v2/lint/rules"
	support4 "helm.sh/helm/v4/pkg/chart/v2/lint/support"
)

// A message is a warning or error from helm lint. Recommendations, such as adding an icon, are dropped.
type message struct{ file, text string }

// A linter runs two groups of the lint rules of Helm 3 or Helm 4 on a chart folder.
type linter struct {
	metadata, templates func(folder string) []message
}

func linterOf(helm int) linter {
	if helm == 4 {
		return linter{
			metadata:  helm4(rules4.Chartfile, rules4.Dependencies),
			templates: helm4(func(l *support4.Linter) { rules4.Templates(l, "default", nil) }),
		}
	}
	return linter{
		metadata:  helm3(rules3.Chartfile, rules3.Dependencies),
		templates: helm3(func(l *support3.Linter) { rules3.TemplatesWithKubeVersion(l, nil, "default", nil) }),
	}
}

func helm3(rules ...func(*support3.Linter)) func(string) []message {
	return func(folder string) (messages []message) {
		l := support3.Linter{ChartDir: folder}
		for _, run := range rules {
			run(&l)
		}
		for _, m := range l.Messages {
			if m.Severity > support3.InfoSev {
				messages = append(messages, message{m.Path, m.Err.Error()})
			}
		}
		return messages
	}
}

func helm4(rules ...func(*support4.Linter)) func(string) []message {
	return func(folder string) (messages []message) {
		l := support4.Linter{ChartDir: folder}
		for _, run := range rules {
			run(&l)
		}
		for _, m := range l.Messages {
			if m.Severity > support4.InfoSev {
				messages = append(messages, message{m.Path, m.Err.Error()})
			}
		}
		return messages
	}
}
