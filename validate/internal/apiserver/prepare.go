package apiserver

import "k8s.io/apimachinery/pkg/runtime"

// Prepare returns the object next as validating admission sees it: defaulted, and modified by the kind's
// strategy. live is the existing object, or nil for a create. The result is nil if either cannot be decoded.
func (k *Kind) Prepare(minor int, live, next map[string]any) (prepared map[string]any) {
	defer emulate(minor)()
	defer new(Verdict).recoverPanic()
	var decoded runtime.Object
	if live == nil {
		decoded, _ = k.create(next)
	} else {
		decoded = k.prepareUpdate(live, next)
	}
	if decoded != nil {
		prepared, _ = k.encode(decoded)
	}
	return prepared
}

func (k *Kind) prepareUpdate(live, next map[string]any) runtime.Object {
	stored, _, err := k.receive(live)
	if err != nil {
		return nil
	}
	decoded, metadata, err := k.receive(next)
	if err != nil {
		return nil
	}
	ctx := k.context(metadata)
	inherit(metadata, stored)
	allocate(ctx, decoded, stored)
	k.strategy.PrepareForUpdate(ctx, decoded, stored)
	return decoded
}
