package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"helm-validate/internal/base/fieldpath"
)

type object = map[string]any

// A scenario is a namespace with nodes of its own, and two revisions of a release.
type scenario struct {
	name string
	// cluster holds the nodes, and the other objects that exist before the release is installed.
	cluster   []object
	revisions [2][]object
	// needsLive is set if the outcome depends on pods outside the release, which a cluster file does not have.
	needsLive bool
}

// A generator builds one random scenario.
type generator struct {
	*rand.Rand
	scenario
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func with(o object, value any, keys ...string) object {
	return fieldpath.New(keys...).With(o, value).(object)
}

func drawScenario(seed uint64, number int) scenario {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, uint64(number)))}
	g.name = fmt.Sprint("s", number)
	g.drawCluster()
	for _, name := range []string{"web", "worker"}[:pick(g, 1, 1, 2)] {
		workload := g.drawWorkload(name)
		if workload["kind"] == "Deployment" && g.oneIn(10) {
			workload = g.withExclusiveClaim(workload, name)
		}
		g.revisions[0] = append(g.revisions[0], workload)
		g.revisions[1] = append(g.revisions[1], g.drawChange(workload))
	}
	return g.scenario
}

func (g *generator) object(apiVersion, kind, name string, spec object) object {
	metadata := object{"name": name, "namespace": g.name}
	if kind == "Node" || kind == "PersistentVolume" {
		metadata = object{"name": g.name + "-" + name}
	}
	return object{"apiVersion": apiVersion, "kind": kind, "metadata": metadata, "spec": spec}
}

func (g *generator) drawCluster() {
	for i := range pick(g, 1, 2, 2, 3, 3, 4) {
		spec := object{}
		if g.oneIn(6) {
			spec["taints"] = []any{object{"key": "dedicated", "effect": pick(g, "NoSchedule", "PreferNoSchedule")}}
		}
		node := g.object("v1", "Node", fmt.Sprint(i), spec)
		labels := object{"scenario": g.name, "kubernetes.io/hostname": fmt.Sprint(g.name, "-", i)}
		labels["disk"] = pick(g, "ssd", "ssd", "hdd")
		if !g.oneIn(8) {
			labels["zone"] = pick(g, "east", "west")
		}
		size := object{"cpu": pick(g, "1", "2", "4"), "memory": pick(g, "2Gi", "4Gi"), "pods": "20"}
		node = with(node, object{"capacity": size, "allocatable": size}, "status")
		g.cluster = append(g.cluster, with(node, labels, "metadata", "labels"))
	}
	if g.oneIn(2) {
		hard := pick(g,
			object{"pods": fmt.Sprint(2 + g.IntN(5))},
			object{"pods": fmt.Sprint(2 + g.IntN(5))},
			object{"requests.cpu": pick(g, "1", "1500m", "2", "3")},
			object{"limits.memory": pick(g, "1Gi", "2Gi", "4Gi")})
		spec := object{"hard": hard}
		if g.oneIn(6) {
			spec["scopes"] = []any{pick(g, "Terminating", "NotTerminating", "NotBestEffort")}
		}
		g.cluster = append(g.cluster, g.object("v1", "ResourceQuota", "budget", spec))
	}
	if g.oneIn(4) {
		limits := object{"type": "Container", "default": object{"cpu": pick(g, "500m", "1"), "memory": "512Mi"}}
		g.cluster = append(g.cluster, g.object("v1", "LimitRange", "defaults", object{"limits": []any{limits}}))
	}
	if g.needsLive = g.oneIn(4); g.needsLive {
		size := object{"cpu": "500m", "memory": "256Mi"}
		container := object{"name": "app", "image": "cache:1", "resources": object{"limits": size}}
		container["ports"] = []any{object{"containerPort": 80, "hostPort": pick(g, 8080, 9090)}}
		pod := g.object("v1", "Pod", "cache", object{"nodeName": g.name + "-0", "containers": []any{container}})
		g.cluster = append(g.cluster, with(pod, "cache", "metadata", "labels", "app"))
	}
}

func (g *generator) drawWorkload(name string) object {
	kind := pick(g, "Deployment", "Deployment", "Deployment", "Deployment", "StatefulSet", "DaemonSet")
	spec := object{
		"selector": object{"matchLabels": object{"app": name}},
		"template": object{"metadata": object{"labels": object{"app": name}}, "spec": g.drawPod(name)},
	}
	if kind != "DaemonSet" {
		spec["replicas"] = pick(g, 1, 1, 2, 2, 2, 3, 3, 4)
	}
	rolling := func(surge, unavailable any) object {
		return object{"rollingUpdate": object{"maxSurge": surge, "maxUnavailable": unavailable}}
	}
	switch {
	case kind == "Deployment" && g.oneIn(2):
		spec["strategy"] = pick(g,
			object{"type": "Recreate"}, rolling(1, 0), rolling(0, 1), rolling(1, 1), rolling("100%", "50%"))
	case kind == "StatefulSet":
		spec["podManagementPolicy"] = pick(g, "OrderedReady", "Parallel")
	case kind == "DaemonSet" && g.oneIn(2):
		spec["updateStrategy"] = rolling(1, 0)
	}
	return g.object("apps/v1", kind, name, spec)
}

