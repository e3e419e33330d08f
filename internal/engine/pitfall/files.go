package pitfall

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// A valuesFile is a values file of the user or of a chart.
type valuesFile struct {
	*renderer.File
	*yamldoc.Tree
	prefix path
	setter renderer.Setter
}

// checkValuesFiles finds what is lost when a values file is parsed, which only the file's text can show.
func (r *review) checkValuesFiles() {
	var files []valuesFile
	for _, c := range r.Charts {
		if file := c.Files["values.yaml"]; file != nil && c.Enabled {
			files = append(files, valuesFile{File: file, prefix: c.Prefix, setter: setterOf(c)})
		}
	}
	for _, l := range r.Layers {
		if l.File != nil {
			files = append(files, valuesFile{File: l.File, setter: renderer.User})
		}
	}
	for _, file := range files {
		if !r.isWorthParsing(file.Text) {
			continue
		}
		var err error
		file.Tree, err = yamldoc.Parse(file.Text)
		if err == nil { // a file with several documents gives an error, and is skipped
			entries := file.Written()
			r.checkDuplicates(file, entries)
			r.checkSpellings(file, entries)
		}
	}
}

// RepeatedKeys returns the warnings about repeated keys in the values of a release whose chart is not available.
func RepeatedKeys(layers []renderer.Layer) []finding.Finding {
	var r review
	for _, layer := range layers {
		if layer.File == nil {
			continue
		} else if tree, err := yamldoc.Parse(layer.File.Text); err == nil {
			r.checkDuplicates(valuesFile{File: layer.File, Tree: tree, setter: renderer.User}, tree.Written())
		}
	}
	for i := range r.warnings {
		r.warnings[i].Exposure.InSecret = true // only the chart could show which values are not secret
	}
	return r.warnings
}

func setterOf(c *chart) renderer.Setter {
	if c.Parent == nil {
		return renderer.TopChart
	}
	return renderer.Subchart
}

// isWorthParsing reports whether a quick scan of a values file's lines finds a repeated key, or a word
// that YAML may change.
func (r *review) isWorthParsing(text string) bool {
	type level struct{ column, firstKey int }
	var levels []level
	var keys []string // the keys of all enclosing maps
	textBelow := -1   // the indent of the key that opened the current block scalar
	for _, line := range yamldoc.ContentLines(text) {
		if textBelow >= 0 && line.Indent > textBelow {
			continue
		}
		textBelow = -1
		if line.OpensText() {
			textBelow = line.Indent
		}
		for len(levels) > 0 {
			last := levels[len(levels)-1]
			if last.column <= line.KeyColumn && (!line.IsItem() || last.column <= line.Indent) {
				break
			}
			keys, levels = keys[:last.firstKey], levels[:len(levels)-1]
		}
		if len(levels) == 0 || levels[len(levels)-1].column < line.KeyColumn {
			levels = append(levels, level{line.KeyColumn, len(keys)})
		}
		content, _, _ := strings.Cut(line.Text[line.KeyColumn:], " #")
		key, value, isPair := strings.Cut(content, ":")
		siblings := keys[levels[len(levels)-1].firstKey:]
		const maxCompared = 500 // with more keys than this, parsing is cheaper
		name := strings.Trim(key, `"' `)
		if isPair && (len(siblings) > maxCompared || slices.Contains(siblings, name)) {
			return true
		} else if isPair {
			keys = append(keys, name)
		}
		value = strings.TrimSpace(value)
		if r.mayChange(strings.TrimSpace(key)) || r.mayChange(value) || r.isDoubtfulFlow(content, value) {
			return true
		}
	}
	return false
}

// isDoubtfulFlow is like isWorthParsing, for a line in flow style or with an anchor, such as a: [1.10].
func (r *review) isDoubtfulFlow(content, value string) bool {
	opens := func(text string) bool { return text != "" && strings.ContainsAny(text[:1], "{[&") }
	if !opens(content) && !opens(value) && !strings.HasSuffix(content, ",") || value == "{}" || value == "[]" {
		return false
	}
	words := strings.FieldsFunc(content, func(letter rune) bool { return strings.ContainsRune("{}[],: ", letter) })
	hasRepeat := len(slices.Compact(slices.Sorted(slices.Values(words)))) < len(words)
	return hasRepeat && strings.Count(content, ":") > 1 || slices.ContainsFunc(words, r.mayChange)
}

// checkDuplicates warns about a repeated key that discards what its earlier occurrence sets.
func (r *review) checkDuplicates(file valuesFile, entries []yamldoc.RawEntry) {
	earlier := map[string]yamldoc.RawEntry{}
	var repeated path
	for _, entry := range entries {
		if entry.Key.End == 0 || repeated != nil && entry.Path.Within(repeated) && len(entry.Path) > len(repeated) {
			continue
		}
		first, seen := earlier[entry.Path.String()]
		earlier[entry.Path.String()] = entry
		if !seen {
			continue
		}
		repeated = entry.Path
		if isKept(file.ValueOf(first), file.ValueOf(entry)) {
			continue
		}
		setting := file.setting(entry)
		line, _ := file.setting(first).Name.Written().Position()
		r.warn(warning{
			rule: rule.DuplicateValue, setting: setting,
			message: fmt.Sprintf("%s is given twice, and what line %d sets is lost", setting.Key, line),
			hint:    "Helm keeps only the last; merge the two into one",
		})
	}
}

// isKept reports whether the later value contains everything that the earlier one sets.
func isKept(earlier, later any) bool {
	fields, isMap := earlier.(map[string]any)
	for name, value := range fields {
		if !isKept(value, fieldpath.As[any](later, name)) {
			return false
		}
	}
	isEmpty := earlier == nil || earlier == "" || reflect.DeepEqual(earlier, []any{})
	return isMap || isEmpty || reflect.DeepEqual(earlier, later)
}

// setting returns the setting for an entry of the file.
func (f valuesFile) setting(entry yamldoc.RawEntry) renderer.Setting {
	name := f.Range(entry.Key.Start, entry.Key.End)
	return renderer.Setting{Key: f.prefix.Join(entry.Path), Setter: f.setter, Name: name}
}
