package gitops

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"helm-validate/internal/engine/operation"
	"helm-validate/internal/lab"
)

// TestBuildsAreThoseOfFlux gives flux build the settings and files in which Flux differs from kustomize. Each must
// fail in both, or give the same objects.
func TestBuildsAreThoseOfFlux(t *testing.T) {
	const (
		top       = "apps/kustomization.yaml"
		listed    = "resources: [pod.yaml]\n"
		configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: map}\n"
		pod       = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec: {containers: [{name: web, image: shop}]}\n"
		component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nnamePrefix: part-\n"
		variables = "postBuild: {substitute: {A: x, ONE: '1', Q: '\"', LINES: \"a\\nb\"}}\n"
	)
	type files = map[string]string
	program := filepath.Join(lab.Flux.Require(t), "flux")
	for name, test := range map[string]struct {
		spec  string
		files files
		fails bool
	}{
		"unknown field":         {files: files{top: listed + "description: shop\n"}},
		"unknown nested field":  {files: files{top: listed + "images: [{name: shop, newTag: v2, reason: fix}]\n"}},
		"field in another case": {files: files{top: listed + "NamePrefix: a-\n"}},
		"number for a string":   {files: files{top: listed + "images: [{name: shop, newTag: 2}]\n"}},
		"list for a string":     {files: files{top: listed + "namespace: [a]\n"}, fails: true},
		"unknown field in a base": {fails: true, files: files{
			top: "resources: [../base]\n", "base/kustomization.yaml": "description: shop\nresources: [map.yaml]\n",
			"base/map.yaml": configMap,
		}},
		"other file name":      {files: files{"apps/kustomization.yml": listed + "namePrefix: a-\n"}},
		"file outside":         {files: files{top: "resources: [../map.yaml]\n", "map.yaml": configMap}},
		"missing file":         {files: files{top: "resources: [gone.yaml]\n"}, fails: true},
		"object twice":         {files: files{"apps/again.yaml": pod}, fails: true},
		"YAML of another tool": {files: files{"apps/values.yaml": "replicas: 1\n"}, fails: true},
		"only comments":        {files: files{"apps/empty.yaml": "# nothing\n---\n"}},
		"hidden folder":        {files: files{"apps/.more/map.yaml": configMap}},
		"list of objects": {files: files{
			"apps/list.yaml": "apiVersion: v1\nkind: List\n" +
				"items: [{apiVersion: v1, kind: Secret, metadata: {name: a}}]\n",
		}},
		"local configuration": {files: files{
			"apps/map.yaml": "apiVersion: v1\nkind: ConfigMap\n" +
				"metadata: {name: map, annotations: {config.kubernetes.io/local-config: 'true'}}\n",
		}},
		"settings overwrite": {
			spec:  "targetNamespace: b\nnamePrefix: b-\nimages: [{name: shop, newTag: b}]\n",
			files: files{top: listed + "namespace: a\nnamePrefix: a-\nimages: [{name: shop, newName: a}]\n"},
		},
		"component":          {spec: "components: [../part]\n", files: files{"part/kustomization.yaml": component}},
		"missing component":  {spec: "components: [../part]\n", fails: true},
		"optional component": {spec: "components: [../part]\nignoreMissingComponents: true\n"},
		"absolute component": {spec: "components: [/part]\n", fails: true},
		"patch without its object": {
			spec: "patches: [{patch: '{apiVersion: v1, kind: Pod, metadata: {name: gone}}'}]\n", fails: true,
		},
		"target without its object": {spec: "patches: [{target: {name: gone}, patch: '- {op: remove, path: /a}'}]\n"},
		"forms of variables": {spec: variables, files: files{
			"apps/map.yaml": configMap + "data: {a: '${A^^}-${B:=d}-$A-$${A}', b: '${Q}${ONE}${Q}', c: '${LINES}'}\n",
		}},
		"malformed variable": {spec: variables, fails: true,
			files: files{"apps/map.yaml": configMap + "data: {a: '${'}\n"}},
		"bad variable name": {spec: "postBuild: {substitute: {a-b: c}}\n", fails: true},
		"no variables": {
			spec: "postBuild: {}\n", files: files{"apps/map.yaml": configMap + "data: {a: '${A}'}\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := &sample{files: fstest.MapFS{}}
			s.put("apps/pod.yaml", pod)
			s.put("cluster/apps.yaml", "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n",
				"metadata: {name: apps, namespace: flux-system}\nspec:\n",
				indented(2,
					"interval: 10m\nprune: true\nsourceRef: {kind: GitRepository, name: a}\npath: apps\n"+test.spec))
			for file, text := range test.files {
				s.put(file, text)
			}
			arguments := []string{
				"build", "kustomization", "apps", "--dry-run", "--kustomization-file", "cluster/apps.yaml",
				"--path", "apps",
			}
			const unit = "Kustomization flux-system/apps"
			if !test.fails {
				compare(t, objectsOf(t, s.files, unit), s.save(t), program, arguments...)
				return
			}
			command := exec.Command(program, arguments...)
			command.Dir = s.save(t)
			command.Env = []string{"HOME=" + t.TempDir()}
			if output, err := command.CombinedOutput(); err == nil {
				t.Errorf("Flux builds it:\n%s", output)
			}
			isRefused := func(u *Unit) bool {
				return u.Name == unit &&
					(len(u.target.Unreadable) > 0 || slices.ContainsFunc(u.target.Failures, operation.IsFatal))
			}
			if !slices.ContainsFunc(Discover(Request{Files: s.files, Name: "."}).Units(), isRefused) {
				t.Error("we build it")
			}
		})
	}
}
