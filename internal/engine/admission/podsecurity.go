package admission

import (
	"cmp"
	"encoding/json"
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
		typed := cluster.Decode[corev1.Pod](pod)
		return evaluator().EvaluatePod(level, &typed.ObjectMeta, &typed.Spec)
	}
}

// checkPodSecurity checks a pod against the level of --pod-security, and then against its namespace's labels.
func (r *review) checkPodSecurity(pod subject) {
	// report adds the violations of a level that an earlier level has not reported. It returns true
	// if the pod meets the level.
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
			o.IsTolerated = namespace.Labels[api.EnforceLevelLabel] != ""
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

// Pod Security's checks return a message, but no field path. The code below finds the fields by experiment: it
// copies each part of the pod into a minimal pod that passes every check, and runs the checks again.

// A violation is a field of a Pod that a Pod Security Standard forbids, or requires and does not find.
type violation struct {
	path fieldpath.Path
	text string
	// about becomes Details.About. It is usually the same as text. For missing settings it is the container's name,
	// because text changes when only some of the settings are added.
	about  string
	remedy *Remedy
}

// A secureSetting is a field of a container's securityContext that a standard may require, with its value.
type secureSetting struct {
	path  fieldpath.Path
	value any
}

var secureSettings = []secureSetting{
	{fieldpath.New("allowPrivilegeEscalation"), false},
	{fieldpath.New("capabilities", "drop"), []any{"ALL"}},
	{fieldpath.New("runAsNonRoot"), true},
	{fieldpath.New("seccompProfile", "type"), "RuntimeDefault"},
}

// violations returns the pod's violations of a standard. There is at least one if the pod fails any check.
func (r *review) violations(pod subject, test standard) (found []violation) {
	results := test(pod.object)
	verdict := standards.AggregateCheckResults(results)
	if verdict.Allowed {
		return nil
	}
	for check, result := range results {
		if result.Allowed {
			continue
		}
		s := search{pod.object, func(pod map[string]any) standards.CheckResult { return test(pod)[check] }}
		for _, v := range s.violationsUnder(nil, "") {
			// Skip fields that defaulting set. They follow from another field, as hostPort does from hostNetwork.
			isSame := func(other violation) bool { return slices.Equal(other.path, v.path) }
			if r.isWritten(pod, v.path) && !slices.ContainsFunc(found, isSame) {
				found = append(found, v)
			}
		}
	}
	for _, container := range containersOf(pod.object) {
		found = append(found, missingSettings(pod.object, container, test)...)
	}
	if len(found) == 0 {
		return []violation{{path: fieldpath.New("spec"), text: verdict.ForbiddenDetail()}}
	}
	return found
}

// A search looks for the fields of a pod that fail one check.
type search struct {
	pod   map[string]any
	check func(pod map[string]any) standards.CheckResult
}

// violationsUnder returns the smallest parts of the field at path that fail the check on their own. text is either
// empty or the message for the enclosing list item. That message includes the item's name, so it is preferred to the
// message for a part of the item.
func (s search) violationsUnder(path fieldpath.Path, text string) (found []violation) {
	value, _ := path.Get(s.pod)
	var message string
	if !isSkeleton(path) {
		result := s.check(s.isolate(path, value))
		if result.Allowed {
			return nil
		}
		message = cmp.Or(text, fmt.Sprintf("%s (%s)", result.ForbiddenReason, result.ForbiddenDetail))
		if empty := emptied(value); empty == nil || !s.check(s.isolate(path, empty)).Allowed {
			return []violation{{path: path, text: message, about: message}}
		} else if path[len(path)-1].InList {
			text = message
		}
	}
	for step := range fieldpath.Children(value) {
		found = append(found, s.violationsUnder(path.Join(fieldpath.Path{step}), text)...)
	}
	if len(found) == 0 && message != "" {
		return []violation{{path: path, text: message, about: message}}
	}
	return found
}

// containerDepth is the length of a path such as spec.containers[0].
const containerDepth = 3

func inContainers(path fieldpath.Path) bool {
	return len(path) > 1 && path[0].Key == "spec" && slices.Contains(containerLists, path[1].Key)
}

// isSkeleton reports whether a path is part of the structure that every pod has, down to its containers.
func isSkeleton(path fieldpath.Path) bool {
	return len(path) < 2 || inContainers(path) && len(path) <= containerDepth
}

// emptied returns an empty value of the same type as a map or list, and nil for a scalar.
func emptied(value any) any {
	switch value.(type) {
	case map[string]any:
		return map[string]any{}
	case []any:
		return []any{}
	}
	return nil
}

// isolate returns a one-container pod that has the given value at path, and otherwise passes every check.
func (s search) isolate(path fieldpath.Path, value any) map[string]any {
	var context any
	for _, p := range secureSettings {
		context = p.path.With(context, p.value)
	}
	container := map[string]any{"securityContext": context}
	path = slices.Clone(path)
	if inContainers(path) {
		container["name"], _ = path[:containerDepth].Child("name").Get(s.pod)
		path[1].Key = "containers"
	}
	for i := range path {
		path[i].Index = 0
	}
	pod := map[string]any{"spec": map[string]any{"containers": []any{container}}}
	harmless, _ := path.Get(pod)
	return path.With(pod, fieldpath.Merge(harmless, value)).(map[string]any)
}

// missingSettings returns a single violation for all the settings that a container lacks, because one edit adds them.
func missingSettings(pod map[string]any, container fieldpath.Path, test standard) []violation {
	fields, _ := container.Get(pod)
	containers := fieldpath.New("spec", "containers")
	withoutInit := fieldpath.New("spec", "initContainers").Without(pod)
	only := containers.With(withoutInit, []any{fields}).(map[string]any)
	context := containers.Item(0).Child("securityContext")
	before := test(only)
	remedy := &Remedy{Path: container.Child("securityContext")}
	var settings []string
	v := violation{remedy: remedy, about: fieldpath.As[string](fields, "name")}
	for _, p := range secureSettings {
		written, _ := context.Join(p.path).Get(only)
		if written != nil || slices.Equal(before, test(context.Join(p.path).With(only, p.value).(map[string]any))) {
			continue
		}
		value, _ := json.Marshal(p.value)
		settings = append(settings, fmt.Sprintf("%s=%s", p.path, value))
		remedy.Fields = p.path.With(remedy.Fields, p.value).(map[string]any)
		v.path = remedy.Path.Join(p.path)
	}
	if len(settings) == 0 {
		return nil
	} else if len(settings) > 1 {
		v.path = remedy.Path
	}
	v.text = fmt.Sprintf("the securityContext of container %q must set %s", v.about, strings.Join(settings, ", "))
	return []violation{v}
}
