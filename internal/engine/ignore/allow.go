package ignore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
)

// Allowances are the arguments of --allow, each RULE or RULE:KIND/NAME. They turn the errors that they match
// into warnings. In a kind or a name, * stands for any text.
type Allowances []string

// Check returns an error if an argument is malformed, or names a rule that does not exist.
func (a Allowances) Check() error {
	for _, text := range a {
		id, object, hasObject := strings.Cut(text, ":")
		if kind, _, hasName := strings.Cut(object, "/"); hasObject && (kind == "" || !hasName) {
			return fmt.Errorf("%q is neither RULE nor RULE:KIND/NAME", text)
		}
		if _, known := rule.Find(id); known {
			continue
		}
		if meant := rule.Nearest(id); meant != "" {
			return fmt.Errorf("there is no rule %q; did you mean %s?", id, meant)
		}
		return fmt.Errorf("there is no rule %q", id)
	}
	return nil
}

// Apply turns the allowed findings into warnings. The findings must not be merged yet, since a
// mistake may be allowed in one object and not in another.
func (a Allowances) Apply(findings []finding.Finding) {
	// One mistake can break several rules in an object, and the report shows only the first.
	type mistake struct {
		cause  finding.Cause
		object finding.Resource
	}
	allowed := map[mistake]bool{}
	for _, text := range a {
		id, object, _ := strings.Cut(text, ":")
		pattern := compile(strings.ToLower(object), "")
		for _, f := range findings {
			if f.Rule == id && pattern.MatchString(strings.ToLower(kindAndName(f.Resource))) {
				allowed[mistake{f.Cause, f.Resource}] = true
			}
		}
	}
	for i, f := range findings {
		if allowed[mistake{f.Cause, f.Resource}] {
			findings[i].Severity, findings[i].Allowed = finding.Warning, true
		}
	}
}

// Narrowest returns the most specific allowances that match these merged findings.
func Narrowest(findings []finding.Finding) (narrowest Allowances) {
	for _, f := range findings {
		for _, object := range f.Resources() {
			object.Name = cmp.Or(f.RandomNames[object.Name], object.Name)
			text := f.Rule
			if object.Kind != "" {
				text += ":" + kindAndName(object)
			}
			if !slices.Contains(narrowest, text) {
				narrowest = append(narrowest, text)
			}
		}
	}
	return narrowest
}

func kindAndName(object finding.Resource) string { return object.Kind + "/" + cmp.Or(object.Name, "*") }
