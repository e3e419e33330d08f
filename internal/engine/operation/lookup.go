package operation

import (
	"cmp"
	"encoding/base64"

	"helm-validate/internal/base/fieldpath"
)

// LookupInstalled implements the template function lookup for an upgrade without a cluster. Charts look up their
// own Secrets to keep a password, and may fail if they find none. It finds only Secrets and ConfigMaps, because
// the cluster adds fields to other objects that a chart may want to read.
func (p *Plan) LookupInstalled(apiVersion, kind, namespace, name string) (map[string]any, error) {
	if apiVersion != "v1" || kind != "Secret" && kind != "ConfigMap" {
		return nil, nil
	}
	for _, d := range p.Installed {
		head := d.Head()
		if head.Kind == kind && head.Name == name && cmp.Or(head.Namespace, p.namespace()) == namespace {
			return asStored(d.Object(), namespace), nil
		}
	}
	return nil, nil
}

// asStored returns a copy of a manifest as the server stores it: with a namespace, and with stringData moved to data.
func asStored(manifest map[string]any, namespace string) map[string]any {
	stored := fieldpath.New("metadata", "namespace").With(fieldpath.Clone(manifest), namespace)
	for key, value := range fieldpath.As[map[string]any](manifest, "stringData") {
		text, _ := fieldpath.Text(value)
		stored = fieldpath.New("data", key).With(stored, base64.StdEncoding.EncodeToString([]byte(text)))
	}
	return fieldpath.New("stringData").Without(stored).(map[string]any)
}
