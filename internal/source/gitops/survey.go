package gitops

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/base/once"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/source/deploy"
)

// A survey is a quick inventory of a repository's files. It builds nothing, and parses little.
type survey struct {
	repository  *deploy.Repository
	builders    []deploy.Builder
	controllers controllers
	seen        map[string]bool

	charts  []string
	entries []entry
	// files are the other YAML and JSON files outside charts.
	files []string
	// linksOut are the links that leave the checkout and look like something that could be deployed.
	linksOut []string
	// declares marks the files and charts that declare targets, such as a HelmRelease.
	declares map[string]bool
	// mentions marks the files that hold any object of a controller's APIs.
	mentions map[string]bool
	// inUse marks the controllers for which the repository has a declaration.
	inUse map[deploy.Controller]bool
	// urls are the URLs in the controllers' files, normalized by [deploy.SameURL].
	urls map[string]bool
	// needsBuild caches, for --since, whether a file has changed or may lead to files that have.
	needsBuild once.PerKey[string, bool]
	// names caches the results of namesOf.
	names once.PerKey[string, []string]
	// candidatesOnce caches the result of candidates. The survey must be complete.
	candidatesOnce func() ([]candidate, []string)
}

// An entry is a file that a builder can be run on, such as a kustomization.yaml.
type entry struct {
	file    string
	builder deploy.Builder
}

func newSurvey(repository *deploy.Repository, builders []deploy.Builder) *survey {
	s := &survey{
		repository:  repository,
		builders:    builders,
		controllers: newControllers(),
		seen:        map[string]bool{},
		declares:    map[string]bool{},
		mentions:    map[string]bool{},
		inUse:       map[deploy.Controller]bool{},
		urls:        map[string]bool{},
	}
	s.candidatesOnce = sync.OnceValues(s.candidates)
	return s
}

// add surveys a folder or a file, and skips what an earlier call has seen.
func (s *survey) add(top string) {
	r := s.repository
	knownFiles, knownCharts := len(s.files), len(s.charts)
	visit := func(file string, isFolder bool) (enter bool) {
		if link := s.linkOutAt(file, isFolder); link != "" {
			s.linksOut = append(s.linksOut, link)
			return false
		}
		if s.seen[file] || file != top && isHidden(file) {
			return false
		}
		s.seen[file] = true
		switch {
		case (isFolder || !yamldoc.IsFileName(file)) && r.IsChart(file):
			s.charts = append(s.charts, file)
			return false
		case isFolder, s.addEntry(file):
		case yamldoc.IsFileName(file) || file == top:
			s.files = append(s.files, file)
		}
		return isFolder
	}
	if visit(top, r.IsFolder(top)) {
		r.Walk(top, visit)
	}
	for i, text := range parallel.Map(s.files[knownFiles:], s.controllerText) {
		file := s.files[knownFiles+i]
		s.collectURLs(text)
		s.mentions[file] = text != ""
		s.declares[file] = s.controllers.mayDeclare(text) && s.hasDeclaration(file)
	}
	for _, chart := range s.charts[knownCharts:] {
		if s.controllers.templatesDeclare(r, chart) {
			s.declares[chart] = true
			s.collectURLs(r.Text(path.Join(chart, "values.yaml")))
		}
	}
}

func isHidden(file string) bool {
	return strings.HasPrefix(path.Base(file), ".") || path.Base(file) == "node_modules"
}

// addEntry records a file that is the entry of a builder, and reports whether it is one. People also give the name
// kustomization.yaml to a Flux Kustomization, so a file with a declaration does not count as an entry.
func (s *survey) addEntry(file string) bool {
	for _, builder := range s.builders {
		if builder.IsEntry(s.repository, file) && !s.hasDeclaration(file) {
			s.entries = append(s.entries, entry{file, builder})
			return true
		}
	}
	return false
}

// controllerText returns the text of a file that mentions a controller, and otherwise "".
func (s *survey) controllerText(file string) string {
	text := s.repository.Text(file)
	if !s.controllers.mentions(text) {
		return ""
	}
	if s.controllers.mayDeclare(text) {
		s.repository.Objects(file) // fills the cache while files are still processed in parallel
	}
	return text
}

var sourceURL = regexp.MustCompile(`(?:url|URL)"?:\s*["']?([^\s"',}]+)`)

func (s *survey) collectURLs(text string) {
	for line := range strings.Lines(text) {
		if !strings.Contains(line, "url") && !strings.Contains(line, "URL") {
			continue
		}
		for _, url := range sourceURL.FindAllStringSubmatch(line, -1) {
			s.urls[deploy.SameURL(url[1])] = true
		}
	}
}

// hasDeclaration reports whether a file declares a target, and records which controllers it is for.
func (s *survey) hasDeclaration(file string) (found bool) {
	for _, controller := range s.controllers {
		for _, kind := range controller.Kinds() {
			if slices.ContainsFunc(s.repository.Objects(file), kind.Matches) {
				s.inUse[controller] = true
				found = true
			}
		}
	}
	return found
}

func (s *survey) declaresAny() bool {
	return slices.Contains(slices.Collect(maps.Values(s.declares)), true)
}

// isEmpty reports whether the survey has found nothing that any tool would deploy.
func (s *survey) isEmpty() bool { return s.entries == nil && !s.declaresAny() }

// controllers is a list of controllers. Its methods report whether any of them matches.
type controllers []deploy.Controller

func (all controllers) mentions(text string) bool {
	return slices.ContainsFunc(all, func(c deploy.Controller) bool { return c.Mentions(text) })
}

// kindValue matches what follows the key "kind" in YAML or JSON.
var kindValue = regexp.MustCompile(`^"?\s*:\s*["']?(\w+)`)

// mayDeclare reports whether a text names a kind that declares targets. Most files then need not be parsed.
func (all controllers) mayDeclare(text string) bool {
	const longestMatch = 60
	for rest := range strings.SplitSeq(text, "kind") {
		match := kindValue.FindStringSubmatch(rest[:min(len(rest), longestMatch)])
		for _, c := range all {
			if match != nil && slices.ContainsFunc(c.Kinds(), func(k deploy.Kind) bool { return k.Name == match[1] }) {
				return true
			}
		}
	}
	return false
}

// templatesDeclare reports whether a chart may render declarations, as an app of apps does.
func (all controllers) templatesDeclare(r *deploy.Repository, chart string) (declares bool) {
	r.Walk(path.Join(chart, "templates"), func(file string, isFolder bool) bool {
		if !isFolder && !declares {
			content, _ := r.Bytes(file)
			declares = all.mentions(string(content)) && all.mayDeclare(string(content))
		}
		return !declares
	})
	return declares
}
