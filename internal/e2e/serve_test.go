package e2e

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/rogpeppe/go-internal/testscript"
)

// serve starts a server on loopback for the rest of a script, and sets $SERVER to its address. The
// server is an OCI registry under /v2/, and serves a folder at other paths. Under /busy/ the first two
// requests for a file fail. Under /status/N/ every request gets status N. /private/ requires the login
// user:password. Requests are logged in requests.log.
func serve(ts *testscript.TestScript, _ bool, arguments []string) {
	files := http.FileServer(http.Dir(ts.MkAbs(arguments[0])))
	oci := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	requests, logFile := "", ts.MkAbs("requests.log")
	ts.Check(os.WriteFile(logFile, nil, 0o644))
	var mutex sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		requests += r.URL.Path + "\n"
		attempt := strings.Count(requests, r.URL.Path+"\n")
		_ = os.WriteFile(logFile, []byte(requests), 0o644)
		mutex.Unlock()
		user, password, _ := r.BasicAuth()
		switch parts := strings.Split(r.URL.Path, "/"); {
		case parts[1] == "v2":
			oci.ServeHTTP(w, r)
		case parts[1] == "status":
			code, _ := strconv.Atoi(parts[2])
			w.WriteHeader(code)
		case parts[1] == "busy" && attempt <= 2:
			w.WriteHeader([]int{http.StatusTooManyRequests, http.StatusServiceUnavailable}[attempt-1])
		case parts[1] == "private" && (user != "user" || password != "password"):
			w.WriteHeader(http.StatusUnauthorized)
		default:
			r.URL.Path = strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/busy"), "/private")
			if strings.HasSuffix(r.URL.Path, ".tgz") {
				w.Header().Set("Content-Type", "application/gzip")
			}
			files.ServeHTTP(w, r)
		}
	}))
	ts.Defer(server.Close)
	ts.Setenv("SERVER", strings.TrimPrefix(server.URL, "http://"))
}
