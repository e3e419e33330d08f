package cluster

import (
	"context"
	"fmt"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"helm-validate/validate"
)

var featureGauge = regexp.MustCompile(`(?m)^kubernetes_feature_enabled\{name="(\w+)"[^}]*\} ([01])$`)

// featureGates returns the server's feature gates that are not at their defaults. Only the server's metrics show
// them, so the result is empty if the user may not read those, or if the server does not publish them.
func (c *Client) featureGates(ctx context.Context) (validate.FeatureGates, error) {
	metrics, err := c.get(ctx, "/metrics")
	if err != nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("cannot read the cluster's feature gates: %w", err)
	}
	gates := validate.FeatureGates{}
	for _, gauge := range featureGauge.FindAllSubmatch(metrics, -1) {
		gates[string(gauge[1])] = string(gauge[2]) == "1"
	}
	return gates.Changed(c.Version), nil
}
