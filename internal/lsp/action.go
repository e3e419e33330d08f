package lsp

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"helm-validate/internal/lsp/analysis"
)

const fixAllKind = "source.fixAll." + name

// codeActionParams omits the diagnostics that the editor sends, which may belong to an older text.
type codeActionParams struct {
	TextDocument protocol.TextDocumentIdentifier
	Range        protocol.Range
	Context      struct{ Only []protocol.CodeActionKind }
}

func (p codeActionParams) wants(kind protocol.CodeActionKind) bool {
	return len(p.Context.Only) == 0 || slices.ContainsFunc(p.Context.Only, func(only protocol.CodeActionKind) bool {
		return only == "" || kind == only || strings.HasPrefix(kind, only+".")
	})
}

// An action is a code action. For "fix all", Data identifies the version of the document that it was offered for.
type action struct {
	protocol.CodeAction
	Data *protocol.VersionedTextDocumentIdentifier `json:"data,omitempty"`
}

// maxIgnores limits the ignore actions for one selection, because each one parses the file.
const maxIgnores = 10

// codeActions returns the actions for the diagnostics on the selected lines. It compares whole lines, since the
// cursor is seldom exactly on the marked text.
func (s *server) codeActions(ctx context.Context, params codeActionParams) ([]action, error) {
	d := s.awaitCheck(ctx, params.TextDocument.URI)
	if d == nil {
		return []action{}, nil
	}
	fresh, _ := s.diagnostics()
	selected := slices.DeleteFunc(slices.Clone(fresh[d.path]), func(other analysis.Diagnostic) bool {
		return other.Range.End.Line < params.Range.Start.Line || params.Range.End.Line < other.Range.Start.Line
	})
	var actions, ignores []action
	if params.wants(protocol.CodeActionKindQuickFix) {
		actions, ignores = s.quickFixes(d, selected)
	}
	if params.wants(fixAllKind) && (len(selected) > 0 || len(params.Context.Only) > 0) && hasFixes(fresh, d.path) {
		all := action{
			protocol.CodeAction{Title: "Fix all in this file", Kind: new(fixAllKind)},
			&protocol.VersionedTextDocumentIdentifier{TextDocumentIdentifier: params.TextDocument, Version: d.version},
		}
		// Computing the edit takes several checks, so it is put off until the user picks the action, if the editor
		// supports codeAction/resolve.
		if !s.client.resolvesEdits || len(params.Context.Only) > 0 {
			var err error
			if all.Edit, err = s.fixAll(ctx, d); err != nil {
				return nil, err
			}
		}
		actions = append(actions, all)
	}
	return append(append([]action{}, actions...), ignores...), nil // never null in JSON
}

// quickFixes returns the actions that fix a document's diagnostics, and those that add a comment to ignore them.
func (s *server) quickFixes(d *document, diagnostics []analysis.Diagnostic) (fixes, ignores []action) {
	for _, diagnostic := range diagnostics {
		if fix := diagnostic.Fix; fix != nil {
			edit := protocol.TextEdit{Range: fix.Range, NewText: fix.NewText}
			offer := s.quickFix(fix.Title, diagnostic, fix.File, edit)
			offer.IsPreferred = &fix.Automatic
			if fix.File != d.path {
				offer.Title += " (in " + filepath.Base(fix.File) + ")"
			}
			fixes = append(fixes, offer)
		}
		if len(ignores) < maxIgnores {
			if edit, possible := analysis.Ignore(diagnostic, d.text); possible {
				ignores = append(ignores, s.quickFix("Ignore "+diagnostic.Rule+" here", diagnostic, d.path, edit))
			}
		}
	}
	return fixes, ignores
}

func hasFixes(diagnostics map[string][]analysis.Diagnostic, path string) bool {
	all := slices.Concat(slices.Collect(maps.Values(diagnostics))...)
	return slices.ContainsFunc(all, func(d analysis.Diagnostic) bool {
		return d.Fix != nil && d.Fix.Automatic && d.Fix.File == path
	})
}

func (s *server) quickFix(title string, d analysis.Diagnostic, path string, edit protocol.TextEdit) action {
	return action{CodeAction: protocol.CodeAction{
		Title: title, Kind: new(protocol.CodeActionKindQuickFix), Diagnostics: []protocol.Diagnostic{s.toProtocol(d)},
		Edit: s.workspaceEdit(path, edit),
	}}
}

type resolveParams struct {
	Title string
	Kind  *protocol.CodeActionKind
	Edit  *protocol.WorkspaceEdit
	Data  *protocol.VersionedTextDocumentIdentifier
}

// resolve adds the edit to "fix all". Every other action already has its edit.
func (s *server) resolve(ctx context.Context, params resolveParams) (_ action, err error) {
	resolved := action{protocol.CodeAction{Title: params.Title, Kind: params.Kind, Edit: params.Edit}, params.Data}
	if params.Data == nil || params.Edit != nil {
		return resolved, nil
	}
	d := s.awaitCheck(ctx, params.Data.URI)
	if d == nil || d.version != params.Data.Version {
		return resolved, errModified
	}
	resolved.Edit, err = s.fixAll(ctx, d)
	return resolved, err
}

func (s *server) fixAll(ctx context.Context, d *document) (*protocol.WorkspaceEdit, error) {
	answer, err := s.ask(ctx, d, analysis.FixAll, protocol.Position{})
	if err = cmp.Or(err, answer.Err()); err != nil {
		return nil, err
	}
	s.sendNotes(answer.Notes)
	return s.workspaceEdit(d.path, answer.Edits...), nil
}

// workspaceEdit includes the document's version if the editor supports that, so that the editor rejects the edit
// once the text has changed.
func (s *server) workspaceEdit(path string, edits ...protocol.TextEdit) *protocol.WorkspaceEdit {
	if !s.client.versionedEdits {
		edits = append([]protocol.TextEdit{}, edits...) // never null in JSON
		return &protocol.WorkspaceEdit{Changes: map[protocol.DocumentUri][]protocol.TextEdit{s.uriOf(path): edits}}
	}
	change := protocol.TextDocumentEdit{Edits: []any{}}
	change.TextDocument.URI = s.uriOf(path)
	if s.documents[path] != nil {
		change.TextDocument.Version = new(s.documents[path].version)
	}
	for _, edit := range edits {
		change.Edits = append(change.Edits, edit)
	}
	return &protocol.WorkspaceEdit{DocumentChanges: []any{change}}
}
