package ignore

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/renderer"
)

const keyword = "helm-validate:ignore"

var (
	// comment captures the text after the keyword, up to the end of the comment or the start of another.
	comment     = regexp.MustCompile(`(?:#|/\*)\s*` + keyword + `\b(.*?)(?:\*/|\s(?:#|//|--\s)|$)`)
	onlyComment = regexp.MustCompile(`^\s*(#|\{\{-? ?/\*)`)
	// word matches a rule's id without the punctuation that people put around it, such as a colon or quotes.
	word = regexp.MustCompile(`[\pL\pN_][\pL\pN_-]*`)
)

// wordsOf returns the places of the words in a line's ignore comment.
func wordsOf(line renderer.Place) (words []renderer.Place, hasComment bool) {
	found := comment.FindStringSubmatchIndex(line.Text())
	if found == nil {
		return nil, false
	}
	start := line.Start + found[2]
	for _, bounds := range word.FindAllStringIndex(line.Text()[found[2]:found[3]], -1) {
		words = append(words, line.File.Range(start+bounds[0], start+bounds[1]))
	}
	return words, true
}

// commentLines returns the lines where an ignore comment for a place may be written: the place's own line, and the line
// above if that holds only a comment.
func commentLines(at renderer.Place) []renderer.Place {
	at = at.Written().Place
	number, _ := at.Position()
	lines := []renderer.Place{at.Line()}
	if above := at.File.Line(number - 1); number > 1 && onlyComment.MatchString(above.Text()) {
		lines = append(lines, above)
	}
	return lines
}

// ByComment reports whether a comment on the line, or alone on the line above, asks to ignore a rule. A comment with no
// word after the keyword ignores every rule.
func ByComment(at renderer.Place, id string) bool {
	return slices.ContainsFunc(commentLines(at), func(line renderer.Place) bool {
		if !strings.Contains(line.Text(), keyword) {
			return false
		}
		words, hasComment := wordsOf(line)
		namesRule := func(w renderer.Place) bool { return strings.EqualFold(w.Text(), id) }
		return hasComment && (len(words) == 0 || slices.ContainsFunc(words, namesRule))
	})
}

// CheckComments returns a warning for each ignore comment in a file that names a rule that does not exist.
func CheckComments(file *renderer.File) (failures []*renderer.Failure) {
	for from := 0; ; {
		offset := strings.Index(file.Text[from:], keyword)
		if offset < 0 {
			return failures
		}
		line := renderer.Place{File: file, Start: from + offset}.Line()
		words, _ := wordsOf(line)
		for i, w := range words {
			id := strings.ToLower(w.Text())
			if _, known := rule.Find(id); known {
				continue
			}
			// The list of rules ends at the first word that is not a rule. The rest of the comment is a reason.
			isListed := i > 0 && strings.Contains(id, "-") && strings.Contains(file.Text[words[i-1].End:w.Start], ",")
			if i == 0 || isListed || rule.Nearest(id) != "" {
				failures = append(failures, unknownRule(id, w, "hides"))
			}
			if rule.Nearest(id) == "" {
				break
			}
		}
		from = line.End
	}
}

// unknownRule returns the warning about an id that names no rule. verb says what the id was meant to do.
func unknownRule(id string, at renderer.Place, verb string) *renderer.Failure {
	failure := &renderer.Failure{
		Rule: rule.UnknownRule, Origin: renderer.Origin{Place: at},
		Message: "no rule is named " + strconv.Quote(id) + ", so this " + verb + " nothing",
	}
	if meant := rule.Nearest(id); meant != "" {
		failure.Hint = "did you mean " + strconv.Quote(meant) + "?"
	}
	return failure
}

// InTemplate returns an edit that adds a comment to ignore a rule on a line, without changing the
// template's output. That is impossible for a line that is entirely inside an action.
func InTemplate(line renderer.Place, id string) (_ textfile.Edit, possible bool) {
	if edit, extended := extend(line, id); extended {
		return edit, true
	}
	text, end := line.File.Text, line.Start+len(strings.TrimRight(line.Text(), " \t"))
	// The new comment must trim the space before it. If the action next to it trims white space, the comment must
	// trim the same.
	closing := "}}"
	for _, action := range gotemplate.Action.FindAllStringIndex(text, -1) {
		switch start := action[0]; {
		case action[1] == end && trimsRight(text[start:end]):
			closing = " -}}"
		case start < line.Start && end < action[1]:
			return textfile.Edit{}, false
		case start < end && end < action[1] && trimsLeft(text[start:]):
			return insertion(line.File, start, "{{- /* "+keyword+" "+id+" */}}"), true
		case start < end && end < action[1]:
			return insertion(line.File, start, "{{/* "+keyword+" "+id+" */}}"), true
		}
	}
	if end == line.Start {
		return textfile.Edit{}, false
	}
	return insertion(line.File, end, " {{- /* "+keyword+" "+id+" */"+closing), true
}

func trimsLeft(action string) bool {
	return strings.HasPrefix(action, "{{-") && strings.ContainsAny(action[3:4], " \t\r\n")
}

func trimsRight(action string) bool {
	inner, marked := strings.CutSuffix(action, "-}}")
	return marked && strings.TrimRight(inner, " \t\r\n") != inner
}

// InYAML is like InTemplate for a values file or a manifest. An edit is impossible where the
// comment would become part of a value.
func InYAML(line renderer.Place, id string) (_ textfile.Edit, possible bool) {
	if edit, extended := extend(line, id); extended {
		return edit, true
	}
	text, newline := line.File.Text, "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	indent := line.Text()[:len(line.Text())-len(strings.TrimLeft(line.Text(), " "))]
	edit := insertion(line.File, line.Start, indent+"# "+keyword+" "+id+newline)
	before, readable := decodeAll(text)
	after, _ := decodeAll(edit.Apply(text, 0))
	return edit, readable && reflect.DeepEqual(before, after)
}

// decodeAll decodes each document of a YAML file.
func decodeAll(text string) (documents []any, readable bool) {
	for _, d := range renderer.ReadManifests(&renderer.File{Text: text}) {
		value, _, err := yamldoc.Read(d.Text)
		if err != nil {
			return nil, false
		}
		documents = append(documents, value)
	}
	return documents, true
}

// extend returns an edit that adds a rule to the ignore comment that already applies to a line, if there is one. A
// second comment on the same line would not be read.
func extend(line renderer.Place, id string) (_ textfile.Edit, extended bool) {
	for _, candidate := range commentLines(line) {
		if words, _ := wordsOf(candidate); len(words) > 0 {
			return insertion(line.File, words[0].Start, id+", "), true
		}
	}
	return textfile.Edit{}, false
}

func insertion(file *renderer.File, offset int, text string) textfile.Edit {
	return textfile.Edit{Place: file.Range(offset, offset), NewText: text}
}
