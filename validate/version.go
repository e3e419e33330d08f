package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"helm-validate/validate/internal/catalog"
)

// A KubeVersion is a version of Kubernetes. The zero value is the newest embedded one.
type KubeVersion struct {
	minor, patch int
	full         string
}

// ParseKubeVersion parses a version such as 1.34, 1.34.3 or v1.34.3-eks-1.
func ParseKubeVersion(text string) (KubeVersion, error) {
	parsed, err := version.ParseGeneric(text)
	if err != nil || parsed.Major() != 1 || parsed.Minor() == 0 {
		return KubeVersion{}, fmt.Errorf("%q is not a Kubernetes version such as 1.34 or v1.34.3", text)
	}
	v := KubeVersion{minor: int(parsed.Minor()), patch: int(parsed.Patch())}
	if len(parsed.Components()) > 2 {
		v.full = "v" + strings.TrimPrefix(strings.TrimSpace(text), "v")
	}
	return v, nil
}

// EmbeddedVersions lists the versions whose schemas are built in, newest first.
func EmbeddedVersions() []KubeVersion {
	var versions []KubeVersion
	for minor := catalog.Newest; minor >= catalog.Oldest; minor-- {
		versions = append(versions, KubeVersion{minor: minor})
	}
	return versions
}

func (k KubeVersion) number() int { return cmp.Or(k.minor, catalog.Newest) }

// String returns the major and minor version, such as 1.34.
func (k KubeVersion) String() string { return minorVersion(k.number()) }

// Full returns the version as a cluster reports it and a chart sees it, such as v1.34.3-eks-1.
func (k KubeVersion) Full() string { return cmp.Or(k.full, k.schemaFolder()) }

// Nearest returns the embedded version whose schemas are used for this one.
func (k KubeVersion) Nearest() KubeVersion { return KubeVersion{minor: catalog.Nearest(k.number())} }

// APIs lists what a cluster of this version serves by default, as Helm's .Capabilities
// does: each group/version, and each group/version/Kind.
func (k KubeVersion) APIs() []string {
	var names []string
	for _, api := range catalog.Served(k.number()) {
		names = append(names, api.Version, api.String())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (k KubeVersion) schemaFolder() string { return fmt.Sprintf("v%s.%d", k, k.patch) }

func minorVersion(minor int) string { return "1." + strconv.Itoa(minor) }

// allowForNewerVersion lowers unknown fields and APIs to warnings, since a newer Kubernetes may have added them.
func allowForNewerVersion(problems []Problem) {
	for i, p := range problems {
		if p.Rule == UnknownField || p.Rule == UnknownAPI {
			problems[i].Warning = true
		}
	}
}
