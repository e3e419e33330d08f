package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/lab"
)

const kubeVersion = "1.34.3"

// A judge asks a real Helm and a real kube-apiserver whether they accept a chart.
type judge struct {
	helm    string
	cluster *lab.Cluster
	// resources holds the server's resources by keys such as apps/v1/Deployment.
	resources map[string]metav1.APIResource
	// groups holds the API groups that are part of Kubernetes, with "." for the core group.
	groups map[string]bool
	// apis lists what a chart would find in .Capabilities.APIVersions.
	apis []string
}

// A verdict is what Helm and the server say about a chart.
type verdict struct {
	// refusal is the reason why one of them refuses the chart, or empty.
	refusal string
	// incomplete is set if the server could not judge a document, such as a custom resource.
	incomplete bool
}

func startJudge() (*judge, error) {
	helm, err := lab.Helm3.Install()
	if err != nil {
		return nil, err
	}
	programs, err := lab.Kubernetes(kubeVersion).Install()
	if err != nil {
		return nil, err
	}
	cluster, err := lab.StartCluster(programs, lab.DocumentsOnly)
	if err != nil {
		return nil, err
	}
	lists, err := cluster.Discover()
	if err != nil {
		cluster.Stop()
		return nil, err
	}
	j := &judge{
		helm:      filepath.Join(helm, "helm"),
		cluster:   cluster,
		resources: map[string]metav1.APIResource{},
		groups:    map[string]bool{"extensions": true}, // removed, so the server does not list it
	}
	for _, list := range lists {
		j.groups[path.Dir(list.GroupVersion)] = true
		j.apis = append(j.apis, list.GroupVersion)
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				j.resources[list.GroupVersion+"/"+resource.Kind] = resource
			}
		}
	}
	j.apis = slices.AppendSeq(j.apis, maps.Keys(j.resources))
	return j, nil
}

// template runs helm template on the chart in a folder, for the server's version and APIs.
func (j *judge) template(folder string, flags ...string) (output, error) {
	arguments := []string{"template", ".", "--kube-version", kubeVersion, "--api-versions", strings.Join(j.apis, ",")}
	return run(folder, "", j.helm, append(arguments, flags...)...)
}

// decide sends each document of a render to the server as a strict dry run. It skips the documents that are also in
// accepted, which is a render that the server has already accepted.
func (j *judge) decide(render output, accepted string) (verdict, error) {
	if render.status != 0 {
		return verdict{refusal: cmp.Or(render.stderr, "Helm failed")}, nil
	}
	known := map[string]bool{}
	for _, part := range textfile.Split(accepted) {
		known[part.Text] = true
	}
	var whole verdict
	for _, part := range textfile.Split(render.stdout) {
		if known[part.Text] {
			continue
		}
		v, err := j.dryRun(part.Text)
		if err != nil || v.refusal != "" {
			return v, err
		}
		whole.incomplete = whole.incomplete || v.incomplete
	}
	return whole, nil
}

func (j *judge) dryRun(document string) (verdict, error) {
	// The server converts YAML with the same function, which refuses duplicate keys.
	body, err := yaml.YAMLToJSONStrict([]byte(document))
	if err != nil {
		return verdict{refusal: fmt.Sprint("invalid YAML: ", err)}, nil
	}
	var object any
	if err := json.Unmarshal(body, &object); err != nil {
		return verdict{}, err
	}
	apiVersion, kind := fieldpath.As[string](object, "apiVersion"), fieldpath.As[string](object, "kind")
	resource, served := j.resources[apiVersion+"/"+kind]
	switch {
	case object == nil:
		return verdict{}, nil
	case kind == "List" || kind != "" && !j.groups[path.Dir(apiVersion)]:
		return verdict{incomplete: true}, nil
	case !served:
		return verdict{refusal: fmt.Sprintf("the server has no kind %q in %q", kind, apiVersion)}, nil
	}

	address := lab.APIPath(apiVersion)
	if resource.Namespaced {
		namespace := cmp.Or(fieldpath.As[string](object, "metadata", "namespace"), "default")
		address += "/namespaces/" + url.PathEscape(namespace)
	}
	address += "/" + resource.Name + "?dryRun=All&fieldValidation=Strict"
	status, reply, err := j.cluster.Call(http.MethodPost, address, body)
	switch {
	case err != nil:
		return verdict{}, err
	case status == http.StatusCreated || status == http.StatusConflict: // a conflict is found after validation
		return verdict{}, nil
	case status == http.StatusTooManyRequests || status > http.StatusInternalServerError:
		return verdict{}, fmt.Errorf("the server is not available: %s", reply)
	}
	var failure metav1.Status
	err = json.Unmarshal(reply, &failure)
	return verdict{refusal: cmp.Or(failure.Message, http.StatusText(status))}, err
}
