package validate

import (
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

const claimSize = "spec.resources.requests.storage"

var containerSizes = []string{
	"requests.memory", "limits.memory", "requests.ephemeral-storage", "limits.ephemeral-storage",
}

// milliMemory reports an amount of memory or storage with the suffix m, which means thousandths of a byte.
func milliMemory(r *resource) []Problem {
	var problems []Problem
	check := func(path Path, value any) {
		// Long numbers are intended: the server itself writes 1.1Gi as 1181116006400m.
		number, inMilli := strings.CutSuffix(fieldpath.As[string](value), "m")
		if inMilli && len(number) <= len("999999") {
			p := r.warn(rule.MilliMemory, path, shortPath(path)+" is "+r.show(path), "m means thousandths of a byte")
			problems = append(problems, p.suggest(number+"Mi", false))
		}
	}
	for _, pattern := range containerSizes {
		for path, value := range r.inContainers("resources." + pattern) {
			check(path, value)
		}
	}
	if r.is("", "PersistentVolumeClaim") || r.is("apps", "StatefulSet") {
		for path, value := range r.each(nil, claimSize, "spec.volumeClaimTemplates[]."+claimSize) {
			check(path, value)
		}
	}
	return problems
}
