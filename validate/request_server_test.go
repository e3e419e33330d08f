package validate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/helmpatch"
	"helm-validate/internal/lab"
)

// A sender sends objects to a real server as Helm does.
type sender struct {
	*lab.Cluster
	client   *dynamic.DynamicClient
	warnings []string
	dryRun   []string
}

func (s *sender) HandleWarningHeader(_ int, _, text string) { s.warnings = append(s.warnings, text) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startSender(t *testing.T, crd map[string]any, apply bool) *sender {
	s := &sender{Cluster: lab.RequireCluster(t, lab.ServerVersions[34], lab.DocumentsOnly)}
	config, err := clientcmd.BuildConfigFromFlags("", s.Kubeconfig)
	must(t, err)
	config.QPS, config.WarningHandler = -1, s
	s.client, err = dynamic.NewForConfig(config)
	must(t, err)
	must(t, s.send(t, Request{Object: crd}, apply))
	path := "/apis/" + crdspec.Read(crd).Group + "/v1/" + crdspec.Read(crd).Plural
	for range 100 {
		if status, _, _ := s.Call(http.MethodGet, path, nil); status == http.StatusOK {
			return s
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatal("the CRD is not served")
	return nil
}

func (s *sender) resource(object map[string]any) dynamic.ResourceInterface {
	plural, _ := meta.UnsafeGuessKindToResource((&unstructured.Unstructured{Object: object}).GroupVersionKind())
	if newManifest(object).api.ClusterScoped() {
		return s.client.Resource(plural)
	}
	return s.client.Resource(plural).Namespace(cmp.Or(fieldpath.As[string](object, "metadata", "namespace"), "default"))
}

func (s *sender) send(t *testing.T, r Request, apply bool) error {
	s.warnings = nil
	managedBy := fieldpath.New("metadata", "labels", "app.kubernetes.io/managed-by")
	object := &unstructured.Unstructured{Object: managedBy.With(fieldpath.Clone(r.Object), "Helm").(map[string]any)}
	resource, patch := s.resource(r.Object), helmpatch.Patch{Type: types.ApplyPatchType}
	options := metav1.PatchOptions{FieldManager: "helm", DryRun: s.dryRun}
	var err error
	switch {
	case apply:
		options.FieldValidation = metav1.FieldValidationStrict
		patch.Body, err = json.Marshal(object)
	case r.Live == nil:
		object.SetResourceVersion("")
		_, err = resource.Create(t.Context(), object, metav1.CreateOptions{FieldManager: "helm"})
		return err
	default:
		patch, err = helmpatch.ClientSide(r.Installed, object.Object, r.Live, false)
	}
	if err == nil && !patch.Empty() {
		_, err = resource.Patch(t.Context(), object.GetName(), patch.Type, patch.Body, options)
	}
	return err
}

// drift applies a patch, if there is one, as another field manager. It returns the live object.
func (s *sender) drift(t *testing.T, object, patch map[string]any) map[string]any {
	name := newManifest(object).name
	if patch != nil {
		body, err := json.Marshal(patch)
		must(t, err)
		options := metav1.PatchOptions{FieldManager: "other"}
		_, err = s.resource(object).Patch(t.Context(), name, types.MergePatchType, body, options)
		must(t, err)
	}
	live, err := s.resource(object).Get(t.Context(), name, metav1.GetOptions{})
	must(t, err)
	return live.Object
}

func statusOf(err error) *metav1.Status {
	if refusal, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus {
		return &refusal.ErrStatus
	}
	return nil
}

// TestRequestsAgainstServer sends each case to a real API server. The server must respond as the case says, and
// both CheckRequest and Explain must report the case's errors.
func TestRequestsAgainstServer(t *testing.T) {
	crd, cases := requestCases(t)
	s := startSender(t, crd, false)
	for _, c := range slices.DeleteFunc(cases, func(c requestCase) bool { return c.helmOnly }) {
		t.Run(c.name, func(t *testing.T) {
			r := c.request
			if r.Installed != nil {
				must(t, s.send(t, Request{Object: r.Installed}, c.apply))
				r.Live = s.drift(t, r.Installed, c.drift)
			}
			err := s.send(t, r, c.apply)
			if (err != nil) != (c.want != "") {
				t.Errorf("the server says %v, want %q", err, c.want)
			}
			expect(t, "with the live object", checkRequest(t, c.validator, r), c.want)
			if status := statusOf(err); status != nil || err == nil {
				t.Log("server:", err)
				expect(t, "Explain", c.validator.Explain(r, status, s.warnings), c.want)
			}
		})
	}
	t.Run("only the cluster knows", func(t *testing.T) { explainClusterRefusals(t, s) })
}

func explainClusterRefusals(t *testing.T, s *sender) {
	for _, text := range []string{
		"Namespace: {metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: baseline}}}",
		"LimitRange: {spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 10Gi}}, " +
			"{type: Container, max: {cpu: 1}}]}}",
		"Service: {metadata: {name: holder}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30085}]}}",
	} {
		must(t, s.send(t, Request{Object: short(t, text)}, false))
	}
	const deployment = "Deployment: {spec: {replicas: 2, $POD {containers: [{name: a, image: a, " +
		"ports: [{containerPort: 80, name: web}]}]}}}}"
	for _, c := range []struct {
		object, drift string
		apply         bool
		want          string
	}{
		{"PersistentVolumeClaim: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 50Gi}}}}", "",
			true, "cluster-refusal spec.resources.requests.storage"},
		{"Pod: {spec: {containers: [{name: a, image: a, resources: {requests: {cpu: 1}, limits: {cpu: 2}}}]}}", "",
			true, "cluster-refusal spec.containers[0].resources.limits.cpu"},
		{"Pod: {metadata: {namespace: strict}, spec: {hostPID: true, containers: [{name: a, image: a}]}}", "", false,
			"cluster-refusal kind"},
		{"Service: {spec: {type: NodePort, ports: [{port: 80, nodePort: 30085}]}}", "", true,
			"invalid-value spec.ports[0].nodePort"},
		{"Service: {metadata: {name: holder}, spec: {ports: [{port: 80}]}}", "", false,
			"cluster-refusal metadata.name"},
		{"Secret: {stringDate: {a: hunter2}}", "", true, "unknown-field stringDate"},
		{"Secret: {stringDate: {a: hunter2}}", "", false, "unknown-field stringDate"},
		{"Basket: {spec: {size: 30, fruit: [null]}}", "", false, "wrong-type spec.fruit[0], invalid-value spec.size"},
		{"Basket: {metadata: {name: b}, spec: {colour: 1}}", "", true, "wrong-type spec.colour"},
		{"Basket: {metadata: {name: c}, spec: {owner: a}}", "{spec: {size: 1}}", true, ""},
		{deployment,
			"{spec: {replicas: 5, template: {spec: {containers: [{name: a, image: b, " +
				"ports: [{containerPort: 80, name: http}]}]}}}}", true,
			"field-conflict spec.replicas, field-conflict spec.template.spec.containers[0].image, " +
				"field-conflict spec.template.spec.containers[0].ports[0].name"},
	} {
		r := Request{Object: short(t, c.object)}
		if c.drift != "" {
			must(t, s.send(t, r, c.apply))
			r.Installed, r.Live = r.Object, s.drift(t, r.Object, parse(t, c.drift))
		}
		err := s.send(t, r, c.apply)
		t.Log("server:", err)
		// This validator does not know the CRD.
		problems := newValidator(t, Options{ServerSideApply: c.apply}).Explain(r, statusOf(err), s.warnings)
		expect(t, c.object, problems, c.want)
	}
}

// TestUpdatesAgainstServer installs the valid objects, changes them field by field, and compares
// our verdict on each upgrade with that of a dry run.
func TestUpdatesAgainstServer(t *testing.T) {
	objects := validObjects(t)
	crd := objects[slices.IndexFunc(objects, func(o map[string]any) bool { return newManifest(o).api == crdAPI })]
	for _, apply := range []bool{false, true} {
		t.Run(fmt.Sprint("apply=", apply), func(t *testing.T) {
			s, random := startSender(t, crd, apply), rand.New(rand.NewPCG(*seed, 0))
			validator := validatorFor(t, 34, apply).WithCRDs(crd)
			tried, refused := 0, 0
			for _, installed := range objects {
				s.dryRun = nil
				if newManifest(installed).name == "" || s.send(t, Request{Object: installed}, apply) != nil {
					continue
				}
				live := s.drift(t, installed, nil)
				s.dryRun = []string{metav1.DryRunAll}
				for _, m := range mutationsOf(installed) {
					// A merge silently truncates a number to 32 bits, which we report as an error.
					overflows := m.change == fmt.Sprint("= ", int64(1<<40))
					if !*long && random.IntN(20) != 0 || m.path[0].Key == "metadata" || overflows ||
						isKnownDifference(34, m) {
						continue
					}
					if apply && m.path.Field() == "x-kubernetes-validations" {
						continue // an apply refuses a CRD that repeats a CEL rule, and our schema has no keys for them
					}
					r := Request{Object: m.object, Installed: installed, Live: live}
					err := s.send(t, r, apply)
					// The server may silently drop an unknown field, which we report as an error.
					isDropped := func(p Problem) bool { return p.Rule == UnknownField && err == nil }
					problems := slices.DeleteFunc(checkRequest(t, validator, r), isDropped)
					if (err == nil) != (summary(problems) == "") {
						t.Errorf("%s\n\tserver: %.200v\n\tours: %s", m, err, summary(problems))
					}
					r.Live = nil
					offline := slices.DeleteFunc(checkRequest(t, validator, r), hasRule(UnknownField))
					if err == nil && summary(offline) != "" {
						t.Errorf("%s: a false alarm offline: %s", m, summary(offline))
					}
					if tried++; err != nil {
						refused++
					}
				}
			}
			if t.Logf("%d upgrades, %d refused", tried, refused); refused == 0 || refused == tried {
				t.Error("the sample is one-sided")
			}
		})
	}
}

// TestRequestsAgainstHelm runs cases with the real Helm 3 and Helm 4: those about Helm itself and a sample of the
// rest, or all of them with -long.
func TestRequestsAgainstHelm(t *testing.T) {
	crd, cases := requestCases(t)
	helms := map[bool]string{false: lab.Helm3.Require(t), true: lab.Helm4.Require(t)}
	s := startSender(t, crd, false)
	for i, c := range cases {
		if c.drift != nil || !*long && !c.helmOnly && i%6 != 0 {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			chart, home := t.TempDir(), t.TempDir()
			must(t, os.Mkdir(filepath.Join(chart, "templates"), 0o755))
			const metadata = "{apiVersion: v2, name: shop, version: 1.0.0}"
			must(t, os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte(metadata), 0o644))
			upgrade := func(object map[string]any) (string, bool) {
				text, err := yaml.Marshal(object)
				must(t, err)
				must(t, os.WriteFile(filepath.Join(chart, "templates", "app.yaml"), text, 0o644))
				helm := exec.Command(filepath.Join(helms[c.apply], "helm"), "upgrade", "--install",
					fmt.Sprint("case-", i), chart)
				helm.Env = []string{"HOME=" + home, "KUBECONFIG=" + s.Kubeconfig}
				output, err := helm.CombinedOutput()
				return strings.TrimSpace(string(output)), err == nil
			}
			if c.request.Installed != nil {
				if output, accepted := upgrade(c.request.Installed); !accepted {
					t.Fatal(output)
				}
			}
			if output, accepted := upgrade(c.request.Object); accepted != (c.want == "") {
				t.Errorf("want %q, and Helm says: %s", c.want, output)
			}
		})
	}
}
