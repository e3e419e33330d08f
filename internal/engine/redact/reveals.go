package redact

// Reveals reports whether a line of a template, a manifest or a values file has a secret in it.
func (r *Redactor) Reveals(line string) bool { return r.secrets.hideInSource(line) != line }
