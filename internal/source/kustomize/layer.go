package kustomize

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

const (
	maxDepth = 50
	// maxLayers stops a build that grows exponentially, because each layer includes the next several times.
	maxLayers = 5000
)

// A layer is a kustomization, with all that it includes.
type layer struct {
	folder string
	// kustomization is the file's content without the entries that are skipped, such as remote bases.
	kustomization placed.Value
	// resources are the paths of the manifest files that it lists.
	resources         []string
	bases, components []*layer
	// entries are the resources and the bases together.
	entries []resourceEntry
	charts  []chartEntry
}

// FileIn returns the path of a folder's kustomization, or "".
func FileIn(repository *deploy.Repository, folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if file := path.Join(folder, name); repository.IsFile(file) {
			return file
		}
	}
	return ""
}

// read returns the kustomization of a folder. It returns the zero Value if there is none.
func (b *build) read(folder string) placed.Value {
	file := FileIn(b.Repository, folder)
	if file == "" || b.hides(file) {
		return placed.Value{}
	}
	b.target.Files = append(b.target.Files, file)
	documents, err := b.Repository.Documents(file)
	if err != nil {
		b.refuse(b.target.Declared, err.Error(), "")
	} else if len(documents) > 0 && documents[0].Broken() {
		b.target.Unreadable = append(b.target.Unreadable, documents[0])
		b.refused = true
	} else if len(documents) > 0 {
		return placed.Of(documents[0])
	}
	content, _ := b.Repository.File(file)
	return placed.Top(content, map[string]any{})
}

// load follows every reference in a kustomization before kustomize does. That way a bad reference is reported at
// its line, and kustomize never sees one that would make it download or run anything.
func (b *build) load(folder string, kustomization placed.Value, above []string) *layer {
	l := &layer{folder: folder, kustomization: b.withoutPlugins(folder, kustomization, above)}
	b.loaded++
	b.takeCharts(l)
	for _, field := range []string{"resources", "bases", "components"} {
		b.includeAll(l, field, above)
	}
	for _, reference := range fileReferences(l.kustomization) {
		b.resolve(folder, reference.name, reference.at)
	}
	if namesRemote(l.kustomization.Data) {
		b.target.Fail(rule.UncheckedSource, kustomization,
			"this kustomization was not built: it reads a file from a URL", "")
		b.refused = true
	}
	b.layers[folder] = l
	return l
}

// keep removes the entries that fail a test from a list field of the kustomization.
func (l *layer) keep(field string, passes func(placed.Value) bool) {
	entries := l.kustomization.Items(field)
	kept := slices.DeleteFunc(slices.Clone(entries), func(entry placed.Value) bool { return !passes(entry) })
	if len(kept) < len(entries) {
		l.kustomization = l.kustomization.WithItems(field, kept)
	}
}

// include adds the resource or the component at a path to a layer.
func (b *build) include(l *layer, field string, entry placed.Value, found string, above []string) {
	if !b.Repository.IsFolder(found) {
		l.resources = append(l.resources, found)
		l.entries = append(l.entries, resourceEntry{entry: entry, file: found})
	} else if inner := b.descend(found, entry, append(slices.Clip(above), l.folder)); inner != nil &&
		field == "components" {
		l.components = append(l.components, inner)
	} else if inner != nil {
		l.bases = append(l.bases, inner)
		l.entries = append(l.entries, resourceEntry{entry: entry, base: inner})
	}
}

func (b *build) descend(folder string, entry placed.Value, above []string) *layer {
	switch {
	case slices.Contains(above, folder):
		var names []string
		for _, member := range append(slices.Clone(above[slices.Index(above, folder):]), folder) {
			names = append(names, b.Repository.Name(member))
		}
		b.refuse(entry, "the kustomizations include each other in a cycle: "+strings.Join(names, " → "), "")
	case len(above) >= maxDepth:
		b.refuse(entry, fmt.Sprintf("kustomizations are nested more than %d deep", maxDepth), "")
	case b.loaded >= maxLayers:
		if !b.refused {
			b.refuse(entry, fmt.Sprintf("the build includes more than %d kustomizations", maxLayers), "")
		}
	default:
		if kustomization := b.read(folder); kustomization.Exists() {
			return b.load(folder, kustomization, above)
		}
		b.refuse(entry, fmt.Sprintf("the folder %s has no kustomization.yaml", entry.Text()),
			"add one, or list the files themselves")
	}
	return nil
}

// resolve returns the path of a file or folder that a kustomization names. If it does not exist, the build fails.
func (b *build) resolve(folder, name string, at placed.Value) (found string, exists bool) {
	if isURL(name) {
		return "", false
	}
	found, err := b.Repository.Resolve(folder, name)
	if err == nil && vfs.InGitFolder(found) {
		err = deploy.ErrInGit
	} else if err == nil && b.hides(found) && !b.Repository.IsFolder(found) {
		err = errors.New("is left out of the source by an ignore rule")
	}
	if err != nil {
		b.refuse(at, fmt.Sprintf("%s %v", name, err), b.Repository.DidYouMean(folder, name))
		return "", false
	} else if !b.Repository.IsFolder(found) {
		b.target.Files = append(b.target.Files, found)
		if b.Confined != nil && !deploy.Within(found, folder) && b.Confined() != "" {
			b.refuse(at, name+" is outside the folder of this kustomization, which kustomize refuses", b.Confined())
		}
	}
	return found, true
}

// A reference is a file name, with the entry in which it is written.
type reference struct {
	name string
	at   placed.Value
}

// fileReferences returns the files that a kustomization names, other than its resources.
func fileReferences(kustomization placed.Value) (references []reference) {
	add := func(entries ...placed.Value) {
		for _, entry := range entries {
			if name := entry.Text(); name != "" && !isInline(name) {
				references = append(references, reference{name, entry})
			}
		}
	}
	add(itemsOf(kustomization, "patchesStrategicMerge", "configurations", "crds")...)
	add(kustomization.Get("openapi", "path"))
	for _, entry := range itemsOf(kustomization, "patches", "patchesJson6902", "replacements") {
		add(entry.Get("path"))
	}
	for _, generator := range itemsOf(kustomization, "configMapGenerator", "secretGenerator") {
		add(append(generator.Items("envs"), generator.Get("env"))...)
		for _, entry := range generator.Items("files") {
			_, name := keyAndFile(entry.Text())
			references = append(references, reference{name, entry})
		}
	}
	return references
}

// itemsOf returns the items of several list fields.
func itemsOf(kustomization placed.Value, fields ...string) (items []placed.Value) {
	for _, field := range fields {
		items = append(items, kustomization.Items(field)...)
	}
	return items
}

// isInline reports whether an entry is the text of a patch or a plugin, rather than a file name.
func isInline(entry string) bool {
	return strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{") || strings.Contains(entry, ": ")
}

// keyAndFile parses a [KEY=]FILE entry of a generator.
func keyAndFile(entry string) (key, file string) {
	if key, file, hasKey := strings.Cut(entry, "="); hasKey {
		return key, file
	}
	return path.Base(entry), entry
}
