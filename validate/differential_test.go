package validate

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/lab"
	"helm-validate/renderer"
	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

var (
	long = flag.Bool("long", false, "try every mutation, against every version of kube-apiserver")
	seed = flag.Uint64("seed", 1, "which mutations the quick differential test tries")
)

const quickMutations = 1500

// TestAgainstServer changes valid objects field by field, and compares our verdict with that of a strict dry run.
func TestAgainstServer(t *testing.T) {
	minors := []int{29, 34}
	if *long {
		minors = []int{29, 30, 31, 32, 33, 34}
	}
	for _, minor := range minors {
		t.Run(minorVersion(minor), func(t *testing.T) {
			server := startServer(t, minor)
			notServed := func(o map[string]any) bool { return server.resourceOf(o) == nil }
			objects := slices.DeleteFunc(validObjects(t), notServed)
			validator := newValidator(t, Options{KubeVersion: KubeVersion{minor: minor}}).WithCRDs(objects...)
			t.Run("kinds", func(t *testing.T) { compareKinds(t, server, minor, objects) })

			var mutations []mutation
			for _, object := range objects {
				if objection := server.objection(object); objection != "" {
					t.Errorf("the server refuses %s: %s", newManifest(object), objection)
				}
				mutations = append(mutations, mutationsOf(object)...)
			}
			if !*long {
				swap := func(i, j int) { mutations[i], mutations[j] = mutations[j], mutations[i] }
				rand.New(rand.NewPCG(*seed, uint64(minor))).Shuffle(len(mutations), swap)
				mutations = mutations[:quickMutations]
			}
			refused, known := 0, 0
			for _, m := range mutations {
				objection, errs := server.objection(m.object), errorsOf(t, validator, m.object)
				switch {
				case (objection == "") == (len(errs) == 0):
					refused += min(len(errs), 1)
					checkWording(t, m, errs)
				case isKnownDifference(minor, m):
					known++
				default:
					t.Errorf("%s\n\tserver: %s\n\tours: %v", m, objection, errs)
				}
			}
			t.Logf("%d mutations: both refuse %d, known differences %d", len(mutations), refused, known)
		})
	}
}

func compareKinds(t *testing.T, server *server, minor int, objects []map[string]any) {
	var served []string
	for _, list := range server.lists {
		for _, r := range list.APIResources {
			if list.GroupVersion == "example.com/v1" {
				continue
			}
			served = append(served, list.GroupVersion, list.GroupVersion+"/"+r.Kind)
			// Helm can only install resources that it can also get.
			if strings.Contains(r.Name, "/") || !slices.Contains(r.Verbs, "create") ||
				!slices.Contains(r.Verbs, "get") {
				continue
			}
			if apiserver.Builtin(list.GroupVersion, r.Kind) == nil {
				t.Errorf("no strategy for %s %s", list.GroupVersion, r.Kind)
			}
			if !slices.ContainsFunc(objects, func(o map[string]any) bool { return o["kind"] == r.Kind }) {
				t.Errorf("testdata/objects has no %s", r.Kind)
			}
		}
	}
	slices.Sort(served)
	if ours := (KubeVersion{minor: minor}).APIs(); !slices.Equal(ours, slices.Compact(served)) {
		t.Errorf("we list %v, and the server %v", ours, served)
	}
}

// Every kind that the API server stores needs a strategy (the server's create and update logic), also in versions
// that have no test server.
func TestEveryStoredKindHasAStrategy(t *testing.T) {
	notStored := regexp.MustCompile(`Review$|^Binding$|^ComponentStatus$`)
	for minor := catalog.Oldest; minor <= catalog.Newest; minor++ {
		for _, api := range catalog.Served(minor) {
			if api.Schema(minor) != nil && !notStored.MatchString(api.Kind) &&
				apiserver.Builtin(api.Version, api.Kind) == nil {
				t.Errorf("1.%d: no strategy for %s", minor, api)
			}
		}
	}
}

type mutation struct {
	object map[string]any
	path   Path
	change string
}

func (m mutation) String() string {
	return fmt.Sprintf("%s %s %s", m.object["kind"], m.path, m.change)
}

func mutationsOf(object map[string]any) (mutations []mutation) {
	for path, value := range fieldpath.Walk(object) {
		if len(path) == 0 || path[0].Key == "apiVersion" || path[0].Key == "kind" {
			continue
		}
		replacements := []any{nil, true, map[string]any{}}
		switch value := value.(type) {
		case string:
			replacements = append(replacements, "", "Bad_Name!", "other", "-1", "9a", strings.Repeat("x", 64),
				strings.Repeat("x", 254), int64(80))
		case int64:
			replacements = append(replacements, int64(-1), int64(0), int64(70000), int64(1<<40), 1.5, "80")
		case []any:
			replacements = append(replacements, []any{}, append(slices.Clone(value), value[0]))
		case map[string]any:
			added := path.Child("odd key!")
			mutations = append(mutations, mutation{added.With(object, "1").(map[string]any), added, "added"})
		}
		for _, replacement := range replacements {
			text, _ := json.Marshal(replacement)
			changed := path.With(object, replacement).(map[string]any)
			mutations = append(mutations, mutation{changed, path, fmt.Sprintf("= %.20s", text)})
		}
		if !path[len(path)-1].InList {
			mutations = append(mutations, mutation{path.Without(object).(map[string]any), path, "removed"})
		}
	}
	return mutations
}

