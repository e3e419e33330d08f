package lsp

import (
	"maps"
	"reflect"
	"slices"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"helm-validate/internal/finding"
	"helm-validate/internal/lsp/analysis"
)

// shown is what the editor was last told of a file.
type shown = protocol.PublishDiagnosticsParams

// diagnostics returns those of all results, by file, and the files that a stale result has any in.
func (s *server) diagnostics() (fresh map[string][]analysis.Diagnostic, pending map[string]bool) {
	fresh, pending = map[string][]analysis.Diagnostic{}, map[string]bool{}
	type identity struct {
		analysis.Place
		rule, message string
	}
	seen := map[identity]bool{}
	for _, path := range slices.Sorted(maps.Keys(s.documents)) {
		r := s.documents[path].result
		all := r.Diagnostics
		if r.Failure != nil {
			all = []analysis.Diagnostic{*r.Failure}
		}
		pending[path] = pending[path] || r.stale
		for _, d := range all {
			if id := (identity{d.Place, d.Rule, d.Summary()}); r.stale {
				pending[d.File] = true
			} else if !seen[id] {
				seen[id], fresh[d.File] = true, append(fresh[d.File], d)
			}
		}
	}
	return fresh, pending
}

// publish sends what has changed. A file waits until none of its diagnostics is stale, so
// that they neither flicker nor appear under a version that they were not made for.
func (s *server) publish() {
	fresh, pending := s.diagnostics()
	paths := slices.Concat(slices.Collect(maps.Keys(fresh)), slices.Collect(maps.Keys(s.shown)), slices.Collect(maps.Keys(s.documents)))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if pending[path] {
			continue
		}
		now, d := shown{URI: s.uriOf(path), Diagnostics: []protocol.Diagnostic{}}, s.documents[path]
		if d != nil {
			now.Version = new(protocol.UInteger(d.version))
		}
		for _, diagnostic := range fresh[path] {
			now.Diagnostics = append(now.Diagnostics, s.inProtocol(diagnostic))
		}
		before, wasShown := s.shown[path]
		if wasShown && before.URI != now.URI && len(before.Diagnostics) > 0 {
			s.send(protocol.ServerTextDocumentPublishDiagnostics, shown{URI: before.URI, Diagnostics: []protocol.Diagnostic{}})
		}
		if !reflect.DeepEqual(before, now) {
			s.send(protocol.ServerTextDocumentPublishDiagnostics, now)
		}
		if s.shown[path] = now; d == nil && len(now.Diagnostics) == 0 {
			delete(s.shown, path)
		}
	}
}

func (s *server) inProtocol(d analysis.Diagnostic) protocol.Diagnostic {
	converted := protocol.Diagnostic{Range: d.Range, Severity: new(protocol.DiagnosticSeverityError), Source: new(name), Message: d.Message}
	if d.Echo {
		converted.Severity = new(protocol.DiagnosticSeverityInformation)
	} else if d.Severity == finding.Warning {
		converted.Severity = new(protocol.DiagnosticSeverityWarning)
	}
	if d.Rule != "" {
		converted.Code = &protocol.IntegerOrString{Value: d.Rule}
	}
	for _, related := range d.Related {
		converted.RelatedInformation = append(converted.RelatedInformation, protocol.DiagnosticRelatedInformation{
			Location: s.locationOf(related.Place), Message: related.Message,
		})
	}
	return converted
}

func (s *server) locationOf(at analysis.Place) protocol.Location {
	return protocol.Location{URI: s.uriOf(at.File), Range: at.Range}
}

// mostTold bounds the notes that are remembered.
const mostTold = 200

// tell passes on each note once: an urgent one as a message, and any other in the log.
func (s *server) tell(notes []finding.Note) {
	for _, note := range notes {
		if s.told[note.Text] {
			continue
		} else if len(s.told) == mostTold {
			clear(s.told)
		}
		if s.told[note.Text] = true; note.Urgent {
			s.warn(note.Text)
		} else {
			s.log(protocol.MessageTypeInfo, note.Text)
		}
	}
}

func (s *server) warn(text string) {
	s.send(protocol.ServerWindowShowMessage, protocol.ShowMessageParams{Type: protocol.MessageTypeWarning, Message: name + ": " + text})
}
