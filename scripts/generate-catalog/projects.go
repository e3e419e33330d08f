package main

// A project is a Go module that defines custom resource kinds.
//
// The modules are downloaded one by one, and are not in go.mod. Several build only with their own
// replace directives, and together they would force each other's dependencies to newer versions.
type project struct {
	name, module, version string
	// files is a glob for the module's CRD manifests. If it is empty, the CRDs are generated from the Go types.
	files string
}

var projects = []project{
	{"prometheus-operator", "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring", "v0.95.2", ""},
	// The experimental channel has all the fields of the standard one.
	{"Gateway API", "sigs.k8s.io/gateway-api", "v1.6.3", "config/crd/experimental/*.yaml"},
	{"cert-manager", "github.com/cert-manager/cert-manager", "v1.21.3", "deploy/crds/*.yaml"},
	{"Vertical Pod Autoscaler", "k8s.io/autoscaler/vertical-pod-autoscaler", "v1.8.1", "deploy/vpa-v1-crd-gen.yaml"},
	{"KEDA", "github.com/kedacore/keda/v2", "v2.21.0", "config/crd/bases/*.yaml"},
	{"Istio", "istio.io/api", "v1.32.0", "kubernetes/customresourcedefinitions.gen.yaml"},
	{"Flux helm-controller", "github.com/fluxcd/helm-controller/api", "v1.6.5", ""},
	{"Flux kustomize-controller", "github.com/fluxcd/kustomize-controller", "v1.9.6", "config/crd/bases/*.yaml"},
	{"Flux source-controller", "github.com/fluxcd/source-controller", "v1.9.6", "config/crd/bases/*.yaml"},
	{"Argo CD", "github.com/argoproj/argo-cd/v3", "v3.5.13", "manifests/crds/*-crd.yaml"},
	{"External Secrets", "github.com/external-secrets/external-secrets", "v1.3.2", "config/crds/bases/*.yaml"},
	{"Traefik", "github.com/traefik/traefik/v3", "v3.7.13",
		"docs/content/reference/dynamic-configuration/traefik.io_*.yaml"},
	{"Cilium", "github.com/cilium/cilium", "v1.20.5", "pkg/k8s/apis/cilium.io/client/crds/*/*.yaml"},
	{"OpenShift API", "github.com/openshift/api", "v0.0.0-20260318185450-1f2fa3f09f4e",
		"route/v1/zz_generated.crd-manifests/routes.crd.yaml"},
}
