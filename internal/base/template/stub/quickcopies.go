package stub

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// copyOfContext matches a call of deepCopy on . or $, at the start of a text.
var copyOfContext = regexp.MustCompile(`^(deepCopy +([.$])) *(?:[)|]|-?\}\})`)

// copyWithoutFiles is like deepCopy, but shares .Files, which a template cannot change.
const copyWithoutFiles = `or (and (kindIs "map" %[1]s) (typeIs "engine.files" (index %[1]s "Files")) ` +
	`(set (deepCopy (omit %[1]s "Files")) "Files" (index %[1]s "Files"))) (deepCopy %[1]s)`

// WithQuickCopies rewrites a template so that a copy of its whole context does not copy the chart's files. deepCopy
// handles each of their bytes as a value of its own, which can take most of a render. Line numbers do not change.
func WithQuickCopies(text string) string {
	if !mayCopyContext(text) {
		return text
	}
	for _, name := range slices.Backward(callsOf(text, "deepCopy")) {
		if call := copyOfContext.FindStringSubmatch(text[name.Start:]); call != nil {
			text = text[:name.Start] + fmt.Sprintf(copyWithoutFiles, call[2]) + text[name.Start+len(call[1]):]
		}
	}
	return text
}

// mayCopyContext is a fast test that spares most templates the search for their actions.
func mayCopyContext(text string) bool {
	for {
		at := strings.Index(text, "deepCopy")
		if at < 0 || copyOfContext.MatchString(text[at:]) {
			return at >= 0
		}
		text = text[at+1:]
	}
}
