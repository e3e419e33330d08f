package lab

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// WithLatency returns a kubeconfig for a proxy to the cluster that delays each request.
func (c *Cluster) WithLatency(t testing.TB, delay time.Duration) string {
	t.Helper()
	address, err := url.Parse(c.address)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(address)
	transport := c.client.Transport.(*http.Transport).Clone()
	transport.ForceAttemptHTTP2, proxy.Transport = true, transport
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(delay)
		proxy.ServeHTTP(w, r)
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	near, err := os.ReadFile(c.Kubeconfig)
	far := filepath.Join(t.TempDir(), "kubeconfig")
	if err == nil {
		err = os.WriteFile(far, []byte(strings.ReplaceAll(string(near), c.address, server.URL)), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return far
}
