// Package apistatus classifies the API server's refusals. It matches a status's message where no field gives the cause.
package apistatus

import (
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var (
	objectPrefix  = regexp.MustCompile(`^[\w.-]+(?: "[^"]*")? is (?:forbidden|invalid): `)
	denial        = regexp.MustCompile(`(ValidatingAdmissionPolicy|admission webhook) .*? denied (the )?request:?\s*`)
	noPermission  = regexp.MustCompile(`[Uu]ser ".*" cannot \w+ resource|attempting to grant RBAC permissions`)
	webhookFailed = regexp.MustCompile(`failed calling webhook|does not support dry run|conversion webhook`)
)

// Reason returns the message of a status without its first words, which only name the object.
func Reason(status *metav1.Status) string { return objectPrefix.ReplaceAllString(status.Message, "") }

// Denial reports whether a message is a denial by a webhook or an admission policy. If so, it returns
// the part that the author of the webhook or policy wrote, and otherwise the whole message.
func Denial(message string) (text string, denied bool) {
	if found := denial.FindStringIndex(message); found != nil {
		return message[found[1]:], true
	}
	return message, false
}

// LacksPermission reports whether RBAC does not allow the user to make the request.
func LacksPermission(status *metav1.Status) bool { return noPermission.MatchString(status.Message) }

// LacksNamespace reports whether the object's namespace does not exist.
func LacksNamespace(status *metav1.Status) bool {
	return status.Reason == metav1.StatusReasonNotFound && status.Details != nil && status.Details.Kind == "namespaces"
}

// WebhookFailed reports whether a webhook could not be called, and so neither allowed nor denied the request.
func WebhookFailed(status *metav1.Status) bool { return webhookFailed.MatchString(status.Message) }
