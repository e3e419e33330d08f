package gitops

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/applier"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/panics"
	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
	"helm-validate/internal/lab"
	"helm-validate/internal/source/placed"
	"helm-validate/validate"
)

var (
	seed    = flag.Uint64("seed", 1, "which random Applications and ApplicationSets TestAgainstArgoCD tries")
	samples = flag.Int("samples", 24, "how many it draws")
)

// An argoSample is a repository with one Application or ApplicationSet. The word shop is in the name of that object, of
// the Applications that it generates, and of their namespace. submit replaces "shop" with the sample's unique word, so
// that samples can share a cluster.
type argoSample struct {
	name, word string
	files      fstest.MapFS
}

const (
	declarationFile = "argocd/app.yaml"
	sampleURL       = "https://git.example/shop/deploy.git"
	// skipReconcile keeps Argo CD from syncing a generated Application, where only the generator is of interest.
	skipReconcile = "argocd.argoproj.io/skip-reconcile"
)

// An outcome is the result of deploying a sample: errors, or the created objects, keyed by kind and name.
type outcome struct {
	errors  []string
	objects map[string]any
}

// TestAgainstArgoCD gives the same repositories to a real Argo CD and to us. Both must fail, or make the same objects.
func TestAgainstArgoCD(t *testing.T) {
	cluster := lab.RequireArgoCD(t)
	all := argoCases(t)
	for i := range *samples {
		all = append(all, argoSample{name: fmt.Sprintf("random-%d", i), files: randomArgoFiles(*seed, uint64(i))})
	}
	var selected []*argoSample
	for i := range all {
		t.Run(all[i].name+"/submit", func(t *testing.T) { // so that -run can select samples
			all[i].submit(t, cluster, fmt.Sprintf("shop%d", 10000+i), filepath.Dir(cluster.Kubeconfig))
			selected = append(selected, &all[i])
		})
	}
	outcomes, refused, empty := awaitOutcomes(t, cluster, selected), 0, 0
	for _, s := range selected {
		theirs := outcomes[s.word]
		if theirs.errors != nil {
			refused++
		} else if len(theirs.objects) == 0 {
			empty++
		}
		t.Run(s.name+"/compare", func(t *testing.T) { s.compare(t, theirs, s.predict(t)) })
	}
	t.Logf("Argo CD refused %d of %d samples, and made no object of %d more", refused, len(selected), empty)
}

func argoCases(t *testing.T) (cases []argoSample) {
	names, _ := filepath.Glob("../../../testdata/cases/controllers/argo-*.txtar")
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		s := argoSample{name: strings.TrimSuffix(filepath.Base(name), ".txtar"), files: fstest.MapFS{}}
		for _, file := range archive.Files {
			s.files[file.Name] = &fstest.MapFile{Data: file.Data}
		}
		cases = append(cases, s)
	}
	if len(cases) == 0 {
		t.Fatal("there are no cases")
	}
	return cases
}

// submit commits the sample to a git repository under a folder, and creates its declaration in the cluster.
func (s *argoSample) submit(t *testing.T, cluster *lab.Cluster, word, parent string) {
	folder := filepath.Join(parent, word)
	own, files := strings.NewReplacer(sampleURL, "file://"+folder, "shop", word), fstest.MapFS{}
	for name, file := range s.files {
		files[own.Replace(name)] = &fstest.MapFile{Data: []byte(own.Replace(string(file.Data)))}
	}
	s.word, s.files = word, files
	if err := os.CopyFS(folder, files); err != nil {
		t.Fatal(err)
	}
	commit := exec.Command("sh", "-c",
		"git init -qb main && git add . && git -c user.name=a -c user.email=a@example commit -qm a")
	commit.Dir = folder
	if output, err := commit.CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
	// These two files tell helm-validate the repository's URL and Argo CD's version. Argo CD does not see them.
	files[".git/config"] = &fstest.MapFile{Data: []byte("url = file://" + folder)}
	files["install.tf"] = &fstest.MapFile{Data: []byte("argoproj/argo-cd/v" + lab.ArgoCDVersion + "/manifests")}

	var object map[string]any
	if err := yaml.Unmarshal(files[declarationFile].Data, &object); err != nil {
		t.Fatal(err)
	}
	body, _ := json.Marshal(object)
	resource := strings.ToLower(fieldpath.As[string](object, "kind")) + "s"
	status, reply, err := cluster.Call(http.MethodPost, lab.ArgoCDPath+resource, body)
	if status != http.StatusCreated {
		t.Fatal(err, string(reply))
	}
}

