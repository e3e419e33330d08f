package validate

import (
	"encoding/base64"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

// crlfScript reports a shell script with Windows line endings, because sh reads the CR as part of each
// command. YAML removes the CRs from a | block, but quote, toYaml and AsConfig keep them.
func crlfScript(r *resource) []Problem {
	if !r.holdsData() {
		return nil
	}
	var problems []Problem
	for _, section := range dataSections {
		for key, value := range fieldpath.As[map[string]any](r.object, section) {
			text := fieldpath.As[string](value)
			if section == "binaryData" || section == "data" && r.id.Kind == "Secret" {
				decoded, _ := base64.StdEncoding.DecodeString(text)
				text = string(decoded)
			}
			if (strings.HasSuffix(key, ".sh") || strings.HasPrefix(text, "#!")) && strings.Contains(text, "\r\n") {
				p := r.warn(rule.CRLFScript, fieldpath.New(section, key), "script "+key+" has CRLF line ends",
					"the shell will not run it")
				problems = append(problems, p.withHint(`save it with LF, or pipe it through replace "\r" ""`))
			}
		}
	}
	return problems
}
