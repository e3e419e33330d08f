package download

import "testing"

func TestShownURL(t *testing.T) {
	for url, want := range map[string]string{
		"https://me:secret@charts.example/shop.tgz?token=secret": "https://charts.example/shop.tgz",
		"https://me:sec/ret@charts.example/shop":                 "https://charts.example/shop",
		"https://me:sec?ret@charts.example/shop":                 "https://charts.example/shop",
		"https://me:se@cr/et@charts.example/shop":                "https://charts.example/shop",
		"https://me:12/secret@127.0.0.1:8080/shop":               "https://127.0.0.1:8080/shop",
		"https://me:secret@charts.example/shop@1.2.3":            "https://charts.example/shop@1.2.3",
		"https://charts.example:8443/shop?owner=me@mail.example": "https://charts.example:8443/shop",
		"oci://localhost:5000/shop@sha256:0123":                  "oci://localhost:5000/shop@sha256:0123",
		"git@git.example:shop/deploy.git":                        "git.example:shop/deploy.git",
	} {
		if got := ShownURL(url); got != want {
			t.Errorf("ShownURL(%q) = %q, want %q", url, got, want)
		}
	}
}
