package gitops

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/engine"
	"helm-validate/internal/lab"
	"helm-validate/internal/source/placed"
)

// objectsOf returns the objects of the named unit.
func objectsOf(t *testing.T, files fs.FS, name string) []placed.Value {
	t.Helper()
	for _, u := range Discover(Request{Files: files, Name: "."}).Units() {
		if u.Name == name {
			for _, failure := range u.target.Failures {
				t.Fatal(failure)
			}
			return u.target.Objects
		}
	}
	t.Fatalf("there is no unit %s", name)
	return nil
}

// canonical prints objects in sorted order, without the ownership labels that Flux adds.
func canonical(objects []placed.Value) string {
	var texts []string
	for _, object := range objects {
		data, labels := object.Data, fieldpath.New("metadata", "labels")
		for _, label := range []string{"name", "namespace"} {
			data = labels.Child("kustomize.toolkit.fluxcd.io/" + label).Without(data)
		}
		if len(fieldpath.As[map[string]any](data, "metadata", "labels")) == 0 {
			data = labels.Without(data)
		}
		text, _ := yaml.Marshal(data)
		texts = append(texts, string(text))
	}
	slices.Sort(texts)
	return strings.Join(texts, "---\n")
}

func compare(t *testing.T, ours []placed.Value, folder, program string, arguments ...string) {
	t.Helper()
	var complaints strings.Builder
	command := exec.Command(program, arguments...)
	command.Dir = folder
	command.Stderr = &complaints
	command.Env = []string{"HOME=" + t.TempDir()}
	output, err := command.Output()
	if err != nil {
		t.Fatal(err, complaints.String())
	}
	theirs := placed.Read(textfile.New("output", string(output)))
	if diff := udiff.Unified("theirs", "ours", canonical(theirs), canonical(ours)); diff != "" || len(ours) == 0 {
		t.Error(diff)
	}
}

func eachSample(t *testing.T, count uint64, test func(*testing.T, *sample)) {
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, newSample(seed)) })
	}
}

func TestObjectsAreThoseOfKustomize(t *testing.T) {
	program := filepath.Join(lab.Neighbours.Require(t), "kustomize")
	eachSample(t, 20, func(t *testing.T, s *sample) {
		delete(s.files, "cluster/apps.yaml")
		compare(t, objectsOf(t, s.files, "apps/prod"), s.save(t), program, "build", "apps/prod")
	})
}

// TestLargeBuild has enough entries to be built in batches, among them some that refer to each other.
func TestLargeBuild(t *testing.T) {
	s, entries := newSample(1), "  - ../base\n  - binding.yaml\n"
	delete(s.files, "cluster/apps.yaml")
	for i := range 70 {
		entry := fmt.Sprintf("release-%d.yaml", i)
		if i%3 == 0 {
			s.put(fmt.Sprintf("large/%d/kustomization.yaml", i),
				"resources: [release.yaml]\ncommonAnnotations: {nested: 'yes'}\n")
			entry = fmt.Sprintf("%d/release.yaml", i)
		}
		s.put("large/"+entry, "apiVersion: source.toolkit.fluxcd.io/v1\n",
			fmt.Sprintf("kind: HelmRepository\nmetadata: {name: r%d}\n", i))
		entries += "  - ./" + strings.TrimSuffix(entry, "/release.yaml") + "\n"
	}
	s.put("large/account.yaml", "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: shop}\n")
	s.put("large/binding.yaml",
		"apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {name: shop}\n",
		"subjects: [{kind: ServiceAccount, name: shop}]\n")
	top := "namespace: shop\npatches:\n- {target: {name: r6.*}, patch: '- {op: add, path: /spec, value: {}}'}\n" +
		"resources:\n" + entries + "  - account.yaml\n"
	s.put("large/kustomization.yaml", top)
	compare(t, objectsOf(t, s.files, "large"), s.save(t), filepath.Join(lab.Neighbours.Require(t), "kustomize"),
		"build", "large")

	s.put("large/again.yaml", string(s.files["large/release-1.yaml"].Data))
	s.put("large/kustomization.yaml", top, "  - again.yaml\n")
	jobs, _ := jobsOf(s.files, "large")
	if len(jobs) != 1 || len(jobs[0].Failures) != 1 || jobs[0].Failures[0].Origin.File.Path != "large/again.yaml" {
		t.Errorf("an object in two batches is not refused: %+v", jobs[0].Failures)
	}
}

func TestObjectsAreThoseOfFlux(t *testing.T) {
	program := filepath.Join(lab.Flux.Require(t), "flux")
	eachSample(t, 20, func(t *testing.T, s *sample) {
		declared := placed.Read(textfile.New("", string(s.files["cluster/apps.yaml"].Data)))[0]
		compare(t, objectsOf(t, s.files, "Kustomization flux-system/apps"), s.save(t), program,
			"build", "kustomization", "apps", "--dry-run", "--kustomization-file", "cluster/apps.yaml", "--path",
			declared.Text("spec", "path"))
	})
}

