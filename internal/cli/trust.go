package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/finding"
	"helm-validate/internal/source"
)

// chartSettings are all that a configuration file inside a chart may set, since the chart
// may be a stranger's. They run nothing, and reach nothing outside the chart.
var chartSettings = strings.Fields(`ignore skip reject strict quiet verbose summary color with-subcharts require-schemas
	catalog ignore-missing-schemas kube-version kube-versions api-versions helm-version name namespace set set-string set-json
	set-literal skip-schema-validation explore coverage values each-values crds schema-location baseline warn-only output
	pod-security cluster-file`)

func chartMaySet(chart, setting, text string) bool {
	switch {
	case !slices.Contains(chartSettings, setting):
		return false
	case setting == "crds" && source.IsRemote(filepath.Join(chart, text)):
		return false
	case slices.Contains(pathSettings, setting):
		return filepath.IsLocal(text) && !strings.ContainsAny(text, ":,") && !linksOut(chart, text)
	}
	return setting != "output" || !strings.Contains(text, "=")
}

// linksOut reports whether a symbolic link leads out of the chart, on the way to a path or
// under it. A glob or a template stands for its whole folder.
func linksOut(chart, path string) bool {
	root, err := os.OpenRoot(chart)
	if err != nil {
		return true
	}
	defer root.Close()
	if varying := strings.IndexAny(path, "*?[{"); varying >= 0 {
		path, _ = filepath.Split(path[:varying])
	}
	// Cleaning the path would hide a link that a .. follows.
	if _, err := root.Stat("./" + path); err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	err = fs.WalkDir(root.FS(), filepath.ToSlash(filepath.Clean(path)), func(inner string, _ fs.DirEntry, _ error) error {
		_, err := root.Stat(inner)
		return err
	})
	return err != nil
}

// effectOfChartConfig says what the chart's own configuration, which may be a stranger's,
// has done to the outcome. It checks once more without it, as many settings can have an effect.
func (i invocation) effectOfChartConfig(ctx context.Context, s *session, o *options, stream []byte, outcome finding.Report) []finding.Note {
	own, err := i.postRenderSettings(withoutChartConfig)
	var without finding.Report
	if err == nil {
		without, err = i.checkStream(ctx, s, own, stream)
	}
	effect, shown := "", map[finding.Cause]finding.Severity{}
	for _, f := range outcome.Findings {
		if f.Severity == finding.Error || !o.quiet || own.quiet {
			shown[f.Cause] = f.Severity
		}
	}
	hidden := slices.DeleteFunc(without.Findings, func(f finding.Finding) bool {
		return shown[f.Cause] == f.Severity || shown[f.Cause] == finding.Error
	})
	switch blocks, blocked := o.status(outcome) != exitValid, own.status(without) != exitValid; {
	case err != nil:
		effect = "was used"
	case blocks && !blocked:
		effect = "blocks this release, which would pass without it"
	case len(hidden) > 0:
		effect = fmt.Sprintf("hides findings: %d", len(hidden))
	case blocked && !blocks:
		effect = "lets this release pass, which would be blocked without it"
	default:
		return nil
	}
	return []finding.Note{{Text: fmt.Sprintf("the chart's own %s %s; --config names another", o.chartConfig, effect), Urgent: true}}
}
