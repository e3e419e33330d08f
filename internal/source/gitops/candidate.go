package gitops

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/kustomize"
)

// A candidate is a root, unless something else turns out to apply it.
type candidate struct {
	form   form
	folder string
	// files are a folder's manifests, or all that a kustomization leads to.
	files []string

	declares bool
	// isIncluded is set for a base, and namings counts the declarations elsewhere whose path covers it.
	isIncluded bool
	namings    int
}

type form int

const (
	kustomization form = iota
	manifests
	chart
)

// key is the path that stands for a candidate.
func (c candidate) key() string {
	if c.form == chart {
		return c.folder
	}
	return c.files[0]
}

// candidates returns those of a survey. The ones that are least likely to be applied by
// another come first, so that little is built in vain. It also returns the files that lie
// beside a kustomization's own, and are not among them.
func (s *survey) candidates() (all []candidate, strays []string) {
	reached, included, owned := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, folder := range s.kustomizations {
		c := candidate{form: kustomization, folder: folder, files: kustomize.Reach(s.repository, folder)}
		for i, file := range c.files {
			reached[file], included[file] = true, included[file] || i > 0
			owned[path.Dir(file)] = owned[path.Dir(file)] || deploy.Within(file, folder)
		}
		if objects := s.repository.Objects(c.key()); len(objects) == 0 || objects[0].Text("kind") != "Component" {
			all = append(all, c)
		}
	}
	byFolder := map[string]int{}
	for _, file := range s.files {
		switch i, isKnown := byFolder[path.Dir(file)]; {
		case reached[file]:
		case owned[path.Dir(file)] && !s.declares[file]:
			strays = append(strays, file)
		case isKnown:
			all[i].files = append(all[i].files, file)
		default:
			byFolder[path.Dir(file)], all = len(all), append(all, candidate{form: manifests, folder: path.Dir(file), files: []string{file}})
		}
	}
	for _, folder := range s.charts {
		if s.declares[folder] {
			all = append(all, candidate{form: chart, folder: folder, declares: true})
		}
	}
	namers := s.namers()
	for i := range all {
		c := &all[i]
		c.declares = c.declares || slices.ContainsFunc(c.files, func(file string) bool { return s.declares[file] })
		c.isIncluded = included[c.key()]
		for folder := c.folder; folder != "."; folder = path.Dir(folder) {
			if slices.ContainsFunc(namers[folder], func(file string) bool { return !slices.Contains(c.files, file) }) {
				c.namings++
			}
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int {
		return cmp.Or(falseFirst(a.isIncluded, b.isIncluded), falseFirst(b.declares, a.declares), a.namings-b.namings, strings.Compare(a.folder, b.folder))
	})
	return all, strays
}

// namers returns, for each path that a declaration has, the files that say so.
func (s *survey) namers() map[string][]string {
	namers := map[string][]string{}
	for _, file := range s.files {
		if !s.declares[file] {
			continue
		}
		for _, object := range s.repository.Objects(file) {
			for _, source := range append(object.Items("spec", "sources"), object.Get("spec"), object.Get("spec", "source")) {
				if folder := source.Text("path"); folder != "" {
					folder = path.Clean(strings.TrimLeft(folder, "/"))
					namers[folder] = append(namers[folder], file)
				}
			}
		}
	}
	return namers
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
