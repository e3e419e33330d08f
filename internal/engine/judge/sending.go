package judge

import (
	"helm-validate/internal/base/annotation"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// Sending describes how documents reach the cluster, and which objects exist there. The zero
// value describes plain manifests that are created.
type Sending struct {
	// ByHelm is set if Helm sends the documents as a release, and Helm4 if that is Helm 4.
	ByHelm, Helm4 bool
	// Applies is set if the documents are sent with server-side apply.
	Applies bool
	// Installed holds the manifests that the documents replace, and Live the objects that the cluster has.
	Installed, Live map[validate.Identity]map[string]any
	// MayExist is set for an upgrade whose installed objects are not known.
	MayExist bool
	// UpdatesCRDs is set if the CRDs in crds/ are updated like other objects. Helm itself only creates them.
	UpdatesCRDs bool
}

// request returns the request that sends a document to the server.
func (c Checker) request(d *renderer.Document) validate.Request {
	r := validate.Request{Object: d.Object(), Helm4: c.Sending.Helm4}
	r.Hook = !d.InCRDsFolder() && annotation.Hooks(r.Object) != nil
	isOnlyCreated := d.InCRDsFolder() && !c.Sending.UpdatesCRDs
	if len(c.Sending.Installed)+len(c.Sending.Live) == 0 || isOnlyCreated && !c.Sending.Applies {
		return r
	}
	id := c.Validator.Identify(r.Object)
	r.Live = c.Sending.Live[id]
	if !r.Hook && !isOnlyCreated {
		r.Installed = c.Sending.Installed[id]
	}
	return r
}

// send returns the problems that the server would find in the request for a document.
func (c Checker) send(d *renderer.Document) ([]validate.Problem, error) {
	switch r := c.request(d); {
	case r.Installed == nil && r.Live == nil && c.Sending.MayExist && !r.Hook:
		return c.Validator.CheckRequest(validate.Request{Object: r.Object, MayExist: true})
	case r.Installed == nil && !c.Sending.ByHelm:
		return c.Validator.Check(r.Object)
	default:
		return c.Validator.CheckRequest(r)
	}
}

// IsCreated reports whether Helm is certain to send a create request for a document, which
// fails if the object exists.
func (c Checker) IsCreated(d *renderer.Document) bool {
	r := c.request(d)
	return c.Sending.ByHelm && !c.Sending.Applies && !c.Sending.MayExist && !d.InCRDsFolder() && r.Installed == nil &&
		r.Live == nil
}

// InstalledAs returns the object that a document is to replace, or nil.
func (c Checker) InstalledAs(d *renderer.Document) map[string]any {
	r := c.request(d)
	if r.Installed == nil {
		return r.Live
	}
	return r.Installed
}
