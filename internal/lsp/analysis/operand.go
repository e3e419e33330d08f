package analysis

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
)

// IsTemplate reports whether a file is under the templates folder of a chart.
func IsTemplate(file string) bool {
	for folder := filepath.Dir(file); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if filepath.Base(folder) == "templates" {
			if _, err := os.Stat(filepath.Join(folder, "..", "Chart.yaml")); err == nil {
				return true
			}
		}
	}
	return false
}

// An operand is a chain of fields in an action, such as $.Values.image.tag.
type operand struct {
	text string
	// fields are the field names up to the cursor, and beyond is the number of fields after it.
	fields []string
	beyond int
}

// chain matches an operand. It treats every non-ASCII character as a letter, because loading Unicode's tables would
// slow the program's start.
var chain = regexp.MustCompile(`(?:\$[\w[:^ascii:]]*)?(?:\.[A-Za-z_[:^ascii:]][\w[:^ascii:]]*)+`)

// operandAt returns the operand at an offset. It does not parse the template, which is seldom valid while it is
// being typed.
func operandAt(text string, offset int) operand {
	if before := text[:offset]; strings.LastIndex(before, "{{") <= strings.LastIndex(before, "}}") {
		return operand{}
	}
	start := strings.LastIndexByte(text[:offset], '\n') + 1
	line, _, _ := strings.Cut(text[start:], "\n")
	for _, bounds := range chain.FindAllStringIndex(line, -1) {
		if from, to := start+bounds[0], start+bounds[1]; from <= offset && offset <= to {
			fields := strings.Split(text[from:to], ".")[1:]
			count := strings.Count(text[from:min(offset+1, to)], ".")
			// On .Values itself, or on a variable, the user means the whole chain.
			if count == 0 || fields[count-1] == "Values" {
				count = len(fields)
			}
			return operand{text[from:to], fields[:count], len(fields) - count}
		}
	}
	return operand{}
}

// maxKeys limits the keys shown for an operand in a loop, or in a helper with many callers.
const maxKeys = 5

// keys returns the values keys that an operand refers to. If the operand contains .Values, its text gives the key.
// Otherwise the key is found by tracing where its dot or variable came from.
func (v view) keys(at operand) (keys []fieldpath.Path) {
	top := slices.Index(at.fields, "Values")
	if top >= 0 && top+1 < len(at.fields) && !slices.Contains(at.fields[:top], "Subcharts") {
		for _, prefix := range v.line.Prefixes {
			keys = append(keys, prefix.Child(at.fields[top+1:]...))
		}
	} else if top < 0 && at.text != "" {
		for _, run := range v.line.Runs {
			for _, piece := range run.Pieces {
				for _, key := range piece.Inputs(at.text) {
					// Skip a key whose last field differs from the operand's. Its value was only used to compute the
					// operand.
					if last := len(key) - at.beyond; last > 0 && key[:last].Field() == at.fields[len(at.fields)-1] {
						keys = append(keys, key[:last])
					}
				}
			}
		}
	}
	slices.SortFunc(keys, fieldpath.Compare)
	keys = slices.CompactFunc(keys, slices.Equal)
	return keys[:min(len(keys), maxKeys)]
}

// whereSet returns where a key is set or, for an unset key, where its nearest parent is set. If a flag sets the key,
// the location has no file.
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
			title += " is set at " + v.displayPath(where.File) + ":" + strconv.Itoa(where.Line)
		}
		text, _ := yaml.Marshal(v.masked(key, value)) // it was read from YAML
		redacted := v.Redactor.Text(strings.TrimSuffix(string(text), "\n"))
		sections = append(sections, Section{Title: title, YAML: shortened(redacted)})
	}
	return sections
}

// masked returns a copy of a value in which each scalar that may be a secret is masked.
func (v view) masked(key fieldpath.Path, value any) any {
	masked := fieldpath.Clone(value)
	for inner, part := range fieldpath.Walk(value) {
		if v.Redactor.IsPrivate(key.Join(inner), part) {
			masked = inner.With(masked, redact.Mask)
		}
	}
	return masked
}

// displayPath returns a path relative to the editor's workspace folder, if it is inside that.
func (v view) displayPath(file string) string {
	if relative, err := filepath.Rel(v.workspace, file); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return file
}
