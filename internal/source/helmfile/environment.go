package helmfile

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

const unknownValues = "it may depend on values that are not available"

// stateValues are what a template sees as .Values.
type stateValues struct {
	// defaults come from the top-level `values`, environment from the selected environment, and overrides from the
	// helmfile that includes this one.
	defaults, environment, overrides placed.Value
	// isOpen is set if a values file is not available. Any key that is missing here may then be set in that file.
	isOpen bool
	// isGuessed is set if a condition in a template depended on an unknown value.
	isGuessed bool
}

func (v stateValues) ofEnvironment() placed.Value {
	return merge(v.environment, v.overrides, nullIsUnset)
}

func (v stateValues) merged() placed.Value { return merge(v.defaults, v.ofEnvironment(), nullIsUnset) }

// loadValues merges the values that a helmfile declares into s.values. It reports whether it did so without an error.
func (l *loader) loadValues(s *state) bool {
	failures := len(l.target.Failures)
	e := s.environments[l.environment]
	if l.isAbandoned(s) {
		l.doubt = "the environment has none of its files, and may not be deployed"
	}
	own := l.mergeValues(&s.values, s.folder, e.values, e.settings)
	defaults := l.mergeValues(&s.values, s.folder, s.lists["values"], placed.Value{})
	for _, secrets := range l.readSecrets(s.folder, e.secrets) {
		own = merge(own, secrets, nullReplaces)
		s.values.isOpen = s.values.isOpen || !secrets.Exists()
	}
	s.values.environment = merge(s.values.environment, own, nullIsUnset)
	s.values.defaults = merge(s.values.defaults, defaults, nullReplaces)
	return !l.hasFailedSince(failures)
}

// isAbandoned reports whether the environment is probably no longer used: the user did not name it, it is one of
// several, and none of its values files exists.
func (l *loader) isAbandoned(s *state) bool {
	entries := s.environments[l.environment].values
	isPresent := func(entry placed.Value) bool {
		name := entry.Text()
		return name == "" || glob(l.Repository, s.folder, name) != nil || l.DidYouMean(s.folder, name) != ""
	}
	return !l.isChosen && len(s.environments) > 1 && entries != nil && !slices.ContainsFunc(entries, isPresent)
}

// doubtMissingValue sets l.doubt, which turns errors into warnings, if a missing value may be passed in by whoever runs
// the helmfile. That is likely in the default environment, when no other helmfile passes values to this one.
func (l *loader) doubtMissingValue(values stateValues) {
	if l.doubt == "" && l.environment == defaultEnvironment && !values.overrides.Exists() {
		l.doubt = "the value may come from helmfile's command line, or from a helmfile that includes this one"
	}
}

// mergeValues merges a list of files and inline maps. A file that is a template is rendered with the values in known.
// If a file is not available, known.isOpen is set. settings holds the environment's own fields, such as mergeStrategy.
func (l *loader) mergeValues(
	known *stateValues, folder string, entries []placed.Value, settings placed.Value,
) placed.Value {
	var merged placed.Value
	isFallback := settings.Text("mergeStrategy") == "fallback"
	add := func(values placed.Value) {
		if isFallback {
			merged = merge(values, merged, nullIsUnset)
		} else {
			merged = merge(merged, values, nullReplaces)
		}
	}
	for _, entry := range entries {
		if _, isMap := entry.Data.(map[string]any); isMap || !entry.Exists() {
			add(entry)
			continue
		}
		files, isKnown := l.find(folder, entry, settings.Text("missingFileHandler"))
		known.isOpen = known.isOpen || !isKnown
		for _, file := range files {
			visible := *known
			if isFallback {
				visible.defaults = merge(merged, visible.defaults, nullIsUnset)
			}
			content := l.readValues(file, entry, l.contextOf(folder, visible))
			known.isGuessed = known.isGuessed || content.isGuessed
			if content.file == nil {
				known.isOpen = true
			} else if all, failure := documents(content.file); failure != nil {
				l.fail(failure.Origin.Place, failure.Message, "")
			} else if len(all) > 0 {
				add(deploy.Decrypted(all[0]))
			}
		}
	}
	return merged
}

// hasFailedSince reports whether the target has an error after its first count failures.
func (l *loader) hasFailedSince(count int) bool {
	return slices.ContainsFunc(l.target.Failures[count:], func(f *renderer.Failure) bool {
		return f.Rule == rule.InvalidBuild
	})
}

// A context is what a template is rendered with.
type context struct {
	// folder is what the paths given to readFile are relative to, and where the _*.tpl files are.
	folder string
	values stateValues
	// data is the template's dot.
	data map[string]any
	// isLenient is set if a missing key is not an error.
	isLenient bool
}

// contextOf returns the context for rendering a helmfile, or a values file of an environment.
func (l *loader) contextOf(folder string, values stateValues) context {
	// The template gets copies, because functions such as set and merge change their arguments.
	copyOf := func(v placed.Value) any { return mergeData(map[string]any{}, fieldpath.Clone(v.Data), nullIsUnset) }
	all := copyOf(values.merged())
	return context{folder: folder, values: values, data: map[string]any{
		"Values":      all,
		"StateValues": all,
		"Namespace":   "",
		"Environment": map[string]any{
			"Name":        l.environment,
			"KubeContext": deploy.Unknown,
			"Values":      copyOf(values.ofEnvironment()),
		},
	}}
}

// releaseContext returns the context of a release's templated fields and values files.
func (l *loader) releaseContext(s *state, release placed.Value) context {
	c := l.contextOf(s.folder, s.values)
	labels := s.labelsOf(release)
	texts := map[string]any{}
	for _, key := range labels.Keys() {
		texts[key] = labels.Text(key)
	}
	kubeContext := merge(s.settings.Get("helmDefaults", "kubeContext"), release.Get("kubeContext"), nullIsUnset)
	c.data["Namespace"] = s.settings.Text("namespace")
	c.data["Chart"] = s.settings.Text("chart")
	c.data["KubeContext"] = s.settings.Text("kubeContext")
	c.data["Release"] = map[string]any{
		"Name":         release.Text("name"),
		"Namespace":    release.Text("namespace"),
		"Chart":        release.Text("chart"),
		"ChartVersion": literal(release.Get("version")),
		"KubeContext":  kubeContext.Text(),
		"Labels":       texts,
	}
	return c
}
