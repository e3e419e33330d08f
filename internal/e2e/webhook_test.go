package e2e

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// webhook starts an admission webhook on loopback for the rest of a script, and sets $WEBHOOK to
// its clientConfig. Its answer depends on the tag of the image "shop":
//
//   - latest is denied.
//   - early is denied in a dry run, because credentials are not found.
//   - bare is denied, because a label is not found.
//   - old gets a warning.
//   - shy makes the webhook fail in a dry run.
func webhook(ts *testscript.TestScript, _ bool, _ []string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		deny := func(message string) {
			review.Response.Allowed = false
			review.Response.Result = &metav1.Status{Message: message}
		}
		switch object := string(review.Request.Object.Raw); {
		case strings.Contains(object, "shop:latest"):
			deny(`the image "shop:latest" is not pinned`)
		case strings.Contains(object, "shop:early") && *review.Request.DryRun:
			deny("the credentials were not found")
		case strings.Contains(object, "shop:bare"):
			deny(`the label "team" was not found`)
		case strings.Contains(object, "shop:old"):
			review.Response.Warnings = []string{"this image has not been scanned"}
		case strings.Contains(object, "shop:shy") && *review.Request.DryRun:
			http.Error(w, "busy", http.StatusServiceUnavailable)
			return
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	ts.Defer(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	ts.Setenv("WEBHOOK", "{url: '"+server.URL+"', caBundle: "+base64.StdEncoding.EncodeToString(authority)+"}")
}

// expand replaces the environment variables in files with their values. A script calls it as: expand FILE...
func expand(ts *testscript.TestScript, _ bool, arguments []string) {
	for _, file := range arguments {
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(os.Expand(ts.ReadFile(file), ts.Getenv)), 0o644))
	}
}
