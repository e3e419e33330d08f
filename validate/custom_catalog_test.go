package validate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"helm-validate/internal/base/yamldoc"
	"helm-validate/validate/internal/catalog"
)

// verdictOn returns a line for each problem of an object: its severity, rule and path.
func verdictOn(t *testing.T, options Options, text string) (verdict, words string) {
	t.Helper()
	object, _, err := yamldoc.Read(text)
	if err != nil {
		t.Fatal(err)
	}
	v, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	problems, err := v.Check(object.(map[string]any))
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, p := range problems {
		severity := "error"
		if p.Warning {
			severity = "warning"
		}
		lines, words = append(lines, fmt.Sprint(severity, " ", p.Rule, " ", p.Path)), words+p.Message+" "+p.Hint+"\n"
	}
	return strings.Join(lines, ", "), words
}

func TestEveryKindOfTheCatalogCompiles(t *testing.T) {
	table, err := os.ReadFile("internal/catalog/custom_kinds.tsv")
	if err != nil {
		t.Fatal(err)
	}
	compiled := map[string]bool{}
	for line := range strings.Lines(string(table)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		columns := strings.Split(line, "\t")
		schema := columns[len(columns)-1]
		if compiled[schema] { // many versions and releases of a kind have the same schema
			continue
		}
		compiled[schema] = true
		group, name, _ := strings.Cut(columns[0], "/")
		project, release := columns[2], columns[3]
		v, _ := New(Options{Catalog: CatalogWarning, ProjectReleases: map[string]string{project: release}})
		in, _ := v.syntheticCRDFor(catalog.API{Version: group + "/" + columns[1], Kind: name})
		kind, err := v.compileSynthetic(in)
		if err != nil || in.listed.Release != release || kind.shape().At(metadataPath.Child("labels")) == nil {
			t.Errorf("%s: %v", in.api, err)
		}
	}
}

func TestCustomKindsWithoutCRD(t *testing.T) {
	const (
		monitor = "apiVersion: monitoring.coreos.com/v1\nkind: PodMonitor\nmetadata: {name: a}\nspec: "
		route   = "apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: a}\nspec: "
		gadget  = "apiVersion: example.com/v1\nkind: Gadget\n"
	)
	for _, c := range []struct {
		name                string
		use                 CatalogUse
		object, want, words string
	}{
		{"valid", CatalogWarning, monitor + "{selector: {}}", "", ""},
		{"not asked for", "", monitor + "{selectr: {}}", "warning unchecked kind", ""},
		{"a typo", CatalogWarning, monitor + "{selectr: {}}", "warning unknown-field spec.selectr",
			"(as of prometheus-operator v"},
		{"as an error", CatalogError, monitor + "{selectr: {}}", "error unknown-field spec.selectr",
			`did you mean "selector"`},
		{"misplaced", CatalogWarning, monitor + "{selector: {}, interval: 5s, podMetricsEndpoints: [{port: a}]}",
			"warning unknown-field spec.interval", "belongs under spec.podMetricsEndpoints[0]"},
		{"a choice in two cases", CatalogWarning, monitor + "{selector: {}, podMetricsEndpoints: [{scheme: htp}]}",
			"warning invalid-value spec.podMetricsEndpoints[0].scheme", `did you mean "http"`},
		{"neither number nor text", CatalogWarning,
			monitor + "{selector: {}, podMetricsEndpoints: [{targetPort: true}]}",
			"warning wrong-type spec.podMetricsEndpoints[0].targetPort", "or a string, got the boolean true (as of"},
		{"a fraction", CatalogWarning, route + "{rules: [{backendRefs: [{name: a, weight: 1.5}]}]}",
			"warning wrong-type spec.rules[0].backendRefs[0].weight", "a whole number"},
		{"two branches of a oneOf", CatalogWarning,
			"{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {name: a}, " +
				"spec: {http: [{match: [{uri: {exact: a, prefix: a}}]}]}}",
			"warning invalid-value spec.http[0].match[0].uri", "only one"},
		{"metadata is certain", CatalogWarning, strings.Replace(monitor, "name: a", "name: A", 1) + "{selector: {}}",
			"error invalid-value metadata.name", ""},
		{"a typo in the kind", CatalogWarning, "{apiVersion: cert-manager.io/v1, kind: Isuer, metadata: {name: a}}",
			"warning unchecked kind", `did you mean "Issuer"`},
		{"another version", CatalogWarning, "{apiVersion: cert-manager.io/v1alpha2, kind: Issuer, metadata: {name: a}}",
			"warning unchecked kind", "use cert-manager.io/v1 "},
		{"a retired version", CatalogWarning,
			"{apiVersion: external-secrets.io/v1beta1, kind: ExternalSecret, metadata: {name: a}}",
			"warning removed-api apiVersion", "use external-secrets.io/v1 "},

		{"labels", "", gadget + "metadata: {name: a, labels: {a: 1, b: a b}}",
			"warning unchecked kind, error wrong-type metadata.labels.a, error invalid-value metadata.labels.b", ""},
		{"no name", "", gadget + "metadata: {labels: {a: b}}",
			"warning unchecked kind, error missing-field metadata.name", ""},
		{"a bad name", "", gadget + "metadata: {name: a_b}",
			"warning unchecked kind, error invalid-value metadata.name", ""},
		{"the file of a tool", "", "{apiVersion: kind.x-k8s.io/v1alpha4, kind: Cluster, nodes: []}",
			"warning unchecked kind", ""},
		{"a group with its own rules for names", "",
			"{apiVersion: user.openshift.io/v1, kind: Group, metadata: {name: 'system:admins'}}",
			"warning unchecked kind", ""},
	} {
		got, words := verdictOn(t, Options{Catalog: c.use}, c.object)
		if got != c.want || !strings.Contains(words, c.words) {
			t.Errorf("%s: got %q, want %q with %q:\n%s", c.name, got, c.want, c.words, words)
		}
	}
}

