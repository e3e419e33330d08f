package lsp_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sourcegraph/jsonrpc2"
	protocol "github.com/tliron/glsp/protocol_3_16"
)

const (
	app     = "shop/templates/app.yaml"
	helpers = "shop/templates/_helpers.tpl"
	values  = "shop/values.yaml"
	config  = ".helm-validate.yaml"
)

const shop = `-- .git/HEAD --
-- shop/Chart.yaml --
apiVersion: v2
name: shop
version: 1.0.0
-- shop/values.yaml --
replicas: 2
tier: web
image:
  name: shop
  policy: Always
ports: [80, 443]
debug: false
-- shop/templates/_helpers.tpl --
{{- define "labels" -}}
tier: {{ .Values.tier }}
{{- end }}
-- shop/templates/app.yaml --
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "labels" . | nindent 8 }}
    spec:
      containers:
        - name: app
          {{- with .Values.image }}
          image: {{ .name }}:1
          imagePullPolicy: {{ .policy }}
          {{- end }}
          {{- if .Values.debug }}
          stdin: true
          {{- end }}
          ports:
            {{- range .Values.ports }}
            - containerPort: {{ . }}
            {{- end }}
`

func TestAMistakeIsShownAndFixed(t *testing.T) {
	for name, resave := range map[string]func(string) string{
		"plain": strings.Clone,
		"CRLF":  func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":   func(text string) string { return "\ufeff" + text },
	} {
		t.Run(name, func(t *testing.T) {
			e := newEditor(t, project(t, shop))
			e.openAs(app, resave(e.text(app)))
			e.expect(app)
			e.replace(app, "apps/v1", "app/v1") // on the line of a byte order mark
			if found := e.diagnostics(app); len(found) != 1 || e.marked(app, found[0].Range) != "app/v1" {
				t.Fatalf("got %+v", found)
			}
			e.replace(app, "app/v1", "apps/v1")
			e.replace(app, "containers:",
				`initContainers: [{args: ["🙂é"], workingDri: /, name: a, image: "a:1"}]`+"\n      containers:")
			want := strings.Replace(e.text(app), "workingDri", "workingDir", 1)
			if found := e.expect(app, "unknown-field"); e.marked(app, found[0].Range) != "workingDri" ||
				found[0].Range.Start.Character != 39 {
				t.Errorf("got %+v", found)
			}
			e.choose(app, "workingDri", "Fix: ")
			if e.expect(app); e.text(app) != want {
				t.Errorf("the fix made\n%s", e.text(app))
			}
		})
	}
}

func TestAnEditReachesOtherFiles(t *testing.T) {
	e := newEditor(t, project(t, shop))
	e.open(app, values, helpers)

	e.replace(values, "Always", "Alwys")
	found := e.expect(values, "invalid-value")
	if related := found[0].RelatedInformation; len(related) != 1 ||
		e.marked(e.nameOf(related[0].Location.URI), related[0].Location.Range) != "{{ .policy }}" {
		t.Errorf("the other end is %+v", related)
	}
	if echo := e.eventually(app, "invalid-value"); found[0].Severity != 1 || echo[0].Severity != 3 {
		t.Errorf("the finding is %+v, and its echo %+v", found, echo)
	}
	e.choose(values, "Alwys", "Fix: ")
	e.expect(values)
	e.eventually(app)

	e.replace(helpers, `"labels"`, `"label"`)
	e.eventually(app, "template-error")
	e.close(helpers) // without saving
	e.eventually(app)

	e.close(app)
	e.replace(values, "image:", "image: 3\nformer:")
	e.eventually(app, "template-error")
	e.close(values)
	e.eventually(app)
}

func TestChartFileAndUnsavedTemplate(t *testing.T) {
	e := newEditor(t, project(t, shop))
	e.openAs("shop/templates/new.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndat: {}\n")
	e.expect("shop/templates/new.yaml", "unknown-field")
	e.open("shop/Chart.yaml")
	e.replace("shop/Chart.yaml", "1.0.0", "first")
	if found := e.expect("shop/Chart.yaml", "invalid-chart"); found[0].Range.Start.Line != 2 {
		t.Errorf("got %+v", found)
	}
}

