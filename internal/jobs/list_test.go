package jobs

import (
	"os"
	"reflect"
	"slices"
	"testing"
	"testing/fstest"

	"helm-validate/internal/base/vfs"
	"helm-validate/internal/config"
)

// listIn returns the jobs for a command line in a folder with the given files.
func listIn(t *testing.T, files fstest.MapFS, arguments ...string) List {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", files); err != nil {
		t.Fatal(err)
	}
	session := NewSession(config.Loader{Arguments: arguments, Files: vfs.Host{}})
	settings, err := session.Loader.Load(".")
	if err != nil {
		t.Fatal(err)
	}
	tasks, _, err := session.Find(settings, settings.Inputs)
	if err != nil {
		t.Fatal(err)
	}
	list, err := session.List(tasks...)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestListHasOneJobForEachValuesFileAndVersion(t *testing.T) {
	list := listIn(t, fstest.MapFS{
		"shop/Chart.yaml": {Data: []byte("{apiVersion: v2, name: shop, version: 1.0.0}")},
		"shop/ci/a.yaml":  {Data: []byte("size: 1")},
		"shop/ci/b.yaml":  {Data: []byte("size: 2")},
	}, "shop", "--each-values=ci/*.yaml", "--each-values=none/*", "--kube-versions=1.33,1.34")

	var names []string
	for _, job := range list.Jobs {
		names = append(names, job.Name())
	}
	want := []string{
		"-f shop/ci/a.yaml --kube-version 1.33", "-f shop/ci/b.yaml --kube-version 1.33",
		"-f shop/ci/a.yaml --kube-version 1.34", "-f shop/ci/b.yaml --kube-version 1.34",
	}
	if !slices.Equal(names, want) {
		t.Errorf("got jobs %q, want %q", names, want)
	}
	if len(list.Findings) != 1 || list.Findings[0].Cause.Text != "none/*" {
		t.Errorf("want one warning about the pattern none/*, got %+v", list.Findings)
	}
}

func TestVersionsOfARepositoryTakeTurns(t *testing.T) {
	list := listIn(t, fstest.MapFS{
		"a/kustomization.yaml": {Data: []byte("configMapGenerator: [{name: a}]")},
		"b/kustomization.yaml": {Data: []byte("configMapGenerator: [{name: b}]")},
	}, ".", "--kube-versions=1.33,1.34")

	if got, want := batches(list.Jobs), [][]int{{0, 2}, {1, 3}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got batches %v, want %v", got, want)
	}
}
