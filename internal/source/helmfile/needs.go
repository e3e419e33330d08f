package helmfile

import (
	"path"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// checkNeeds reports each entry of `needs` that names none of a helmfile's releases. helmfile then refuses the file,
// unless a selector leaves the release out. An entry is NAME, NAMESPACE/NAME or CONTEXT/NAMESPACE/NAME. Contexts are
// not compared, because the command line can set them.
func (l *loader) checkNeeds(s *state, releases []placed.Value) {
	var ids []string
	for _, release := range releases {
		id := path.Join(release.Text("namespace"), release.Text("name"))
		if !release.Exists() || deploy.IsUnknown(id) || s.values.isGuessed {
			return
		}
		ids = append(ids, id)
	}
	for _, release := range releases {
		for _, need := range release.Items("needs") {
			parts := append([]string{release.Text("namespace")}, strings.Split(need.Text(), "/")...)
			namespace, name := parts[len(parts)-2], parts[len(parts)-1]
			// --namespace gives a namespace to the releases that have none.
			isMeant := func(id string) bool {
				return id == path.Join(namespace, name) || id == name || namespace == "" && path.Base(id) == name
			}
			isUnknown := strings.Contains(need.Text(), "{{") || deploy.IsUnknown(need.Text())
			if isUnknown || slices.ContainsFunc(ids, isMeant) {
				continue
			}
			hint := deploy.Suggest(path.Join(namespace, name), ids)
			if i := slices.IndexFunc(ids, func(id string) bool { return path.Base(id) == name }); i >= 0 {
				hint = "did you mean " + ids[i] + "?"
			}
			message := "this helmfile has no release " + path.Join(namespace, name) + ", so helmfile refuses it"
			l.target.Report(rule.InvalidBuild, need, message, hint)
		}
	}
}