func TestAFileBehindALink(t *testing.T) {
	e := newEditor(t, project(t, shop))
	e.must(errors.Join(os.Rename(e.path(helpers), e.path("shared.tpl")),
		os.Symlink("../../shared.tpl", e.path(helpers))))
	e.open(app, "shared.tpl")
	e.expect(app)
	e.replace("shared.tpl", ".tier }}", ".tier }")
	e.eventually("shared.tpl", "template-syntax")
}

func TestManifests(t *testing.T) {
	e := newEditor(t, project(t, `-- k8s/map.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
-- k8s/other.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: other}
-- k8s/compose.yaml --
kind: [of, broken
-- k8s/empty.yaml --
`))
	e.open("k8s/compose.yaml", "k8s/empty.yaml", "k8s/other.yaml")
	e.expect("k8s/compose.yaml")
	e.expect("k8s/empty.yaml")
	e.expect("k8s/other.yaml")
	e.replace("k8s/other.yaml", "name: other", "name: settings")
	e.expect("k8s/other.yaml", "duplicate-object")
}

func TestValuesFiles(t *testing.T) {
	const mistake = "replicas: many\n"
	e := newEditor(t, project(t, shop, "-- shop/values-prod.yaml --\n"+mistake+"-- envs/prod.yaml --\n"+mistake))
	e.open("shop/values-prod.yaml", "envs/prod.yaml")
	e.expect("shop/values-prod.yaml", "wrong-type")
	e.expect("envs/prod.yaml") // nothing says which chart it is for
	write(t, e.path(config), "each-values: [envs/*.yaml]\n")
	e.eventually("envs/prod.yaml", "wrong-type")
	e.replace("envs/prod.yaml", "many", "3")
	e.expect("envs/prod.yaml")
}

func TestSettingsAreReloaded(t *testing.T) {
	e := newEditor(t, project(t, shop))
	e.open(app)
	e.replace(app, "replicas:", "replicsa:")
	e.expect(app, "unknown-field")
	write(t, e.path(config), "rules: {unknown-field: off}\n")
	e.eventually(app)
	write(t, e.path(config), "kube-version: 1.34\nstrikt: true\n")
	if found := e.eventually(app, ""); !strings.Contains(found[0].Message, "strikt") ||
		found[0].RelatedInformation[0].Location.Range.Start.Line != 1 {
		t.Errorf("got %+v", found)
	}
	e.open(config)
	if found := e.expect(config, ""); e.marked(config, found[0].Range) != "strikt: true" {
		t.Errorf("got %+v", found)
	}
	e.replace(config, "strikt: true", "rules: {unknown-field: warning}")
	if found := e.eventually(app, "unknown-field"); found[0].Severity != 2 {
		t.Errorf("got %+v", found)
	}
	e.replace(config, "kube-version: 1.34", "exclude: shop")
	e.eventually(app)
}

func TestFixAllAndIgnore(t *testing.T) {
	e := newEditor(t, project(t, shop))
	e.open(app, values)
	right := e.text(app)
	e.replace(values, "Always", "Alwys")
	for _, how := range []func(){
		func() { e.choose(app, "replicsa", "Fix all") },
		func() { e.apply(e.actions(app, "apiVersion", "source.fixAll")[0]) },
	} {
		e.replace(app, "replicas:", "replicsa:")
		e.replace(app, "containerPort", "containerPotr")
		if how(); e.text(app) != right || !strings.Contains(e.text(values), "Alwys") {
			t.Errorf("fixing all of one file made\n%s\n%s", e.text(app), e.text(values))
		}
	}
	e.choose(values, "Alwys", "Ignore invalid-value")
	e.expect(values)
	e.replace(app, "replicas:", "replicsa:")
	e.choose(app, "replicsa", "Ignore unknown-field")
	e.expect(app)
	if actions := e.actions(app, "replicsa"); len(actions) > 0 {
		t.Errorf("a line without findings has %+v", actions)
	}
}

