package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
	"helm-validate/internal/lab"
)

var (
	seed    = flag.Uint64("seed", 1, "the seed for the random objects of the tests against a server")
	samples = flag.Int("samples", 500, "how many objects it draws")
)

// A model is an entry of testdata/admission/objects.yaml: an object, and changes to make to it at random.
type model struct {
	Resource string
	Weight   int
	// Updates, if true, makes the test create Object first for half of the samples, and send those as updates.
	Updates bool
	Object  map[string]any
	Changes []map[string]any
}

// A sample is one request to the server.
type sample struct {
	resource          string
	object, installed map[string]any
	// pod is set for a Deployment. It is the sample of the Pod that the Deployment's pod template was made from.
	pod *sample
	// refusal and warnings are the server's answer.
	refusal, warnings string
}

// mechanism matches the name of an admission check in the server's messages.
var mechanism = regexp.MustCompile(`PodSecurity|ValidatingAdmissionPolicy|per Container|per Pod|` +
	`per PersistentVolumeClaim|PriorityClass|RuntimeClass`)

// TestAdmissionAgainstServer saves a cluster that has policies, Pod Security and limit ranges. It then checks
// random objects against the saved file, and compares the result with the server's dry runs.
func TestAdmissionAgainstServer(t *testing.T) {
	cluster := lab.RequireCluster(t, lab.ServerVersions[34])
	d := newSandbox(t, lab.Helm3, cluster.Kubeconfig)
	d.namespace = "" // each object names its own
	d.write(txtar.File{Name: "cluster.yaml", Data: []byte(read(t, "testdata/admission/cluster.yaml"))})
	d.must("kubectl", "create", "-f", "cluster.yaml")
	awaitLastPolicy(t, cluster)
	d.must("helm-validate", "--save-cluster", "saved.yaml")

	drawn := drawSamples(t)
	var manifests, installed []string
	for _, s := range drawn {
		s.ask(t, cluster)
		if manifests = append(manifests, asJSON(t, s.object)); s.installed != nil {
			installed = append(installed, asJSON(t, s.installed))
		}
	}
	d.write(txtar.File{Name: "app.yaml", Data: []byte(strings.Join(manifests, "\n---\n"))})
	d.write(txtar.File{Name: "installed.yaml", Data: []byte(strings.Join(installed, "\n---\n"))})
	_, stderr, _ := d.call("helm-validate", "app.yaml", "--cluster-file", "saved.yaml", "--upgrade-from",
		"installed.yaml", "--verbose", "--output", "json=report.json")
	var report finding.Report
	must(t, json.Unmarshal([]byte(read(t, filepath.Join(d.folder, "report.json"))), &report))
	if len(report.Notes) > 0 || stderr != "" {
		t.Errorf("all should have been checked: %v %s", report.Notes, stderr)
	}

	counts := map[string]int{}
	for _, s := range drawn {
		s.compare(t, report.Findings)
		if s.refusal != "" {
			counts[mechanism.FindString(s.refusal)]++
		} else if counts["accepted"]++; s.warnings != "" {
			counts["warned"]++
		}
	}
	t.Logf("%d requests, of which %d updates: %v", len(drawn), len(installed), counts)
	for _, outcome := range []string{
		"accepted", "warned", "PodSecurity", "ValidatingAdmissionPolicy", "per Container",
	} {
		if counts[outcome] == 0 {
			t.Errorf("no sample had the outcome %q", outcome)
		}
	}
}

// awaitLastPolicy waits until the last policy of cluster.yaml is in effect. The earlier policies are then in effect
// too.
func awaitLastPolicy(t *testing.T, cluster *lab.Cluster) {
	probe := []byte(`{"metadata": {"name": "probe"}, "spec": {"type": "NodePort", "ports": [{"port": 80}]}}`)
	if !eventually(func() bool {
		_, reply, _ := cluster.Call(http.MethodPost, "/api/v1/namespaces/default/services?dryRun=All", probe)
		return mechanism.Match(reply)
	}) {
		t.Fatal("the policies did not take effect")
	}
}

