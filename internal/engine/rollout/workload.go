package rollout

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	deploymentutil "k8s.io/kubectl/pkg/util/deployment"
	"k8s.io/utils/ptr"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/operation"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// The kinds of workload that need special treatment.
const (
	daemonSet   = "DaemonSet"
	deployment  = "Deployment"
	statefulSet = "StatefulSet"
	job         = "Job"
	cronJob     = "CronJob"
)

// workloadKinds holds the kinds that make pods, in the order in which Helm sends them.
var workloadKinds = []string{
	daemonSet, podAPI.Kind, "ReplicationController", "ReplicaSet", deployment, statefulSet, job, cronJob,
}

// maxReplicas limits how many pods of one workload are simulated. If that many do not fit, a larger
// number does not fit either.
const maxReplicas = 200

// A workload is an object that makes pods.
type workload struct {
	// document is nil if the upgrade deletes the workload.
	document              *renderer.Document
	kind, namespace, name string
	phase                 operation.Phase
	spec                  workloadSpec
	// templatePath is where the pod template is in the document. It is empty for a Pod.
	templatePath fieldpath.Path
	template     *template
	// replicas is the number of pods to simulate. It is 1 for a DaemonSet, meaning one on each node, and for a Pod, Job
	// or CronJob. It is 0 for a suspended workload.
	replicas int
	strategy strategy
	// previous is nil if the workload is new.
	previous *revision
	// changes is set if the workload is new, or its pod template differs from the previous one.
	changes bool

	// refused is set if admission refuses the pods. stuck is set once a warning says that the pods cannot start.
	refused, stuck bool
	// answer caches the cluster's answer to a dry run of a pod.
	answer *cluster.Answer
}

// A revision is a workload as it is before the operation.
type revision struct {
	template *template
	// replicas is how many pods the workload wants, created how many exist, and ready how many of those run.
	replicas, created, ready int
	// isLive is set if the numbers were read from the live cluster, and not assumed from the installed manifest.
	isLive bool
}

// A strategy says how a controller replaces old pods.
type strategy struct {
	method method
	// surge and unavailable are the limits of a rolling update, in pods.
	surge, unavailable int
	// kept is how many old pods the method oneByOne does not replace, because of a partition or of OnDelete.
	kept int
	// ordered is set if a pod is only added while all the others run.
	ordered bool
}

type method int

const (
	recreate method = iota
	rolling
	// oneByOne deletes a pod before it creates the replacement, as a StatefulSet does.
	oneByOne
)

// workloadSpec holds the fields of all kinds of workload that decide how many pods there are, and when.
type workloadSpec struct {
	Replicas             *int32                         `json:"replicas"`
	Parallelism          *int32                         `json:"parallelism"`
	Suspend              bool                           `json:"suspend"`
	Paused               bool                           `json:"paused"`
	Strategy             updateSpec                     `json:"strategy"`
	UpdateStrategy       updateSpec                     `json:"updateStrategy"`
	PodManagementPolicy  string                         `json:"podManagementPolicy"`
	VolumeClaimTemplates []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates"`
}

type updateSpec struct {
	Type          string `json:"type"`
	RollingUpdate struct {
		MaxSurge       *intstr.IntOrString `json:"maxSurge"`
		MaxUnavailable *intstr.IntOrString `json:"maxUnavailable"`
		Partition      int32               `json:"partition"`
	} `json:"rollingUpdate"`
}