func (g *generator) drawPod(name string) object {
	container := object{"name": "app", "image": "shop:1", "resources": g.drawResources()}
	if g.oneIn(6) {
		container["ports"] = []any{object{"containerPort": 80, "hostPort": 8080}}
	}
	pod := object{
		"containers":                    []any{container},
		"nodeSelector":                  object{"scenario": g.name},
		"terminationGracePeriodSeconds": 0, // no kubelet is there to confirm a deletion
	}
	if g.oneIn(10) {
		pod["initContainers"] = []any{object{"name": "init", "image": "shop:1", "resources": g.drawResources()}}
	}
	if g.oneIn(8) {
		pod = with(pod, "ssd", "nodeSelector", "disk")
	}
	if g.oneIn(3) {
		pod["tolerations"] = []any{object{"key": "dedicated", "operator": "Exists"}}
	}
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	if g.oneIn(8) {
		expression := object{"key": "zone", "operator": pick(g, "In", "NotIn"), "values": []any{"east"}}
		terms := []any{object{"matchExpressions": []any{expression}}}
		pod = with(pod, terms, "affinity", "nodeAffinity", required, "nodeSelectorTerms")
	}
	term := func(app string) object {
		key := pick(g, "kubernetes.io/hostname", "kubernetes.io/hostname", "zone")
		term := object{"topologyKey": key, "labelSelector": object{"matchLabels": object{"app": app}}}
		if app == name && g.oneIn(5) {
			term["matchLabelKeys"] = []any{"pod-template-hash"}
		}
		return term
	}
	switch g.IntN(10) {
	case 0, 1, 2:
		pod = with(pod, []any{term(pick(g, name, name, name, "web", "cache"))}, "affinity", "podAntiAffinity", required)
	case 3:
		g.needsLive = true
		pod = with(pod, []any{term(pick(g, name, "web", "cache"))}, "affinity", "podAffinity", required)
	case 4, 5:
		constraint := with(with(term(name), 1, "maxSkew"), "DoNotSchedule", "whenUnsatisfiable")
		if g.oneIn(4) {
			constraint["minDomains"] = 3
		}
		pod["topologySpreadConstraints"] = []any{constraint}
	}
	return pod
}

func (g *generator) drawResources() object {
	size := object{"cpu": pick(g, "100m", "250m", "500m", "500m", "1"), "memory": pick(g, "128Mi", "512Mi", "1Gi")}
	return pick(g, object{}, object{"requests": size}, object{"limits": size}, object{"limits": size})
}

func (g *generator) withExclusiveClaim(workload object, name string) object {
	modes, size := []any{"ReadWriteOncePod"}, object{"storage": "1Gi"}
	g.cluster = append(g.cluster, g.object("v1", "PersistentVolume", name,
		object{"accessModes": modes, "capacity": size, "hostPath": object{"path": "/data"}}))
	claim := g.object("v1", "PersistentVolumeClaim", name,
		object{"accessModes": modes, "resources": object{"requests": size}, "volumeName": g.name + "-" + name})
	for i := range g.revisions {
		g.revisions[i] = append(g.revisions[i], claim)
	}
	volumes := []any{object{"name": "data", "persistentVolumeClaim": object{"claimName": name}}}
	return with(workload, volumes, "spec", "template", "spec", "volumes")
}

// drawChange returns the next revision of a workload. Its image, resources and replica count may each change.
func (g *generator) drawChange(workload object) object {
	container := fieldpath.New("spec", "template", "spec", "containers").Item(0)
	if !g.oneIn(6) {
		workload = container.Child("image").With(workload, "shop:2").(object)
	}
	if g.oneIn(4) {
		workload = container.Child("resources").With(workload, g.drawResources()).(object)
	}
	if workload["kind"] != "DaemonSet" && g.oneIn(4) {
		workload = with(workload, 1+g.IntN(4), "spec", "replicas")
	}
	return workload
}

// objects returns the scenario's cluster objects, and those of each revision up to the given one.
func (s scenario) objects(revision int) []object {
	return slices.Concat(s.cluster, slices.Concat(s.revisions[:revision+1]...))
}
