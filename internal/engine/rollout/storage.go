package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	volumehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/operation"
	"helm-validate/renderer"
)

// unattachedDrivers holds parts of the names of provisioners whose volumes either stay on one node or are network file
// systems. Such a volume is never moved between nodes, so it cannot cause a Multi-Attach error.
var unattachedDrivers = []string{
	"local", "host-path", "hostpath", "no-provisioner", "lvm", "zfs", "nfs", "efs", "cephfs", "smb", "file",
}

var classPath = fieldpath.New("spec", "storageClassName")

// A claim is a PersistentVolumeClaim that the release creates, directly or from a template in a workload.
type claim struct {
	*corev1.PersistentVolumeClaim
	document *renderer.Document
	// path is where the claim is in the document. It is empty unless the claim comes from a template.
	path fieldpath.Path
}

func (c claim) title() string {
	if len(c.path) > 0 {
		return "the claims of " + c.document.String()
	}
	return c.document.String()
}

// claims returns the PersistentVolumeClaims that a StatefulSet makes for one of its pods.
func (w *workload) claims(ordinal int) (claims []claim) {
	for i, made := range w.spec.VolumeClaimTemplates {
		made.Name = fmt.Sprintf("%s-%s-%d", made.Name, w.name, ordinal)
		made.Namespace = w.namespace
		claims = append(claims, claim{&made, w.document, fieldpath.New("spec", "volumeClaimTemplates").Item(i)})
	}
	return claims
}

// ephemeralClaims returns the claims that each new pod gets for its ephemeral volumes.
func (w *workload) ephemeralClaims() (claims []claim) {
	for i, volume := range w.template.pod.Spec.Volumes {
		if volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil && w.startsPods() {
			made := &corev1.PersistentVolumeClaim{Spec: volume.Ephemeral.VolumeClaimTemplate.Spec}
			path := w.podPath("volumes").Item(i).Child("ephemeral", "volumeClaimTemplate")
			claims = append(claims, claim{made, w.document, path})
		}
	}
	return claims
}

// hasClaim reports whether a StatefulSet's claim exists already, or is created by another document of the release.
func (r *rollout) hasClaim(ctx context.Context, w *workload, ordinal int, c claim) bool {
	return w.previous != nil && ordinal < w.previous.replicas ||
		r.find(ctx, cluster.Reference{API: claimAPI, Namespace: c.Namespace, Name: c.Name}) != nil
}

// storageClasses returns the StorageClasses of the release and of the cluster. areAll is set if the list
// is known to be complete.
func (r *rollout) storageClasses(ctx context.Context) (classes []map[string]any, areAll bool) {
	classes, isLive := r.list(ctx, cluster.StorageClassAPI, "")
	isInFile := r.File != nil && r.File.Covers(cluster.StorageClassAPI)
	return slices.Concat(classes, r.inRelease(cluster.StorageClassAPI, "")), isLive || isInFile
}

// withDefaultClass returns the claim with the default StorageClass filled in, as admission does if a claim names none.
func (r *rollout) withDefaultClass(ctx context.Context, c *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	if volumehelpers.PersistentVolumeClaimHasClass(c) {
		return c
	}
	classes, _ := r.storageClasses(ctx)
	slices.Reverse(classes) // the newest default wins, and the release's classes come last
	if i := slices.IndexFunc(classes, cluster.IsDefaultClass); i >= 0 {
		c = c.DeepCopy()
		c.Spec.StorageClassName = ptr.To(cluster.NameOf(classes[i]))
	}
	return c
}

// classOf returns the StorageClass of a claim, or nil.
func (r *rollout) classOf(ctx context.Context, c *corev1.PersistentVolumeClaim) *storagev1.StorageClass {
	classes, _ := r.storageClasses(ctx)
	name := volumehelpers.GetPersistentVolumeClaimClass(r.withDefaultClass(ctx, c))
	return decode[storagev1.StorageClass](cluster.Named(classes, name))
}

