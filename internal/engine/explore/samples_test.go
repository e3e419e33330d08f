package explore

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// objects are valid manifests. Every sample must be valid as a field of some map in them.
const objects = `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {selector: {matchLabels: {sample: one}},
  template: {metadata: {labels: {sample: one}}, spec: {volumes: [{name: sample}],
  containers: [{name: a, image: a, ports: [{containerPort: 1}],
  resources: {limits: {}}, volumeMounts: [{name: sample, mountPath: /a}]}]}}}}
--- {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a}, spec: {selector: {matchLabels: {a: a}},
  template: {metadata: {labels: {a: a}}, spec: {containers: [{name: a, image: a}]}}}}
--- {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {type: LoadBalancer, ports: [{port: 1}]}}
--- {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a},
  spec: {rules: [{http: {paths: [{path: /, pathType: Exact, backend: {service: {name: a, port: {name: a}}}}]}}]}}
--- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a}, spec: {}}
--- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}}
--- {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a},
  spec: {maxReplicas: 1, scaleTargetRef: {apiVersion: apps/v1, kind: A, name: a}}}
--- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a}, spec: {}}
--- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}}
`

func TestEverySampleIsValidWhereItBelongs(t *testing.T) {
	validator, err := validate.New(validate.Options{})
	if err != nil {
		t.Fatal(err)
	}
	unplaced := maps.Clone(samples())
	for _, document := range renderer.ReadManifests(textfile.New("hosts", objects)) {
		for path, value := range fieldpath.Walk(document.Object()) {
			_, isMap := value.(map[string]any)
			if !isMap || strings.HasSuffix(strings.ToLower(path.Field()), "labels") {
				continue
			}
			for field, sample := range unplaced {
				at := path.Child(field)
				if field == "podDisruptionBudget" && document.Object()["kind"] == "PodDisruptionBudget" {
					at = fieldpath.New("spec")
				}
				problems, _ := validator.Check(at.With(document.Object(), sample).(map[string]any))
				if !slices.ContainsFunc(problems, func(p validate.Problem) bool { return !p.Warning }) {
					delete(unplaced, field)
				}
			}
		}
	}
	if len(unplaced) > 0 {
		t.Errorf("no object takes %v", unplaced)
	}
}
