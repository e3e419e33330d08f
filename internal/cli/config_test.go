package cli

import (
	"helm-validate/internal/base/vfs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// FuzzConfig reads any text as a stranger's configuration file.
func FuzzConfig(f *testing.F) {
	f.Add("kube-version: 1.30\nskip: [A, [B]]\nignore:\n  - {rule: a, path: 1}\n")
	f.Add("after: touch x\nvalues: [\"a,../b\"]\n---\n- x")
	file := filepath.Join(f.TempDir(), configName)
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		o := newOptions()
		err := o.readConfig(vfs.Host{}, file, foundInChart)
		if err != nil && !strings.HasPrefix(err.Error(), file+":") {
			t.Errorf("the error has no place: %v", err)
		}
		outside := func(path string) bool {
			return path != "default" && !strings.HasPrefix(filepath.Clean(path), filepath.Dir(file))
		}
		writes := o.reportFile != "" || strings.Contains(strings.Join(o.outputs, ""), "=")
		reads := o.cluster || o.checks.FetchSchemas || slices.ContainsFunc(slices.Concat(o.values.Files, o.crds, o.schemaLocations), outside)
		if o.after != "" || writes || reads {
			t.Errorf("%q reaches outside its chart", text)
		}
	})
}
