package kustomize

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/internal/source/placed"
)

// A subject holds an object as it is before and after the build. A patch may refer to it by an intermediate name, which
// has only some of the prefixes and suffixes that the build adds.
type subject struct{ base, final placed.Value }

func (s subject) hadName(name string) bool {
	return strings.Contains(name, s.base.Text("metadata", "name")) &&
		strings.Contains(s.final.Text("metadata", "name"), name) ||
		name == s.base.Text("metadata", "name") || name == s.final.Text("metadata", "name")
}

func (s subject) isNamed(patch placed.Value) bool {
	return patch.Text("kind") == s.final.Text("kind") && s.hadName(patch.Text("metadata", "name"))
}

// A selector is the compiled target of a patch.
type selector struct {
	types.Selector
	*types.SelectorRegex
}

// selectors caches selectors by a hash of their data, since each is tried on many objects.
var selectors once.PerKey[uint64, *selector]

func (s subject) isSelected(target placed.Value) bool {
	pattern, err := selectors.Do(fieldpath.Hash(target.Data), func() (_ *selector, err error) {
		compiled := &selector{}
		text, _ := json.Marshal(target.Data) // decoded data always encodes
		if err = json.Unmarshal(text, &compiled.Selector); err == nil {
			compiled.SelectorRegex, err = types.NewSelectorRegex(&compiled.Selector)
		}
		return compiled, err
	})
	return err == nil && slices.ContainsFunc([]placed.Value{s.base, s.final}, func(object placed.Value) bool {
		group, version := resid.ParseGroupVersion(s.final.Text("apiVersion"))
		return pattern.MatchGvk(resid.Gvk{Group: group, Version: version, Kind: object.Text("kind")}) &&
			(pattern.MatchName(object.Text("metadata", "name")) || s.hadName(pattern.Name)) &&
			selects(pattern.LabelSelector, object.Get("metadata", "labels")) &&
			selects(pattern.AnnotationSelector, object.Get("metadata", "annotations"))
	})
}

func selects(expression string, pairs placed.Value) bool {
	set := labels.Set{}
	for _, key := range pairs.Keys() {
		set[key] = pairs.Text(key)
	}
	parsed, err := labels.Parse(expression)
	return err == nil && parsed.Matches(set)
}

// changesOf returns the writers of one kustomization that apply to an object.
func changesOf(kustomization placed.Value, s subject, read func(placed.Value) []placed.Value) (writers []writer) {
	add := func(text, target placed.Value) {
		if !text.Exists() || target.Exists() && !s.isSelected(target) {
			return
		}
		for _, patch := range read(text) {
			for _, operation := range patch.Items() {
				writers = append(writers, operationWriter(operation))
			}
			if patch.Keys() != nil && (target.Exists() || s.isNamed(patch)) {
				writers = append(writers, wholeWriter(patch))
			}
		}
	}
	for _, entry := range kustomization.Items("patchesStrategicMerge") {
		add(entry, placed.Value{})
	}
	for _, entry := range slices.Concat(kustomization.Items("patches"), kustomization.Items("patchesJson6902")) {
		add(entry.Get("path"), entry.Get("target"))
		add(entry.Get("patch"), entry.Get("target"))
	}
	return append(writers, transformerWriter(kustomization, s))
}

// operationWriter returns the writer for one operation of a JSON patch. Later changes can move list items, so if
// the value is no longer at the operation's path, it is recognised by its content.
func operationWriter(operation placed.Value) writer {
	steps := strings.Split(operation.Text("path"), "/")[1:]
	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	value := operation.Get("value")
	return func(final any, field fieldpath.Path) (placed.Value, bool) {
		if len(field) < len(steps) || !value.Exists() || operation.Text("op") == "test" {
			return placed.Value{}, false
		}
		there, _ := field[:len(steps)].Get(final)
		stated := slices.Clone(field)
		for i, step := range steps {
			index, err := strconv.Atoi(step)
			switch {
			case !field[i].InList && unescape.Replace(step) == field[i].Key:
			case field[i].InList && i == len(steps)-1 && isSameItem(value.Data, there):
			case field[i].InList && err == nil && index >= 0:
				stated[i].Index = index
			default:
				return placed.Value{}, false
			}
		}
		// In a JSON patch, the field's key is part of the operation's path.
		written, writes := placed.New(value.Data, value.File, func(fieldpath.Path) placed.Spot {
			return placed.Spot{Key: operation.Get("path").Spot().Place(), Value: value.Spot().Value}
		}), true
		if len(field) > len(steps) {
			written, writes = wholeWriter(value)(there, field[len(steps):])
		}
		isAt := func(path fieldpath.Path) bool {
			data, _ := path.Get(final)
			return reflect.DeepEqual(data, written.Data)
		}
		return written, writes && (slices.Equal(stated, field) || isAt(field) && !isAt(stated))
	}
}

// transformerWriter returns the writer for the fields of a kustomization that change many objects, such as
// namespace, replicas, images and labels.
func transformerWriter(kustomization placed.Value, s subject) writer {
	return func(final any, field fieldpath.Path) (placed.Value, bool) {
		value, _ := field.Get(final)
		text, isScalar := fieldpath.Text(value)
		var setters []placed.Value
		switch parent := field.Parent().Field(); {
		case !isScalar:
		case field.String() == "metadata.namespace":
			setters = append(setters, kustomization.Get("namespace"))
		case field.String() == "spec.replicas":
			for _, entry := range kustomization.Items("replicas") {
				if s.hadName(entry.Text("name")) {
					setters = append(setters, entry.Get("count"))
				}
			}
		case field.String() == "metadata.name":
			for _, affix := range []placed.Value{kustomization.Get("namePrefix"), kustomization.Get("nameSuffix")} {
				if affix.Text() != "" && strings.Contains(text, affix.Text()) &&
					strings.ToLower(affix.Text()) != affix.Text() {
					// Point at the prefix or suffix only if it has capitals, which are invalid in a name. Otherwise the
					// base's name is the more likely mistake.
					return affix.Becomes(value), true
				}
			}
		case field.Field() == "image":
			return imageSetter(kustomization, text)
		case parent == "annotations":
			setters = append(setters, kustomization.Get("commonAnnotations", field.Field()))
		case parent == "labels" || parent == "matchLabels" || parent == "selector":
			setters = append(setters, kustomization.Get("commonLabels", field.Field()))
			for _, entry := range kustomization.Items("labels") {
				if parent == "labels" || entry.Is("includeSelectors") {
					setters = append(setters, entry.Get("pairs", field.Field()))
				}
			}
		}
		setsIt := func(setter placed.Value) bool { return setter.Exists() && setter.Text() == text }
		if i := slices.IndexFunc(setters, setsIt); i >= 0 {
			return setters[i].Becomes(value), true
		}
		return placed.Value{}, false
	}
}

func imageSetter(kustomization placed.Value, image string) (placed.Value, bool) {
	for _, entry := range kustomization.Items("images") {
		name := entry.Get("newName")
		if !name.Exists() {
			name = entry.Get("name")
		}
		rest, isIt := strings.CutPrefix(image, name.Text())
		if !isIt || rest != "" && rest[0] != ':' && rest[0] != '@' {
			continue
		}
		for _, part := range []string{"digest", "newTag", "newName"} {
			if entry.Get(part).Exists() {
				return entry.Get(part).Becomes(image), true
			}
		}
	}
	return placed.Value{}, false
}
