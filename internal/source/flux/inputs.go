package flux

import (
	"cmp"
	"fmt"
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// This file finds the ConfigMaps and Secrets that values and variables are taken from.

// secretMakers are the kinds whose controllers create a Secret, by default with the same name.
var secretMakers = []string{"ExternalSecret", "SealedSecret", "SopsSecret", "OnePasswordItem", "VaultStaticSecret"}

// input returns the object that an entry of valuesFrom or substituteFrom names. If a required object is not in
// the repository, it records a note or a failure on the target.
func (c *cluster) input(t *deploy.Target, entry placed.Value) placed.Value {
	reference := referenceIn(t, entry)
	object := c.Lookup(t, reference)
	// The root may be only one of several folders that are applied together.
	if !object.Exists() && t.Parent.Parent == nil {
		object = deploy.Decrypted(c.LookAround(t, reference))
	}
	switch {
	case object.Exists(), entry.Is("optional"):
	case deploy.IsUnknown(reference.Name), c.isMadeInCluster(t, reference):
		t.Note("the Secrets that are made in the cluster were not read, and what they may set was not checked")
	default:
		hint := "Flux fails unless the cluster has it"
		if reference.Kind == "ConfigMap" {
			hint += "; to check with its values, keep a copy of it in a file that nothing applies"
		}
		t.Fail(rule.MissingInput, entry.Get("name"),
			fmt.Sprintf("no manifest in the repository makes the %s, so what it may set was not checked", reference),
			cmp.Or(c.Suggest(reference), hint))
	}
	return object
}

func (c *cluster) isMadeInCluster(t *deploy.Target, secret deploy.Reference) bool {
	return secret.Kind == "Secret" && (slices.ContainsFunc(secretMakers, func(kind string) bool {
		return c.Lookup(t, deploy.Reference{Kind: kind, Namespace: secret.Namespace, Name: secret.Name}).Exists()
	}) || slices.ContainsFunc(c.OfKind("ExternalSecret"), func(maker placed.Value) bool {
		return maker.Text("spec", "target", "name") == secret.Name
	}))
}
