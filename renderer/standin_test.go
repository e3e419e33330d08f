package renderer

import "testing"

func TestOnlyCallsGetStandIns(t *testing.T) {
	const standIn = `call (lookup "` + standInAPI + `" "" "" "-").`
	const others = `genCA: {{ .Values.genCA }} {{ $bcrypt }} {{ "genCA" }} {{/* genCA */}} {{ genCAWithKey "a" 1 $key }}`
	for text, want := range map[string]string{
		others:                      others,
		`{{ "a" | bcrypt }}`:        `{{ "a" | ` + standIn + `bcrypt }}`,
		`{{ (genCA "a" 365).Key }}`: `{{ (` + standIn + `genCA "a" 365).Key }}`,
	} {
		if got := withStandIns(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
