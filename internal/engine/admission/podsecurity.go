package admission

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/pod-security-admission/api"
	standards "k8s.io/pod-security-admission/policy"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/validate"
)

// A Level is a Pod Security Standard and its version. The zero value requires nothing.
type Level struct{ standard api.LevelVersion }

// ParseLevel parses LEVEL or LEVEL:VERSION. An empty text gives the zero Level.
func ParseLevel(text string) (Level, error) {
	if text == "" {
		return Level{}, nil
	}
	name, written, pinned := strings.Cut(text, ":")
	level, err := api.ParseLevel(name)
	version := api.LatestVersion()
	if err == nil && pinned && written != "latest" {
		version, err = api.ParseVersion("v" + strings.TrimPrefix(written, "v"))
	}
	if err != nil {
		return Level{}, fmt.Errorf(
			"%q is not privileged, baseline or restricted, alone or with a version as in restricted:v1.34", text)
	}
	return Level{api.LevelVersion{Level: level, Version: version}}, nil
}

func setsPodSecurity(namespace map[string]any) bool {
	labels := cluster.LabelsOf(namespace)
	return labels.Has(api.EnforceLevelLabel) || labels.Has(api.WarnLevelLabel)
}

var evaluator = sync.OnceValue(func() standards.Evaluator {
	checks, _ := standards.NewEvaluator(standards.DefaultChecks(), nil) // cannot fail for the default checks
	return checks
})

// A standard runs the checks of a Pod Security Standard on a Pod. The results are always in the same order.
type standard func(pod map[string]any) []standards.CheckResult

// standardOf returns the checks for a level. It uses the cluster's version in place of "latest", and
// in place of a version in a namespace label that is newer than the cluster.
func (r *review) standardOf(level api.LevelVersion, basis Stage) standard {
	clusterVersion, err := api.ParseVersion("v" + r.KubeVersion.String())
	if err == nil && (level.Latest() || basis != UserRequested && clusterVersion.Older(level.Version)) {
		level.Version = clusterVersion
	}
	return func(pod map[string]any) []standards.CheckResult {
		typed := decode[corev1.Pod](pod)
		return evaluator().EvaluatePod(level, &typed.ObjectMeta, &typed.Spec)
	}
}

// checkPodSecurity checks a pod against the level of --pod-security, and then against its namespace's labels.
func (r *review) checkPodSecurity(pod subject) {
	// report adds the violations of a level that an earlier level has not reported. It returns true if
	// there are none at all.
	report := func(level api.LevelVersion, basis Stage, verb string, add func(Objection)) bool {
		if level.Level == "" || level.Level == api.LevelPrivileged {
			return true
		}
		earlier := slices.Clone(r.objections)
		violations := r.violations(pod, r.standardOf(level, basis))
		for _, v := range violations {
			isSame := func(o Objection) bool { return slices.Equal(o.Path, pod.template.Join(v.path)) }
			if !slices.ContainsFunc(earlier, isSame) {
				add(v.objection(pod, fmt.Sprintf("PodSecurity %q %s %s", level, verb, r.titleOf(pod))))
			}
		}
		return len(violations) == 0
	}
	report(r.PodSecurity.standard, UserRequested, "does not allow", func(o Objection) {
		o.Path = pod.template.Join(o.Path)
		o.Stage = UserRequested
		r.objections = append(r.objections, o)
	})
	if !pod.isFromTemplate() && !r.creates() && slices.Equal(imagesOf(r.previous()), imagesOf(pod.object)) {
		return // the server checks an existing Pod again only if an image changes
	}
	namespace, _ := r.namespace()
	privileged := api.LevelVersion{Level: api.LevelPrivileged, Version: api.LatestVersion()}
	defaults := api.Policy{Enforce: privileged, Audit: privileged, Warn: privileged}
	levels, _ := api.PolicyToEvaluate(namespace.Labels, defaults) // as in the server, an invalid label means restricted
	where := "of the namespace " + namespace.Name
	admitted := report(levels.Enforce, Request, where+" refuses", func(o Objection) { r.refuse(pod, o) })
	if admitted && levels.Warn != levels.Enforce {
		report(levels.Warn, Request, where+" warns about", func(o Objection) {
			o.Warning = true
			r.refuse(pod, o)
		})
	}
}

func imagesOf(pod map[string]any) (images []string) {
	for _, path := range containersOf(pod) {
		container, _ := path.Get(pod)
		images = append(images, fieldpath.As[string](container, "image"))
	}
	return images
}

var containerLists = []string{"initContainers", "containers"}

func containersOf(pod map[string]any) (paths []fieldpath.Path) {
	for _, list := range containerLists {
		for i := range fieldpath.As[[]any](pod, "spec", list) {
			paths = append(paths, fieldpath.New("spec", list).Item(i))
		}
	}
	return paths
}

func (v violation) objection(pod subject, prefix string) Objection {
	o := Objection{
		validate.Problem{Rule: rule.PodSecurity, Path: v.path, Message: prefix + ": " + v.text},
		Details{ServerText: []string{"PodSecurity"}, About: v.about},
	}
	o.Evidence = []string{v.about}
	if v.remedy != nil {
		o.Remedy = &Remedy{pod.template.Join(v.remedy.Path), v.remedy.Fields}
	}
	return o
}
