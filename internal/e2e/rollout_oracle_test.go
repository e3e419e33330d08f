package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

// This file finds out whether a rollout on the real control plane is stuck. It does not use a timeout to decide, so a
// busy machine gives the same result as an idle one.

const (
	// canary is the name of the namespace, the quota and the pod that awaitPodEvents uses.
	canary = "canary"
	// idleRounds is how many rounds of rollOut must pass without a change to any pod before a rollout counts as stuck.
	// One step of a rollout takes two rounds: one for a Deployment to scale its ReplicaSet, and one for the ReplicaSet
	// to create or delete a pod.
	idleRounds = 4
)

// rollOut runs the workloads of some namespaces until each namespace is finished or stuck. It returns, by namespace,
// why each stuck one is stuck. In every round, it starts the pods that have a node, and then waits until the scheduler
// and each controller have looked at the new state.
func (p controlPlane) rollOut(namespaces []string) (obstacles map[string]string) {
	obstacles = map[string]string{}
	idle := map[string]int{}
	var before map[string]string
	p.await("the volume controller", p.claimsAreBound)
	for len(namespaces) > 0 {
		pods := p.startPods()
		p.awaitPodEvents()
		p.resync("replicasets", namespaces)
		unfinished := map[string]bool{}
		for _, plural := range []string{"deployments", "statefulsets", "daemonsets"} {
			for _, w := range p.resync(plural, namespaces) {
				unfinished[w.Namespace] = unfinished[w.Namespace] || !w.isFinished()
			}
		}
		namespaces = slices.DeleteFunc(namespaces, func(name string) bool {
			if idle[name]++; pods[name] != before[name] {
				idle[name] = 0
			}
			if unfinished[name] && idle[name] == idleRounds {
				obstacles[name] = p.obstacleIn(name)
			}
			return !unfinished[name] || idle[name] == idleRounds
		})
		before = pods
	}
	return obstacles
}

func (p controlPlane) claimsAreBound() bool {
	claims, err := p.client.CoreV1().PersistentVolumeClaims("").List(p.Context(), metav1.ListOptions{})
	must(p, err)
	isPending := func(claim corev1.PersistentVolumeClaim) bool { return claim.Status.Phase == corev1.ClaimPending }
	return !slices.ContainsFunc(claims.Items, isPending)
}

// startPods marks the pods that have a node as ready, as a kubelet would. For each namespace, it returns a text that
// changes whenever a pod is created, placed, started or deleted.
func (p controlPlane) startPods() (states map[string]string) {
	const running = `{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`
	pods, err := p.client.CoreV1().Pods("").List(p.Context(), metav1.ListOptions{})
	must(p, err)
	states = map[string]string{}
	for _, pod := range pods.Items {
		if pod.Spec.NodeName != "" && pod.Status.Phase == corev1.PodPending {
			// The pod may be gone by now. If it is not, the next round tries again.
			_, _ = p.client.CoreV1().Pods(pod.Namespace).Patch(p.Context(), pod.Name, types.StrategicMergePatchType,
				[]byte(running), metav1.PatchOptions{}, "status")
		}
		states[pod.Namespace] += fmt.Sprint(pod.UID, pod.Spec.NodeName, pod.Status.Phase)
	}
	return states
}

// awaitPodEvents waits until the scheduler and the quota controller have handled all changes to pods so far. Both
// handle changes in order, so it is enough to create and delete one more pod, and to wait until they react to that pod.
func (p controlPlane) awaitPodEvents() {
	pods := p.client.CoreV1().Pods(canary)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: canary}, Spec: corev1.PodSpec{
		Containers:   []corev1.Container{{Name: canary, Image: canary}},
		NodeSelector: map[string]string{"scenario": "none"},
	}}
	_, err := pods.Create(p.Context(), pod, metav1.CreateOptions{})
	must(p, err)
	p.await("the scheduler", func() bool {
		pod, err := pods.Get(p.Context(), canary, metav1.GetOptions{})
		must(p, err)
		return whyUnschedulable(*pod) != ""
	})
	must(p, pods.Delete(p.Context(), canary, metav1.DeleteOptions{}))
	p.await("the quota controller", func() bool {
		quota, err := p.client.CoreV1().ResourceQuotas(canary).Get(p.Context(), canary, metav1.GetOptions{})
		must(p, err)
		return quota.Status.Used.Pods().IsZero()
	})
}