// isKnownDifference reports whether docs/limits.md lists the mutation as one on which we differ from the server.
func isKnownDifference(minor int, m mutation) bool {
	return minor == 29 && strings.HasSuffix(m.String(), "nominalConcurrencyShares = 0") ||
		strings.HasSuffix(m.String(), "min.minimum = 1.5") ||
		// A dry run does not check the range of a node port. TestRequestsAgainstServer covers that with a real create.
		m.path.Field() == "nodePort" && (m.change == "= 70000" || m.change == "= -1")
}

// blamesAnother matches the fields whose errors may be reported at another field. They are the fields that others
// must agree with, and the lists and maps for which the server does not name the invalid entry.
var blamesAnother = regexp.MustCompile(`^(LimitRange|APIService|CustomResourceDefinition|` +
	`ReplicationController spec.selector) ?|` +
	`spec\.scopes|queuing\.queues|\.verbs|Store spec\.max|Service spec\.type|` +
	`spec\.capacity|fieldRef\.apiVersion|limits\.cpu|` +
	`^DaemonSet .*containerPort|^Job .*containers\[0\]\.name`)

var goNotation = regexp.MustCompile(`\b(core|v1|apps|api\w*|intstr|resource|batch)\.[A-Z]\w+[{(]|` +
	`map\[|\(nil\)|interface ?\{|Go struct|0xc|<nil>|regex used`)

func checkWording(t *testing.T, m mutation, errs []Problem) {
	t.Helper()
	for _, p := range errs {
		if goNotation.MatchString(p.Message) {
			t.Errorf("%s: the message is not in plain words: %s", m, p.Message)
		}
	}
	// A value that is invalid everywhere must give exactly one error, at its own field.
	isJunk := m.change == `= "Bad_Name!"` || m.change == "= -1" || m.change == "added"
	if isJunk && len(errs) > 0 && !blamesAnother.MatchString(m.String()) {
		if len(errs) > 1 || !slices.Equal(errs[0].Path, m.path) {
			t.Errorf("%s: want one error at that field, got %v", m, errs)
		}
	}
}

type server struct {
	*lab.Cluster
	lists []metav1.APIResourceList
}

// startServer starts an API server and installs the CRD that is among the valid objects.
func startServer(t *testing.T, minor int) *server {
	s := &server{Cluster: lab.RequireCluster(t, lab.ServerVersions[minor], lab.DocumentsOnly)}
	objects := validObjects(t)
	isCRD := func(o map[string]any) bool { return newManifest(o).api == crdAPI }
	crd, _ := json.Marshal(objects[slices.IndexFunc(objects, isCRD)])
	const crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
	if status, reply, err := s.Call(http.MethodPost, crds, crd); status != http.StatusCreated {
		t.Fatalf("%s %v", reply, err)
	}
	for range 100 {
		s.lists, _ = s.Discover()
		if s.resourceOf(map[string]any{"apiVersion": "example.com/v1", "kind": "Store"}) != nil {
			time.Sleep(5 * time.Second) // for its first 5 seconds, the server delays each request for a new CRD
			return s
		}
		time.Sleep(200 * time.Millisecond)
	}
	t.Fatal("the CRD is not served")
	return nil
}

func (s *server) resourceOf(object map[string]any) *metav1.APIResource {
	for _, list := range s.lists {
		for _, r := range list.APIResources {
			if list.GroupVersion == object["apiVersion"] && r.Kind == object["kind"] && !strings.Contains(r.Name, "/") {
				return &r
			}
		}
	}
	return nil
}

// objection returns why a strict dry run refuses an object, or "".
func (s *server) objection(object map[string]any) string {
	resource, path := s.resourceOf(object), lab.APIPath(newManifest(object).api.Version)
	if resource.Namespaced {
		path += "/namespaces/" + cmp.Or(fieldpath.As[string](object, "metadata", "namespace"), "default")
	}
	body, _ := json.Marshal(object)
	code, reply, err := s.Call(http.MethodPost, path+"/"+resource.Name+"?dryRun=All&fieldValidation=Strict", body)
	if err != nil {
		return err.Error() // the server drops the connection when it panics
	}
	var status metav1.Status
	_ = json.Unmarshal(reply, &status)
	if code < http.StatusMultipleChoices || status.Reason == metav1.StatusReasonAlreadyExists {
		return ""
	}
	return cmp.Or(status.Message, string(reply))
}

func validObjects(t *testing.T) (objects []map[string]any) {
	files, _ := filepath.Glob("../testdata/objects/*.yaml")
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range renderer.ReadManifests(textfile.New(file, string(content))) {
			objects = append(objects, d.Object())
		}
	}
	return objects
}

func newValidator(t *testing.T, options Options) *Validator {
	validator, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return validator
}

func errorsOf(t *testing.T, validator *Validator, object map[string]any) []Problem {
	problems, err := validator.Check(object)
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(problems, func(p Problem) bool { return p.Warning })
}
