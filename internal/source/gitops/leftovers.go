package gitops

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/kustomize"
	"helm-validate/internal/source/placed"
	"helm-validate/internal/source/searched"
	"helm-validate/renderer"
)

// Repositories keep files that are no longer deployed. Nothing applies them, so they look like roots. The code below
// tells such leftovers from real roots. A file that is certainly left over is skipped. For a file that is probably left
// over, errors become warnings.

// commentedEntry matches an entry of a kustomization's list that was commented out.
var commentedEntry = regexp.MustCompile(`(?m)^[ \t]*#[# \t]*- +(?:path: +)?["']?([\w./-]+)["']?[ \t\r]*(?:#.*)?$`)

// commentedOut returns the paths that some kustomization lists only in a comment.
func (s *survey) commentedOut() map[string]bool {
	paths := map[string]bool{}
	for _, e := range s.entries {
		for _, match := range commentedEntry.FindAllStringSubmatch(s.repository.Text(e.file), -1) {
			if listed := path.Join(path.Dir(e.file), match[1]); !deploy.Within(e.file, listed) {
				paths[listed] = true
			}
		}
	}
	return paths
}

// isNamedRoot reports whether the user has named a candidate itself, and not just a folder above it. To name the top of
// the repository is to ask for a search, and says nothing of the loose manifests that lie there.
func (d *discovery) isNamedRoot(c *candidate) bool {
	return c.key() == d.named || c.folder == d.named && (d.named != "." || c.form != manifests)
}

// isLeftOver reports whether a file that nothing applies was commented out of a kustomization, is only a patch, or is a
// backup of a cluster's objects.
func (d *discovery) isLeftOver(c *candidate, file string) bool {
	if file == d.named || d.isNamedRoot(c) {
		return false
	} else if c.form == builderEntry {
		return d.commentedOut[c.folder] && !c.isCluster
	}
	objects := d.Objects(file)
	isWhole := func(object placed.Value) bool { return !isPatch(object) }
	declarations := d.declarationsIn(file)
	isBackup := len(declarations) > 0 && !slices.ContainsFunc(declarations, isWrittenByHand)
	return d.commentedOut[file] || isBackup ||
		d.survey.entries != nil && objects != nil && !slices.ContainsFunc(objects, isWhole)
}

// isWrittenByHand reports whether an object is anything other than the unedited output of kubectl get.
func isWrittenByHand(object placed.Value) bool {
	return !object.Get("metadata", "uid").Exists() || !object.Get("metadata", "resourceVersion").Exists()
}

// essentials lists, for the kinds that are patched most, some fields of the spec that a complete object normally has.
// An object that lacks all of them is taken to be a patch.
var essentials = map[string][]string{
	"HelmRelease":    {"interval", "chartRef", "chart.spec.sourceRef"},
	"Kustomization":  {"interval", "sourceRef"},
	"Application":    {"project", "destination.server", "destination.name"},
	"ApplicationSet": {"template.spec.project", "template.metadata.name"},
	"Deployment":     {"selector", "template.metadata.labels"},
	"StatefulSet":    {"selector", "template.metadata.labels"},
	"DaemonSet":      {"selector", "template.metadata.labels"},
}

func isPatch(object placed.Value) bool {
	fields := essentials[object.Text("kind")]
	has := func(field string) bool { return object.Get("spec").Get(strings.Split(field, ".")...).Exists() }
	isUnderstood := object.Get("spec").Exists() ||
		slices.Equal(object.Keys(), []string{"apiVersion", "kind", "metadata"})
	isPartial := fields != nil && isUnderstood && !slices.ContainsFunc(fields, has)
	return isPartial || object.Get("$patch").Exists()
}

// found converts a path to a [searched.Path] whose search started at the folder that the user named.
func (d *discovery) found(file string) searched.Path { return searched.Path{Top: d.named, Name: file} }

// isCluster reports whether a candidate can be the root of a whole cluster: it has a Flux Kustomization, an Application
// or the like, or it is directly under a folder named clusters. The test looks at the files and not at the objects,
// since a cluster whose build fails is still a cluster.
func (s *survey) isCluster(c candidate) bool {
	declaresFolder := func(file string) bool {
		return s.declares[file] && slices.ContainsFunc(s.repository.Objects(file), func(object placed.Value) bool {
			return object.Text("kind") != "HelmRelease" && s.controllers.isDeclaration(object) && !isPatch(object)
		})
	}
	return isInClusters(c.folder) || slices.ContainsFunc(c.files, declaresFolder)
}

