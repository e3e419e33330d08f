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
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/template/probe"
	"helm-validate/internal/engine/valueuse"
	"helm-validate/renderer"
)

// chosenZeros returns the keys that the user has changed to false or 0. A chart's own defaults are ignored,
// because there 0 often means "not set".
func (r *review) chosenZeros() []path {
	return keysWhere(r.Given, func(key path, value any) bool {
		declared, _ := r.declared(key)
		return isZero(value) && !isZero(declared)
	})
}

// suspectZeros returns the keys whose false or 0 may be replaced by default, coalesce or merge.
func (r *review) suspectZeros() []path {
	keys := slices.DeleteFunc(r.chosenZeros(), func(key path) bool {
		for depth := range key {
			if r.hasRole(key[:depth], flow.Merged) {
				return false
			}
		}
		return !r.isReplaceable(key)
	})
	return append(keys, r.deliberateDefaults()...)
}

func (r *review) isReplaceable(key path) bool {
	// Port 0 is the usual way to ask for a default.
	isPort := r.value(key) != false && strings.HasSuffix(strings.ToLower(key.Field()), "port")
	return !isPort && r.hasRole(key, flow.Replaceable)
}

// deliberateDefaults returns the replaceable zeros in the charts' own values that cannot mean "not set": a zero
// that a parent chart sets for a subchart, a zero in an entry that a range visits, and a false that the template
// passes to "default true".
func (r *review) deliberateDefaults() []path {
	replaced, orTrue := r.namesWithFallbacks()
	return keysWhere(r.values, func(key path, value any) bool {
		if !isZero(value) || r.isGiven(key) {
			return false
		}
		c := r.owningChart(key)
		if !c.Enabled || !replaced.mayName(c, key) {
			return false
		}
		declared, _ := r.declared(key)
		isSetByParent := declared != nil && !isZero(declared) && !isInList(key)
		if isSetByParent || value == false && orTrue.mayName(c, key) {
			return r.isReplaceable(key)
		}
		return replaced[""][key.Field()] && r.isInEntry(key) && r.isReplaceable(key) && r.isRangedOver(key.Parent())
	})
}

// namesWithFallbacks returns the names that templates may pass to default or coalesce, and those of them whose fallback
// may be true.
func (r *review) namesWithFallbacks() (all, orTrue nameIndex) {
	all, orTrue = nameIndex{}, nameIndex{}
	fallsBackToTrue := false
	for a := range r.actionsFeeding("default", "coalesce") {
		if a.has("default", "coalesce") {
			fallsBackToTrue = a.has("true")
		}
		all.addAction(a)
		if fallsBackToTrue {
			orTrue.addAction(a)
		}
	}
	return all, orTrue
}

// isInEntry reports whether key is a field of one entry in a collection. The entry is either a list item, or one of
// several sibling maps of which at least one does not set that field to false or 0.
func (r *review) isInEntry(key path) bool {
	differs := false
	for _, entry := range fieldpath.Children(r.value(key.Parent().Parent())) {
		fields, isMap := entry.(map[string]any)
		if !isMap {
			return false
		}
		differs = differs || !isZero(fields[key.Field()])
	}
	return differs && len(key) > 2 || isInList(key)
}

// isRangedOver reports whether a range visits key, as an entry of its parent.
func (r *review) isRangedOver(key path) bool {
	return len(key) > 0 && slices.ContainsFunc(r.mentionsOf(key.Parent()), (*flow.Key).Ranged)
}

