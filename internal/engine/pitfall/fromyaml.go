package pitfall

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/template/probe"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
)

// yamlErrors lists the starts of the error messages that fromYaml returns for text that it cannot parse.
var yamlErrors = []string{"error converting YAML to JSON", "error unmarshaling JSON"}

// suspectsFromYAML reports whether fromYaml may have lost something: the output has its error message or a boolean
// key, or one of its possible inputs has a second document.
func (r *review) suspectsFromYAML() bool {
	hasSigns := slices.ContainsFunc(yamlErrors, r.outputHas) || r.outputHasBooleanKey()
	return hasSigns && r.calls(yamlReaders...) || r.extraDocuments()
}

var yamlReaders = []string{"fromYaml", "fromYamlArray"}

// suspectsExtraDocuments reports whether a helper, a file or a value that fromYaml may read has a second document.
func (r *review) suspectsExtraDocuments() bool {
	const separator = "\n---"
	keys := keysWhere(r.values, func(_ path, value any) bool {
		return strings.Contains(fieldpath.As[string](value), separator)
	})
	if slices.ContainsFunc(keys, r.isGiven) && r.calls(yamlReaders...) {
		return true
	}
	var helpers []string
	for _, t := range r.templates {
		if !strings.Contains(t.Text, separator) || !strings.Contains(t.Text, "define") {
			continue
		}
		trees, _ := t.Trees()
		for name, tree := range trees {
			if strings.Contains(tree.Root.String(), "---") {
				helpers = append(helpers, name)
			}
		}
	}
	hasFile := false
	for _, c := range r.enabled {
		for name, file := range c.Files {
			hasFile = hasFile || isYAMLFile(name) && strings.Contains(file.Text, separator)
		}
	}
	names, hasSeparator := nameIndex{}, func(helper string) bool { return slices.Contains(helpers, helper) }
	for a := range r.actionsFeeding(yamlReaders...) {
		readsFile := hasFile && strings.Contains(a.text, ".Files")
		if readsFile || slices.ContainsFunc(a.firstArguments("include"), hasSeparator) {
			return true
		}
		names.addAction(a)
	}
	return slices.ContainsFunc(keys, func(key path) bool { return names.mayName(r.owningChart(key), key) })
}

// isYAMLFile reports whether a file of the chart is YAML that is meant to be read with .Files.
func isYAMLFile(name string) bool {
	isYAML := strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml")
	isSpecial := name == "values.yaml" || name == "Chart.yaml" ||
		strings.HasPrefix(name, "crds/") || strings.HasPrefix(name, "templates/")
	return isYAML && !isSpecial
}

func (r *review) outputHasBooleanKey() bool {
	return slices.ContainsFunc([]string{`"true":`, `"false":`, `"true\":`, `"false\":`}, r.outputHas)
}

// lostInYAML parses the argument of a call of fromYaml, and returns what the call will lose.
func lostInYAML(at *probe.Point, arguments []any) (losses []loss) {
	text, isText := arguments[0].(string)
	if !isText || !strings.HasPrefix(at.Function, "fromYaml") {
		return nil
	}
	isBlank := func(document string) bool { return len(yamldoc.ContentLines(document)) == 0 }
	documents := slices.DeleteFunc(strings.Split("\n"+text, "\n---"), isBlank)
	if len(documents) == 0 {
		return nil
	} else if len(documents) > 1 {
		losses = append(losses, loss{at: at, kind: extraDocument})
	}
	tree, err := yamldoc.Parse(documents[0])
	var value any
	if err == nil {
		value, _, err = tree.Decode()
	}
	_, isMap := value.(map[string]any)
	_, isList := value.([]any)
	fits := value == nil || isMap && at.Function == "fromYaml" || isList && at.Function != "fromYaml"
	if err != nil || !fits {
		return []loss{{at: at, kind: unreadableYAML}}
	}
	for _, entry := range tree.Written() {
		if isBooleanWord(entry.Spelling) && entry.Spelling != entry.Path.Field() {
			losses = append(losses, loss{at, changedKey, entry.Spelling + " as " + entry.Path.Field()})
		}
	}
	return losses
}

func (r *review) reportFromYAML(seen observation) {
	for _, l := range seen.losses {
		if l.kind == replacedZero || l.kind == falseText {
			continue
		}
		w, text := warning{rule: rule.FromYAML, origin: r.originOf(l.at.Site)}, "this text"
		if key := r.onlyKeyOf(l.at); key != nil {
			w.setting, text = r.Release.Setting(key), key.String()
		}
		switch {
		case l.kind == extraDocument:
			w.message = l.at.Function + " reads only the first document of " + text + ", and the others are lost"
			w.hint = "split the text at --- first, or print it without fromYaml"
		case l.kind == unreadableYAML && r.installsError(l.at):
			w.message = l.at.Function + " cannot read " + text + " as YAML, and its error is installed as data"
			w.hint = "print the text without fromYaml to see where it breaks"
		case l.kind == changedKey && r.outputHasBooleanKey():
			w.rule, w.hint = rule.ChangedSpelling, "put the key in quotes"
			w.message = fmt.Sprintf("in %s, %s reads the key %s", text, l.at.Function, l.detail)
		default:
			continue
		}
		r.warn(w)
	}
}

// onlyKeyOf returns the key that a call's argument reads, or nil unless there is exactly one and its value is a string.
func (r *review) onlyKeyOf(at *probe.Point) path {
	owner := slices.IndexFunc(r.Charts, func(c *chart) bool { return slices.Contains(c.Templates, at.Site.Template) })
	var keys []path
	for _, word := range gotemplate.Words(at.Site.Node) {
		if key := valuesKey(word); key != nil && strings.Contains(at.Arguments[0], word.String()) {
			keys = append(keys, r.Charts[owner].Prefix.Join(key))
		}
	}
	if len(keys) == 1 && fieldpath.As[string](r.value(keys[0])) != "" {
		return keys[0]
	}
	return nil
}

// installsError reports whether fromYaml's error message ends up in an installed object, rather than being tested
// for or dropped. It replaces the broken input with "" and looks whether the message disappears.
func (r *review) installsError(call *probe.Point) bool {
	changes := r.tryBlank(call, func(arguments []any) bool {
		return slices.Contains(lostInYAML(call, arguments), loss{at: call, kind: unreadableYAML})
	})
	return slices.ContainsFunc(changes, func(c change) bool {
		isShown := func(start string) bool { return strings.Contains(fmt.Sprint(c.before), start) }
		return slices.ContainsFunc(yamlErrors, isShown) && !r.isInvalid(c.document)
	})
}

// isInvalid reports whether an object has an error, and so is not installed at all.
func (r *review) isInvalid(d *renderer.Document) bool {
	return slices.ContainsFunc(r.Problems, func(p judge.Problem) bool {
		return !p.Warning && p.Document.Template == d.Template && p.Document.Head() == d.Head()
	})
}
