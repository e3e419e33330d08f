package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
	"helm-validate/internal/lab"
)

var scenarios = flag.Int("scenarios", 30, "how many scenarios TestRolloutsAgainstControllers draws")

// scenariosAtOnce is how many scenarios share one control plane.
const scenariosAtOnce = 60

// TestRolloutsAgainstControllers installs and upgrades random workloads with the real controllers and the real
// scheduler, and compares whether they become ready with the prediction. A false alarm fails the test. A few misses
// do not, because a release is only reported if no order of events would let it finish.
func TestRolloutsAgainstControllers(t *testing.T) {
	counts := map[string]int{}
	for first := 0; first < *scenarios; first += scenariosAtOnce {
		var drawn []scenario
		for number := first; number < min(first+scenariosAtOnce, *scenarios); number++ {
			drawn = append(drawn, drawScenario(*seed, number))
		}
		t.Run(fmt.Sprint("from-", first), func(t *testing.T) {
			plane := newControlPlane(t, drawn)
			installed := plane.compare(drawn, 0, counts)
			plane.compare(installed, 1, counts)
		})
	}
	t.Logf("seed %d: %v", *seed, counts)
	if counts["missed"]*10 > counts["agreed"] {
		t.Errorf("missed %d stuck rollouts, and agreed on only %d", counts["missed"], counts["agreed"])
	}
	for _, outcome := range []string{"ready", rule.QuotaExceeded, rule.Unschedulable, rule.StuckUpdate} {
		if counts[outcome] == 0 && len(counts) > 0 {
			t.Errorf("no rollout had the outcome %q", outcome)
		}
	}
}

// A controlPlane runs scenarios, and marks their pods as ready, as a kubelet would.
type controlPlane struct {
	sandbox
	client *kubernetes.Clientset
}

// newControlPlane starts a cluster with the nodes, quotas and other pods of the scenarios, and saves it to a file.
func newControlPlane(t *testing.T, drawn []scenario) controlPlane {
	cluster := lab.RequireControllers(t, lab.ServerVersions[34])
	config, err := clientcmd.BuildConfigFromFlags("", cluster.Kubeconfig)
	must(t, err)
	config.QPS = -1
	p := controlPlane{newSandbox(t, lab.Helm3, cluster.Kubeconfig), kubernetes.NewForConfigOrDie(config)}
	isPod := func(o object) bool { return o["kind"] == "Pod" }
	for _, s := range drawn {
		p.apply(object{"apiVersion": "v1", "kind": "Namespace", "metadata": object{"name": s.name}})
		// The pod comes first, so that no quota or limit range refuses it.
		if i := slices.IndexFunc(s.cluster, isPod); i >= 0 {
			p.apply(s.cluster[i])
		}
		p.apply(slices.DeleteFunc(slices.Clone(s.cluster), isPod)...)
	}
	p.apply(object{"apiVersion": "v1", "kind": "Namespace", "metadata": object{"name": canary}}, object{
		"apiVersion": "v1", "kind": "ResourceQuota", "metadata": object{"name": canary, "namespace": canary},
		"spec": object{"hard": object{"pods": "1"}},
	})
	p.await("the quota controller", p.quotasAreCounted)
	p.must("helm-validate", "--save-cluster", "saved.yaml")
	return p
}

func (p controlPlane) quotasAreCounted() bool {
	quotas, err := p.client.CoreV1().ResourceQuotas("").List(p.Context(), metav1.ListOptions{})
	must(p, err)
	return !slices.ContainsFunc(quotas.Items, func(q corev1.ResourceQuota) bool { return len(q.Status.Used) == 0 })
}

