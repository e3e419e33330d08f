package lsp

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"helm-validate/internal/lsp/analysis"
)

const fixAllKind = "source.fixAll." + name

// codeActionParams leaves out the editor's diagnostics, which may be of an older text.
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

// An action is a code action whose data, if any, is the text that "fix all" was offered for.
type action struct {
	protocol.CodeAction
	Data *protocol.VersionedTextDocumentIdentifier `json:"data,omitempty"`
}

// mostIgnores bounds the comments that are tried for a selection, as each means parsing the file.
const mostIgnores = 10

// codeActions goes by whole lines, since the cursor is seldom on the marked text.
func (s *server) codeActions(ctx context.Context, params codeActionParams) ([]action, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	d := s.checked(ctx, params.TextDocument.URI)
	if d == nil {
		return []action{}, nil
	}
	fresh, _ := s.diagnostics()
	actions, ignores := []action{}, []action{}
	var onFinding bool
	for _, diagnostic := range fresh[d.path] {
		if diagnostic.Range.End.Line < params.Range.Start.Line || params.Range.End.Line < diagnostic.Range.Start.Line {
			continue
		} else if onFinding = true; !params.wants(protocol.CodeActionKindQuickFix) {
			continue
		}
		if fix := diagnostic.Fix; fix != nil {
			offer := s.quickFix(fix.Title, diagnostic, fix.File, protocol.TextEdit{Range: fix.Range, NewText: fix.NewText})
			if offer.IsPreferred = &fix.Evident; fix.File != d.path {
				offer.Title += " (in " + filepath.Base(fix.File) + ")"
			}
			actions = append(actions, offer)
		}
		if len(ignores) < mostIgnores {
			if edit, possible := analysis.Ignore(diagnostic, d.text); possible {
				ignores = append(ignores, s.quickFix("Ignore "+diagnostic.Rule+" here", diagnostic, d.path, edit))
			}
		}
	}
	if params.wants(fixAllKind) && (onFinding || len(params.Context.Only) > 0) && hasFixes(fresh, d.path) {
		all := action{
			protocol.CodeAction{Title: "Fix all in this file", Kind: new(fixAllKind)},
			&protocol.VersionedTextDocumentIdentifier{TextDocumentIdentifier: params.TextDocument, Version: d.version},
		}
		// It takes several checks, so in a mere list it waits until it is chosen.
		if !s.client.resolvesEdits || len(params.Context.Only) > 0 {
			var err error
			if all.Edit, err = s.fixAll(ctx, d); err != nil {
				return nil, err
			}
		}
		actions = append(actions, all)
	}
	return append(actions, ignores...), nil
}

func hasFixes(diagnostics map[string][]analysis.Diagnostic, path string) bool {
	for _, some := range diagnostics {
		if slices.ContainsFunc(some, func(d analysis.Diagnostic) bool { return d.Fix != nil && d.Fix.Evident && d.Fix.File == path }) {
			return true
		}
	}
	return false
}

func (s *server) quickFix(title string, d analysis.Diagnostic, path string, edit protocol.TextEdit) action {
	return action{CodeAction: protocol.CodeAction{
		Title: title, Kind: new(protocol.CodeActionKindQuickFix), Diagnostics: []protocol.Diagnostic{s.inProtocol(d)},
		Edit: s.workspaceEdit(path, edit),
	}}
}

type resolveParams struct {
	Title string
	Kind  *protocol.CodeActionKind
	Edit  *protocol.WorkspaceEdit
	Data  *protocol.VersionedTextDocumentIdentifier
}

// resolve adds the edit to "fix all". Any other action has its own already.
func (s *server) resolve(ctx context.Context, params resolveParams) (_ action, err error) {
	resolved := action{protocol.CodeAction{Title: params.Title, Kind: params.Kind, Edit: params.Edit}, params.Data}
	if params.Data == nil || params.Edit != nil {
		return resolved, nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	d := s.checked(ctx, params.Data.URI)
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
	s.tell(answer.Notes)
	return s.workspaceEdit(d.path, answer.Edits...), nil
}

// workspaceEdit names the version where it can, so that the editor refuses it for another text.
func (s *server) workspaceEdit(path string, edits ...protocol.TextEdit) *protocol.WorkspaceEdit {
	if !s.client.versionedEdits {
		return &protocol.WorkspaceEdit{Changes: map[protocol.DocumentUri][]protocol.TextEdit{s.uriOf(path): append([]protocol.TextEdit{}, edits...)}}
	}
	change := protocol.TextDocumentEdit{Edits: []any{}}
	if change.TextDocument.URI = s.uriOf(path); s.documents[path] != nil {
		change.TextDocument.Version = new(s.documents[path].version)
	}
	for _, edit := range edits {
		change.Edits = append(change.Edits, edit)
	}
	return &protocol.WorkspaceEdit{DocumentChanges: []any{change}}
}
