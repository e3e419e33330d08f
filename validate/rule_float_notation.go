package validate

import (
	"regexp"
	"strings"

	"helm-validate/internal/base/rule"
)

// goFloat matches a number such as 1e+06. Helm reads all numbers in values files as floats, and Go
// prints a float of a million or more in this form.
var goFloat = regexp.MustCompile(`(?:^|[^\w.+-])(\d(?:\.\d+)?e\+\d\d)(?:$|[^\w.])`)

// floatNotation reports a number that a template printed into a string in exponent form.
func floatNotation(r *resource) []Problem {
	var problems []Problem
	for path, text := range r.stringsContaining("e+") {
		found := goFloat.FindStringSubmatch(text)
		// A multi-line string may be a YAML or JSON file, in which the number is still read correctly.
		if found != nil && !strings.Contains(strings.TrimSpace(text), "\n") && !r.isQuantity(path) {
			reason := r.excerpt(path, found[1]) + "Helm reads large numbers in values as floats"
			p := r.fieldProblem(rule.FloatNotation, path, "number in exponent form in", shortPath(path), reason)
			problems = append(problems, p.asWarning().withHint("put the value in quotes, or print it with | int64"))
		}
	}
	return problems
}

func (r *resource) isQuantity(path Path) bool {
	schema := r.api.Schema(0).At(path)
	return schema != nil && schema.Format == "quantity"
}
