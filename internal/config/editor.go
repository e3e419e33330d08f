package config

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"helm-validate/internal/finding"
)

// editorTimeout is the default time limit for a render in an editor. It is shorter than the command's, because the
// user is waiting for the diagnostics.
const editorTimeout = 10 * time.Second

// restrictToEditor turns off every setting that would download something or contact a cluster, because opening an
// untrusted folder in an editor must do neither. It adds a note for each setting that it turns off.
func (s *Settings) restrictToEditor(files fs.FS) {
	if s.origins["timeout"] == Unset {
		s.Timeout = editorTimeout
	}
	s.Values.FS = files
	s.Values.Offline = true
	note := func(subject string) {
		text := subject + " is not used in an editor, where helm-validate stays offline"
		s.Notes = append(s.Notes, finding.Note{Text: text, Urgent: true})
	}
	online := []string{"cluster", "dependency-update", "fetch-schemas", "fetch-charts", "fetch-sources", "check-images"}
	for _, name := range online {
		if value := s.flags.Lookup(name).Value; value.String() == "true" {
			_ = value.Set("false") // a boolean flag accepts this
			note(name)
		}
	}
	keepLocal := func(setting string, names []string, isLocal func(string) bool) []string {
		local := slices.DeleteFunc(names, func(name string) bool { return name != "" && !isLocal(name) })
		if len(local) < len(names) {
			note("an entry of " + setting + " that is not on disk") // leave out the URL, which may hold a password
		}
		return local
	}
	exists := func(name string) bool {
		_, err := fs.Stat(files, name)
		return err == nil && name != "-"
	}
	s.CRDs = keepLocal("crds", s.CRDs, exists)
	s.UpgradeFrom = strings.Join(keepLocal("upgrade-from", []string{s.UpgradeFrom}, exists), "")
	s.SchemaLocations = keepLocal("schema-location", s.SchemaLocations, func(name string) bool {
		return !strings.Contains(strings.TrimPrefix(name, "file://"), "://")
	})
	if s.Baseline != "" && !exists(s.Baseline) {
		s.Baseline = "" // the editor never creates a missing baseline
	}
	for _, pattern := range s.EachValues {
		exists(filepath.Dir(pattern)) // the editor watches what is read, so it will notice a new file there
	}
}
