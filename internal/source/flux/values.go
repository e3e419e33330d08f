package flux

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/strvals"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// addValues adds the layers of a HelmRelease: valuesFrom, then values, and then the entries
// of valuesFrom that have a targetPath.
func (c *cluster) addValues(t *deploy.Target, release *deploy.Release) (complete bool) {
	var targeted []deploy.Layer
	for _, entry := range t.Declared.Items("spec", "valuesFrom") {
		text, isSet := c.valuesText(t, entry)
		switch {
		case !isSet:
		case entry.Text("targetPath") != "":
			layer, err := targetedLayer(entry, text)
			if err != nil {
				t.Fail(rule.InvalidBuild, entry.Get("targetPath"), err.Error(),
					"Flux reads the value as --set does, so a comma in it must be escaped")
			}
			targeted = append(targeted, layer)
		default:
			layer := deploy.ValuesIn(text.Content())
			if layer.Missing && entry.Text("kind") == "Secret" {
				t.Note("values that are encrypted, or are only in the cluster, were not read, " +
					"and what they may set was not judged")
			}
			release.Layers = append(release.Layers, layer)
		}
	}
	if values := t.Declared.Get("spec", "values"); values.Keys() != nil {
		release.Layers = append(release.Layers, deploy.Layer{File: values.YAML()})
	}
	release.Layers = append(release.Layers, targeted...)
	return !t.Incomplete
}

// valuesText returns the text that an entry of valuesFrom names. It is [deploy.Unknown] if only the cluster has it.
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
		if meant := spelling.Nearest(key, slices.Values(slices.Sorted(maps.Keys(entries)))); meant != "" {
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

func targetedLayer(entry, text placed.Value) (deploy.Layer, error) {
	value, parse := text.Text(), strvals.ParseInto
	isQuoted := func(quote string) bool { return strings.HasPrefix(value, quote) && strings.HasSuffix(value, quote) }
	if entry.Is("literal") {
		parse = strvals.ParseLiteralInto
	} else if isQuoted(`'`) || isQuoted(`"`) {
		value, parse = strings.Trim(value, `'"`), strvals.ParseIntoString
	}
	layer, err := deploy.Assignment(entry.Get("targetPath"), text, func(into map[string]any) error {
		return parse(entry.Text("targetPath")+"="+value, into)
	})
	layer.TypeHint = "Flux reads the value as --set does, unless it has quotes of its own"
	return layer, err
}
