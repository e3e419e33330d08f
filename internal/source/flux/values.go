package flux

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"strings"

	"helm.sh/helm/v3/pkg/strvals"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// addValues adds a HelmRelease's values to the release: the entries of spec.valuesFrom in order, and then spec.values.
func (c *cluster) addValues(t *deploy.Target, release *deploy.Release) (complete bool) {
	inline := t.Declared.Get("spec", "values")
	merge := newValuesMerge(inline)
	var afterInline []deploy.Layer
	for _, entry := range t.Declared.Items("spec", "valuesFrom") {
		text, isSet := c.valuesText(t, entry)
		switch {
		case !isSet:
		case entry.Text("targetPath") != "":
			layer, err := targetedLayer(entry, text)
			if err != nil {
				t.Fail(rule.InvalidBuild, entry.Get("targetPath"), err.Error(),
					"Flux reads the value as --set does, so a comma in it must be escaped")
			} else if beatsInline, err := merge.assign(layer); err != nil {
				t.Fail(rule.InvalidBuild, entry.Get("targetPath"), err.Error(),
					"other values give a part of this path another type")
			} else if beatsInline {
				afterInline = append(afterInline, layer)
			} else {
				release.Layers = append(release.Layers, layer)
			}
		default:
			layer := deploy.ValuesIn(text.Content())
			if layer.Missing && entry.Text("kind") == "Secret" {
				t.Note("values that are encrypted, or are only in the cluster, were not read, " +
					"and what they may set was not checked")
			}
			merge.add(layer)
			release.Layers = append(release.Layers, layer)
		}
	}
	if inline.Keys() != nil {
		release.Layers = append(release.Layers, deploy.Layer{File: inline.YAML()})
	}
	release.Layers = append(release.Layers, afterInline...)
	return !t.Incomplete
}

// A valuesMerge finds out whether an entry with a targetPath wins over the inline values. Flux merges the inline values
// before each such entry, and once more at the end. So the entry only wins where it writes into a map or a list that
// the merged values still share with the inline ones.
type valuesMerge struct {
	inline, merged map[string]any
	// pending are the layers that have not been merged yet. Most releases have no targetPath, and never need the merge.
	pending []deploy.Layer
}

func newValuesMerge(inline placed.Value) *valuesMerge {
	return &valuesMerge{inline: fieldpath.As[map[string]any](fieldpath.Clone(inline.Data))}
}

func (m *valuesMerge) add(layer deploy.Layer) {
	if layer.File != nil {
		m.pending = append(m.pending, layer)
	}
}

func (m *valuesMerge) assign(targeted deploy.Layer) (beatsInline bool, err error) {
	for _, layer := range m.pending {
		values, _, _ := yamldoc.Read(layer.File.Text) // the release's job reports invalid YAML
		m.merged = loader.MergeMaps(m.merged, fieldpath.As[map[string]any](values))
	}
	m.pending = nil
	m.merged = loader.MergeMaps(m.merged, m.inline)
	before := fieldpath.Clone(m.inline)
	err = targeted.Assign(m.merged)
	return len(m.inline) > 0 && !reflect.DeepEqual(before, any(m.inline)), err
}

// valuesText returns the text that an entry of valuesFrom names. It is [deploy.Unknown] if the ConfigMap or Secret is
// not in the repository.
func (c *cluster) valuesText(t *deploy.Target, entry placed.Value) (_ placed.Value, isSet bool) {
	object, key := c.input(t, entry), cmp.Or(entry.Text("valuesKey"), "values.yaml")
	if !object.Exists() {
		isSet = !entry.Is("optional") || c.isMadeInCluster(t, referenceIn(t, entry))
		return entry.Get("name").StandsFor(deploy.Unknown), isSet
	}
	entries := deploy.Entries(object)
	text, isSet := entries[key]
	if !isSet && !entry.Is("optional") {
		at, hint := entry.Get("valuesKey"), ""
		if !at.Exists() {
			at, hint = entry.Get("name"), "name the key with valuesKey"
		}
		if meant := spelling.Nearest(key, maps.Keys(entries)); meant != "" {
			hint = "did you mean valuesKey: " + meant + "?"
		}
		t.Fail(rule.InvalidBuild, at, fmt.Sprintf("the %s has no key %s", referenceIn(t, entry), key), hint)
	} else if isSet && object.Text("kind") == "Secret" {
		t.Private = append(t.Private, secretValues(key, text.Text(), entry.Text("targetPath") != ""))
	}
	return text, isSet
}

// secretValues returns the values in an entry of a Secret.
func secretValues(key, text string, isScalar bool) map[string]any {
	if values, _, _ := yamldoc.Read(text); !isScalar && fieldpath.As[map[string]any](values) != nil {
		return fieldpath.As[map[string]any](values)
	}
	return map[string]any{key: text, "unquoted": strings.Trim(text, `'"`)}
}

// setSyntax matches the characters that have a meaning in the value of --set.
var setSyntax = regexp.MustCompile(`[\\,{]`)

func targetedLayer(entry, text placed.Value) (deploy.Layer, error) {
	value, parse := text.Text(), strvals.ParseInto
	isQuoted := func(quote string) bool { return strings.HasPrefix(value, quote) && strings.HasSuffix(value, quote) }
	if entry.Is("literal") {
		value, parse = setSyntax.ReplaceAllString(value, `\$0`), strvals.ParseIntoString
	} else if isQuoted(`'`) || isQuoted(`"`) {
		value, parse = strings.Trim(value, `'"`), strvals.ParseIntoString
	}
	layer, err := deploy.Assignment(entry.Get("targetPath"), text, func(into map[string]any) error {
		return parse(entry.Text("targetPath")+"="+value, into)
	})
	layer.TypeHint = "Flux reads the value as --set does, unless it has quotes of its own"
	return layer, err
}