// readRelease collects the documents that the operation sends and the server accepts, and the workloads among them.
func (r *rollout) readRelease(ctx context.Context) {
	invalid := sets.New[*renderer.Document]()
	for _, p := range r.Problems {
		if !p.Warning {
			invalid.Insert(p.Document)
		}
	}
	kept := sets.New[validate.Identity]()
	// A valid document has to be decoded again, so without a cluster or a quota, read only the documents that may
	// compete for a volume or a host port.
	readsAll := r.Client != nil || r.File != nil || r.Registries != nil || len(r.byAPI[cluster.QuotaAPI]) > 0
	for _, d := range r.Documents {
		kind := r.Resource(d).Kind
		mayCompete := kind == claimAPI.Kind || strings.Contains(d.Text, "claimName") ||
			kind == daemonSet && r.daemonsMayCompete()
		if d.Broken() || !readsAll && !mayCompete {
			continue
		}
		kept.Insert(r.Checker.Validator.Identify(d.Object()))
		phase := r.Plan.PhaseOf(d)
		if invalid.Has(d) || r.Checker.Skips(d) || phase == operation.Never {
			continue
		}
		r.sent = append(r.sent, d)
		if phase == operation.Manifest {
			r.manifests = append(r.manifests, d)
		}
		if w := r.newWorkload(ctx, d, phase); w != nil {
			r.workloads = append(r.workloads, w)
		}
	}
	slices.SortStableFunc(r.workloads, func(a, b *workload) int {
		return slices.Index(workloadKinds, a.kind) - slices.Index(workloadKinds, b.kind)
	})
	// Find the workloads that the upgrade deletes, because that frees their resources. Without a live cluster, those
	// resources were never counted as used.
	for _, d := range r.Plan.Installed {
		head := d.Head()
		if r.Client == nil || !isLongRunning(head.Kind) || kept.Has(r.Checker.Validator.Identify(d.Object())) {
			continue
		}
		w := &workload{kind: head.Kind, namespace: r.namespaceOf(d.Object()), name: head.Name}
		which := cluster.Reference{API: cluster.APIOf(d.Object()), Namespace: w.namespace, Name: w.name}
		if live, _ := r.getLive(ctx, which); live != nil {
			w.previous = r.newRevision(ctx, w, live, true)
			r.removed = append(r.removed, w)
		}
	}
}

// daemonsMayCompete reports whether a node may get two pods of the release's DaemonSets, old or new.
func (r *rollout) daemonsMayCompete() bool {
	daemons := len(r.byAPI[daemonSetAPI])
	return daemons > 1 || daemons == 1 && r.Plan.Upgrade
}

// isLongRunning reports whether a kind keeps a set of pods running across upgrades.
func isLongRunning(kind string) bool {
	return slices.Contains(workloadKinds, kind) && kind != job && kind != cronJob && kind != podAPI.Kind
}

// newWorkload returns the workload in a document. It returns nil for another kind, and for a workload that will not
// act: one that is paused, or a Job or a Pod that exists already.
func (r *rollout) newWorkload(ctx context.Context, d *renderer.Document, phase operation.Phase) *workload {
	id, object := r.Resource(d), d.Object()
	if !slices.Contains(workloadKinds, id.Kind) {
		return nil
	}
	w := &workload{document: d, kind: id.Kind, namespace: r.namespaceOf(object), name: id.Name, phase: phase}
	spec := decode[workloadSpec](fieldpath.As[map[string]any](object, "spec"))
	if spec == nil || spec.Paused {
		return nil
	}
	w.spec = *spec
	if w.template, w.templatePath = r.newTemplate(ctx, w, object, "new"); w.template == nil {
		return nil
	}
	w.replicas = int(ptr.Deref(spec.Replicas, 1))
	if spec.Suspend || ptr.Deref(spec.Parallelism, 1) == 0 {
		w.replicas = 0
	}
	w.changes = true
	if previous, isLive := r.previousOf(ctx, d); previous != nil && phase == operation.Manifest {
		if w.kind == job || w.kind == podAPI.Kind {
			return nil
		}
		r.addPrevious(ctx, w, previous, isLive)
	}
	w.strategy = w.resolveStrategy()
	return w
}

// addPrevious compares a workload with the object that it replaces.
func (r *rollout) addPrevious(ctx context.Context, w *workload, previous map[string]any, isLive bool) {
	if w.previous = r.newRevision(ctx, w, previous, isLive); w.previous == nil {
		return
	}
	object := w.document.Object()
	installed := r.Checker.Sending.Installed[r.Checker.Validator.Identify(object)]
	if w.spec.Replicas == nil && w.replicas > 0 && fieldpath.As[any](installed, "spec", "replicas") == nil {
		w.replicas = w.previous.replicas // keep the count that an autoscaler may have set
	}
	if installed != nil {
		w.changes = !reflect.DeepEqual(w.templatePath.At(installed), w.templatePath.At(object))
	} else {
		// The live object has the server's defaults, and may have annotations from kubectl.
		now, _ := r.Checker.Validator.Pod(object)
		before, _ := r.Checker.Validator.Pod(previous)
		w.changes = !equality.Semantic.DeepEqual(now.Spec, before.Spec) ||
			!equality.Semantic.DeepDerivative(now.ObjectMeta, before.ObjectMeta)
	}
}

