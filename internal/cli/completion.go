package cli

import (
	"fmt"
	"io"
	"strings"

	"helm-validate/internal/config"
	"helm-validate/internal/report"
	"helm-validate/validate"
)

// completionScripts call this program for completions, and fall back to file names.
var completionScripts = map[string]string{
	"bash": `_helm_validate() { COMPREPLY=($(helm-validate __complete "${COMP_WORDS[@]:1:COMP_CWORD}")); }
complete -o default -F _helm_validate helm-validate
`,
	"zsh": `_helm_validate() { compadd -- ${(f)"$(helm-validate __complete "${(@)words[2,CURRENT]}")"} || _files }
compdef _helm_validate helm-validate
`,
	"fish": `complete -c helm-validate -a ` +
		`'(helm-validate __complete (commandline -opc)[2..] (commandline -ct | string collect -a))'
`,
}

func printCompletion(w io.Writer, shell string) error {
	script, known := completionScripts[shell]
	if !known {
		return fmt.Errorf("completion is available for bash, zsh and fish, but not for %s", shell)
	}
	_, err := io.WriteString(w, script)
	return err
}

// complete prints the possible completions of the last word.
func complete(w io.Writer, words []string) error {
	words = append([]string{"", ""}, words...)
	previous, word := words[len(words)-2], words[len(words)-1]
	var candidates []string
	switch choices := config.Choices[strings.TrimPrefix(previous, "--")]; {
	case previous == "--output" || previous == "-o":
		candidates = report.Names()
	case choices != nil && strings.HasPrefix(previous, "--") && previous != "--server-side": // its value is optional
		candidates = choices
	case strings.HasPrefix(previous, "--kube-version"):
		for _, version := range validate.EmbeddedVersions() {
			candidates = append(candidates, version.String())
		}
	case strings.HasPrefix(word, "-"):
		for _, name := range config.FlagNames() {
			candidates = append(candidates, "--"+name)
		}
	}
	for _, candidate := range candidates {
		if strings.HasPrefix(candidate, word) {
			if _, err := fmt.Fprintln(w, candidate); err != nil {
				return err
			}
		}
	}
	return nil
}
