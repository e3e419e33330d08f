package pitfall

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/renderer"
)

// A valuesFile is the user's, or a chart's own.
type valuesFile struct {
	*renderer.File
	*yamldoc.Tree
	prefix path
	setter renderer.Setter
}

// checkValuesFiles finds what is lost as a file is read, and so only its text shows.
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
		if file.Tree, err = yamldoc.Parse(file.Text); err == nil { // else it has several documents
			entries := file.Written()
			r.checkDuplicates(file, entries)
			r.checkSpellings(file, entries)
		}
	}
}

func setterOf(c *chart) renderer.Setter {
	if c.Parent == nil {
		return renderer.TopChart
	}
	return renderer.Subchart
}

// isWorthParsing looks through the lines for a key that repeats, or a word that YAML may change.
func (r *review) isWorthParsing(text string) bool {
	type level struct{ column, firstKey int }
	var levels []level
	var keys []string // of all the maps that are open
	textBelow := -1
	for _, line := range yamldoc.ContentLines(text) {
		if textBelow >= 0 && line.Indent > textBelow {
			continue
		}
		if textBelow = -1; line.OpensText() {
			textBelow = line.Indent
		}
		for len(levels) > 0 && (levels[len(levels)-1].column > line.KeyColumn || line.IsItem() && levels[len(levels)-1].column > line.Indent) {
			keys, levels = keys[:levels[len(levels)-1].firstKey], levels[:len(levels)-1]
		}
		if len(levels) == 0 || levels[len(levels)-1].column < line.KeyColumn {
			levels = append(levels, level{line.KeyColumn, len(keys)})
		}
		content, _, _ := strings.Cut(line.Text[line.KeyColumn:], " #")
		key, value, isPair := strings.Cut(content, ":")
		siblings := keys[levels[len(levels)-1].firstKey:]
		const mostCompared = 500 // beyond which parsing is the cheaper way
		if name := strings.Trim(key, `"' `); isPair && (len(siblings) > mostCompared || slices.Contains(siblings, name)) {
			return true
		} else if isPair {
			keys = append(keys, name)
		}
		if r.mayChange(key) || r.mayChange(strings.TrimSpace(value)) || r.isDoubtfulFlow(content, strings.TrimSpace(value)) {
			return true
		}
	}
	return false
}

// isDoubtfulFlow looks into a line such as a: [1.10] or a: {b: 1, b: 2}, or one with an anchor.
func (r *review) isDoubtfulFlow(content, value string) bool {
	opens := func(text string) bool { return text != "" && strings.ContainsAny(text[:1], "{[&") }
	if !opens(content) && !opens(value) && !strings.HasSuffix(content, ",") || value == "{}" || value == "[]" {
		return false
	}
	words := strings.FieldsFunc(content, func(letter rune) bool { return strings.ContainsRune("{}[],: ", letter) })
	return strings.Count(content, ": ") > 2 || slices.ContainsFunc(words, r.mayChange)
}

func (r *review) checkDuplicates(file valuesFile, entries []yamldoc.RawEntry) {
	earlier := map[string]yamldoc.RawEntry{}
	var repeated path
	for _, entry := range entries {
		if entry.Key.End == 0 || repeated != nil && entry.Path.Within(repeated) && len(entry.Path) > len(repeated) {
			continue
		}
		first, seen := earlier[entry.Path.String()]
		if earlier[entry.Path.String()] = entry; !seen {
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
			hint:    "Helm keeps only the last; join the two into one",
		})
	}
}

// isKept reports whether the later value has all that the earlier one sets.
func isKept(earlier, later any) bool {
	fields, isMap := earlier.(map[string]any)
	for name, value := range fields {
		if !isKept(value, fieldpath.As[any](later, name)) {
			return false
		}
	}
	return isMap || earlier == nil || earlier == "" || reflect.DeepEqual(earlier, []any{}) || reflect.DeepEqual(earlier, later)
}

// setting places the key of an entry.
func (f valuesFile) setting(entry yamldoc.RawEntry) renderer.Setting {
	return renderer.Setting{Key: f.prefix.Join(entry.Path), Setter: f.setter, Name: renderer.Place{File: f.File, Start: entry.Key.Start, End: entry.Key.End}}
}
