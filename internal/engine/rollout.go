package engine

import (
	"context"
	"slices"

	"helm-validate/internal/base/images"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/rollout"
)

// checkRollout adds the problems that keep the release's pods from running after the API server
// has accepted its objects.
func (r *run) checkRollout(ctx context.Context, result *judge.Result) {
	if r.postRendered != nil {
		result = &r.postRendered.added // its documents are the ones that are sent
	}
	if result.Checker.Validator == nil {
		return
	}
	c := rollout.Case{
		Result:        *result,
		Plan:          &r.plan,
		HasOtherHooks: r.hasOtherHooks,
		Client:        r.Cluster.Client,
		OnlyNewImages: r.Previous != nil,
		Placeholder:   Unknown,
	}
	if file, _ := r.clusterFile(); file != nil { // prepare has reported any error
		c.File = file.Snapshot
	}
	if r.Checks.Images {
		c.Registries, _ = r.Cache.registries.Do(r.Checks.Registries, func() (*images.Client, error) {
			return images.NewClient(r.Checks.Registries), nil
		})
	}
	r.panics.Run(func() {
		problems, notes := rollout.Check(ctx, c)
		result.Problems = r.dropDueToUnknowns(problems)
		r.notes = append(r.notes, notes...)
	})
	refusesPods := func(p judge.Problem) bool { return p.RefusesPods && !p.Warning }
	r.helmFails = r.helmFails || r.Operation.InPostRenderer && slices.ContainsFunc(result.Problems, refusesPods)
}
