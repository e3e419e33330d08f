package pitfall

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/engine/redact"
	"helm-validate/renderer"
)

var (
	booleanWords = []string{"y", "yes", "on", "n", "no", "off"}
	leadingZero  = regexp.MustCompile(`^0\d+$`)
	// labelWord matches the names of values that look like numbers but are identifiers.
	labelWord = regexp.MustCompile(
		`(?i:tag|version|release|revision|branch|commit|sha|password|phone)s?$|(?:^id|[a-z]I[dD]|_ID|_id)$`)
	// privateWord matches the names of values that a message must not quote.
	privateWord = regexp.MustCompile(`(?i)pass|pwd|pin\b|token|secret|credential|key$`)
)

// mayChange reports whether an unquoted word may be printed differently from how it is written.
func (r *review) mayChange(word string) bool {
	if len(word) <= len("yes") && isBooleanWord(word) {
		return true
	} else if word == "" || !strings.ContainsAny(word[:1], "0123456789+.") {
		return false
	} else if _, err := strconv.Atoi(word); err == nil && word[0] != '+' && !leadingZero.MatchString(word) {
		return false
	}
	number, err := strconv.ParseFloat(strings.ReplaceAll(word, "_", ""), 64)
	if whole, errWhole := strconv.ParseInt(word, 0, 64); errWhole == nil {
		number, err = float64(whole), nil
	}
	return err == nil && fmt.Sprint(number) != word && r.outputHas(fmt.Sprint(number))
}

// checkSpellings warns about the keys and values that YAML changes as it reads them, such as 1.10 or no.
func (r *review) checkSpellings(file valuesFile, entries []yamldoc.RawEntry) {
	for _, entry := range entries {
		if entry.Key.End > 0 && !strings.EqualFold(entry.Spelling, entry.Path.Field()) {
			r.checkKeySpelling(file, entry)
		}
		if !r.mayChange(entry.Scalar) {
			continue
		}
		key := file.prefix.Join(entry.Path)
		_, isText := r.value(key).(string)
		printed := fieldpath.String(r.value(key))
		wantsText := func(at path, whole string) bool { return r.isMeantAsText(key, entry.Scalar, at, whole) }
		if isText || printed == "" || !r.outputFieldHas(printed, wantsText) {
			continue
		}
		if setting := r.Release.Setting(key); setting.Value.File == file.File {
			r.checkValueSpelling(setting, entry.Scalar, printed)
		}
	}
}

// isMeantAsText reports whether the value at key was meant as a string. For example, the version 1.10 is meant as a
// string, but the ratio 0.50 is not. at is the field that the value is printed into, and whole is that field's text.
func (r *review) isMeantAsText(key path, spelling string, at path, whole string) bool {
	declared, _ := r.declared(key)
	text, declaredAsText := declared.(string)
	_, declaredAsSwitch := declared.(bool)
	switch {
	case isBooleanWord(spelling):
		return (!declaredAsSwitch || r.isDeclaredAsWord(key)) && !strings.EqualFold(text, "true") && !isFalseText(text)
	case isQuantity(at, whole):
		return false
	case leadingZero.MatchString(spelling), labelWord.MatchString(r.nameOf(key)), at.Field() == "image":
		return true
	}
	_, err := resource.ParseQuantity(text)
	return declaredAsText && text != "" && err != nil
}

// isDeclaredAsWord reports whether the chart's own values.yaml writes a word such as off for key, in a map whose
// entries a template only prints. The chart then means the word as text, although YAML reads a boolean.
func (r *review) isDeclaredAsWord(key path) bool {
	c := r.owningChart(key)
	file := c.Files["values.yaml"]
	if file == nil || !r.isRangedOver(key) || r.hasRole(key, flow.Tested|flow.TypeTested) {
		return false
	}
	tree, err := yamldoc.Parse(file.Text)
	if err != nil {
		return false
	}
	span := tree.Find(key[len(c.Prefix):]).Value
	return isBooleanWord(file.Text[span.Start:span.End])
}

// nameOf returns the last name in key. For the value of a name/value entry, as in env, it returns the name.
func (r *review) nameOf(key path) string {
	if name := fieldpath.As[string](r.value(key.Parent()), "name"); key.Field() == "value" && name != "" {
		return name
	}
	return key.Field()
}

// quantityMaps names the maps whose values are Kubernetes quantities.
var quantityMaps = strings.Fields(
	"limits requests hard capacity default defaultRequest max min target overhead minAllowed maxAllowed")

// isQuantity reports whether a field holds a quantity, for which every spelling of a number means the same.
func isQuantity(at path, text string) bool {
	_, err := resource.ParseQuantity(text)
	return err == nil && (at.Field() == "sizeLimit" || slices.Contains(quantityMaps, at.Parent().Field()))
}

