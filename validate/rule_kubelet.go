package validate

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	quantity "k8s.io/apimachinery/pkg/api/resource"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

// This file has the rules for pods that the API server accepts, but that the kubelet cannot run as written.

// rootUser reports a container that has both runAsNonRoot: true and runAsUser: 0.
func rootUser(r *resource) (problems []Problem) {
	for container := range r.containers() {
		// A container's setting overrides that of its pod.
		setting := func(name string) Path {
			if own := container.Child("securityContext").Child(name); r.get(own) != nil {
				return own
			}
			return r.pod.Join(fieldpath.New("spec", "securityContext", name))
		}
		if user := setting("runAsUser"); r.get(user) == int64(0) && r.get(setting("runAsNonRoot")) == true {
			p := r.warn(rule.RootUser, user, "user 0 is forbidden",
				"runAsNonRoot is true, so "+consequences[forVariable]).stoppingPods(true)
			problems = append(problems, p.withHint("choose another user, or set runAsNonRoot: false for the container"))
		}
	}
	return problems
}

var probes = []struct {
	field, consequence string
	stopsPod           bool
}{
	{"startupProbe", "the pod never becomes ready", true},
	{"readinessProbe", "the pod never becomes ready", true},
	{"livenessProbe", "the probe never runs", false},
}

// probePort reports a probe on a port name that its own container lacks. The ports of other containers do not count.
func probePort(r *resource) (problems []Problem) {
	for at, container := range r.containers() {
		var names []string
		for _, port := range fieldpath.As[[]any](container, "ports") {
			if name := fieldpath.As[string](port, "name"); name != "" {
				names = append(names, name)
			}
		}
		for _, probe := range probes {
			for _, action := range []string{"httpGet", "tcpSocket"} {
				name := fieldpath.As[string](container, probe.field, action, "port")
				if name == "" || slices.Contains(names, name) {
					continue
				}
				p := r.warn(rule.ProbePort, at.Join(fieldpath.New(probe.field, action, "port")),
					"no port is named "+quote(name)+" for the "+probe.field,
					fmt.Sprintf("the container has %s, so %s", onlyList(names), probe.consequence))
				// A Job or a hook finishes whether or not its pod is ready.
				p.StopsPods = probe.stopsPod && r.id.Group == "apps"
				problems = append(problems, p.withEvidence(names...).suggestNearest(name, slices.Values(names)))
			}
		}
	}
	return problems
}

// leastMemory is the smallest plausible memory limit, in bytes. It is far below what any container runtime
// needs to start a process.
const leastMemory = 1_000_000

// tinyMemory reports a memory limit whose unit was left out, or is too small. It leaves limits that end
// in m to milliMemory.
func tinyMemory(r *resource) (problems []Problem) {
	for path, value := range r.inContainers("resources.limits.memory") {
		text, _ := fieldpath.Text(value)
		limit, err := quantity.ParseQuantity(text)
		if err != nil || limit.Sign() <= 0 || limit.CmpInt64(leastMemory) >= 0 || strings.HasSuffix(text, "m") {
			continue
		}
		p := r.warn(rule.TinyMemory, path, shortPath(path)+" is "+r.show(path),
			fmt.Sprintf("that is %d bytes, too little for any container to start", limit.Value()))
		if number := strings.TrimRight(text, "kKi"); limit.Value() <= 16 {
			p = p.suggest(number+"Gi", false)
		} else if len(number) <= len("65536") {
			p = p.suggest(number+"Mi", false)
		}
		problems = append(problems, p)
	}
	return problems
}

// variableUse matches $(NAME). It also matches the escape $$, so that $$(NAME) does not count as a use of NAME.
var variableUse = regexp.MustCompile(`\$\$|\$\(([\w.-]+)\)`)

func variablesIn(value any) (names []string) {
	if text := fieldpath.As[string](value); strings.Contains(text, "$(") {
		for _, use := range variableUse.FindAllStringSubmatch(text, -1) {
			if use[1] != "" {
				names = append(names, use[1])
			}
		}
	}
	return names
}

// undefinedVariable reports an environment variable that is used above its definition in env, and a subPathExpr that
// uses a variable with no value.
func undefinedVariable(r *resource) (problems []Problem) {
	for at, container := range r.containers() {
		variables := fieldpath.As[[]any](container, "env")
		definition := func(name string) int {
			return slices.IndexFunc(variables, func(v any) bool { return fieldpath.As[string](v, "name") == name })
		}
		for i, variable := range variables {
			for _, name := range variablesIn(fieldpath.As[any](variable, "value")) {
				if definition(name) > i {
					p := r.warn(rule.UndefinedVariable, at.Child("env").Item(i).Child("value"),
						name+" is used before it is defined", "the kubelet leaves $("+name+") as text")
					problems = append(problems, p.withEvidence(name).withHint("move "+name+" above this variable"))
				}
			}
		}
		if len(fieldpath.As[[]any](container, "envFrom")) > 0 {
			continue // envFrom may define any variable
		}
		for path, expression := range r.each(at, "volumeMounts[].subPathExpr") {
			for _, name := range variablesIn(expression) {
				isOfService := strings.Contains(name, "_SERVICE_") || strings.Contains(name, "_PORT")
				i := definition(name)
				if i < 0 && !isOfService || i >= 0 && !slices.ContainsFunc(variables[i:], givesValue(name)) {
					p := r.warn(rule.UndefinedVariable, path, "no value for the variable "+name,
						"subPathExpr needs one, so "+consequences[forVariable]).stoppingPods(true)
					problems = append(problems, p.withEvidence(name).withHint("set "+name+" in the container's env"))
				}
			}
		}
	}
	return problems
}

// givesValue returns a function that reports whether an entry of env gives a variable a value that is not empty.
func givesValue(name string) func(entry any) bool {
	return func(entry any) bool {
		hasValue := fieldpath.As[string](entry, "value") != "" || fieldpath.As[any](entry, "valueFrom") != nil
		return hasValue && fieldpath.As[string](entry, "name") == name
	}
}

// unlistedSubPath reports a subPath that is not among the files that a volume's items list.
func unlistedSubPath(r *resource) (problems []Problem) {
	if r.pod == nil {
		return nil
	}
	filesOf := map[string][]string{}
	for at, volume := range r.each(r.pod, "spec.volumes[]") {
		name := fieldpath.As[string](volume, "name")
		for _, file := range r.each(at, "configMap.items[].path", "secret.items[].path") {
			filesOf[name] = append(filesOf[name], path.Clean(fieldpath.As[string](file)))
		}
	}
	for container := range r.containers() {
		for at, mount := range r.each(container, "volumeMounts[]") {
			files, wanted := filesOf[fieldpath.As[string](mount, "name")], fieldpath.As[string](mount, "subPath")
			isWanted := func(file string) bool { return strings.HasPrefix(file+"/", path.Clean(wanted)+"/") }
			if files == nil || path.Clean(wanted) == "." || strings.HasPrefix(wanted, "..") ||
				slices.ContainsFunc(files, isWanted) {
				continue
			}
			p := r.warn(rule.MissingKey, at.Child("subPath"), "unknown subPath "+quote(wanted),
				"the volume's items have no such path, so an empty folder is mounted in place of the file")
			problems = append(problems, p.withEvidence(files...).suggestNearest(wanted, slices.Values(files)))
		}
	}
	return problems
}
