package stub

import (
	"testing"
)

func TestOnlyCallsGetStubs(t *testing.T) {
	const stub = `call (lookup "` + stubAPI + `" "" "" "-").`
	const others = `genCA: {{ .Values.genCA }} {{ $bcrypt }} {{ "genCA" }} ` +
		`{{/* genCA */}} {{ genCAWithKey "a" 1 $key }}`
	for text, want := range map[string]string{
		others:                      others,
		`{{ "a" | bcrypt }}`:        `{{ "a" | ` + stub + `bcrypt }}`,
		`{{ (genCA "a" 365).Key }}`: `{{ (` + stub + `genCA "a" 365).Key }}`,
	} {
		if got := Insert(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
