package gitops

import "helm-validate/internal/base/referent"

// declaredReferents returns, for each cluster of a tree, the objects that other objects can refer to by name, such as
// ConfigMaps and Secrets.
func declaredReferents(t *tree) map[string]referent.Set {
	byCluster := map[string]referent.Set{}
	for _, target := range t.Targets {
		cluster := target.Cluster()
		if byCluster[cluster] == nil {
			byCluster[cluster] = referent.Set{}
		}
		for _, object := range target.Objects {
			data, _ := object.Data.(map[string]any)
			byCluster[cluster].Add(referent.Of(data, target.Operation.Namespace)...)
		}
	}
	return byCluster
}
