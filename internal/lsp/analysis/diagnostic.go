package analysis

import (
	"errors"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
	"helm-validate/internal/fix"
)

// A Diagnostic is a finding in the editor's terms.
type Diagnostic struct {
	Place
	Severity finding.Severity
	// Rule is empty if the file could not be checked.
	Rule, Message string
	Related       []Related
	Fix           *Fix
	// Substitute is set if the editor cannot open the finding's real location, such as a file in an archive. Place is
	// then a related location, or the top of the checked document.
	Substitute bool
	// A finding can have two locations: a template line, and the value that the line uses. Echo is set on the copy of
	// the diagnostic that is shown at the location which is not the one to edit.
	Echo bool
}

// Summary is the first line of the message.
func (d Diagnostic) Summary() string {
	line, _, _ := strings.Cut(d.Message, "\n")
	return line
}

// Related is another place that is involved in a finding.
type Related struct {
	Place
	Message string
}

// A Fix replaces the text of a place.
type Fix struct {
	Place
	Title, NewText string
	// Automatic is set if the fix is certain enough for --fix to apply it.
	Automatic bool
}

func (q *inquiry) diagnostic(f finding.Finding) Diagnostic {
	d := Diagnostic{Severity: f.Severity, Rule: f.Rule, Fix: q.fixOf(f)}
	lines := []string{f.Message}
	if f.Hint != "" {
		lines = append(lines, "hint: "+f.Hint)
	}
	relate := func(at finding.Location, message, otherwise string) {
		if place, exists := q.sources.place(at); exists {
			d.Related = append(d.Related, Related{place, message})
		} else if otherwise != "" {
			lines = append(lines, otherwise)
		}
	}
	if used := "value " + f.Value.Key + " is used "; f.Place() != f.Location && f.Location.File != "" {
		relate(f.Location, used+"here", used+"at "+f.Location.String())
	}
	for _, value := range append([]finding.Value{f.Value}, f.OtherValues...) {
		if value.Key != "" && (value.File == "" || value.Location != f.Place()) {
			relate(value.Location, "value "+value.Key+" is set here", value.String())
		}
	}
	for _, caller := range f.Callers {
		relate(caller, "included from here", "")
	}
	if f.Place().Approximate {
		lines = append(lines, "this location is approximate")
	}
	if len(f.Combinations) > 0 {
		lines = append(lines, "with "+strings.Join(f.Combinations, "; "))
	}
	if f.Reproduce != "" {
		lines = append(lines, "reproduce with "+f.Reproduce)
	}
	d.Message = strings.Join(lines, "\n")
	q.locate(&d, f)
	return d
}

// echo returns a copy of a diagnostic for the finding's other location, if that is in another open document. Without
// the copy, a value that breaks a template would show nothing where it was typed.
func (q *inquiry) echo(d Diagnostic, f finding.Finding) (_ Diagnostic, wanted bool) {
	other := f.Value.Location
	if f.Place() != f.Location {
		other = f.Location
	}
	place, _ := q.sources.place(other)
	if _, open := q.files.texts[place.File]; !open || place.File == d.File {
		return d, false
	}
	d.Related = []Related{{d.Place, "the finding is here"}}
	d.Place = place
	d.Echo = true
	return d, true
}

// locate sets the diagnostic's range to the text at fault. If that text is in an archive, locate uses a related place,
// or else the top of the document that was checked.
func (q *inquiry) locate(d *Diagnostic, f finding.Finding) {
	if file := q.sources.named(f.Place().File); file != nil {
		marked, line := file.rest(f.Place()), file.Line(f.Place().Line)
		snippet, last := f.Snippet, len(f.Snippet.Lines)-1
		if last >= 0 && snippet.Lines[last] == line.Text() && snippet.From < snippet.To {
			marked.Start, marked.End = line.Start+snippet.From, min(line.Start+snippet.To, line.End)
		}
		d.Place = file.place(marked.Start, marked.End)
		return
	}
	if f.Place().File != "" {
		d.Message = f.Place().String() + ": " + d.Message
	}
	d.Substitute = true
	d.Place = q.sources.top(q.File)
	if len(d.Related) > 0 {
		d.Place = d.Related[0].Place
	}
}

// top returns the first line of an open document.
func (s sources) top(document string) Place {
	place, _ := s.place(finding.Location{File: document, Line: 1}) // cannot fail for an open document
	return place
}

func (q *inquiry) fixOf(f finding.Finding) *Fix {
	file := q.sources.named(f.Fix.File)
	if file == nil || f.Fix.Downloaded {
		return nil
	}
	edit, fits := fix.EditOf(f.Fix, file.Text)
	if !fits {
		return nil
	}
	title := f.Hint
	if title == "" || strings.Contains(title, "\n") {
		title, _, _ = strings.Cut(f.Message, "\n")
	}
	return &Fix{file.place(edit.Start, edit.End), "Fix: " + title, edit.New, f.Fix.Automatic}
}

// failure returns the diagnostic for an error. It is placed at the mistake if that is in an open document, and
// otherwise at the top of the document that was checked.
func (s sources) failure(document string, err error) *Diagnostic {
	d := Unchecked(s.top(document), err)
	if placed, is := errors.AsType[*finding.PlacedError](err); is {
		place, exists := s.place(placed.Location)
		if _, open := s.files.texts[place.File]; open {
			d.Place, d.Message = place, placed.Text
		} else if exists {
			d.Related = []Related{{place, placed.Text}}
		}
	}
	return d
}

// Unchecked returns the diagnostic for a check that could not finish.
func Unchecked(at Place, reason error) *Diagnostic {
	return &Diagnostic{Place: at, Severity: rule.Error, Message: "not checked: " + reason.Error(), Substitute: true}
}
