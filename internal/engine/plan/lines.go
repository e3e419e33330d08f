package plan

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// This file finds the edits to manifests, patches and kustomizations that cause a change. That needs no trial render,
// because the source map leads from each field to the line that wrote it.

// A fileComparison compares the user's files in the two revisions.
type fileComparison struct{ now, earlier *side }

// A side is one of the revisions in a [fileComparison].
type side struct {
	Revision
	isEarlier bool
	// readOther is the ReadFile function of the other revision.
	readOther func(path string) string
	// files caches the revision's kustomizations. hunks caches the edits that turn a file into the other revision's.
	files once.PerKey[string, *renderer.File]
	hunks once.PerKey[string, []udiff.Edit]
}

func newFileComparison(c Case) fileComparison {
	return fileComparison{
		now:     &side{Revision: c.Now, readOther: c.Earlier.ReadFile},
		earlier: &side{Revision: c.Earlier, readOther: c.Now.ReadFile, isEarlier: true},
	}
}

// hasFiles reports whether the earlier revision's files are available, as they are with --since.
func (c fileComparison) hasFiles() bool { return c.earlier.ReadFile != nil }

// blameLines finds the causes of a change to a document that no template printed.
func (c fileComparison) blameLines(ch *change) {
	if ch.action != finding.Update && c.hasFiles() {
		s := c.now
		if ch.action == finding.Delete {
			s = c.earlier
		}
		d := documentOf(ch.Transition)
		ch.causes = asList(cmp.Or(s.editOf(d, namePath), s.editOf(d, fieldpath.New("kind"))))
		if ch.causes == nil && isConfiguration(ch.ID) { // a generator puts a hash of the data into the name
			ch.causes = asList(s.editUnder(d, fieldpath.New("data"), d.Object()["data"]))
		}
	}
	for i, f := range ch.fields {
		if f.causes != nil {
			continue
		}
		e := c.now.editUnder(ch.After, f.Path, f.After)
		if e == nil && c.hasFiles() {
			e = c.earlier.editUnder(ch.Before, f.earlierPath, f.Before)
		}
		ch.fields[i].causes = asList(e)
	}
}

func asList(e *edit) []*edit {
	if e == nil {
		return nil
	}
	return []*edit{e}
}

// blameBuild finds the causes that blameLines has not found, for objects that a tool such as kustomize has built. A
// field that now names a newly created object gets the cause of that creation. Any other change is blamed on the
// build's edited file, if exactly one file was edited.
func (c fileComparison) blameBuild(changes []*change) {
	created := map[string][]*edit{}
	for _, ch := range changes {
		if ch.action == finding.Create {
			created[ch.ID.Name] = ch.causes
		}
	}
	onlyEdit := sync.OnceValue(c.onlyEdit)
	for _, ch := range changes {
		if documentOf(ch.Transition).Template != "" || !c.hasFiles() {
			continue
		}
		for i, e := range ch.explanations() {
			if e.causes == nil && ch.action == finding.Update {
				e.causes = created[fieldpath.String(ch.fields[i].After)]
			}
			if e.causes == nil {
				e.causes = asList(onlyEdit())
			}
		}
	}
}

// onlyEdit returns the only file of the build that was edited, with the line if there is only one hunk. It returns nil
// unless exactly one file was edited.
func (c fileComparison) onlyEdit() *edit {
	names := slices.Sorted(slices.Values(slices.Concat(c.now.Build.Files, c.earlier.Build.Files)))
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return c.now.ReadFile(name) == c.earlier.ReadFile(name)
	})
	if len(names) != 1 {
		return nil
	}
	e := &edit{Edit: finding.Edit{File: names[0]}}
	if lines := changedLines(c.earlier.ReadFile(e.File), c.now.ReadFile(e.File)); len(lines) == 1 {
		e.Line = lines[0]
	}
	return e
}

// editUnder returns the edit that causes a field to have the given value, or nil. For a map or a list, it
// also tries the fields inside.
func (s *side) editUnder(d *renderer.Document, at fieldpath.Path, value any) *edit {
	if value == nil || d == nil || d.Rendered() {
		return nil
	}
	for inner := range fieldpath.Walk(value) {
		if e := s.editOf(d, at.Join(inner)); e != nil {
			return e
		}
	}
	return nil
}

