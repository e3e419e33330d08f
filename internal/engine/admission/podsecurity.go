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

// A Level is one of the Pod Security Standards, in some version. The zero value asks for nothing.
type Level struct{ standard api.LevelVersion }

// ParseLevel takes LEVEL, LEVEL:VERSION or nothing.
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
		return Level{}, fmt.Errorf("%q is not privileged, baseline or restricted, alone or with a version as in restricted:v1.34", text)
	}
	return Level{api.LevelVersion{Level: level, Version: version}}, nil
}

func setsPodSecurity(namespace map[string]any) bool {
	labels := cluster.LabelsOf(namespace)
	return labels.Has(api.EnforceLevelLabel) || labels.Has(api.WarnLevelLabel)
}

var evaluator = sync.OnceValue(func() standards.Evaluator {
	checks, _ := standards.NewEvaluator(standards.DefaultChecks(), nil) // which fails only for other checks
	return checks
})

// A standard gives the results of its checks for a Pod, always in the same order.
type standard func(pod map[string]any) []standards.CheckResult

// standardOf goes by the cluster's version for the latest, and for one that the cluster does not know yet.
func (r *review) standardOf(level api.LevelVersion, basis Basis) standard {
	if own, err := api.ParseVersion("v" + r.KubeVersion.String()); err == nil && (level.Latest() || basis != Demand && own.Older(level.Version)) {
		level.Version = own
	}
	return func(pod map[string]any) []standards.CheckResult {
		typed := decode[corev1.Pod](pod)
		return evaluator().EvaluatePod(level, &typed.ObjectMeta, &typed.Spec)
	}
}

// checkPodSecurity applies the user's demand, and then the labels of the namespace.
func (r *review) checkPodSecurity(pod subject) {
	// report leaves out what a level before it has found, and says whether the pod meets this one.
	report := func(level api.LevelVersion, basis Basis, verb string, add func(Objection)) bool {
		if level.Level == "" || level.Level == api.LevelPrivileged {
			return true
		}
		earlier, violations := slices.Clone(r.objections), r.violations(pod, r.standardOf(level, basis))
		for _, v := range violations {
			if !slices.ContainsFunc(earlier, func(o Objection) bool { return slices.Equal(o.Path, pod.template.Join(v.path)) }) {
				add(v.objection(pod, fmt.Sprintf("PodSecurity %q %s %s", level, verb, r.titleOf(pod))))
			}
		}
		return len(violations) == 0
	}
	report(r.PodSecurity.standard, Demand, "does not allow", func(o Objection) {
		o.Path, o.Basis = pod.template.Join(o.Path), Demand
		r.objections = append(r.objections, o)
	})
	if !pod.isMadeLater() && !r.creates() && slices.Equal(imagesOf(r.earlier()), imagesOf(pod.object)) {
		return // the server looks at a running Pod again only for a new image
	}
	namespace, _ := r.namespace()
	privileged := api.LevelVersion{Level: api.LevelPrivileged, Version: api.LatestVersion()}
	// A label that cannot be read stands for restricted, as it does in the server.
	levels, _ := api.PolicyToEvaluate(namespace.Labels, api.Policy{Enforce: privileged, Audit: privileged, Warn: privileged})
	where := "of the namespace " + namespace.Name
	if report(levels.Enforce, Request, where+" refuses", func(o Objection) { r.refuse(pod, o) }) && levels.Warn != levels.Enforce {
		report(levels.Warn, Request, where+" warns of", func(o Objection) {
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

func (v violation) objection(pod subject, lead string) Objection {
	o := Objection{validate.Problem{Rule: rule.PodSecurity, Path: v.path, Message: lead + ": " + v.words}, Grounds{Echo: []string{"PodSecurity"}, About: v.about}}
	if v.remedy != nil {
		o.Remedy = &Remedy{pod.template.Join(v.remedy.Path), v.remedy.Fields}
	}
	return o
}
