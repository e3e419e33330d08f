package gitops

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

// A sample is a random repository: a base, a component, an overlay and a Flux Kustomization. Each string that
// starts with "mark" occurs once, so its correct place is known.
type sample struct {
	*rand.Rand
	files fstest.MapFS
	marks int
}

func (s *sample) put(name string, parts ...string) {
	s.files[name] = &fstest.MapFile{Data: []byte(strings.Join(parts, ""))}
}

func (s *sample) maybe(text string) string { return s.oneOf("", text) }

func (s *sample) oneOf(texts ...string) string { return texts[s.IntN(len(texts))] }

// marked replaces each @ with a new mark.
func (s *sample) marked(text string) string {
	for strings.Contains(text, "@") {
		s.marks++
		text = strings.Replace(text, "@", fmt.Sprintf("mark%03dx", s.marks), 1)
	}
	return text
}

func indented(margin int, text string) string {
	pad := strings.Repeat(" ", margin)
	return pad + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+pad) + "\n"
}

func (s *sample) deployment(name string) string {
	argument := s.oneOf(`"yes"`, `"010"`, `"${PORT}"`, `"${UNSET:=1.10}"`, `"$${KEPT}"`, `'a: b'`, `"${STAGE}-1"`)
	return s.marked(`apiVersion: apps/v1
kind: Deployment
metadata:
  name: ` + name + `
  annotations: {note: @}
spec:
  selector:
    matchLabels: {app: ` + name + `}
  template:
    metadata:
      labels: {app: ` + name + `}
    spec:
      priorityClassName: @
      containers:
        - name: app
          image: shop:1
          args: [@, ` + argument + `]
          envFrom: [{configMapRef: {name: settings}}]
          env:
            - {name: A, value: @}
            - name: B
              value: "@"
`)
}

func (s *sample) patch() string {
	name := s.oneOf("web", "api")
	merge := "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: " + name + "}\nspec:\n  template:\n    spec:\n"
	return s.marked("- target: {kind: Deployment, name: " + name + "}\n  patch: |\n" + indented(4, s.oneOf(
		merge+"      priorityClassName: @\n",
		merge+"      containers:\n        - name: app\n          env:\n            - {name: "+
			s.oneOf("A", "B", "C")+", value: @}\n",
		merge+"      containers:\n        - {name: proxy, image: proxy, workingDir: @}\n",
		"- {op: add, path: /spec/template/spec/hostname, value: @}\n",
		"- op: add\n  path: /spec/template/spec/containers/0/env\n  value:\n    - name: D\n      value: @\n",
	)))
}

func (s *sample) patches() (text string) {
	for range s.IntN(3) {
		text += s.patch()
	}
	if text == "" {
		return ""
	}
	return "patches:\n" + text
}

func newSample(seed uint64) *sample {
	s := &sample{Rand: rand.New(rand.NewPCG(seed, 0)), files: fstest.MapFS{}}
	s.put("base/web.yaml", s.deployment("web"), "---\n", s.deployment("api"))
	s.put("base/settings.env", s.marked("FROM_FILE=@\n"))
	s.put("base/kustomization.yaml", "resources: [web.yaml]\n", s.patches(), s.maybe("commonLabels: {tier: front}\n"),
		s.marked("configMapGenerator:\n  - name: settings\n    envs: [settings.env]\n    literals: [LITERAL=@]\n"))
	s.put("component/kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n",
		"patches:\n", s.patch())
	s.put("apps/prod/kustomization.yaml", "resources: [../../base]\n", s.maybe("components: [../../component]\n"),
		s.patches(),
		s.maybe("namePrefix: prod-\n"), s.maybe(s.marked("namespace: @\n")),
		s.maybe(s.marked("commonAnnotations: {owner: @}\n")),
		s.maybe("images:\n  - {name: shop, newName: registry.example/shop, newTag: '2'}\n"),
		s.maybe("replicas:\n  - {name: web, count: 3}\n"),
		s.maybe(s.marked("configMapGenerator:\n  - {name: settings, behavior: merge, literals: [LITERAL=@]}\n")))
	s.put("apps/more/map.yml", s.marked("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: more\n"+
		s.maybe("  annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}\n")+"data: {a: @, b: '${STAGE}'}\n"))
	s.put("apps/more/ignored.json", `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "json"}}`)
	s.put("cluster/apps.yaml",
		"apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n",
		"metadata: {name: apps, namespace: flux-system}\nspec:\n",
		indented(2, "interval: 10m\nprune: true\nsourceRef: {kind: GitRepository, name: flux-system}\n"+
			"path: "+s.oneOf("./apps", "./apps/prod")+"\n"+
			s.patches()+s.maybe(s.marked("targetNamespace: @\n"))+s.maybe("nameSuffix: -eu\n")+
			s.maybe("images:\n  - {name: shop, newTag: '3'}\n")+
			s.maybe("postBuild:\n  substitute: {STAGE: prod, PORT: '80'}\n")))
	return s
}

func (s *sample) save(t *testing.T) (folder string) {
	folder = t.TempDir()
	if err := os.CopyFS(folder, s.files); err != nil {
		t.Fatal(err)
	}
	return folder
}
