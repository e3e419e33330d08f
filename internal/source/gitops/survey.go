package gitops

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/source/argocd"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/flux"
	"helm-validate/internal/source/kustomize"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// A survey is what lies under some paths of a repository. It has only paths.
type survey struct {
	repository *deploy.Repository
	seen       map[string]bool

	charts, kustomizations []string
	// files are the other YAML and JSON files, outside of charts.
	files []string
	// linksOut are the links that leave the checkout, and that would otherwise be of interest.
	linksOut []string
	// declares tells the files and the charts that have anything which leads to a target.
	declares map[string]bool
	// mentions tells the files that have any object of Flux's or Argo CD's.
	mentions map[string]bool
	hasFlux  bool
	// urls are those that Flux's and Argo CD's files mention, in the form of [deploy.SameURL].
	urls map[string]bool
}

func newSurvey(repository *deploy.Repository) *survey {
	return &survey{repository: repository, seen: map[string]bool{}, declares: map[string]bool{}, mentions: map[string]bool{}, urls: map[string]bool{}}
}

// add takes in a folder or a file, but for what is known already.
func (s *survey) add(top string) {
	r, files, charts := s.repository, len(s.files), len(s.charts)
	visit := func(file string, isFolder bool) bool {
		if link := s.linkOutAt(file, isFolder); link != "" {
			s.linksOut = append(s.linksOut, link)
			return false
		}
		switch {
		case s.seen[file] || file != top && (strings.HasPrefix(path.Base(file), ".") || path.Base(file) == "node_modules"):
			return false
		case (isFolder || !yamldoc.IsFileName(file)) && r.IsChart(file):
			s.charts, isFolder = append(s.charts, file), false
		case kustomize.IsFile(file) && !isFolder && kustomize.FileIn(r, path.Dir(file)) == file && !s.hasDeclaration(file):
			s.kustomizations = append(s.kustomizations, path.Dir(file))
		case !isFolder && (yamldoc.IsFileName(file) || file == top):
			s.files = append(s.files, file)
		}
		s.seen[file] = true
		return isFolder
	}
	if visit(top, r.IsFolder(top)) {
		r.Walk(top, visit)
	}
	for i, text := range parallel.Map(s.files[files:], s.textOfInterest) {
		file := s.files[files+i]
		s.learnURLs(text)
		s.mentions[file], s.declares[file] = text != "", mayDeclare(text) && s.hasDeclaration(file)
	}
	for _, chart := range s.charts[charts:] {
		if s.declares[chart] = templatesDeclare(r, chart); s.declares[chart] {
			s.learnURLs(r.Text(path.Join(chart, "values.yaml")))
		}
	}
}

var (
	declaredKind = regexp.MustCompile(`^"?\s*:\s*["']?(Application|ApplicationSet|HelmRelease|Kustomization)\b`)
	sourceURL    = regexp.MustCompile(`(?:url|URL)"?:\s*["']?([^\s"',}]+)`)
)

func mentionsControllers(text string) bool {
	return strings.Contains(text, ".toolkit.fluxcd.io/v") || strings.Contains(text, "argoproj.io/v1alpha1")
}

// mayDeclare spares most files from being parsed.
func mayDeclare(text string) bool {
	const reach = 40
	for found := true; found; {
		if _, text, found = strings.Cut(text, "kind"); found && declaredKind.MatchString(text[:min(len(text), reach)]) {
			return true
		}
	}
	return false
}

// textOfInterest is empty for a file that has nothing of Flux's or Argo CD's.
func (s *survey) textOfInterest(file string) string {
	content, _ := s.repository.Bytes(file) // one that cannot be read is reported if it is used
	text := string(content)
	if isUTF16 := strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff"); isUTF16 {
		text = renderer.NewFile(file, text).Text
	}
	if !mentionsControllers(text) {
		return ""
	} else if mayDeclare(text) {
		s.repository.Objects(file) // which is best parsed here, in parallel with the others
	}
	return text
}

func (s *survey) learnURLs(text string) {
	for line := range strings.Lines(text) {
		if !strings.Contains(line, "url") && !strings.Contains(line, "URL") {
			continue
		}
		for _, url := range sourceURL.FindAllStringSubmatch(line, -1) {
			s.urls[deploy.SameURL(url[1])] = true
		}
	}
}

func (s *survey) hasDeclaration(file string) bool {
	objects := s.repository.Objects(file)
	s.hasFlux = s.hasFlux || slices.ContainsFunc(objects, func(o placed.Value) bool { return flux.IsKustomization(o) || flux.IsRelease(o) })
	return slices.ContainsFunc(objects, isDeclaration)
}

func isDeclaration(object placed.Value) bool {
	return flux.IsKustomization(object) || flux.IsRelease(object) || argocd.IsApplication(object)
}

// templatesDeclare recognises a chart that may render declarations, as an app of apps does.
func templatesDeclare(r *deploy.Repository, chart string) (declares bool) {
	r.Walk(path.Join(chart, "templates"), func(file string, isFolder bool) bool {
		if !isFolder && !declares {
			content, _ := r.Bytes(file)
			declares = mentionsControllers(string(content)) && mayDeclare(string(content))
		}
		return !declares
	})
	return declares
}

func (s *survey) declaresAny() bool {
	for _, declares := range s.declares {
		if declares {
			return true
		}
	}
	return false
}
