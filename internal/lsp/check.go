package lsp

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"k8s.io/apimachinery/pkg/util/sets"

	"helm-validate/internal/finding"
	"helm-validate/internal/lsp/analysis"
)

// A result is the outcome of a check.
type result struct {
	analysis.Answer
	// stale is set once any file that the check read has changed.
	stale bool
	// crashed is set if the worker died, so that it is unknown which files the check read.
	crashed bool
}

func (r *result) dependsOn(document string) bool { return r.crashed || r.Reads.Documents[document] }

// invalidate cancels all work in progress, and marks the results that a change affects as stale.
func (s *server) invalidate(affected func(*result) bool) {
	for _, d := range s.documents {
		d.result.stale = d.result.stale || affected(d.result)
	}
	s.cancelCurrent(errModified)
	s.current, s.cancelCurrent = context.WithCancelCause(s.session)
	s.changed.Broadcast()
}

// keepChecking checks each document whose result is stale, starting with the one that was edited last.
func (s *server) keepChecking() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.session.Err() == nil && !s.shutDown {
		var next *document
		for _, d := range s.documents {
			if d.result.stale && (next == nil || d.lastEdit > next.lastEdit) {
				next = d
			}
		}
		if next == nil {
			s.changed.Wait()
		} else {
			s.check(s.current, next)
		}
	}
}

func (s *server) check(ctx context.Context, d *document) {
	answer, err := s.ask(ctx, d, analysis.Check, protocol.Position{})
	if ctx.Err() != nil {
		return
	}
	r := &result{Answer: answer, crashed: err != nil}
	if r.crashed {
		r.Failure = analysis.Unchecked(analysis.Place{File: d.path}, err)
	}
	for _, path := range append(answer.Covers, d.path) {
		s.documents[path].result = r
	}
	s.publish()
	s.sendNotes(answer.Notes)
	s.changed.Broadcast()
}

// diskInterval is how often the server polls the files that checks have read. Not all editors can watch files, and
// none knows which files matter.
const diskInterval = time.Second

func (s *server) watchDisk() {
	for ticks := time.Tick(diskInterval); ; {
		select {
		case <-ticks:
			s.pollDisk()
		case <-s.session.Done():
			return
		}
	}
}

func (s *server) pollDisk() {
	outdated := map[*result]bool{}
	s.mutex.Lock()
	for _, d := range s.documents {
		if !d.result.stale {
			outdated[d.result] = false
		}
	}
	s.mutex.Unlock()
	for r := range outdated {
		outdated[r] = r.Reads.Outdated()
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, d := range s.documents {
		if outdated[d.result] && !d.result.stale && !s.shutDown {
			s.invalidate(func(r *result) bool { return outdated[r] })
		}
	}
}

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
	for _, path := range sets.List(sets.KeySet(s.documents).Union(sets.KeySet(s.shown)).Union(sets.KeySet(fresh))) {
		if pending[path] {
			continue
		}
		now, d := shown{URI: s.uriOf(path), Diagnostics: []protocol.Diagnostic{}}, s.documents[path]
		if d != nil {
			now.Version = new(protocol.UInteger(d.version))
		}
		for _, diagnostic := range fresh[path] {
			now.Diagnostics = append(now.Diagnostics, s.toProtocol(diagnostic))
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

func (s *server) toProtocol(d analysis.Diagnostic) protocol.Diagnostic {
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

// maxSentNotes limits how many sent notes are remembered.
const maxSentNotes = 200

// sendNotes sends each note once: an urgent one as a message to the user, and any other to the log.
func (s *server) sendNotes(notes []finding.Note) {
	for _, note := range notes {
		if s.sentNotes[note.Text] {
			continue
		} else if len(s.sentNotes) == maxSentNotes {
			clear(s.sentNotes)
		}
		s.sentNotes[note.Text] = true
		if note.Urgent {
			message := protocol.ShowMessageParams{Type: protocol.MessageTypeWarning, Message: name + ": " + note.Text}
			s.send(protocol.ServerWindowShowMessage, message)
		} else {
			s.log(protocol.MessageTypeInfo, note.Text)
		}
	}
}
