package validate

import (
	"encoding/base64"
	"strings"

	"helm-validate/internal/fieldpath"
)

// crlfScript finds a shell script with Windows line ends, which sh takes for part of each
// command. YAML drops them from a | block; quote, toYaml and AsConfig keep them.
func crlfScript(_ *bundle, m *member) []Problem {
	if !m.is("", "ConfigMap") && !m.is("", "Secret") {
		return nil
	}
	var problems []Problem
	for _, section := range []string{"data", "stringData", "binaryData"} {
		for key, value := range fieldpath.As[map[string]any](m.object, section) {
			text := fieldpath.As[string](value)
			if section == "binaryData" || section == "data" && m.id.Kind == "Secret" {
				decoded, _ := base64.StdEncoding.DecodeString(text)
				text = string(decoded)
			}
			if (strings.HasSuffix(key, ".sh") || strings.HasPrefix(text, "#!")) && strings.Contains(text, "\r\n") {
				problems = append(problems, m.warn("crlf-script", fieldpath.New(section, key), "script "+key+" has CRLF line ends", "the shell will not run it").
					hinting(`save it with LF, or pipe it through replace "\r" ""`))
			}
		}
	}
	return problems
}
