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
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/engine/redact"
	"helm-validate/renderer"
)

var (
	booleanWords = []string{"y", "yes", "on", "n", "no", "off"}
	leadingZero  = regexp.MustCompile(`^0\d+$`)
	// labelWord ends the name of a value that only looks like an amount.
	labelWord   = regexp.MustCompile(`(?i:tag|version|release|revision|branch|commit|sha|password|phone)s?$|(?:^id|[a-z]I[dD]|_ID|_id)$`)
	privateWord = regexp.MustCompile(`(?i)pass|pwd|pin\b|token|secret|credential|key$`)
)

// mayChange reports whether a word without quotes may be printed as another.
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
	return err == nil && fmt.Sprint(number) != word && r.shows(fmt.Sprint(number))
}

// checkSpellings finds the keys and values of a file that YAML does not read as they are written.
func (r *review) checkSpellings(file valuesFile, entries []yamldoc.RawEntry) {
	for _, entry := range entries {
		if entry.Key.End > 0 && entry.Spelling != entry.Path.Field() && !strings.EqualFold(entry.Spelling, entry.Path.Field()) {
			r.checkKeySpelling(file, entry)
		}
		if !r.mayChange(entry.Scalar) {
			continue
		}
		key := file.prefix.Join(entry.Path)
		value := r.value(key)
		if _, isText := value.(string); isText {
			continue
		}
		printed, _ := fieldpath.Text(value)
		if printed == "" || !r.showsIn(printed, func(at path, whole string) bool { return r.isMeantAsText(key, entry.Scalar, at, whole) }) {
			continue
		}
		if setting := r.Release.Setting(key); setting.Value.File == file.File {
			r.checkValueSpelling(setting, entry.Scalar, printed)
		}
	}
}

// isMeantAsText tells 1.10 as a version from 0.50 as a ratio, and no as a word from no as a switch.
func (r *review) isMeantAsText(key path, spelling string, at path, whole string) bool {
	declared, _ := r.declared(key)
	text, declaredAsText := declared.(string)
	_, declaredAsSwitch := declared.(bool)
	switch {
	case isBooleanWord(spelling):
		return !declaredAsSwitch && !strings.EqualFold(text, "true") && !isFalseText(text)
	case isQuantity(at, whole):
		return false
	case leadingZero.MatchString(spelling), labelWord.MatchString(r.nameOf(key)), at.Field() == "image":
		return true
	}
	_, err := resource.ParseQuantity(text)
	return declaredAsText && text != "" && err != nil
}

// nameOf returns the last name of a key or, for an entry such as one of env, the entry's name.
func (r *review) nameOf(key path) string {
	if name := fieldpath.As[string](r.value(key.Parent()), "name"); key.Field() == "value" && name != "" {
		return name
	}
	return key.Field()
}

// isQuantity recognises the fields in which Kubernetes reads any spelling of a number.
func isQuantity(at path, text string) bool {
	_, err := resource.ParseQuantity(text)
	return err == nil && (at.Field() == "sizeLimit" || slices.Contains(
		[]string{"limits", "requests", "hard", "capacity", "default", "defaultRequest", "max", "min", "target", "overhead", "minAllowed", "maxAllowed"}, at.Parent().Field()))
}

// A respelling is the outcome of a trial with a value in quotes.
type respelling struct {
	// fields had the printed text, and now have the spelling. Each has its origin.
	fields  []field
	origins []renderer.Origin
	// fix is set if nothing else changed.
	fix renderer.Edit
	// warning, if set, is the hint to give because the quotes would change more than these texts.
	warning string
	// private is set if the value must not be shown.
	private bool
}

