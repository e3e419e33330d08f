package lab

import (
	"encoding/json"
	"errors"
	"io"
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

// A Request is one entry of the server's audit log.
type Request struct{ Verb, RequestURI, UserAgent string }

// Audit returns the flags that make a server log every request as it arrives, and a function
// that reads the log.
func Audit(t testing.TB) (flags []string, requests func() []Request) {
	t.Helper()
	policy, log := filepath.Join(t.TempDir(), "policy.yaml"), filepath.Join(t.TempDir(), "audit.log")
	const logAll = `{"apiVersion": "audit.k8s.io/v1", "kind": "Policy",
		"omitStages": ["ResponseStarted", "ResponseComplete"], "rules": [{"level": "Metadata"}]}`
	if err := os.WriteFile(policy, []byte(logAll), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{"--audit-policy-file", policy, "--audit-log-path", log}, func() (all []Request) {
		file, err := os.Open(log)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		for decoder := json.NewDecoder(file); ; {
			var r Request
			// The last line may be incomplete, because the server keeps logging its own requests.
			if err := decoder.Decode(&r); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				return all
			} else if err != nil {
				t.Fatal(err)
			}
			all = append(all, r)
		}
	}
}

// WithLatency returns a kubeconfig for a proxy to the cluster that delays each request.
func (c *Cluster) WithLatency(t testing.TB, delay time.Duration) string {
	t.Helper()
	address, _ := url.Parse(c.address) // start has built it from a port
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
