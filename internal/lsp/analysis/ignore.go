package analysis

import (
	"path/filepath"
	"slices"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/source/deploy"
	"helm-validate/renderer"
)

// Ignore returns the edit that puts an ignore comment at a diagnostic, in the text of its
// file. It renders nothing, so it needs no worker.
func Ignore(d Diagnostic, text string) (_ protocol.TextEdit, possible bool) {
	insert := ignore.InYAML
	if IsTemplate(d.File) {
		insert = ignore.InTemplate
	} else if !slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(d.File)) {
		return protocol.TextEdit{}, false
	}
	if d.Substitute || deploy.Ciphertext.MatchString(text) { // SOPS signs the comments too
		return protocol.TextEdit{}, false
	}
	file := newTextFile(d.File, text, true)
	edit, possible := insert(renderer.Place{File: file.File, Start: file.offset(d.Range.Start)}.Line(), d.Rule)
	return protocol.TextEdit{Range: file.place(edit.Start, edit.End).Range, NewText: edit.NewText}, possible
}
