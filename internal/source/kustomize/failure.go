package kustomize

import (
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"sort"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

var errCrashed = errors.New("it crashes on these files")

// kustomize's errors have no line, so the faulty entry is found by building again with entries removed. These constants
// limit the number of such builds. A build with skipped entries, such as remote bases, gets fewer, since the skipped
// entries probably cause the failure.
const (
	maxTrials        = 80
	maxPartialTrials = 10
)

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
	at := b.culprit()
	if strings.Contains(err.Error(), "unable to parse SM or JSON patch") && b.findUnreadablePatch(at) {
		return
	}
	if strings.Contains(err.Error(), "no matches for Id") {
		if name, meant := b.misnamedPatch(at); meant != "" {
			b.refuse(name, "kustomize fails: no object is named "+name.Text()+", so this patch has nothing to change",
				"did you mean "+meant+"?")
			return
		}
	}
	switch name := at.Text("name"); {
	case name != "" && strings.Contains(err.Error(), "does not exist; cannot merge or replace"):
		b.refuse(at, "the generator cannot "+at.Text("behavior")+" "+name+", since no base has such an object",
			"use the name and the namespace of the base's object, or remove behavior to make a new one")
	case name != "" && strings.Contains(err.Error(), "behavior must be merge or replace"):
		b.refuse(at, "the generator makes "+name+", which a base has already", "set behavior to merge or replace")
	default:
		at, hint := b.failedOperation(at, err)
		b.refuse(at, "kustomize fails: "+reason(err), hint)
	}
}

// unescapedKey matches a JSON pointer to a label or an annotation whose name has a slash.
var unescapedKey = regexp.MustCompile(`^(.*/(?:annotations|labels|matchLabels|nodeSelector)/[^/]+)/([^/]+)$`)

// failedOperation returns the path in an entry's JSON patch that an error names, or else the entry itself.
func (b *build) failedOperation(entry placed.Value, err error) (at placed.Value, hint string) {
	words := strings.FieldsFunc(err.Error(), func(letter rune) bool { return strings.ContainsRune(` ":`, letter) })
	for _, patch := range b.patchesOf(b.folderOf(entry), entry) {
		for _, operation := range patch.Items() {
			pointer := operation.Get("path")
			if !slices.Contains(words, pointer.Text()) {
				continue
			} else if parts := unescapedKey.FindStringSubmatch(pointer.Text()); parts != nil {
				hint = "write a / in a key as ~1: " + parts[1] + "~1" + parts[2]
			}
			return pointer, hint
		}
	}
	return entry, ""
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

// findUnreadablePatch is like findUnreadable, for the file of an entry of patches.
func (b *build) findUnreadablePatch(entry placed.Value) (found bool) {
	for _, d := range b.patchDocuments(b.folderOf(entry), entry) {
		if d.Broken() {
			b.target.Unreadable = append(b.target.Unreadable, d)
			found = true
		}
	}
	return found
}

// folderOf returns the folder of the kustomization that has an entry.
func (b *build) folderOf(entry placed.Value) string { return path.Dir(b.Repository.Path(entry.File)) }

// culprit returns the entry whose removal makes the build succeed. It searches the innermost layer that fails on
// its own, and returns that layer's kustomization if no single entry is at fault.
func (b *build) culprit() placed.Value {
	trial, budget, trials := *b, maxTrials, 0
	if b.lacksParts {
		budget = maxPartialTrials
	}
	works := func(l *layer) bool {
		trial.top = l
		trial.Folder = l.folder
		trials++
		_, err := trial.run()
		return err == nil
	}
	failing := b.top
	for i := 0; i < len(failing.bases) && trials < budget/2; i++ {
		if !works(failing.bases[i]) {
			failing, i = failing.bases[i], -1
		}
	}
	for _, l := range append(slices.Clone(failing.components), failing) {
		l := b.layers[l.folder]
		whole := l.kustomization
		worksAs := func(kustomization placed.Value) bool {
			defer func() { l.kustomization = whole }()
			l.kustomization = kustomization
			return works(b.layers[failing.folder])
		}
		for _, field := range suspects(whole) {
			if found := faultIn(whole, field, worksAs, func() bool { return trials < budget }); found.Exists() {
				return found
			}
		}
	}
	return failing.kustomization
}

// baseFields are the fields of a kustomization that the others depend on.
var baseFields = []string{"components", "bases", "resources", "kind", "apiVersion"}

// suspects returns the fields of a kustomization in the order to try removing them.
func suspects(kustomization placed.Value) []string {
	isBaseField := func(field string) bool { return slices.Contains(baseFields, field) }
	return append(slices.DeleteFunc(kustomization.Keys(), isBaseField), baseFields...)
}

// faultIn returns the field of a kustomization, or the entry in it, without which the kustomization works. If there is
// none, it returns the zero Value. If two entries conflict, it returns the later one.
func faultIn(kustomization placed.Value, field string, works func(placed.Value) bool, mayTry func() bool) placed.Value {
	entries := kustomization.Items(field)
	without := kustomization.Becomes(fieldpath.New(field).Without(kustomization.Data))
	if kustomization.Get(field).Exists() && mayTry() && works(without) {
		if len(entries) == 0 {
			return kustomization.Get(field)
		}
		return entries[sort.Search(len(entries)-1, func(i int) bool {
			return !works(kustomization.WithItems(field, entries[:i+1]))
		})]
	}
	if field == "patches" { // too many to try singly, and other fields seldom depend on a patch
		return placed.Value{}
	}
	for i, entry := range slices.Backward(entries) {
		rest := kustomization.WithItems(field, slices.Delete(slices.Clone(entries), i, i+1))
		if len(entries) > 1 && mayTry() && works(rest) {
			return entry
		}
	}
	return placed.Value{}
}

var (
	// layerPrefix matches the context that each layer adds in front of an error from the layer below.
	layerPrefix = regexp.MustCompile(`(?s)^.*(?:accumulation of path '[^']*'|` +
		`couldn't make target for path '[^']*'|accumulating resources from '[^']*'|` +
		`accumulating (?:resources|components)): `)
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
