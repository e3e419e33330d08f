package helmcall

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for line, want := range map[string]string{
		"install x ./c --post-renderer p":                                    "install x ./c [] false",
		"-n shops --debug upgrade --atomic x -if a.yaml c --post-renderer=p": "upgrade x c [a.yaml] true",
		"template --post-renderer p --wait -fa,b --values=c repo/c":          "template  repo/c [a b c] false",
		"install -g --timeout 5m --post-renderer p -- c":                     "install  c [] false",
		"upgrade x c --install=false --post-renderer p --set -f":             "upgrade x c [] false",
		"install x c":               "none",
		"lint c --post-renderer p":  "none",
		"install --post-renderer p": "none",
	} {
		got := "none"
		if c := Parse(strings.Fields(line)); c != nil {
			got = fmt.Sprint(c.Verb, " ", c.Release, " ", c.Chart, " ", c.List("values"), " ", c.Switch("install"))
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("upgrade x -if a c --post-renderer=p -- -")
	f.Fuzz(func(t *testing.T, line string) {
		words := strings.Split(line, " ")
		if c := Parse(words); c != nil && !slices.Contains(words, c.Chart) {
			t.Errorf("%q: the chart %q is not an argument", line, c.Chart)
		}
	})
}
