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

// checkNamespace misses the object's namespace. Only a complete file can deny that it is
// there, and none can if the cluster itself is asked.
func (r *review) checkNamespace() {
	name := r.id.Namespace
	if name == "" || name == r.release.NewNamespace || r.release.LiveNamespace != nil || !r.Cluster.HasAll(cluster.NamespaceAPI) {
		return
	}
	p, missing := r.lacks(cluster.NamespaceAPI, name, r.title())
	if !missing || r.release.HookMayAddNamespaces() {
		return
	}
	whole := subject{object: r.request.Object}
	if path := fieldpath.New("metadata", "namespace"); r.isWritten(whole, path) {
		p.Path = path
	} else if named(r.own.of(cluster.NamespaceAPI), name) == nil {
		p.Hint = "name the release's namespace with --namespace, and pass --create-namespace if Helm is to create it"
	}
	r.refuse(whole, Objection{p, Grounds{Echo: []string{"namespaces " + strconv.Quote(name)}}})
}

// checkClasses finds the classes that an object names in vain.
func (r *review) checkClasses(pod subject) {
	if pod.object != nil && (pod.isMadeLater() || r.creates()) {
		for _, class := range []struct {
			api   cluster.API
			field string
		}{{cluster.PriorityClassAPI, "priorityClassName"}, {cluster.RuntimeClassAPI, "runtimeClassName"}} {
			if p, name := r.lacksClass(pod, class.api, class.field); name != "" {
				r.refuse(pod, Objection{p, Grounds{Echo: []string{class.api.Kind, name}}})
			}
		}
	}
	// The server accepts the rest, and nothing comes of them.
	warn := func(s subject, api cluster.API, field, consequence string) {
		if p, name := r.lacksClass(s, api, field); name != "" {
			p.Warning, p.Path, p.Message = true, s.template.Join(p.Path), p.Message+" ("+consequence+")"
			r.objections = append(r.objections, Objection{p, Grounds{Basis: Later}})
		}
	}
	if r.id.Group == cluster.IngressClassAPI.Group() && r.id.Kind == "Ingress" {
		warn(subject{object: r.request.Object}, cluster.IngressClassAPI, "ingressClassName", "it may be served by no controller")
	}
	for _, claim := range r.claims() {
		// A class that only pairs a claim with a volume need not exist.
		spec := fieldpath.As[map[string]any](claim.object, "spec")
		if r.creates() && spec["volumeName"] == nil && spec["selector"] == nil && r.own.of(volumeAPI) == nil && r.Cluster.of(volumeAPI) == nil {
			warn(claim, cluster.StorageClassAPI, "storageClassName", "no volume will be provisioned")
		}
	}
}

// lacksClass returns the name in a field of a subject's spec, if there is no such class.
// A file that is not complete speaks only for the kinds that it lists.
func (r *review) lacksClass(s subject, api cluster.API, field string) (validate.Problem, string) {
	name := fieldpath.As[string](s.object, "spec", field)
	isListed := r.Cluster.HasAll(api) || !r.Cluster.Complete && r.Cluster.of(api) != nil
	if name == "" || !isListed || api == cluster.PriorityClassAPI && slices.Contains(schedulinghelpers.SystemPriorityClassNames(), name) {
		return validate.Problem{}, ""
	}
	p, missing := r.lacks(api, name, r.titleOf(s))
	if p.Path = fieldpath.New("spec", field); !missing {
		return validate.Problem{}, ""
	}
	return p, name
}

// lacks words the absence of an object from both the cluster file and the release.
func (r *review) lacks(api cluster.API, name, user string) (p validate.Problem, missing bool) {
	objects := slices.Concat(r.Cluster.of(api), r.present.of(api), r.installed.of(api))
	if named(objects, name) != nil {
		return p, false
	}
	var names []string
	for _, object := range objects {
		names = append(names, nameOf(object))
	}
	p = validate.Problem{Rule: rule.NotInCluster, Message: fmt.Sprintf("the cluster file has no %s %q for %s", api.Kind, name, user)}
	// This is no Suggestion: another namespace or class is another meaning, which no fix may choose.
	if named(r.own.of(api), name) != nil {
		p.Hint = "the release creates it only after this hook; make it a hook too, with a lower weight"
	} else if meant := spelling.Nearest(name, slices.Values(names)); meant != "" {
		p.Hint = fmt.Sprintf("did you mean %q?", meant)
	} else {
		p.Hint = "create it first, or add it to the chart; if it is new, save the cluster again"
	}
	return p, true
}