func isInClusters(folder string) bool { return path.Base(path.Dir(folder)) == "clusters" }

// isDeclaration reports whether an object declares a target for some controller.
func (all controllers) isDeclaration(object placed.Value) bool {
	return slices.ContainsFunc(all, func(c deploy.Controller) bool {
		return slices.ContainsFunc(c.Kinds(), func(kind deploy.Kind) bool { return kind.Matches(object) })
	})
}

// isDroppedFromList reports whether a tree starts from manifests that the kustomization in their folder does not list,
// although it lists other declarations.
func (d *discovery) isDroppedFromList(t *tree) bool {
	list := kustomize.FileIn(d.Repository, t.folder)
	if t.form != manifests || list == "" || t.uses(list) {
		return false
	}
	declares := func(file string) bool { return d.survey.declares[file] }
	return slices.ContainsFunc(kustomize.Reach(d.Repository, t.folder), declares)
}

func (t *tree) uses(file string) bool {
	return slices.ContainsFunc(t.Targets, func(target *deploy.Target) bool {
		return slices.Contains(target.Files, file)
	})
}

// appliesFolder reports whether a controller builds a target from a folder of this repository. A HelmRelease does
// not count, since it says nothing of what else a cluster runs.
func (d *discovery) appliesFolder(target *deploy.Target) bool {
	declared := target.Declared
	return target.Folder != "" && declared.Text("kind") != "HelmRelease" && d.survey.controllers.isDeclaration(declared)
}

// isWholeCluster reports whether a tree has the shape of a whole cluster: one of its targets applies the root's own
// file, or a folder that it applies declares a further folder.
func (d *discovery) isWholeCluster(t *tree) bool {
	isNested := func(target *deploy.Target) bool {
		above := target.Parent
		return above.Parent != nil && (above.Folder != "" || above.Parent.Parent != nil) // not just an ApplicationSet
	}
	return slices.ContainsFunc(t.Targets[1:], func(target *deploy.Target) bool {
		return d.appliesFolder(target) && (isNested(target) || slices.Contains(target.Files, t.key()))
	})
}

// isSingleApp reports whether a tree only declares an app or a few, while some other tree is a whole cluster.
// A tree in a folder beside that of a whole cluster is taken to be another cluster.
func (d *discovery) isSingleApp(t *tree, complete []*tree) bool {
	return len(complete) > 0 && !t.Targets[0].Incomplete && !isInClusters(t.folder) &&
		!slices.ContainsFunc(complete, t.isBeside)
}

// isRetired reports whether a tree is the overlay of an environment that was removed: all that it declares is gone,
// while an overlay beside it is a whole cluster. When revisions are compared, it is false, since the change under
// review may be what removed the folder.
func (d *discovery) isRetired(t *tree, complete []*tree) bool {
	declared := t.Targets[1:]
	suggestsTypo := func(f *renderer.Failure) bool { return f.Hint != "" }
	isPresent := func(target *deploy.Target) bool {
		return !target.LacksPath || slices.ContainsFunc(target.Failures, suggestsTypo)
	}
	return !d.IsCompared && t.isOverlay() && len(declared) > 0 && !slices.ContainsFunc(declared, isPresent) &&
		!isInClusters(t.folder) && slices.ContainsFunc(complete, t.isBeside)
}

func (t *tree) isBeside(other *tree) bool { return path.Dir(other.folder) == path.Dir(t.folder) }

// isRunByHand reports whether a tree starts from a file that only a person or a script runs, such as a helmfile.
func (t *tree) isRunByHand() bool { return t.form == builderEntry && !t.builder.OwnsFolder() }

// unknownPart matches a parameter of an ApplicationSet's template.
var unknownPart = regexp.MustCompile(`\{\{.*?\}\}`)

