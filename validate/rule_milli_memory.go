package validate

import (
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

// milliMemory finds bytes counted in m, which is thousandths.
func milliMemory(r *resource) []Problem {
	var problems []Problem
	check := func(path Path, value any) {
		// The server itself writes 1.1Gi as 1181116006400m.
		number, inMilli := strings.CutSuffix(fieldpath.As[string](value), "m")
		if inMilli && len(number) <= len("999999") {
			p := r.warn(rule.MilliMemory, path, brief(path)+" is "+r.show(path), "m means thousandths of a byte")
			problems = append(problems, p.suggesting(number+"Mi"))
		}
	}
	for _, pattern := range []string{"requests.memory", "limits.memory", "requests.ephemeral-storage", "limits.ephemeral-storage"} {
		for path, value := range r.inContainers("resources." + pattern) {
			check(path, value)
		}
	}
	if r.is("", "PersistentVolumeClaim") || r.is("apps", "StatefulSet") {
		for _, pattern := range []string{"spec.resources.requests.storage", "spec.volumeClaimTemplates[].spec.resources.requests.storage"} {
			for path, value := range r.each(nil, pattern) {
				check(path, value)
			}
		}
	}
	return problems
}
