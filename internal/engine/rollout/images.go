package rollout

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/images"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/rule"
)

// imagesAtOnce limits the concurrent requests to registries.
const imagesAtOnce = 8

// An imageUse is an image in one container.
type imageUse struct {
	*workload
	image string
	path  fieldpath.Path
	// architectures holds the CPU architectures of the nodes that the pod may run on, if they are known.
	architectures []string
}

// checkImages reports the images that are missing from their registry, or that have no build for the CPU architecture
// of a node that may run them.
func (r *rollout) checkImages(ctx context.Context) {
	uses := r.imageUses()
	errs := parallel.MapN(imagesAtOnce, uses, func(use imageUse) error {
		return r.Registries.Check(ctx, use.image, use.architectures)
	})
	for i, use := range uses {
		if lacking, is := errors.AsType[*images.ArchitectureError](errs[i]); is {
			message := fmt.Sprintf("the image %s has no build for %s, so %s will not start on such nodes",
				use.image, strings.Join(lacking.Missing, " or "), use.subject(0))
			hint := fmt.Sprintf("it is built for %s; select such nodes by the label %s",
				strings.Join(lacking.Available, ", "), corev1.LabelArchStable)
			r.report(use.document, rule.MissingImage, use.path, message, hint)
		} else if errors.Is(errs[i], images.ErrNotFound) {
			message := fmt.Sprintf("the registry has no image %s, so %s will be in ImagePullBackOff",
				use.image, use.subject(0))
			r.report(use.document, rule.MissingImage, use.path, message, "check its name and its tag, or push it first")
		} else if errs[i] != nil {
			r.note("some images were not checked: %v", errs[i])
		}
	}
}

func (r *rollout) installedImages() sets.Set[string] {
	installed := sets.New[string]()
	for _, d := range r.Plan.Installed {
		for path, value := range fieldpath.Walk(d.Object()) {
			if image, isText := value.(string); isText && path.Field() == "image" {
				installed.Insert(image)
			}
		}
	}
	return installed
}

// imageUses returns the containers whose images are to be checked.
func (r *rollout) imageUses() (uses []imageUse) {
	known := sets.New[string]()
	if r.OnlyNewImages {
		known = r.installedImages()
	}
	for _, w := range r.workloads {
		architectures := labelValues(w.template.eligible, corev1.LabelArchStable)
		if selected := w.template.pod.Spec.NodeSelector[corev1.LabelArchStable]; selected != "" {
			architectures = []string{selected}
		}
		for path, container := range w.containers() {
			isUnknown := strings.Contains(container.Image, r.Placeholder)
			if !known.Has(container.Image) && !isUnknown && container.ImagePullPolicy != corev1.PullNever {
				uses = append(uses, imageUse{w, container.Image, path.Child("image"), architectures})
			}
		}
	}
	return uses
}