// checkClaims reports the new claims that get no volume, and the volumes that would have to be attached to two nodes.
func (r *rollout) checkClaims(ctx context.Context) {
	for _, d := range r.sent {
		if r.Resource(d).Kind != claimAPI.Kind {
			continue
		}
		c := claim{PersistentVolumeClaim: decode[corev1.PersistentVolumeClaim](d.Object()), document: d}
		if previous, _ := r.previousOf(ctx, d); previous == nil && c.PersistentVolumeClaim != nil {
			c.Namespace = r.namespaceOf(d.Object())
			r.checkProvisioning(ctx, c)
			r.checkVolumeName(ctx, c)
			r.checkConsumer(ctx, c)
		}
	}
	for _, w := range r.workloads {
		last := w.replicas - 1
		for _, c := range w.claims(last) {
			if last >= 0 && !r.hasClaim(ctx, w, last, c) {
				r.checkProvisioning(ctx, c)
			}
		}
		for _, c := range w.ephemeralClaims() {
			r.checkProvisioning(ctx, c)
		}
		r.checkAttachments(ctx, w)
	}
}

// checkProvisioning reports a claim for which no volume will be provisioned, and that no
// existing PersistentVolume fits.
func (r *rollout) checkProvisioning(ctx context.Context, c claim) {
	classes, areAll := r.storageClasses(ctx)
	class := r.classOf(ctx, c.PersistentVolumeClaim)
	isProvisioned := class != nil && class.Provisioner != volumehelpers.NotSupportedProvisioner
	if !areAll || isProvisioned || c.Spec.VolumeName != "" {
		return
	}
	volumes, volumesAreLive := r.list(ctx, cluster.VolumeAPI, "")
	volumes = slices.Concat(volumes, r.inRelease(cluster.VolumeAPI, ""))
	expectsVolume := c.Spec.Selector != nil && !volumesAreLive
	if expectsVolume || hasVolume(r.withDefaultClass(ctx, c.PersistentVolumeClaim), volumes) {
		return
	}
	names, name := cluster.Names(classes), volumehelpers.GetPersistentVolumeClaimClass(c.PersistentVolumeClaim)
	path := c.path.Join(classPath)
	isOfClass := func(volume map[string]any) bool { return classPath.At(volume) == name }
	switch {
	case class == nil && name != "" && !slices.ContainsFunc(volumes, isOfClass):
		where := "the cluster"
		if r.Client == nil {
			where = "the cluster file"
		}
		message := fmt.Sprintf("%s has no StorageClass %q for %s (no volume will be provisioned)",
			where, name, c.title())
		hint := "the claim stays Pending; " + classHint(names)
		if meant := spelling.Nearest(name, slices.Values(names)); meant != "" {
			hint = fmt.Sprintf("did you mean %q?", meant)
		}
		r.report(c.document, rule.NotInCluster, path, message, hint)
	case class == nil && !volumehelpers.PersistentVolumeClaimHasClass(c.PersistentVolumeClaim):
		if r.showsDefaultClass(classes) {
			message := c.title() + " will stay Pending: no storageClassName is set, " +
				"and there is no default StorageClass"
			r.report(c.document, rule.UnboundClaim, path, message, classHint(names))
		}
	case volumesAreLive:
		message := fmt.Sprintf("%s will stay Pending: the storageClassName %q provisions no volumes, "+
			"and no free PersistentVolume has its size and access modes", c.title(), name)
		r.report(c.document, rule.UnboundClaim, path, message, "create a volume, or name another class")
	}
}

