package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"k8s.io/apimachinery/pkg/util/yaml"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

// A requestCase is one file of testdata/objects/requests.txtar, sent either as a patch or as a server-side apply.
type requestCase struct {
	name      string
	apply     bool
	helmOnly  bool
	request   Request
	drift     map[string]any
	want      string
	validator *Validator
}

var apiVersions = map[string]string{
	"Deployment": "apps/v1", "StatefulSet": "apps/v1", "Job": "batch/v1", "Basket": "shop.example/v1",
	"RoleBinding": "rbac.authorization.k8s.io/v1", "StorageClass": "storage.k8s.io/v1",
}

func parse(t testing.TB, text string) (object map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return object
}

// short reads an object written as "Kind: fields", and names it shop unless it has a name.
func short(t testing.TB, text string) map[string]any {
	t.Helper()
	kind, fields, _ := strings.Cut(text, ": ")
	const pod = "selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec:"
	object := parse(t, strings.ReplaceAll(fields, "$POD", pod))
	object["kind"], object["apiVersion"] = kind, cmp.Or(apiVersions[kind], "v1")
	if _, named := namePath.Get(object); named {
		return object
	}
	return namePath.With(object, "shop").(map[string]any)
}

// requestCases reads the cases. Each gets its own name and node port, so that they can share one server.
func requestCases(t *testing.T) (crd map[string]any, cases []requestCase) {
	archive, err := txtar.ParseFile("../testdata/objects/requests.txtar")
	if err != nil {
		t.Fatal(err)
	}
	crd = parse(t, string(archive.Files[0].Data))
	for mode, apply := range map[string]bool{"patch": false, "apply": true} {
		validator := newValidator(t, Options{KubeVersion: KubeVersion{minor: 34}, ServerSideApply: apply}).WithCRDs(crd)
		for _, file := range archive.Files[1:] {
			c := requestCase{name: file.Name + "/" + mode, apply: apply, validator: validator}
			port := fmt.Sprint(30000 + len(cases)%80)
			for line := range strings.Lines(strings.ReplaceAll(string(file.Data), "$PORT", port)) {
				switch label, rest, _ := strings.Cut(strings.TrimSpace(line), ": "); {
				case label == "# both" || label == "# "+mode:
					c.want = rest
				case label == "# drift":
					c.drift = parse(t, rest)
				case label == "# helm only":
					c.helmOnly = true
				case !strings.HasPrefix(label, "#"):
					object := short(t, line)
					if newManifest(object).name != "" {
						object = namePath.With(object, fmt.Sprint("case-", len(cases))).(map[string]any)
					}
					c.request = Request{Object: object, Installed: c.request.Object,
						Hook: annotation.Hooks(object) != nil}
				}
			}
			cases = append(cases, c)
		}
	}
	return crd, cases
}

// summary lists the errors among some problems as "rule path".
func summary(problems []Problem) string {
	var errs []string
	for _, p := range problems {
		if !p.Warning {
			errs = append(errs, p.Rule+" "+p.Path.String())
		}
	}
	return strings.Join(errs, ", ")
}

func expect(t *testing.T, source string, problems []Problem, want string) {
	t.Helper()
	if got := summary(problems); got != want {
		t.Errorf("%s: got %q, want %q", source, got, want)
	}
	for _, p := range problems {
		t.Logf("%s: %s (%s)", source, p.Message, p.Hint)
		if strings.Contains(p.Message, "hunter2") || strings.Contains(p.Message, "aHVudGVy") ||
			goNotation.MatchString(p.Message) {
			t.Errorf("%s: the message has a secret or Go's notation: %s", source, p.Message)
		}
	}
}

func checkRequest(t *testing.T, validator *Validator, r Request) []Problem {
	t.Helper()
	before := fieldpath.Hash([]any{r.Object, r.Installed, r.Live})
	problems, err := validator.CheckRequest(r)
	if err != nil {
		t.Fatal(err)
	}
	if fieldpath.Hash([]any{r.Object, r.Installed, r.Live}) != before {
		t.Error("the request's objects were changed")
	}
	return problems
}

