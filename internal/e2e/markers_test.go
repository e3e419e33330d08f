package e2e

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/yamldoc"
)

// A planter puts markers, which are unique random texts, wherever a test case has or could have a secret.
type planter struct {
	random  *rand.Rand
	markers []string
}

// marker returns a new marker. It is valid in a name, so that it passes as many checks as possible.
func (p *planter) marker() string {
	marker := fmt.Sprintf("zq%010x", p.random.Int64N(1<<40))
	p.markers = append(p.markers, marker)
	return marker
}

// search looks in output for a part of any marker, in upper case, lower case or base64. It returns the text around the
// first match, or "" if there is none.
func (p *planter) search(output string) string {
	for _, marker := range p.markers {
		forms := []string{marker[2:9]}
		for shift := range 3 {
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(marker[2+shift:8+shift])))
		}
		for _, form := range forms {
			if at := regexp.MustCompile("(?i)" + regexp.QuoteMeta(form)).FindStringIndex(output); at != nil {
				return output[max(at[0]-300, 0):min(at[1]+100, len(output))]
			}
		}
	}
	return ""
}

// plant adds markers to the files and the arguments of a case.
func (p *planter) plant(archive *txtar.Archive, arguments []string) {
	var fed []fieldpath.Path
	isChart := slices.ContainsFunc(archive.Files, func(file txtar.File) bool { return file.Name == "chart/Chart.yaml" })
	for i, file := range archive.Files {
		text := string(file.Data)
		switch flag := flagNaming(arguments, file.Name); {
		case isChart && arguments[0] == "chart" && (flag == "-f" || file.Name == "chart/values.yaml"):
			var keys []fieldpath.Path
			text, keys = p.inValues(text)
			fed = append(fed, keys...)
		case flag == "--set-file", path.Ext(file.Name) == ".env" && hasText(archive, "secretGenerator"):
			text = plainLine.ReplaceAllStringFunc(text, func(line string) string { return line + p.marker() })
		case strings.HasPrefix(file.Name, "chart/templates/"):
			text = plainAction.ReplaceAllStringFunc(p.inManifests(text), p.withFunction)
		default:
			text = p.inManifests(text)
		}
		archive.Files[i].Data = []byte(text)
	}
	for i, argument := range arguments[1:] {
		if flag := arguments[i]; (flag == "--set" || flag == "--set-string") && p.random.IntN(2) == 0 {
			arguments[i+1] = argument + p.marker()
		}
	}
	if len(fed) > 0 {
		archive.Files = append(archive.Files, txtar.File{Name: "chart/templates/planted.yaml", Data: p.secretOf(fed)})
	}
}

var plainLine = regexp.MustCompile(`(?m)^[^#\n].*$`)

var plainAction = regexp.MustCompile(`\{\{ \.Values[\w.]+ `)

// withFunction sometimes pipes a template action through a function that changes its output. The program then cannot
// hide the secret just by searching for the original value.
func (p *planter) withFunction(action string) string {
	functions := []string{`replace "zq" "z/q"`, "trunc -10", "title", "b64enc"}
	if i := p.random.IntN(2 * len(functions)); i < len(functions) {
		return action + "| toString | " + functions[i] + " "
	}
	return action
}

func hasText(archive *txtar.Archive, text string) bool {
	return strings.Contains(string(txtar.Format(archive)), text)
}

// flagNaming returns the flag whose argument names a file, or "".
func flagNaming(arguments []string, file string) string {
	for i, argument := range arguments[1:] {
		if argument == file || strings.HasSuffix(argument, "="+file) {
			return arguments[i]
		}
	}
	return ""
}

// publicKey matches the values keys that reports do not hide even if a Secret is made from them; see docs/reports.md.
var publicKey = regexp.MustCompile(`(?i)existing|pull|resources|(user|name|namespace|host|type|override|domain)$`)

// inValues adds a marker to some of the strings in a values file, and returns their keys.
func (p *planter) inValues(text string) (planted string, keys []fieldpath.Path) {
	values, _, _ := yamldoc.Read(text)
	tree, err := yamldoc.Parse(text)
	if err != nil {
		return "password: " + p.marker() + "\n" + text, nil
	}
	var ends []int
	for key, value := range fieldpath.Walk(values) {
		written, _ := value.(string)
		at := tree.Find(key).Value
		offset := strings.LastIndex(text[at.Start:at.End], written)
		if written == "" || offset < 0 || publicKey.MatchString(key.String()) || p.random.IntN(3) == 0 {
			continue
		}
		ends, keys = append(ends, at.Start+offset+len(written)), append(keys, slices.Clone(key))
	}
	slices.Sort(ends)
	for _, end := range slices.Backward(slices.Compact(ends)) {
		text = text[:end] + []string{"", "-", "@"}[p.random.IntN(3)] + p.marker() + text[end:]
	}
	return text, keys
}

// secretOf returns the template of a Secret whose data is computed from the values at the given keys. Each value is
// encoded, hashed or truncated, and sometimes a condition keeps the Secret from being rendered.
func (p *planter) secretOf(keys []fieldpath.Path) []byte {
	template := "apiVersion: v1\nkind: Secret\nmetadata:\n  name: planted\nstringData:\n"
	for i, key := range keys {
		if list := slices.IndexFunc(key, func(step fieldpath.Step) bool { return step.InList }); list >= 0 {
			key = key[:list]
		}
		value := "$.Values"
		for _, step := range key {
			value = fmt.Sprintf("(get (%s | toJson | fromJson) %q)", value, step.Key)
		}
		function := []string{"b64enc", "sha256sum", "upper | trunc 3"}[p.random.IntN(3)]
		template += fmt.Sprintf("  key%d: {{ %s | toJson | %s | quote }}\n", i, value, function)
	}
	if p.random.IntN(4) == 0 {
		template = "{{- if $.Values.planted }}\n" + template + "{{- end }}\n"
	}
	return []byte(template)
}

var (
	opensValues = regexp.MustCompile(`^\s+(values|valuesObject|valuesInline): *\|?$`)
	opensData   = regexp.MustCompile(`^(data|stringData):$`)
	plainPair   = regexp.MustCompile(`^\s+[\w.-]+: [^\s"'{\[|>][^{}]*$`)
)

// inManifests adds a marker to the data of each Secret, and a line with a marker before and after
// each block of inline values.
func (p *planter) inManifests(text string) string {
	documents := strings.SplitAfter(text, "\n---")
	for n, document := range documents {
		lines := yamldoc.ContentLines(document)
		isSecret := strings.Contains("\n"+document, "\nkind: Secret\n")
		isRelease := strings.Contains(document, "kind: HelmRelease") || strings.Contains(document, "kind: Application")
		for i, line := range slices.Backward(lines) {
			parent, end := lines.Parent(i), line.Start+len(line.Text)
			switch {
			case parent < 0:
			case isSecret && opensData.MatchString(lines[parent].Text) && plainPair.MatchString(line.Text):
				document = document[:end] + p.marker() + document[end:]
			case isRelease && opensValues.MatchString(lines[parent].Text) && !line.IsItem():
				added := fmt.Sprintf("%*sphrase%d: %s\n", line.Indent, "", i, p.marker())
				if isLast := i+1 == len(lines) || lines[i+1].Indent < line.Indent; isLast {
					document = document[:end+1] + added + document[end+1:]
				} else {
					document = document[:line.Start] + added + document[line.Start:]
				}
			}
		}
		documents[n] = document
	}
	return strings.Join(documents, "")
}