// editOf returns the edit that added or changed one field of a document, or nil.
func (s *side) editOf(d *renderer.Document, at fieldpath.Path) *edit {
	if d.Rendered() {
		return nil
	}
	entry := d.Find(at)
	span := cmp.Or(entry.Value, entry.Key)
	place := d.Origin(span).Written().Place
	if len(entry.Path) < len(at) || place.File == nil || place.File.Path == "" {
		return nil
	} else if s.readOther == nil {
		if d.Source() == nil || d.Source().IsDerived() {
			return nil
		}
		return editAt(place) // nothing but this line can have changed the field of a plain manifest
	}
	if place.File == d.Source() { // a block of text may be edited below its first line
		place.End = d.Offset + span.End
	}
	return s.editBehind(place, s.Build.Variables)
}

var variableUse = regexp.MustCompile(`\$\{(\w+)`)

// editBehind returns the edit that makes a place differ from the other revision. The edit is to the place's own lines,
// to a variable that they use, or to the kustomization that lists the place's file. It returns nil if there is none.
func (s *side) editBehind(place renderer.Place, variables []map[string]renderer.Place) *edit {
	if place.File == nil || s.readOther == nil {
		return nil
	}
	place = place.File.Range(place.Line().Start, max(place.End, place.Line().End))
	if e := s.editWithin(place); e != nil {
		return e
	}
	for _, use := range variableUse.FindAllStringSubmatch(place.Text(), -1) {
		for i, scope := range variables {
			if e := s.editBehind(scope[use[1]], variables[i+1:]); e != nil {
				e.Text = cmp.Or(e.Text, "${"+use[1]+"}")
				return e
			}
		}
	}
	return s.editListing(place.File.Path)
}

func (s *side) hunksOf(file *renderer.File) []udiff.Edit {
	return s.hunks.Get(file.Path, func() []udiff.Edit { return udiff.Lines(file.Text, s.readOther(file.Path)) })
}

// editWithin returns the first edit to the lines of a place, or nil. The edit's line number refers to the
// new revision of the file.
func (s *side) editWithin(lines renderer.Place) *edit {
	shift := 0 // how much longer the other revision's text is, up to the hunk
	for _, hunk := range s.hunksOf(lines.File) {
		switch {
		case hunk.Start > lines.End || hunk.End <= lines.Start:
			shift += len(hunk.New) - (hunk.End - hunk.Start)
		case !s.isEarlier:
			return editAt(lines.File.Range(max(lines.Start, hunk.Start), lines.End))
		default:
			today := textfile.New(lines.File.Path, s.readOther(lines.File.Path))
			if today.Text == "" {
				return &edit{Edit: finding.Edit{File: today.Path, Line: 1, Text: "(deleted)"}}
			}
			offset := min(hunk.Start+shift, len(today.Text)-1)
			return editAt(today.Range(offset, offset))
		}
	}
	return nil
}

// editListing returns the line of a kustomization that lists a file, or a folder above it, in this revision only. It
// returns nil if there is no such line.
func (s *side) editListing(listed string) *edit {
	for _, name := range s.Build.Files {
		if !strings.HasPrefix(strings.ToLower(path.Base(name)), "kustomization") {
			continue
		}
		file := s.files.Get(name, func() *renderer.File { return textfile.New(name, s.ReadFile(name)) })
		for _, hunk := range s.hunksOf(file) {
			for _, word := range pathWord.FindAllStringIndex(file.Text[hunk.Start:hunk.End], -1) {
				at := file.Range(hunk.Start+word[0], hunk.Start+word[1])
				entry := path.Join(path.Dir(name), at.Text())
				isListed := strings.HasPrefix(listed+"/", entry+"/") && entry != path.Dir(name)
				if isListed && !slices.Contains(pathWord.FindAllString(s.readOther(name), -1), at.Text()) {
					return s.editWithin(at.Line())
				}
			}
		}
	}
	return nil
}

var pathWord = regexp.MustCompile(`[\w./-]+`)