// A respelling is the result of a trial render with a value in quotes.
type respelling struct {
	// fields lists where the quotes restored the original spelling, and origins the action that prints each.
	fields  []field
	origins []renderer.Origin
	// fix adds the quotes. It is set only if they change nothing but the spelling.
	fix textfile.Edit
	// warning, if set, is the hint that explains what else the quotes would change.
	warning string
	// private is set if the value must not be shown.
	private bool
}

// respell renders with a value in quotes, to find the fields in which its spelling was lost. wanted filters those
// fields; its argument serialised is true if the value went through toYaml or toJson.
func (r *review) respell(
	setting renderer.Setting, spelling, printed string, wanted func(c change, serialised bool) bool,
) (found respelling) {
	t := r.try(setting.Key, spelling)
	isRespelt := meaning.Respelt(r.value(setting.Key), spelling)
	mayFix := true
	badVerb := fmt.Sprintf("%%!s(%T=%s)", r.value(setting.Key), printed) // how printf "%s" prints a non-string
	direct := strings.NewReplacer(badVerb, printed, spelling, printed)
	for _, c := range t.changes {
		before, after := fieldpath.As[string](c.before), fieldpath.As[string](c.after)
		// If more than the spelling differs, toYaml or toJson has added quotes.
		serialised := direct.Replace(before) != direct.Replace(after)
		if isRespelt(meaning.Difference{Before: c.before, After: c.after}) && wanted(c, serialised) {
			same := textfile.CommonLength(before, after)
			earlier := max(strings.Count(before[:min(same+len(printed), len(before))], printed)-1, 0)
			found.fields = append(found.fields, c.field)
			found.origins = append(found.origins, c.origin(printed, earlier))
			mayFix = mayFix && (!serialised || labelWord.MatchString(r.nameOf(setting.Key)))
		}
		found.private = found.private || c.document != nil && redact.HoldsSecret(c.document)
	}
	found.private = found.private || setting.Value.File == nil || privateWord.MatchString(r.nameOf(setting.Key))
	// Offer no fix for a value with an anchor: its place includes the anchor, and other keys share the value.
	if len(found.fields) == 0 || setting.Value.File == nil || setting.Value.Text() != spelling {
		return found
	}
	edit := textfile.Edit{Place: setting.Value, NewText: `"` + spelling + `"`}
	switch effect := r.meaning.Check(renderer.Change{Edit: &edit}, isRespelt); {
	case effect == nil && mayFix && !found.private && r.isNoWorse(t):
		found.fix = edit
	case effect != nil && !effect.Unchecked:
		found.warning = effect.Refusal("putting the value in quotes")
	}
	return found
}

// warnOfRespelling records the warning w, with found.fix, once for each of found.fields.
func (r *review) warnOfRespelling(w warning, found respelling) {
	w.fix = found.fix
	for i := range found.fields {
		w.field, w.origin = found.fields[i], found.origins[i]
		r.warn(w)
	}
}

func isBooleanWord(word string) bool { return slices.Contains(booleanWords, strings.ToLower(word)) }

func (r *review) checkValueSpelling(setting renderer.Setting, spelling, printed string) {
	found := r.respell(setting, spelling, printed, func(c change, serialised bool) bool {
		// If toYaml prints 0440 or no in another form, a YAML parser still reads the same value.
		return r.isMeantAsText(setting.Key, spelling, c.path, fieldpath.As[string](c.before)) &&
			(!serialised || labelWord.MatchString(r.nameOf(setting.Key)))
	})
	kind := "a number"
	if isBooleanWord(spelling) {
		kind = "a boolean"
	}
	w := warning{rule: rule.ChangedSpelling, setting: setting, hint: cmp.Or(found.warning, "put the value in quotes")}
	change := "written " + spelling + " and installed as " + printed
	if found.private {
		change = "not installed as it is written"
		if isBooleanWord(spelling) {
			change = "installed as true or false"
		}
	}
	w.message = fmt.Sprintf("%s is %s, since YAML reads it as %s", setting.Key, change, kind)
	if strings.Contains(printed, "e+") {
		w.rule = rule.FloatNotation // the rule under which the validator reports the same output
	}
	r.warnOfRespelling(w, found)
}

// checkKeySpelling warns about a key such as y or on, if quoting it would change the output.
func (r *review) checkKeySpelling(file valuesFile, entry yamldoc.RawEntry) {
	setting := file.setting(entry)
	value, inEffect := setting.Key.Get(r.values)
	written := setting.Key.Parent().Child(entry.Spelling)
	if !inEffect || len(r.try(written, value).changes) == 0 {
		return
	}
	w := warning{
		rule: rule.ChangedSpelling, setting: setting, hint: "put the key in quotes",
		message: fmt.Sprintf("YAML reads the key %s as %s", written, entry.Path.Field()),
	}
	if setting.Name.Text() == entry.Spelling {
		w.fix = textfile.Edit{Place: setting.Name, NewText: `"` + entry.Spelling + `"`}
	}
	r.warn(w)
}
