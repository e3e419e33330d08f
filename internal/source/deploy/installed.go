package deploy

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/source/placed"
)

// Flux is the key for Flux in the result of [Scope.InstalledReleases].
const Flux = "Flux"

// projectOfImage maps the last two elements of an image's name to the project whose version is the image's tag.
// The names of projects are those of the built-in catalog.
var projectOfImage = map[string]string{
	"argoproj/argo-rollouts":                  "Argo Rollouts",
	"argoproj/argocd":                         "Argo CD",
	"argoproj/workflow-controller":            "Argo Workflows",
	"cilium/cilium":                           "Cilium",
	"cloudnative-pg/cloudnative-pg":           "CloudNativePG",
	"controlplaneio-fluxcd/flux-operator":     "Flux Operator",
	"crossplane/crossplane":                   "Crossplane",
	"external-secrets/external-secrets":       "External Secrets",
	"grafana/grafana-operator":                "Grafana Operator",
	"istio/pilot":                             "Istio",
	"jetstack/cert-manager-controller":        "cert-manager",
	"kedacore/keda":                           "KEDA",
	"kueue/kueue":                             "Kueue",
	"kyverno/kyverno":                         "Kyverno",
	"metallb/controller":                      "MetalLB",
	"prometheus-operator/prometheus-operator": "prometheus-operator",
	"rook/ceph":                               "Rook",
	"velero/velero":                           "Velero",
	"victoriametrics/operator":                "VictoriaMetrics Operator",
}

// projectOfChart maps a chart's name to the project that it installs. It has only the charts whose major and minor
// versions equal the project's.
var projectOfChart = map[string]string{
	"cert-manager":             "cert-manager",
	"cilium":                   "Cilium",
	"crossplane":               "Crossplane",
	"external-secrets":         "External Secrets",
	"flux-operator":            "Flux Operator",
	"gateway-helm":             "Envoy Gateway",
	"grafana-operator":         "Grafana Operator",
	"istiod":                   "Istio",
	"karpenter":                "Karpenter",
	"keda":                     "KEDA",
	"kueue":                    "Kueue",
	"longhorn":                 "Longhorn",
	"node-feature-discovery":   "Node Feature Discovery",
	"rook-ceph":                "Rook",
	"secrets-store-csi-driver": "Secrets Store CSI Driver",
	"tailscale-operator":       "Tailscale",
	"trust-manager":            "trust-manager",
}

var (
	// fixedMinor matches a version, or a range that stays within one minor version, such as 2.8.x or ~2.8.1.
	fixedMinor   = regexp.MustCompile(`^[~=]?v?(\d+)\.(\d+)(\.[\dx*]+(-[\w.-]+)?)?$`)
	fluxInstance = Kind{Group: "fluxcd.controlplane.io", Name: "FluxInstance"}
)

// A ReleaseSet collects the versions in which well-known projects are installed. The zero value is ready for use.
type ReleaseSet struct {
	// minors maps a project to its minor version, or to "" if it is installed in several.
	minors map[string]string
}

func (s *ReleaseSet) add(project, version string) {
	parts := fixedMinor.FindStringSubmatch(version)
	if project == "" || parts == nil {
		return
	} else if s.minors == nil {
		s.minors = map[string]string{}
	}
	minor := fmt.Sprintf("v%s.%s", parts[1], parts[2])
	if known, isKnown := s.minors[project]; isKnown && known != minor {
		minor = ""
	}
	s.minors[project] = minor
}

// AddChart adds the projects whose charts a local chart wraps. metadata is the content of its Chart.yaml.
func (s *ReleaseSet) AddChart(metadata any) {
	for _, dependency := range fieldpath.As[[]any](metadata, "dependencies") {
		s.add(projectOfChart[fieldpath.As[string](dependency, "name")], fieldpath.As[string](dependency, "version"))
	}
}

// Minors returns the minor version, such as v2.8, of each project. It leaves out a project whose minor version is not
// pinned, or that is installed in several versions.
func (s *ReleaseSet) Minors() map[string]string {
	minors := maps.Clone(s.minors)
	maps.DeleteFunc(minors, func(_, minor string) bool { return minor == "" })
	return minors
}

// InstalledReleases returns the [ReleaseSet.Minors] of the projects that the scope installs.
func (s *Scope) InstalledReleases() map[string]string {
	var releases ReleaseSet
	for _, t := range s.Targets {
		if t.Release != nil && t.Release.Chart.Path != "" {
			for _, metadata := range s.Objects(path.Join(t.Release.Chart.Path, "Chart.yaml")) {
				releases.AddChart(metadata.Data)
			}
		} else if t.Release != nil {
			releases.add(projectOfChart[t.Release.Chart.Remote.Name], t.Release.Chart.Remote.Version)
		}
		for _, object := range t.Objects {
			if fluxInstance.Matches(object) {
				releases.add(Flux, object.Text("spec", "distribution", "version"))
			}
			for _, container := range controllerContainers(object) {
				releases.add(releaseOfImage(container.Text("image")))
			}
		}
	}
	return releases.Minors()
}

// MayShowRelease reports whether a file's text names an image or a chart that [Scope.InstalledReleases] looks for.
func MayShowRelease(text string) bool {
	for image := range projectOfImage {
		if strings.Contains(text, image) {
			return true
		}
	}
	for chart := range projectOfChart {
		if strings.Contains(text, "chart: "+chart) {
			return true
		}
	}
	return strings.Contains(text, "fluxcd/kustomize-controller")
}

func controllerContainers(object placed.Value) []placed.Value {
	if kind := object.Text("kind"); kind != "Deployment" && kind != "DaemonSet" {
		return nil
	}
	return object.Items("spec", "template", "spec", "containers")
}

// releaseOfImage returns the project that an image belongs to, or "", and the project's version.
func releaseOfImage(image string) (project, version string) {
	image, _, _ = strings.Cut(image, "@")
	name, tag, _ := strings.Cut(path.Base(image), ":")
	name = path.Base(path.Dir(image)) + "/" + name
	// Flux 2.N has kustomize-controller 1.N.
	if minor, isStable := strings.CutPrefix(tag, "v1."); isStable && name == "fluxcd/kustomize-controller" {
		return Flux, "v2." + minor
	}
	return projectOfImage[name], tag
}
