package gitops

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing/fstest"
)

// This file draws random Applications and ApplicationSets, with the repositories that they read. They are written
// in YAML's flow style, so that the parts need no indentation.

const inRepository = "repoURL: '" + sampleURL + "'"

// rarely returns usual, except in one call out of twelve, when it returns one of the unusual texts.
func (s *sample) rarely(usual string, unusual ...string) string {
	if s.IntN(12) > 0 {
		return usual
	}
	return s.oneOf(unusual...)
}

// someOf picks some of the texts at random, and joins them with commas. most limits how many it picks.
func (s *sample) someOf(most int, texts ...string) string {
	s.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
	return join(texts[:1+s.IntN(min(most, len(texts)))]...)
}

// join separates the texts that are not empty by commas.
func join(texts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }), ", ")
}

func randomArgoFiles(seed, number uint64) fstest.MapFS {
	s := &sample{Rand: rand.New(rand.NewPCG(seed, number)), files: fstest.MapFS{}}
	kind, spec := "Application", s.applicationSpec
	if number%2 == 1 {
		kind, spec = "ApplicationSet", s.setSpec
	}
	s.put(declarationFile, "apiVersion: argoproj.io/v1alpha1\nkind: "+kind+"\n",
		"metadata: {name: shop, namespace: argocd}\nspec: {"+spec()+"}\n")
	return s.files
}

func (s *sample) applicationSpec() string {
	destination := s.rarely("name: in-cluster, namespace: shop", "name: in-cluster", "namespace: shop",
		"name: in-cluster, server: 'https://kubernetes.default.svc', namespace: shop")
	tools := []func() string{s.helmSource, s.kustomizeSource, s.directorySource}
	s.Shuffle(len(tools), func(i, j int) { tools[i], tools[j] = tools[j], tools[i] })
	source := func(fields string) string {
		return "{" + join(inRepository, s.oneOf("", "targetRevision: main", "targetRevision: HEAD"), fields) + "}"
	}
	first := tools[0]()
	sources := "source: " + source(first)
	if usesRef := strings.Contains(first, "$files"); s.IntN(4) == 0 || usesRef && s.IntN(8) > 0 {
		ref := source(s.rarely("ref: files", "ref: other", "ref: a.b", ""))
		sources = "sources: [" + join(source(first), s.maybe(source(tools[1]())), s.rarely(ref, "", ref+", "+ref)) + "]"
	}
	return join("project: default", "destination: {"+destination+"}", sources,
		"syncPolicy: {automated: {}, retry: {limit: 0}}")
}

// location returns the path of a source in one of its spellings, and sometimes an empty block for another tool.
func (s *sample) location(folder string, otherTools ...string) string {
	path := s.rarely(s.oneOf(folder, "./"+folder, folder+"/"), "/"+folder, folder+"-gone", "''", "x/../"+folder)
	return join("path: "+path, s.rarely("", otherTools...))
}

func (s *sample) configMap(name string) string {
	annotation := s.rarely("", "note: null", "argocd.argoproj.io/hook: Skip", "argocd.argoproj.io/hook: presync",
		"helm.sh/hook: test", "helm.sh/hook: crd-install", "helm.sh/hook: 'test, pre-install'",
		"helm.sh/hook: pre-rollback, argocd.argoproj.io/hook: PreSync", "argocd.argoproj.io/hook: 'Skip,PostSync'")
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + ", annotations: {" + annotation + "}}\n"
}

func (s *sample) values() string {
	return s.marked(s.someOf(3, "text: @", "number: "+s.oneOf("1", "1000000", "1.10", "'7'", "null"),
		"map: "+s.oneOf("{a: @}", "{b: null}", "{c: {d: @}}", "null"), "list: "+s.oneOf("[]", "[@, 2]")))
}

