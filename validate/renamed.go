package validate

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
)

// renamed lists, by kind, internal paths that differ by more than looseness.
var renamed = map[string]*strings.Replacer{
	"CustomResourceDefinition": strings.NewReplacer(
		"spec.validation", "spec.versions[0].schema",
		"spec.subresources", "spec.versions[0].subresources",
		"spec.additionalPrinterColumns", "spec.versions[0].additionalPrinterColumns",
		"spec.selectableFields", "spec.versions[0].selectableFields",
		"spec.versions", "spec.versions",
		"spec.version", "spec.versions[0].name",
		"status.storedVersions", "spec.versions",
		"spec.conversion.webhookClientConfig", "spec.conversion.webhook.clientConfig",
		"spec.conversion.conversionReviewVersions", "spec.conversion.webhook.conversionReviewVersions"),
	"Node": strings.NewReplacer("metadata.taints", "spec.taints"),
}

var volumeIndex = regexp.MustCompile(`^spec\.template\.spec\.volumes\[(\d+)\]`)

// rename undoes what the server did to an object before it validated it.
func (s manifest) rename(name string) string {
	claims := fieldpath.As[[]any](s.object, "spec", "volumeClaimTemplates")
	switch volume := volumeIndex.FindStringSubmatch(name); {
	case renamed[s.api.Kind] != nil:
		return renamed[s.api.Kind].Replace(name)
	case s.api.Version == "events.k8s.io/v1":
		return strings.Replace(name, "involvedObject", "regarding", 1)
	case name == "spec.clusterIPs[0]" && fieldpath.As[any](s.object, "spec", "clusterIPs") == nil:
		return "spec.clusterIP"
	case volume != nil && len(claims) > 0:
		// The claims of a StatefulSet come first, and replace the volumes of the same name.
		var names []string
		for _, claim := range claims {
			names = append(names, fieldpath.As[string](claim, "metadata", "name"))
		}
		place, _ := strconv.Atoi(volume[1])
		place -= len(claims)
		for i, written := range fieldpath.As[[]any](s.object, "spec", "template", "spec", "volumes") {
			if !slices.Contains(names, fieldpath.As[string](written, "name")) {
				if place--; place == -1 {
					return fmt.Sprintf("spec.template.spec.volumes[%d]%s", i, name[len(volume[0]):])
				}
			}
		}
		return "spec.volumeClaimTemplates.metadata.name"
	}
	return name
}
