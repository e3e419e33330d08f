package operation

import "helm-validate/renderer"

// A Phase is a part of an operation.
type Phase = phase

// These are the phases that the rollout needs.
const (
	PreHook  = preHook
	Manifest = manifest
	PostHook = postHook
	Never    = never
)

// PhaseOf returns the first phase in which the operation is sure to send a document.
func (p *Plan) PhaseOf(d *renderer.Document) Phase { return p.phaseOf(d) }
