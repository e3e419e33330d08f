package kustomize

import (
	"testing"

	"helm-validate/internal/source/placed"
)

func TestParseRemote(t *testing.T) {
	for entry, want := range map[string][3]string{
		"https://git.example/a/b//c/d?ref=v1":       {"https://git.example/a/b", "c/d", "v1"},
		"https://git.example/a/b/c/d?version=v1":    {"https://git.example/a/b", "c/d", "v1"},
		"https://git.example/a/sub/b.git/c":         {"https://git.example/a/sub/b.git", "c", ""},
		"https://git.example/a/sub/b.git//c":        {"https://git.example/a/sub/b.git", "c", ""},
		"https://git.example/a/p/_git/b/c":          {"https://git.example/a/p/_git/b", "c", ""},
		"git::https://git.example/a/b":              {"https://git.example/a/b", ".", ""},
		"github.com/a/b/c?timeout=9s&ref=feature/x": {"https://github.com/a/b", "c", "feature/x"},
		"git@git.example:a/b/c":                     {"git@git.example:a/b", "c", ""},
		"ssh://git@git.example:22/a/b/c":            {"ssh://git@git.example:22/a/b", "c", ""},
		"https://user:token@git.example/a/b/c":      {"https://user:token@git.example/a/b", "c", ""},
	} {
		source, inner := parseRemote(placed.Value{Data: entry})
		if got := [3]string{source.URL, inner, source.Revision}; got != want {
			t.Errorf("%s: got %q, want %q", entry, got, want)
		}
	}
}