// guessedFolders returns patterns for the folders that are probably deployed, although no tree leads to them. They
// come from the paths of ApplicationSets that are only partly known, such as one with the name of a cluster that only
// Argo CD knows, and from the declarations in builds that have failed.
func (d *discovery) guessedFolders() (patterns []string) {
	for _, t := range d.trees {
		for _, target := range t.Targets {
			if !target.Incomplete {
				continue
			}
			for _, folder := range foldersIn(target.Declared.Get("spec", "template")) {
				pattern := unknownPart.ReplaceAllString(folder, "*")
				if pattern != folder && strings.Trim(pattern, "*/") != "" {
					patterns = append(patterns, pattern)
				}
			}
			if t.isCluster && len(target.Objects) == 0 {
				patterns = append(patterns, d.foldersDeclaredIn(target.Files)...)
			}
		}
	}
	return patterns
}

func (d *discovery) foldersDeclaredIn(files []string) (folders []string) {
	for _, file := range files {
		for _, declaration := range d.declarationsIn(file) {
			folders = append(folders, foldersIn(declaration)...)
		}
	}
	return folders
}

func (t *tree) fits(pattern string) bool {
	matches, _ := path.Match(pattern, t.folder) // a malformed pattern matches nothing
	return matches
}

// shown returns the path by which a message names a tree's root.
func (t *tree) shown() string {
	if t.folder == "." {
		return t.key()
	}
	return t.folder
}

// isBase reports whether a tree starts from a kustomization in or under a folder named base.
func (t *tree) isBase() bool { return t.form == builderEntry && isInBase(t.key()) }

func isInBase(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(name string) bool {
		return name == "base" || name == "bases"
	})
}

// isOverlay reports whether a tree starts from an overlay: a kustomization that is not a base, and includes one.
func (t *tree) isOverlay() bool {
	return t.form == builderEntry && !t.isBase() && slices.ContainsFunc(t.Targets[0].Files, isInBase)
}

// chartsPerKustomization is the ratio of charts to kustomizations at which a repository counts as a chart repository.
// Its few kustomizations are then usually the input of a script that generates charts.
const chartsPerKustomization = 20

// markUndeployed finds the trees that are probably not deployed, and records the reason on each.
func (d *discovery) markUndeployed() {
	hasClusters := slices.ContainsFunc(d.trees, func(t *tree) bool {
		return slices.ContainsFunc(t.Targets[1:], d.appliesFolder) && d.found(t.key()).Sample() == ""
	})
	complete := slices.DeleteFunc(slices.Clone(d.trees), func(t *tree) bool { return !d.isWholeCluster(t) })
	hasHelmfile := slices.ContainsFunc(d.trees, (*tree).isRunByHand)
	hasOverlays := slices.ContainsFunc(d.trees, (*tree).isOverlay)
	guessed := d.guessedFolders()
	isOfCharts := len(d.survey.charts) >= chartsPerKustomization*len(d.survey.entries)
	for _, t := range d.trees {
		switch sample := d.found(t.key()).Sample(); {
		case d.isNamedRoot(&t.candidate), d.isInstalled(t):
		case slices.ContainsFunc(guessed, t.fits):
		case sample != "":
			t.undeployed = sample
		case t.form == chart, t.isRunByHand():
		case hasClusters && (!t.isCluster || d.isDroppedFromList(t) || d.isSingleApp(t, complete)):
			t.undeployed = searched.Undeployed("no cluster in this repository applies " + d.Repository.Name(t.shown()))
		case d.isRetired(t, complete):
			t.undeployed = searched.Undeployed(d.Repository.Name(t.folder) + " seems to be left over")
		case t.form == manifests && hasHelmfile && !t.isCluster:
			t.undeployed = "no helmfile applies the file"
		case t.form == builderEntry && isOfCharts && !t.isCluster:
			t.undeployed = "nothing in this repository of charts applies the kustomization"
		case t.isBase() && hasOverlays && !t.isCluster:
			t.undeployed = searched.Undeployed("no overlay uses the base " + d.Repository.Name(t.folder))
		}
	}
}

// reviewersOf returns the reviewers that turn errors into warnings for a target that the user did not name.
func (d *discovery) reviewersOf(t *tree, target *deploy.Target) (reviewers searched.Reviewers) {
	if t.form == chart && !d.isInstalled(t) {
		reviewers = append(reviewers, searched.Declared{})
	} else if target.Parent == nil && !d.isNamedRoot(&t.candidate) {
		reviewers = append(reviewers, searched.Manifests{AreLoose: t.form == manifests})
	}
	if t.undeployed != "" {
		reviewers = append(reviewers, t.undeployed)
	}
	return reviewers
}
