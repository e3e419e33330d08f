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

// mostTrials bounds the builds that are spent on finding the entry at fault.
const mostTrials = 40

// explain reports a failed build at the line to edit, which kustomize does not name.
func (b *build) explain(err error) {
	if excess, is := errors.AsType[*aliasError](err); is {
		b.target.Failures = append(b.target.Failures, excess.failure())
		return
	}
	if !b.Unsure && b.findUnreadable() {
		return
	}
	b.Unsure = b.Unsure || b.lacksParts // a patch may be for what was left out
	b.refuse(b.culprit(), "kustomize fails: "+reason(err), "")
}

// findUnreadable gives the target the documents that kustomize cannot read. The engine then
// says what is wrong with each, and how to mend it.
func (b *build) findUnreadable() (found bool) {
	for _, folder := range slices.Sorted(maps.Keys(b.layers)) {
		for _, file := range b.layers[folder].resources {
			documents, _ := b.Repository.Documents(file)
			for _, d := range documents {
				isLoss := func(duplicate yamldoc.Duplicate) bool { return !duplicate.Equal }
				if d.Broken() || slices.ContainsFunc(d.Duplicates(), isLoss) {
					b.target.Unreadable, found = append(b.target.Unreadable, d), true
				} else if head := d.Head(); head.Kind == "" || head.Name == "" && !strings.HasSuffix(head.Kind, "List") {
					b.refuse(placed.Of(d), "kustomize reads this as an object, and it has no kind or no name", "")
					found = true
				}
			}
		}
	}
	return found
}

// culprit returns the entry without which the build works. It looks in the innermost layer
// that fails by itself, and returns that layer's kustomization if no one entry is to blame.
func (b *build) culprit() placed.Value {
	trial, trials := *b, 0
	works := func(l *layer) bool {
		trial.top, trial.Folder, trials = l, l.folder, trials+1
		_, err := trial.run()
		return err == nil
	}
	failing := b.top
	for i := 0; i < len(failing.bases) && trials < mostTrials; i++ {
		if !works(failing.bases[i]) {
			failing, i = failing.bases[i], -1
		}
	}
	for _, l := range append(slices.Clone(failing.components), failing) {
		l, whole := b.layers[l.folder], b.layers[l.folder].kustomization
		defer func() { l.kustomization = whole }()
		for _, field := range suspects(whole) {
			for _, entry := range withoutEach(whole, field) {
				if trials >= 2*mostTrials {
					return failing.kustomization
				} else if l.kustomization = entry.rest; works(b.layers[failing.folder]) {
					return entry.left
				}
			}
		}
		l.kustomization = whole
	}
	return failing.kustomization
}

// suspects returns the fields of a kustomization, with last those that the others depend on.
func suspects(kustomization placed.Value) []string {
	last := []string{"components", "bases", "resources", "kind", "apiVersion"}
	return append(slices.DeleteFunc(kustomization.Keys(), func(field string) bool { return slices.Contains(last, field) }), last...)
}

// An omission is a kustomization with one entry left out.
type omission struct{ left, rest placed.Value }

func withoutEach(kustomization placed.Value, field string) (omissions []omission) {
	entries := kustomization.Items(field)
	for i, entry := range slices.Backward(entries) { // of two that clash, the later is to blame
		omissions = append(omissions, omission{entry, kustomization.WithItems(field, slices.Delete(slices.Clone(entries), i, i+1))})
	}
	if rest, _ := kustomization.Data.(map[string]any); rest[field] != nil {
		rest = maps.Clone(rest)
		delete(rest, field)
		omissions = append(omissions, omission{kustomization.Get(field), kustomization.Becomes(rest)})
	}
	return omissions
}

var (
	// onTheWay is what each layer puts before an error of the layer below.
	onTheWay = regexp.MustCompile(`(?s)^.*(?:accumulation of path '[^']*'|accumulating resources from '[^']*'|accumulating (?:resources|components)): `)
	// configuration is the entry of a built-in plugin, which is printed before what is wrong with it.
	configuration = regexp.MustCompile("(?s)^.*trouble configuring builtin \\w+ with config: `.*\n`: ")
	// quotation is where kustomize starts to print a patch, an object or a literal, which may be secret.
	quotation = regexp.MustCompile("(?s)(?:\n|\\{|map\\[|\\[patch: |`[^`]*[\\s=]|literal sources? |KV pairs: |!!).*")
	// notAFolder is added to any error in a file, as kustomize then tries it as a folder.
	notAFolder = regexp.MustCompile(`'?: (?:must build at directory|'[^']*' must resolve to a file).*`)
)

// reason leaves of kustomize's error the innermost cause, without the text of any file.
func reason(err error) string {
	text := notAFolder.ReplaceAllString(configuration.ReplaceAllString(onTheWay.ReplaceAllString(err.Error(), ""), ""), "")
	if strings.Contains(text, "KV pairs: ") {
		return "a generator has an entry that is not KEY=VALUE"
	}
	text = deploy.Ciphertext.ReplaceAllString(quotation.ReplaceAllString(text, ""), "…")
	return strings.TrimSuffix(strings.TrimRight(strings.ReplaceAll(text, mount+"/", ""), ` :'"`), " from")
}
