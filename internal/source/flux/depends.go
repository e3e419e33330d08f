package flux

import (
	"cmp"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
)

// Finish implements [deploy.Reconciler]. It reports the Kustomizations and HelmReleases that wait for each other.
func (c *cluster) Finish() {
	c.explainUnsetVariables()
	byName := map[string][]*deploy.Target{}
	for _, t := range c.Targets[1:] {
		byName[t.Name] = append(byName[t.Name], t)
	}
	done := map[*deploy.Target]bool{}
	var visit func(t *deploy.Target, waiting []string)
	visit = func(t *deploy.Target, waiting []string) {
		done[t] = true
		waiting = append(slices.Clip(waiting), t.Name)
		for _, entry := range t.Declared.Items("spec", "dependsOn") {
			namespace := cmp.Or(entry.Text("namespace"), t.Parent.NamespaceOf(t.Declared))
			name := t.Declared.Text("kind") + " " + strings.TrimPrefix(namespace+"/"+entry.Text("name"), "/")
			// Two targets with one name are for different clusters, and we cannot tell which is meant.
			if others := byName[name]; len(others) != 1 || namespace == "" {
				continue
			} else if start := slices.Index(waiting, name); start >= 0 {
				message := "dependsOn makes a cycle, so none of these is ever applied: " +
					strings.Join(append(slices.Clone(waiting[start:]), name), " → ")
				t.Failures = append(t.Failures, deploy.Failure(rule.InvalidBuild, entry.Get("name"), message, ""))
			} else if !done[others[0]] {
				visit(others[0], waiting)
			}
		}
	}
	for _, t := range c.Targets[1:] {
		if !done[t] {
			visit(t, nil)
		}
	}
}
