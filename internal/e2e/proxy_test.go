package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// failDryRuns starts a proxy on loopback to the script's cluster, and sets $PROXY to its URL. The proxy answers every
// dry run with a fixed status and body. A script calls it as: faildryruns CODE BODY
func failDryRuns(ts *testscript.TestScript, _ bool, arguments []string) {
	code, err := strconv.Atoi(arguments[0])
	ts.Check(err)
	config, err := clientcmd.BuildConfigFromFlags("", ts.Getenv("KUBECONFIG"))
	ts.Check(err)
	address, err := url.Parse(config.Host)
	ts.Check(err)
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.Transport, err = rest.TransportFor(config)
	ts.Check(err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !r.URL.Query().Has("dryRun") {
			proxy.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_, _ = w.Write([]byte(arguments[1]))
	}))
	ts.Defer(server.Close)
	ts.Setenv("PROXY", server.URL)
}
