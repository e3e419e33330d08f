package operation

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"helm-validate/internal/base/apistatus"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A dry run sees the cluster as it is now, while the real request sees it after all the earlier steps. This file finds
// the cases in which the two can differ. In those cases, the result of the offline check is used.

// reasonNotToTry returns the reason why a step is not sent as a dry run, or "".
func (f *predictor) reasonNotToTry(s *step) string {
	changesCRD := func(other *step) bool {
		// Helm leaves an existing CRD from crds/ as it is, unless it uses server-side apply.
		isWritten := other.phase != CRDsFolder || f.Applies
		return other.IsCRD() && isWritten && defines(other.Object(), apiOf(s.Document)) && other.changes()
	}
	switch {
	case f.NoDryRun:
		return "--no-dry-run is set"
	case f.Cluster.Version.Source != cluster.Live:
		return "it runs Kubernetes " + f.client.Version.String()
	case f.Placeholder != "" && strings.Contains(s.Text, f.Placeholder):
		return "it has values that cannot be read here"
	case f.reinstalls && s.live != nil:
		return "the release is uninstalled first, because its chart has a new name"
	case f.historyUnknown && s.live != nil && !f.Applies:
		return "Helm's patch depends on the release's history"
	case f.awaitsNamespace(s):
		return "the operation creates its namespace first"
	case f.anyStep(changesCRD):
		return "the operation changes its CRD first"
	}
	return ""
}

func (f *predictor) anyStep(fits func(*step) bool) bool { return slices.ContainsFunc(f.steps, fits) }

// awaitsNamespace reports whether an earlier step creates the namespace of this step.
func (f *predictor) awaitsNamespace(s *step) bool {
	return f.anyStep(func(other *step) bool {
		isItsNamespace := other.id.Kind == "Namespace" && other.id.Name == s.id.Namespace
		return isItsNamespace && other.live == nil && other.phase <= s.phase
	})
}

var (
	// notFound matches the ways in which a webhook or a policy says that it cannot find something.
	notFound = regexp.MustCompile(`(?i)not ?found|n[o']t be found|n[o']t exist|no such|\bno .* (found|exists)|` +
		`(n[o']t|unable to|failed to) (find|get|fetch|retrieve|look ?up)|non-?existent|must (already )?exist`)
	// notAnObject matches a message of that kind in which the missing thing, such as a label or an image, is not an
	// object that a step could create.
	notAnObject = regexp.MustCompile(`(?i)\b(labels?|annotations?|fields?|images?|signatures?|attestations?)\b` +
		`[^.;]{0,80}(not ?found|n[o']t be found|n[o']t exist|must exist)|` +
		`\b(no|find) (\w+ )?(labels?|annotations?|images?|signatures?)\b`)
)

// reasonToDoubt returns the reason why the real request may succeed although its dry run was refused, or "".
func (f *predictor) reasonToDoubt(s *step, refusal *metav1.Status) string {
	reason := apistatus.Reason(refusal)
	lacksResources := strings.Contains(reason, "quota") || strings.Contains(reason, "already allocated")
	switch {
	case apistatus.WebhookFailed(refusal):
		return "a webhook gave no verdict on the dry run"
	case f.isOutage(s, refusal):
		return noAnswer
	case apistatus.LacksPermission(refusal) && !f.Real:
		return "you may not write it"
	case apistatus.LacksPermission(refusal) && f.anyStep(func(other *step) bool {
		return other != s && isBinding(other.Document) && other.changes() && other.phase < s.phase
	}):
		return "the operation grants permissions first"
	case apistatus.LacksNamespace(refusal) &&
		(f.CreateNamespace && s.id.Namespace == f.Namespace || f.hookMay(writeVerbs, anyNamespace)):
		return "the operation creates its namespace first"
	case s.live != nil && f.Applier().IsController && f.avoidsUpdate(s.Object()) &&
		(refusal.Reason == metav1.StatusReasonInvalid || strings.Contains(reason, "immutable")):
		return f.Applier().Name + " recreates it, or leaves it alone"
	case f.hookMayReplace(s):
		return "a hook may change it first"
	case s.isDeletedFirst() && s.live != nil && lacksResources:
		return "Helm deletes the earlier hook first"
	case f.anyStep(func(other *step) bool {
		return other != s && other.phase <= s.phase && other.changes() && f.mayUnblock(other, s, refusal, reason)
	}):
		return "the operation first changes what it depends on"
	}
	return ""
}

