package pitfall

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/meaning"
)

var (
	// rolling lists the kinds that replace their pods when the pod template changes.
	rolling        = []string{"Deployment", "StatefulSet", "DaemonSet"}
	podAnnotations = fieldpath.New("spec", "template", "metadata", "annotations")
	emptyDigest    = fmt.Sprintf("%x", sha256.Sum256(nil))
)

// checkChecksums warns about a checksum annotation that is meant to restart pods but never will.
func (r *review) checkChecksums() {
	mayBeConstant := false
	for a := range r.actionsWith("sum") {
		mayBeConstant = mayBeConstant || hashesName(a.text) || hashesFile(a.text)
	}
	for _, p := range r.output() {
		if !slices.Contains(rolling, p.Head().Kind) {
			continue
		}
		if head, _, _ := strings.Cut(p.Text, "\nspec:"); hasDigest(head) {
			r.checkOuterChecksums(p)
		}
		if mayBeConstant {
			r.checkConstantChecksums(p)
		}
	}
}

// hasDigest reports whether text contains a run of hexadecimal digits as long as a SHA-1 digest.
func hasDigest(text string) bool {
	const shortest = 40
	run := 0
	for i := 0; i < len(text) && run < shortest; i++ {
		run++
		if !strings.ContainsRune("0123456789abcdef", rune(text[i])) {
			run = 0
		}
	}
	return run == shortest
}

// checkOuterChecksums warns about a checksum annotation that is on the workload instead of its pod template.
func (r *review) checkOuterChecksums(p printed) {
	outer := fieldpath.New("metadata", "annotations")
	annotations := outer.At(p.Object())
	pods := fmt.Sprint(fieldpath.As[any](p.Object(), "spec", "template"))
	for step, value := range fieldpath.Children(annotations) {
		if !meaning.IsChecksum(value) || strings.Contains(pods, fieldpath.As[string](value)) {
			continue
		}
		at := field{p.Document, outer.Child(step.Key)}
		if origin := at.origin("", 0); origin.File != nil && hashes(origin.Text()) {
			r.warn(warning{
				rule: rule.IdleChecksum, field: at, origin: origin,
				message: fmt.Sprintf("%s is on the %s and not on its pods, so a change restarts nothing",
					step.Key, p.Head().Kind),
				hint: "move it to " + podAnnotations.String(),
			})
		}
	}
}

// checkConstantChecksums warns about a checksum whose input never changes.
func (r *review) checkConstantChecksums(p printed) {
	for step, value := range fieldpath.Children(podAnnotations.At(p.Object())) {
		if !meaning.IsChecksum(value) {
			continue
		}
		at := field{p.Document, podAnnotations.Child(step.Key)}
		w := warning{rule: rule.IdleChecksum, field: at, origin: at.origin("", 0)}
		switch {
		case w.origin.File == nil:
			continue
		case hashesName(w.origin.Text()):
			w.message = step.Key + " is the checksum of a template's name, so a change restarts nothing"
			w.hint = "pass the name to include, and hash its output"
		case hashesFile(w.origin.Text()) && value == emptyDigest:
			w.message = step.Key + " is the checksum of a file that .Files does not have, so a change restarts nothing"
			w.hint = "check the file's name; a template is read with include"
		default:
			continue
		}
		r.warn(w)
	}
}

func hashes(action string) bool {
	return strings.Contains(action, "sha256sum") || strings.Contains(action, "sha1sum") ||
		strings.Contains(action, "sha512sum")
}

func hashesName(action string) bool {
	return strings.Contains(action, "BasePath") && hashes(action) &&
		!strings.Contains(action, "include") && !strings.Contains(action, "Files")
}

func hashesFile(action string) bool {
	return strings.Contains(action, "Files.Get") && hashes(action) && !strings.Contains(action, "Values")
}
