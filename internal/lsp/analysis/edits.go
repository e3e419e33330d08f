package analysis

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	protocol "github.com/tliron/glsp/protocol_3_16"

	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/finding"
	"helm-validate/internal/fix"
	"helm-validate/internal/lsp/position"
	"helm-validate/internal/source/deploy"
	"helm-validate/renderer"
)

// fixAll computes the edits of --fix for one document. It edits no other document, since editors run it on save.
func (q *inquiry) fixAll(ctx context.Context) error {
	draft := &fix.Draft{Base: q.files}
	result, err := draft.Fix(func() ([]finding.Report, error) {
		plan, err := q.plan(draft)
		if err != nil {
			return nil, err
		}
		reports, err := plan.session.Run(ctx, plan.Jobs)
		for _, report := range reports {
			for i, f := range report.Findings {
				report.Findings[i].Fix.Automatic = f.Fix.Automatic && q.sources.refersTo(f.Fix.File, q.File)
			}
		}
		return reports, err
	})
	if err != nil {
		return err
	}
	for _, reason := range result.Skipped {
		q.answer.Notes = append(q.answer.Notes, finding.Note{Text: reason, Urgent: true})
	}
	fixed, err := fs.ReadFile(draft, q.File)
	if err != nil {
		return err
	}
	text := q.files.texts[q.File]
	index := position.NewIndex(text)
	for _, edit := range udiff.Lines(text, string(fixed)) {
		converted := protocol.TextEdit{Range: index.Range(edit.Start, edit.End), NewText: edit.New}
		q.answer.Edits = append(q.answer.Edits, converted)
	}
	return nil
}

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