func TestRequestsOffline(t *testing.T) {
	_, cases := requestCases(t)
	for _, c := range cases {
		if c.drift == nil {
			t.Run(c.name, func(t *testing.T) { expect(t, "offline", checkRequest(t, c.validator, c.request), c.want) })
		}
	}
}

// Every kind must get through the simulation without a false alarm.
func TestHarmlessUpgradeOfEveryKind(t *testing.T) {
	objects := validObjects(t)
	for _, apply := range []bool{false, true} {
		validator := validatorFor(t, 34, apply).WithCRDs(objects...)
		for _, installed := range objects {
			if len(errorsOf(t, validator, installed)) > 0 || newManifest(installed).name == "" {
				continue // this version does not serve it, or Helm cannot install it
			}
			changed := fieldpath.New("metadata", "annotations", "new").With(installed, "yes").(map[string]any)
			r := Request{Installed: installed, Object: changed}
			if got := summary(checkRequest(t, validator, r)); got != "" || validator.simulate(r).merged == nil {
				merged := validator.simulate(r).merged != nil
				t.Errorf("%s, apply %v: errors %q, merged %v", newManifest(installed), apply, got, merged)
			}
		}
	}
}

func TestErrorsThatAnUpdateTolerates(t *testing.T) {
	crd, _ := requestCases(t)
	set := func(policy, image string) string {
		return "StatefulSet: {spec: {$POD {containers: [{name: a, image: " + image +
			", imagePullPolicy: " + policy + "}]}}}}"
	}
	const policy = "spec.template.spec.containers[0].imagePullPolicy"
	for _, c := range []struct {
		name            string
		minor           int
		apply           bool
		installed, next string
		errs, warning   string
	}{
		{"kept in a StatefulSet", 34, true, set("bad", "a"), set("bad", "b"), "", policy},
		{"new in a StatefulSet", 34, false, set("Always", "a"), set("bad", "a"), "invalid-value " + policy, ""},
		{"new before the server checked it", 33, false, set("Always", "a"), set("bad", "a"), "", ""},
		{"kept in a custom resource", 34, true, "Basket: {spec: {size: 30}}", "Basket: {spec: {size: 30, colour: red}}",
			"", "spec.size"},
		{"kept before CRDs ratcheted", 29, false, "Basket: {spec: {size: 30}}", "Basket: {spec: {size: 30}}",
			"invalid-value spec.size", ""},
		{"changed in a custom resource", 34, false, "Basket: {spec: {size: 30}}", "Basket: {spec: {size: 31}}",
			"invalid-value spec.size", ""},
		{"an empty patch", 34, false, "ConfigMap: {data: {a/b: c}}", "ConfigMap: {data: {a/b: c}}", "", "data.a/b"},
		{"an apply is always sent", 34, true, "ConfigMap: {data: {a/b: c}}", "ConfigMap: {data: {a/b: c}}",
			"invalid-value data.a/b", ""},
		{"an impossible name", 34, false, "ConfigMap: {metadata: {name: A}}", "ConfigMap: {metadata: {name: A}}",
			"invalid-value metadata.name", ""},
		{"an address that may be the allocated one", 34, false, "Service: {spec: {ports: [{port: 80}]}}",
			"Service: {spec: {clusterIP: 10.0.0.7, ports: [{port: 80}]}}", "", "spec.clusterIP"},
		{"another address", 34, false, "Service: {spec: {clusterIP: 10.0.0.6, ports: [{port: 80}]}}",
			"Service: {spec: {clusterIP: 10.0.0.7, ports: [{port: 80}]}}", "immutable-field spec.clusterIP", ""},
		{"a failed merge hides nothing", 34, true, "Service: {spec: {ports: [{name: a, port: 80}]}}",
			"Service: {spec: {clusterIP: None, ports: [{name: a, port: 80}, {name: b, port: 80}]}}",
			"immutable-field spec.clusterIP, duplicate-entry spec.ports[1]", ""},
		{"an unknown field hides nothing", 34, true, "ConfigMap: {immutable: true, data: {a: b}}",
			"ConfigMap: {immutable: true, colour: red, data: {a: c}}", "unknown-field colour, immutable-field data.a",
			""},
	} {
		t.Run(c.name, func(t *testing.T) {
			validator := validatorFor(t, c.minor, c.apply).WithCRDs(crd)
			problems := checkRequest(t, validator, Request{Installed: short(t, c.installed), Object: short(t, c.next)})
			expect(t, "offline", problems, c.errs)
			isWanted := func(p Problem) bool { return p.Warning && p.Path.String() == c.warning }
			if c.warning != "" && !slices.ContainsFunc(problems, isWanted) {
				t.Errorf("no warning at %s", c.warning)
			}
		})
	}
}

