package pitfall

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/probe"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// yamlErrors start what fromYaml returns in place of a text that it cannot read.
var yamlErrors = []string{"error converting YAML to JSON", "error unmarshaling JSON"}

// suspectsFromYAML reports whether the output has an error or a boolean for a key, or a text
// that fromYaml may get has a second document.
func (r *review) suspectsFromYAML() bool {
	if !r.anyAction("fromYaml") {
		return false
	}
	if slices.ContainsFunc(yamlErrors, r.shows) || r.showsBooleanKey() {
		return true
	}
	for _, a := range r.actions() {
		if a.plain && strings.Contains("\n"+a.text, "\n---") && r.anyAction("fromYaml", `"`+a.define+`"`) {
			return true
		}
	}
	for _, c := range r.Charts {
		for name, file := range c.Files {
			if !strings.HasPrefix(name, "templates/") && r.isNamedForYAML(name) && strings.Contains(file.Text, "\n---") {
				return true
			}
		}
	}
	return len(keysWhere(r.values, func(key path, value any) bool {
		if !strings.Contains(fieldpath.As[string](value), "\n---") {
			return false
		}
		_, given := key.Get(r.Given)
		return given || r.anyAction("fromYaml", "."+key.Field())
	})) > 0
}

// isNamedForYAML reports whether a file of the chart may be read with .Files and fromYaml.
func (r *review) isNamedForYAML(name string) bool {
	isYAML := strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml")
	return isYAML && name != "values.yaml" && name != "Chart.yaml" && !strings.HasPrefix(name, "crds/") && r.anyAction("fromYaml", "Files")
}

func (r *review) showsBooleanKey() bool {
	return slices.ContainsFunc([]string{`"true":`, `"false":`, `"true\":`, `"false\":`}, r.shows)
}

// lostInYAML reads what fromYaml is given, to see what that will lose.
func lostInYAML(at *probe.Point, arguments []any) (losses []loss) {
	text, isText := arguments[0].(string)
	if !isText || !strings.HasPrefix(at.Function, "fromYaml") {
		return nil
	}
	var documents []string
	for piece := range strings.SplitSeq("\n"+text, "\n---") {
		if len(yamldoc.ContentLines(piece)) > 0 {
			documents = append(documents, piece)
		}
	}
	if len(documents) == 0 {
		return nil
	} else if len(documents) > 1 {
		losses = append(losses, loss{at: at, kind: surplusDocument})
	}
	tree, err := yamldoc.Parse(documents[0])
	var value any
	if err == nil {
		value, _, err = tree.Decode()
	}
	_, isMap := value.(map[string]any)
	_, isList := value.([]any)
	if fits := value == nil || isMap && at.Function == "fromYaml" || isList && at.Function != "fromYaml"; err != nil || !fits {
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
		if l.kind != surplusDocument && l.kind != unreadableYAML && l.kind != changedKey {
			continue
		}
		w, text := warning{rule: rule.FromYAML, origin: r.originOf(l.at.Site)}, "this text"
		if key := r.onlyKeyOf(l.at); key != nil {
			w.setting, text = r.Release.Setting(key), key.String()
		}
		switch {
		case l.kind == surplusDocument:
			w.message = fmt.Sprintf("%s reads only the first document of %s, and the others are lost", l.at.Function, text)
			w.hint = "split the text at --- first, or print it without fromYaml"
		case l.kind == unreadableYAML && r.shipsError(l.at):
			w.message = fmt.Sprintf("%s cannot read %s as YAML, and its error is installed as data", l.at.Function, text)
			w.hint = "print the text without fromYaml to see where it breaks"
		case l.kind == changedKey && r.showsBooleanKey():
			w.rule, w.message, w.hint = rule.ChangedSpelling, fmt.Sprintf("in %s, %s reads the key %s", text, l.at.Function, l.detail), "put the key in quotes"
		default:
			continue
		}
		r.warn(w)
	}
}

// onlyKeyOf returns the key that a call's argument names, if it names just one, and that holds a text.
func (r *review) onlyKeyOf(at *probe.Point) path {
	owner := slices.IndexFunc(r.Charts, func(c *chart) bool { return slices.Contains(c.Templates, at.Site.Template) })
	argument := action{text: at.Arguments[0], chart: r.Charts[owner]}
	if chains := slices.Collect(argument.chains()); len(chains) == 1 && fieldpath.As[string](r.value(argument.key(chains[0]))) != "" {
		return argument.key(chains[0])
	}
	return nil
}

// shipsError tells an error that is installed from one that the template tests for, or drops:
// with nothing to read in place of the broken text, the output has fewer.
func (r *review) shipsError(call *probe.Point) bool {
	if !r.spend() || r.control() == nil {
		return false
	}
	documents, err := rerender.Probe(r.Release, &r.probes, func(at *probe.Point, arguments []any) any {
		if at == call && slices.Contains(lostInYAML(at, arguments), loss{at: at, kind: unreadableYAML}) {
			return ""
		}
		return arguments[len(arguments)-1]
	})
	return err == nil && slices.ContainsFunc(r.changesIn(append(r.Release.CRDs(), documents...)), func(c change) bool {
		hasError := slices.ContainsFunc(yamlErrors, func(start string) bool { return strings.Contains(fmt.Sprint(c.before), start) })
		return hasError && !r.isInvalid(c.document)
	})
}

// isInvalid reports whether an object has an error, and so is not installed at all.
func (r *review) isInvalid(d *renderer.Document) bool {
	return slices.ContainsFunc(r.Problems, func(p judge.Problem) bool {
		return !p.Warning && p.Document.Template == d.Template && p.Document.Head() == d.Head()
	})
}
