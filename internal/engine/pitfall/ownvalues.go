package pitfall

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/valueuse"
	"helm-validate/renderer"
)

// checkOwnValues compares each chart's values.yaml with what its templates read. Unread keys and undeclared keys
// are both common, so it warns only if an unread key is a likely typo of one that is read.
func (r *review) checkOwnValues() {
	suspects := r.nearMisses()
	for _, c := range r.Charts {
		if !c.Enabled || c.Files["values.yaml"] == nil || !suspects[c] && !r.misplacesSubchart(c) {
			continue
		}
		tree, err := yamldoc.Parse(c.Files["values.yaml"].Text)
		if err != nil {
			continue
		}
		defaults := fieldpath.As[map[string]any](c.Prefix.With(nil, c.Defaults))
		for _, unread := range valueuse.Find(r.release, defaults, true) {
			if unread.Meant != nil && unread.Meant.Within(c.Prefix) {
				file := valuesFile{c.Files["values.yaml"], tree, c.Prefix, setterOf(c)}
				key := unread.Key[len(c.Prefix):]
				r.reportMismatch(c, file.setting(yamldoc.RawEntry{Path: key, Key: tree.Find(key).Key}), unread)
			}
		}
	}
}

// reportMismatch warns about a key in chart c's values.yaml that nothing reads, unless it may be deliberate.
func (r *review) reportMismatch(c *chart, setting renderer.Setting, unread valueuse.Unread) {
	w := warning{rule: rule.MismatchedValue, setting: setting, hint: unread.Hint}
	w.message = fmt.Sprintf("no template reads the value %s", unread.Key)
	value := unread.Key[len(c.Prefix):].At(c.Defaults)
	_, setsBoth := unread.Meant[len(c.Prefix):].Get(c.Defaults)
	_, meantIsDeclared := r.declared(unread.Meant)
	reader := r.chartUnder(unread.Meant)
	switch {
	case slices.Equal(reader.Prefix, unread.Meant) || unread.Meant.Field() == "global":
		if len(fieldpath.As[map[string]any](value)) == 0 {
			return
		}
	case setsBoth:
		return
	case r.chartUnder(unread.Key) != c, slices.Contains(unread.Key, fieldpath.Step{Key: "global"}) && meantIsDeclared:
		_, declaredBelow := unread.Key[len(reader.Prefix):].Get(reader.Defaults)
		if declaredBelow && reader != c || !meantIsDeclared {
			return
		}
	case unread.Mention == nil || meantIsDeclared || isCommentedOut(unread.Meant.Field(), setting.Name.File):
		return
	default:
		w.origin, w.templateAtFault = r.originOf(unread.Mention.MentionedAt()), true
		w.message = fmt.Sprintf("the template reads %s, which is declared nowhere, and nothing reads %s",
			unread.Meant, unread.Key)
		w.hint = "use the same spelling in both"
	}
	r.warn(w)
}

// chartUnder returns the innermost chart whose values contain key.
func (r *review) chartUnder(key path) *chart {
	for _, c := range slices.Backward(r.Charts) {
		if key.Within(c.Prefix) {
			return c
		}
	}
	return r.Charts[0]
}

// isCommentedOut reports whether a comment has the key, which is how charts document a key with no default.
func isCommentedOut(name string, file *renderer.File) bool {
	return regexp.MustCompile(`(?m)^[\s#]*#[\s-]*` + regexp.QuoteMeta(name) + `:`).MatchString(file.Text)
}

