package operation

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/cluster"
	"helm-validate/renderer"
)

// A dry run meets the cluster as it is now, and the real request meets it after all the steps
// before it. This file tells where the two can differ. The offline verdict then stands.

// reasonNotToTry says why a dry run of a step would tell nothing, or returns "".
func (f *forecast) reasonNotToTry(s *step) string {
	api := apiOf(s.Document)
	switch {
	case f.NoDryRun:
		return "--no-dry-run is set"
	case f.Cluster.Version.Source != cluster.Live:
		return "it runs Kubernetes " + f.client.Version.String()
	case f.blind && s.live != nil && !f.Applies:
		return "Helm's patch depends on the release's history"
	case f.awaitsNamespace(s):
		return "the operation creates its namespace first"
	case f.anyStep(func(other *step) bool { return other.IsCRD() && defines(other.Object(), api) && f.rewrites(other) }):
		return "the operation changes its CRD first"
	}
	return ""
}

func (f *forecast) anyStep(fits func(*step) bool) bool { return slices.ContainsFunc(f.steps, fits) }

// rewrites reports whether a step changes its object. One from crds/ is left as it is, unless it is applied.
func (f *forecast) rewrites(s *step) bool { return s.changes() && (s.phase != crdsFolder || f.Applies) }

// awaitsNamespace reports whether the namespace of a step is one that the operation creates before it.
func (f *forecast) awaitsNamespace(s *step) bool {
	return f.anyStep(func(other *step) bool {
		return other.id.Kind == "Namespace" && other.id.Name == s.id.Namespace && other.live == nil && other.phase <= s.phase
	})
}

var (
	// unanswered are the server's words for a webhook that has not given a verdict.
	unanswered   = regexp.MustCompile(`failed calling webhook|does not support dry run|conversion webhook`)
	notPermitted = regexp.MustCompile(`User ".*" cannot \w+ resource|attempting to grant RBAC permissions`)
	// ownName is how a refusal begins, before it gives the reason.
	ownName = regexp.MustCompile(`^\S+ "[^"]*" is (forbidden|invalid): `)
)

// reasonToDoubt says why the real request may not be refused as its dry run was, or returns "".
func (f *forecast) reasonToDoubt(s *step, refusal *metav1.Status) string {
	reason := ownName.ReplaceAllString(refusal.Message, "")
	lacksNamespace := refusal.Code == http.StatusNotFound && refusal.Details != nil && refusal.Details.Kind == "namespaces"
	switch {
	case unanswered.MatchString(reason):
		return "a webhook gave no verdict on the dry run"
	case refusal.Code > http.StatusInternalServerError, refusal.Code == http.StatusTooManyRequests, refusal.Code == http.StatusUnauthorized,
		refusal.Reason == metav1.StatusReasonServerTimeout:
		return noAnswer
	case notPermitted.MatchString(reason) && !f.Real:
		return "you may not write it"
	case notPermitted.MatchString(reason) && f.anyStep(func(other *step) bool {
		return other != s && isBinding(other.Document) && other.changes() && other.phase < s.phase
	}):
		return "the operation grants permissions first"
	case lacksNamespace && (f.CreateNamespace && s.id.Namespace == f.Namespace || f.hookMayWrite("namespaces")):
		return "the operation creates its namespace first"
	case f.hookMayReplace(s):
		return "a hook may change it first"
	case s.isDeletedFirst() && s.live != nil && (strings.Contains(reason, "quota") || strings.Contains(reason, "already allocated")):
		return "Helm deletes the earlier hook first"
	case f.anyStep(func(other *step) bool {
		return other != s && other.phase <= s.phase && other.changes() && bearsOn(other, s, refusal, reason)
	}):
		return "the operation first changes what it depends on"
	}
	return ""
}

// bearsOn reports whether the refusal of a step may end once another has been sent.
func bearsOn(other, s *step, refusal *metav1.Status, reason string) bool {
	switch other.id.Kind {
	case "Namespace": // whose labels choose policies
		return other.id.Name == s.id.Namespace && refusal.Code == http.StatusForbidden
	case "ResourceQuota", "LimitRange":
		return other.id.Namespace == s.id.Namespace && refusal.Code == http.StatusForbidden
	case "Service":
		return strings.Contains(reason, "already allocated") && slices.ContainsFunc(nodePortsOf(s.Object()), func(wanted nodePort) bool {
			return hasNodePort(other.installed, wanted.number) && !hasNodePort(other.Object(), wanted.number)
		})
	}
	// The server names what it misses: a class, an account, a role.
	words := strings.FieldsFunc(strings.ToLower(reason), func(r rune) bool { return strings.ContainsRune(` "'/,:;()[]`, r) })
	namesKind := func(word string) bool { return strings.HasPrefix(word, strings.ToLower(other.id.Kind)) }
	return other.id.Kind != s.id.Kind && slices.Contains(words, other.id.Name) && slices.ContainsFunc(words, namesKind)
}

func isBinding(d *renderer.Document) bool { return strings.HasSuffix(d.Head().Kind, "RoleBinding") }

// hookMayReplace reports whether a hook may delete or change a live object, or its CRD,
// before Helm sends it. Charts do that to get past immutable fields.
func (f *forecast) hookMayReplace(s *step) bool {
	if s.phase <= preHook {
		return false
	}
	isCustom := slices.ContainsFunc(f.Cluster.CRDs(cluster.Live), func(crd map[string]any) bool { return defines(crd, apiOf(s.Document)) })
	return isCustom && f.hookMayWrite("customresourcedefinitions") || s.live != nil && (f.hookMayWrite(f.client.Plural(apiOf(s.Document))) ||
		f.anyStep(func(other *step) bool { return other.id == s.id && other.phase == preHook && other.isDeletedFirst() }))
}

// hookMayWrite reports whether a pod runs before the manifests are sent, and a hook gives
// out the right to write a resource.
func (f *forecast) hookMayWrite(resource string) bool {
	runs, permitted := false, false
	for _, d := range slices.Concat(f.Documents, f.OtherHooks) {
		if kind := d.Head().Kind; !d.Broken() && f.phaseOf(d) == preHook {
			runs, permitted = runs || kind == "Job" || kind == "Pod", permitted || permitsWriting(d, resource)
		}
	}
	return runs && permitted
}

func permitsWriting(d *renderer.Document, resource string) bool {
	if isBinding(d) {
		return slices.Contains([]string{"cluster-admin", "admin", "edit"}, fieldpath.As[string](d.Object(), "roleRef", "name"))
	}
	return slices.ContainsFunc(fieldpath.As[[]any](d.Object(), "rules"), func(rule any) bool {
		hasAny := func(list string, wanted ...string) bool {
			return slices.ContainsFunc(fieldpath.As[[]any](rule, list), func(item any) bool { return slices.Contains(wanted, fieldpath.As[string](item)) })
		}
		return hasAny("resources", "*", resource) && hasAny("verbs", "*", "create", "update", "patch", "delete", "deletecollection")
	})
}
