package explore

import (
	"cmp"
	_ "embed"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

//go:embed samples.yaml
var samplesText []byte

// samples holds a valid value for each Kubernetes field that charts commonly fill from their values.
var samples = sync.OnceValue(func() (byField map[string]any) {
	if err := utilyaml.Unmarshal(samplesText, &byField); err != nil {
		panic(err)
	}
	return byField
})

// sampleWord is the default sample. It is valid as a name, label, host and path segment.
const sampleWord = "sample"

// A sampler makes up values, called samples, that suit the way in which the templates use them.
type sampler struct {
	chart        flow.BranchMap
	defaults     map[string]any
	destinations map[*flow.Key]destination
}

// concrete returns the key's path, with each flow.Any replaced by the first entry of that collection,
// or by a new entry if the collection is empty.
func (s *sampler) concrete(key *flow.Key, values any) fieldpath.Path {
	if key.Parent() == nil {
		return nil
	}
	parent := s.concrete(key.Parent(), values)
	if name := key.Path().Field(); name != flow.Any {
		return parent.Child(name)
	}
	collection := parent.At(values)
	for step := range fieldpath.Children(collection) {
		return parent.Join(fieldpath.Path{step})
	}
	if isMap(key.Parent(), collection) {
		return parent.Child(sampleWord)
	}
	return parent.Item(0)
}

// isMap guesses whether a collection is a map or a list, from its current value or else from how a range uses it.
func isMap(ranged *flow.Key, current any) bool {
	_, wasMap := current.(map[string]any)
	_, wasList := current.([]any)
	return wasMap || !wasList && (ranged.Named() || !ranged.Ranged())
}

// fill returns a value that templates treat as true, and that has the shape they expect.
func (s *sampler) fill(key *flow.Key, path fieldpath.Path, values any) any {
	if value, found := s.choose(path, gotemplate.IsTrue); found {
		return value
	}
	return s.invent(key, path.At(values))
}

// choose looks at the key's enum in values.schema.json, and returns the first value that wanted accepts.
func (s *sampler) choose(key fieldpath.Path, wanted func(any) bool) (value any, found bool) {
	for _, choice := range s.chart.Choices {
		if i := slices.IndexFunc(choice.Values, wanted); i >= 0 && slices.Equal(choice.Key, key) {
			return choice.Values[i], true
		}
	}
	return nil, false
}

func (s *sampler) invent(key *flow.Key, current any) any {
	declared := s.chart.Declared(key.Path())
	if len(declared.Values) > 0 && gotemplate.IsTrue(declared.Values[0]) && current == nil {
		return declared.Values[0]
	} else if current == nil {
		current = declared.Zero
	}
	place := s.destinationOf(key)
	_, isText := current.(string)
	if _, isSwitch := current.(bool); isSwitch {
		return true
	}
	sample, known := sampleFor(key, place)
	if known && place.serialised && fitsShape(sample, current) {
		return s.withMentioned(key, sample)
	}
	isScalar := fieldpath.IsScalar(sample)
	if known && !isScalar && (isText || current == nil) && place.indented && len(key.Names()) == 0 {
		// The chart expects a string that contains YAML.
		text, _ := yaml.Marshal(sample)
		return strings.TrimSpace(string(text))
	}
	switch entry := key.Child(flow.Any); {
	case declared.Closed, entry == nil && !isText && len(key.Names()) > 0:
		return s.withMentioned(key, map[string]any{})
	case entry != nil && !isText && isMap(key, current):
		return s.withMentioned(key, map[string]any{sampleWord: s.invent(entry, nil)})
	case entry != nil && !isText:
		return []any{s.invent(entry, nil)}
	}
	return inventLeaf(key, place, current, sample)
}

// withMentioned adds to a sample map the fields that templates use without first testing whether they are set.
func (s *sampler) withMentioned(key *flow.Key, sample any) any {
	fields, isMap := fieldpath.Clone(sample).(map[string]any)
	if !isMap || key.PrintedWhole() && len(fields) > 0 {
		return sample
	}
	for _, name := range key.Names() {
		child := key.Child(name)
		needed := (child.PrintedWhole() || len(child.Names()) > 0) && !child.Has(flow.Tested|flow.Replaceable)
		if name != flow.Any && (needed || len(key.Names()) == 1 || name == "enabled") {
			fields[name] = s.invent(child, nil)
		}
	}
	if len(fields) == 0 && !s.chart.Declared(key.Path()).Closed {
		fields[sampleWord] = sampleWord
	}
	return fields
}

var numberLike = regexp.MustCompile(`(?i)(port|seconds|limit|replicas|count|size|weight|percentage|threshold)$`)

func inventLeaf(key *flow.Key, place destination, current, sample any) any {
	switch current.(type) {
	case float64, int64:
		return int64(1)
	case []any:
		return []any{sampleWord}
	case map[string]any:
		return map[string]any{sampleWord: sampleWord}
	}
	if fieldpath.IsScalar(sample) {
		return sample
	} else if current == nil && place.serialised {
		return map[string]any{sampleWord: sampleWord}
	} else if current == nil && !isPrinted(key) {
		return true
	} else if current == nil && numberLike.MatchString(key.Path().Field()) {
		return int64(1)
	}
	return sampleWord
}

func isPrinted(key *flow.Key) bool {
	return key != nil && (key.PrintedWhole() || isPrinted(key.Parent()))
}

// sampleFor looks in samples.yaml for the field that a key is printed into. Failing that, it matches
// the end of the key's own name, so that extraEnv gets the sample for env.
func sampleFor(key *flow.Key, place destination) (sample any, known bool) {
	if sample, known := samples()[place.field]; known {
		return sample, true
	}
	name, longest := strings.ToLower(key.Path().Field()), 0
	for field, candidate := range samples() {
		if strings.HasSuffix(name, strings.ToLower(field)) && len(field) > longest {
			sample, longest = candidate, len(field)
		}
	}
	return sample, longest > 0
}

func fitsShape(sample, current any) bool {
	return current == nil || reflect.TypeOf(sample) == reflect.TypeOf(current)
}

// isSafe reports whether a sample is known to be valid, has the shape of the default, and is printed
// with toYaml or toJson.
func (s *sampler) isSafe(a assignment) bool {
	defaultValue := a.key.At(s.defaults)
	_, isMap := a.value.(map[string]any)
	keys := s.chart.Keys.Matching(a.key)
	return !a.isGuess() && (isMap || defaultValue != nil) && fitsShape(a.value, defaultValue) &&
		len(keys) == 1 && !keys[0].Ranged() && s.destinationOf(keys[0]).serialised
}

// otherThan returns a value that differs from current, to reach the else branch of a comparison.
func (s *sampler) otherThan(key *flow.Key, current any) any {
	if value, found := s.choose(key.Path(), func(v any) bool { return !equal(v, current) }); found {
		return value
	}
	if number, isNumber := current.(float64); isNumber {
		return int64(number) + 1
	}
	return sampleWord
}

// eachEmpty visits the keys that are printed whole, default to an empty map or list, and have a sample.
func (s *sampler) eachEmpty(key *flow.Key, visit func(*flow.Key)) {
	for _, name := range key.Names() {
		child := key.Child(name)
		value := child.Path().At(s.defaults)
		if value == nil || fieldpath.IsScalar(value) {
			continue
		}
		if gotemplate.IsTrue(value) {
			s.eachEmpty(child, visit)
			continue
		}
		sample, known := sampleFor(child, s.destinationOf(child))
		if known && child.PrintedWhole() && fitsShape(sample, value) {
			visit(child)
		}
	}
}

// maxChanges limits the number of changes in a plan that addMissingValue or solver.avoid extends.
const maxChanges = 10

// addMissingValue extends a plan with a sample for the empty value that made a template fail, so that
// the rest of the template can be rendered. It returns false if there is no such value.
func (s *sampler) addMissingValue(p plan, release *renderer.Release, failure *renderer.Failure) (plan, bool) {
	values := release.Values()
	for _, input := range inspect.FailureInputs(release, failure) {
		key := s.chart.Keys
		for _, step := range input.Key {
			if key != nil {
				key = cmp.Or(key.Child(step.Key), key.Child(flow.Any))
			}
		}
		current := input.Key.At(values)
		if key != nil && len(input.Key) > 0 && !gotemplate.IsTrue(current) && p.size() < maxChanges {
			return p.with(values, input.Key, s.fill(key, input.Key, values), true), true
		}
	}
	return p, false
}
