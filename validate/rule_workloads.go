package validate

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	imagename "github.com/distribution/reference"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

var usualTemplate = fieldpath.New("spec", "template")

// podTemplates holds the path of the pod template for each kind that runs pods.
var podTemplates = map[groupKind]Path{
	{"", "Pod"}:                   {},
	{"", "ReplicationController"}: usualTemplate,
	{"apps", "Deployment"}:        usualTemplate,
	{"apps", "StatefulSet"}:       usualTemplate,
	{"apps", "DaemonSet"}:         usualTemplate,
	{"apps", "ReplicaSet"}:        usualTemplate,
	{"batch", "Job"}:              usualTemplate,
	{"batch", "CronJob"}:          fieldpath.New("spec", "jobTemplate", "spec", "template"),
}

// pods summarises the pods that a workload runs.
type pods struct {
	account string
	// idle is set if the workload has no replicas, or is suspended.
	idle bool
	// probed is set if one of the pod's containers has a readiness probe.
	probed      bool
	portNumbers []int64
	// claimTemplates are the names of a StatefulSet's volumeClaimTemplates.
	claimTemplates []string
}

func (r *resource) pods() *pods {
	if r.pod == nil {
		return nil
	}
	spec, ownSpec := fieldpath.As[any](r.get(r.pod), "spec"), fieldpath.As[map[string]any](r.object, "spec")
	account := fieldpath.As[string](spec, "serviceAccountName")
	p := &pods{
		account: cmp.Or(account, fieldpath.As[string](spec, "serviceAccount"), "default"),
		idle:    ownSpec["replicas"] == int64(0) || ownSpec["suspend"] == true,
	}
	for _, container := range fieldpath.As[[]any](spec, "containers") {
		p.probed = p.probed || fieldpath.As[any](container, "readinessProbe") != nil
		for _, port := range fieldpath.As[[]any](container, "ports") {
			p.portNumbers = append(p.portNumbers, fieldpath.As[int64](port, "containerPort"))
		}
	}
	for _, template := range fieldpath.As[[]any](ownSpec, "volumeClaimTemplates") {
		p.claimTemplates = append(p.claimTemplates, fieldpath.As[string](template, "metadata", "name"))
	}
	return p
}

// runsOnce reports whether the object is a Job or a Pod, the two kinds of hook that Helm waits for.
func (t title) runsOnce() bool { return t.is("batch", "Job") || t.is("", "Pod") }

// containers yields each container and init container.
func (r *resource) containers() iter.Seq2[Path, any] { return r.inContainers("") }

// inContainers yields the values that match a pattern in each container and init container.
func (r *resource) inContainers(pattern string) iter.Seq2[Path, any] {
	if r.pod == nil {
		return r.each(nil)
	}
	return r.each(r.pod, "spec.initContainers[]"+pattern, "spec.containers[]"+pattern)
}

// imageReference reports an image name that the API server accepts, but that no container runtime can pull.
func imageReference(r *resource) []Problem {
	var problems []Problem
	for path, value := range r.inContainers("image") {
		image := fieldpath.As[string](value)
		// refusedPod reports surrounding spaces, and floatNotation reports a tag in exponent form.
		if image == "" || strings.TrimSpace(image) != image || goFloat.MatchString(image) {
			continue
		}
		if _, err := imagename.ParseNormalizedNamed(image); err != nil {
			reason := "it must be name, name:tag or name@digest, with the name in lower case"
			problems = append(problems, r.warn(rule.ImageReference, path, "invalid image "+r.show(path), reason))
		}
	}
	return problems
}

const claimSize = "spec.resources.requests.storage"

var containerSizes = []string{
	"requests.memory", "limits.memory", "requests.ephemeral-storage", "limits.ephemeral-storage",
}

// milliMemory reports an amount of memory or storage with the suffix m, which means thousandths of a byte.
func milliMemory(r *resource) []Problem {
	var problems []Problem
	check := func(path Path, value any) {
		// Long numbers are intended: the server itself writes 1.1Gi as 1181116006400m.
		number, inMilli := strings.CutSuffix(fieldpath.As[string](value), "m")
		if inMilli && len(number) <= len("999999") {
			p := r.warn(rule.MilliMemory, path, shortPath(path)+" is "+r.show(path), "m means thousandths of a byte")
			problems = append(problems, p.suggest(number+"Mi", false))
		}
	}
	for _, pattern := range containerSizes {
		for path, value := range r.inContainers("resources." + pattern) {
			check(path, value)
		}
	}
	if r.is("", "PersistentVolumeClaim") || r.is("apps", "StatefulSet") {
		for path, value := range r.each(nil, claimSize, "spec.volumeClaimTemplates[]."+claimSize) {
			check(path, value)
		}
	}
	return problems
}

// longestStatefulSetName leaves room in the controller-revision-hash label, which is limited to 63
// characters, for the dash and hash that the controller appends to the name.
const longestStatefulSetName = 52

// statefulSetName reports a StatefulSet that the API server accepts, but whose name is too long to create pods with.
func statefulSetName(r *resource) []Problem {
	if !r.is("apps", "StatefulSet") || len(r.name) <= longestStatefulSetName {
		return nil
	}
	reason := fmt.Sprintf("a name longer than %d makes the pods' revision label too long, so no pod is created",
		longestStatefulSetName)
	p := r.warn(rule.StatefulSetName, namePath, fmt.Sprintf("name of %d characters", len(r.name)), reason)
	return []Problem{p.stoppingPods(true)}
}

var (
	versionLabels = []string{"helm.sh/chart", "app.kubernetes.io/version", "chart"}
	hasVersion    = regexp.MustCompile(`\d+\.\d+`)
)

// versionInSelector reports a version number in labels that are immutable. Such a label makes an upgrade to the next
// version of the chart fail.
func versionInSelector(r *resource) []Problem {
	if r.id.Group != "apps" || r.pod == nil || r.hooks != nil {
		return nil
	}
	appVersion := fieldpath.As[string](r.object, "metadata", "labels", "app.kubernetes.io/version")
	versions := append([]string{appVersion}, r.ChartVersions...)
	var problems []Problem
	for path, labels := range r.each(nil, "spec.selector.matchLabels", "spec.volumeClaimTemplates[].metadata.labels") {
		for step, value := range fieldpath.Children(labels) {
			text := fieldpath.As[string](value)
			isVersion := func(version string) bool {
				return hasVersion.MatchString(version) && strings.HasSuffix(text, version)
			}
			// A workload that has the version in its name is replaced, not upgraded.
			renamed := strings.Contains(strings.ReplaceAll(r.name, "-", "."), hasVersion.FindString(text))
			isVersionLabel := slices.Contains(versionLabels, step.Key) && hasVersion.MatchString(text)
			if (isVersionLabel || slices.ContainsFunc(versions, isVersion)) && !renamed {
				p := r.fieldProblem(rule.VersionInSelector, path.Child(step.Key), "version in", shortPath(path),
					"the field is immutable, so an upgrade to any other version will fail").asWarning()
				problems = append(problems, p.withHint("remove the label "+step.Key+" from this field"))
				break
			}
		}
	}
	return problems
}
