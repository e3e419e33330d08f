package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// PoolAnnotation marks a Node in a cluster file that stands for any number of identical nodes.
const PoolAnnotation = "helm-validate/pool"

// poolLabels are the labels that cloud providers put on the nodes that they add and replace by themselves.
var poolLabels = []string{
	"cloud.google.com/gke-nodepool",
	"doks.digitalocean.com/node-pool",
	"eks.amazonaws.com/nodegroup",
	"karpenter.sh/nodepool",
	"kops.k8s.io/instancegroup",
	"kubernetes.azure.com/agentpool",
}

// instanceLabels differ between the nodes of one pool, or change when the provider updates them.
var instanceLabels = []string{
	"doks.digitalocean.com/node-id",
	"eks.amazonaws.com/nodegroup-image",
	"karpenter.sh/initialized",
	"karpenter.sh/registered",
	"kubernetes.azure.com/node-image-version",
}

// temporaryTaints are prefixes of the taints that controllers set while a node starts, fails or is drained.
var temporaryTaints = []string{
	"node.kubernetes.io/",
	"node.cloudprovider.kubernetes.io/",
	"node.cilium.io/agent-not-ready",
	"karpenter.sh/",
	"DeletionCandidateOfClusterAutoscaler",
	"ToBeDeletedByClusterAutoscaler",
}

// InPool reports whether a node belongs to a group that a cloud provider resizes.
func InPool(node *corev1.Node) bool {
	return slices.ContainsFunc(poolLabels, labels.Set(node.Labels).Has)
}

// LastingTaints returns the taints of a node, without those that come and go by themselves.
func LastingTaints(node *corev1.Node) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(taint corev1.Taint) bool {
		isPrefix := func(prefix string) bool { return strings.HasPrefix(taint.Key, prefix) }
		return slices.ContainsFunc(temporaryTaints, isPrefix)
	})
}

// Nodes returns the cluster's nodes.
func (c *Client) Nodes(ctx context.Context) ([]corev1.Node, error) {
	list, err := listAs[corev1.NodeList](ctx, c, "nodes", "", metav1.ListOptions{})
	return list.Items, err
}

// Pods returns the pods of a namespace, or of all namespaces if it is empty, that match the options' selectors.
func (c *Client) Pods(ctx context.Context, namespace string, options metav1.ListOptions) ([]corev1.Pod, error) {
	list, err := listAs[corev1.PodList](ctx, c, "pods", namespace, options)
	return list.Items, err
}

// listAs lists a core resource that may have thousands of objects. It asks for protobuf, which decodes many times
// faster than JSON. It reads from the server's cache, except when options.Limit is set, because the cache would ignore
// the limit.
func listAs[List any, P interface {
	*List
	runtime.Object
}](ctx context.Context, c *Client, plural, namespace string, options metav1.ListOptions) (P, error) {
	if options.Limit == 0 {
		options.ResourceVersion = "0"
	}
	request := c.discovery.RESTClient().Get().AbsPath("/api/v1").
		NamespaceIfScoped(namespace, namespace != "").
		Resource(plural).
		SpecificallyVersionedParams(&options, scheme.ParameterCodec, corev1.SchemeGroupVersion).
		SetHeader("Accept", runtime.ContentTypeProtobuf+", "+runtime.ContentTypeJSON)
	list := P(new(List))
	body, err := c.paths.Do(request.URL().String(), func() ([]byte, error) { return request.DoRaw(ctx) })
	if err == nil {
		_, _, err = scheme.Codecs.UniversalDeserializer().Decode(body, nil, list)
	}
	return list, err
}

// addNodes adds the nodes, in a form that stays the same while their status changes and their pools are resized.
func (s *snapshotBuilder) addNodes(ctx context.Context) error {
	nodes, err := s.Nodes(ctx)
	if apierrors.IsForbidden(err) {
		s.unread[NodeAPI] = notPermitted
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read the cluster's nodes: %w", err)
	}
	for i := range nodes {
		s.add(relevantNodeFields(&nodes[i]))
	}
	return nil
}

// relevantNodeFields returns the fields of a node that the scheduler uses. Nodes of one pool give the same result if
// they differ only in their names.
func relevantNodeFields(node *corev1.Node) map[string]any {
	var taints []any
	for _, taint := range LastingTaints(node) {
		kept := map[string]any{"key": taint.Key, "effect": string(taint.Effect)}
		if taint.Value != "" {
			kept["value"] = taint.Value
		}
		taints = append(taints, kept)
	}
	allocatable := map[string]any{}
	for name, amount := range node.Status.Allocatable {
		if InPool(node) && (name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage) {
			// Machines of one type report slightly different amounts.
			const step = 256 << 20
			amount = *apiresource.NewQuantity((amount.Value()+step-1)/step*step, apiresource.BinarySI)
		}
		allocatable[string(name)] = amount.String()
	}
	nodeLabels := map[string]any{}
	for key, value := range node.Labels {
		nodeLabels[key] = value
	}
	metadata := map[string]any{"name": node.Name, "labels": nodeLabels}
	kept := map[string]any{"apiVersion": NodeAPI.Version, "kind": NodeAPI.Kind, "metadata": metadata}
	kept["status"] = map[string]any{"allocatable": allocatable}
	if taints != nil {
		kept["spec"] = map[string]any{"taints": taints}
	}
	if InPool(node) {
		maps.DeleteFunc(nodeLabels, func(key string, value any) bool {
			namesNode := value == node.Name || value == node.Labels[corev1.LabelHostname] && value != ""
			return namesNode || slices.Contains(instanceLabels, key)
		})
		delete(metadata, "name")
		text, _ := json.Marshal(kept) // strings always encode
		metadata["name"] = fmt.Sprintf("pool-%.5x", sha256.Sum256(text))
		metadata["annotations"] = map[string]any{PoolAnnotation: "true"}
	}
	return kept
}