func (s *sample) helmSource() string {
	chart := "apiVersion: v2\nname: web\nversion: 1.0.0\n"
	if s.IntN(4) == 0 {
		chart += "dependencies: [{name: base, repository: 'file://../base', version: " +
			s.oneOf("1.1.0", "'^1'", "'*'", "1.1.0", "2.0.0") + "}]\n"
		s.put("base/Chart.yaml", "apiVersion: v2\nname: base\nversion: 1.1.0\n",
			s.maybe("dependencies: [{name: inner, repository: 'file://../inner', version: 1.0.0}]\n"))
		s.put("base/templates/map.yaml", s.configMap("base"))
		s.put("inner/Chart.yaml", "apiVersion: v2\nname: inner\nversion: 1.0.0\n")
		s.put("inner/templates/map.yaml", s.configMap("inner"))
	}
	s.put("chart/Chart.yaml", chart)
	s.put("chart/values.yaml", "{text: default, number: 3, map: {a: a, b: b}, list: [x]}\n")
	s.put("chart/templates/values.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: values}\ndata:\n",
		"  values: {{ toJson .Values | quote }}\n  number: '{{ .Values.number }}'\n",
		"  release: {{ .Release.Name }} {{ .Release.IsUpgrade }}",
		" {{ .Capabilities.APIVersions.Has \"a.example/v1\" }}\n")
	s.put("chart/templates/more.yaml", s.configMap("more"))
	for _, name := range []string{"chart/a.yaml", "chart/b.yaml", "envs/a.yaml", "envs/eu/b.yaml", "envs/shop.yaml"} {
		s.put(name, "{"+s.values()+"}\n")
	}
	if s.IntN(6) == 0 {
		s.put("chart/"+s.oneOf(".argocd-source.yaml", ".argocd-source-shop.yaml"), s.maybe("path: elsewhere\n"),
			s.oneOf("helm: {releaseName: overridden}\n", "helm: {valueFiles: [b.yaml]}\n", "helm: [\n"))
	}
	files := s.someOf(4, "a.yaml", "b.yaml", "./a.yaml", "values.yaml", "/envs/a.yaml", "../envs/eu/b.yaml",
		"'../envs/*.yaml'", "'/envs/**/*.yaml'", "'[ab].yaml'", "/envs/$ARGOCD_APP_NAME.yaml", "$files/envs/a.yaml",
		s.oneOf("gone.yaml", "'gone/*.yaml'"))
	parameters := s.someOf(3, "{name: text, value: 'a,b'}", "{name: number, value: '010'}",
		"{name: map.b, value: 'null'}",
		"{name: number, value: '5', forceString: true}", "{name: list, value: '{a,b}'}", `{name: 'map.x\.y', value: z}`,
		"{name: app, value: '$ARGOCD_APP_NAME $$ ${UNSET}'}", "{name: 'other[1]', value: 'true'}", "{name: empty}")
	options := s.someOf(4, "valueFiles: ["+files+"]", "parameters: ["+parameters+"]",
		"values: \"{"+s.values()+"}\"", "valuesObject: {"+s.rarely(s.values(), "")+"}", "ignoreMissingValueFiles: true",
		"releaseName: "+s.rarely("web", "Web_App", strings.Repeat("long", 14)), "apiVersions: [a.example/v1]",
		"fileParameters: [{name: file, path: "+s.rarely("a.yaml", "gone.yaml", "$files/envs/a.yaml")+"}]")
	return join(s.location("chart", "kustomize: {}", "directory: {recurse: false}", "directory: {recurse: true}"),
		"helm: {"+options+"}")
}

