package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"helm-validate/internal/base/vfs"
)

// FuzzConfig checks that no configuration file inside a chart can reach outside the chart.
func FuzzConfig(f *testing.F) {
	f.Add("kube-version: 1.30\nskip: [A, [B]]\nignore:\n  - {rule: a, path: 1}\n")
	f.Add("after: touch x\nvalues: [\"a,../b\"]\n---\n- x")
	file := filepath.Join(f.TempDir(), FileName)
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		s := newSettings()
		err := s.readFile(vfs.Host{}, file, foundInChart)
		if err != nil && !strings.HasPrefix(err.Error(), file+":") {
			t.Errorf("the error has no place: %v", err)
		}
		outside := func(path string) bool {
			return path != "default" && !strings.HasPrefix(filepath.Clean(path), filepath.Dir(file))
		}
		writes := s.reportFile != "" || strings.Contains(strings.Join(s.outputs, ""), "=")
		paths := slices.Concat(s.Values.Files, s.CRDs, s.SchemaLocations)
		reads := s.Cluster || s.Checks.FetchSchemas || slices.ContainsFunc(paths, outside)
		if s.After != "" || writes || reads {
			t.Errorf("%q reaches outside its chart", text)
		}
	})
}
