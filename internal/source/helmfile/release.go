package helmfile

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// addRelease adds the target of an entry of `releases`, unless helmfile would not install it. It returns the
// release as helmfile expands it, or the zero Value if that fails.
func (l *loader) addRelease(s *state, entry placed.Value, selectors []string) (expanded placed.Value) {
	root := l.target
	t := &deploy.Target{Name: "a release of " + l.Name(s.file), Parent: root, Declared: entry}
	t.Files = slices.Clone(root.Files)
	l.target = t
	defer func(doubt string) { l.target, l.doubt = root, doubt }(l.doubt)

	if release, isBuilt := l.expand(s, entry); isBuilt {
		if namespace := s.settings.Get("namespace"); namespace.Text() != "" {
			release = release.With("namespace", namespace)
		}
		expanded = release
		t.Name = "release " + strings.TrimPrefix(release.Text("namespace")+"/"+release.Text("name"), "/")
		if l.environment != defaultEnvironment {
			t.Name += " in " + l.environment
		}
		if isSelected(s, release, selectors) && l.isInstalled(s, release) {
			l.install(s, release)
		}
	}
	if t.Release != nil || t.Failures != nil || t.Notes != nil {
		l.targets = append(l.targets, t)
	}
	return expanded
}

// expand returns a release with what it inherits, and with its templated fields rendered.
func (l *loader) expand(s *state, entry placed.Value) (_ placed.Value, isBuilt bool) {
	parents := inheritsOf(entry)
	defaults := s.lists["defaultInherit"]
	if single := s.settings.Get("defaultInherit"); single.Text() != "" {
		defaults = []placed.Value{single}
	}
	for _, name := range slices.Backward(defaults) {
		if !slices.ContainsFunc(parents, func(p placed.Value) bool { return p.Text("template") == name.Text() }) {
			parents = slices.Insert(parents, 0, name.StandsFor(map[string]any{"template": name.Text()}))
		}
	}
	release := l.inherit(s, entry, parents, nil)
	// The fields can refer to each other, so helmfile renders them until nothing changes.
	const mostRounds = 6
	previous := release
	for range mostRounds {
		if l.target.Incomplete {
			return release, false
		}
		next := l.renderFields(s, release, previous)
		if reflect.DeepEqual(next.Data, previous.Data) {
			return next, !l.target.Incomplete
		}
		previous = next
	}
	l.fail(placeOf(entry), "the templates in this release refer to each other in a cycle", "")
	return release, false
}

func inheritsOf(release placed.Value) []placed.Value {
	if single := release.Get("inherit"); single.Keys() != nil {
		return []placed.Value{single}
	}
	return release.Items("inherit")
}

// inherit merges a release with its templates. chain lists the templates that are already being expanded, to detect a
// cycle.
func (l *loader) inherit(s *state, release placed.Value, parents []placed.Value, chain []string) placed.Value {
	if !l.fits(release, releaseShape) {
		return release
	}
	var merged placed.Value
	for _, parent := range parents {
		name := parent.Text("template")
		template, isDefined := s.templates[name]
		switch l.steps++; {
		case name == "" || l.target.Incomplete:
			return release
		case !isDefined:
			l.fail(placeOf(parent.Get("template")), "there is no release template "+name,
				deploy.Suggest(name, slices.Collect(maps.Keys(s.templates))))
		case slices.Contains(chain, name) || l.steps > mostSteps:
			l.fail(placeOf(parent.Get("template")), "the release template "+name+" inherits from itself", "")
		default:
			inherited := l.inherit(s, template, inheritsOf(template), append(slices.Clip(chain), name))
			for _, key := range parent.Texts("except") {
				inherited = inherited.Becomes(fieldpath.New(key).Without(inherited.Data))
			}
			merged = extendRelease(merged, inherited)
		}
	}
	return extendRelease(merged, release)
}

// extendRelease merges the second release over the first. Lists that both have are concatenated.
func extendRelease(first, second placed.Value) placed.Value {
	merged := merge(first, second, nullIsUnset)
	for _, key := range first.Keys() {
		if first.Items(key) != nil && second.Items(key) != nil {
			merged = merged.WithItems(key, append(first.Items(key), second.Items(key)...))
		}
	}
	return merged
}

// isTemplated reports whether helmfile renders the string at a path in a release.
func isTemplated(field fieldpath.Path) bool {
	switch field[0].Key {
	case "name", "namespace", "chart", "version", "labels",
		"installedTemplate", "conditionTemplate", "valuesTemplate", "setTemplate":
		return true
	case "values", "secrets":
		return len(field) == 2 // the name of a file
	}
	return false
}

// renderFields renders the templated strings of a release. In them, .Release is previous, the result of the last round.
func (l *loader) renderFields(s *state, release, previous placed.Value) placed.Value {
	data := release.Data
	for field, value := range fieldpath.Walk(release.Data) {
		text, _ := value.(string)
		if len(field) == 0 || !strings.Contains(text, "{{") || !isTemplated(field) || l.target.Incomplete {
			continue
		}
		text = deploy.Unknown
		if rendered := l.render(release.At(field).Content(), l.releaseContext(s, previous)); rendered.file != nil {
			text = rendered.file.Text
			if rendered.isGuessed {
				l.doubt = unknownValues
			}
		}
		if len(field) == 1 {
			text = strings.TrimSpace(text)
		}
		data = field.With(data, text)
	}
	return release.Becomes(data)
}

