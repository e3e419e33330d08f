// Package helmfile works out which releases helmfile installs, and with which values.
//
// It runs no command, and reads no secret and no environment variable. What would come from
// those is [deploy.Unknown], and a failure that such a value could prevent is only a warning.
package helmfile

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

const (
	defaultEnvironment = "default"
	// anyEnvironment is a name that no user would declare. A helmfile that accepts it accepts all names.
	anyEnvironment = deploy.Unknown
)

// A Builder turns helmfiles into targets.
type Builder struct {
	// Environment is the only environment to build. If it is empty, each declared one is built.
	Environment string
	// reached holds the targets that Reach has built for each entryKey, until Build takes them.
	reached sync.Map
}

type entryKey struct {
	repository *deploy.Repository
	file       string
}

var (
	yamlName     = regexp.MustCompile(`\.ya?ml(\.gotmpl)?$`)
	standardName = regexp.MustCompile(`(^|/)helmfile(\.d/[^/]+)?\.ya?ml(\.gotmpl)?$`)
	includesKey  = regexp.MustCompile(`(?m)^(helmfiles|bases):`)
	// releasesKey matches a list of releases with charts, or a list of other helmfiles.
	releasesKey = regexp.MustCompile(`(?ms)^releases:\s*((#|\{\{)[^\n]*\s*)*- .*(chart|inherit|<<):|^helmfiles:`)
	objectKey   = regexp.MustCompile(`(?m)^(apiVersion|kind):`)
)

// IsEntry reports whether a file is a helmfile. It decides by the file's name and its top-level keys.
func (*Builder) IsEntry(r *deploy.Repository, file string) bool {
	if !yamlName.MatchString(file) {
		return false
	}
	text := r.Text(file)
	mayList := strings.Contains(text, "releases:") || strings.Contains(text, "helmfiles:")
	if !standardName.MatchString(file) && (!mayList || !releasesKey.MatchString(text)) {
		return false
	}
	return !objectKey.MatchString(text)
}

// OwnsFolder is false, since people keep manifests and other helmfiles beside a helmfile.
func (*Builder) OwnsFolder() bool { return false }

// Reach returns the helmfile, and then all the files that it reads in any environment.
func (b *Builder) Reach(r *deploy.Repository, entry string) (files []string, isRoot bool) {
	targets := new(Builder).Build(r, entry)
	if b.Environment == "" {
		b.reached.Store(entryKey{r, entry}, targets)
	}
	read := map[string]bool{}
	for _, t := range targets {
		for _, file := range t.Files {
			read[file] = true
		}
	}
	delete(read, entry)
	return append([]string{entry}, slices.Sorted(maps.Keys(read))...), true
}

// Build returns a root target for each environment, followed by the releases of that environment.
func (b *Builder) Build(r *deploy.Repository, entry string) (targets []*deploy.Target) {
	if reached, isBuilt := b.reached.LoadAndDelete(entryKey{r, entry}); isBuilt {
		return reached.([]*deploy.Target)
	}
	names, acceptsAny := environmentsOf(r, entry)
	if b.Environment != "" {
		if !acceptsAny && b.Environment != defaultEnvironment && !slices.Contains(names, b.Environment) {
			root := r.NewRoot(entry)
			message := fmt.Sprintf("%s was not checked: it has no environment %s", r.Name(entry), b.Environment)
			root.Fail(rule.UncheckedSource, root.Declared, message, "it has "+strings.Join(names, ", "))
			return []*deploy.Target{root}
		}
		names = []string{b.Environment}
	}
	for _, name := range names {
		l := newLoader(r, entry, name)
		l.isChosen = b.Environment != ""
		if isLeftOut(r, entry) {
			l.doubt = "the helmfile above it does not include it"
		} else if acceptsAny && !l.isChosen && name == defaultEnvironment {
			l.doubt = "it accepts any environment, and none was named with --environment"
		}
		l.visit(entry, nesting{})
		targets = append(targets, l.targets...)
	}
	return targets
}

