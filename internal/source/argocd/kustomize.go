package argocd

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/kustomize"
	"helm-validate/internal/source/placed"
)

// kustomize builds the target's folder, with the source's kustomize options applied.
func (a *application) kustomize() {
	options := a.source.Get("kustomize")
	kustomize.Build(a.target, kustomize.Request{
		Repository: a.Repository,
		Folder:     a.target.Folder,
		Unsure:     a.IsTopOfUnknown(gitSourceOf(a.source), a.target.Folder),
		Confined:   a.confinesKustomize,
		Edit: func(k placed.Value) placed.Value {
			for _, field := range []string{"namePrefix", "nameSuffix", "namespace"} {
				k = kustomize.Set(k, field, options.Get(field))
			}
			for _, image := range options.Items("images") {
				k = kustomize.Replace(k, "images", a.imageEntry(k, image))
			}
			for _, replica := range options.Items("replicas") {
				if count, err := strconv.ParseInt(replica.Text("count"), 10, 64); err == nil {
					replica = replica.With("count", replica.Get("count").Becomes(count))
				}
				k = kustomize.Replace(k, "replicas", replica)
			}
			k = a.withAnnotations(a.withLabels(k, options), options)
			k = kustomize.Append(k, "patches", options.Items("patches")...)
			isListed := func(c placed.Value) bool { return slices.Contains(k.Texts("components"), c.Text()) }
			components := options.WithItems("components", slices.DeleteFunc(options.Items("components"), isListed))
			return kustomize.AppendComponents(k, components, a.Repository, a.target.Folder)
		},
	})
}

// confinesKustomize returns "" if Argo CD lets kustomize read files outside a kustomization's folder. Otherwise it
// returns a hint on how to allow that.
func (a *application) confinesKustomize() (hint string) {
	if a.installation().loadsAnyFile {
		return ""
	}
	return "list a folder with its own kustomization instead, or set " +
		"kustomize.buildOptions: --load-restrictor LoadRestrictionsNone in argocd-cm, in this repository"
}

// withLabels adds the source's commonLabels, as "kustomize edit add label" does.
func (a *application) withLabels(k, options placed.Value) placed.Value {
	labels, inTemplates := options.Get("commonLabels").MapTexts(a.expand), options.Is("labelIncludeTemplates")
	switch {
	case labels.Keys() == nil:
		return k
	case options.Is("labelWithoutSelector"):
		for _, entry := range k.Items("labels") {
			if !entry.Is("includeSelectors") && entry.Is("includeTemplates") == inTemplates {
				a.refuseOverwriting(entry.Get("pairs"), labels, "forceCommonLabels")
			}
		}
		entry := labels.StandsFor(map[string]any{"includeTemplates": inTemplates})
		return kustomize.Append(k, "labels", entry.With("pairs", labels))
	case inTemplates:
		a.target.Fail(rule.InvalidBuild, options.Get("labelIncludeTemplates"),
			"labelIncludeTemplates needs labelWithoutSelector", "remove it: the labels reach the templates anyway")
	}
	a.refuseOverwriting(k.Get("commonLabels"), labels, "forceCommonLabels")
	return k.With("commonLabels", k.Get("commonLabels").Merge(labels))
}

// withAnnotations adds the source's commonAnnotations, as "kustomize edit add annotation" does.
func (a *application) withAnnotations(k, options placed.Value) placed.Value {
	annotations := options.Get("commonAnnotations")
	if options.Is("commonAnnotationsEnvsubst") {
		annotations = annotations.MapTexts(a.expand)
	}
	a.refuseOverwriting(k.Get("commonAnnotations"), annotations, "forceCommonAnnotations")
	return kustomize.Set(k, "commonAnnotations", k.Get("commonAnnotations").Merge(annotations))
}

// refuseOverwriting records a failure for each key of added that is also in existing. force names the source's option
// that allows overwriting.
func (a *application) refuseOverwriting(existing, added placed.Value, force string) {
	for _, key := range added.Keys() {
		if existing.Get(key).Exists() && !a.source.Is("kustomize", force) {
			a.target.Fail(rule.InvalidBuild, added.Get(key), "the kustomization of "+a.target.Name+" already sets "+key,
				"remove one of them, or set "+force+": true")
		}
	}
}

// imageEntry parses [OLD=]NAME[:TAG][@DIGEST], as "kustomize edit set image" does. A part written as * keeps its value
// from the kustomization.
func (a *application) imageEntry(k, written placed.Value) placed.Value {
	old, image, renames := strings.Cut(a.expand(written.Text()), "=")
	if !renames {
		image = old
	}
	image, digest, _ := strings.Cut(image, "@")
	entry := map[string]any{"digest": digest}
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		image, entry["newTag"] = image[:colon], image[colon+1:]
	} else if !renames && digest == "" {
		a.target.Fail(rule.InvalidBuild, written, "this image has no tag, no digest and no new name",
			"write NAME:TAG, NAME@DIGEST or NAME=NEWNAME")
	}
	entry["name"] = image
	if renames {
		entry["name"], entry["newName"] = old, image
	}
	for _, existing := range k.Items("images") {
		for field, value := range entry {
			if value == "*" && existing.Text("name") == entry["name"] {
				entry[field] = existing.Text(field)
			}
		}
	}
	maps.DeleteFunc(entry, func(_ string, value any) bool { return value == "" || value == "*" })
	return written.StandsFor(entry)
}
