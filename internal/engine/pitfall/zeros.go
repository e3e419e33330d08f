package pitfall

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/probe"
	"helm-validate/renderer"
)

// chosenZeros returns the keys that the user has changed to false or 0. A chart's own 0 often
// stands for "not set".
func (r *review) chosenZeros() []path {
	return keysWhere(r.Given, func(key path, value any) bool {
		declared, _ := r.declared(key)
		return isZero(value) && !isZero(declared)
	})
}

// suspectZeros returns the keys whose false or 0 a function may replace.
func (r *review) suspectZeros() []path {
	keys := slices.DeleteFunc(r.chosenZeros(), func(key path) bool {
		for depth := range key {
			if r.hasRole(key[:depth], flow.Merged) {
				return false
			}
		}
		// Port 0 is the usual way to ask for a default.
		return !r.hasRole(key, flow.Replaceable) || r.value(key) != false && strings.HasSuffix(strings.ToLower(key.Field()), "port")
	})
	for _, a := range r.actions() {
		if !strings.Contains(a.text, "default ") {
			continue
		}
		for chain := range a.chains() {
			key := a.key(chain)
			declared, _ := r.declared(key)
			_, given := key.Get(r.Given)
			setByParent := !given && declared != nil && !isZero(declared)
			if value := r.value(key); value == false && strings.Contains(a.text, "default true") || isZero(value) && setByParent {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// replacedZeros finds a false or a 0 in the argument that comes first, where a later one wins.
func replacedZeros(at *probe.Point, arguments []any) (losses []loss) {
	switch at.Function {
	case "default":
		if len(arguments) == 2 && isZero(arguments[1]) && differs(arguments[1], arguments[0]) {
			losses = append(losses, loss{at: at, kind: replacedZero})
		}
	case "coalesce":
		if winner := slices.IndexFunc(arguments, isSet); winner > 0 && slices.ContainsFunc(arguments[:winner], func(zero any) bool {
			return isZero(zero) && differs(zero, arguments[winner])
		}) {
			losses = append(losses, loss{at: at, kind: replacedZero})
		}
	case "merge", "mustMerge":
		for i, first := range arguments {
			for _, key := range keysWhere(asMap(first), func(_ path, value any) bool { return isZero(value) }) {
				sets := func(other any) bool {
					value, _ := key.Get(asMap(other))
					return isSet(value)
				}
				inList := slices.ContainsFunc(key, func(step fieldpath.Step) bool { return step.InList })
				if !inList && !slices.ContainsFunc(arguments[:i], sets) && slices.ContainsFunc(arguments[i+1:], sets) {
					losses = append(losses, loss{at, replacedZero, key.String()})
				}
			}
		}
	}
	return losses
}

// differs leaves out a fallback such as "false" or "0", which prints the same.
func differs(zero, fallback any) bool {
	return isSet(fallback) && fmt.Sprint(zero) != fmt.Sprint(fallback)
}

// asMap also takes the types that Helm has for .Values.
func asMap(value any) map[string]any {
	plain := reflect.TypeFor[map[string]any]()
	if v := reflect.ValueOf(value); v.IsValid() && v.CanConvert(plain) {
		return fieldpath.As[map[string]any](v.Convert(plain).Interface())
	}
	return nil
}

// nonZero returns a value of the same type that templates take for set.
func nonZero(zero any) any {
	const unusual = 7919
	switch zero.(type) {
	case bool:
		return true
	case int64:
		return int64(unusual)
	}
	return float64(unusual)
}

func (r *review) reportZeros(seen observation, suspects []renderer.Setting) {
	for _, setting := range suspects {
		zero := r.value(setting.Key)
		for _, l := range r.lossesOf(seen, replacedZero, setting.Key, nonZero(zero)) {
			hint := `the template must test whether the key is there, with hasKey or kindIs "invalid"`
			if l.detail != "" {
				hint = "the template must use mergeOverwrite, with the defaults first"
			}
			r.warn(warning{
				rule: rule.OverriddenValue, setting: setting, origin: r.originOf(l.at.Site), templateAtFault: true, hint: hint,
				message: fmt.Sprintf("%s is %s, which %s takes for not set and replaces", setting.Key, zeroName(zero), l.at.Function),
			})
		}
	}
}

// notZeroIfAbsent are the fields for which Kubernetes takes something else than false or 0 if
// they are left out.
var notZeroIfAbsent = []string{
	"replicas", "revisionHistoryLimit", "terminationGracePeriodSeconds", "backoffLimit", "ttlSecondsAfterFinished", "parallelism",
	"successfulJobsHistoryLimit", "failedJobsHistoryLimit", "maxUnavailable", "maxSurge", "minReplicas", "tolerationSeconds",
	"stabilizationWindowSeconds", "automountServiceAccountToken", "enableServiceLinks", "allowPrivilegeEscalation",
	"allocateLoadBalancerNodePorts", "hostUsers",
}

// checkDroppedFields finds a field that with or if leaves out, since its value is false or 0.
func (r *review) checkDroppedFields() {
	for _, key := range r.chosenZeros() {
		guarded := map[string]bool{}
		for _, mention := range r.mentionsOf(key) {
			for _, branch := range mention.Guards() {
				if name := guardedField(branch); slices.Contains(notZeroIfAbsent, name) {
					guarded[name] = true
				}
			}
		}
		if len(guarded) == 0 {
			continue
		}
		zero := r.value(key)
		t := r.try(key, nonZero(zero))
		for _, c := range t.changes {
			if !guarded[c.path.Field()] || c.before != nil || fmt.Sprint(c.after) != fmt.Sprint(nonZero(zero)) {
				continue
			}
			r.warn(warning{
				rule: rule.OverriddenValue, setting: r.Release.Setting(key), field: c.field, templateAtFault: true,
				origin:  field{c.document.Among(t.Documents), c.path}.origin("", 0),
				message: fmt.Sprintf("%s is %s, so the template leaves out %s, and the cluster's default applies", key, zeroName(zero), c.path.Field()),
				hint:    `with and if take it for not set; the template must test with hasKey or kindIs "invalid"`,
			})
		}
	}
}

// guardedField returns the field that a branch with no else starts with, or "".
func guardedField(branch *parse.BranchNode) string {
	if branch.ElseList != nil || len(branch.List.Nodes) == 0 {
		return ""
	}
	name, _, _ := strings.Cut(branch.List.Nodes[0].String(), ":")
	return strings.TrimSpace(name)
}
