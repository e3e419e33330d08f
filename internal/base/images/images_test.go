package images

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const digest = "sha256:0000000000000000000000000000000000000000000000000000000000000000"

func serveRegistry(w http.ResponseWriter, r *http.Request) {
	_, password, _ := r.BasicAuth()
	switch path := strings.TrimPrefix(r.URL.Path, "/v2/"); {
	case strings.HasPrefix(path, "private/") && password != "correct-horse":
		w.Header().Set("WWW-Authenticate", `Basic realm="registry"`)
		w.WriteHeader(http.StatusUnauthorized)
	case path == "multi/manifests/1", path == "multi/manifests/latest", path == "multi/manifests/"+digest:
		_, _ = fmt.Fprint(w, `{"manifests": [{"platform": {"architecture": "amd64"}},
			{"platform": {"architecture": "s390x"}}, {"platform": {"architecture": "unknown"}}]}`)
	case path == "single/manifests/1":
		_, _ = fmt.Fprintf(w, `{"config": {"digest": %q}}`, digest)
	case path == "single/blobs/"+digest:
		_, _ = fmt.Fprint(w, `{"architecture": "arm64"}`)
	case strings.HasPrefix(path, "proxied/"):
		http.NotFound(w, r)
	case strings.HasPrefix(path, "busy/"):
		w.WriteHeader(http.StatusTooManyRequests)
	default:
		http.Error(w, `{"errors": [{"code": "MANIFEST_UNKNOWN"}]}`, http.StatusNotFound)
	}
}

func TestCheck(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(serveRegistry))
	defer server.Close()
	host := server.Listener.Addr().String()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	logins := filepath.Join(t.TempDir(), "config.json")
	login := base64.StdEncoding.EncodeToString([]byte("user:correct-horse"))
	if err := os.WriteFile(logins, fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, host, login), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ image, architectures, logins, want string }{
		{image: "multi:1", want: "<nil>"},
		{image: "multi", want: "<nil>"},
		{image: "multi:2@" + digest, want: "<nil>"},
		{image: "multi:2", want: "no such image"},
		{image: "multi:1", architectures: "amd64", want: "<nil>"},
		{image: "multi:1", architectures: "amd64 arm64", want: "no build for arm64"},
		{image: "single:1", architectures: "arm64", want: "<nil>"},
		{image: "single:1", architectures: "amd64", want: "no build for amd64"},
		{image: "private:1", want: "denies access"},
		{image: "private:1", logins: logins, want: "no such image"},
		{image: "proxied:1", want: "status 404"},
		{image: "busy:1", want: "status 429"},
	} {
		client := NewClient(Settings{HelmLogins: c.logins})
		err := client.Check(t.Context(), host+"/"+c.image, strings.Fields(c.architectures))
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
