package pitfall

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/valueuse"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// checkOwnValues compares each chart's values.yaml with what its templates read. Unread keys and undeclared keys are
// both common, so it warns only if an unread key is a likely typo of a key that is read, or is meant for a subchart
// that does not read it.
func (r *review) checkOwnValues() {
	suspects := r.nearMisses()
	for _, c := range r.Charts {
		if c.Files["values.yaml"] == nil || !suspects[c] {
			continue
		}
		tree, err := yamldoc.Parse(c.Files["values.yaml"].Text)
		if err != nil {
			continue
		}
		defaults := fieldpath.As[map[string]any](c.Prefix.With(nil, c.Defaults))
		for _, unread := range valueuse.Find(r.release, defaults, true) {
			if len(unread.Key) <= len(c.Prefix) {
				continue
			}
			file := valuesFile{c.Files["values.yaml"], tree, c.Prefix, setterOf(c)}
			key := unread.Key[len(c.Prefix):]
			w := warning{rule: rule.MismatchedValue, hint: unread.Hint}
			w.setting = file.setting(yamldoc.RawEntry{Path: key, Key: tree.Find(key).Key})
			w.message = fmt.Sprintf("no template reads the value %s", unread.Key)
			if r.isLostOnSubchart(c, unread.Key) || r.belongsToSubchart(c, unread.Key) {
				r.warn(w)
			} else if unread.Meant != nil && unread.Meant.Within(c.Prefix) {
				r.reportMismatch(c, w, unread)
			}
		}
	}
}

// UnreadDefaults returns a warning for each key of the top chart's values.yaml that no template reads, unless one of
// the findings is about that key.
func UnreadDefaults(result judge.Result, findings []finding.Finding) []finding.Finding {
	r := review{Result: result, Charts: inspect.Charts(result.Release)}
	top := r.Charts[0]
	file := valuesFile{File: top.Files["values.yaml"], setter: renderer.TopChart}
	if file.File == nil {
		return nil
	}
	var err error
	if file.Tree, err = yamldoc.Parse(file.Text); err != nil {
		return nil // a file with several documents
	}
	for _, unread := range valueuse.Find(result.Release, top.Defaults, true) {
		isAboutKey := func(f finding.Finding) bool { return f.Value.Key == unread.Key.String() }
		if hasTrueScalar(unread.Key.At(top.Defaults)) && !slices.ContainsFunc(findings, isAboutKey) {
			r.warn(warning{
				rule: rule.UnmatchedName, hint: unread.Hint,
				message: "no template reads the value " + unread.Key.String(),
				setting: file.setting(yamldoc.RawEntry{Path: unread.Key, Key: file.Find(unread.Key).Key}),
			})
		}
	}
	return r.warnings
}

// isLostOnSubchart reports whether chart c sets a key for an enabled subchart that does not declare the key, or that
// declares it at its top level and never names it. A false or empty value does not count, because turning off a feature
// that the subchart lacks does no harm. The exception is enabled: false for a subchart with no condition, which Helm
// installs anyway.
func (r *review) isLostOnSubchart(c *chart, key path) bool {
	owner, value := r.owningChart(key), key[len(c.Prefix):].At(c.Defaults)
	inner := key[len(owner.Prefix):]
	declared, isDeclared := inner.Get(owner.Defaults)
	switch {
	case owner == c || !owner.Enabled || inner[0].Key == "global":
		return false
	case len(inner) == 1 && inner.Field() == "enabled":
		return !isDeclared && value == false && owner.Condition == ""
	case isDeclared && (len(inner) > 1 || reflect.DeepEqual(value, declared) || r.mayName(key)):
		return false
	}
	return hasTrueScalar(value)
}

func hasTrueScalar(value any) bool {
	isTrue := func(_ path, leaf any) bool { return fieldpath.IsScalar(leaf) && gotemplate.IsTrue(leaf) }
	return len(keysWhere(value, isTrue)) > 0
}

// belongsToSubchart reports whether chart c sets a key at its top level that it does not name, and that one of its
// enabled subcharts declares at its own top level.
func (r *review) belongsToSubchart(c *chart, key path) bool {
	if len(key) != len(c.Prefix)+1 || r.names()[c].mayName(c, key) {
		return false
	}
	name := key.Field()
	return name != "enabled" && slices.ContainsFunc(r.enabled, func(sub *chart) bool {
		declared, isDeclared := sub.Defaults[name]
		return sub.Parent == c && isDeclared && !reflect.DeepEqual(declared, c.Defaults[name]) &&
			fieldpath.As[any](c.Defaults, sub.Prefix.Field(), name) == nil && hasTrueScalar(c.Defaults[name])
	})
}

// reportMismatch records the warning w about an unread key in chart c's values.yaml, unless the key may be deliberate.
func (r *review) reportMismatch(c *chart, w warning, unread valueuse.Unread) {
	value := unread.Key[len(c.Prefix):].At(c.Defaults)
	_, setsBoth := unread.Meant[len(c.Prefix):].Get(c.Defaults)
	_, meantIsDeclared := r.declared(unread.Meant)
	reader := r.owningChart(unread.Meant)
	switch {
	case slices.Equal(reader.Prefix, unread.Meant) || unread.Meant.Field() == "global":
		if len(fieldpath.As[map[string]any](value)) == 0 {
			return
		}
	case setsBoth:
		return
	case r.owningChart(unread.Key) != c, slices.Contains(unread.Key, fieldpath.Step{Key: "global"}) && meantIsDeclared:
		_, declaredBelow := unread.Key[len(reader.Prefix):].Get(reader.Defaults)
		if declaredBelow && reader != c || !meantIsDeclared {
			return
		}
	case unread.Mention == nil || meantIsDeclared || isCommentedOut(unread.Meant.Field(), w.setting.Name.File):
		return
	default:
		w.origin, w.templateAtFault = r.originOf(unread.Mention.MentionedAt()), true
		w.message = fmt.Sprintf("the template reads %s, which is declared nowhere, and nothing reads %s",
			unread.Meant, unread.Key)
		w.hint = "use the same spelling in both"
	}
	r.warn(w)
}

// owningChart returns the innermost chart whose values contain key.
func (r *review) owningChart(key path) *chart {
	for _, c := range slices.Backward(r.Charts) {
		if key.Within(c.Prefix) {
			return c
		}
	}
	return r.Charts[0]
}

// isCommentedOut reports whether the file has a commented-out key with the name. That is how charts
// document a key with no default.
func isCommentedOut(name string, file *renderer.File) bool {
	return regexp.MustCompile(`(?m)^[\s#]*#[\s-]*` + regexp.QuoteMeta(name) + `:`).MatchString(file.Text)
}
