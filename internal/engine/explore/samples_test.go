package explore

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// hosts are valid objects with room, under each {} and each item, for the samples.
const hosts = `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {selector: {matchLabels: {sample: one}}, template: {metadata: {labels: {sample: one}},
  spec: {volumes: [{name: sample}], containers: [{name: a, image: a, ports: [{containerPort: 1}], resources: {limits: {}}, volumeMounts: [{name: sample, mountPath: /a}]}]}}}}
--- {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a}, spec: {selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}}, spec: {containers: [{name: a, image: a}]}}}}
--- {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {type: LoadBalancer, ports: [{port: 1}]}}
--- {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a}, spec: {rules: [{http: {paths: [{path: /, pathType: Exact, backend: {service: {name: a, port: {name: a}}}}]}}]}}
--- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a}, spec: {}}
--- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}}
--- {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a}, spec: {maxReplicas: 1, scaleTargetRef: {apiVersion: apps/v1, kind: A, name: a}}}
--- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a}, spec: {}}
--- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}}
`

func TestEverySampleIsValidWhereItBelongs(t *testing.T) {
	validator, err := validate.New(validate.Options{})
	if err != nil {
		t.Fatal(err)
	}
	homeless := maps.Clone(samples())
	for _, host := range renderer.ReadManifests(renderer.NewFile("hosts", hosts)) {
		for path, value := range fieldpath.Walk(host.Object()) {
			if _, isMap := value.(map[string]any); !isMap || strings.HasSuffix(strings.ToLower(path.Field()), "labels") {
				continue
			}
			for field, sample := range homeless {
				at := path.Child(field)
				if field == "podDisruptionBudget" && host.Object()["kind"] == "PodDisruptionBudget" {
					at = fieldpath.New("spec")
				}
				problems, _ := validator.Check(at.With(host.Object(), sample).(map[string]any))
				if !slices.ContainsFunc(problems, func(p validate.Problem) bool { return !p.Warning }) {
					delete(homeless, field)
				}
			}
		}
	}
	if len(homeless) > 0 {
		t.Errorf("no object takes %v", homeless)
	}
}
