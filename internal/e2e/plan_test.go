package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/finding"
	"helm-validate/internal/lab"
)

// TestPlanAgainstUpgrade makes a plan with the cluster, and then runs the real upgrade. The plan must list exactly the
// objects and fields that change in the cluster, and exactly the workloads for which the real controllers roll out a
// new revision of pods.
func TestPlanAgainstUpgrade(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/plan/upgrades.txtar")
	must(t, err)
	cluster := lab.RequireControllers(t, lab.ServerVersions[34])
	for _, helm := range helms {
		t.Run(helm.Name, func(t *testing.T) {
			t.Parallel()
			d := newSandbox(t, helm, cluster.Kubeconfig)
			d.write(archive.Files...)
			d.must("helm", "install", "shop", "chart")
			for _, values := range []string{"second.yaml", "third.yaml"} {
				if values == "third.yaml" {
					d.must("kubectl", "patch", "configmap", "settings", "-p", `{"data": {"colour": "by-hand"}}`)
				}
				d.comparePlan(values)
			}
		})
	}
}

// comparePlan plans an upgrade to a values file, runs it, and compares the two.
func (d sandbox) comparePlan(values string) {
	flags := []string{"chart", "-f", values}
	if d.helm.Name == lab.Helm4.Name {
		flags = append(flags, "--force-conflicts")
	}
	before := d.settledObjects()
	var report finding.Report
	own := []string{"--name", "shop", "--cluster", "--plan", "-o", "json", "--helm-version", d.helm.Name[len("helm"):]}
	must(d, json.Unmarshal([]byte(d.must("helm-validate", slices.Concat(flags, own)...)), &report))
	d.must("helm", slices.Concat([]string{"upgrade", "shop"}, flags)...)
	happened := eventsBetween(before, d.settledObjects())

	var planned []string
	for _, c := range report.Changes {
		name := c.Resource.Kind + " " + c.Resource.Name
		planned = append(planned, fmt.Sprint(name, ": ", c.Action))
		if c.Restarts {
			planned = append(planned, name+": restart")
		}
		for _, f := range c.Fields {
			planned = append(planned, name+": "+f.Path)
		}
	}
	slices.Sort(planned)
	if !slices.Equal(planned, happened) || !slices.Contains(happened, "Deployment web: restart") {
		d.Errorf("%s: the plan has\n%s\n\nbut the upgrade did\n%s", values, strings.Join(planned, "\n"),
			strings.Join(happened, "\n"))
	}
}

// A snapshot is the state of a release in the cluster.
type snapshot struct {
	// objects holds the objects by kind and name, without the fields that the server and the controllers maintain.
	objects map[string]any
	// revisions holds, by workload, the names of the revisions from which its controller has made pods.
	revisions map[string][]string
}

// settledObjects waits until the controllers have seen the latest version of each workload, and returns a snapshot.
func (d sandbox) settledObjects() snapshot {
	const kinds = "deployments,statefulsets,daemonsets,services,configmaps,secrets,replicasets,controllerrevisions"
	var list unstructured.UnstructuredList
	if !eventually(func() bool {
		// kubectl lists the kinds in this order, so the revisions are at least as new as their workloads.
		must(d, list.UnmarshalJSON([]byte(d.must("kubectl", "get", kinds, "-o", "json"))))
		return !slices.ContainsFunc(list.Items, isUnobserved)
	}) {
		d.Fatal("the controllers do not run")
	}
	return snapshotOf(list.Items)
}

// isUnobserved reports whether an object is a workload whose controller has not yet acted on its latest version.
func isUnobserved(o unstructured.Unstructured) bool {
	isWorkload := slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, o.GetKind())
	return isWorkload && fieldpath.As[int64](o.Object, "status", "observedGeneration") < o.GetGeneration()
}

func snapshotOf(items []unstructured.Unstructured) snapshot {
	s := snapshot{map[string]any{}, map[string][]string{}}
	for _, o := range items {
		if owners := o.GetOwnerReferences(); len(owners) > 0 {
			owner := owners[0].Kind + " " + owners[0].Name
			s.revisions[owner] = append(s.revisions[owner], o.GetName())
		} else if o.GetLabels()["owner"] != "helm" {
			delete(o.Object, "status")
			o.SetResourceVersion("")
			o.SetGeneration(0)
			annotations := o.GetAnnotations()
			maps.DeleteFunc(annotations, func(key, _ string) bool {
				return key == "deployment.kubernetes.io/revision" || key == "deprecated.daemonset.template.generation"
			})
			o.SetAnnotations(annotations)
			s.objects[o.GetKind()+" "+o.GetName()] = o.Object
		}
	}
	return s
}

// eventsBetween returns a sorted line for each object and each field that differs, and for each new revision.
func eventsBetween(before, after snapshot) (events []string) {
	isList := func(a, _ any) bool { return fieldpath.IsScalar(fieldpath.Path{}.Item(0).At(a)) }
	updated := map[string]bool{}
	for _, c := range fieldpath.Diff(before.objects, after.objects, isList) {
		switch name := c.Path[0].Key; {
		case len(c.Path) > 1:
			events = append(events, name+": "+c.Path[1:].String())
			updated[name] = true
		case c.Before == nil:
			events = append(events, name+": create")
		default:
			events = append(events, name+": delete")
		}
	}
	for name := range updated {
		events = append(events, name+": update")
		if len(after.revisions[name]) > len(before.revisions[name]) {
			events = append(events, name+": restart")
		}
	}
	slices.Sort(events)
	return events
}