// newRevision describes a workload as it is installed. Unless the object is live, all its pods are assumed to run.
func (r *rollout) newRevision(ctx context.Context, w *workload, object map[string]any, isLive bool) *revision {
	t, _ := r.newTemplate(ctx, w, object, "old")
	if t == nil {
		return nil
	}
	replicas := 1
	if spec := decode[workloadSpec](fieldpath.As[map[string]any](object, "spec")); spec != nil {
		replicas = int(ptr.Deref(spec.Replicas, 1))
	}
	previous := &revision{template: t, replicas: replicas, created: replicas, ready: replicas, isLive: isLive}
	status := func(field string) int { return int(fieldpath.As[int64](object, "status", field)) }
	if isLive && w.kind == daemonSet {
		previous.created = status("currentNumberScheduled")
	} else if isLive {
		previous.created = status("replicas")
		previous.ready = status("readyReplicas")
	}
	return previous
}

// resolveStrategy returns the workload's strategy, with the API's defaults and with percentages turned into pods.
func (w *workload) resolveStrategy() strategy {
	update := w.spec.UpdateStrategy
	switch {
	case w.kind == deployment && w.spec.Strategy.Type == string(appsv1.RecreateDeploymentStrategyType):
		return strategy{method: recreate}
	case w.kind == deployment:
		limits, quarter := w.spec.Strategy.RollingUpdate, ptr.To(intstr.FromString("25%"))
		surge, unavailable, _ := deploymentutil.ResolveFenceposts( // validation reports a bad percentage
			cmp.Or(limits.MaxSurge, quarter), cmp.Or(limits.MaxUnavailable, quarter), int32(w.replicas))
		return strategy{method: rolling, surge: int(surge), unavailable: min(int(unavailable), w.replicas)}
	case w.kind != daemonSet && w.kind != statefulSet, update.Type == string(appsv1.OnDeleteDaemonSetStrategyType):
		return strategy{method: oneByOne, kept: w.replicas}
	case w.kind == statefulSet:
		ordered := w.spec.PodManagementPolicy != string(appsv1.ParallelPodManagement)
		return strategy{method: oneByOne, kept: int(update.RollingUpdate.Partition), ordered: ordered}
	}
	if surge, _ := intstr.GetScaledValueFromIntOrPercent(update.RollingUpdate.MaxSurge, 1, true); surge > 0 {
		return strategy{method: rolling, surge: 1}
	}
	return strategy{method: recreate}
}

// startsPods reports whether the workload will need any pod that does not run yet.
func (w *workload) startsPods() bool {
	return w.replicas > 0 && (w.changes || w.replicas > w.previous.ready)
}

// completes reports whether the workload's pods end, and so free their resources.
func (w *workload) completes() bool {
	return w.template.pod.Spec.RestartPolicy != corev1.RestartPolicyAlways
}

// templates returns the new and the previous template, where the workload has them.
func (w *workload) templates() (templates []*template) {
	if w.template != nil {
		templates = append(templates, w.template)
	}
	if w.previous != nil {
		templates = append(templates, w.previous.template)
	}
	return templates
}

// owns reports whether a live pod belongs to the workload.
func (w *workload) owns(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || pod.Namespace != w.namespace {
		return false
	} else if w.kind == deployment {
		return owner.Name == w.name+"-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	}
	return owner.Kind == w.kind && owner.Name == w.name
}

func (w *workload) String() string { return strings.TrimSpace(w.kind + " " + w.name) }

// has reports whether the workload's document sets a field.
func (w *workload) has(path fieldpath.Path) bool { return path.At(w.document.Object()) != nil }

// podPath returns the path in the document of a field of the pod's spec.
func (w *workload) podPath(keys ...string) fieldpath.Path {
	return w.templatePath.Child("spec").Child(keys...)
}

// firstWritten returns the first of the paths that the document sets. Failing that, it returns the pod's spec.
func (w *workload) firstWritten(paths ...fieldpath.Path) fieldpath.Path {
	if i := slices.IndexFunc(paths, func(path fieldpath.Path) bool { return path != nil && w.has(path) }); i >= 0 {
		return paths[i]
	}
	return w.podPath()
}

func (r *rollout) workloadOf(d *renderer.Document) *workload {
	if i := slices.IndexFunc(r.workloads, func(w *workload) bool { return w.document == d }); i >= 0 {
		return r.workloads[i]
	}
	return nil
}

// withRevision returns a copy of a pod's labels, with the label by which its controller tells revisions apart.
func withRevision(labels map[string]string, w *workload, revision string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, labels)
	switch w.kind {
	case deployment:
		all[appsv1.DefaultDeploymentUniqueLabelKey] = revision
	case statefulSet, daemonSet:
		all[appsv1.ControllerRevisionHashLabelKey] = revision
	}
	return all
}