// chartsWithNearMisses returns the charts in which an action reads a missing key, while the values have a similar
// key next to it that no action reads.
func (r *review) chartsWithNearMisses() map[*chart]bool {
	suspects, missing := map[*chart]bool{}, map[string]bool{}
	suspect := func(c *chart, parent, name string, siblings map[string]any) {
		if id := c.Name + " " + parent + name; !missing[id] {
			missing[id] = true
			if near := nearName(name, siblings); near != "" && !r.isNamed(parent+near) {
				for ; c != nil; c = c.Parent {
					suspects[c] = true
				}
			}
		}
	}
	// held lists the maps that a with action or a variable refers to in the current file.
	type heldMap struct {
		chain  string
		fields map[string]any
	}
	var held []heldMap
	var top map[string]any
	file := 0
	for _, a := range r.actions() {
		if a.file != file {
			file, held = a.file, held[:0]
			top = fieldpath.As[map[string]any](r.value(a.chart.Prefix))
		}
		for chain := range a.chains() {
			fields, done := top, 0
			for name := range strings.SplitSeq(chain, ".") {
				value, found := fields[name]
				if !found {
					suspect(a.chart, chain[:done], name, fields)
				}
				fields = fieldpath.As[map[string]any](value)
				done += len(name) + 1
				if fields == nil {
					break
				}
			}
			if len(fields) > 0 && (strings.HasPrefix(a.text, "with ") || strings.HasPrefix(a.text, "$")) {
				held = append(held, heldMap{chain + ".", fields})
			}
		}
		for rest := a.text; len(held) > 0 && !a.plain && strings.Contains(rest, "."); {
			_, rest, _ = strings.Cut(rest, ".")
			chain := leadingChain(rest)
			name, _, _ := strings.Cut(chain, ".")
			rest = rest[len(chain):]
			for _, m := range held[max(len(held)-recentlyHeld, 0):] {
				if _, found := m.fields[name]; !found && name != "Values" {
					suspect(a.chart, m.chain, name, m.fields)
				}
			}
		}
	}
	return suspects
}

// recentlyHeld limits how many of the held maps are searched for a relative field such as .name.
const recentlyHeld = 8

// isNamed reports whether any template contains .Values followed by chain.
func (r *review) isNamed(chain string) bool {
	for _, c := range r.Charts {
		for _, t := range c.Templates {
			for rest, found := t.Text, true; found; {
				_, rest, found = strings.Cut(rest, "Values."+chain)
				if found && (rest == "" || !isWordByte(rest[0])) {
					return true
				}
			}
		}
	}
	return false
}

// misplacesSubchart reports whether chart c may have a mistake in the values for a subchart: they are under a key
// that only resembles the subchart's, or they have a key that only resembles one the subchart declares.
func (r *review) misplacesSubchart(c *chart) bool {
	for _, sub := range r.Charts {
		if sub == c || !sub.Prefix.Within(c.Prefix) {
			continue
		}
		for name, value := range c.Defaults {
			isFilledMap := len(fieldpath.As[map[string]any](value)) > 0
			if !isFilledMap || name == "global" || r.chartUnder(c.Prefix.Child(name)) != c {
				continue
			}
			alike := name == sub.Name || name == sub.Prefix.Field() ||
				spelling.IsSimilar(name, sub.Prefix.Field()) || spelling.IsSimilar(name, "global")
			if alike && !r.isNamed(name) {
				return true
			}
		}
		if sub.Enabled && r.missesDeclared(sub.Prefix[len(c.Prefix):].At(c.Defaults), sub.Defaults, nil, "") {
			return true
		}
	}
	return false
}

// missesDeclared reports whether given has an undeclared key that is a typo of a declared one, or that is declared
// one level up or down.
func (r *review) missesDeclared(given any, declared, above map[string]any, chain string) bool {
	for name, value := range fieldpath.As[map[string]any](given) {
		if inner, found := declared[name]; found {
			if r.missesDeclared(value, fieldpath.As[map[string]any](inner), declared, chain+name+".") {
				return true
			}
			continue
		}
		_, nearby := above[name]
		for _, inner := range declared {
			_, below := fieldpath.As[map[string]any](inner)[name]
			nearby = nearby || below
		}
		isSwitch := chain == "" && name == "enabled"
		if len(declared) > 0 && !isSwitch && (nearby || nearName(name, declared) != "") && !r.isNamed(chain+name) {
			return true
		}
	}
	return false
}