func (s *sample) kustomizeSource() string {
	s.put("overlay/web.yaml", s.deployment("web"))
	s.put("overlay/settings.yaml", s.configMap("settings"))
	s.put("outside.yaml", s.configMap("outside"))
	s.put("overlay/part/kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n",
		"commonAnnotations: {part: added}\n")
	s.put("overlay/kustomization.yaml", "{", join("resources: [web.yaml, settings.yaml"+
		s.rarely("", ", ../outside.yaml")+"]", s.someOf(3, "namePrefix: own-", "commonLabels: {tier: own}",
		"commonAnnotations: {team: own}", "images: [{name: shop, newName: own, newTag: '2'}]", "components: [part]",
		"labels: [{pairs: {tier: own}}]", "replicas: [{name: web, count: 2}]")), "}\n")
	image := s.rarely(s.oneOf("shop:3", "shop=new", "shop=new:4", "shop=*:5", "shop=new:*", "other:1",
		"shop@sha256:"+strings.Repeat("0", 64), "shop:$ARGOCD_APP_NAME"), "shop")
	options := s.someOf(5, "namePrefix: a-", "nameSuffix: -b", "images: ['"+image+"']",
		"replicas: [{name: "+s.rarely("web", "gone")+", count: "+s.oneOf("3", "'4'", "0")+"}]",
		"commonLabels: {"+s.oneOf("tier", "zone")+": $ARGOCD_APP_NAME}", "forceCommonLabels: true",
		"labelWithoutSelector: true"+s.maybe(", labelIncludeTemplates: true"), "commonAnnotationsEnvsubst: true",
		"commonAnnotations: {"+s.oneOf("team", "owner")+": 'a:$ARGOCD_APP_NAME'}", "forceCommonAnnotations: true",
		"components: ["+s.oneOf("part", "part", "gone")+"]"+s.maybe(", ignoreMissingComponents: true"),
		"patches: [{target: {kind: Deployment}, patch: '[{op: add, path: /spec/paused, value: true}]'}]")
	return join(s.location("overlay", "helm: {}", "helm: {skipCrds: true}"), "kustomize: {"+options+"}")
}

