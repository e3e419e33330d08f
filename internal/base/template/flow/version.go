package flow

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
)

var (
	versionKey    = regexp.MustCompile(`(?i)version|^tag$`)
	kubernetesKey = regexp.MustCompile(`(?i)kube|k8s`)
	versionBound  = regexp.MustCompile(`(v?)(\d+(?:\.\d+){0,2})`)
)

// versionTest models semverCompare as a test for equality with one version that satisfies the constraint. It
// ignores keys that hold the Kubernetes version, which belongs to the cluster even if a value can override it.
func versionTest(constraint, version *value) *Condition {
	example := versionIn(constraint.texts()[0])
	var ways []*Condition
	for _, v := range version.reach((*value).sources) {
		if v.key == nil || example == "" {
			continue
		}
		if versionKey.MatchString(v.key.name) && !kubernetesKey.MatchString(v.key.name) {
			ways = append(ways, &Condition{Test: Equals, Key: v.key, Operand: example, Partial: true})
		}
	}
	if ways == nil {
		return nil
	}
	return some(ways...)
}

// versionIn returns a version that satisfies the constraint and is next to its first bound, or "" if it finds none.
func versionIn(constraint string) string {
	allowed, err := semver.NewConstraint(constraint)
	bound := versionBound.FindStringSubmatch(constraint)
	if err != nil || bound == nil || strings.Contains(constraint, Any) {
		return ""
	}
	edge, err := semver.NewVersion(bound[2])
	if err != nil {
		return ""
	}
	major, minor, patch := edge.Major(), edge.Minor(), edge.Patch()
	before := func(n uint64) uint64 { return max(n, 1) - 1 }
	for _, near := range [][3]uint64{
		{major, minor, patch}, {major, minor, patch + 1}, {major, minor + 1, 0},
		{major, minor, before(patch)}, {major, before(minor), 0}, {before(major), 0, 0},
	} {
		if v := semver.New(near[0], near[1], near[2], "", ""); allowed.Check(v) {
			return fmt.Sprint(bound[1], v)
		}
	}
	return ""
}