// respell follows a value to the texts that it is printed into, by giving it in quotes.
func (r *review) respell(setting renderer.Setting, spelling, printed string, wanted func(c change, serialised bool) bool) (found respelling) {
	t := r.try(setting.Key, spelling)
	isRespelt := meaning.Respelt(r.value(setting.Key), spelling)
	mayFix := true
	misfit := fmt.Sprintf("%%!s(%T=%s)", r.value(setting.Key), printed) // what printf "%s" makes of it
	direct := strings.NewReplacer(misfit, printed, spelling, printed)
	for _, c := range t.changes {
		before, after := fieldpath.As[string](c.before), fieldpath.As[string](c.after)
		// toYaml and toJson put a text in quotes.
		serialised := direct.Replace(before) != direct.Replace(after)
		if isRespelt(meaning.Difference{Before: c.before, After: c.after}) && wanted(c, serialised) {
			same := 0
			for same < min(len(before), len(after)) && before[same] == after[same] {
				same++
			}
			earlier := max(strings.Count(before[:min(same+len(printed), len(before))], printed)-1, 0)
			found.fields, found.origins = append(found.fields, c.field), append(found.origins, c.origin(printed, earlier))
			mayFix = mayFix && (!serialised || labelWord.MatchString(r.nameOf(setting.Key)))
		}
		found.private = found.private || c.document != nil && redact.HoldsSecret(c.document)
	}
	found.private = found.private || setting.Value.File == nil || privateWord.MatchString(r.nameOf(setting.Key))
	// The place of a value with an anchor holds more than the value, and other keys share it.
	if len(found.fields) == 0 || setting.Value.File == nil || setting.Value.Text() != spelling {
		return found
	}
	edit := renderer.Edit{Place: setting.Value, NewText: `"` + spelling + `"`}
	switch effect := r.meaning.Check(renderer.Change{Edit: &edit}, isRespelt); {
	case effect == nil && mayFix && !found.private && r.sound(t):
		found.fix = edit
	case effect != nil && !effect.Unchecked:
		found.warning = "there is no safe fix: putting the value in quotes would " + effect.String()
	}
	return found
}

func isBooleanWord(word string) bool { return slices.Contains(booleanWords, strings.ToLower(word)) }

func (r *review) checkValueSpelling(setting renderer.Setting, spelling, printed string) {
	found := r.respell(setting, spelling, printed, func(c change, serialised bool) bool {
		// What toYaml makes of 0440 or no, a reader of YAML takes for the same.
		return r.isMeantAsText(setting.Key, spelling, c.path, fieldpath.As[string](c.before)) &&
			(!serialised || labelWord.MatchString(r.nameOf(setting.Key)))
	})
	kind := "a number"
	if isBooleanWord(spelling) {
		kind = "a boolean"
	}
	w := warning{
		rule: rule.ChangedSpelling, setting: setting, fix: found.fix, evident: true,
		hint:    cmp.Or(found.warning, "put the value in quotes"),
		message: fmt.Sprintf("%s is written %s and installed as %s, since YAML reads it as %s", setting.Key, spelling, printed, kind),
	}
	if found.private {
		w.message = fmt.Sprintf("%s is not installed as it is written, since YAML reads it as %s", setting.Key, kind)
	}
	if strings.Contains(printed, "e+") {
		w.rule = rule.FloatNotation // which is what the output alone shows
	}
	for i := range found.fields {
		w.field, w.origin = found.fields[i], found.origins[i]
		r.warn(w)
	}
}

// checkKeySpelling warns of a key such as y or on, if it would have another effect in quotes.
func (r *review) checkKeySpelling(file valuesFile, entry yamldoc.RawEntry) {
	setting := file.setting(entry)
	value, inForce := setting.Key.Get(r.values)
	if !inForce || len(r.try(setting.Key.Parent().Child(entry.Spelling), value).changes) == 0 {
		return
	}
	w := warning{
		rule: rule.ChangedSpelling, setting: setting, hint: "put the key in quotes", evident: true,
		message: fmt.Sprintf("YAML reads the key %s as %s", setting.Key.Parent().Child(entry.Spelling), entry.Path.Field()),
	}
	if setting.Name.Text() == entry.Spelling {
		w.fix = renderer.Edit{Place: setting.Name, NewText: `"` + entry.Spelling + `"`}
	}
	r.warn(w)
}
