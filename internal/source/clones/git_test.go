package clones

import (
	"strings"
	"testing"
)

func TestOnlyPlainURLsAreFetched(t *testing.T) {
	for url, isAllowed := range map[string]bool{
		"https://git.example/shop/deploy.git":        true,
		"https://user:token@git.example:8443/deploy": true,
		"ssh://git@git.example/~shop/deploy":         true,
		"git@git.example:shop/deploy.git":            true,
		"file:///srv/deploy":                         true,
		"--upload-pack=program":                      false,
		"ext::program":                               false,
		"helper::https://git.example/deploy":         false,
		"helper://git.example/deploy":                false,
		"ssh://-oOption=value/deploy":                false,
		"ssh://-oOption@git.example/deploy":          false,
		"git@-oOption:deploy":                        false,
		"git@git.example:-option":                    false,
		"https://git.example/deploy\nhost=other":     false,
		"../deploy":                                  false,
		"/srv/deploy":                                false,
	} {
		if got := isPlainURL(url); got != isAllowed {
			t.Errorf("%q: got %v", url, got)
		}
	}
}

func TestRevisionIsNeverAnOptionOrARefspec(t *testing.T) {
	for _, revision := range []string{"--tags", "-q", "+main", "main:refs/heads/other", "main\nother"} {
		_, err := clone(t.TempDir(), "file://"+t.TempDir(), revision)
		if err == nil || !strings.Contains(err.Error(), "is not the name of a branch") {
			t.Errorf("%q: got %v", revision, err)
		}
	}
}
