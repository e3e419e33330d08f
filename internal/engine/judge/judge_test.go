package judge

import (
	"fmt"
	"strings"
	"testing"

	"helm-validate/internal/base/textfile"
	"helm-validate/renderer"
	"helm-validate/validate"
)

const (
	settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, immutable: true, data: {mode: fast}}\n"
	pod      = "{apiVersion: v1, kind: Pod, metadata: {name: app}, " +
		"spec: {containers: [{name: a, image: a, envFrom: [{configMapRef: {name: setings}}]}]}}\n"
)

func documents(texts ...string) []*renderer.Document {
	return renderer.ReadManifests(textfile.New("test.yaml", strings.Join(texts, "---\n")))
}

func judged(t *testing.T, c Checker, texts ...string) Result {
	var err error
	if c.Validator, err = validate.New(validate.Options{}); err != nil {
		t.Fatal(err)
	}
	result, err := c.Output(renderer.Output{Documents: documents(texts...)})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// rulesOf lists the rules of the problems, with a ! after each error.
func rulesOf(problems []Problem) string {
	var rules []string
	for _, p := range problems {
		rules = append(rules, p.Rule+map[bool]string{false: "!"}[p.Warning])
	}
	return fmt.Sprint(rules)
}

func TestVerdicts(t *testing.T) {
	installed := map[validate.Identity]map[string]any{
		{Kind: "ConfigMap", Namespace: "default", Name: "settings"}: documents(settings)[0].Object(),
	}
	changed := strings.Replace(settings, "fast", "safe", 1)
	hook := strings.Replace(changed, "name: settings", "name: settings, annotations: {helm.sh/hook: pre-upgrade}", 1)
	for name, c := range map[string]struct {
		checker Checker
		texts   []string
		want    string
	}{
		"a typo in a reference":               {Checker{}, []string{settings, pod}, "[near-name]"},
		"a broken document may hold the name": {Checker{}, []string{settings, pod, "a: ["}, "[invalid-yaml!]"},
		"a skipped kind":                      {Checker{Skip: []string{"v1/Pod"}}, []string{settings, pod}, "[]"},
		"a rejected kind": {
			Checker{Reject: []string{"ConfigMap"}}, []string{settings}, "[rejected-kind!]",
		},
		"two objects run into one": {
			Checker{}, []string{"kind: A\napiVersion: v1\nkind: B\nspec: 1"}, "[duplicate-key!]",
		},
		"a change to what is installed": {
			Checker{Sending: Sending{Installed: installed}}, []string{changed}, "[immutable-field!]",
		},
		"a hook is created again": {
			Checker{Sending: Sending{ByHelm: true, Installed: installed}}, []string{hook}, "[]",
		},
		"an object is created twice": {
			Checker{Sending: Sending{ByHelm: true}}, []string{settings, settings}, "[duplicate-object!]",
		},
		"an object is applied twice": {
			Checker{Sending: Sending{ByHelm: true, Applies: true}}, []string{settings, settings}, "[duplicate-object]",
		},
	} {
		if got := rulesOf(judged(t, c.checker, c.texts...).Problems); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestReplacingJudgesTheRestOfTheReleaseAgain(t *testing.T) {
	result := judged(t, Checker{}, settings, pod)
	for name, want := range map[string]string{"setings": "[]", "settings": "[near-name]"} {
		problems, err := result.Replacing(result.Documents[:1],
			documents(strings.Replace(settings, "settings", name, 1)))
		if got := rulesOf(problems); got != want || err != nil {
			t.Errorf("with the name %s: got %s (%v), want %s", name, got, err, want)
		}
	}
}