// labelsOf returns a release's labels, together with the state's commonLabels.
func (s *state) labelsOf(release placed.Value) placed.Value {
	return merge(release.Get("labels"), s.settings.Get("commonLabels"), nullIsUnset)
}

// isSelected reports whether a release matches one of the selectors, such as "tier=web,name!=db".
func isSelected(s *state, release placed.Value, selectors []string) bool {
	labels := s.labelsOf(release)
	builtIn := map[string]string{
		"name":      release.Text("name"),
		"namespace": release.Text("namespace"),
		"chart":     path.Base(release.Text("chart")),
	}
	fails := func(condition string) bool {
		key, value, _ := strings.Cut(condition, "=")
		key, isNegated := strings.CutSuffix(key, "!")
		return (cmp.Or(builtIn[key], labels.Text(key)) == value) == isNegated
	}
	return len(selectors) == 0 || slices.ContainsFunc(selectors, func(selector string) bool {
		return !slices.ContainsFunc(strings.Split(selector, ","), fails)
	})
}

// isInstalled reports whether a release's fields `installed` and `condition` enable it. If they are unknown, the
// release is checked, but l.doubt is set so that its errors become warnings.
func (l *loader) isInstalled(s *state, release placed.Value) bool {
	isOn := func(v placed.Value) bool {
		if deploy.IsUnknown(v.Text()) {
			l.doubt = "the release may not be installed"
			return true
		}
		return flag(v)
	}
	installed := merge(release.Get("installed"), release.Get("installedTemplate"), nullIsUnset)
	if installed.Exists() && !isOn(installed) {
		return false
	}
	condition := merge(release.Get("condition"), release.Get("conditionTemplate"), nullIsUnset)
	key, isKey := strings.CutSuffix("."+condition.Text(), ".enabled")
	parent := s.values.merged().Get(strings.Split(key, ".")[1:]...)
	switch text := strings.ToLower(condition.Text()); {
	case text == "":
		return true
	case text == "true" || text == "false" || deploy.IsUnknown(text):
		return isOn(condition)
	case !isKey:
		l.fail(placeOf(condition), "a condition must name a value that ends in .enabled", "")
	case !parent.Get("enabled").Exists() && s.values.isOpen, deploy.IsUnknown(parent.Text("enabled")):
		return isOn(condition.Becomes(deploy.Unknown))
	case !parent.Exists():
		hint := deploy.Suggest(strings.TrimPrefix(key, "."), s.values.merged().Keys())
		if hint == "" {
			l.doubtMissingValue(s.values)
		}
		l.fail(placeOf(condition), fmt.Sprintf(".Values%s is not set in the environment %s", key, l.environment), hint)
	}
	return isKey && parent.Is("enabled")
}

// install sets the current target's chart, values and Helm options from a release.
func (l *loader) install(s *state, release placed.Value) {
	t := l.target
	defaults := s.settings.Get("helmDefaults")
	option := func(key string) bool { return flag(release.Get(key), defaults.Get(key)) }
	t.Declared = release.With("metadata", release.Get("name").StandsFor(map[string]any{"name": release.Text("name")}))
	t.Operation = operation.Operation{
		Release:         release.Text("name"),
		Namespace:       release.Text("namespace"),
		CreateNamespace: flag(release.Get("createNamespace"), defaults.Get("createNamespace"), release.StandsFor(true)),
		TakeOwnership:   option("takeOwnership"),
		ForceReplace:    option("force"),
		ForceConflicts:  option("forceConflicts"),
		ReuseValues:     option("reuseValues"),
		SkipCRDs:        option("skipCRDs"),
		ServerSide:      cmp.Or(release.Text("serverSide"), defaults.Text("serverSide")),
	}
	hooks := slices.DeleteFunc(slices.Concat(s.lists["hooks"], release.Items("hooks")), func(hook placed.Value) bool {
		return !slices.Contains(hook.Texts("events"), "prepare")
	})
	l.hasPrepareHook = len(hooks) > 0
	defer func() { l.hasPrepareHook = false }()
	chart, isFound := l.findChart(s, release, hooks)
	layers := l.layers(s, release)
	t.Folder = chart.Path
	if !isFound || t.Incomplete {
		return
	}
	if l.doubt != "" {
		layers = slices.Insert(layers, 0, deploy.Layer{Missing: true})
	}
	t.Release = &deploy.Release{
		Chart:            chart,
		Layers:           layers,
		SkipValuesSchema: option("skipSchemaValidation"),
		APIVersions:      append(release.Texts("apiVersions"), s.settings.Texts("apiVersions")...),
	}
	changes := []placed.Value{release.Get("postRenderer"), defaults.Get("postRenderer")}
	for _, key := range []string{"strategicMergePatches", "jsonPatches", "transformers"} {
		changes = append(changes, release.Items(key)...)
	}
	if i := slices.IndexFunc(changes, func(v placed.Value) bool { return v.Exists() && v.Data != "" }); i >= 0 {
		l.warn(changes[i], "the objects of this release were not checked: they are changed after Helm renders them")
		t.Incomplete = true
		t.Release.PostRenderer = withoutObjects{}
	}
}

// withoutObjects is a post-renderer that drops all objects, so that only the values and templates are checked.
type withoutObjects struct{}

// PostRender implements the engine's PostRenderer.
func (withoutObjects) PostRender([]*renderer.Document) ([]*renderer.Document, *renderer.Failure) {
	return nil, nil
}
