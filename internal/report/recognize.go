package report

import (
	"regexp"
	"strings"
)

// reportStart matches the start of a report in each format. Few runs need the pattern, so it is not compiled at
// start-up.
var reportStart = `\A\s*(?:` + strings.Join([]string{
	`\z`, // short, without findings
	`(?:\S.*:\d+:\d+: |[^\s:]+: )?(?:error|warning): .* \[[a-z-]+\]\r?\n`, // text and short
	`.*: .* is (?:valid|invalid|unchecked|skipped)\r?\n`,                  // the same with --verbose
	`.*: (?:this branch was not rendered|rendered \d+ of \d+ branches)`,   // or with --coverage
	`(?:note: .*\n)*(?:no errors in|\d+ errors?(?: in \d+ of|,)) \d+ resources?\b`,
	`(?:note: .*\n)+\z`,
	`::(?:error title=|warning title=|notice::)`,          // github
	`(?s:.*\n)?plan: (?:no changes|\d+ to [a-z]+).*\r?\n`, // text with --plan
	`### helm-validate: `,                                 // markdown
	`TAP version 13\r?\n`,
	`<\?xml .*\s*<testsuites>\s*<testsuite name="helm-validate"`,
	`\{\s*"findings": \[`, // json
	`\{\s*"\$schema": "https://json\.schemastore\.org/sarif`,
	`\[\s*(?:\]\s*\z|\{\s*"description": ".*",\s*"check_name": )`, // gitlab
}, "|") + `)`

// Recognize reports whether a text is empty, or holds a report in any of the formats.
func Recognize(text string) bool { return regexp.MustCompile(reportStart).MatchString(text) }
