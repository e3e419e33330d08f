package lint

import (
	rules3 "helm.sh/helm/v3/pkg/lint/rules"
	support3 "helm.sh/helm/v3/pkg/lint/support"
	rules4 "helm.sh/helm/v4/pkg/chart/v2/lint/rules"
	support4 "helm.sh/helm/v4/pkg/chart/v2/lint/support"
)

// A complaint is a warning or an error of Helm's. What it only recommends, an icon, is none.
type complaint struct{ file, text string }

// A linter runs some of one Helm's rules on a folder.
type linter struct {
	metadata, templates func(folder string) []complaint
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

func helm3(rules ...func(*support3.Linter)) func(string) []complaint {
	return func(folder string) (complaints []complaint) {
		l := support3.Linter{ChartDir: folder}
		for _, run := range rules {
			run(&l)
		}
		for _, m := range l.Messages {
			if m.Severity > support3.InfoSev {
				complaints = append(complaints, complaint{m.Path, m.Err.Error()})
			}
		}
		return complaints
	}
}

func helm4(rules ...func(*support4.Linter)) func(string) []complaint {
	return func(folder string) (complaints []complaint) {
		l := support4.Linter{ChartDir: folder}
		for _, run := range rules {
			run(&l)
		}
		for _, m := range l.Messages {
			if m.Severity > support4.InfoSev {
				complaints = append(complaints, complaint{m.Path, m.Err.Error()})
			}
		}
		return complaints
	}
}
