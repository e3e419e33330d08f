package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
	"helm-validate/internal/lab"
)

// gatedObjects each depend on one feature gate of Kubernetes 1.34. If the gate is off, the server drops the field or,
// if no field is given, refuses the object.
var gatedObjects = []struct{ gate, kind, name, spec, field string }{
	{"HostnameOverride", "Pod", "a", "{hostnameOverride: shop, containers: [{name: a, image: a}]}", "hostnameOverride"},
	{"UserNamespacesSupport", "Pod", "b", "{hostUsers: false, containers: [{name: a, image: a}]}", "hostUsers"},
	{
		"ContainerStopSignals", "Pod", "c",
		"{os: {name: linux}, containers: [{name: a, image: a, lifecycle: {stopSignal: SIGUSR1}}]}", "stopSignal",
	},
	{"RelaxedServiceNameValidation", "Service", "1st", "{ports: [{port: 80}]}", ""},
}

// TestFeatureGatesAgainstServer starts a server with some gates changed from their defaults. With the same
// gates, from the flag or from a saved cluster file, the tool must predict what the server drops and refuses.
func TestFeatureGatesAgainstServer(t *testing.T) {
	for _, gates := range []string{
		"HostnameOverride=true,UserNamespacesSupport=false",
		"ContainerStopSignals=true,RelaxedServiceNameValidation=true",
	} {
		t.Run(gates, func(t *testing.T) {
			cluster := lab.RequireCluster(t, lab.ServerVersions[34], "--feature-gates="+gates,
				"--disable-admission-plugins=ServiceAccount")
			d := newSandbox(t, lab.Helm3, cluster.Kubeconfig)
			d.must("helm-validate", "--save-cluster", "saved.yaml")
			for _, o := range gatedObjects {
				const template = "{apiVersion: v1, kind: %s, metadata: {name: %s}, spec: %s}"
				object, err := yaml.YAMLToJSON(fmt.Appendf(nil, template, o.kind, o.name, o.spec))
				must(t, err)
				file := o.gate + ".json"
				d.write(txtar.File{Name: file, Data: object})
				path := "/api/v1/namespaces/" + d.namespace + "/" + strings.ToLower(o.kind) + "s?dryRun=All"
				status, stored, err := cluster.Call(http.MethodPost, path, object)
				must(t, err)
				refused := status != http.StatusCreated
				dropped := !refused && o.field != "" && !strings.Contains(string(stored), strconv.Quote(o.field))

				for _, flags := range []string{
					"--cluster-file saved.yaml",
					"--kube-version 1.34 --feature-gates " + gates,
				} {
					stdout, _, _ := d.call("helm-validate", strings.Fields(file+" --output json "+flags)...)
					var report finding.Report
					must(t, json.Unmarshal([]byte(stdout), &report))
					namesGate := slices.ContainsFunc(report.Findings, func(f finding.Finding) bool {
						return f.Rule == rule.DisabledFeature && strings.Contains(f.Message, " "+o.gate+" ")
					})
					if namesGate != dropped || (report.Summary.Errors > 0) != refused {
						t.Errorf("%s with %s: want dropped %t and refused %t:\n%s",
							o.gate, flags, dropped, refused, stdout)
					}
				}
			}
		})
	}
}
