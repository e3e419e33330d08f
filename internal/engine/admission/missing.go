package admission

import (
	"fmt"
	"slices"
	"strconv"

	schedulinghelpers "k8s.io/kubernetes/pkg/apis/scheduling/v1"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/cluster"
	"helm-validate/validate"
)

// checkNamespace reports the object's namespace if it does not exist. That takes a cluster file that
// lists all namespaces. With a live cluster the check is skipped, because the cluster itself is asked.
func (r *review) checkNamespace() {
	name := r.id.Namespace
	if name == "" || name == r.release.NewNamespace || r.release.LiveNamespace != nil ||
		!r.Cluster.HasAll(cluster.NamespaceAPI) {
		return
	}
	p, missing := r.missingObject(cluster.NamespaceAPI, name, r.title())
	if !missing || r.release.HookMayAddNamespaces() {
		return
	}
	whole := subject{object: r.request.Object}
	if path := fieldpath.New("metadata", "namespace"); r.isWritten(whole, path) {
		p.Path = path
	} else if named(r.own.of(cluster.NamespaceAPI), name) == nil {
		p.Hint = "set the release's namespace with --namespace, or pass --create-namespace to have Helm create it"
	}
	r.refuse(whole, Objection{p, Details{ServerText: []string{"namespaces " + strconv.Quote(name)}}})
}

// checkClasses reports references to a PriorityClass, RuntimeClass, IngressClass or StorageClass that does not exist.
func (r *review) checkClasses(pod subject) {
	if pod.object != nil && (pod.isFromTemplate() || r.creates()) {
		for _, class := range []struct {
			api   cluster.API
			field string
		}{{cluster.PriorityClassAPI, "priorityClassName"}, {cluster.RuntimeClassAPI, "runtimeClassName"}} {
			if p, name := r.missingClass(pod, class.api, class.field); name != "" {
				r.refuse(pod, Objection{p, Details{ServerText: []string{class.api.Kind, name}}})
			}
		}
	}
	// The server accepts a missing IngressClass or StorageClass, but the object then does not work.
	warn := func(s subject, api cluster.API, field, consequence string) {
		if p, name := r.missingClass(s, api, field); name != "" {
			p.Warning = true
			p.Path = s.template.Join(p.Path)
			p.Message += " (" + consequence + ")"
			r.objections = append(r.objections, Objection{p, Details{Stage: AfterCreate}})
		}
	}
	if r.id.Group == cluster.IngressClassAPI.Group() && r.id.Kind == "Ingress" {
		ingress := subject{object: r.request.Object}
		warn(ingress, cluster.IngressClassAPI, "ingressClassName", "there may be no controller to serve it")
	}
	for _, claim := range r.claims() {
		// A claim can bind to an existing PersistentVolume with the same class name, even if there is no such class.
		spec := fieldpath.As[map[string]any](claim.object, "spec")
		hasVolumes := r.own.of(volumeAPI) != nil || r.Cluster.of(volumeAPI) != nil
		if r.creates() && spec["volumeName"] == nil && spec["selector"] == nil && !hasVolumes {
			warn(claim, cluster.StorageClassAPI, "storageClassName", "no volume will be provisioned")
		}
	}
}

// missingClass checks the class named by a field of a subject's spec. If it does not exist,
// missingClass returns a problem and the name, and otherwise an empty name. A cluster file that is not
// marked complete is trusted only for the kinds of which it has at least one object.
func (r *review) missingClass(s subject, api cluster.API, field string) (validate.Problem, string) {
	name := fieldpath.As[string](s.object, "spec", field)
	isListed := r.Cluster.HasAll(api) || !r.Cluster.Complete && r.Cluster.of(api) != nil
	isBuiltIn := api == cluster.PriorityClassAPI && slices.Contains(schedulinghelpers.SystemPriorityClassNames(), name)
	if name == "" || !isListed || isBuiltIn {
		return validate.Problem{}, ""
	}
	p, missing := r.missingObject(api, name, r.titleOf(s))
	if !missing {
		return validate.Problem{}, ""
	}
	p.Path = fieldpath.New("spec", field)
	return p, name
}

// missingObject returns a problem if the named object is in neither the cluster file nor the release.
// user is the title of the object that refers to it.
func (r *review) missingObject(api cluster.API, name, user string) (p validate.Problem, missing bool) {
	objects := slices.Concat(r.Cluster.of(api), r.present.of(api), r.installed.of(api))
	if named(objects, name) != nil {
		return p, false
	}
	var names []string
	for _, object := range objects {
		names = append(names, nameOf(object))
	}
	p.Rule = rule.NotInCluster
	p.Evidence = []string{name}
	p.Message = fmt.Sprintf("the cluster file has no %s %q for %s", api.Kind, name, user)
	// Give a hint but no Suggestion, which --fix would apply: another namespace or class changes the meaning.
	if named(r.own.of(api), name) != nil {
		p.Hint = "the release creates it only after this hook; make it a hook too, with a lower weight"
	} else if meant := spelling.Nearest(name, slices.Values(names)); meant != "" {
		p.Hint = fmt.Sprintf("did you mean %q?", meant)
	} else {
		p.Hint = "create it first, or add it to the chart; if it is new, save the cluster again"
	}
	return p, true
}
