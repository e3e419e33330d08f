package analysis

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
)

// mostKeys bounds what is told of an operand in a loop, or in a helper with many callers.
const mostKeys = 5

// keys returns those that an operand stands for: by its spelling if it goes through .Values,
// and else by the flow of values to the dot or the variable that it starts from.
func (v view) keys(at operand) (keys []fieldpath.Path) {
	if top := slices.Index(at.fields, "Values"); top >= 0 && top+1 < len(at.fields) && !slices.Contains(at.fields[:top], "Subcharts") {
		for _, prefix := range v.line.Prefixes {
			keys = append(keys, prefix.Child(at.fields[top+1:]...))
		}
	} else if top < 0 && at.text != "" {
		for _, run := range v.line.Runs {
			for _, piece := range run.Pieces {
				for _, key := range piece.Inputs(at.text) {
					// Any other key is only a part of what the operand was made from.
					if last := len(key) - at.beyond; last > 0 && key[:last].Field() == at.fields[len(at.fields)-1] {
						keys = append(keys, key[:last])
					}
				}
			}
		}
	}
	slices.SortFunc(keys, fieldpath.Compare)
	keys = slices.CompactFunc(keys, slices.Equal)
	return keys[:min(len(keys), mostKeys)]
}

// whereSet has no file for a flag. For a key that is not set, it is that of the nearest above.
func (v view) whereSet(key fieldpath.Path) finding.Location {
	for ; len(key) > 0; key = key.Parent() {
		if setting := v.Release.Setting(key); setting.Name.File != nil || setting.Flag != "" {
			return finding.LocationOf(setting.Line())
		}
	}
	return finding.Location{}
}

func (v view) values(at operand) (sections []Section) {
	for _, key := range v.keys(at) {
		value, present := key.Get(v.Release.Values())
		setting, title := v.Release.Setting(key), v.Redactor.Text(key.String())
		switch where := finding.LocationOf(setting.Line()); {
		case !present:
			sections = append(sections, Section{Title: title + " is not set"})
			continue
		case setting.Flag != "":
			title += " is set with " + setting.Flag
		case where.File != "":
			title += " is set at " + v.shown(where.File) + ":" + strconv.Itoa(where.Line)
		}
		text, _ := yaml.Marshal(v.masked(key, value)) // it was read from YAML
		sections = append(sections, Section{Title: title, YAML: shortened(v.Redactor.Text(strings.TrimSuffix(string(text), "\n")))})
	}
	return sections
}

// masked returns a value without its private scalars.
func (v view) masked(key fieldpath.Path, value any) any {
	masked := fieldpath.Clone(value)
	for inner, part := range fieldpath.Walk(value) {
		if v.Redactor.IsPrivate(key.Join(inner), part) {
			masked = inner.With(masked, redact.Mask)
		}
	}
	return masked
}

// shown names a file from the editor's folder on.
func (v view) shown(file string) string {
	if relative, err := filepath.Rel(v.workspace, file); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return file
}