// environmentsOf returns the environments that a helmfile declares, or else the default one. The list may be a template
// that depends on the selected environment, so the file is loaded twice: for the default environment, and for
// anyEnvironment.
func environmentsOf(r *deploy.Repository, entry string) (names []string, acceptsAny bool) {
	declared := map[string]bool{}
	for _, name := range []string{defaultEnvironment, anyEnvironment} {
		l := newLoader(r, entry, name)
		l.load(entry, path.Dir(entry), stateValues{}, placed.Value{})
		maps.Copy(declared, l.declared)
	}
	acceptsAny = declared[anyEnvironment]
	maps.DeleteFunc(declared, func(name string, _ bool) bool { return deploy.IsUnknown(name) })
	if len(declared) == 0 {
		return []string{defaultEnvironment}, acceptsAny
	}
	return slices.Sorted(maps.Keys(declared)), acceptsAny
}

// isLeftOut reports whether a helmfile has another one, in its folder or above, that lists helmfiles or bases. Such a
// helmfile is built on its own only if the one above does not include it, so it may be a leftover or a fragment.
func isLeftOut(r *deploy.Repository, entry string) bool {
	for folder := entry; folder != "."; {
		folder = path.Dir(folder)
		above := append(glob(r, folder, "helmfile.y*ml*"), glob(r, folder, "helmfile.d/*.y*ml*")...)
		if slices.Contains(above, entry) {
			continue
		}
		if slices.ContainsFunc(above, func(file string) bool { return includesKey.MatchString(r.Text(file)) }) {
			return true
		}
	}
	return false
}

// A loader builds one environment of one helmfile.
type loader struct {
	*deploy.Repository
	environment string
	// isChosen is set if the user named the environment.
	isChosen bool
	// targets holds the root target, and then one target for each release.
	targets []*deploy.Target
	// target receives the failures, the notes and the names of the files that are read.
	target *deploy.Target
	// doubt, if not empty, is a reason why a real run of helmfile may get a different result. While it is set, failures
	// are reported as warnings.
	doubt string

	// hasPrepareHook is set while the current release has a prepare hook, which may create files.
	hasPrepareHook bool

	// declared has the names of all the environments that were seen.
	declared map[string]bool
	// repositories holds the declared chart repositories by name. Helm remembers them, so one helmfile can use those of
	// an earlier one.
	repositories map[string]placed.Value
	// visiting has the helmfiles that include the current one, and visits counts all helmfiles included so far.
	visiting []string
	visits   int
	// steps counts the template nodes that were executed.
	steps int
}

func newLoader(r *deploy.Repository, entry, environment string) *loader {
	root := r.NewRoot(entry)
	root.Name = r.Name(entry)
	if environment != defaultEnvironment {
		root.Name += " -e " + environment
		root.Environment = environment
	}
	return &loader{
		Repository:   r,
		environment:  environment,
		targets:      []*deploy.Target{root},
		target:       root,
		declared:     map[string]bool{},
		repositories: map[string]placed.Value{},
	}
}

// fail reports something that stops helmfile. It is only a warning if l.doubt is set.
func (l *loader) fail(at renderer.Place, message, hint string) {
	failure := &renderer.Failure{Rule: rule.InvalidBuild, Message: message, Hint: hint, Origin: at.Written()}
	if l.doubt != "" {
		failure.Rule = rule.UncheckedSource
		failure.Message = fmt.Sprintf("%s was not checked: %s", l.target.Name, message)
		failure.Hint = strings.TrimPrefix(hint+"; this is not an error, because "+l.doubt, "; ")
	}
	l.target.Failures = append(l.target.Failures, failure)
	l.target.Incomplete = true
}

// warn reports that something was not checked, and lets the rest of the target be checked.
func (l *loader) warn(at placed.Value, format string, arguments ...any) {
	message := strings.ReplaceAll(fmt.Sprintf(format, arguments...), deploy.Unknown, "***")
	l.target.Report(rule.UncheckedSource, at, message, "")
}

func (l *loader) noteUnknown() {
	l.target.Note("helmfile values from secrets, commands and environment variables were not read, " +
		"and what they set was not checked")
}

func placeOf(v placed.Value) renderer.Place { return v.Spot().Place() }