func list(t *testing.T, cluster *lab.Cluster, paths ...string) (items []placed.Value) {
	for _, path := range paths {
		var all placed.Value
		if _, reply, err := cluster.Call(http.MethodGet, path, nil); err != nil {
			t.Fatal(err)
		} else if err := json.Unmarshal(reply, &all.Data); err != nil {
			t.Fatal(err)
		}
		items = append(items, all.Items("items")...)
	}
	return items
}

// awaitOutcomes waits until Argo CD is done with all samples, and returns their outcomes, keyed by argoSample.word.
func awaitOutcomes(t *testing.T, cluster *lab.Cluster, all []*argoSample) map[string]outcome {
	var declarations []placed.Value
	pause := time.Second + time.Duration(len(all))*20*time.Millisecond // long lists are expensive
	for left, lastProgress := -1, time.Now(); ; time.Sleep(pause) {
		// The sets are read first, so that the Applications of every finished set are in the second list.
		declarations = list(t, cluster, lab.ArgoCDPath+"applicationsets", lab.ArgoCDPath+"applications")
		pending := slices.DeleteFunc(slices.Clone(declarations), func(object placed.Value) bool {
			_, isDone := statusOf(object)
			return isDone
		})
		if len(pending) == 0 {
			break
		} else if len(pending) != left {
			left, lastProgress = len(pending), time.Now()
		} else if time.Since(lastProgress) > 90*time.Second {
			for _, object := range pending {
				t.Errorf("Argo CD does not finish %v: %v", object.Get("spec").Data, object.Get("status").Data)
			}
			break
		}
	}
	applied := list(t, cluster, "/api/v1/configmaps", "/api/v1/services", "/apis/apps/v1/deployments")
	outcomes := map[string]outcome{}
	for _, s := range all {
		o := outcome{objects: map[string]any{}}
		for _, object := range declarations {
			if !strings.Contains(object.Text("metadata", "name"), s.word) {
				continue
			}
			messages, _ := statusOf(object)
			o.errors = append(o.errors, messages...)
			if object.Items("metadata", "ownerReferences") != nil {
				o.add(object)
			}
		}
		for _, object := range applied {
			var sent placed.Value
			text := object.Text("metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
			if object.Text("metadata", "namespace") == s.word && json.Unmarshal([]byte(text), &sent.Data) == nil {
				o.add(sent)
			}
		}
		outcomes[s.word] = o
	}
	return outcomes
}

// statusOf returns the errors of an Application or an ApplicationSet, and whether Argo CD is done with it.
func statusOf(object placed.Value) (messages []string, isDone bool) {
	status := object.Get("status")
	for _, condition := range status.Items("conditions") {
		if strings.Contains(condition.Text("type"), "Error") && condition.Text("status") != "False" {
			messages = append(messages, condition.Text("message"))
		}
	}
	if object.Text("kind") == "ApplicationSet" {
		return messages, status.Items("conditions") != nil
	}
	// Argo CD removes empty tool blocks from the source after its first attempt. That attempt may have failed only
	// because of them, so wait for the next.
	compared := status.Get("sync", "comparedTo", "source")
	for _, tool := range []string{"helm", "kustomize", "directory"} {
		if compared.Get(tool).Exists() && !object.Get("spec", "source", tool).Exists() {
			return nil, false
		}
	}
	operation := status.Get("operationState")
	if phase := operation.Text("phase"); phase == "Failed" || phase == "Error" || operation.Get("retryCount").Exists() {
		messages = append(messages, operation.Text("message"))
	}
	hasNothingToDo := status.Text("sync", "status") == "Synced" && !operation.Exists()
	isSkipped := object.Text("metadata", "annotations", skipReconcile) != ""
	return messages, messages != nil || operation.Text("phase") == "Succeeded" || hasNothingToDo || isSkipped
}

// add records an object, without what Argo CD adds to it or leaves out of it for its own purposes.
func (o outcome) add(object placed.Value) {
	data := object.Data
	for _, field := range []string{"namespace", "uid", "resourceVersion", "generation", "creationTimestamp",
		"managedFields", "ownerReferences", "finalizers"} {
		data = fieldpath.New("metadata", field).Without(data)
	}
	data = fieldpath.New("metadata", "annotations", "argocd.argoproj.io/tracking-id").Without(data)
	for _, field := range []string{"status", "operation"} {
		data = fieldpath.New(field).Without(data)
	}
	o.objects[object.Text("kind")+" "+object.Text("metadata", "name")] = withoutEmpty(data, false)
}

// withoutEmpty removes the empty fields that Go types omit. It leaves values and a ConfigMap's data as they are.
func withoutEmpty(data any, isVerbatim bool) any {
	switch data := data.(type) {
	case []any:
		items := make([]any, len(data))
		for i, item := range data {
			items[i] = withoutEmpty(item, isVerbatim)
		}
		return items
	case map[string]any:
		fields := map[string]any{}
		for key, value := range data {
			value = withoutEmpty(value, isVerbatim || key == "valuesObject" || key == "data")
			text, _ := json.Marshal(value)
			if isVerbatim || !slices.Contains([]string{`""`, "null", "false", "{}", "[]"}, string(text)) {
				fields[key] = value
			}
		}
		return fields
	}
	return data
}

// predict returns our outcome for the sample.
func (s *argoSample) predict(t *testing.T) outcome {
	o := outcome{objects: map[string]any{}}
	for _, u := range Discover(Request{Files: s.files, Name: declarationFile}).Units() {
		if u.target.Declared.Text("metadata", "annotations", skipReconcile) != "" {
			continue
		}
		job := u.Job(engine.Job{})
		job.Checks.Catalog = validate.CatalogWarning
		report, err := engine.Check(context.Background(), job, engine.Env{Cache: &u.library.cache})
		if _, isBug := errors.AsType[*panics.Error](err); isBug || len(report.Panics) > 0 {
			t.Fatal(err, report.Panics)
		} else if err != nil { // the command reports this with Unit.Failed
			o.errors = append(o.errors, err.Error())
		}
		for _, f := range report.Findings {
			if f.Severity == finding.Error {
				o.errors = append(o.errors, fmt.Sprintf("%s: %s", f.Place(), f.Message))
			}
		}
		documents, _ := engine.Render(job, engine.Env{Cache: &u.library.cache})
		for _, d := range documents {
			if !d.Broken() && d.Head().Kind != "Namespace" && !applier.ArgoCD.Ignores(d.Object()) {
				o.add(placed.Of(d))
			}
		}
	}
	return o
}

func (s *argoSample) compare(t *testing.T, theirs, ours outcome) {
	their, _ := yaml.Marshal(theirs.objects)
	our, _ := yaml.Marshal(ours.objects)
	switch diff := udiff.Unified("theirs", "ours", string(their), string(our)); {
	case (theirs.errors == nil) != (ours.errors == nil):
		t.Errorf("Argo CD's errors: %q\nours: %q", theirs.errors, ours.errors)
	case theirs.errors == nil && diff != "":
		t.Error(diff)
	default:
		t.Logf("%d objects; Argo CD's errors: %q\nours: %q", len(theirs.objects), theirs.errors, ours.errors)
		return
	}
	t.Logf("%s\nfiles: %v", s.files[declarationFile].Data, slices.Sorted(maps.Keys(s.files)))
}
