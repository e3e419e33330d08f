package flow

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/gotemplate"
)

// analyse runs the analysis on a chart that has one template.
func analyse(text string) (*Analysis, *gotemplate.Template) {
	template := gotemplate.New("shop/templates/a.yaml", text)
	chart := &Chart{Name: "shop", Path: "shop", Templates: []*gotemplate.Template{template}}
	a := New(chart)
	a.Remember = true
	a.Run(chart, template)
	return a, template
}

func nameOf(k *Key) string { return strings.ReplaceAll(k.Path().String(), Any, "*") }

// leaves lists the keys that have no children and the keys that are printed whole. The latter are marked with "!".
func leaves(k *Key) (names []string) {
	for _, name := range k.Names() {
		child := k.Child(name)
		if child.PrintedWhole() {
			names = append(names, nameOf(child)+"!")
		} else if len(child.Names()) == 0 {
			names = append(names, nameOf(child))
		}
		names = append(names, leaves(child)...)
	}
	return names
}

func TestKeysThatAreRead(t *testing.T) {
	for text, want := range map[string]string{
		`{{ .Values.a.b }}`: "a.b!",
		`{{ if .Values.a }}x{{ else }}{{ .Values.b }}{{ end }}`:                                   "a b!",
		`{{ with .Values.a }}{{ .b }}{{ $.Values.c }}{{ end }}`:                                   "a.b! c!",
		`{{ range .Values.a }}{{ .b }}{{ end }}`:                                                  "a.*.b!",
		`{{ $v := .Values.a }}{{ $v = .Values.b }}{{ $v.c }}`:                                     "a.c! b.c!",
		`{{ index .Values "a" "b" }}{{ dig "c" "d" "" .Values }}`:                                 "a.b! c.d!",
		`{{ index .Values.a .Release.Name }}`:                                                     "a.*!",
		`{{ (merge .Values.a .Values.b).c }}`:                                                     "a.c! b.c!",
		`{{ if hasKey .Values.a "b" }}x{{ end }}`:                                                 "a.b",
		`{{ define "h" }}{{ .v.b }}{{ end }}{{ include "h" (dict "v" .Values.a) }}`:               "a.b!",
		`{{ define "h" }}{{ .Values.a }}{{ end }}`:                                                "",
		`{{ define "h.x" }}{{ .Values.a }}{{ end }}{{ include (printf "h.%s" .Release.Name) . }}`: "a!",
		`{{ define "h" }}{{ include "h" .next }}{{ end }}{{ include "h" .Values.a }}`:             "a.next!",
	} {
		a, _ := analyse(text)
		if got := strings.Join(leaves(a.Values), " "); got != want || a.Incomplete {
			t.Errorf("%s\nreads %q, want %q; incomplete: %v", text, got, want, a.Incomplete)
		}
	}
}

func TestInputsOfTheLastAction(t *testing.T) {
	for text, want := range map[string]string{
		`{{ .Values.other }}{{ printf "%s:%s" .Values.a (.Values.b | default "x") }}`:                 "a b",
		`{{ $v := .Values.a }}{{ $v | quote }}`:                                                       "a",
		`{{ ternary .Values.a .Values.b .Values.switch }}`:                                            "a b",
		`{{ define "h" }}{{ if .Values.switch }}{{ .Values.a }}{{ end }}{{ end }}{{ include "h" . }}`: "a",
	} {
		a, template := analyse(text)
		trees, _ := template.Trees()
		nodes := trees[template.Name].Root.Nodes
		var got []string
		for _, input := range a.Inputs([]Site{{Template: template, Node: nodes[len(nodes)-1]}}, "") {
			got = append(got, nameOf(input.Key))
		}
		slices.Sort(got)
		if strings.Join(got, " ") != want {
			t.Errorf("%s\nhas the inputs %q, want %q", text, got, want)
		}
	}
}

// holds evaluates a condition. It takes a nil condition to be false.
func holds(c *Condition, values map[string]any) bool {
	if c == nil {
		return false
	}
	switch c.Test {
	case Not:
		return !holds(c.Operands[0], values)
	case All:
		return !slices.ContainsFunc(c.Operands, func(c *Condition) bool { return !holds(c, values) })
	case AnyOf:
		return slices.ContainsFunc(c.Operands, func(c *Condition) bool { return holds(c, values) })
	}
	value, _ := c.Key.Path().Get(values)
	return c.Test == Equals && value == c.Operand || c.Test == Set && value == true
}

func TestConditionsOfBranches(t *testing.T) {
	type values = map[string]any
	for _, test := range []struct {
		condition    string
		taken, other values
	}{
		{`.Values.a`, values{"a": true}, values{}},
		{`and .Values.a (not .Values.b)`, values{"a": true}, values{"a": true, "b": true}},
		{`or .Values.a .Values.b`, values{"b": true}, values{}},
		{`eq .Values.a "x" "y"`, values{"a": "y"}, values{"a": "z"}},
		{`has .Values.a (list "x" "y")`, values{"a": "x"}, values{"a": "z"}},
		{`gt (int .Values.a) 2`, values{"a": 3.0}, values{"a": 2.0}},
		{`include "h" .`, values{"a": true}, values{}},
	} {
		const helper = `{{ define "h" }}{{ if .Values.a }}true{{ end }}{{ end }}`
		a, template := analyse(helper + `{{ if ` + test.condition + ` }}x{{ end }}`)
		trees, _ := template.Trees()
		body := gotemplate.Branch(trees[template.Name].Root.Nodes[0]).List.Nodes[0]
		if when := a.Branches[body][0].When; !holds(when, test.taken) || holds(when, test.other) {
			t.Errorf("if %s should hold for %v, and not for %v", test.condition, test.taken, test.other)
		}
	}
}

func TestSubchartReadsUnderItsPrefix(t *testing.T) {
	template := gotemplate.New("shop/charts/db/templates/a.yaml", `{{ .Values.size }}`)
	db := &Chart{Name: "db", Path: "shop/charts/db", Prefix: fieldpath.New("db")}
	db.Templates = []*gotemplate.Template{template}
	a := New(&Chart{Name: "shop", Path: "shop", Subcharts: []*Chart{db}})
	a.Run(db, template)
	if got := leaves(a.Values); !slices.Equal(got, []string{"db.size!"}) {
		t.Errorf("reads %q", got)
	}
}

func TestExpand(t *testing.T) {
	a, _ := analyse(`{{ range .Values.a }}{{ .b }}{{ end }}`)
	paths := a.Values.Child("a").Child(Any).Child("b").Expand(map[string]any{"a": []any{1, 2}})
	if got := fmt.Sprint(paths); got != "[a[0].b a[1].b]" {
		t.Errorf("expands to %s", got)
	}
}

func TestIncomplete(t *testing.T) {
	var doubling strings.Builder
	for i := range 40 {
		fmt.Fprintf(&doubling, `{{ define "h%d" }}{{ template "h%d" }}{{ template "h%[2]d" }}{{ end }}`, i, i+1)
	}
	for _, text := range []string{`{{ if }}`, doubling.String() + `{{ template "h0" }}`} {
		template := gotemplate.New("a", text)
		chart := &Chart{Templates: []*gotemplate.Template{template}}
		a := New(chart)
		a.budget = 1000
		a.Run(chart, template)
		if !a.Incomplete {
			t.Errorf("the analysis of %.40s counts as complete", text)
		}
	}
}
