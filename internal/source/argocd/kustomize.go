package argocd

import (
	"maps"
	"strconv"
	"strings"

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
		Edit: func(k placed.Value) placed.Value {
			for _, field := range []string{"namePrefix", "nameSuffix", "namespace"} {
				k = kustomize.Set(k, field, options.Get(field))
			}
			for _, image := range options.Items("images") {
				k = kustomize.Replace(k, "images", image.StandsFor(imageEntry(a.expand(image.Text()))))
			}
			for _, replica := range options.Items("replicas") {
				if count, err := strconv.ParseInt(replica.Text("count"), 10, 64); err == nil {
					replica = replica.With("count", replica.Get("count").Becomes(count))
				}
				k = kustomize.Replace(k, "replicas", replica)
			}
			k = a.withMetadata(k, options)
			k = kustomize.Append(k, "patches", options.Items("patches")...)
			return kustomize.AppendComponents(k, options, a.Repository, a.target.Folder)
		},
	})
}

func (a *application) withMetadata(k, options placed.Value) placed.Value {
	if labels := options.Get("commonLabels").MapTexts(a.expand); labels.Keys() != nil {
		entry := labels.StandsFor(map[string]any{
			"includeSelectors": !options.Is("labelWithoutSelector"),
			"includeTemplates": options.Is("labelIncludeTemplates"),
		})
		k = kustomize.Append(k, "labels", entry.With("pairs", labels))
	}
	annotations := options.Get("commonAnnotations")
	if options.Is("commonAnnotationsEnvsubst") {
		annotations = annotations.MapTexts(a.expand)
	}
	return kustomize.Set(k, "commonAnnotations", k.Get("commonAnnotations").Merge(annotations))
}

// imageEntry parses [OLD=]NAME[:TAG][@DIGEST], as "kustomize edit set image" does.
func imageEntry(text string) map[string]any {
	old, image, renames := strings.Cut(text, "=")
	if !renames {
		image = old
	}
	image, digest, _ := strings.Cut(image, "@")
	entry := map[string]any{"digest": digest}
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		image, entry["newTag"] = image[:colon], image[colon+1:]
	}
	entry["name"] = image
	if renames {
		entry["name"], entry["newName"] = old, image
	}
	maps.DeleteFunc(entry, func(_ string, value any) bool { return value == "" || value == "*" })
	return entry
}
