package finding

import (
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
)

// RenameField words the message for someone who knows the field by another name. The
// function is given the end of the path that the message has, and returns what to say.
func (f *Finding) RenameField(field fieldpath.Path, rename func(old string) string) {
	for from := range field {
		if f.replaceSubject(field[from:].String(), rename) {
			return
		}
	}
}

// PlaceKey adds, to a message that quotes a key by itself, the map that has it.
func (f *Finding) PlaceKey(key string, parent fieldpath.Path) {
	if len(parent) > 0 {
		f.replaceSubject(strconv.Quote(key), func(old string) string { return old + " under " + parent.String() })
	}
}

// replaceSubject relies on the form "<what> in <resource>: <reason>". A message of another
// form stays as it is.
func (f *Finding) replaceSubject(subject string, rename func(old string) string) bool {
	before, after, found := strings.Cut(f.Message, " "+subject+" in "+f.Resource.Kind)
	if found {
		f.Message = before + " " + rename(subject) + " in " + f.Resource.Kind + after
	}
	return found
}
