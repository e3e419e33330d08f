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

// checkNamespace reports the object's namespace if it does not exist. The check needs a cluster file that lists all
// namespaces. With a live cluster the check is skipped, because the cluster itself is asked.
func (r *review) checkNamespace() {
	name := r.id.Namespace
	if name == "" || name == r.release.NewNamespace || r.release.Live != nil ||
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
	} else if cluster.Named(r.own.of(cluster.NamespaceAPI), name) == nil {
		p.Hint = "set the release's namespace with --namespace, or pass --create-namespace to have Helm create it"
	}
	r.refuse(whole, Objection{p, Details{ServerText: []string{"namespaces " + strconv.Quote(name)}}})
}

// checkPodClasses reports references to a PriorityClass or a RuntimeClass that does not exist.
func (r *review) checkPodClasses(pod subject) {
	if pod.object == nil || !pod.isFromTemplate() && !r.creates() {
		return
	}
	for _, class := range []struct {
		api   cluster.API
		field string
	}{{cluster.PriorityClassAPI, "priorityClassName"}, {cluster.RuntimeClassAPI, "runtimeClassName"}} {
		if p, name := r.missingClass(pod, class.api, class.field); name != "" {
			r.refuse(pod, Objection{p, Details{ServerText: []string{class.api.Kind, name}}})
		}
	}
}

// checkIngressClass reports an IngressClass that does not exist. The server accepts the Ingress all the same.
func (r *review) checkIngressClass() {
	if r.id.Group != cluster.IngressClassAPI.Group() || r.id.Kind != "Ingress" {
		return
	}
	ingress := subject{object: r.request.Object}
	if p, name := r.missingClass(ingress, cluster.IngressClassAPI, "ingressClassName"); name != "" {
		p.Warning = true
		p.Message += " (there may be no controller to serve it)"
		r.objections = append(r.objections, Objection{p, Details{Stage: AfterCreate}})
	}
}

// missingClass checks the class named by a field of a subject's spec. If it does not exist,
// missingClass returns a problem and the name, and otherwise an empty name.
func (r *review) missingClass(s subject, api cluster.API, field string) (validate.Problem, string) {
	name := fieldpath.As[string](s.object, "spec", field)
	isBuiltIn := api == cluster.PriorityClassAPI && slices.Contains(schedulinghelpers.SystemPriorityClassNames(), name)
	if name == "" || isBuiltIn {
		return validate.Problem{}, ""
	}
	if _, isLive := r.existing(api); !isLive && (r.Cluster == nil || !r.Cluster.Covers(api)) {
		return validate.Problem{}, ""
	}
	p, missing := r.missingObject(api, name, r.titleOf(s))
	if !missing {
		return validate.Problem{}, ""
	}
	p.Path = fieldpath.New("spec", field)
	return p, name
}

// missingObject returns a problem if the named object is in neither the cluster nor the release.
// user is the title of the object that refers to it.
func (r *review) missingObject(api cluster.API, name, user string) (p validate.Problem, missing bool) {
	existing, isLive := r.existing(api)
	objects := slices.Concat(existing, r.present.of(api), r.installed.of(api))
	if cluster.Named(objects, name) != nil {
		return p, false
	}
	p.Rule = rule.NotInCluster
	p.Evidence = []string{name}
	where, orSave := "the cluster file", "; if it is new, save the cluster again"
	if isLive {
		where, orSave = "the cluster", ""
	}
	p.Message = fmt.Sprintf("%s has no %s %q for %s", where, api.Kind, name, user)
	// Give a hint but no Suggestion, which --fix would apply: another namespace or class changes the meaning.
	if cluster.Named(r.own.of(api), name) != nil {
		p.Hint = "the release creates it only after this hook; make it a hook too, with a lower weight"
	} else if meant := spelling.Nearest(name, slices.Values(cluster.Names(objects))); meant != "" {
		p.Hint = fmt.Sprintf("did you mean %q?", meant)
	} else {
		p.Hint = "create it first, or add it to the chart" + orSave
	}
	return p, true
}
