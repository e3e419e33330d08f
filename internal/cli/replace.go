package cli

import (
	"fmt"
	"os"
	"strings"

	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/report"
	"helm-validate/renderer"
)

// checkReplaceable refuses to write over a file, unless it is empty or of the kind that a flag writes.
func checkReplaceable(flag, name, kind string, isOfKind func(*renderer.File) bool) error {
	if err := vfs.CheckLinks(name); err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	if !isRegularFile(name) {
		return nil
	}
	content, err := vfs.ReadFile(vfs.Host{}, name, vfs.MaxManifests)
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	if file := textfile.New(name, string(content)); strings.TrimSpace(file.Text) != "" && !isOfKind(file) {
		return fmt.Errorf("%s: %s is not %s, so it was not replaced; name another file, or delete it", flag, name, kind)
	}
	return nil
}

func isRegularFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// writeReport never replaces an input of the run. If a configuration file that was found names
// the destination, it replaces nothing but an earlier report.
func (o *options) writeReport(d destination, content []byte) error {
	info, err := os.Stat(d.file)
	if err == nil && !isStandardStream(d.file) && (o.isFromFoundFile(d.setting) || vfs.WasRead(info)) {
		isReport := func(file *renderer.File) bool { return report.Recognize(file.Text) }
		if err := checkReplaceable("--"+d.setting, d.file, "an earlier report", isReport); err != nil {
			return err
		}
	}
	return vfs.WriteFile(d.file, content)
}

func isStandardStream(name string) bool {
	return name == "/dev/stdout" || name == "/dev/stderr" || name == os.DevNull
}
