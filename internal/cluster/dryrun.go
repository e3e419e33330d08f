package cluster

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"helm-validate/internal/base/helmpatch"
)

// Manager is the name under which the server records the fields that Helm has set.
const Manager = "helm"

// A Method is a way to send an object.
type Method int

// The methods. Apply is server-side apply.
const (
	Create Method = iota
	Patch
	Replace
	Apply
)

// A Request is one write, as Helm would send it.
type Request struct {
	Reference
	Method Method
	// Object is the request's body, unless the method is Patch.
	Object map[string]any
	Patch  helmpatch.Patch
	// Strict refuses unknown fields, and Force takes fields from other managers.
	Strict, Force bool
}

// An Answer is the server's response to a dry run.
type Answer struct {
	// Refusal is nil if the request would succeed.
	Refusal  *metav1.Status
	Warnings []string
}

// Try sends a request as a dry run. It returns an error only if the server did not answer.
func (c *Client) Try(ctx context.Context, r Request) (answer Answer, err error) {
	ctx = context.WithValue(ctx, warningCollector{}, &answer.Warnings)
	dryRun, validation := []string{metav1.DryRunAll}, ""
	if r.Strict {
		validation = metav1.FieldValidationStrict
	}
	endpoint, object := c.endpoint(r.Reference), &unstructured.Unstructured{Object: r.Object}
	patching := metav1.PatchOptions{DryRun: dryRun, FieldManager: Manager, FieldValidation: validation}
	switch r.Method {
	case Create:
		options := metav1.CreateOptions{DryRun: dryRun, FieldManager: Manager, FieldValidation: validation}
		_, err = endpoint.Create(ctx, object, options)
	case Replace:
		options := metav1.UpdateOptions{DryRun: dryRun, FieldManager: Manager, FieldValidation: validation}
		_, err = endpoint.Update(ctx, object, options)
	case Patch:
		_, err = endpoint.Patch(ctx, r.Name, r.Patch.Type, r.Patch.Body, patching)
	case Apply:
		var body []byte
		if body, err = object.MarshalJSON(); err == nil {
			patching.Force = &r.Force
			_, err = endpoint.Patch(ctx, r.Name, types.ApplyPatchType, body, patching)
		}
	}
	if refusal, is := errors.AsType[*apierrors.StatusError](err); is {
		answer.Refusal, err = &refusal.ErrStatus, nil
	}
	return answer, err
}

// warningCollector appends the server's warnings to a slice in the request's context. It is also the context key of
// that slice.
type warningCollector struct{}

func (warningCollector) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if warnings, wanted := ctx.Value(warningCollector{}).(*[]string); wanted && text != "" {
		*warnings = append(*warnings, text)
	}
}
