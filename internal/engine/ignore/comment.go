package ignore

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/renderer"
)

const keyword = "helm-validate:ignore"

var (
	// comment captures the text after the keyword, up to the end of the comment or the start of another.
	comment     = regexp.MustCompile(`(?:#|/\*)\s*` + keyword + `\b(.*?)(?:\*/|\s(?:#|//|--\s)|$)`)
	onlyComment = regexp.MustCompile(`^\s*(#|\{\{-? ?/\*)`)
	// word skips the punctuation that people put around a rule: a colon, an equals sign, quotes, brackets.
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
		words = append(words, renderer.Place{File: line.File, Start: start + bounds[0], End: start + bounds[1]})
	}
	return words, true
}

// commentLines returns the lines on which an ignore comment applies to a place: its own, and a comment line above it.
func commentLines(at renderer.Place) []renderer.Place {
	at = at.Written().Place
	number, _ := at.Position()
	lines := []renderer.Place{at.Line()}
	if above := at.File.Line(number - 1); number > 1 && onlyComment.MatchString(above.Text()) {
		lines = append(lines, above)
	}
	return lines
}

// ByComment reports whether a comment on the line, or alone on the line above, asks to
// ignore a rule. A comment with no word after the keyword ignores all.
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