func (p controlPlane) apply(objects ...object) {
	for _, o := range objects {
		u := unstructured.Unstructured{Object: o}
		plural, _ := meta.UnsafeGuessKindToResource(u.GroupVersionKind())
		patch := func(kind types.PatchType, body any) {
			text, err := json.Marshal(body)
			must(p, err)
			must(p, p.client.RESTClient().Patch(kind).AbsPath(lab.APIPath(u.GetAPIVersion())).
				NamespaceIfScoped(u.GetNamespace(), u.GetNamespace() != "").Resource(plural.Resource).Name(u.GetName()).
				Param("fieldManager", "test").Body(text).Do(p.Context()).Error())
		}
		if patch(types.ApplyPatchType, o); u.GetKind() == "Node" {
			// Admission has tainted the node as not ready, and an apply sets no status.
			patch(types.MergePatchType, object{"spec": object{"taints": fieldpath.As[any](o, "spec", "taints")}})
			status, err := json.Marshal(object{"status": o["status"]})
			must(p, err)
			_, err = p.client.CoreV1().Nodes().PatchStatus(p.Context(), u.GetName(), status)
			must(p, err)
		}
	}
}

// compare predicts one revision of each scenario and rolls it out. It returns the scenarios that became ready.
func (p controlPlane) compare(drawn []scenario, revision int, counts map[string]int) (ready []scenario) {
	predictions := parallel.Map(drawn, func(s scenario) []finding.Finding { return p.predict(s, revision) })
	var namespaces []string
	for _, s := range drawn {
		p.apply(s.revisions[revision]...)
		namespaces = append(namespaces, s.name)
	}
	obstacles := p.rollOut(namespaces)
	for i, s := range drawn {
		obstacle, isStuck := obstacles[s.name]
		switch isPredicted := len(predictions[i]) > 0; {
		case isStuck && isPredicted:
			counts["agreed"]++
			counts[predictions[i][0].Rule]++
		case isStuck:
			counts["missed"]++
			p.Logf("%s is stuck at revision %d: %s\n%s", s.name, revision, obstacle, p.stream(s.objects(revision)))
		case isPredicted:
			counts["false alarm"]++
			p.Errorf("%s became ready at revision %d, although %s:\n%s", s.name, revision, predictions[i][0].Message,
				p.stream(s.objects(revision)))
		default:
			counts["agreed"]++
			counts["ready"]++
			ready = append(ready, s)
		}
	}
	return ready
}

func (p controlPlane) stream(objects []object) (stream []byte) {
	for _, o := range objects {
		text, err := json.Marshal(o)
		must(p, err)
		stream = fmt.Appendf(stream, "---\n%s\n", text)
	}
	return stream
}

// predict returns the findings that say that a revision will not become ready. Half of the scenarios that do not need
// the live cluster are checked against the saved cluster file.
func (p controlPlane) predict(s scenario, revision int) []finding.Finding {
	file := func(revision int) string { return fmt.Sprintf("%s-%d.yaml", s.name, revision) }
	p.write(txtar.File{Name: file(revision), Data: p.stream(s.revisions[revision])})
	arguments := []string{file(revision), "--output", "json", "--cluster", "--no-dry-run"}
	if isOdd := s.name[len(s.name)-1]%2 == 1; isOdd && !s.needsLive {
		arguments = append(arguments[:3], "--cluster-file", "saved.yaml")
	}
	if revision > 0 {
		arguments = append(arguments, "--upgrade-from", file(revision-1))
	}
	p.namespace = s.name
	stdout, stderr, status := p.call("helm-validate", arguments...)
	var report finding.Report
	if err := json.Unmarshal([]byte(stdout), &report); err != nil || status != 0 || stderr != "" {
		p.Errorf("%s: exit status %d: %s%s", s.name, status, stdout, stderr)
	}
	return slices.DeleteFunc(report.Findings, func(f finding.Finding) bool {
		rules := []string{rule.QuotaExceeded, rule.Unschedulable, rule.StuckUpdate, rule.LimitRange}
		isAboutLaterUpdates := strings.Contains(f.Message, "can hang")
		return !slices.Contains(rules, f.Rule) || isAboutLaterUpdates
	})
}