func TestAFixForAnOlderTextIsRefused(t *testing.T) {
	e := newEditor(t, project(t, shop))
	e.open(app)
	e.replace(app, "replicas:", "replicsa:")
	actions := e.actions(app, "replicsa")
	e.replace(app, "kind:", "# a new line\nkind:")
	all := actions[slices.IndexFunc(actions, func(a codeAction) bool { return a.Edit == nil })]
	if err := e.call("codeAction/resolve", all, nil); codeOf(err) != -32801 {
		t.Errorf("got %v", err)
	}
}

func codeOf(err error) int64 {
	if failure, is := errors.AsType[*jsonrpc2.Error](err); is {
		return failure.Code
	}
	return 0
}

func TestWorkspaceSettingsCauseNoRequests(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	e := newEditor(t, project(t, shop, strings.ReplaceAll(`-- kubeconfig --
{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: "URL"}}]}
-- shop/values.schema.json --
{"$ref": "URL/values.json"}
-- shop/templates/custom.yaml --
{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}
-- apps/kustomization.yaml --
resources: [release.yaml, "URL/base.yaml"]
-- apps/release.yaml --
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: a}, spec: {url: "URL"}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a},
  spec: {chart: {spec: {chart: a, sourceRef: {kind: HelmRepository, name: a}}}}}
-- needy/Chart.yaml --
{apiVersion: v2, name: needy, version: 1.0.0, dependencies: [{name: db, version: 1.0.0, repository: "URL"}]}
`, "URL", server.URL)))
	e.openAs(config, "")
	e.open(app, "needy/Chart.yaml", "apps/release.yaml")
	for _, setting := range []string{
		"cluster: true\nkubeconfig: '" + e.path("kubeconfig") + "'", "after: touch '" + e.path("ran") +
			"'", "dependency-update: true", "fetch-schemas: true",
		"fetch-charts: true", "crds: [URL/crds.tgz]", "crds: [URL/crds.yaml]",
		"upgrade-from: URL/shop.tgz", "chart: URL/shop.tgz", "repo: URL", "schema-location: [URL]",
		"schema-location: ['file://URL']", "values: [URL/prod.yaml]", "set-file: [a=URL/a]",
		"values: [/dev/stdin]", "crds: ['-']",
		"output: ['json=" + e.path("ran") + "']", "baseline: ran\nupdate-baseline: true",
	} {
		e.replace(config, e.text(config), strings.ReplaceAll(setting, "URL", server.URL))
		e.hover(app, "replicas") // a hover request waits until the server has checked that file
		e.hover("needy/Chart.yaml", "needy")
		e.hover("apps/release.yaml", "kind")
		if _, err := os.Stat(e.path("ran")); requests.Load() > 0 || err == nil {
			t.Fatalf("%s had an effect: %d requests", setting, requests.Load())
		}
	}
	e.await("a message about the ignored settings", func() bool {
		return slices.ContainsFunc(e.messages,
			func(m string) bool { return strings.Contains(m, "fetch-charts is not used in an editor") })
	})
}

const endless = "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}"

func TestAnEndlessTemplateGivesOneDiagnostic(t *testing.T) {
	e := newEditor(t, project(t, shop))
	e.openAs(config, "timeout: 1h")
	e.open(values, app)
	for _, runaway := range []struct{ template, timeout, words string }{
		{endless, "2s", "gave up after 2s"},
		{`{{ $d := dict }}{{ $_ := set $d "self" $d }}{{ $d }}`, "1h", "not checked"},
	} {
		e.expect(app)
		worker := e.worker()
		e.replace(config, "1h", runaway.timeout)
		e.replace(app, "kind:", runaway.template+"kind:")
		if found := e.expect(app, ""); !strings.Contains(found[0].Message, runaway.words) {
			t.Errorf("got %+v", found)
		}
		e.expect(values)
		awaitEnd(t, worker)
		e.replace(config, runaway.timeout, "1h")
		e.replace(app, runaway.template, "")
	}
	e.replace(app, ".replicas }}", ".replicas")
	e.expect(app, "template-syntax")
}

