package gitops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// A route and its Gateway are seldom applied together, so only the whole cluster shows whether they fit.

const gatewayGroup = "gateway.networking.k8s.io"

func isGateway(object placed.Value) bool { return deploy.IsKind(object, gatewayGroup, "Gateway") }

func isRoute(object placed.Value) bool {
	return strings.HasSuffix(object.Text("kind"), "Route") && strings.HasPrefix(object.Text("apiVersion"), gatewayGroup)
}

// A gateway is a Gateway object, with the namespace that it is applied to.
type gateway struct {
	placed.Value
	name, namespace string
}

// checkRoutes reports the parentRefs that nearly name a Gateway of their cluster. Any other Gateway may come from a
// chart or from another repository.
func checkRoutes(scope *deploy.Scope) {
	byCluster := map[string][]gateway{}
	for _, t := range scope.Targets {
		for _, object := range t.Objects {
			if isGateway(object) {
				g := gateway{object, object.Text("metadata", "name"), t.NamespaceOf(object)}
				byCluster[t.Cluster()] = append(byCluster[t.Cluster()], g)
			}
		}
	}
	for _, t := range scope.Targets {
		gateways := byCluster[t.Cluster()]
		for _, route := range t.Objects {
			if gateways == nil || !isRoute(route) {
				continue
			}
			for _, parent := range route.Items("spec", "parentRefs") {
				if cmp.Or(parent.Text("kind"), "Gateway") == "Gateway" {
					checkParent(t, parent, cmp.Or(parent.Text("namespace"), t.NamespaceOf(route)), gateways)
				}
			}
		}
	}
}

// checkParent checks one entry of parentRefs, which means a Gateway in the given namespace.
func checkParent(t *deploy.Target, parent placed.Value, namespace string, gateways []gateway) {
	const consequence = ", so the route gets no traffic"
	wanted := deploy.Reference{Namespace: namespace, Name: parent.Text("name")}
	var neighbours, otherNamespaces, listeners []string
	for _, g := range gateways {
		switch {
		case deploy.IsUnknown(g.name + g.namespace + wanted.Name + wanted.Namespace):
			return
		case g.name == wanted.Name && wanted.Fits(g.namespace):
			for _, listener := range g.Items("spec", "listeners") {
				listeners = append(listeners, listener.Text("name"))
			}
		case g.name == wanted.Name:
			otherNamespaces = append(otherNamespaces, g.namespace)
		case wanted.Fits(g.namespace):
			neighbours = append(neighbours, g.name)
		}
	}
	missing := fmt.Sprintf("the repository has no Gateway %s/%s", namespace, wanted.Name) + consequence
	section := parent.Text("sectionName")
	switch meant, isCertain := spelling.Suggest(wanted.Name, slices.Values(neighbours)); {
	case listeners != nil:
		isKnown := !slices.ContainsFunc(append(listeners, section), deploy.IsUnknown)
		if section != "" && isKnown && !slices.Contains(listeners, section) {
			t.Report(rule.IngressPort, parent.Get("sectionName"),
				"Gateway "+wanted.Name+" has no listener "+section+consequence, deploy.Suggest(section, listeners))
		}
	case otherNamespaces != nil && parent.Text("namespace") == "":
		t.Report(rule.NearName, parent.Get("name"), missing, "add namespace: "+otherNamespaces[0])
	case otherNamespaces != nil:
		t.Report(rule.NearName, parent.Get("namespace"), missing, "did you mean "+otherNamespaces[0]+"?")
	case isCertain && !spelling.InOneSeries(wanted.Name, meant):
		t.Report(rule.NearName, parent.Get("name"), missing, "did you mean "+meant+"?")
	}
}
