package kustomize

import (
	"path"
	"slices"
	"strings"

	"helm-validate/internal/base/download"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// A valuesReader reads the values of an entry of helmCharts.
type valuesReader struct {
	*build
	// folder is the kustomization's folder. home is where the chart is or would be unpacked, relative to folder.
	folder, home string
	chart        deploy.Chart
}

// layers returns valuesFile and valuesInline in the order that valuesMerge gives, and then additionalValuesFiles.
func (r valuesReader) layers(entry placed.Value) (layers []deploy.Layer) {
	file, inline, order := entry.Get("valuesFile"), entry.Get("valuesInline"), entry.Get("valuesMerge")
	hasInline := len(inline.Keys()) > 0
	if hasInline && order.Text() == "merge" && file.Text() == "" { // the chart's defaults then win
		file = order.StandsFor(path.Join(r.home, "values.yaml"))
	}
	if file.Text() != "" && (!hasInline || order.Text() != "replace") {
		layers = append(layers, r.file(file))
	}
	switch order.Text() {
	case "", "override":
		if hasInline {
			layers = overridden(layers, inline)
		}
	case "merge", "replace":
		if hasInline {
			layers = append([]deploy.Layer{{File: inline.YAML()}}, layers...)
		}
	default:
		r.refuse(order, "valuesMerge must be merge, override or replace", "")
	}
	for _, additional := range entry.Items("additionalValuesFiles") {
		layers = append(layers, r.file(additional))
	}
	return layers
}

// overridden appends valuesInline to layers, which holds the layer of valuesFile if there is one. kustomize merges the
// two itself, and drops a key that the inline values set to null, so the chart's default applies.
func overridden(layers []deploy.Layer, inline placed.Value) []deploy.Layer {
	for key, value := range fieldpath.Walk(inline.Data) {
		if value != nil || slices.ContainsFunc(key, func(step fieldpath.Step) bool { return step.InList }) {
			continue
		}
		inline = inline.Becomes(key.Without(inline.Data))
		if len(layers) == 0 || layers[0].File == nil {
			continue
		} else if read := placed.Read(layers[0].File); len(read) == 1 && read[0].At(key).Exists() {
			layers[0].File = read[0].Becomes(key.Without(read[0].Data)).YAML()
		}
	}
	return append(layers, deploy.Layer{File: inline.YAML()})
}

func (r valuesReader) file(entry placed.Value) deploy.Layer {
	if inner, isInChart := strings.CutPrefix(path.Clean(entry.Text()), r.home+"/"); isInChart && r.chart.Path == "" {
		return deploy.Layer{InChart: entry.Becomes(inner)}
	} else if isURL(entry.Text()) {
		r.target.Failures = append(r.target.Failures, deploy.Failure(rule.UncheckedSource, entry,
			download.ShownURL(entry.Text())+" is not in this repository, so what it may set was not checked", ""))
		return deploy.Layer{Missing: true}
	}
	file, exists := r.resolve(r.folder, entry.Text(), entry)
	if !exists {
		return deploy.Layer{Missing: true}
	}
	content, err := r.Repository.File(file)
	if err != nil {
		r.refuse(entry, err.Error(), "")
	}
	return deploy.ValuesIn(content)
}
