package validate

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// A Request is what Helm asks of the server for one object.
type Request struct {
	Object    map[string]any
	Installed map[string]any
	Live      map[string]any
	Hook      bool
	Helm4     bool
}

// CheckRequest returns all that is wrong with a request.
func (v *Validator) CheckRequest(r Request) ([]Problem, error) {
	problems, err := v.Check(r.Object)
	if r.Installed != nil && !r.Hook {
		problems = append(problems, v.CheckUpgrade(r.Installed, r.Object)...)
	}
	return tidy(problems), err
}

// Explain turns a server's answer to a request into problems.
func (v *Validator) Explain(r Request, status *metav1.Status, warnings []string) []Problem {
	s := newManifest(r.Object)
	var problems []Problem
	if status != nil {
		problems = append(problems, s.problem(ClusterRefusal, kindPath, "refusal", string(status.Reason)))
	}
	for _, warning := range warnings {
		problems = append(problems, s.explainWarning(warning, s.api.Schema(v.minor)))
	}
	return tidy(problems)
}