// isOutage reports whether a status comes from trouble in the server or on the way to it, and so
// says nothing about the object.
func (f *predictor) isOutage(s *step, status *metav1.Status) bool {
	fromProxy := apierrors.IsUnexpectedServerError(&apierrors.StatusError{ErrStatus: *status})
	_, denied := apistatus.Denial(status.Message)
	switch {
	case denied:
		return false // a webhook chooses its own status code
	case status.Code == http.StatusInternalServerError:
		// The server also answers 500 to a patch that it cannot merge. Such an answer is not an outage
		// if explain finds its cause.
		return !slices.ContainsFunc(f.explain(s, cluster.Answer{Refusal: status}), func(p validate.Problem) bool {
			return p.Rule != rule.ClusterRefusal
		})
	}
	transient := []int32{http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusTooManyRequests}
	return fromProxy || status.Code > http.StatusInternalServerError || slices.Contains(transient, status.Code)
}

// awaitsEarlierObject reports whether a webhook or a policy refuses a step because it cannot find
// something, while the operation creates other objects first. A dry run does not store those objects, so
// the webhook or policy cannot see them.
func (f *predictor) awaitsEarlierObject(s *step, refusal *metav1.Status) bool {
	text, denied := apistatus.Denial(refusal.Message)
	if !denied || !notFound.MatchString(text) || notAnObject.MatchString(text) {
		return false
	}
	hasUnseenHook := slices.ContainsFunc(f.OtherHooks, func(d *renderer.Document) bool {
		return f.PhaseOf(d) == PreHook
	})
	return hasUnseenHook || f.anyStep(func(other *step) bool {
		return other != s && (other.live == nil || other.isDeletedFirst()) && f.sendsBefore(other, s)
	})
}

// mayUnblock reports whether sending other first may remove the reason why s was refused.
func (f *predictor) mayUnblock(other, s *step, refusal *metav1.Status, reason string) bool {
	switch other.id.Kind {
	case "Namespace": // its labels select policies
		return other.id.Name == s.id.Namespace && refusal.Code == http.StatusForbidden
	case "ResourceQuota", "LimitRange":
		return other.id.Namespace == s.id.Namespace && refusal.Code == http.StatusForbidden
	case "Service":
		isFreed := func(wanted nodePort) bool {
			return hasNodePort(other.installed, wanted.number) && !hasNodePort(other.Object(), wanted.number)
		}
		return strings.Contains(reason, "already allocated") && f.sendsBefore(other, s) &&
			slices.ContainsFunc(nodePortsOf(s.Object()), isFreed)
	}
	// The server's message has the kind and name of what is missing, such as a class, an account or a role.
	isSeparator := func(r rune) bool { return strings.ContainsRune(` "'/,:;()[]`, r) }
	words := strings.FieldsFunc(strings.ToLower(reason), isSeparator)
	namesKind := func(word string) bool { return strings.HasPrefix(word, strings.ToLower(other.id.Kind)) }
	return other.id.Kind != s.id.Kind && slices.Contains(words, other.id.Name) && slices.ContainsFunc(words, namesKind)
}

func isBinding(d *renderer.Document) bool { return strings.HasSuffix(d.Head().Kind, "RoleBinding") }

// hookMayReplace reports whether a hook may delete or change a live object, or its CRD, before Helm sends the step.
// Charts do that to get past immutable fields.
func (f *predictor) hookMayReplace(s *step) bool {
	if s.phase <= PreHook {
		return false
	}
	definesKind := func(crd map[string]any) bool { return defines(crd, apiOf(s.Document)) }
	if slices.ContainsFunc(f.Cluster.CRDs(cluster.Live), definesKind) && f.hookMay(writeVerbs, anyCRD) {
		return true
	}
	return s.live != nil && (f.hookMay(writeVerbs, s.id) || f.isRecreatedAsHook(s.id))
}

// isRecreatedAsHook reports whether a pre-install or pre-upgrade hook has the identity id, so that Helm first deletes
// the existing object.
func (f *predictor) isRecreatedAsHook(id validate.Identity) bool {
	return f.anyStep(func(s *step) bool { return s.id == id && s.phase == PreHook && s.isDeletedFirst() })
}
