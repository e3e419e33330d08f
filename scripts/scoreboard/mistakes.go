package main

import (
	"regexp"
	"strconv"
	"strings"
)

// A mistake is a kind of one-line edit that people make by accident.
type mistake struct {
	name string
	// edit returns the line with the mistake, or the same line if the mistake cannot be made in it.
	edit   func(line string) string
	traits trait
}

type trait int

const (
	inValues   trait = 1 << iota // made in values.yaml, and not in a template
	reversible                   // the edited chart still shows what was meant, so that a fix can restore it
	ambiguous                    // the edited line is not the only fair place to report
)

func (m mistake) is(t trait) bool { return m.traits&t != 0 }

const labels = `app.kubernetes.io/[a-z-]+`

var mistakes = []mistake{
	{"misspelt-key", replace(`^(\s*(?:- )?[a-z]+[A-Z][a-zA-Z]+):`, "${1}z:"), reversible},
	{"string-for-number", set("port|containerPort|replicas|periodSeconds|runAsUser", `"80"`), 0},
	{"number-for-string", set(labels+"|value|app|chart", "8080"), 0},
	{"yaml-1.1-boolean", set(labels+"|value|release", "on"), 0},
	{"enum", set("protocol|imagePullPolicy|restartPolicy|pathType|dnsPolicy|scheme|type", "sometimes"), 0},
	{"port-range", set("port|containerPort|targetPort", "70000"), 0},
	{"negative", set("replicas|periodSeconds|timeoutSeconds|revisionHistoryLimit", "-1"), 0},
	{"bad-name", set("name", "Bad_Name!"), 0},
	{"long-label", set(labels+"|helm.sh/chart|app|chart", strings.Repeat("x", 64)), 0},
	{"duplicate-key",
		replace(`^(\s*(?:protocol|imagePullPolicy|mountPath|serviceAccountName)): .+$`, "$0\n$1: Never"), ambiguous},
	{"removed-api", replace(`^apiVersion: (apps|policy|batch|rbac.authorization.k8s.io)/v1$`, "${0}beta1"), reversible},
	{"indent-call-short", changeIndentCall(-2), reversible},
	{"indent-call-long", changeIndentCall(2), reversible},
	{"line-too-far-left", replace(`^  (\s+[a-zA-Z]+: .*)$`, "$1"), reversible},
	{"line-too-far-right", replace(`^\s+[a-zA-Z]+: .*$`, "  $0"), reversible},
	{"glued-lines", replace(`^(\s+\{\{- (?:if|end|with)\b[^}]*[^-}]) ?\}\}$`, "$1 -}}"), reversible},
	{"nil-pointer", replace(`^(.*?\.Values\.\w+)(\.\w)`, "${1}z$2"), reversible},
	{"dangling-name", replace(`^(\s+- name:) [a-z-]+$`, "$1 other"), ambiguous},
	{"selector-mismatch",
		replace(`^( {6}| {8})(app.kubernetes.io/component|app|component): .+$`, "$1$2: other"), ambiguous},
	{"missing-field", replace(`^\s+(image|mountPath|selector|serviceName|apiGroup): .+$`, ""), ambiguous},
	{"value-enum", set("pullPolicy|type|scheme|dnsPolicy", "sometimes"), inValues},
	{"value-port", set("port|containerPort|http|targetPort", "70000"), inValues},
	{"value-quantity", set("cpu|memory|size", "2 GB"), inValues},
	{"value-misspelt-key",
		replace(`^(\s+(?:runAsUser|runAsNonRoot|fsGroup|periodSeconds|limits)):`, "${1}z:"), inValues | reversible},
	{"value-map-type", fill("nodeSelector|podLabels|podAnnotations|annotations", "{ssd: true}"), inValues},
	{"value-toleration", fill("tolerations", "[{key: a, operator: exists}]"), inValues},
	{"value-over-limit", fill("resources", "{requests: {cpu: 2}, limits: {cpu: 1}}"), inValues},
}

func replace(pattern, replacement string) func(string) string {
	compiled := regexp.MustCompile(pattern)
	return func(line string) string { return compiled.ReplaceAllString(line, replacement) }
}

// set replaces the value of one of the keys. It skips values that may go on in the next lines: block scalars,
// anchors, comments, and actions that trim white space.
func set(keys, value string) func(string) string {
	return replace(`^(\s*(?:- )?(?:`+keys+`):) (?:[^|>&#{]|\{[^{]|\{\{[^-]).*$`, "$1 "+value)
}

// fill replaces an empty map or list under one of the keys.
func fill(keys, value string) func(string) string {
	return replace(`^(\s*(?:`+keys+`):) (?:\{\}|\[\])\s*$`, "$1 "+value)
}

var indentCall = regexp.MustCompile(`^(.*?\bn?indent )(\d+)(.*)$`)

// changeIndentCall adds to the width in the line's first call of indent or nindent.
func changeIndentCall(by int) func(string) string {
	return func(line string) string {
		parts := indentCall.FindStringSubmatch(line)
		if parts == nil {
			return line
		}
		width, _ := strconv.Atoi(parts[2])
		return parts[1] + strconv.Itoa(max(width+by, 0)) + parts[3]
	}
}
