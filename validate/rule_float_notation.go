package validate

import (
	"regexp"
	"strings"

	"helm-validate/internal/base/rule"
)

// goFloat is how Go prints a whole number of a million or more that was read as a float,
// as Helm reads all numbers in values files.
var goFloat = regexp.MustCompile(`(?:^|[^\w.+-])(\d(?:\.\d+)?e\+\d\d)(?:$|[^\w.])`)

// floatNotation finds a number that was printed as 1e+06 into a string.
func floatNotation(r *resource) []Problem {
	var problems []Problem
	for path, text := range r.holding("e+") {
		// A program's own configuration may be YAML or JSON, which read it back as a number.
		if found := goFloat.FindStringSubmatch(text); found != nil && !strings.Contains(strings.TrimSpace(text), "\n") && !r.isQuantity(path) {
			reason := r.excerpt(path, found[1]) + "Helm reads large numbers in values as floats"
			p := r.warn(rule.FloatNotation, path, "number in exponent form in "+brief(path), reason)
			problems = append(problems, p.hinting("put the value in quotes, or print it with | int64"))
		}
	}
	return problems
}

func (r *resource) isQuantity(path Path) bool {
	schema := r.api.Schema(0).At(path)
	return schema != nil && schema.Format == "quantity"
}
