package placed

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/renderer"
)

// Documents returns an object as documents for the engine. Only a List gives more than one.
func (v Value) Documents() []*renderer.Document {
	if v.document != nil {
		return []*renderer.Document{v.document}
	}
	return renderer.ReadManifests(v.derive(v.printOnce()))
}

// YAML prints the value as a derived file, whose places map back to what the user wrote.
func (v Value) YAML() *renderer.File { return v.derive(v.print()) }

// derive returns the derived file for a printout of the value.
func (v Value) derive(printed printout) *renderer.File {
	file := textfile.Derive(v.File, printed.text, func(at renderer.Place) renderer.Origin {
		t := tokenAt(printed.tokens(), at)
		spot := v.find(t.path)
		target := spot.Key
		if !t.isKey {
			target = spot.Place()
		}
		if target.File == nil { // we generated this value, so the user wrote it nowhere
			return renderer.Origin{Place: textfile.New(v.File, "").Line(1), Approximate: true}
		}
		origin := align(at, renderer.Place{File: at.File, Start: t.Start, End: t.End}, target)
		origin.Approximate = spot.Approximate
		return origin
	})
	file.Object = printed.object
	return file
}

// A token is a key or a scalar of a printed value.
type token struct {
	yamldoc.Span
	path  fieldpath.Path
	isKey bool
}

func tokensOf(text string, data any) (tokens []token) {
	tree, err := yamldoc.Parse(text)
	if err != nil {
		return nil
	}
	for path := range fieldpath.Walk(data) {
		entry := tree.Find(path)
		if entry.Value != entry.Key {
			tokens = append(tokens, token{entry.Key, path, true})
		}
		if entry.Value.End > 0 {
			tokens = append(tokens, token{entry.Value, path, false})
		}
	}
	// A map in a list starts at the same offset as its first key. The stable sort keeps the key last, so it wins.
	slices.SortStableFunc(tokens, func(a, b token) int { return a.Start - b.Start })
	return tokens
}

// tokenAt returns the token in which a place starts, or else the nearest on its line.
func tokenAt(tokens []token, at renderer.Place) (found token) {
	line := at.Line()
	for _, t := range tokens {
		isFirstOnLine := found.End <= line.Start || found.Start == t.Start
		if t.Start <= at.Start || t.Start < line.End && isFirstOnLine {
			found = t
		}
	}
	return found
}

// Content returns the text of a scalar as a derived file. It is for embedded YAML, such as values in a block scalar.
func (v Value) Content() *renderer.File {
	text, spot := v.Text(), v.Spot()
	if file := spot.Value.File; file != nil && file.Text == text {
		return file // the scalar is a whole file that a generator has read
	} else if spot.Key.File == nil {
		return textfile.New(v.File, text)
	} else if spot.rendered != nil {
		return textfile.Derive(spot.Place().File.Path, text, spot.rendered.origins(text))
	}
	return textfile.Derive(spot.Place().File.Path, text, func(at renderer.Place) renderer.Origin {
		origin := align(at, renderer.Place{File: at.File, End: len(text)}, spot.Place())
		origin.Approximate = spot.Approximate
		return origin
	})
}

// At returns a value that has only a place, for reporting a failure there.
func At(place renderer.Place) Value {
	return New(nil, "", func(fieldpath.Path) Spot { return Spot{Key: place} })
}

// Read returns the documents of a file, which may be any maps or lists. It skips those that are not valid YAML.
func Read(file *renderer.File) (values []Value) {
	for _, d := range renderer.ReadManifests(file) {
		v := Of(d)
		if d.Broken() {
			v.Data, _, _ = yamldoc.Read(d.Text)
		}
		if v.Exists() {
			values = append(values, v)
		}
	}
	return values
}

// align maps a place inside whole to the matching place inside target. The two hold the same text, except for
// quotes, indentation and substituted variables.
func align(at, whole, target renderer.Place) renderer.Origin {
	if at.Start < whole.Start || at.Start >= whole.End {
		return renderer.Origin{Place: target}
	}
	ours, theirs := linesOf(whole), linesOf(target)
	number := max(slices.IndexFunc(ours, func(line renderer.Place) bool { return at.Start <= line.End }), 0)
	if len(theirs) == 0 || len(ours) == 0 || at.Start < ours[0].Start && isBlock(whole) {
		return renderer.Origin{Place: target}
	}
	line, written := trimmed(ours[number]), trimmed(theirs[min(number, len(theirs)-1)])
	i := slices.IndexFunc(theirs, func(p renderer.Place) bool { return trimmed(p).Text() == line.Text() })
	if i >= 0 && written.Text() != line.Text() {
		written = trimmed(theirs[i])
	}
	if start := strings.Index(written.Text(), line.Text()); start >= 0 {
		shift := written.Start + start - line.Start
		from := min(max(at.Start, line.Start), line.End)
		to := min(max(at.End, from), line.End)
		return renderer.Origin{Place: renderer.Place{File: written.File, Start: from + shift, End: to + shift}}
	}
	return renderer.Origin{Place: written}
}

func isBlock(scalar renderer.Place) bool {
	return strings.HasPrefix(scalar.Text(), "|") || strings.HasPrefix(scalar.Text(), ">")
}

// linesOf returns the lines of a scalar, without the header line of a block scalar.
func linesOf(scalar renderer.Place) (lines []renderer.Place) {
	start := scalar.Start
	for line := range strings.Lines(scalar.Text()) {
		if start > scalar.Start || !isBlock(scalar) {
			lines = append(lines, renderer.Place{
				File:  scalar.File,
				Start: start,
				End:   start + len(strings.TrimSuffix(line, "\n")),
			})
		}
		start += len(line)
	}
	return lines
}

func trimmed(p renderer.Place) renderer.Place {
	p.Start = p.End - len(strings.TrimLeft(p.Text(), " \t"))
	p.End = p.Start + len(strings.TrimRight(p.Text(), " \t\r"))
	return p
}
