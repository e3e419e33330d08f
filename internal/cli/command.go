package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"helm-validate/internal/engine/judge"
)

// validate is the command: it checks the inputs, and reports on stdout.
func (i invocation) validate(arguments []string) (int, error) {
	first, err := i.settingsFor(".")
	if err != nil {
		return 0, err
	}
	var inputs []input
	for _, argument := range arguments {
		found, err := classify(argument, first.remote.Repo != "")
		if err != nil {
			return 0, err
		}
		inputs = append(inputs, found...)
	}
	settings := make([]*options, len(inputs))
	for n, in := range inputs {
		if settings[n], err = i.settingsFor(in.folder()); err != nil {
			return 0, err
		}
	}
	// What concerns the report as a whole is set by the first input's configuration.
	t := newTally(i.watch(settings[0].timeout))
	manifests, err := readAll(inputs, settings, t)
	if err != nil {
		return 0, err
	}
	// The CRDs in one file serve all inputs.
	crds := judge.CRDs(slices.Concat(manifests...))
	for n, in := range inputs {
		t.watchdog.progress("%s (%d of %d)", cmp.Or(in.chart, in.folder()), n+1, len(inputs))
		if in.chart != "" {
			err = settings[n].validateChart(in.chart, crds, t)
		} else {
			err = settings[n].validateManifests(manifests[n], crds, t)
		}
		if err != nil {
			return 0, err
		}
	}
	if t.matrixFiles == 0 && len(settings[0].eachValues) > 0 && settings[0].flags.Changed("each-values") {
		t.note("--each-values %s matches no file", strings.Join(settings[0].eachValues, ", "))
	}
	t.watchdog.stop()
	outcome, err := t.close(settings[0], true)
	if err != nil {
		return 0, err
	}
	return settings[0].status(outcome), settings[0].publish(outcome, os.Stdout, i.version)
}