func TestEachFieldIsPlacedWhereItIsWritten(t *testing.T) {
	eachSample(t, 100, func(t *testing.T, s *sample) {
		marks := 0
		for _, object := range objectsOf(t, s.files, "Kustomization flux-system/apps") {
			d := object.Documents()[0]
			for path, value := range fieldpath.Walk(d.Object()) {
				if mark, _ := value.(string); strings.HasPrefix(mark, "mark") {
					marks++
					if at := d.Origin(d.Find(path).Value).Written(); at.Approximate ||
						!strings.Contains(at.Line().Text(), mark) {
						t.Errorf("%s of %s is %s, and is placed at %s: %s", path, d, mark, at.File.Path,
							at.Line().Text())
					}
				}
			}
		}
		if marks == 0 {
			t.Error("there is no mark")
		}
	})
}

// TestDamagedFiles removes or corrupts one line of a file. That may give findings, but must not crash.
func TestDamagedFiles(t *testing.T) {
	eachSample(t, 150, func(t *testing.T, s *sample) {
		name := s.oneOf(slices.Sorted(maps.Keys(s.files))...)
		lines := strings.SplitAfter(string(s.files[name].Data), "\n")
		i := s.IntN(len(lines))
		key, _, _ := strings.Cut(lines[i], ":")
		lines[i] = s.oneOf("", " "+lines[i], key+": []\n", key+": 1\n", key+":\n", key+": {a: b}\n", key+": [null]\n",
			key+": ${\n", lines[i]+lines[i])
		s.put(name, lines...)
		jobs, _ := jobsOf(s.files, ".")
		for _, job := range jobs {
			report, err := engine.Check(context.Background(), job, engine.Env{})
			if err != nil || len(report.Panics) > 0 {
				t.Fatal(err, report.Panics)
			}
			for _, f := range report.Findings {
				if s.files[f.Place().File] == nil || f.Place().Line == 0 {
					t.Errorf("%s is placed at %q, after %s got %q", f.Message, f.Place(), name, lines[i])
				}
			}
		}
	})
}

func TestUnsavedText(t *testing.T) {
	const object = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: map}\n"
	files := &vfs.Overlay{Base: fstest.MapFS{
		"prod/kustomization.yaml": {Data: []byte("resources: [map.yaml]\nnamePrefix: prod-\n")},
		"prod/map.yaml":           {Data: []byte(object)},
	}}
	files.Add("prod/map.yaml", []byte(object+"dta: {}\n"))
	jobs, inputs := jobsOf(files, ".")
	if len(jobs) != 1 || len(inputs) != 0 {
		t.Fatalf("%d jobs and %d inputs", len(jobs), len(inputs))
	}
	report, err := engine.Check(context.Background(), jobs[0], engine.Env{})
	if err != nil || len(report.Findings) != 1 || report.Findings[0].Place().String() != "prod/map.yaml:4:1" {
		t.Errorf("%v %+v", err, report.Findings)
	}
}

func TestTimeoutDuringDiscoveryIsReported(t *testing.T) {
	const application = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %s}
spec:
  source: {repoURL: "https://git.example/r", path: %[1]s}
`
	const slow = "{{ range until 1000 }}{{ range until 1000 }}{{ end }}{{ end }}\n"
	files := fstest.MapFS{
		"root.yaml":                {Data: fmt.Appendf(nil, application, "apps")},
		"apps/Chart.yaml":          {Data: []byte("{apiVersion: v2, name: apps, version: 1.0.0}")},
		"apps/templates/shop.yaml": {Data: fmt.Appendf([]byte(slow), application, "shop")},
	}
	units := Discover(Request{Files: files, Name: ".", Timeout: time.Nanosecond}).Units()
	failures := units[len(units)-1].Job(engine.Job{}).Failures
	if len(failures) != 1 || failures[0].Rule != rule.UncheckedSource || failures[0].Origin.File.Path != "root.yaml" {
		t.Errorf("the lost Applications are not reported: %+v", failures)
	}
}

// jobsOf returns the job of each unit under a folder, and the plan's other inputs.
func jobsOf(files fs.FS, folder string) (jobs []engine.Job, inputs []engine.Input) {
	plan := Discover(Request{Files: files, Name: folder})
	if plan == nil {
		return nil, nil
	}
	for _, unit := range plan.Units() {
		jobs = append(jobs, unit.Job(engine.Job{}))
	}
	return jobs, plan.Inputs
}
