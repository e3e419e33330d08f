package cli

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"
)

// editorTimeout is the default for a render, since nobody waits a minute for a diagnostic.
const editorTimeout = 10 * time.Second

// forEditor takes out of the settings all that would download, run a program or ask a cluster,
// since merely opening a stranger's folder must do none of that. It returns what to tell the user.
func (o *options) forEditor(files fs.FS) (notes []string) {
	if !o.flags.Changed("timeout") {
		o.timeout = editorTimeout
	}
	o.values.FS, o.values.Offline = files, true
	for _, setting := range []struct {
		name string
		on   *bool
	}{{"cluster", &o.cluster}, {"dependency-update", &o.dependencyUpdate}, {"fetch-schemas", &o.checks.FetchSchemas}, {"fetch-charts", &o.fetchCharts}} {
		if *setting.on {
			*setting.on, notes = false, append(notes, setting.name+" is not used in an editor, which stays offline")
		}
	}
	// The notes name no address, as one may hold a password.
	leaveOut := func(setting string, isLocal func(string) bool) func(string) bool {
		return func(name string) bool {
			if name == "" || isLocal(name) {
				return false
			}
			notes = append(notes, fmt.Sprintf("an entry of %s is not on disk, and is not used in an editor, which stays offline", setting))
			return true
		}
	}
	onDisk := func(name string) bool {
		_, err := fs.Stat(files, name)
		return err == nil && name != "-"
	}
	o.crds = slices.DeleteFunc(o.crds, leaveOut("crds", onDisk))
	if leaveOut("upgrade-from", onDisk)(o.upgradeFrom) {
		o.upgradeFrom = ""
	}
	o.schemaLocations = slices.DeleteFunc(o.schemaLocations, leaveOut("schema-location", func(name string) bool {
		return !strings.Contains(strings.TrimPrefix(name, "file://"), "://")
	}))
	return notes
}