func TestANewerEditStopsAnEndlessTemplate(t *testing.T) {
	e := newEditor(t, project(t, shop, "-- .helm-validate.yaml --\ntimeout: 1h\n"))
	e.open(app)
	e.expect(app)
	e.replace(app, "kind:", endless+"kind:")
	hover, err := e.conn.DispatchCall(t.Context(), "textDocument/hover", e.at(app, "replicas"))
	e.must(err)
	e.replace(app, endless, "")
	if err := hover.Wait(t.Context(), nil); codeOf(err) != -32801 {
		t.Errorf("the hover of the older text got %v", err)
	}
	e.expect(app)
}

func TestAWorkerThatDies(t *testing.T) {
	e := newEditor(t, project(t, shop, "-- .helm-validate.yaml --\ntimeout: 1h\n"))
	e.openAs(app, endless)
	worker, err := os.FindProcess(e.worker().id)
	e.must(errors.Join(err, worker.Kill()))
	if found := e.expect(app, ""); !strings.Contains(found[0].Message, "killed") {
		t.Errorf("got %+v", found)
	}
	e.replace(app, endless, "{{ nothing }}")
	e.expect(app, "template-syntax")
}

func TestAWorkerEndsWithItsServer(t *testing.T) {
	e := newEditor(t, project(t, shop, "-- .helm-validate.yaml --\ntimeout: 1h\n"))
	e.openAs(app, endless)
	worker := e.worker()
	e.must(e.server.Process.Kill())
	awaitEnd(t, worker)
}

// Each version of the text has a mistake that contains the version number, so a result that is sent for the wrong
// version is detected.
func TestNoStaleResultIsShown(t *testing.T) {
	e := newEditor(t, project(t, shop))
	e.openAs(app, strings.Replace(e.text(app), "spec:", "field1x: 1\nspec:", 1))
	e.open(values)
	for n := 2; n <= 60; n++ {
		if e.replace(app, fmt.Sprintf("field%dx", n-1), fmt.Sprintf("field%dx", n)); n%7 == 0 {
			e.diagnostics(app)
		}
	}
	e.expect(app, "unknown-field")
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, p := range e.history {
		if p.URI == e.uri(app) && (len(p.Diagnostics) != 1 ||
			!strings.Contains(p.Diagnostics[0].Message, fmt.Sprintf("field%dx", p.Version))) {
			t.Errorf("version %d was shown %+v", p.Version, p.Diagnostics)
		}
	}
}

func TestBadMessagesAndShutdown(t *testing.T) {
	e := newEditor(t, project(t, shop))
	e.notify("textDocument/didOpen", json.RawMessage(`{"textDocument": 3}`))
	e.notify("textDocument/didOpen",
		protocol.DidOpenTextDocumentParams{TextDocument: protocol.TextDocumentItem{URI: "untitled:1"}})
	e.notify("textDocument/didChange",
		json.RawMessage(`{"textDocument": {"uri": "file:///nowhere"}, "contentChanges": [{}]}`))
	if err := e.call("textDocument/hover", json.RawMessage(`{"position": "here"}`), nil); codeOf(err) !=
		jsonrpc2.CodeInvalidParams {
		t.Errorf("got %v", err)
	} else if err := e.call("textDocument/completion", e.at(app, "kind"), nil); codeOf(err) !=
		jsonrpc2.CodeMethodNotFound {
		t.Errorf("got %v", err)
	}
	e.open(app)
	beyond := protocol.TextDocumentPositionParams{TextDocument: e.document(app),
		Position: protocol.Position{Line: 999, Character: 999}}
	e.must(e.call("textDocument/hover", beyond, nil))
	worker := e.worker()
	e.must(e.call("shutdown", nil, nil))
	e.notify("exit", nil)
	e.must(e.server.Wait())
	awaitEnd(t, worker)
}
