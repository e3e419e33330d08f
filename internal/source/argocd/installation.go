package argocd

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// An installation holds the version and settings of Argo CD, as far as the repository's files show them. Argo CD is
// often installed by hand or by Terraform, so all files are searched, even those that nothing deploys.
type installation struct {
	// helms holds the major version of Helm that is bundled with each Argo CD version that the repository mentions.
	helms []int
	// loadsAnyFile is set if kustomize may read files outside a kustomization's folder.
	loadsAnyFile bool
	// hasNewGlobbing is set if the git generator's file patterns are globs, and not those of git ls-files.
	hasNewGlobbing bool
}

// These expressions match a setting on a line that is not a comment.
var (
	noLoadRestrictor = regexp.MustCompile(`(?m)^[^#\n]*--load[-_]restrictor[ ="',]+(LoadRestrictionsNone|none)`)
	newGlobbing      = regexp.MustCompile(`(?im)^[^#\n]*enable.new.git.file.globbing["':=\s]*(value:["'\s]*)?(true|$)`)
	installManifests = regexp.MustCompile(`(?m)^[^#\n]*argoproj/argo-cd(?:/|\S*[?&]ref=)(v\d+\.\d+)`)
	serverImage      = regexp.MustCompile(`(?m)^[^#\n]*argoproj/argocd:(v\d+\.\d+)`)
)

// findInstallation searches a repository for Argo CD's version and settings.
func findInstallation(r *deploy.Repository) (found installation) {
	var files []string
	r.Walk(".", func(file string, isFolder bool) bool {
		if !isFolder && (yamldoc.IsFileName(file) || path.Ext(file) == ".tf") {
			files = append(files, file)
		}
		return !strings.HasPrefix(path.Base(file), ".")
	})
	for _, part := range parallel.Map(files, func(file string) installation { return installationIn(r, file) }) {
		found.helms = append(found.helms, part.helms...)
		found.loadsAnyFile = found.loadsAnyFile || part.loadsAnyFile
		found.hasNewGlobbing = found.hasNewGlobbing || part.hasNewGlobbing
	}
	return found
}

func installationIn(r *deploy.Repository, file string) (found installation) {
	text := r.Text(file)
	has := func(word string) bool { return strings.Contains(text, word) } // much faster than the expressions
	found.loadsAnyFile = has("restrictor") && noLoadRestrictor.MatchString(text)
	found.hasNewGlobbing = (has("globbing") || has("GLOBBING")) && newGlobbing.MatchString(text)

	var releases [][]string
	if has("argoproj/argo-cd") && has("manifests") {
		releases = installManifests.FindAllStringSubmatch(text, -1)
	}
	if has("argoproj/argocd:") && has("argocd-repo-server") { // other files use the image for its CLI
		releases = append(releases, serverImage.FindAllStringSubmatch(text, -1)...)
	}
	for _, release := range releases {
		found.addHelm(release[1], "< 3.5", ">= 3.5")
	}
	if has("argo-cd") && yamldoc.IsFileName(file) {
		for _, version := range chartVersions(r.Objects(file)) {
			found.addHelm(version, "< 10.2", ">= 10.4")
		}
	}
	return found
}

// chartVersions returns the versions of the argo-cd chart that the documents refer to.
func chartVersions(documents []placed.Value) (versions []string) {
	for _, document := range documents {
		for _, data := range fieldpath.Walk(document.Data) {
			entry := placed.Value{Data: data}
			if entry.Text("name") == "argo-cd" || path.Base(entry.Text("chart")) == "argo-cd" {
				versions = append(versions, entry.Text("version")+entry.Text("targetRevision"))
			}
		}
	}
	return versions
}

// addHelm records which major version of Helm a version of Argo CD, or of its chart, bundles. withHelm3 and withHelm4
// are the version ranges known to bundle each.
func (i *installation) addHelm(version, withHelm3, withHelm4 string) {
	parsed, err := semver.NewVersion(version)
	if err != nil {
		return
	}
	for helm, versions := range map[int]string{3: withHelm3, 4: withHelm4} {
		if constraint, _ := semver.NewConstraint(versions); constraint.Check(parsed) {
			i.helms = append(i.helms, helm)
		}
	}
}

// helm returns the major version of Helm to render with. other is the remaining major version if Argo CD might use that
// one instead, and otherwise 0.
func (i installation) helm() (likely, other int) {
	switch has3, has4 := slices.Contains(i.helms, 3), slices.Contains(i.helms, 4); {
	case has3 == has4:
		return 4, 3
	case has3:
		return 3, 0
	}
	return 4, 0
}
