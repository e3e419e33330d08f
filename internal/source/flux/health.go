package flux

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// checkHealthChecks reports a health check that nearly names an object of its Kustomization. Any other name may belong
// to an object that a chart or an operator makes.
func (c *cluster) checkHealthChecks(t *deploy.Target) {
	for _, entry := range t.Declared.Items("spec", "healthChecks") {
		wanted := deploy.Reference{Kind: entry.Text("kind"), Name: entry.Text("name")}
		wanted.Namespace = entry.Text("namespace") // a cluster-scoped object has none
		var at placed.Value
		var hint string
		for _, object := range t.Objects {
			name, namespace := object.Text("metadata", "name"), object.Text("metadata", "namespace")
			switch {
			case object.Text("kind") != wanted.Kind || deploy.IsUnknown(name+namespace+wanted.Name+wanted.Namespace):
			case name == wanted.Name && !wanted.Fits(namespace):
				at, hint = entry.Get("namespace"), "did you mean the namespace "+namespace+"?"
			case spelling.IsTypo(wanted.Name, name) && !spelling.InOneSeries(wanted.Name, name):
				at, hint = entry.Get("name"), fmt.Sprintf("did you mean %q?", name)
			}
		}
		if hint == "" {
			continue
		}
		mayBeInChart := wanted.Kind != "HelmRelease" && slices.ContainsFunc(t.Objects, func(object placed.Value) bool {
			namespace := cmp.Or(object.Text("spec", "targetNamespace"), t.NamespaceOf(object))
			return object.Text("kind") == "HelmRelease" && wanted.Fits(namespace)
		})
		if !mayBeInChart && !c.Lookup(t, wanted).Exists() {
			message := fmt.Sprintf("the repository has no %s %s, so %s never becomes ready",
				wanted.Kind, path.Join(wanted.Namespace, wanted.Name), t.Name)
			t.Report(rule.UnknownDependency, at, message, hint)
		}
	}
}
