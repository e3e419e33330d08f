package diagnose

import (
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// Placed gives the places to a finding whose cause is known already. The origin is in a
// template, and any of the three may be the zero value.
func Placed(f finding.Finding, origin renderer.Origin, setting renderer.Setting, edit renderer.Edit) finding.Finding {
	place(&f, origin)
	if setting.Key != nil {
		f.Value = finding.ValueOf(setting)
	}
	if line := setting.Line(); line.File != nil {
		if origin.File == nil {
			f.Location = finding.LocationOf(line)
		}
		if ignore.ByComment(line, f.Rule) {
			f.Visibility = finding.Ignored
		}
	}
	if edit.File != nil {
		setFix(&f, edit)
	}
	return f
}
