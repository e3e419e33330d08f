package diagnose

import (
	"regexp"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/finding"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// This file tries corrections of a failing action, and turns one that works into a hint and a fix.

// A writtenText is a piece of template text and its place. The place has no file if no file contains exactly that
// text, as when the text comes from a flag or from a string with escapes.
type writtenText struct {
	text  string
	place renderer.Place
}

// failingText returns the failing action with the rest of its line.
func (d *diagnosis) failingText(failure *renderer.Failure) writtenText {
	if failure.Key == nil {
		line := failure.Origin.Line()
		place := line.File.Range(line.Start, max(failure.Origin.End, line.End))
		before := line.File.Text[line.Start:min(failure.Origin.Start+len("{{"), place.End)]
		place.Start += max(strings.LastIndex(before, "{{"), 0)
		return writtenText{place.Text(), place}
	}
	written := writtenText{text: failure.TplAction}
	if value := d.Release.Setting(failure.Key).Value; value.File != nil {
		if at := strings.Index(value.Text(), written.text); at >= 0 {
			written.place = value.File.Range(value.Start+at, value.Start+at+len(written.text))
		}
	}
	return written
}

// wholeWord returns a pattern whose only group matches expression where it is not part of a longer one.
func wholeWord(expression string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(expression, ""))
	return regexp.MustCompile(`(?:^|[^\w$.])(` + quoted + `)(?:$|[^\w.])`)
}

// A guess is a possible correction of a template. The pattern old has one group, and the text that this group matches
// is replaced with word, which is what the author probably meant.
type guess struct {
	old        *regexp.Regexp
	word, hint string
	certain    bool
}

// tryGuess reports whether a guess gets the template past the failure. If so, the finding gets the guess's hint and, if
// the guess is certain, the edit as its fix.
func (d *diagnosis) tryGuess(failure *renderer.Failure, f *finding.Finding, g guess) bool {
	written := d.failingText(failure)
	found := g.old.FindStringSubmatchIndex(written.text)
	if found == nil {
		return false
	}
	start, end := found[2], found[3]
	edit := editIn(written.place.File, written.place.Start+start, written.place.Start+end, g.word)
	change := renderer.Change{Edit: &edit}
	if failure.Key != nil {
		fixed := written.text[:start] + g.word + written.text[end:]
		value := strings.Replace(fieldpath.As[string](d.value(failure.Key)), written.text, fixed, 1)
		change = d.changeTo(failure.Key, value)
	}
	if !d.getsPast(failure, change) {
		return false
	}
	f.Hint = g.hint
	// Inside a value, new quotes could end the YAML string that contains them.
	if g.certain && edit.File != nil && (failure.Key == nil || !strings.Contains(g.word, `"`)) {
		// The fix is meant to change no output: a template that renders now, under any values, must render the same.
		d.fixFailure(f, edit, func(meaning.Difference) bool { return false })
		f.Fix.HasNoUserText = true
	}
	return true
}

// fixFailure makes edit the finding's fix, unless it has a side effect.
func (d *diagnosis) fixFailure(f *finding.Finding, edit textfile.Edit, intended meaning.Intended) {
	switch effect := d.meaning.Check(renderer.Change{Edit: &edit}, intended); {
	case effect == nil:
		setFix(f, edit)
	case !effect.Unchecked:
		f.Hint = effect.Refusal("the obvious edit")
	}
}

// getsPast reports whether the template no longer has this failure after a change.
func (d *diagnosis) getsPast(failure *renderer.Failure, change renderer.Change) bool {
	if d.trials.exhausted() {
		return false
	}
	d.trials.chargeRender(d.Release, failure.Template)
	return rerender.GetsPast(d.Release, failure, change)
}
