package gitops

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm-validate/internal/base/vfs"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/kustomize"
)

// linkOutAt returns the path of a link that leaves the checkout, if file is such a link and could be deployed, or
// is a folder whose Chart.yaml is such a link. Otherwise it returns "".
func (s *survey) linkOutAt(file string, isFolder bool) string {
	name, r := path.Base(file), s.repository
	hidden := isHidden(file)
	if hidden && name != ".sourceignore" && !strings.HasPrefix(name, ".argocd-source") {
		return ""
	}
	if isFolder {
		file = path.Join(file, "Chart.yaml")
	}
	if _, err := r.Resolve(".", file); !errors.Is(err, deploy.ErrOutside) || vfs.CheckLinks(r.Name(file)) == nil {
		return ""
	}
	info, err := fs.Stat(r.Files, r.Name(file))
	if hidden || yamldoc.IsFileName(file) || kustomize.IsFile(file) || err == nil && info.IsDir() {
		return file
	}
	return ""
}

// addLinksOut adds the links that leave the checkout to the plan's inputs, so that the attempt to read each one reports
// it as an error. If a build has failed, perhaps because of such a link, the links become notes instead, so that the
// build's finding is still shown.
func (d *discovery) addLinksOut() {
	for _, link := range slices.Compact(slices.Sorted(slices.Values(d.survey.linksOut))) {
		isDeployed := slices.ContainsFunc(d.plan.units, func(u *Unit) bool {
			return u.target.Folder != "" && deploy.Within(link, u.target.Folder)
		})
		if !isDeployed && !d.isNamed(link) || d.isExcluded(link) {
			continue
		}
		name := d.Repository.Name(link)
		// A build that cannot read Chart.yaml would only say that the folder is not a chart.
		if !d.plan.hasFailed || path.Base(link) == "Chart.yaml" {
			d.plan.Inputs = append(d.plan.Inputs, engine.Input{Manifests: []string{name}})
		} else if err := vfs.CheckLinks(name); err != nil {
			d.plan.Notes = append(d.plan.Notes, finding.Note{Text: err.Error(), Urgent: true})
		}
	}
}
