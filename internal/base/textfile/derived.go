package textfile

import (
	"regexp"
	"strings"
)

// Derive returns a file whose text a tool generated from the user's files, such as an object that kustomize
// built or the values inside a HelmRelease. written maps a place in the text to the place that it came from.
// path names the file that most of the text came from.
func Derive(path, text string, written func(Place) Origin) *File {
	return &File{Path: path, Text: text, written: written}
}

// Written maps a place in a derived file to the place that the user wrote. A place in any other file is
// returned unchanged.
func (p Place) Written() Origin {
	origin := Origin{Place: p}
	for origin.File != nil && origin.File.written != nil {
		next := origin.File.written(origin.Place)
		origin = Origin{Place: next.Place, Approximate: origin.Approximate || next.Approximate}
	}
	return origin
}

// InWritten maps an edit of a derived file to an edit of the file that the user wrote. That is only possible
// where the two files have the same text.
func (e Edit) InWritten() (_ Edit, possible bool) {
	for e.File != nil && e.File.written != nil {
		carried, possible := e.mapLines()
		if !possible {
			if carried, possible = e.mapWord(); !possible {
				return Edit{}, false
			}
		}
		e = carried
	}
	return e, true
}

// bareWord matches a word that means the same in a plain scalar, in quotes and in a flow collection.
var bareWord = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)

func (e Edit) mapWord() (Edit, bool) {
	target := e.File.written(e.Place)
	same := !target.Approximate && target.Text() == e.Text()
	return Edit{target.Place, e.NewText}, same && e.Text() != "" && bareWord.MatchString(e.NewText)
}

// mapLines maps an edit line by line. The edited lines must also be consecutive in the user's file, and may
// differ there only by a constant amount of indentation.
func (e Edit) mapLines() (Edit, bool) {
	from, to := e.Line(), Place{File: e.File, Start: max(e.End-1, e.Start)}.Line()
	first, _ := from.Position()
	last, _ := to.Position()
	changesLayout := strings.Contains(e.Text()+e.NewText, "\n") ||
		e.Start < unindented(from).Start || strings.HasPrefix(e.NewText, " ")
	above := first
	if changesLayout && first > 1 {
		above-- // indentation is relative to the line above, so that must match too
	}
	lines, margin := e.File.writtenLines(above, last)
	if lines == nil || changesLayout && margin < 0 {
		return Edit{}, false
	}
	start, end := lines[first-above], lines[last-above]
	carried := Edit{start.File.Range(start.Start+margin+e.Start-from.Start, end.Start+margin+e.End-to.Start), e.NewText}
	pad := strings.Repeat(" ", max(margin, 0))
	carried.NewText = strings.ReplaceAll(e.NewText, "\n", "\n"+pad)
	if e.End > to.End { // the edit includes the last line break, but not the next line's indentation
		rest := end.File.Text[end.End:]
		carried.End = end.End + strings.IndexByte(rest, '\n') + 1
		switch {
		case strings.HasSuffix(e.NewText, "\n"):
			carried.NewText = strings.TrimSuffix(carried.NewText, pad)
		case e.NewText == "" && e.Start == from.Start:
			carried.Start = start.Start
		default:
			return Edit{}, false
		}
	}
	if strings.HasPrefix(start.File.Text[start.End:], "\r") {
		carried.NewText = strings.ReplaceAll(carried.NewText, "\n", "\r\n")
	}
	// Refuse the edit if it would remove a comment that is in the user's file but not in the derived one.
	return carried, carried.Start <= carried.End && strings.Count(carried.Text(), "#") == strings.Count(e.Text(), "#")
}

// writtenLines returns the user's lines for a range of lines in a derived file, and how much deeper they are
// indented. It returns nil unless the lines are equal, apart from indentation and trailing comments.
func (f *File) writtenLines(first, last int) (lines []Place, margin int) {
	for number := first; number <= last; number++ {
		line := f.Line(number)
		target := f.written(unindented(line))
		written := target.Line()
		rest, same := strings.CutPrefix(unindented(written).Text(), unindented(line).Text())
		rest = strings.TrimSpace(rest)
		if target.Approximate || !same || rest != "" && rest[0] != '#' || unindented(line).Text() == "" {
			return nil, 0
		}
		deeper := (unindented(written).Start - written.Start) - (unindented(line).Start - line.Start)
		if lines != nil {
			previous, _ := lines[len(lines)-1].Position()
			if deeper != margin || written != lines[0].File.Line(previous+1) {
				return nil, 0
			}
		}
		lines, margin = append(lines, written), deeper
	}
	return lines, margin
}

// unindented returns a line without its indentation.
func unindented(line Place) Place {
	line.Start = line.End - len(strings.TrimLeft(line.Text(), " "))
	return line
}

// IsDerived reports whether the file was made by [Derive].
func (f *File) IsDerived() bool { return f.written != nil }
