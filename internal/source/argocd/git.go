package argocd

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// git returns the elements of a git generator. A generator that has both directories and files ignores the files.
func (s set) git(options placed.Value) (elements []element) {
	source, patterns, isFiles := gitSourceOf(options), options.Items("directories"), false
	if patterns == nil {
		patterns, isFiles = options.Items("files"), true
	}
	if patterns == nil {
		s.target.Fail(rule.InvalidBuild, options, "the git generator has neither directories nor files", "")
		return nil
	}
	var found []string
	if !s.IsElsewhere(source) {
		found = s.matches(".", patterns, isFiles)
	}
	other, err := s.Other(source, len(found) > 0)
	if err == nil {
		found = s.matches(other.Top, patterns, isFiles)
	} else if len(found) == 0 && !s.URLs[deploy.SameURL(source.URL)] {
		s.target.Failf(rule.UncheckedSource, options.Get("repoURL"),
			"the Applications of %s were not checked: they are listed in %s", s.target.Name, source)
	}
	for _, name := range found {
		contents := []element{nil}
		if isFiles {
			contents = s.parametersIn(path.Join(other.Top, name), options.Get("files"))
		}
		for _, content := range contents {
			e := s.elementOf(content)
			s.addPath(e, options.Text("pathParamPrefix"), name, isFiles)
			elements = append(elements, s.withValues(e, options))
		}
	}
	return elements
}

// matches returns the files or the folders under top that match some pattern, and no exclude pattern.
func (s set) matches(top string, patterns []placed.Value, isFiles bool) (found []string) {
	match := path.Match
	if isFiles {
		match = s.matchFile
	}
	s.Walk(top, func(name string, isFolder bool) bool {
		name = strings.TrimPrefix(name, top+"/")
		if isFolder && !isFiles && strings.HasPrefix(path.Base(name), ".") {
			return false
		} else if isFolder == isFiles {
			return true
		}
		taken, excluded := false, false
		for _, pattern := range patterns {
			matches, _ := match(pattern.Text("path"), name) // a malformed pattern matches nothing
			taken = taken || matches
			excluded = excluded || matches && pattern.Is("exclude")
		}
		if taken && !excluded {
			found = append(found, name)
		}
		return true
	})
	slices.Sort(found)
	return found
}

// asPathspec converts a git pathspec to a pattern for [path.Match]. It replaces slashes, so that * can match them, and
// changes [! to [^.
var asPathspec = strings.NewReplacer("/", "\x00", "[!", "[^")

// matchFile matches as git ls-files does, where * also matches a slash, and a folder stands for all its files. If the
// repository enables Argo CD's new git file globbing, matchFile uses ordinary globs instead.
func (s set) matchFile(pattern, file string) (bool, error) {
	pattern = path.Clean(pattern)
	asGlob, _ := doublestar.Match(strings.TrimPrefix(pattern, "/"), file)
	byGit, err := path.Match(asPathspec.Replace(pattern), strings.ReplaceAll(file, "/", "\x00"))
	byGit = byGit || deploy.Within(file, pattern)
	if asGlob != byGit && s.installation().hasNewGlobbing {
		return asGlob, nil
	}
	return byGit, err
}

// parametersIn returns the parameters in a file, which holds one map or a list of maps.
func (s set) parametersIn(file string, patterns placed.Value) []element {
	s.target.Files = append(s.target.Files, file)
	content, err := s.Bytes(file)
	if err != nil {
		s.target.Fail(rule.InvalidBuild, patterns, err.Error(), "")
		return nil
	}
	var one element
	var several []element
	if yaml.Unmarshal(content, &one) == nil {
		return []element{one}
	} else if yaml.Unmarshal(content, &several) == nil {
		return several
	}
	if documents, _ := s.Documents(file); len(documents) > 0 && yamldoc.IsFileName(file) &&
		yaml.Unmarshal(content, new(any)) != nil {
		s.target.Unreadable = append(s.target.Unreadable, documents[0])
		s.target.Incomplete = true
		return nil
	}
	s.target.Fail(rule.InvalidBuild, patterns,
		fmt.Sprintf("the git generator reads %s, which is neither a map nor a list of maps", s.Name(file)),
		"narrow the pattern, in which * also matches /, or exclude the file")
	return nil
}

func (s set) addPath(e element, prefix, name string, isFile bool) {
	folder, parts := name, element{}
	if isFile {
		folder = path.Dir(name)
		parts["filename"] = path.Base(name)
		parts["filenameNormalized"] = normalize(path.Base(name))
	}
	parts["basename"] = path.Base(folder)
	parts["basenameNormalized"] = normalize(path.Base(folder))
	if s.usesGoTemplate() {
		parts["path"], parts["segments"] = folder, strings.Split(folder, "/")
		if prefix == "" {
			e["path"] = parts
		} else {
			e[prefix] = element{"path": parts}
		}
		return
	}
	key := strings.TrimPrefix(prefix+".path", ".")
	e[key] = folder
	for part, value := range parts {
		e[key+"."+part] = value
	}
	for i, segment := range strings.Split(folder, "/") {
		e[fmt.Sprintf("%s[%d]", key, i)] = segment
	}
}