func drawSamples(t *testing.T) (drawn []*sample) {
	var models, weighted []model
	must(t, yaml.UnmarshalStrict([]byte(read(t, "testdata/admission/objects.yaml")), &models))
	for _, m := range models {
		weighted = append(weighted, slices.Repeat([]model{m}, m.Weight)...)
	}
	namespaces := strings.Fields("default baseline restricted pinned warned limited limited governed")
	random := rand.New(rand.NewPCG(*seed, 0))
	for i := range *samples {
		m := weighted[random.IntN(len(weighted))]
		metadata := map[string]any{"name": fmt.Sprintf("n%d", i), "namespace": namespaces[random.IntN(len(namespaces))]}
		base := fieldpath.New("metadata").With(m.Object, metadata).(map[string]any)
		s := &sample{resource: m.Resource, object: base}
		for range 1 + random.IntN(3) {
			for pointer, value := range m.Changes[random.IntN(len(m.Changes))] {
				if path := fieldpath.FromPointer(pointer, s.object); value == nil {
					s.object = path.Without(s.object).(map[string]any)
				} else {
					s.object = path.With(s.object, value).(map[string]any)
				}
			}
		}
		if m.Updates && random.IntN(2) == 0 && !reflect.DeepEqual(base, s.object) {
			s.installed = base
		}
		if drawn = append(drawn, s); m.Resource == "pods" {
			drawn = append(drawn, &sample{resource: "deployments", object: deploymentOf(s.object, metadata), pod: s})
		}
	}
	return drawn
}

func deploymentOf(pod, metadata map[string]any) map[string]any {
	own := fieldpath.New("labels", "app").With(pod["metadata"], "shop")
	own = fieldpath.New("name").Without(fieldpath.New("namespace").Without(own))
	return map[string]any{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": map[string]any{
		"selector": map[string]any{"matchLabels": map[string]any{"app": "shop"}},
		"template": map[string]any{"metadata": own, "spec": pod["spec"]},
	}}
}

func (s *sample) identity() finding.Resource {
	text := func(keys ...string) string { return fieldpath.As[string](s.object, keys...) }
	return finding.Resource{
		APIVersion: text("apiVersion"), Kind: text("kind"), Namespace: text("metadata", "namespace"),
		Name: text("metadata", "name"),
	}
}

// ask records the server's answer to a dry run.
func (s *sample) ask(t *testing.T, cluster *lab.Cluster) {
	id, method := s.identity(), http.MethodPost
	path := lab.APIPath(id.APIVersion) + "/namespaces/" + id.Namespace + "/" + s.resource
	object := s.object
	if s.installed != nil {
		status, reply, err := cluster.Call(method, path, []byte(asJSON(t, s.installed)))
		var stored map[string]any
		if must(t, err); status != http.StatusCreated || json.Unmarshal(reply, &stored) != nil {
			t.Fatalf("cannot create %s: %s", id, reply)
		}
		version := fieldpath.As[string](stored, "metadata", "resourceVersion")
		method, path = http.MethodPut, path+"/"+id.Name
		object = fieldpath.New("metadata", "resourceVersion").With(object, version).(map[string]any)
	}
	status, reply, warnings, err := cluster.CallForWarnings(method, path+"?dryRun=All", []byte(asJSON(t, object)))
	if must(t, err); status >= http.StatusBadRequest {
		s.refusal = string(reply)
	}
	s.warnings = strings.Join(slices.DeleteFunc(warnings, func(warning string) bool {
		return !mechanism.MatchString(warning)
	}), "\n")
}

// compare expects an error if the server refuses the sample. Otherwise it expects a warning
// if the server warns, or would refuse the workload's pods.
func (s *sample) compare(t *testing.T, findings []finding.Finding) {
	admissionRules := []string{
		rule.PodSecurity, rule.AdmissionPolicy, rule.LimitRange, rule.NotInCluster, rule.RefusedPod,
	}
	var errors, warnings []string
	for _, f := range findings {
		switch id := s.identity(); {
		case f.Resource != id && !slices.Contains(f.AlsoIn, id):
		case f.Severity == finding.Error:
			errors = append(errors, f.Message)
		case slices.Contains(admissionRules, f.Rule):
			warnings = append(warnings, f.Message)
		}
	}
	wanted := s.warnings
	if s.pod != nil {
		wanted += s.pod.refusal + s.pod.warnings
	}
	if (s.refusal == "") != (errors == nil) || s.refusal == "" && (wanted == "") != (warnings == nil) {
		t.Errorf("%s\n\tthe server refuses: %s\n\tand warns: %s\n\twe refuse: %q\n\tand warn: %q", asJSON(t, s.object),
			s.refusal, wanted, errors, warnings)
	}
}

func asJSON(t *testing.T, object map[string]any) string {
	text, err := json.Marshal(object)
	must(t, err)
	return string(text)
}