func TestSchemaLocationAsCRD(t *testing.T) {
	const rule = `x-kubernetes-validations: [{rule: "self.a > 0", message: too low}]`
	for _, c := range []struct{ name, schema, spec, want string }{
		{"a rule", "{properties: {a: {type: integer}}, " + rule + "}", "{a: 0}", "error invalid-value spec"},
		{"a default comes before required", "{required: [a], properties: {a: {type: string, default: b}}}", "{}", ""},
		{"a duration", "{type: string, format: duration}", "5m", ""},
		{"no duration", "{type: string, format: duration}", "soon", "error invalid-value spec"},
		{"keys of a list", "{type: array, x-kubernetes-list-type: set, items: {type: string}}", "[a, a]",
			"error duplicate-entry spec[1]"},
		{"a part of the fields", "{properties: {a: {type: string}}}", "{b: 1}", ""},
		{"no additional properties", "{properties: {a: {type: string}}, additionalProperties: false}", "{b: 1}",
			"error unknown-field spec.b"},
		{"unknown fields, as in a CRD", "{properties: {a: {type: integer}}, " + rule + "}", "{a: 1, b: 1}",
			"error unknown-field spec.b"},
		{"a converted int-or-string", "{properties: {a: {oneOf: [{type: string}, {type: integer}]}}, " + rule + "}",
			"{a: 0}", "error invalid-value spec"},
		{"a converted null", "{properties: {a: {type: [integer, 'null']}}, " + rule + "}", "{a: 0}",
			"error invalid-value spec"},
		{"not valid in a CRD", "{patternProperties: {'^a': {type: string, format: duration}}}", "{a: 5m, ab: 1}",
			"error wrong-type spec.ab"},
		{"a CEL rule in such a schema", "{patternProperties: {'^a': {type: integer}}, " + rule + "}", "{a: 0}",
			"warning unchecked kind"},
	} {
		folder := t.TempDir()
		schema := []byte("{properties: {spec: " + c.schema + "}}")
		if err := os.WriteFile(filepath.Join(folder, "podmonitor.json"), schema, 0o644); err != nil {
			t.Fatal(err)
		}
		// The catalog has this kind, and would refuse all of these.
		options := Options{Catalog: CatalogError, SchemaLocations: []string{folder + "/{{.ResourceKind}}.json"}}
		const head = "apiVersion: monitoring.coreos.com/v1, kind: PodMonitor, metadata: {name: a}"
		if got, words := verdictOn(t, options, "{"+head+", spec: "+c.spec+"}"); got != c.want {
			t.Errorf("%s: got %q, want %q:\n%s", c.name, got, c.want, words)
		}
	}
}

// TestManualListsTheCatalog checks that the manual credits each project and names its releases.
func TestManualListsTheCatalog(t *testing.T) {
	table, errTable := os.ReadFile("internal/catalog/custom_kinds.tsv")
	manual, errManual := os.ReadFile("../docs/custom-resources.md")
	if err := errors.Join(errTable, errManual); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		columns := strings.Split(line, "\t")
		project, release := columns[2], columns[3]
		if project == "Flux" {
			continue // the manual gives a range of releases
		}
		row := regexp.MustCompile(`\| ` + project + `[^|]*\|[^|]*` + regexp.QuoteMeta(release))
		if !row.Match(manual) {
			t.Fatalf("the manual does not list %s %s", project, release)
		}
	}
}
