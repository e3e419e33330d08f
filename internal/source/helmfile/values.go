package helmfile

import (
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/strvals"

	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// layers returns the values of a release, in the order in which Helm merges them.
func (l *loader) layers(s *state, release placed.Value) (layers []deploy.Layer) {
	handler := merge(s.settings.Get("missingFileHandler"), release.Get("missingFileHandler"), nullIsUnset).Text()
	for _, entry := range append(release.Items("valuesTemplate"), release.Items("values")...) {
		if _, isMap := entry.Data.(map[string]any); isMap {
			layers = append(layers, deploy.Layer{File: entry.MapTexts(l.withoutReferences).YAML()})
			continue
		}
		if !entry.Exists() {
			continue
		}
		files, isKnown := l.find(s.folder, entry.Becomes(release.Text("valuesPathPrefix")+entry.Text()), handler)
		if !isKnown {
			layers = append(layers, deploy.Layer{Missing: true})
		}
		for _, file := range files {
			layers = append(layers, l.fileLayers(l.readValues(file, entry, l.releaseContext(s, release)))...)
		}
	}
	for _, secrets := range l.readSecrets(s.folder, release.Items("secrets")) {
		if secrets.Exists() {
			layers = append(layers, deploy.Layer{File: secrets.YAML()})
		} else {
			layers = append(layers, deploy.Layer{Missing: true})
		}
	}
	return append(layers, l.assignments(s, release)...)
}

// fileLayers returns the layers of one values file. If a condition in the file's template depended on an unknown value,
// a Missing layer is added, since the real file may set more.
func (l *loader) fileLayers(content output) (layers []deploy.Layer) {
	if content.file == nil || content.isGuessed {
		layers = append(layers, deploy.Layer{Missing: true})
	}
	if content.file == nil {
		return layers
	}
	if secretReference.MatchString(content.file.Text) {
		if all, _ := documents(content.file); len(all) == 1 { // the engine reports YAML that is broken
			content.file = all[0].MapTexts(l.withoutReferences).YAML()
		}
	}
	return append(layers, deploy.ValuesIn(content.file))
}

var (
	// secretReference is an address in a secret store, such as ref+vault://db#password.
	secretReference = regexp.MustCompile(`ref\+\w+://`)
	// helmfileAction matches an action that uses helmfile's own data or functions, and so is not meant for a chart's
	// tpl. Before version 1, helmfile rendered such actions.
	helmfileAction = regexp.MustCompile(`\{\{[^}]*(\.Environment\.|\.StateValues\.|\b(requiredEnv|env|exec) ")`)
)

// withoutReferences returns an unknown value for a string that helmfile would replace.
func (l *loader) withoutReferences(text string) string {
	if !secretReference.MatchString(text) && !helmfileAction.MatchString(text) {
		return text
	}
	l.noteUnknown()
	return deploy.Unknown
}

var escape = strings.NewReplacer("{", `\{`, "}", `\}`, ",", `\,`).Replace

// assignments returns the layers of --set, --set-string and --set-file, in that order.
func (l *loader) assignments(s *state, release placed.Value) (layers []deploy.Layer) {
	add := func(entry, at placed.Value, value, typeHint string, parse func(string, map[string]any) error) {
		layer, err := deploy.Assignment(entry.Get("name"), at, func(into map[string]any) error {
			return parse(escape(entry.Text("name"))+"="+value, into)
		})
		if err != nil {
			l.fail(placeOf(entry.Get("name")), err.Error(), "")
		}
		layer.TypeHint = typeHint
		layers = append(layers, layer)
	}
	addAll := func(entries []placed.Value, typeHint string, parse func(string, map[string]any) error) {
		for _, entry := range entries {
			var items []string
			for _, item := range entry.Items("values") {
				items = append(items, escape(l.withoutReferences(item.Text())))
			}
			if value := entry.Get("value"); value.Text() != "" {
				add(entry, value, escape(l.withoutReferences(literal(value))), typeHint, parse)
			} else if items != nil {
				add(entry, entry.Get("values"), "{"+strings.Join(items, ",")+"}", typeHint, parse)
			}
		}
	}
	set := slices.Concat(release.Items("setTemplate"), release.Items("set"))
	addAll(set, "helmfile passes it to --set, which ignores the quotes; setString keeps it a string", strvals.ParseInto)
	for _, entry := range release.Items("env") {
		l.noteUnknown()
		add(entry, entry.Get("value"), deploy.Unknown, "", strvals.ParseInto)
	}
	addAll(release.Items("setString"), "setString makes it a string; use set", strvals.ParseIntoString)
	for _, entry := range set {
		if entry.Text("value") != "" || entry.Text("file") == "" {
			continue
		}
		text := deploy.Unknown
		if files, _ := l.find(s.folder, entry.Get("file"), ""); files != nil {
			content, err := l.open(files[0])
			if err != nil {
				l.fail(placeOf(entry.Get("file")), err.Error(), "")
			}
			text = content.Text
		}
		add(entry, entry.Get("file"), "file", "", func(assignment string, into map[string]any) error {
			return strvals.ParseIntoFile(assignment, into, func([]rune) (any, error) { return text, nil })
		})
	}
	return layers
}