// resync makes the controller of a kind reconcile its workloads again, even those for which it is backing off, and then
// returns the workloads. To trigger the controller, resync clears status.observedGeneration, which the controller then
// restores.
func (p controlPlane) resync(plural string, namespaces []string) (workloads []liveWorkload) {
	client := p.client.AppsV1().RESTClient()
	areObserved := func() bool {
		text, err := client.Get().Resource(plural).DoRaw(p.Context())
		must(p, err)
		var list struct{ Items []liveWorkload }
		must(p, json.Unmarshal(text, &list))
		workloads = slices.DeleteFunc(list.Items, func(w liveWorkload) bool {
			return !slices.Contains(namespaces, w.Namespace)
		})
		isBehind := func(w liveWorkload) bool { return w.Status.ObservedGeneration < w.Generation }
		return !slices.ContainsFunc(workloads, isBehind)
	}
	p.await("the controller of "+plural, areObserved)
	for _, w := range workloads {
		must(p, client.Patch(types.MergePatchType).Namespace(w.Namespace).Resource(plural).Name(w.Name).
			SubResource("status").Body([]byte(`{"status": {"observedGeneration": 0}}`)).Do(p.Context()).Error())
	}
	p.await("the controller of "+plural, areObserved)
	return workloads
}

// A liveWorkload holds the pod counts of a Deployment, a ReplicaSet, a StatefulSet or a DaemonSet.
type liveWorkload struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct{ Replicas int }
	Status            struct {
		ObservedGeneration                       int64
		Replicas, UpdatedReplicas, ReadyReplicas int
		// A DaemonSet has these counts instead of the replica counts.
		DesiredNumberScheduled, UpdatedNumberScheduled, NumberReady int
	}
}

// isFinished reports whether the workload has as many pods as it wants, and all of them are new and ready.
func (w liveWorkload) isFinished() bool {
	s, wanted := w.Status, w.Spec.Replicas
	return s.Replicas == wanted && s.UpdatedReplicas == wanted && s.ReadyReplicas == wanted &&
		s.UpdatedNumberScheduled == s.DesiredNumberScheduled && s.NumberReady == s.DesiredNumberScheduled
}

// obstacleIn returns the scheduler's and the controllers' messages that say why a namespace is stuck. It fails the test
// if there are none.
func (p controlPlane) obstacleIn(namespace string) (obstacle string) {
	p.await("a reason why "+namespace+" is stuck", func() bool {
		pods, err := p.client.CoreV1().Pods(namespace).List(p.Context(), metav1.ListOptions{})
		must(p, err)
		for _, pod := range pods.Items {
			obstacle += fmt.Sprintf("\n%s on %q %s", pod.Name, pod.Spec.NodeName, whyUnschedulable(pod))
		}
		failures := metav1.ListOptions{FieldSelector: "reason=FailedCreate"}
		events, err := p.client.CoreV1().Events(namespace).List(p.Context(), failures)
		must(p, err)
		if len(events.Items) > 0 {
			obstacle += "\nFailedCreate: " + events.Items[len(events.Items)-1].Message
		}
		return len(events.Items) > 0 || strings.Contains(obstacle, corev1.PodReasonUnschedulable)
	})
	return obstacle
}

// whyUnschedulable returns the scheduler's reason for leaving a pod without a node, or "".
func whyUnschedulable(pod corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Reason == corev1.PodReasonUnschedulable {
			return condition.Reason + ": " + condition.Message
		}
	}
	return ""
}

// await polls until a condition holds. Its timeout only ends a test whose control plane is broken.
func (p controlPlane) await(what string, condition func() bool) {
	poll := func(context.Context) (bool, error) { return condition(), nil }
	if err := wait.PollUntilContextTimeout(p.Context(), 100*time.Millisecond, 5*time.Minute, true, poll); err != nil {
		p.Fatalf("waiting for %s: %v", what, err)
	}
}
