package charts

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	ociserver "github.com/google/go-containerregistry/pkg/registry"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/registry"

	"helm-validate/internal/source/deploy"
)

// A testRegistry is an OCI registry on loopback with the chart charts/shop.
type testRegistry struct {
	host string
	// intercept, if set, is called for each request, and reports whether it has answered it.
	intercept atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

// startRegistry pushes a chart for each TAG=VERSION, and gives the test an empty cache and no logins.
func startRegistry(t *testing.T, charts ...string) *testRegistry {
	t.Helper()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "DOCKER_CONFIG"} {
		t.Setenv(name, t.TempDir())
	}
	r, oci := &testRegistry{}, ociserver.New(ociserver.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if intercept := r.intercept.Load(); intercept == nil || !(*intercept)(w, request) {
			oci.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(server.Close)
	r.host = server.Listener.Addr().String()
	client, err := registry.NewClient(registry.ClientOptPlainHTTP())
	must(t, err)
	for _, pair := range charts {
		tag, version, _ := strings.Cut(pair, "=")
		metadata := &chart.Metadata{APIVersion: "v2", Name: "shop", Version: version}
		file, err := chartutil.Save(&chart.Chart{Metadata: metadata}, t.TempDir())
		must(t, err)
		archive, err := os.ReadFile(file)
		must(t, err)
		_, err = client.Push(archive, r.host+"/charts/shop:"+tag, registry.PushOptStrictMode(false))
		must(t, err)
	}
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *testRegistry) onRequest(intercept func(http.ResponseWriter, *http.Request) bool) {
	r.intercept.Store(&intercept)
}

// get returns the version in the Chart.yaml of the chart that a new store gets.
func (r *testRegistry) get(settings Settings, downloads bool, wanted deploy.Remote) (string, error) {
	wanted.URL = "oci://" + r.host + "/charts"
	wanted.Name = "shop"
	wanted.PlainHTTP = true
	archive, err := NewStore(settings, downloads).Get(wanted)
	_, version, _ := Identify(archive.Content)
	return version, err
}

func TestChoiceOfTag(t *testing.T) {
	r := startRegistry(t, "latest=1.0.0", "v0.9.0=v0.9.0", "2.0.0=2.0.0", "2.1=2.1.0", "3.0.0_b.1=3.0.0+b.1",
		"4.0.0-rc.1=4.0.0-rc.1", "4.0.0-test.1=4.0.0-test.1", "5.0.0=5.0.1")
	for _, test := range []struct {
		chart deploy.Remote
		want  string // "" if the chart cannot be installed
	}{
		{deploy.Remote{Selection: deploy.ByTag, Version: "latest"}, "1.0.0"},
		{deploy.Remote{Selection: deploy.ByTag, Version: "3.0.0_b.1"}, "3.0.0+b.1"},
		{deploy.Remote{Selection: deploy.ByTag, Version: "2.1"}, "2.1.0"},
		{deploy.Remote{Selection: deploy.ByTag, Version: "0.9.0"}, ""},
		{deploy.Remote{Selection: deploy.ByTag, Version: "5.0.0"}, ""},
		{deploy.Remote{Selection: deploy.ByTagRange, Version: "0.x"}, "v0.9.0"},
		{deploy.Remote{Selection: deploy.ByTagRange, Version: "2.x"}, "2.0.0"},
		{deploy.Remote{Selection: deploy.ByTagRange, Version: "3.x"}, ""},
		{deploy.Remote{Selection: deploy.ByChartTagRange, Version: "3.x"}, "3.0.0+b.1"},
		{deploy.Remote{Selection: deploy.ByTagRange, Version: "4.x-0"}, "4.0.0-test.1"},
		{deploy.Remote{Selection: deploy.ByTagRange, Version: ">=4.0.0-0", TagFilter: "-rc"}, "4.0.0-rc.1"},
		{deploy.Remote{Version: "3.x"}, "3.0.0+b.1"},
		{deploy.Remote{Version: "3.0.0+b.1"}, "3.0.0+b.1"},
		{deploy.Remote{Version: "0.x"}, ""},
		{deploy.Remote{Version: "9.9.9"}, ""},
	} {
		got, err := r.get(Settings{}, true, test.chart)
		if test.want == "" && !errors.Is(err, ErrUnusable) || test.want != "" && (err != nil || got != test.want) {
			t.Errorf("%+v: got %q (%v), want %q", test.chart, got, err, test.want)
		}
		if cached, err := r.get(Settings{}, false, test.chart); test.want != "" && cached != test.want {
			t.Errorf("%+v: the cache gives %q (%v), want %q", test.chart, cached, err, test.want)
		}
	}
}

func TestLogin(t *testing.T) {
	r := startRegistry(t, "1.0.0=1.0.0")
	r.onRequest(func(w http.ResponseWriter, request *http.Request) bool {
		if user, password, _ := request.BasicAuth(); user == "user" && password == "password" {
			return false
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})
	wanted := deploy.Remote{Version: "1.x"}
	if _, err := r.get(Settings{Username: "user", Password: "password"}, true, wanted); err == nil {
		t.Error("a host that a repository names got the login of the command line")
	} else if errors.Is(err, ErrUnusable) {
		t.Errorf("a missing login is blamed on the chart: %v", err)
	}
	for password, isRight := range map[string]bool{"password": true, "mistaken": false} {
		config := filepath.Join(t.TempDir(), "config.json")
		login := base64.StdEncoding.EncodeToString([]byte("user:" + password))
		must(t, os.WriteFile(config, fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, r.host, login), 0o600))
		_, err := r.get(Settings{RegistryConfig: config}, true, wanted)
		if (err == nil) != isRight || err != nil && strings.Contains(err.Error(), password) {
			t.Errorf("with the password %s: %v", password, err)
		}
	}
}

func TestBusyRegistryIsAskedAgain(t *testing.T) {
	r := startRegistry(t, "1.0.0=1.0.0")
	var requests atomic.Int64
	r.onRequest(func(w http.ResponseWriter, _ *http.Request) bool {
		status := map[int64]int{1: http.StatusTooManyRequests, 3: http.StatusServiceUnavailable}[requests.Add(1)]
		if status != 0 {
			w.WriteHeader(status)
		}
		return status != 0
	})
	_, err := r.get(Settings{}, true, deploy.Remote{Version: "1.x"})
	must(t, err)
}

func TestSilentRegistryIsGivenUp(t *testing.T) {
	r := startRegistry(t)
	r.onRequest(func(_ http.ResponseWriter, request *http.Request) bool {
		<-request.Context().Done()
		return true
	})
	for _, version := range []string{"1.0.0", "1.x"} {
		_, err := r.get(Settings{timeout: 50 * time.Millisecond}, true, deploy.Remote{Version: version})
		// net/http has two wordings for a timeout, depending on which of its timers fires first.
		if err == nil || !regexp.MustCompile(`Client\.Timeout|deadline exceeded`).MatchString(err.Error()) {
			t.Errorf("%s: %v", version, err)
		}
	}
}

func TestDamagedArchiveIsFetchedAgain(t *testing.T) {
	r := startRegistry(t, "1.0.0=1.0.0")
	wanted := deploy.Remote{Version: "1.0.0"}
	_, err := r.get(Settings{}, true, wanted)
	must(t, err)
	file := filepath.Join(ownFolder(deploy.Remote{URL: "oci://" + r.host + "/charts", Name: "shop"}), "v1.0.0")
	whole, err := os.ReadFile(file)
	must(t, err)
	for _, length := range []int{0, len(whole) / 2, len(whole) - 4} {
		must(t, os.WriteFile(file, whole[:length], 0o600))
		if _, err := r.get(Settings{}, false, wanted); !errors.Is(err, ErrNotDownloaded) {
			t.Errorf("%d of %d bytes are used: %v", length, len(whole), err)
		}
		_, err = r.get(Settings{}, true, wanted)
		must(t, err)
		_, err = r.get(Settings{}, false, wanted)
		must(t, err)
	}
}