// checkVolumeName reports a claim whose spec.volumeName names a volume that is missing or does not match the claim.
func (r *rollout) checkVolumeName(ctx context.Context, c claim) {
	which := cluster.Reference{API: cluster.VolumeAPI, Name: c.Spec.VolumeName}
	if which.Name == "" {
		return
	}
	report := func(reason, hint string) {
		message := c.title() + " will stay Pending: " + reason
		r.report(c.document, rule.UnboundClaim, fieldpath.New("spec", "volumeName"), message, hint)
	}
	volume := r.find(ctx, which)
	if volume == nil {
		if _, answered := r.getLive(ctx, which); answered {
			report(fmt.Sprintf("the cluster has no PersistentVolume %q", which.Name),
				"create the volume first, or remove volumeName to have one provisioned")
		}
		return
	}
	admitted := r.withDefaultClass(ctx, c.PersistentVolumeClaim).DeepCopy()
	admitted.Spec.Selector = nil // a claim that names its volume needs no matching labels
	if _, areAll := r.storageClasses(ctx); !areAll && !volumehelpers.PersistentVolumeClaimHasClass(admitted) {
		admitted.Spec.StorageClassName = ptr.To(fieldpath.As[string](classPath.At(volume))) // it may be the default
	}
	if !hasVolume(admitted, []map[string]any{volume}) {
		report("the PersistentVolume "+which.Name+" does not fit it",
			"the volume must be free and large enough, and have the claim's storageClassName and accessModes")
	}
}

// showsDefaultClass reports whether we can tell from classes which StorageClass is the default. We cannot for a
// hand-written cluster file, or for one from an older version of this program, which saved only the names.
func (r *rollout) showsDefaultClass(classes []map[string]any) bool {
	isOnlyName := func(class map[string]any) bool { return class["provisioner"] == nil }
	return (r.Client != nil || r.File.Complete) && !slices.ContainsFunc(classes, isOnlyName)
}

func classHint(names []string) string {
	if len(names) == 0 {
		return "create a StorageClass first"
	}
	return "set storageClassName to one of " + strings.Join(names[:min(len(names), mostListed)], ", ")
}

// hasVolume reports whether a claim can bind to one of the volumes.
func hasVolume(c *corev1.PersistentVolumeClaim, objects []map[string]any) bool {
	volumes := slices.DeleteFunc(decodeAll[corev1.PersistentVolume](objects), func(v *corev1.PersistentVolume) bool {
		return !volumehelpers.CheckAccessModes(c, v)
	})
	for _, volume := range volumes {
		volume.Status.Phase = corev1.VolumeAvailable // a bound volume is still excluded by its claimRef
	}
	found, _ := volumehelpers.FindMatchingVolume(c, volumes, nil, nil, false, true)
	return found != nil
}

// checkConsumer reports a claim whose StorageClass has WaitForFirstConsumer, if no pod will use the claim
// while Helm waits.
func (r *rollout) checkConsumer(ctx context.Context, c claim) {
	class := r.classOf(ctx, c.PersistentVolumeClaim)
	isDelayed := class != nil && ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
	isHelmRelease := !r.Plan.Applier().IsController && (r.Release != nil || r.Plan.InPostRenderer)
	if !isDelayed || !isHelmRelease || c.Spec.VolumeName != "" || r.Plan.PhaseOf(c.document) != operation.Manifest {
		return
	}
	if !slices.ContainsFunc(r.Documents, func(d *renderer.Document) bool { return r.mayUse(d, c) }) {
		message := fmt.Sprintf("%s will stay Pending, and --wait would time out: its StorageClass %s has "+
			"WaitForFirstConsumer, and no pod that starts with the release uses the claim", c.title(), class.Name)
		const hint = "make the claim only together with a pod that mounts it, or use a class that binds at once"
		r.report(c.document, rule.UnboundClaim, fieldpath.New("metadata", "name"), message, hint)
	}
}

// mayUse reports whether a document may start a pod that uses a claim before the post-install hooks run.
func (r *rollout) mayUse(d *renderer.Document, c claim) bool {
	w := r.workloadOf(d)
	if w == nil {
		// An invalid workload, or a custom resource, may use the claim.
		id := r.Resource(d)
		mayMakePods := strings.Contains(cluster.API{Version: id.APIVersion}.Group(), ".") ||
			slices.Contains(workloadKinds, id.Kind)
		return d.Broken() || mayMakePods && strings.Contains(d.Text, c.Name)
	}
	isMounted := slices.ContainsFunc(w.mounts(w.template), func(m mount) bool { return m.claim == c.Name })
	isTemplate := func(own corev1.PersistentVolumeClaim) bool { return strings.HasPrefix(c.Name, own.Name+"-"+w.name) }
	return w.replicas > 0 && w.kind != cronJob && w.phase != operation.PostHook &&
		(isMounted || slices.ContainsFunc(w.spec.VolumeClaimTemplates, isTemplate))
}

