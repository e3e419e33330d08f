package kustomize

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// kustomize says nothing if a patch's target or an entry of images matches no object.

// reportUnmatched reports such entries of a complete build. It skips components, which are written for many builds,
// and the entries that a Flux Kustomization gets from a patch above it.
func (b *build) reportUnmatched() {
	names := b.localNames()
	for _, object := range b.target.Objects {
		names[object.Text("kind")] = append(names[object.Text("kind")], object.Text("metadata", "name"))
	}
	for _, l := range b.layers {
		if namespace := l.kustomization.Text("namespace"); namespace != "" && names["Namespace"] != nil {
			names["Namespace"] = append(names["Namespace"], namespace) // the field renames a Namespace object
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(b.layers)) {
		l := b.layers[folder]
		if l.kustomization.Text("kind") == "Component" {
			continue
		}
		own := []string{b.Repository.Name(FileIn(b.Repository, folder)), b.target.Declared.File}
		for _, entry := range itemsOf(l.kustomization, "patches", "patchesJson6902") {
			if slices.Contains(own, entry.File) && entry.Get("target").Exists() {
				b.checkTarget(entry.Get("target"), names)
			}
		}
		for _, entry := range l.kustomization.Items("images") {
			if slices.Contains(own, entry.File) {
				b.checkImage(entry)
			}
		}
	}
}

// checkTarget reports a patch's target if no object has its kind and name. names holds the objects' names by kind.
func (b *build) checkTarget(target placed.Value, names map[string][]string) {
	kind, name := target.Text("kind"), target.Text("name")
	matchesKind, matchesName := wholeMatcher(kind), wholeMatcher(name)
	var candidates []string
	for other, ofKind := range names {
		if kind == "" || matchesKind(other) {
			candidates = append(candidates, ofKind...)
		}
	}
	// A base between the object's file and the patch may add a prefix or a suffix to the name.
	mayMatch := func(candidate string) bool {
		return matchesName(candidate) || strings.Contains(name, candidate) && b.uses("namePrefix", "nameSuffix")
	}
	const consequence = ", so the patch changes nothing"
	meantKind := spelling.Nearest(kind, maps.Keys(names))
	switch {
	case candidates == nil && meantKind != "":
		b.target.Report(rule.UnmatchedName, target.Get("kind"), "the build has no "+kind+consequence,
			"did you mean "+meantKind+"?")
	case name != "" && !slices.ContainsFunc(candidates, mayMatch):
		message := "the build has no " + cmp.Or(kind, "object") + " named " + name + consequence
		slices.Sort(candidates)
		b.target.Report(rule.UnmatchedName, target.Get("name"), message, deploy.Suggest(name, candidates))
	}
}

// wholeMatcher returns the test for a field of a patch's target, which is a regular expression. If the expression is
// invalid, every text passes, since kustomize reports that itself.
func wholeMatcher(pattern string) func(text string) bool {
	expression, err := regexp.Compile("^(?:" + pattern + ")$")
	return func(text string) bool { return err != nil || expression.MatchString(text) }
}

// checkImage reports an entry of images whose name is nowhere else in the build's files and objects. A search of the
// text also finds an image that a patch sets, or that another entry has renamed.
func (b *build) checkImage(entry placed.Value) {
	name := entry.Text("name")
	image, err := regexp.Compile(`(?m)(?:^|[\s"'=])(?:` + name + `)(?:$|[\s"':@,}\]])`) // the name is a pattern
	if err != nil || len(b.inflations) > 0 || strings.Contains(name, "$") {
		return
	}
	count := func(text string) int { return len(image.FindAllStringIndex(text, -1)) }
	mentions := 0
	for _, file := range slices.Compact(slices.Sorted(slices.Values(b.target.Files))) {
		if text := b.Repository.Text(file); strings.Contains(text, name) || strings.ContainsAny(name, `*+?|([\`) {
			mentions += count(text)
		}
	}
	if slices.Contains(b.target.Files, b.Repository.Path(entry.File)) {
		mentions -= count(name) + count(entry.Text("newName")) // those of the entry itself
	}
	if mentions == 0 {
		message := fmt.Sprintf("no container of the build has the image %s, so this entry changes nothing", name)
		b.target.Report(rule.UnmatchedName, entry.Get("name"), message, b.suggestImage(name))
	}
}

// imageField matches the name of an image in a manifest, without its tag.
var imageField = regexp.MustCompile(`\bimage"?: *["']?((?:[\w.-]+:\d+/)?[\w./-]+)`)

// suggestImage returns a hint if exactly one image of the build resembles a name, and has no entry of its own.
func (b *build) suggestImage(name string) string {
	similar := sets.New[string]()
	for _, file := range b.target.Files {
		for _, match := range imageField.FindAllStringSubmatch(b.Repository.Text(file), -1) {
			image := match[1]
			isMoved := path.Base(image) == path.Base(name)
			if isMoved || strings.HasPrefix(image, name) || spelling.IsSimilar(name, image) {
				similar.Insert(image)
			}
		}
	}
	for _, l := range b.layers {
		for _, entry := range l.kustomization.Items("images") {
			similar.Delete(entry.Text("name"))
		}
	}
	if similar.Len() != 1 {
		return ""
	}
	return "did you mean " + similar.UnsortedList()[0] + "?"
}
