package operation

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	rbac "k8s.io/kubernetes/pkg/apis/rbac/v1"

	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/cluster"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A pre-install or pre-upgrade hook can run a pod that changes the cluster before Helm sends the
// manifests. Charts use that to delete an object whose immutable fields they change. We cannot know
// what the pod does, so this file works out what RBAC allows it to do.

var (
	deleteVerbs = []string{"delete", "deletecollection"}
	writeVerbs  = append([]string{"create", "update", "patch"}, deleteVerbs...)

	anyNamespace = validate.Identity{Kind: "Namespace"}
	anyCRD       = validate.Identity{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// hookMay reports whether the pod of a pre-install or pre-upgrade hook is allowed to use one of the verbs on the
// target. A target without a name means any object of its kind.
func (f *predictor) hookMay(verbs []string, target validate.Identity) bool {
	hooks := slices.DeleteFunc(slices.Concat(f.Documents, f.OtherHooks), func(d *renderer.Document) bool {
		return d.Broken() || f.PhaseOf(d) != PreHook
	})
	accounts := f.serviceAccountsOf(hooks)
	if len(accounts) == 0 {
		return false
	}
	// The release's ordinary objects are still in their installed form when the hooks run.
	existing := slices.Concat(hooks, f.Installed)
	namespace := cmp.Or(target.Namespace, f.namespace())
	bindings := f.rbacObjects(existing, "ClusterRoleBinding", "")
	if target.Kind != anyNamespace.Kind && target.Kind != anyCRD.Kind {
		bindings = append(bindings, f.rbacObjects(existing, "RoleBinding", namespace)...)
	}
	allows := func(rule rbacv1.PolicyRule) bool {
		return rbac.APIGroupMatches(&rule, target.Group) && rbac.ResourceMatches(&rule, f.pluralOf(target), "") &&
			(target.Name == "" || rbac.ResourceNameMatches(&rule, target.Name)) &&
			slices.ContainsFunc(verbs, func(verb string) bool { return rbac.VerbMatches(&rule, verb) })
	}
	for _, object := range bindings {
		binding := cluster.Decode[rbacv1.RoleBinding](object)
		if bindsAny(binding, namespace, accounts) &&
			slices.ContainsFunc(f.rulesOf(binding.RoleRef, namespace, existing), allows) {
			return true
		}
	}
	return false
}

// serviceAccountsOf returns the users that the Jobs and Pods among the hooks run as.
func (f *predictor) serviceAccountsOf(hooks []*renderer.Document) (accounts []user.Info) {
	for _, d := range hooks {
		if kind := d.Head().Kind; kind != "Job" && kind != "Pod" {
			continue
		}
		if pod, _ := f.Checker.Validator.Pod(d.Object()); pod != nil {
			namespace := cmp.Or(d.Head().Namespace, f.namespace())
			name := cmp.Or(pod.Spec.ServiceAccountName, "default")
			accounts = append(accounts, serviceaccount.UserInfo(namespace, name, ""))
		}
	}
	return accounts
}

// rbacObjects returns the roles or bindings of one kind, first from the documents and then from
// the cluster. The namespace is empty for a cluster-wide kind.
func (f *predictor) rbacObjects(documents []*renderer.Document, kind, namespace string) (objects []map[string]any) {
	api := cluster.API{Version: rbacv1.SchemeGroupVersion.String(), Kind: kind}
	for _, d := range documents {
		if apiOf(d) == api && (namespace == "" || cmp.Or(d.Head().Namespace, f.namespace()) == namespace) {
			objects = append(objects, d.Object())
		}
	}
	return append(objects, cluster.Items(f.getLive(cluster.Reference{API: api, Namespace: namespace}))...)
}

func bindsAny(binding *rbacv1.RoleBinding, namespace string, accounts []user.Info) bool {
	for _, subject := range binding.Subjects {
		name := subject.Name
		if subject.Kind == rbacv1.ServiceAccountKind {
			name = serviceaccount.MakeUsername(cmp.Or(subject.Namespace, namespace), name)
		}
		for _, account := range accounts {
			if name == account.GetName() || name == user.AllAuthenticated ||
				slices.Contains(account.GetGroups(), name) {
				return true
			}
		}
	}
	return false
}

// rulesOf returns the rules of the role that a binding refers to. If the rules of cluster-admin, admin or edit cannot
// be read, the role is assumed to allow everything.
func (f *predictor) rulesOf(role rbacv1.RoleRef, namespace string, documents []*renderer.Document) []rbacv1.PolicyRule {
	if role.Kind == "ClusterRole" {
		namespace = ""
	}
	for _, object := range f.rbacObjects(documents, role.Kind, namespace) {
		// A built-in role has no rules until a controller has aggregated them.
		if found := cluster.Decode[rbacv1.Role](object); found.Name == role.Name && len(found.Rules) > 0 {
			return found.Rules
		}
	}
	if role.Kind == "ClusterRole" && slices.Contains([]string{"cluster-admin", "admin", "edit"}, role.Name) {
		all := []string{"*"}
		return []rbacv1.PolicyRule{{Verbs: all, APIGroups: all, Resources: all}}
	}
	return nil
}

// pluralOf returns the resource name that RBAC uses for a kind.
func (f *predictor) pluralOf(id validate.Identity) string {
	for _, crd := range f.Cluster.CRDs(cluster.Chart) {
		if spec := crdspec.Read(crd); spec.Group == id.Group && spec.Kind == id.Kind {
			return spec.Plural
		}
	}
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: id.Kind})
	return plural.Resource
}
