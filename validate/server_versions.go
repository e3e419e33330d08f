package validate

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

// A tightening is a validation that Kubernetes added without a feature gate, so emulating an older version does not
// turn it off. TestAgainstServer finds these, and verifies their versions.
type tightening struct {
	// since is the minor version of Kubernetes that added the validation.
	since int
	// kind is the kind that the validation applies to, or empty for all kinds. pattern and except recognise the
	// validation's errors: their text, written as "field: detail", matches pattern and does not match except.
	kind    string
	pattern *regexp.Regexp
	except  *regexp.Regexp
}

func (t tightening) explains(kind string, err *field.Error) bool {
	text := err.Field + ": " + err.Detail
	return (t.kind == "" || t.kind == kind) && t.pattern.MatchString(text) &&
		(t.except == nil || !t.except.MatchString(text))
}

var tightenings = []tightening{
	{since: 33, pattern: regexp.MustCompile(
		`[rR]equired\w*\.nodeSelectorTerms\[\d+\]\.matchExpressions\[\d+\]\.values\[`)},
	{since: 33, kind: "StatefulSet", pattern: regexp.MustCompile(`^spec\.serviceName:`)},
	{
		since: 34, kind: "StatefulSet", pattern: regexp.MustCompile(`^spec\.template\.spec\.`),
		except: regexp.MustCompile(`^spec\.template\.spec\.(restartPolicy|activeDeadlineSeconds):`),
	},
	{since: 34, kind: "StatefulSet", pattern: regexp.MustCompile(`^spec\.volumeClaimTemplates\[`)},
	{since: 34, kind: "HorizontalPodAutoscaler", pattern: regexp.MustCompile(`\.apiVersion:`)},
	{since: 31, kind: "ControllerRevision", pattern: regexp.MustCompile(`^data: data must be a valid JSON object`)},
}

// laterTightening returns the index in tightenings of the validation that causes err, if the target version of
// Kubernetes does not have that validation yet. Otherwise it returns -1.
func (v *Validator) laterTightening(m manifest, err *field.Error) int {
	applies := func(t tightening) bool { return v.minor < t.since && t.explains(m.api.Kind, err) }
	return slices.IndexFunc(tightenings, applies)
}

// create returns the problems that the target version finds in a built-in object. An error that only later versions
// give becomes a warning, or is left to refusedPod if it is in a pod template.
func (v *Validator) create(m manifest, kind *apiserver.Kind, object map[string]any, schema *catalog.Schema) []Problem {
	verdict := kind.Create(v.server, object)
	verdict.Warnings = slices.DeleteFunc(verdict.Warnings, func(warning string) bool {
		// Kubernetes 1.35 added this warning. In earlier versions, its advice is wrong.
		return v.minor < 35 && strings.Contains(warning, `"PreferClose" is deprecated`)
	})
	var later []Problem
	verdict.Errors = slices.DeleteFunc(verdict.Errors, func(err *field.Error) bool {
		i := v.laterTightening(m, err)
		if i >= 0 && tightenings[i].except == nil {
			for _, p := range m.explain(apiserver.Verdict{Errors: field.ErrorList{err}}, schema) {
				p.Message += " (Kubernetes " + minorVersion(tightenings[i].since) + " and later refuse it)"
				later = append(later, p.asWarning())
			}
		}
		return i >= 0
	})
	return slices.Concat(m.explain(verdict, schema), later, v.checkDropped(m, kind, object, verdict.Dropped))
}
