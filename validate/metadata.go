package validate

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
)

var (
	generateNamePath    = fieldpath.New("metadata", "generateName")
	managedFieldsPath   = fieldpath.New("metadata", "managedFields")
	metadataPath        = fieldpath.New("metadata")
	namespacePath       = fieldpath.New("metadata", "namespace")
	resourceVersionPath = fieldpath.New("metadata", "resourceVersion")
	uidPath             = fieldpath.New("metadata", "uid")
)

// checkMetadata reports metadata that the server accepts in a plain create, but not in the requests that Helm
// sends. It needs no schema, so it also covers kinds that are otherwise unchecked.
func (v *Validator) checkMetadata(m manifest, r Request) []Problem {
	problems, metadata := v.checkGenerateName(m, r), fieldpath.As[map[string]any](m.object, "metadata")
	applies := v.options.ServerSideApply
	if _, isList := metadata["managedFields"].([]any); isList && applies {
		problems = append(problems, m.serverSetField(managedFieldsPath))
	}
	if r.creates() {
		if applies && fieldpath.As[string](metadata, "uid") != "" {
			problems = append(problems, m.serverSetField(uidPath))
		}
		return problems
	}
	if v.endpoint(m) != nil {
		return problems // simulate checks the uid and the resourceVersion
	}
	// The client-side patch of a custom resource has only what differs from the installed manifest.
	for _, path := range []Path{uidPath, resourceVersionPath} {
		of := func(object map[string]any) string { return fieldpath.As[string](object, "metadata", path.Field()) }
		sent := applies || r.Installed != nil && of(r.Installed) != of(m.object)
		if sent && of(m.object) != "" && of(m.object) != of(r.Live) {
			problems = append(problems, m.serverSetField(path))
		}
	}
	return problems
}

// serverSetField returns the problem for a field that only the server should set. Such a field is usually left over
// from copying the manifest out of a cluster.
func (m manifest) serverSetField(path Path) Problem {
	if m.get(path) == nil {
		const reason = "the installed manifest sets it, so Helm's patch removes it, but this kind requires it"
		return m.pathProblem(ForbiddenField, path, "cannot drop", reason).
			withHint("upgrade once with Helm 4 and --server-side=true, or once with --force")
	}
	reason := map[string]string{
		"managedFields":   "a server-side apply must not have it",
		"uid":             "no object in the cluster has this uid",
		"resourceVersion": "the server accepts the update only if the live object is at this version",
	}[path.Field()]
	return m.forbidden(path, reason).withHint("remove it: the server sets it")
}

// checkGenerateName reports generateName where Helm needs a real name: to look an object up, to apply it, or to
// delete a hook.
func (v *Validator) checkGenerateName(m manifest, r Request) []Problem {
	if fieldpath.As[string](m.object, "metadata", "generateName") == "" {
		return nil
	}
	applies := v.options.ServerSideApply
	helm4 := applies || r.Helm4
	refuse := func(reason, hint string) Problem {
		return m.forbidden(generateNamePath, reason).withHint(hint)
	}
	const giveName = "set a name; end it in {{ .Release.Revision }} to get a new object in each upgrade"
	switch policies := deletePolicies(m.object); {
	case m.name != "" && helm4 && !r.Hook && r.Installed == nil:
		return []Problem{refuse("Helm 4 refuses it together with a name", "remove it: only the name is used")}
	case m.name != "":
	case applies:
		return []Problem{refuse("a server-side apply needs a name", giveName)}
	case r.Hook && (slices.Contains(policies, beforeCreation) || slices.Contains(policies, "hook-succeeded")):
		return []Problem{refuse("Helm needs a name to delete the hook", giveName)}
	case r.Hook:
	case helm4 && r.creates():
		return []Problem{refuse("Helm 4 installs it, but cannot upgrade it without a name", giveName).asWarning()}
	default:
		return []Problem{refuse("Helm needs a name to look the object up", giveName)}
	}
	return nil
}