// replacedZeros returns the losses in a call that prefers a fallback to an argument that is false or 0.
func replacedZeros(at *probe.Point, arguments []any) (losses []loss) {
	switch at.Function {
	case "default":
		if len(arguments) == 2 && isZero(arguments[1]) && differs(arguments[1], arguments[0]) {
			losses = append(losses, loss{at: at, kind: replacedZero})
		}
	case "coalesce":
		winner := slices.IndexFunc(arguments, gotemplate.IsTrue)
		loses := func(zero any) bool { return isZero(zero) && differs(zero, arguments[winner]) }
		if winner > 0 && slices.ContainsFunc(arguments[:winner], loses) {
			losses = append(losses, loss{at: at, kind: replacedZero})
		}
	case "merge", "mustMerge":
		for i, first := range arguments {
			for _, key := range keysWhere(asMap(first), func(_ path, value any) bool { return isZero(value) }) {
				sets := func(other any) bool { return gotemplate.IsTrue(key.At(asMap(other))) }
				isReplaced := !slices.ContainsFunc(arguments[:i], sets) && slices.ContainsFunc(arguments[i+1:], sets)
				if isReplaced && !isInList(key) {
					losses = append(losses, loss{at, replacedZero, key.String()})
				}
			}
		}
	}
	return losses
}

// differs reports whether replacing zero with fallback changes the output. It does not if, for example, the string "0"
// replaces the number 0.
func differs(zero, fallback any) bool {
	return gotemplate.IsTrue(fallback) && fmt.Sprint(zero) != fmt.Sprint(fallback)
}

// asMap returns value as a plain map, even if it has one of Helm's named map types, or nil.
func asMap(value any) map[string]any {
	plain := reflect.TypeFor[map[string]any]()
	if v := reflect.ValueOf(value); v.IsValid() && v.CanConvert(plain) {
		return fieldpath.As[map[string]any](v.Convert(plain).Interface())
	}
	return nil
}

// nonZero returns a value of the same kind as zero that templates treat as set.
func nonZero(zero any) any { return valueuse.Sample(gotemplate.KindOf(zero)) }

func (r *review) reportZeros(seen observation, suspects []renderer.Setting) {
	for _, setting := range suspects {
		zero := r.value(setting.Key)
		for _, l := range r.lossesOf(seen, replacedZero, setting.Key, nonZero(zero)) {
			hint := `the template must test whether the key is there, with hasKey or kindIs "invalid"`
			if l.detail != "" {
				hint = "the template must use mergeOverwrite, with the defaults first"
			}
			r.warn(warning{
				rule: rule.OverriddenValue, setting: setting, origin: r.originOf(l.at.Site), templateAtFault: true,
				message: fmt.Sprintf("%s is %s, which %s treats as not set and replaces",
					setting.Key, zeroName(zero), l.at.Function),
				hint: hint,
			})
		}
	}
}

// notZeroIfAbsent lists the fields whose default in Kubernetes is something other than false or 0.
var notZeroIfAbsent = []string{
	"replicas", "revisionHistoryLimit", "terminationGracePeriodSeconds", "backoffLimit", "ttlSecondsAfterFinished",
	"parallelism", "successfulJobsHistoryLimit", "failedJobsHistoryLimit", "maxUnavailable", "maxSurge",
	"minReplicas", "tolerationSeconds", "stabilizationWindowSeconds", "automountServiceAccountToken",
	"enableServiceLinks", "allowPrivilegeEscalation", "allocateLoadBalancerNodePorts", "hostUsers",
}

// checkDroppedFields warns about a field that with or if leaves out because its value is false or 0.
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
				origin: field{c.document.Among(t.Documents), c.path}.origin("", 0),
				message: fmt.Sprintf("%s is %s, so the template leaves out %s, and the cluster's default applies",
					key, zeroName(zero), c.path.Field()),
				hint: `with and if treat it as not set; the template must test with hasKey or kindIs "invalid"`,
			})
		}
	}
}

// guardedField returns the name of the first field in a branch that has no else, or "".
func guardedField(branch *parse.BranchNode) string {
	if branch.ElseList != nil || len(branch.List.Nodes) == 0 {
		return ""
	}
	name, _, _ := strings.Cut(branch.List.Nodes[0].String(), ":")
	return strings.TrimSpace(name)
}
