package main

// A source is a Go module that has the CRD manifests of one release of a project.
//
// The modules are downloaded one by one, and are not in go.mod. Several build only with their own
// replace directives, and together they would force each other's dependencies to newer versions.
type source struct {
	project string
	// release is the project's version. If it is empty, it is the version of the module.
	release string
	// module is path@version.
	module string
	// files holds glob patterns for the CRD manifests, separated by spaces.
	files string
}

const (
	// kubebuilder is where projects that were started with Kubebuilder keep their CRDs.
	kubebuilder = "config/crd/bases/*.yaml"
	// fluxOperator also has the manifests of each Flux release that it can install.
	fluxOperator = "github.com/controlplaneio-fluxcd/flux-operator@v0.59.0"
)

// sources lists the releases of each project from the oldest to the newest.
var sources = []source{
	fluxRelease("v2.2.3"),
	fluxRelease("v2.3.0"),
	fluxRelease("v2.4.0"),
	fluxRelease("v2.5.1"),
	fluxRelease("v2.6.4"),
	fluxRelease("v2.7.5"),
	fluxRelease("v2.8.8"),
	fluxRelease("v2.9.5"),
	{"Flux", "v2.10", "github.com/fluxcd/helm-controller@v1.7.3", kubebuilder},
	{"Flux", "v2.10", "github.com/fluxcd/kustomize-controller@v1.10.3", kubebuilder},
	{"Flux", "v2.10", "github.com/fluxcd/notification-controller@v1.10.2", kubebuilder},
	{"Flux", "v2.10", "github.com/fluxcd/source-controller@v1.10.3", kubebuilder},
	{"Flux Operator", "", fluxOperator, kubebuilder},

	{"Argo CD", "", "github.com/argoproj/argo-cd/v3@v3.6.7", "manifests/crds/*-crd.yaml"},
	{"Argo Rollouts", "", "github.com/argoproj/argo-rollouts@v1.11.0", "manifests/crds/*-crd.yaml"},
	{"Argo Workflows", "", "github.com/argoproj/argo-workflows/v4@v4.0.5", "manifests/base/crds/full/argoproj*.yaml"},
	{
		"AWS Load Balancer Controller", "", "sigs.k8s.io/aws-load-balancer-controller/v3@v3.8.0",
		kubebuilder + " config/crd/gateway/gateway-crds.yaml",
	},
	{"Barman Cloud plugin", "", "github.com/cloudnative-pg/plugin-barman-cloud@v0.15.0", kubebuilder},
	{"cert-manager", "", "github.com/cert-manager/cert-manager@v1.21.3", "deploy/crds/*.yaml"},
	{"Cilium", "", "github.com/cilium/cilium@v1.20.5", "pkg/k8s/apis/cilium.io/client/crds/*/*.yaml"},
	{"CloudNativePG", "", "github.com/cloudnative-pg/cloudnative-pg@v1.31.0", kubebuilder},
	{"Crossplane", "", "github.com/crossplane/crossplane/v2@v2.4.3", "cluster/crds/*.yaml"},
	{"CSI snapshotter", "", "github.com/kubernetes-csi/external-snapshotter/client/v8@v8.7.0", "config/crd/*_*.yaml"},
	{
		"Envoy Gateway", "", "github.com/envoyproxy/gateway@v1.10.0",
		"charts/gateway-helm/charts/crds/crds/generated/*.yaml",
	},
	{"External Secrets", "", "github.com/external-secrets/external-secrets@v0.16.2", "config/crds/bases/*.yaml"},
	{"External Secrets", "", "github.com/external-secrets/external-secrets@v1.3.2", "config/crds/bases/*.yaml"},
	{"ExternalDNS", "", "sigs.k8s.io/external-dns@v0.24.0", "config/crd/standard/*.yaml"},
	{"Gardener", "", "github.com/gardener/gardener@v1.155.2", "example/resource-manager/10-crd-*.yaml"},
	// Gateway API's experimental channel has all the fields of its standard channel.
	{"Gateway API", "", "sigs.k8s.io/gateway-api@v1.7.0", "config/crd/experimental/*.yaml"},
	{"Grafana Operator", "", "github.com/grafana/grafana-operator/v5@v5.24.0", kubebuilder},
	{"Istio", "", "istio.io/api@v1.32.0", "kubernetes/customresourcedefinitions.gen.yaml"},
	{"Karpenter", "", "sigs.k8s.io/karpenter@v1.15.2", "pkg/apis/crds/karpenter.sh_*.yaml"},
	{"Karpenter", "", "github.com/aws/karpenter-provider-aws@v1.15.3", "pkg/apis/crds/karpenter.k8s.aws_*.yaml"},
	{"KEDA", "", "github.com/kedacore/keda/v2@v2.21.0", kubebuilder},
	{"Kueue", "", "sigs.k8s.io/kueue@v0.17.0", "config/components/crd/bases/*.yaml"},
	{"Kyverno", "", "github.com/kyverno/kyverno@v1.19.1", "config/crds/*kyverno*/*.yaml"},
	{"Longhorn", "", "github.com/longhorn/longhorn-manager@v1.13.1", "k8s/crds.yaml"},
	{"MetalLB", "", "go.universe.tf/metallb@v0.16.2", kubebuilder},
	{
		"Network Plumbing Working Group", "",
		"github.com/k8snetworkplumbingwg/network-attachment-definition-client@v1.7.7", "artifacts/networks-crd.yaml",
	},
	{"Node Feature Discovery", "", "sigs.k8s.io/node-feature-discovery@v0.20.1", "deployment/base/nfd-crds/nfd-*.yaml"},
	// OpenShift's cluster settings, such as ClusterVersion, are left out. The installer creates those objects, and
	// repositories list only the fields that they change.
	openShiftAPI("machineconfiguration", "*_containerruntimeconfigs-Default"),
	openShiftAPI("machineconfiguration", "*_kubeletconfigs"),
	openShiftAPI("machineconfiguration", "*_machineconfigpools-Default"),
	openShiftAPI("machineconfiguration", "*_machineconfigs"),
	openShiftAPI("operator", "*_ingresscontrollers"),
	openShiftAPI("route", "*"),
	openShiftAPI("security", "*"),
	{"OpenTelemetry Operator", "", "github.com/open-telemetry/opentelemetry-operator@v0.165.0", kubebuilder},
	{"Operator Lifecycle Manager API", "", "github.com/operator-framework/api@v0.47.1", "crds/*.yaml"},
	{
		"prometheus-operator", "", "github.com/prometheus-operator/prometheus-operator@v0.95.2",
		"example/prometheus-operator-crd-full/*.yaml",
	},
	{"Rook", "", "github.com/rook/rook@v1.20.6", "deploy/examples/crds.yaml"},
	{"Sealed Secrets", "", "github.com/bitnami-labs/sealed-secrets@v0.40.0", "helm/sealed-secrets/crds/*.yaml"},
	{"Secrets Store CSI Driver", "", "sigs.k8s.io/secrets-store-csi-driver@v1.6.0", kubebuilder},
	{"Tailscale", "", "tailscale.com@v1.106.5", "cmd/k8s-operator/deploy/crds/*.yaml"},
	{"Tekton Pipelines", "", "github.com/tektoncd/pipeline@v1.19.0", "config/300-crds/*.yaml"},
	{
		"Traefik", "", "github.com/traefik/traefik/v3@v3.8.3",
		"docs/content/reference/dynamic-configuration/traefik.io_*.yaml",
	},
	{"trust-manager", "", "github.com/cert-manager/trust-manager@v0.25.0", "deploy/crds/trust.cert-manager.io_*.yaml"},
	{"Velero", "", "github.com/vmware-tanzu/velero@v1.18.3", "config/crd/*/bases/*.yaml"},
	{"Vertical Pod Autoscaler", "", "k8s.io/autoscaler/vertical-pod-autoscaler@v1.8.1", "deploy/vpa-v1-crd-gen.yaml"},
	{
		"VictoriaMetrics Operator", "", "github.com/VictoriaMetrics/operator@v0.74.1",
		"config/crd/overlay/crd.descriptionless.yaml",
	},
}

func fluxRelease(release string) source {
	return source{"Flux", release, fluxOperator, "config/data/flux/" + release + "/*.yaml"}
}

func openShiftAPI(group, crds string) source {
	const module = "github.com/openshift/api@v0.0.0-20260318185450-1f2fa3f09f4e"
	return source{"OpenShift API", "2026-03-18", module, group + "/v1/zz_generated.crd-manifests/" + crds + ".crd.yaml"}
}
