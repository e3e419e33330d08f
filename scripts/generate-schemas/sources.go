package main

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"helm-validate/internal/lab"
	"helm-validate/scripts/internal/module"
)

// An api is what one version of Kubernetes serves by default.
type api struct {
	resources   []metav1.APIResourceList
	definitions map[string]*openAPISchema
}

type openAPIDocument struct {
	Components struct {
		Schemas map[string]*openAPISchema
	}
}

// describe returns what Kubernetes 1.minor serves, from a real server if one is available.
func describe(minor int) (api, error) {
	if version, hasServer := lab.ServerVersions[minor]; hasServer {
		return askServer(version)
	}
	return readModule(moduleVersions[minor])
}

// askServer starts a kube-apiserver, and reads its discovery and OpenAPI documents.
func askServer(version string) (api, error) {
	programs, err := lab.Kubernetes(version).Install()
	if err != nil {
		return api{}, err
	}
	cluster, err := lab.StartCluster(programs, lab.DocumentsOnly)
	if err != nil {
		return api{}, err
	}
	defer cluster.Stop()
	resources, err := cluster.Discover()
	if err != nil {
		return api{}, err
	}
	return collect(resources, func(path string) (openAPIDocument, error) {
		return lab.Get[openAPIDocument](cluster, "/openapi/v3"+path)
	})
}

// stableDiscovery matches the discovery files of stable API versions, such as v1. The module also
// describes alpha and beta APIs, but none of those has been enabled by default since 1.33.
var stableDiscovery = regexp.MustCompile(`__v\d+\.json$`)

// readModule reads the discovery and OpenAPI documents from the k8s.io/kubernetes module.
func readModule(version string) (api, error) {
	folder, err := module.Download("k8s.io/kubernetes@" + version)
	if err != nil {
		return api{}, err
	}
	files, _ := filepath.Glob(filepath.Join(folder, "api", "discovery", "*.json"))
	var resources []metav1.APIResourceList
	for _, file := range files {
		if stableDiscovery.MatchString(file) {
			list, err := readJSON[metav1.APIResourceList](file)
			if err != nil {
				return api{}, err
			}
			resources = append(resources, list)
		}
	}
	return collect(resources, func(path string) (openAPIDocument, error) {
		name := strings.ReplaceAll(path[1:], "/", "__") + "_openapi.json"
		return readJSON[openAPIDocument](filepath.Join(folder, "api", "openapi-spec", "v3", name))
	})
}

// collect merges the OpenAPI definitions of all the given API versions.
func collect(resources []metav1.APIResourceList, open func(path string) (openAPIDocument, error)) (api, error) {
	definitions := map[string]*openAPISchema{}
	for _, list := range resources {
		document, err := open(lab.APIPath(list.GroupVersion))
		if err != nil {
			return api{}, err
		}
		maps.Copy(definitions, document.Components.Schemas)
	}
	return api{resources, definitions}, nil
}

func readJSON[T any](file string) (T, error) {
	var value T
	content, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(content, &value)
	}
	return value, err
}
