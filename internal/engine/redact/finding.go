package redact

import (
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// A findingRedactor hides the secrets of one finding, in addition to those of the whole job.
type findingRedactor struct {
	*Redactor
	finding.Exposure
	// inSecretData is set if the finding is in a Secret, and may be in its data.
	inSecretData bool
	// isMisplaced is set if the line at fault may have the wrong indent or a misspelt key, so that the line's
	// position in the document does not show whether it holds a secret.
	isMisplaced bool
	// secrets and flagValues are the secret values and the values from flags that the finding may quote.
	secrets, flagValues []string
	// pathKeys are the keys in the finding's path that are themselves secret.
	pathKeys []string
	// texts searches for the texts in secrets, and keys searches for those in pathKeys.
	texts, keys matcher
}

// Finding returns a copy of the finding that is safe to print.
func (r *Redactor) Finding(f finding.Finding) finding.Finding {
	x := r.forFinding(f)
	f.Message = x.message(f)
	f.Hint = x.hint(f.Hint)
	f.Path = x.path(f.Path)
	f.Value.Key = x.path(f.Value.Key)
	f.OtherValues = each(f.OtherValues, func(v finding.Value) finding.Value {
		v.Key = x.path(v.Key)
		return v
	})
	f.Reproduce = r.Text(f.Reproduce)
	f.Combinations = each(f.Combinations, r.hide)
	f.Resource = r.Resource(f.Resource)
	f.AlsoIn = each(f.AlsoIn, r.Resource)
	f.Rendered = x.rendered(f.Rendered)
	f.Snippet = x.snippet(f.Snippet)
	if x.revealedBy(f.Fix) {
		f.Fix = finding.Fix{}
	}
	f.Exposure = finding.Exposure{}
	return f
}

// forFinding collects the secrets that a finding may quote.
func (r *Redactor) forFinding(f finding.Finding) *findingRedactor {
	x := &findingRedactor{Redactor: r, Exposure: f.Exposure, inSecretData: f.Exposure.InSecret}
	x.isMisplaced = f.Rule == rule.InvalidYAML || f.Rule == rule.UnknownField && !f.Fix.HasNoUserText
	if d := x.Field.Document; d != nil {
		l := r.lineAt(d.Text, x.Field.Span.Start)
		x.inSecretData = (x.InSecret || l.mayBeSecretData()) && !l.isHeader()
		x.addField(l)
		x.addKeys()
	}
	if f.Value.Key != "" && r.secretKeys()[f.Value.Key] != nil {
		x.secrets = append(x.secrets, r.spellingsOf(r.secretKeys()[f.Value.Key])...)
	}
	if f.Rule == rule.UnusedValue && f.Hint == "" && r.sharesFlagWithSecret(f.Value.Key) {
		x.pathKeys = append(x.pathKeys, f.Value.Key)
	}
	x.addInputs(f.Message)
	x.texts, x.keys = newMatcher(x.secrets), newMatcher(x.pathKeys)
	return x
}

// addField collects the secrets in the field at fault.
func (x *findingRedactor) addField(l line) {
	field, d := x.Field, x.Field.Document
	value, isScalar := fieldpath.Text(field.Value)
	installed := fieldpath.String(field.Installed)
	m := x.marksOf(d)
	tracedValue := fieldpath.String(field.Path.At(d.Object()))
	switch {
	case x.inSecretData && !slices.Contains(publicFields, field.Path[:min(len(field.Path), 1)].Field()),
		isPasswordKey(field.Path.Field()) && !d.Rendered(),
		m.looksUp && (tracedValue != value || !m.isTraced): // Helm's lookup may have read a Secret that we did not see
		x.secrets = append(x.secrets, value, installed)
	case l.isValues(), !d.Rendered() && !l.isInManifest():
		x.secrets = append(x.secrets, searchable([]string{value, installed})...)
	}
	// A message may also quote another field of the object.
	others := func(parts []span) []string {
		return slices.DeleteFunc(searchable(textsAt(d.Text, parts)), x.inTemplates)
	}
	if m.isTraced {
		x.secrets = append(x.secrets, others(m.secrets)...)
		x.flagValues = append(x.flagValues, others(m.flags)...)
	}
	if !isScalar {
		return
	}
	at := d.Find(field.Path).Value
	inValue := func(parts []span) []string {
		texts := textsAt(d.Text[at.Start:at.End], within(parts, at))
		if len(texts) == 0 {
			return nil
		}
		// The message has the value as YAML reads it, which may be without its escapes or leading zeros.
		isChanged := func(text string) bool { return !hasWord(value, text) }
		if slices.ContainsFunc(texts, isChanged) {
			texts = append(texts, value)
		}
		return append(texts, installed)
	}
	x.secrets = slices.Concat(x.secrets, inValue(m.secrets), inValue(x.findSubstituted(d, at)))
	x.flagValues = append(x.flagValues, inValue(m.flags)...)
}

// validKey matches the keys that Kubernetes allows in a Secret's data.
var validKey = regexp.MustCompile(`^[\w.-]+$`)

// addKeys collects the keys in the field's path that are a secret, or a line of a secret.
func (x *findingRedactor) addKeys() {
	d, path := x.Field.Document, x.Field.Path
	m := x.marksOf(d)
	for i, step := range path {
		entry := d.Find(path[:i+1])
		if step.InList || len(entry.Path) <= i {
			continue
		}
		isPrinted := len(within(slices.Concat(m.secrets, x.findSubstituted(d, entry.Key)), entry.Key)) > 0
		isFromFlag := len(within(m.flags, entry.Key)) > 0 && !x.isPublicWord(step.Key)
		// A line of the Secret's data is read as a key if it has the wrong indent or separator.
		isOdd := !validKey.MatchString(step.Key) || i > 1 && dataKey.MatchString(path[0].Key+":")
		isNamed := d.Rendered() && valueInKey(step.Key) == "" &&
			len(findWords(step.Key, func(word string) bool { return !x.isPublicWord(word) })) == 0
		if isPrinted || isFromFlag || x.inSecretData && isOdd && !isNamed {
			x.pathKeys = append(x.pathKeys, step.Key)
		}
	}
}

var quoted = regexp.MustCompile(`"(?:\\.|[^"\\])*"|` + "`[^`]*`")

// addInputs collects the secrets among the values that went into the finding.
func (x *findingRedactor) addInputs(message string) {
	var keys []fieldpath.Path
	for _, input := range x.Inputs {
		if input.Key != nil {
			keys = append(keys, input.Key)
		}
	}
	if x.Failure != nil && x.Failure.Key != nil {
		keys = append(keys, x.Failure.Key)
	}
	if x.Release != nil {
		in := x.inputsOf(x.Release, keys)
		x.secrets = append(x.secrets, in.secrets...)
		x.flagValues = append(x.flagValues, in.flags...)
	}
	for _, input := range x.Inputs {
		if slices.Contains(x.secrets, input.Value) || x.known.occursIn(input.Value) || input.Flag || x.InSecret {
			x.secrets = append(x.secrets, input.Forms...)
		}
	}
	// A message may quote only a piece of a secret: where a parser stopped, or the start of a long value.
	for _, text := range quoted.FindAllString(message, -1) {
		piece, _ := strconv.Unquote(text)
		piece = strings.TrimRight(piece, ".…")
		isPart := func(secret string) bool { return strings.Contains(strings.ToLower(secret), strings.ToLower(piece)) }
		if len(piece) < minLength || x.inTemplates(piece) {
			continue
		}
		if slices.ContainsFunc(x.secrets, isPart) {
			x.secrets = append(x.secrets, piece)
		} else if slices.ContainsFunc(x.flagValues, isPart) {
			x.flagValues = append(x.flagValues, piece)
		}
	}
}

// message returns the finding's message with its secrets masked.
func (x *findingRedactor) message(f finding.Finding) string {
	text := f.Message
	own := slices.Concat(x.secrets, x.flagValues)
	found := slices.Concat(x.find(text), x.keys.find(text))
	if x.Untraced {
		found = append(found, x.flags.findEncodedToo(text)...)
	}
	switch {
	case f.Rule == rule.ChartRefusal:
		return mask(text, found, x.findInRefusal(text, own))
	case x.Failure != nil && x.Failure.Template != "":
		// A function's error may quote a secret that an earlier function has transformed.
		for _, at := range matchesOf(quoted, text, 0) {
			derived := findDerived(text[at.Start:at.End], slices.Concat(own, x.lookedUp), x.isPublicWord)
			found = append(found, shifted(derived, at.Start)...)
		}
	case x.inSecretData:
		found = append(found, matchesOf(jsonCharacter, text, 1)...)
	}
	return mask(text, found, findInMessage(text, newMatcher(withLongLines(own))))
}

// jsonCharacter matches the character of the data that the API server's JSON parser quotes in an error.
var jsonCharacter = regexp.MustCompile(`invalid character '(.+?)'`)

// findInMessage returns the matches in a message. If a short value appears in quotes, the same word outside
// quotes is taken to be part of the message's own wording, and is not returned.
func findInMessage(message string, m matcher) []span {
	quotes := matchesOf(quoted, message, 0)
	matches, isQuoted := m.findEncodedToo(message), map[string]bool{}
	for _, match := range matches {
		if len(within(quotes, match)) > 0 {
			isQuoted[message[match.Start:match.End]] = true
		}
	}
	return slices.DeleteFunc(matches, func(match span) bool {
		text := message[match.Start:match.End]
		return len(text) <= distinctiveLength && isQuoted[text] && len(within(quotes, match)) == 0
	})
}

// findInRefusal returns the secrets in a message that the chart passed to required or fail. It skips a match if a
// template contains the match together with the word before or after it, because the chart's author wrote that
// phrase.
func (x *findingRedactor) findInRefusal(message string, secrets []string) []span {
	if x.inTemplates(message) {
		return nil
	}
	words := wordsOf(message)
	isWritten := func(match span) bool {
		after := sort.Search(len(words), func(i int) bool { return words[i].Start >= match.End })
		before := sort.Search(len(words), func(i int) bool { return words[i].End > match.Start })
		return after < len(words) && x.inTemplates(message[match.Start:words[after].End]) ||
			before > 0 && x.inTemplates(message[words[before-1].Start:match.End])
	}
	// A template's string "\nword" prints a line break and "word", but the public words hold it as "nword".
	isPublic := func(word string) bool { return x.isPublicWord(word) || x.isPublicWord("n"+word) }
	return slices.DeleteFunc(findDerived(message, slices.Concat(secrets, x.lookedUp), isPublic), isWritten)
}

func (x *findingRedactor) hint(text string) string {
	own := newMatcher(searchable(x.secrets)).except(x.inTemplates)
	text = hideInSource(text, func(part string) string {
		return mask(part, x.find(part), own.findEncodedToo(part), x.keys.find(part))
	})
	if x.inSecretData {
		return maskAction(text)
	}
	return text
}

func (x *findingRedactor) path(text string) string {
	return mask(text, x.find(text), x.keys.find(text))
}

// rendered returns the rendered lines that can be shown, with their secrets masked.
func (x *findingRedactor) rendered(lines []string) (shown []string) {
	d := x.Field.Document
	if d == nil || x.inSecretData {
		return nil
	}
	m := x.marksOf(d)
	for i, at := range x.Field.Lines {
		text, l := d.Text[at.Start:at.End], x.lineAt(d.Text, at.Start)
		isAtFault := i == len(x.Field.Lines)-1
		isHidden := l.isValues() || l.mayBeSecretData() || x.InSecret && !l.isHeader() ||
			l.declaresRelease() && (x.isMisplaced || !isAtFault) || !slices.Contains(lines, text)
		if isHidden && isAtFault {
			return nil
		}
		found := slices.Concat(
			within(m.secrets, at), within(m.flags, at), within(x.findSubstituted(d, at), at),
			x.find(text), x.keys.find(text),
		)
		if !m.isTraced {
			found = slices.Concat(found, x.flags.findEncodedToo(text), x.texts.find(text))
		}
		if !d.Rendered() {
			found = append(found, findPasswords(text)...)
		}
		// Any of the user's values may be a password, so they are masked in the line above the fault. The masked
		// line is worth showing only if it explains why the document does not parse.
		if userValues := within(m.userValues, at); !isAtFault && len(userValues) > 0 {
			found = append(found, userValues...)
			isHidden = isHidden || !d.Broken()
		}
		if !isHidden {
			shown = append(shown, mask(text, found))
		}
	}
	return shown
}

// revealedBy reports whether the text of a fix has a secret in it.
func (x *findingRedactor) revealedBy(fix finding.Fix) bool {
	if fix.File == "" {
		return false
	}
	search := func(text string) string { return mask(text, x.known.findEncodedToo(text), x.findFragments(text)) }
	if hideInSource(fix.Text, search) != fix.Text {
		return true
	}
	if fix.HasNoUserText {
		return false
	}
	own := func(text string) string { return mask(text, x.texts.find(text), x.keys.find(text)) }
	text := strings.TrimSpace(fix.Text)
	if hideInSource(text, own) != text || x.inSecretData && (line{text: text}).masked() != text {
		return true
	}
	if file := x.Source.File; file != nil && file.Path == fix.File {
		return x.movesSecret(fix, file)
	}
	return slices.ContainsFunc(linesOf([]string{text}), x.Reveals)
}

// movesSecret reports whether a fix of a template or a manifest would print a line that the report hides.
func (x *findingRedactor) movesSecret(fix finding.Fix, file *renderer.File) bool {
	edit := fix.InLines()
	moved := file.Text[:file.Line(edit.Line).Start] + strings.TrimRight(fix.Text, "\r\n")
	becomesValues := fix.LayoutOnly && newOutline(moved).lineAt(len(moved)).isValues()
	for number := edit.Line; number <= edit.EndLine; number++ {
		at := file.Line(number)
		_, value := line{text: at.Text()}.pair()
		if !canBeSecret(value) || !strings.Contains(fix.Text, value) {
			continue
		}
		isPassword := !x.isChartFile(file) && len(findPasswords(at.Text())) > 0
		l := x.lineAt(file.Text, at.Start)
		isValue := len(value) >= minLength && (becomesValues || l.isValues())
		if isPassword || isValue || hasSecretData(l, at) {
			return true
		}
	}
	return false
}