func (s *sample) directorySource() string {
	s.put("plain/a.yaml", s.configMap("a"), s.maybe("---\n"+s.configMap("a")+"data: {last: wins}\n"),
		s.rarely("", "---\nstage: prod\n", "---\n# nothing\n", "# +argocd:skip-file-rendering\n"))
	s.put("plain/b.yml", s.configMap("b"))
	s.put("plain/sub/c.yaml", s.configMap("c"))
	s.put("plain/.hidden/d.yaml", s.configMap("d"))
	s.put("plain/e.json", s.rarely(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "e"}}`,
		`{"stage": "prod"}`, "[]", ""))
	s.put("plain/"+s.oneOf("other.yaml", "sub/other.yaml", "other.txt"), s.oneOf("stage: prod\n", "- a\n", "a: [\n", "",
		"apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: ConfigMap, metadata: {name: item}}]\n",
		"stage: prod\n---\nkind: Other\n", s.rarely("# nothing\n", "kind: Other\n")))
	pattern := func() string { return s.oneOf("'*.yaml'", "'sub/*'", "'{a,b}.*'", "c.yaml", "'**/*.yaml'", "'*.json'") }
	options := s.someOf(3, "recurse: "+s.oneOf("true", "true", "false"), "include: "+pattern(), "exclude: "+pattern())
	return join(s.location("plain", "helm: {}", "kustomize: {forceCommonLabels: true}"),
		s.oneOf("", "directory: {"+options+"}", "directory: {"+options+"}"))
}

// A setSample draws the parts of an ApplicationSet, in the syntax of its kind of template.
type setSample struct {
	*sample
	isGo bool
}

func (s *sample) setSpec() string {
	set := setSample{s, s.IntN(2) == 0}
	s.put("envs/test.yaml", "stage: test\nport: 80\nmap: {a: 1, list: [x, {y: null}]}\n")
	s.put("envs/eu/Prod_1.yaml", "stage: prod\nport: 1000000\nflag: yes\n")
	s.put("envs/eu/west/many.json", `[{"stage": "a", "port": 1.50}, {"stage": "b", "values": {"own": "file"}}]`)
	s.put("envs/"+s.oneOf("notes.txt", ".hidden/c.yaml", "us/c.yml"), s.oneOf("", "stage: c\n", "stage: c\n", "text\n"))
	generator := []func(int) string{set.generator, set.combination}[s.IntN(2)](0)
	spec := join("generators: [{"+generator+"}]", "template: "+set.template(generator), s.oneOf("", "", set.patch()))
	if set.isGo {
		spec = join(spec, "goTemplate: true", s.rarely("", "goTemplateOptions: [missingkey=error]",
			"goTemplateOptions: [missingkey=zero]"))
	}
	return spec
}

// either returns forGo if the ApplicationSet uses Go templates, and otherwise plain.
func (s setSample) either(forGo, plain string) string {
	if s.isGo {
		return forGo
	}
	return plain
}

func (s setSample) generator(depth int) string {
	selector := s.oneOf("matchLabels: {stage: test}", "matchLabels: {port: '80'}", "matchLabels: {values.own: list}",
		"matchExpressions: [{key: stage, operator: NotIn, values: [prod, a]}]",
		"matchExpressions: [{key: path.basename, operator: "+s.rarely("Exists", "In", "Equals")+"}]")
	template := s.oneOf("metadata: {name: '', labels: {own: x}}, spec: {project: '', destination: {}}",
		"metadata: {}, spec: {project: default, destination: {}, source: {repoURL: '', path: own, "+
			"helm: {valuesObject: {own: x}, valueFiles: []}}}")
	common := ""
	if depth == 0 && s.IntN(5) == 0 {
		common = "template: {" + template + "}"
	}
	generator := s.oneOf("list: {"+join(s.elements(), common)+"}", "git: {"+join(s.gitOptions(depth), common)+"}")
	return join(generator, s.oneOf("", "", "", "selector: {"+selector+"}"))
}

func (s setSample) elements() string {
	element := func(stage string) string {
		typed := s.oneOf("port: 80", "port: 1000000", "flag: true", "map: {a: 2, b: null}", "nothing: null",
			"values: x")
		return "{" + join("stage: "+stage, s.oneOf("", "values: {own: list}", "note: '{{stage}}'", "port: ''"),
			s.either(s.maybe(typed), s.rarely("", typed))) + "}"
	}
	elements := s.someOf(3, element("test"), element("prod"), element(s.rarely("a", "test", "A_b")))
	return s.oneOf("elements: ["+elements+"]", "elements: ["+elements+"]",
		"elements: [], elementsYaml: \""+s.rarely("["+elements+"]", "stage: a", "[")+"\"")
}

func (s setSample) gitOptions(depth int) string {
	paths := "directories: [" + s.someOf(2, "{path: 'envs/*'}", "{path: '*/*/*'}", "{path: 'envs/**'}", "{path: '*'}",
		"{path: envs/eu/}", "{path: envs/eu, exclude: true}") + "]"
	if s.IntN(3) > 0 {
		paths = "files: [" + s.someOf(2, "{path: 'envs/*.yaml'}", "{path: 'envs/**/*.yaml'}", "{path: '**/*.json'}",
			"{path: envs/eu}", "{path: ./envs/test.yaml}", "{path: 'envs/*'}", "{path: 'envs/*.{yaml,json}'}",
			"{path: 'envs/[!t]*.y*ml'}", "{path: 'envs/*/test.yaml'}", "{path: '*/west/*', exclude: true}") + "]"
	}
	values := "values: {own: 'git-" + s.either("{{ .path.basename }}", "{{path.basename}}") + "'}"
	if s.isGo && depth > 0 {
		values = "" // Argo CD panics when it merges the values of a list into those of a git generator
	}
	return join(inRepository, "revision: main", s.rarely(paths, "files: []"),
		s.oneOf("", "", "", "pathParamPrefix: in", values))
}

func (s setSample) combination(depth int) string {
	inner := func() string {
		if s.IntN(8) == 0 && depth < 2 {
			return "{" + s.combination(depth+1) + "}"
		}
		return "{" + s.generator(depth+1) + "}"
	}
	usesFirst := "{list: {elements: [{from: '" + s.either("{{ .stage }}", "{{stage}}") + "'}, {from: other}]}}"
	if s.IntN(2) == 0 {
		return "matrix: {generators: [" + join(inner(), s.rarely(s.oneOf(inner(), usesFirst), "")) + "]}"
	}
	keys := s.rarely("stage", "", "stage, port", "values.own", "path.basename")
	return "merge: {mergeKeys: [" + keys + "], generators: [" + join(inner(), s.rarely(inner(), "")) + "]}"
}

func (s setSample) expression() string {
	if !s.isGo {
		return s.oneOf("{{stage}}", "{{ port }}", "{{flag}}", "{{map.a}}-{{map.list.1.y}}", "{{path}}", "{{path[1]}}",
			"{{path.filenameNormalized}}", "{{in.path.basename}}", "{{values.own}}", "{{from}}", "{{note}}", "{{}}",
			"{{ .Values.kept }}", "{{{stage}}}", s.rarely("{{stage", "{{stage}} {{"))
	}
	return s.rarely(s.oneOf("{{ .stage }}", "{{ .port }}", "{{ toJson . }}", "{{ toYaml .map }}", "{{ .from }}",
		"{{ kindOf .port }}", `{{ dig "values" "own" "none" (toJson . | fromYaml) }}`, "{{ if .flag }}on{{ end }}",
		`{{ slugify 9 "Some.long-Name here" }}`, `{{ slugify 5 false "some-long-name" }}`, `{{ slugify 0 "a_b" }}`,
		`{{ slugify 3 "lengthy-name" }}`, `{{ fromYamlArray "[1, a]" }}`, "{{ with .path }}{{ .segments }}{{ end }}"),
		"{{ gt .port 1 }}", "{{ tpl .stage . }}", `{{ env "HOME" }}`, "{{stage}}", "{{ .stage | upper }}", "{{ .a.b }}")
}

// template returns a template whose name is usually valid and distinct for the elements of a generator.
func (s setSample) template(generator string) string {
	name := "shop"
	for _, part := range [][2]string{{"elements: [{stage", "stage"}, {"elementsYaml", "stage"}, {"files", "stage"},
		{"directories", "path.basename"}, {"from:", "from"}} {
		if strings.Contains(generator, part[0]) {
			name += "-{{" + part[1] + "}}"
		}
	}
	name = s.either("shop-{{ toJson . | sha256sum | trunc 8 }}", name)
	values := "text: '" + s.expression() + "', nothing: null, map: {gone: null, '" + s.expression() + "': [null, 1]}"
	return "{metadata: {name: '" + s.rarely(name, "shop-all") + "', " + s.maybe("namespace: other, ") +
		"labels: {tier: a}, annotations: {" + skipReconcile + ": 'true', note: '" + s.expression() + "'}}, " +
		"spec: {project: default, destination: {name: in-cluster, namespace: shop}, source: {" + inRepository +
		", path: chart, helm: {valueFiles: [a.yaml], valuesObject: {" + values + "}}}}}"
}

func (s setSample) patch() string {
	helm := s.someOf(2, "valueFiles: [b.yaml]", "releaseName: '"+s.either("{{ .stage }}", "{{stage}}")+"'",
		"valuesObject: {"+s.oneOf("text: null", "added: {a: null, b: 1}", "map: {a: b}", "map: text")+"}")
	patch := s.someOf(2, "metadata: {labels: "+s.oneOf("{tier: null}", "{added: x}", "{$patch: replace, a: b}")+"}",
		"spec: {"+s.maybe("project: other, ")+"source: {helm: "+
			s.rarely("{"+helm+"}", "null", "{skipCrds: 'true'}")+"}}")
	return "templatePatch: \"" + s.rarely("---\\n{"+patch+" }", " ", "[a]", "a: [", "metadata: {labels: {a: 1}}") + "\""
}
