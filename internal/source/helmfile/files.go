package helmfile

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"

	"helm-validate/internal/base/download"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// glob returns the files and folders that a pattern matches, in the order of their names.
func glob(r *deploy.Repository, folder, pattern string) (matches []string) {
	parent, name := path.Split(path.Clean(pattern))
	if !strings.ContainsAny(pattern, "*?[") {
		if _, err := r.Resolve(folder, pattern); err != nil {
			return nil
		}
		return []string{path.Join(folder, pattern)}
	}
	for _, match := range glob(r, folder, parent) {
		r.Walk(match, func(file string, _ bool) bool {
			if isMatch, _ := path.Match(name, path.Base(file)); isMatch { // a bad pattern matches nothing
				matches = append(matches, file)
			}
			return false
		})
	}
	return matches
}

// find returns the files that an entry of a list names. If they are not available here, it returns false and records a
// warning, or an error if helmfile itself would fail. handler is the value of missingFileHandler.
func (l *loader) find(folder string, entry placed.Value, handler string) (files []string, isKnown bool) {
	name := entry.Text()
	if files = glob(l.Repository, folder, name); files != nil {
		return files, true
	}
	if reason := l.whyUnavailable(folder, name); reason != "" {
		l.warn(entry, "%s %s, so what it sets was not checked", download.ShownURL(name), reason)
		return nil, false
	}
	if handler != "" && handler != "Error" {
		return nil, true
	}
	l.fail(placeOf(entry), name+" does not exist", l.DidYouMean(folder, name))
	return nil, false
}

var submodulePath = regexp.MustCompile(`(?m)^\s*path\s*=\s*(\S+)`)

// whyUnavailable says why a file that is missing here may exist where helmfile runs. It returns ""
// if there is no such reason.
func (l *loader) whyUnavailable(folder, name string) string {
	_, err := l.Resolve(folder, name)
	file := path.Join(folder, name)
	switch {
	case deploy.IsUnknown(name) || strings.Contains(name, "{{"):
		return "depends on a value that is not available"
	case strings.Contains(name, "://") || strings.Contains(name, "::") || errors.Is(err, deploy.ErrOutside):
		return "is not in this repository"
	case l.hasPrepareHook && l.DidYouMean(folder, name) == "":
		return "may be made by a prepare hook"
	case l.isIgnored(file):
		return "is ignored by git"
	}
	for _, match := range submodulePath.FindAllStringSubmatch(l.Text(".gitmodules"), -1) {
		if deploy.Within(file, match[1]) && glob(l.Repository, match[1], "*") == nil {
			return "is in a submodule that is not checked out"
		}
	}
	return ""
}

// isIgnored reports whether a .gitignore file matches a path.
func (l *loader) isIgnored(file string) bool {
	steps := strings.Split(file, "/")
	patterns := sourceignore.ReadPatterns(strings.NewReader(l.Text(".gitignore")), nil)
	for depth := 1; depth < len(steps); depth++ {
		text := l.Text(path.Join(path.Join(steps[:depth]...), ".gitignore"))
		patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(text), steps[:depth])...)
	}
	return sourceignore.NewMatcher(patterns).Match(steps, false)
}

// open returns a file, and records that the target reads it.
func (l *loader) open(file string) (*renderer.File, error) {
	content, err := l.File(file)
	if err == nil && !slices.Contains(l.target.Files, file) {
		l.target.Files = append(l.target.Files, file)
	}
	return content, err
}

// readValues returns a values file, rendered if it is a template. The file is nil if its text is not
// available, or if the target has failed.
func (l *loader) readValues(file string, entry placed.Value, c context) output {
	content, err := l.open(file)
	switch {
	case err != nil:
		l.fail(placeOf(entry), err.Error(), "")
		return output{}
	case strings.HasPrefix(content.Text, "\x00GITCRYPT"):
		l.noteUnknown()
		return output{}
	case path.Ext(file) == ".hcl":
		l.warn(entry, "%s is in HCL, so what it sets was not checked", l.Name(file))
		return output{}
	case path.Ext(file) == ".gotmpl":
		c.folder = path.Dir(file)
		return l.renderYAML(content, c)
	}
	return output{file: content}
}

// readSecrets returns the keys of the files that a list of secrets names, with unknown values. The result has a zero
// Value for each file whose keys cannot be read.
func (l *loader) readSecrets(folder string, entries []placed.Value) (secrets []placed.Value) {
	for _, entry := range entries {
		l.noteUnknown()
		files := glob(l.Repository, folder, entry.Text())
		if files == nil {
			secrets = append(secrets, placed.Value{})
		}
		for _, file := range files {
			content, _ := l.open(file) // a file that cannot be read has no documents
			documents := placed.Read(content)
			if len(documents) == 1 && deploy.IsEncrypted(documents[0]) && !deploy.ValuesIn(content).Missing {
				secrets = append(secrets, deploy.Decrypted(documents[0]))
			} else {
				secrets = append(secrets, placed.Value{})
			}
		}
	}
	return secrets
}

// lockedVersion returns the version to which `helmfile deps` has pinned a chart, or "".
func (l *loader) lockedVersion(s *state, remote deploy.Remote) string {
	name := s.settings.Text("lockFilePath")
	if name == "" {
		name = yamlName.ReplaceAllString(path.Base(s.file), "") + ".lock"
	}
	lock, _ := l.open(path.Join(s.folder, name)) // most helmfiles have none
	var versions []string
	for _, document := range placed.Read(lock) {
		for _, chart := range document.Items("dependencies") {
			if chart.Text("name") == remote.Name {
				versions = append(versions, chart.Text("version"))
			}
		}
	}
	if versions = slices.Compact(versions); len(versions) != 1 {
		return ""
	}
	return versions[0]
}
