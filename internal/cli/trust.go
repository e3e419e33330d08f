package cli

import (
	"path/filepath"
	"slices"
	"strings"
)

// chartSettings are all that a configuration file inside a chart may set, since the chart
// may be a stranger's. They run nothing, and reach nothing outside the chart.
var chartSettings = strings.Fields(`ignore skip reject strict quiet verbose summary color with-subcharts require-schemas
	ignore-missing-schemas kube-version kube-versions api-versions helm-version name namespace set set-string set-json
	set-literal skip-schema-validation explore coverage values each-values crds schema-location baseline warn-only output`)

func chartMaySet(setting, text string) bool {
	switch {
	case !slices.Contains(chartSettings, setting):
		return false
	case slices.Contains(pathSettings, setting):
		return filepath.IsLocal(text) && !strings.ContainsAny(text, ":,")
	}
	return setting != "output" || !strings.Contains(text, "=")
}