func TestPlainManifestMayGenerateItsName(t *testing.T) {
	validator := newValidator(t, Options{ServerSideApply: true})
	expect(t, "Check", errorsOf(t, validator, short(t, `ConfigMap: {metadata: {name: "", generateName: a-}}`)), "")
}

func TestSelectorMismatchIsRelational(t *testing.T) {
	problems := errorsOf(t, newValidator(t, Options{}), short(t,
		"Deployment: {spec: {replicas: -1, selector: {matchLabels: {app: a}}, "+
			"template: {metadata: {labels: {app: b}}, spec: {containers: [{name: a, image: a}]}}}}"))
	if len(problems) != 2 || problems[0].Relational || !problems[1].Relational {
		t.Errorf("want the label alone to be relational, got %v", problems)
	}
}

func TestRepeatsInARelease(t *testing.T) {
	service := func(metadata, ports string) string {
		return "Service: {metadata: {" + metadata + "}, spec: {type: NodePort, ports: [" + ports + "]}}"
	}
	var port, second = "{port: 80, nodePort: 30001}", rule.DuplicateNodePort + " spec.ports[0].nodePort"
	for _, c := range []struct {
		name    string
		objects []string
		created bool
		want    string
	}{
		{"two Services", []string{service("name: a", port), service("name: b, namespace: other", port)}, false, second},
		{"two protocols", []string{service("name: a", port+", {port: 80, protocol: UDP, nodePort: 30001}")}, false, ""},
		{"two protocols in two Services",
			[]string{service("name: a", port), service("name: b", "{port: 80, protocol: UDP, nodePort: 30001}")}, false,
			second},
		{"a hook", []string{service("name: a, annotations: {helm.sh/hook: test}", port), service("name: b", port)},
			false, ""},
		{"a health check",
			[]string{"Service: {spec: {type: LoadBalancer, healthCheckNodePort: 30001}}", service("name: b", port)},
			false, second},
		{"equal copies, patched", []string{service("name: a", port), service("name: a", port)}, false, ""},
		{"equal copies, created", []string{service("name: a", port), service("name: a", port)}, true,
			rule.DuplicateObject + " metadata.name"},
	} {
		t.Run(c.name, func(t *testing.T) {
			validator := newValidator(t, Options{})
			var members []Member
			for _, text := range c.objects {
				members = append(members, validator.Member(short(t, text), Circumstances{Created: c.created}))
			}
			expect(t, "release", slices.Concat(validator.CheckRelease(members)...), c.want)
		})
	}
}

func BenchmarkRequest(b *testing.B) {
	object := short(b,
		"Deployment: {spec: {$POD {containers: [{name: a, image: a, env: [{name: A, value: b}], "+
			"ports: [{containerPort: 80}]}]}}}}")
	changed := fieldpath.New("spec", "replicas").With(object, int64(2)).(map[string]any)
	validator, err := New(Options{ServerSideApply: true})
	if err != nil {
		b.Fatal(err)
	}
	b.Run("Check", func(b *testing.B) {
		for b.Loop() {
			_, _ = validator.Check(object)
		}
	})
	for name, installed := range map[string]map[string]any{"created": nil, "unchanged": object, "changed": changed} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = validator.CheckRequest(Request{Object: object, Installed: installed})
			}
		})
	}
}

func validatorFor(t *testing.T, minor int, apply bool) *Validator {
	return newValidator(t, Options{KubeVersion: KubeVersion{minor: minor}, ServerSideApply: apply})
}
