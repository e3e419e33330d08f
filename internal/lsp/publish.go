package lsp

import (
	"maps"
	"reflect"
	"slices"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"helm-validate/internal/finding"
	"helm-validate/internal/lsp/analysis"
)

// shown holds the diagnostics that were last sent for a file.
type shown = protocol.PublishDiagnosticsParams

// diagnostics returns the up-to-date diagnostics by file, and the files that are waiting for a stale result.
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
				seen[id] = true
				fresh[d.File] = append(fresh[d.File], d)
			}
		}
	}
	return fresh, pending
}

// publish sends the diagnostics that have changed. It skips a file while any of its diagnostics is stale, so that
// they do not flicker or appear under the wrong version of the text.
func (s *server) publish() {
	fresh, pending := s.diagnostics()
	paths := slices.Concat(slices.Collect(maps.Keys(pending)), slices.Collect(maps.Keys(s.shown)))
	paths = slices.AppendSeq(paths, maps.Keys(fresh))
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
			cleared := shown{URI: before.URI, Diagnostics: []protocol.Diagnostic{}}
			s.send(protocol.ServerTextDocumentPublishDiagnostics, cleared)
		}
		if !reflect.DeepEqual(before, now) {
			s.send(protocol.ServerTextDocumentPublishDiagnostics, now)
		}
		s.shown[path] = now
		if d == nil && len(now.Diagnostics) == 0 {
			delete(s.shown, path)
		}
	}
}

func (s *server) inProtocol(d analysis.Diagnostic) protocol.Diagnostic {
	converted := protocol.Diagnostic{Range: d.Range, Source: new(name), Message: d.Message}
	converted.Severity = new(protocol.DiagnosticSeverityError)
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

// maxTold limits how many sent notes are remembered.
const maxTold = 200

// tell sends each note once: an urgent one as a message to the user, and any other to the log.
func (s *server) tell(notes []finding.Note) {
	for _, note := range notes {
		if s.told[note.Text] {
			continue
		} else if len(s.told) == maxTold {
			clear(s.told)
		}
		s.told[note.Text] = true
		if note.Urgent {
			message := protocol.ShowMessageParams{Type: protocol.MessageTypeWarning, Message: name + ": " + note.Text}
			s.send(protocol.ServerWindowShowMessage, message)
		} else {
			s.log(protocol.MessageTypeInfo, note.Text)
		}
	}
}
