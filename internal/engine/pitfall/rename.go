package pitfall

import (
	"reflect"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/engine/diagnose"
	"helm-validate/internal/engine/valueuse"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// offerRenames adds a fix to each unused-value finding whose key is a typo, or is the name of a subchart that has
// an alias.
func (r *review) offerRenames(findings []finding.Finding) {
	unused := map[string]*finding.Finding{}
	for i, f := range findings {
		if f.Rule == rule.UnusedValue {
			unused[f.Value.Key] = &findings[i]
		}
	}
	if len(unused) == 0 {
		return
	}
	all := slices.Concat(r.unread(), r.unused)
	timesMeant := map[string]int{}
	for _, unread := range all {
		timesMeant[unread.Meant.String()]++
	}
	for _, unread := range all {
		f := unused[unread.Key.String()]
		if f == nil || timesMeant[unread.Meant.String()] > 1 || !r.isRenamable(unread) {
			continue
		}
		name := r.Release.Setting(unread.Key).Name
		if name.File == nil || name.Text() != unread.Key.Field() {
			continue
		}
		edit := textfile.Edit{Place: name, NewText: unread.Meant.Field()}
		*f = diagnose.Placed(*f, renderer.Origin{}, renderer.Setting{}, edit)
		f.Fix.HasNoUserText, f.Fix.Automatic = true, true
	}
}

// isRenamable reports whether it is safe to rename an unread key to the key that was probably meant.
func (r *review) isRenamable(unread valueuse.Unread) bool {
	if !unread.IsRespelt() || unread.Meant.Field() == unread.Key.Field() {
		return false
	}
	value := unread.Key.At(r.Given)
	declared, _ := r.declared(unread.Meant)
	_, taken := unread.Meant.Get(r.Given)
	_, known := r.declared(unread.Key)
	areScalars := fieldpath.IsScalar(value) && fieldpath.IsScalar(declared)
	fits := declared == nil || areScalars || reflect.TypeOf(value) == reflect.TypeOf(declared)
	hasSameName := func(c *chart) bool { return c.Name == unread.Key.Field() && !slices.Equal(c.Prefix, unread.Meant) }
	isAlias := r.owningChart(unread.Meant).Name == unread.Key.Field() && !slices.ContainsFunc(r.Charts, hasSameName)
	return !taken && !known && fits && (isAlias || unread.IsTypo) && !strings.ContainsAny(unread.Meant.Field(), ":# ")
}