// checkAttachments reports a Deployment that needs a volume on two nodes at once, although the volume can
// be attached to only one node. It skips a Deployment that does not set spec.replicas, as is usual with
// an autoscaler. It also skips a Deployment that sets spec.strategy, if the volume and the StorageClass
// of its ReadWriteOnce claim are unknown.
func (r *rollout) checkAttachments(ctx context.Context, w *workload) {
	if w.kind != deployment || w.spec.Replicas == nil || !w.startsPods() || w.stuck {
		return
	}
	overlaps := w.strategy.method == rolling && w.strategy.unavailable == 0
	for _, m := range w.mounts(w.template) {
		c, volume := r.findClaim(ctx, w.namespace, m.claim)
		if c == nil || len(c.Spec.AccessModes) != 1 {
			continue
		}
		mode, class := c.Spec.AccessModes[0], r.classOf(ctx, c)
		showsStorage := volume != nil || class != nil || volumehelpers.PersistentVolumeClaimHasClass(c)
		isAttached := mode == corev1.ReadWriteOnce && !w.staysOnOneNode() && r.needsAttaching(c, volume, class) &&
			(showsStorage || w.spec.Strategy == updateSpec{})
		switch {
		case w.replicas == 1 && overlaps && (isAttached || mode == corev1.ReadWriteOncePod):
			symptom := "on another node, it stays in ContainerCreating with a Multi-Attach error"
			if !isAttached {
				symptom = "it stays Pending"
			}
			message := fmt.Sprintf("a rolling update of %s can hang: the new pod needs the %s claim %s "+
				"while the old pod still holds it (%s)", w, mode, m.claim, symptom)
			r.report(w.document, rule.StuckUpdate, w.strategyPath(m.path), message, "set strategy.type to Recreate")
			return
		case w.replicas > 1 && isAttached && class != nil:
			message := fmt.Sprintf("the %d pods of %s share the ReadWriteOnce claim %s, so those on a second node "+
				"stay in ContainerCreating with a Multi-Attach error", w.replicas, w, m.claim)
			r.report(w.document, rule.Unschedulable, replicasPath, message, "run one replica, or use ReadWriteMany")
			return
		}
	}
}

// staysOnOneNode reports whether all the pods of a workload are probably meant for the same node.
func (w *workload) staysOnOneNode() bool {
	spec, eligible := &w.template.pod.Spec, w.template.eligible
	return len(eligible) == 1 && !representsPool(eligible[0]) || spec.NodeName != "" || selectsByName(spec) ||
		w.has(w.podPath("affinity", "podAffinity", required))
}

// needsAttaching reports whether a claim's volume is a disk that moves between nodes. It assumes so for a volume that
// is provisioned by an unknown class. The volume and the class may be nil.
func (r *rollout) needsAttaching(
	c *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume, class *storagev1.StorageClass,
) bool {
	driver := volumehelpers.GetPersistentVolumeClaimClass(c) // a class is often named after its driver
	switch {
	case volume != nil && volume.Spec.CSI == nil:
		return false
	case volume != nil:
		driver = volume.Spec.CSI.Driver
	case class != nil && class.Provisioner != "":
		driver = class.Provisioner
	case c.Spec.VolumeName != "", c.Spec.Selector != nil, len(r.inRelease(cluster.VolumeAPI, "")) > 0,
		driver == "" && volumehelpers.PersistentVolumeClaimHasClass(c):
		return false // someone has made the volume by hand
	}
	return !slices.ContainsFunc(unattachedDrivers, func(part string) bool { return strings.Contains(driver, part) })
}
