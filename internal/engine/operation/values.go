package operation

import (
	"cmp"
	"maps"
	"slices"

	"helm.sh/helm/v3/pkg/chartutil"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/chartindex"
	"helm-validate/renderer"
)

// Values returns the user's values, together with the stored values that Helm reuses. given may be nil.
func (p *Plan) Values(given *renderer.Values) *renderer.Values {
	user := cmp.Or(given, &renderer.Values{})
	reuses := p.ReuseValues || p.ResetThenReuseValues || len(user.Merged) == 0
	if p.storedRevision == 0 || p.ResetValues || !reuses {
		return given
	}
	stored := chartindex.Layer{Values: p.Stored.Config, Revision: p.storedRevision}
	values := &renderer.Values{
		Merged: coalesce(user.Merged, stored.Values),
		Layers: slices.Concat([]chartindex.Layer{stored}, user.Layers),
	}
	if p.ReuseValues { // the installed chart's defaults replace those of the new chart
		defaults := coalesce(stored.Values, p.Stored.Chart.Values)
		values.Defaults = chartindex.Layer{Values: defaults, Revision: p.storedRevision}
	}
	return values
}

// coalesce returns values merged over defaults, as Helm merges them. The result is never nil, and shares no map with
// either argument.
func coalesce(values, defaults map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, fieldpath.Clone(values).(map[string]any))
	return chartutil.CoalesceTables(merged, fieldpath.Clone(defaults).(map[string]any))
}
