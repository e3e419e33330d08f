package validate

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These responses come from servers that TestRequestsAgainstServer cannot start: older ones, and ones with
// policies, webhooks and further admission plugins.
func TestExplain(t *testing.T) {
	const (
		pod = "Pod: {metadata: {namespace: shop-jobs, labels: {in: shop-jobs}}, " +
			"spec: {priorityClassName: urgent, containers: [{name: app, image: docker.io/shop:1}]}}"
		deployment = "Deployment: {spec: {replicas: 8, minReadySeconds: 5, " +
			"$POD {containers: [{name: app, image: a}]}}}}"
		policy = `deployments.apps "shop" is forbidden: ` +
			`ValidatingAdmissionPolicy 'app' with binding 'a' denied request: `
	)
	forbidden := func(message string) metav1.Status {
		return metav1.Status{Reason: metav1.StatusReasonForbidden, Message: message}
	}
	invalid := func(message string, causes ...metav1.StatusCause) metav1.Status {
		details := &metav1.StatusDetails{Causes: causes}
		return metav1.Status{Reason: metav1.StatusReasonInvalid, Message: message, Details: details}
	}
	for _, c := range []struct {
		name, installed, object string
		status                  metav1.Status
		want, words             string
	}{
		{"a policy's own message", "", deployment,
			invalid(policy+"at most 5 replicas", metav1.StatusCause{Message: "at most 5 replicas"}),
			"cluster-refusal kind", "the cluster refuses Deployment shop: ValidatingAdmissionPolicy"},
		{"a policy's expression", "", deployment, invalid(policy + "failed expression: object.spec.replicas <= 5"),
			"cluster-refusal spec.replicas", "<= 5"},
		{"a webhook", "", pod,
			forbidden(`admission webhook "images.example" denied the request: container "app" uses docker.io/shop:1.`),
			"cluster-refusal spec.containers[0].image", "images.example"},
		{"a class", "", pod, forbidden(`pods "shop" is forbidden: no PriorityClass with name urgent was found`),
			"cluster-refusal spec.priorityClassName", "urgent"},
		{"a namespace", "", pod,
			metav1.Status{Reason: metav1.StatusReasonNotFound, Message: `namespaces "shop-jobs" not found`,
				Details: &metav1.StatusDetails{Kind: "namespaces"}},
			"cluster-refusal metadata.namespace", "not found"},
		{"no permission", "", "Role: {rules: [{resources: [roles]}]}",
			forbidden(`roles "shop" is forbidden: User "guest" cannot create resource "roles"`), "cluster-refusal kind",
			"guest"},
		{"a webhook that quotes a secret", "", "Secret: {data: {a: aHVudGVyMg==}, stringData: {pin: '12'}}",
			forbidden(`admission webhook "w" denied the request: hunter2, aHVudGVyMg== and 12 are under 128 bits`),
			"cluster-refusal kind", "***, *** and *** are under 128 bits"},
		{"Go's notation", "", "Basket: {spec: {tags: {a: b}}}",
			invalid("",
				metav1.StatusCause{Type: metav1.CauseTypeFieldValueInvalid, Field: "spec.tags",
					Message: `Invalid value: map[string]interface {}{"a":"b"}: needs an owner`}),
			"invalid-value spec.tags", "Basket shop: needs an owner"},
		{"an immutable spec of an unknown kind", "Basket: {spec: {size: 1, owner: a}}",
			"Basket: {spec: {size: 1, owner: b}}",
			invalid("",
				metav1.StatusCause{Type: metav1.CauseTypeFieldValueInvalid, Field: "spec",
					Message: `Invalid value: "object": spec is immutable`}),
			"immutable-field spec.owner", `it was "a" and is now "b"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := Request{Object: short(t, c.object)}
			if c.installed != "" {
				r.Installed = short(t, c.installed)
			}
			problems := newValidator(t, Options{}).Explain(r, &c.status, nil)
			expect(t, "Explain", problems, c.want)
			if len(problems) != 1 || !strings.Contains(problems[0].Message, c.words) {
				t.Errorf("want one message with %q", c.words)
			}
		})
	}
}

func TestExplainKeepsEveryWarning(t *testing.T) {
	warnings := []string{"would violate PodSecurity", "breaks a policy"}
	problems := newValidator(t, Options{}).Explain(Request{Object: short(t, "ConfigMap: {}")}, nil, warnings)
	const want = "ConfigMap shop: would violate PodSecurity; breaks a policy"
	if len(problems) != 1 || !problems[0].Warning || problems[0].Message != want {
		t.Errorf("got %v", problems)
	}
}
