package flux

import (
	"cmp"
	"fmt"
	"hash/adler32"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// This file works out the inputs of a ResourceSet, from its own list and from ResourceSetInputProviders.

const (
	providerKind = "ResourceSetInputProvider"
	// maxPermutations is the operator's own limit.
	maxPermutations = 10_000
)

// An inputSet is what the function "inputs" returns in one render of a ResourceSet's templates.
type inputSet struct {
	placed.Value
	// open holds the paths of the maps that get more keys from an external service, such as GitHub. Those keys are
	// unknown here.
	open []fieldpath.Path
}

// A provider is a named list of input sets.
type provider struct {
	name string
	sets []inputSet
}

// inputsOf returns the input sets of a ResourceSet. A ResourceSet with no inputs gets one empty set, so that it is
// rendered once.
func (c *cluster) inputsOf(t *deploy.Target) (sets []inputSet) {
	spec := t.Declared.Get("spec")
	own := provider{name: t.Declared.Text("metadata", "name")}
	for _, inputs := range spec.Items("inputs") {
		own.sets = append(own.sets, inputSet{Value: withProvider(t, inputs, t.Declared)})
	}
	providers := append([]provider{own}, c.providersOf(t)...)
	providers = slices.DeleteFunc(providers, func(p provider) bool { return len(p.sets) == 0 })
	if len(providers) == 0 {
		return []inputSet{{Value: spec.StandsFor(map[string]any{})}}
	} else if spec.Text("inputStrategy", "name") == "Permute" {
		return permute(t, providers)
	}
	for _, p := range providers {
		sets = append(sets, p.sets...)
	}
	return sets
}

// withProvider adds the built-in input that describes the object which the inputs come from.
func withProvider(t *deploy.Target, inputs, object placed.Value) placed.Value {
	return inputs.With("provider", object.Get("metadata", "name").StandsFor(map[string]any{
		"apiVersion": object.Text("apiVersion"),
		"kind":       object.Text("kind"),
		"name":       object.Text("metadata", "name"),
		"namespace":  t.Parent.NamespaceOf(t.Declared),
	}))
}

// providersOf returns the providers that a ResourceSet's inputsFrom selects, sorted by name. A provider that queries an
// external service, or that is not in the repository, gives one set with unknown inputs.
func (c *cluster) providersOf(t *deploy.Target) (providers []provider) {
	for _, entry := range t.Declared.Items("spec", "inputsFrom") {
		objects := c.selectProviders(t, entry)
		if len(objects) == 0 {
			t.Fail(rule.MissingInput, entry,
				"no manifest in the repository makes this "+providerKind+
					", so what depends on its inputs was not checked",
				c.Suggest(deploy.Reference{Kind: providerKind, Name: entry.Text("name")}))
			objects = []placed.Value{entry.StandsFor(map[string]any{"metadata": entry.Data})}
		}
		for _, object := range objects {
			name := object.Text("metadata", "name")
			set := inputSet{Value: withProvider(t, object.Get("spec", "defaultValues"), object)}
			set.Value = set.With("id", placed.Value{Data: idOf(name)})
			if object.Text("spec", "type") != "Static" {
				set.open = []fieldpath.Path{nil}
				t.Note("the inputs that a ResourceSet gets from a service are unknown, and were not checked")
			}
			providers = append(providers, provider{name, []inputSet{set}})
		}
	}
	slices.SortStableFunc(providers, func(a, b provider) int { return cmp.Compare(a.name, b.name) })
	return slices.CompactFunc(providers, func(a, b provider) bool { return a.name == b.name })
}

// idOf returns a number like those that the operator gives to input sets.
func idOf(text string) string { return fmt.Sprint(adler32.Checksum([]byte(text))) }

func (c *cluster) selectProviders(t *deploy.Target, entry placed.Value) []placed.Value {
	reference := referenceIn(t, entry)
	reference.Kind = providerKind
	if reference.Name != "" {
		return slices.DeleteFunc([]placed.Value{c.LookAround(t, reference)}, func(v placed.Value) bool {
			return !v.Exists()
		})
	}
	var written metav1.LabelSelector
	errDecode := runtime.DefaultUnstructuredConverter.FromUnstructured(
		fieldpath.As[map[string]any](entry.Data, "selector"), &written)
	selector, err := metav1.LabelSelectorAsSelector(&written)
	if errDecode != nil || err != nil {
		return nil
	}
	return slices.DeleteFunc(c.OfKind(providerKind), func(object placed.Value) bool {
		own := labels.Set{}
		for _, key := range object.Get("metadata", "labels").Keys() {
			own[key] = object.Text("metadata", "labels", key)
		}
		return !selector.Matches(own) || !reference.Fits(object.Text("metadata", "namespace"))
	})
}

var keySeparators = regexp.MustCompile(`[^a-z0-9]+`)

// permute returns every combination of one set from each provider, with each set under its provider's name.
func permute(t *deploy.Target, providers []provider) []inputSet {
	strategy := t.Declared.Get("spec", "inputStrategy")
	combinations := []inputSet{{Value: strategy.StandsFor(map[string]any{})}}
	for _, p := range providers {
		if len(combinations)*len(p.sets) > maxPermutations {
			t.Failf(rule.InvalidBuild, strategy, "the inputs of %s have more than %d permutations", t.Name,
				maxPermutations)
			return nil
		}
		key := strings.Trim(keySeparators.ReplaceAllString(strings.ToLower(p.name), "_"), "_")
		var longer []inputSet
		for _, combination := range combinations {
			for _, set := range p.sets {
				next := inputSet{combination.With(key, set.Value), combination.open}
				if set.open != nil {
					next.open = append(slices.Clip(next.open), fieldpath.New(key))
				}
				longer = append(longer, next)
			}
		}
		combinations = longer
	}
	for i, combination := range combinations {
		combinations[i].Value = combination.With("id", placed.Value{Data: idOf(fmt.Sprint("permutation ", i))})
	}
	return combinations
}
