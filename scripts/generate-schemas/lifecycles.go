package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm-validate/scripts/internal/module"
)

// lifecycleModules declare when each API was introduced, deprecated and removed. Kubernetes deletes the types
// of APIs that were removed long ago, so old releases are needed too. Later entries override earlier ones.
var lifecycleModules = []string{
	"k8s.io/api@v0.21.14", "k8s.io/api@v0.29.4", "k8s.io/api@v0.33.4", "k8s.io/api@v0.37.2",
	"k8s.io/apiextensions-apiserver@v0.37.2", "k8s.io/kube-aggregator@v0.37.2",
}

var (
	groupName   = regexp.MustCompile(`GroupName = "(.*)"`)
	milestone   = regexp.MustCompile(`\*(\w+)\) APILifecycle(\w+)\(\).*\n\treturn 1, (\d+)`)
	replacement = regexp.MustCompile(
		`\*(\w+)\) APILifecycleReplacement\(\).*\n.*Group: "(.*)", Version: "(.*)", Kind: "(.*)"`)
)

// readLifecycles returns the rows of lifecycles.tsv.
func readLifecycles() (string, error) {
	kinds := map[string]map[string]string{}
	for _, name := range lifecycleModules {
		folder, err := module.Download(name)
		if err != nil {
			return "", err
		}
		for _, pattern := range []string{"*/*", "pkg/apis/*/*"} {
			files, _ := fs.Glob(os.DirFS(folder), pattern+"/zz_generated.prerelease-lifecycle.go")
			for _, file := range files {
				if err := readLifecycle(path.Join(folder, file), kinds); err != nil {
					return "", err
				}
			}
		}
	}
	var text strings.Builder
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		if facts := kinds[kind]; !strings.HasSuffix(kind, "List") {
			fmt.Fprintf(&text, "%s\t%s\t%s\t%s\t%s\n", kind, facts["Introduced"],
				cmp.Or(facts["Deprecated"], "0"), cmp.Or(facts["Removed"], "0"), cmp.Or(facts["Replacement"], "-"))
		}
	}
	return text.String(), nil
}

// readLifecycle adds the facts in one generated lifecycle file to kinds, by apiVersion/kind and then by name.
func readLifecycle(file string, kinds map[string]map[string]string) error {
	source, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	register, err := os.ReadFile(path.Join(path.Dir(file), "register.go"))
	if err != nil {
		return err
	}
	group := groupName.FindSubmatch(register)
	if group == nil {
		return fmt.Errorf("the register.go next to %s declares no GroupName", file)
	}
	note := func(kind, fact, value string) {
		kind = path.Join(string(group[1]), path.Base(path.Dir(file)), kind)
		if kinds[kind] == nil {
			kinds[kind] = map[string]string{}
		}
		kinds[kind][fact] = value
	}
	for _, found := range milestone.FindAllStringSubmatch(string(source), -1) {
		note(found[1], found[2], found[3])
	}
	for _, found := range replacement.FindAllStringSubmatch(string(source), -1) {
		note(found[1], "Replacement", path.Join(found[2:]...))
	}
	return nil
}
