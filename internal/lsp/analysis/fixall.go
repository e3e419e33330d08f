package analysis

import (
	"context"
	"io/fs"

	"github.com/aymanbagabas/go-udiff"
	protocol "github.com/tliron/glsp/protocol_3_16"

	"helm-validate/internal/finding"
	"helm-validate/internal/fix"
	"helm-validate/internal/lsp/position"
)

// fixAll computes the edits of --fix for one document. It edits no other document, since editors run it on save.
func (s *inquiry) fixAll(ctx context.Context) error {
	draft := &fix.Draft{Base: s.files}
	result, err := draft.Fix(func() ([]finding.Report, error) {
		plan, err := s.plan(draft)
		if err != nil {
			return nil, err
		}
		reports, err := plan.session.Run(ctx, plan.Jobs)
		for _, report := range reports {
			for i, f := range report.Findings {
				report.Findings[i].Fix.Evident = f.Fix.Evident && s.sources.is(f.Fix.File, s.File)
			}
		}
		return reports, err
	})
	if err != nil {
		return err
	}
	for _, reason := range result.Left {
		s.answer.Notes = append(s.answer.Notes, finding.Note{Text: reason, Urgent: true})
	}
	fixed, err := fs.ReadFile(draft, s.File)
	if err != nil {
		return err
	}
	text := s.files.texts[s.File]
	index := position.NewIndex(text)
	for _, edit := range udiff.Lines(text, string(fixed)) {
		converted := protocol.TextEdit{Range: index.Range(edit.Start, edit.End), NewText: edit.New}
		s.answer.Edits = append(s.answer.Edits, converted)
	}
	return nil
}
