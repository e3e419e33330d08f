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
func (v *Validator) checkMetadata(s manifest, r Request) []Problem {
	problems, metadata := v.checkGenerateName(s, r), fieldpath.As[map[string]any](s.object, "metadata")
	applies := v.options.ServerSideApply
	if _, isList := metadata["managedFields"].([]any); isList && applies {
		problems = append(problems, s.serverSetField(managedFieldsPath))
	}
	if r.creates() {
		if applies && fieldpath.As[string](metadata, "uid") != "" {
			problems = append(problems, s.serverSetField(uidPath))
		}
		return problems
	}
	if v.endpoint(s) != nil {
		return problems // simulate checks the uid and the resourceVersion
	}
	// The client-side patch of a custom resource has only what differs from the installed manifest.
	for _, path := range []Path{uidPath, resourceVersionPath} {
		of := func(object map[string]any) string { return fieldpath.As[string](object, "metadata", path.Field()) }
		sent := applies || r.Installed != nil && of(r.Installed) != of(s.object)
		if sent && of(s.object) != "" && of(s.object) != of(r.Live) {
			problems = append(problems, s.serverSetField(path))
		}
	}
	return problems
}

// serverSetField returns the problem for a field that only the server should set. Such a field is usually left over
// from copying the manifest out of a cluster.
func (s manifest) serverSetField(path Path) Problem {
	if s.get(path) == nil {
		const reason = "the installed manifest has it, so Helm's patch erases it, and this kind needs one"
		return s.fieldProblem(ForbiddenField, path, "cannot drop", shortPath(path), reason).
			withHint("upgrade once with Helm 4 and --server-side=true, or once with --force")
	}
	reason := map[string]string{
		"managedFields":   "a server-side apply must not have it",
		"uid":             "the cluster has no such object with this uid",
		"resourceVersion": "the server takes the update only if the live object is at this version",
	}[path.Field()]
	return s.forbidden(path, reason).withHint("remove it: the server sets it")
}

// checkGenerateName reports generateName where Helm needs a real name: to look an object up, to apply it, or to
// delete a hook.
func (v *Validator) checkGenerateName(s manifest, r Request) []Problem {
	if fieldpath.As[string](s.object, "metadata", "generateName") == "" {
		return nil
	}
	applies := v.options.ServerSideApply
	helm4 := applies || r.Helm4
	refuse := func(reason, hint string) Problem {
		return s.forbidden(generateNamePath, reason).withHint(hint)
	}
	const giveName = "give it a name; one that ends in {{ .Release.Revision }} is new in each upgrade"
	switch policies := deletePolicies(s.object); {
	case s.name != "" && helm4 && !r.Hook && r.Installed == nil:
		return []Problem{refuse("Helm 4 refuses it together with a name", "remove it: only the name is used")}
	case s.name != "":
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
