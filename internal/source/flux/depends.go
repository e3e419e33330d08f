package flux

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// Finish implements [deploy.Reconciler]. It reports the Kustomizations and HelmReleases that wait for each other,
// or for one that does not exist.
func (c *cluster) Finish() {
	c.explainUnsetVariables()
	c.reportLoneVariables()
	c.reportUnknownPolicies()
	byName := map[string][]*deploy.Target{}
	for _, t := range c.Targets[1:] {
		byName[t.Name] = append(byName[t.Name], t)
	}
	done := map[*deploy.Target]bool{}
	var visit func(t *deploy.Target, waiting []string)
	visit = func(t *deploy.Target, waiting []string) {
		done[t] = true
		c.checkHealthChecks(t)
		waiting = append(slices.Clip(waiting), t.Name)
		for _, entry := range t.Declared.Items("spec", "dependsOn") {
			if kind := entry.Text("kind"); kind != "" && kind != t.Declared.Text("kind") {
				continue // a ResourceSet may wait for an object of any kind
			}
			namespace := cmp.Or(entry.Text("namespace"), t.Parent.NamespaceOf(t.Declared))
			name := t.Declared.Text("kind") + " " + strings.TrimPrefix(namespace+"/"+entry.Text("name"), "/")
			if byName[name] == nil && namespace != "" {
				c.reportNearDependency(t, entry, namespace)
			}
			// Two targets with one name are for different clusters, and we cannot tell which is meant.
			if others := byName[name]; len(others) != 1 || namespace == "" {
				continue
			} else if start := slices.Index(waiting, name); start >= 0 {
				message := "dependsOn makes a cycle, so none of these is ever applied: " +
					strings.Join(append(slices.Clone(waiting[start:]), name), " → ")
				t.Report(rule.InvalidBuild, entry.Get("name"), message, "")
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

// reportNearDependency reports an entry of dependsOn that matches no target but looks like a mistake: a misspelt name,
// or the right name in the wrong namespace. Any other name may belong to an object from another repository, and is
// reported only if it is new.
func (c *cluster) reportNearDependency(t *deploy.Target, entry placed.Value, namespace string) {
	kind, name := t.Declared.Text("kind"), entry.Text("name")
	var neighbours, otherNamespaces []string
	for _, other := range c.Targets[1:] {
		if other == t || other.Declared.Text("kind") != kind {
			continue
		}
		otherName := other.Declared.Text("metadata", "name")
		switch otherNamespace := other.Parent.NamespaceOf(other.Declared); {
		case otherName == name && (otherNamespace == "" || deploy.IsUnknown(otherNamespace)):
			return // it may be in this namespace
		case otherNamespace == namespace:
			neighbours = append(neighbours, otherName)
		case otherName == name:
			otherNamespaces = append(otherNamespaces, otherNamespace)
		}
	}
	message := fmt.Sprintf("the repository has no %s %s/%s, so %s waits forever", kind, namespace, name, t.Name)
	var hint string
	switch meant, _ := spelling.Suggest(name, slices.Values(neighbours)); {
	case deploy.IsUnknown(namespace + name):
		return
	case len(otherNamespaces) == 1 && entry.Text("namespace") == "":
		hint = "add namespace: " + otherNamespaces[0]
	case len(otherNamespaces) == 1:
		hint = "did you mean the namespace " + otherNamespaces[0] + "?"
	case slices.Contains(c.NamesInFiles(kind), name):
		return // the cluster may apply that file in a way that the repository does not show
	case meant != "" && !spelling.InOneSeries(name, meant):
		hint = fmt.Sprintf("did you mean %q?", meant)
	case c.IsCompared && !c.mayHave(t, deploy.Reference{Kind: kind, Namespace: namespace, Name: name}):
		t.Report(rule.UnmatchedName, entry.Get("name"), message, "that is no mistake if another repository has it")
		return
	default:
		return
	}
	t.Report(rule.UnknownDependency, entry.Get("name"), message, hint)
}

// wholeVariable matches a variable, with any default.
var wholeVariable = regexp.MustCompile(`\$\{.*?\}`)

// mayHave reports whether the cluster has an object, or any file has one whose name fits once its variables are set.
func (c *cluster) mayHave(from *deploy.Target, reference deploy.Reference) bool {
	fits := func(name string) bool {
		matches, _ := path.Match(wholeVariable.ReplaceAllString(name, "*"), reference.Name) // only * is special here
		return matches
	}
	return slices.ContainsFunc(c.NamesInFiles(reference.Kind), fits) || c.Lookup(from, reference).Exists()
}
