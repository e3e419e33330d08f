package kustomize

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

var errCrashed = errors.New("it crashes on these files")

// maxTrials limits the number of trial builds that search for the faulty entry.
const maxTrials = 40

// explain reports a failed build at the line to edit. kustomize's own errors have no line.
func (b *build) explain(err error) {
	if excess, is := errors.AsType[*aliasError](err); is {
		b.target.Failures = append(b.target.Failures, excess.failure())
		return
	}
	if !b.Unsure && b.findUnreadable() {
		return
	}
	b.Unsure = b.Unsure || b.lacksParts // a patch may target an object that was skipped
	b.refuse(b.culprit(), "kustomize fails: "+reason(err), "")
}

// findUnreadable adds the documents that kustomize cannot read to the target. The engine then reports what is
// wrong with each, and how to fix it.
func (b *build) findUnreadable() (found bool) {
	for _, folder := range slices.Sorted(maps.Keys(b.layers)) {
		for _, file := range b.layers[folder].resources {
			documents, _ := b.Repository.Documents(file)
			for _, d := range documents {
				isLoss := func(duplicate yamldoc.Duplicate) bool { return !duplicate.Equal }
				if d.Broken() || slices.ContainsFunc(d.Duplicates(), isLoss) {
					b.target.Unreadable = append(b.target.Unreadable, d)
					found = true
				} else if head := d.Head(); head.Kind == "" ||
					head.Name == "" && !strings.HasSuffix(head.Kind, "List") {
					b.refuse(placed.Of(d), "kustomize reads this as an object, and it has no kind or no name", "")
					found = true
				}
			}
		}
	}
	return found
}

// culprit returns the entry whose removal makes the build succeed. It searches the innermost layer that fails on
// its own, and returns that layer's kustomization if no single entry is at fault.
func (b *build) culprit() placed.Value {
	trial, trials := *b, 0
	works := func(l *layer) bool {
		trial.top = l
		trial.Folder = l.folder
		trials++
		_, err := trial.run()
		return err == nil
	}
	failing := b.top
	for i := 0; i < len(failing.bases) && trials < maxTrials; i++ {
		if !works(failing.bases[i]) {
			failing, i = failing.bases[i], -1
		}
	}
	for _, l := range append(slices.Clone(failing.components), failing) {
		l, whole := b.layers[l.folder], b.layers[l.folder].kustomization
		defer func() { l.kustomization = whole }()
		for _, field := range suspects(whole) {
			for _, entry := range withoutEach(whole, field) {
				if trials >= 2*maxTrials {
					return failing.kustomization
				}
				l.kustomization = entry.rest
				if works(b.layers[failing.folder]) {
					return entry.left
				}
			}
		}
		l.kustomization = whole
	}
	return failing.kustomization
}

// suspects returns the fields of a kustomization in the order to try removing them. Fields that others depend on
// come last.
func suspects(kustomization placed.Value) []string {
	last := []string{"components", "bases", "resources", "kind", "apiVersion"}
	first := slices.DeleteFunc(kustomization.Keys(), func(field string) bool { return slices.Contains(last, field) })
	return append(first, last...)
}

// An omission is an entry that was removed, and the kustomization without it.
type omission struct{ left, rest placed.Value }

func withoutEach(kustomization placed.Value, field string) (omissions []omission) {
	entries := kustomization.Items(field)
	for i, entry := range slices.Backward(entries) { // if two entries conflict, blame the later
		omissions = append(omissions,
			omission{entry, kustomization.WithItems(field, slices.Delete(slices.Clone(entries), i, i+1))})
	}
	if rest, _ := kustomization.Data.(map[string]any); rest[field] != nil {
		rest = maps.Clone(rest)
		delete(rest, field)
		omissions = append(omissions, omission{kustomization.Get(field), kustomization.Becomes(rest)})
	}
	return omissions
}

var (
	// layerPrefix matches the context that each layer adds in front of an error from the layer below.
	layerPrefix = regexp.MustCompile(`(?s)^.*(?:accumulation of path '[^']*'|` +
		`accumulating resources from '[^']*'|accumulating (?:resources|components)): `)
	// configuration matches the configuration of a built-in plugin, which kustomize prints before the actual error.
	configuration = regexp.MustCompile("(?s)^.*trouble configuring builtin \\w+ with config: `.*\n`: ")
	// quotation matches from where kustomize starts to quote a patch, an object or a literal, which may be secret.
	quotation = regexp.MustCompile("(?s)(?:\n|\\{|map\\[|\\[patch: |`[^`]*[\\s=]|literal sources? |KV pairs: |!!).*")
	// notAFolder matches what kustomize appends to any error in a file, after it retries the file as a folder.
	notAFolder = regexp.MustCompile(`'?: (?:must build at directory|'[^']*' must resolve to a file).*`)
)

// reason returns the innermost cause in a kustomize error, without any quoted file content.
func reason(err error) string {
	text := err.Error()
	for _, noise := range []*regexp.Regexp{layerPrefix, configuration, notAFolder} {
		text = noise.ReplaceAllString(text, "")
	}
	if strings.Contains(text, "KV pairs: ") {
		return "a generator has an entry that is not KEY=VALUE"
	}
	text = deploy.Ciphertext.ReplaceAllString(quotation.ReplaceAllString(text, ""), "…")
	return strings.TrimSuffix(strings.TrimRight(strings.ReplaceAll(text, mount+"/", ""), ` :'"`), " from")
}
