package judge

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// duplicateKeys reports repeated keys, which Helm drops before the server sees the object.
func duplicateKeys(d *renderer.Document) []Problem {
	var problems []Problem
	for _, duplicate := range d.Duplicates() {
		key := duplicate.Path.Field()
		subject := fmt.Sprintf("duplicate key %q in %s", key, d)
		p := validate.Problem{
			Rule: rule.DuplicateKey, Path: duplicate.Path, AtKey: true, Warning: duplicate.Equal,
			Message: subject + ": only the last one counts",
			Subject: strconv.Quote(key), SubjectAt: len("duplicate key "),
		}
		if duplicate.Equal {
			p.Message = subject + ", with the same value"
		} else if isOverriddenByValues(d, duplicate) {
			p.Warning = true
			p.Message = subject + ": the one from the values replaces the chart's"
		}
		if len(duplicate.Path) == 1 && (key == "apiVersion" || key == "kind") &&
			slices.ContainsFunc(d.Duplicates(), losesData) {
			p.Warning = false
			p.Hint = "a --- is missing before this line"
			p.Message = subject + ": one YAML document has several objects, and only the last is created"
			return []Problem{{Problem: p, RunsOn: true}}
		}
		problems = append(problems, Problem{Problem: p})
	}
	return problems
}

// IsOverridable reports whether a field is an entry of a map of strings, such as a label. Repeating such a key is often
// the only way that a chart offers to override an entry that its template sets.
func IsOverridable(path fieldpath.Path) bool {
	stringMaps := []string{"labels", "annotations", "matchLabels", "nodeSelector", "data", "stringData"}
	return slices.Contains(stringMaps, path.Parent().Field())
}

// isOverriddenByValues reports whether the last occurrence of a repeated key, which is the one that Helm
// keeps, comes from the values.
func isOverriddenByValues(d *renderer.Document, duplicate yamldoc.Duplicate) bool {
	if d.Release() == nil || !IsOverridable(duplicate.Path) {
		return false
	}
	wanted, isScalar := fieldpath.Text(duplicate.Path.At(d.Object()))
	key := duplicate.Path.Field()
	for path, value := range fieldpath.Walk(d.Release().Values()) {
		text, hasText := fieldpath.Text(value)
		isEntry := hasText && path.Field() == key && (text == wanted || strings.Contains(text, "{{"))
		isInBlock := strings.Contains(text, key+":") && strings.Contains(text, wanted) // a value that is YAML text
		if isScalar && (isEntry || isInBlock) {
			return true
		}
	}
	return false
}

func losesData(duplicate yamldoc.Duplicate) bool { return !duplicate.Equal }
