package lsp_test

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"
)

func yamlBlock(text string) string { return "\n```yaml\n" + text + "\n```" }

func TestHover(t *testing.T) {
	e := newEditor(t, project(t, shop,
		"-- .helm-validate.yaml --\nvalues: [prod.yaml]\n-- prod.yaml --\nreplicas: 5\n"))
	e.open(app, helpers, "prod.yaml")
	e.replace("prod.yaml", "5", "7")
	for _, c := range []struct{ file, at, want string }{
		{app, ".Values.replicas", "replicas is set at prod.yaml:1" + yamlBlock("7") + "\n\nRenders as" +
			yamlBlock("  replicas: 7")},
		{app, "  name:", "Renders as" + yamlBlock("  name: release-name")},
		{app, "matchLabels", "Renders as" + yamlBlock("    matchLabels:\n      tier: web")},
		{app, "containerPort", "Renders as" +
			yamlBlock("            - containerPort: 80\n            - containerPort: 443")},
		{app, "{{ .policy", "image.policy is set at shop/values.yaml:5" + yamlBlock("Always") + "\n\nRenders as" +
			yamlBlock("          imagePullPolicy: Always")},
		{app, ".Values.image", "image is set at shop/values.yaml:3" + yamlBlock("name: shop\npolicy: Always") +
			"\n\nPrints nothing"},
		{app, "stdin", "Not rendered with these values"},
		{app, "{{- end", ""},
		{helpers, "tier:", "Renders as" + yamlBlock("tier: web")},
	} {
		if got := e.hover(c.file, c.at); got != c.want {
			t.Errorf("at %q got\n%s\nwant\n%s", c.at, got, c.want)
		}
	}
	e.replace(app, ".Values.replicas }}", ".Values.image.nam")
	if got := e.hover(app, ".Values.image.nam"); got != "image.nam is not set" {
		t.Errorf("in a half-typed action got %q", got)
	}
}

func TestDefinition(t *testing.T) {
	e := newEditor(t, project(t, shop, `-- .helm-validate.yaml --
each-values: [envs/*.yaml]
-- envs/prod.yaml --
replicas: 5
-- envs/test.yaml --
db: {user: tester}
-- shop/charts/db/Chart.yaml --
{apiVersion: v2, name: db, version: 1.0.0}
-- shop/charts/db/values.yaml --
user: clerk
-- shop/charts/db/templates/map.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ $.Values.user }} } }
`))
	const inSubchart = "shop/charts/db/templates/map.yaml"
	e.open(app, inSubchart)
	for _, c := range []struct {
		file, at string
		want     []string
	}{
		{app, ".Values.replicas", []string{"envs/prod.yaml:replicas: 5", values + ":replicas: 2"}},
		{app, "{{ .name", []string{values + ":name: shop"}},
		{app, ".Release.Name", nil},
		{inSubchart, ".Values.user",
			[]string{"shop/charts/db/values.yaml:user: clerk", "envs/test.yaml:user: tester}"}},
	} {
		if got := e.definitions(c.file, c.at); !slices.Equal(got, c.want) {
			t.Errorf("%q leads to %q, want %q", c.at, got, c.want)
		}
	}
	if got := e.hover(app, ".Values.replicas"); !strings.Contains(got, "envs/prod.yaml"+yamlBlock("  replicas: 5")) {
		t.Errorf("the hover does not tell the files apart:\n%s", got)
	}
}

func TestHoverKeepsTextAsText(t *testing.T) {
	e := newEditor(t, project(t, shop,
		"-- .helm-validate.yaml --\nvalues: ['*a_[b](c)<i>.yaml']\n"+
			"-- *a_[b](c)<i>.yaml --\ntier: \"```\\n# [x](y)\"\n"))
	e.open(helpers)
	got := e.hover(helpers, ".Values.tier")
	if want := `tier is set at \*a\_\[b\](c)\<i\>.yaml:1` +
		"\n````yaml\n|-\n  ```\n  # [x](y)\n````"; !strings.HasPrefix(got, want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestHoverHidesSecrets(t *testing.T) {
	const vault = "shop/templates/vault.yaml"
	e := newEditor(t, project(t, shop, `-- .helm-validate.yaml --
set: [flagged=quince]
-- shop/values.yaml --
auth: {password: fig, user: clerk, phrase: medlar, credentials: {first: damson}}
-- shop/templates/app.yaml --
-- shop/templates/_helpers.tpl --
{{- define "phrase" }}{{ .Values.auth.phrase | upper | trunc 5 }}{{ end }}
-- shop/templates/vault.yaml --
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  a: {{ .Values.auth.password | b64enc }}
  b: {{ printf "db://x:%s@host" .Values.auth.phrase | b64enc }}
  c: {{ include "phrase" . | b64enc }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: map
data:
  d: {{ .Values.auth.password | repeat 2 }}
  e: {{ .Values.auth.phrase | trunc 5 | upper }}
  f: {{ .Values.auth | toJson | b64enc }}
  g: {{ .Values.auth | toJson | quote }}
  h: {{ .Values.flagged }}
  i: {{ .Values.auth.credentials.first }}
`))
	e.open(vault, helpers)
	all := e.hover(helpers, ".auth.phrase")
	for line := range strings.Lines(e.text(vault)) {
		if action, _, found := strings.Cut(line, " |"); found {
			all += e.hover(vault, action)
		} else if action, _, found := strings.Cut(line, " }}"); found {
			all += e.hover(vault, action)
		}
	}
	for _, secret := range []string{"fig", "medla", "MEDLA", "quince", "damson", "db://x", `{"cred`} {
		if encoded := base64.StdEncoding.EncodeToString([]byte(secret))[:4]; strings.Contains(all, encoded) ||
			secret[0] != '{' && strings.Contains(all, secret) {
			t.Errorf("%s shows in\n%s", secret, all)
		}
	}
	for _, public := range []string{"name: release-name", "user: clerk", "  a: ***", "flagged is set with --set"} {
		if !strings.Contains(all, public) {
			t.Errorf("%s does not show in\n%s", public, all)
		}
	}
}
