package rollout

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/client-go/informers"
	coreinformers "k8s.io/client-go/informers/core"
	corev1informers "k8s.io/client-go/informers/core/v1"
	corev1listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/interpodaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/podtopologyspread"

	"helm-validate/internal/cluster"
)

// A node is a Kubernetes Node in the simulation, together with its pods.
type node struct {
	*framework.NodeInfo
	// original is the cluster's Node object. If that object stands for a whole node pool, several nodes share it.
	original *corev1.Node
	free     corev1.ResourceList
	// isExtra is set if the simulation added the node to a pool, as an autoscaler would. A pool always has one empty
	// node, for which isSpare is set. Placing a pod on that node adds a new empty one.
	isExtra, isSpare bool
}

// A scheduler places pods on nodes.
type scheduler struct {
	nodes []*node
	infos []fwk.NodeInfo
	// first maps each of the cluster's Node objects to the first node that was made from it.
	first map[*corev1.Node]*node
	// If packs is set, the scheduler prefers the fullest node. Otherwise it prefers the emptiest, as Kubernetes does.
	packs   bool
	plugins []filterPlugin
	// work counts the nodes that have been tried.
	work int
}

// A filterPlugin is one of the scheduler's plugins that look at the pods of all nodes.
type filterPlugin interface {
	fwk.PreFilterPlugin
	fwk.FilterPlugin
}

// newScheduler returns a scheduler for the nodes. neighbours are the pods outside the release that already run on them.
func newScheduler(nodes []*corev1.Node, neighbours []*corev1.Pod, packs bool) *scheduler {
	s := &scheduler{first: map[*corev1.Node]*node{}, packs: packs}
	byName := map[string]*node{}
	for _, original := range nodes {
		s.first[original] = s.addNode(original)
		byName[original.Name] = s.first[original]
	}
	for _, pod := range neighbours {
		if n := byName[pod.Spec.NodeName]; n != nil {
			s.bind(pod, requestsOf(pod), n)
		}
	}
	features := feature.Features{
		EnableNodeInclusionPolicyInPodTopologySpread: true,
		EnableMatchLabelKeysInPodTopologySpread:      true,
		EnableTaintTolerationComparisonOperators:     true,
	}
	// The plugins fail only for invalid arguments.
	ctx, h := context.Background(), handle{snapshot: snapshot{scheduler: s}}
	spreadArguments := &config.PodTopologySpreadArgs{DefaultingType: config.ListDefaulting}
	spread, _ := podtopologyspread.New(ctx, spreadArguments, h, features)
	affinity, _ := interpodaffinity.New(ctx, &config.InterPodAffinityArgs{}, h, features)
	s.plugins = []filterPlugin{spread.(filterPlugin), affinity.(filterPlugin)}
	return s
}

func (s *scheduler) addNode(original *corev1.Node) *node {
	n := &node{NodeInfo: framework.NewNodeInfo(), original: original, free: original.Status.Allocatable}
	object := *original
	object.Spec.Taints = cluster.LastingTaints(original)
	if representsPool(original) {
		n.isSpare = true
		n.isExtra = s.first[original] != nil
		object.Name = fmt.Sprintf("%s-%d", original.Name, len(s.nodes))
		object.Labels = labels.Merge(original.Labels, labels.Set{corev1.LabelHostname: object.Name})
	}
	n.SetNode(&object)
	s.nodes = append(s.nodes, n)
	s.infos = append(s.infos, n.NodeInfo)
	return n
}

func (s *scheduler) bind(pod *corev1.Pod, requests corev1.ResourceList, n *node) {
	n.AddPod(pod)
	n.free = quotav1.Subtract(n.free, requests)
	if n.isSpare {
		n.isSpare = false
		s.addNode(n.original)
	}
}

func (s *scheduler) unbind(pod *corev1.Pod, requests corev1.ResourceList, n *node) {
	_ = n.RemovePod(klog.Logger{}, pod) // bind has added it
	n.free = quotav1.Add(n.free, requests)
}

// choose returns the best of the candidates for a pod. If there is none, it returns how many nodes each filter has
// rejected.
func (s *scheduler) choose(t *template, pod *corev1.Pod, candidates []*node) (best *node, _ map[rejection]int) {
	s.work += len(candidates)
	rejections := map[rejection]int{}
	rejectionByPlugins := s.prepare(pod)
	for _, n := range candidates {
		why := t.unfit[n.original]
		if why.filter == passed {
			why = t.rejectionByPods(n)
		}
		if why.filter == passed {
			why = rejectionByPlugins(n)
		}
		if why.filter != passed && !n.isExtra {
			rejections[why]++
		} else if why.filter == passed && (best == nil || s.prefers(n, best)) {
			best = n
		}
	}
	return best, rejections
}

func (s *scheduler) prefers(a, b *node) bool {
	if s.packs {
		return a.load() > b.load()
	}
	return a.load() < b.load()
}

// load returns how full a node is. A pod without requests counts with the scheduler's default requests.
func (n *node) load() float64 {
	share := func(requested, allocatable int64) float64 { return float64(requested) / float64(max(allocatable, 1)) }
	return share(n.NonZeroRequested.MilliCPU, n.Allocatable.MilliCPU) +
		share(n.NonZeroRequested.Memory, n.Allocatable.Memory)
}

// prepare returns a function that runs the plugins' filters for a pod.
func (s *scheduler) prepare(pod *corev1.Pod) func(*node) rejection {
	ctx, state := context.Background(), framework.NewCycleState()
	active := slices.DeleteFunc(slices.Clone(s.plugins), func(plugin filterPlugin) bool {
		if pod.Spec.NodeName != "" {
			return true
		}
		_, status := plugin.PreFilter(ctx, state, pod, s.infos)
		return !status.IsSuccess() // the plugin has nothing to check
	})
	s.work += len(active) * len(s.nodes)
	return func(n *node) rejection {
		for _, plugin := range active {
			switch status := plugin.Filter(ctx, state, pod, n.NodeInfo); {
			case !status.IsRejected():
			case plugin.Name() == podtopologyspread.Name:
				return rejection{filter: bySpread}
			case status.Message() == interpodaffinity.ErrReasonAffinityRulesNotMatch:
				return rejection{filter: byPodAffinity}
			default:
				return rejection{filter: byAntiAffinity}
			}
		}
		return rejection{}
	}
}

// A handle gives the plugins the few parts of the scheduler's framework that they use. Implementing fwk.Handle at all
// links the types of client-go's whole clientset. That is the price of running the real plugins; it makes the program
// larger, but none of that code runs.
type handle struct {
	fwk.Handle
	snapshot snapshot
}

func (h handle) SnapshotSharedLister() fwk.SharedLister { return h.snapshot }

func (h handle) Parallelizer() fwk.Parallelizer { return serial{} }

func (h handle) SharedInformerFactory() informers.SharedInformerFactory { return noInformers{} }

// The plugins use informers only to list namespaces, and these informers return an empty list. The real factory would
// link the informers of every API, and make the program megabytes larger.
type (
	noInformers struct {
		informers.SharedInformerFactory
	}
	noCoreInformers   struct{ coreinformers.Interface }
	noCoreV1Informers struct{ corev1informers.Interface }
	noNamespaces      struct {
		corev1informers.TypedNamespaceInformer
	}
)

func (noInformers) Core() coreinformers.Interface { return noCoreInformers{} }

func (noCoreInformers) V1() corev1informers.Interface { return noCoreV1Informers{} }

func (noCoreV1Informers) Namespaces() corev1informers.TypedNamespaceInformer { return noNamespaces{} }

func (noNamespaces) Lister() corev1listers.NamespaceLister {
	return corev1listers.NewNamespaceLister(cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil))
}

type serial struct{}

func (serial) Until(_ context.Context, pieces int, work workqueue.DoWorkPieceFunc, _ string) {
	for piece := range pieces {
		work(piece)
	}
}

// A snapshot lists a scheduler's nodes for its plugins.
type snapshot struct {
	fwk.SharedLister
	fwk.NodeInfoLister
	scheduler *scheduler
}

func (s snapshot) NodeInfos() fwk.NodeInfoLister { return s }

func (s snapshot) HavePodsWithRequiredAntiAffinityList() (infos []fwk.NodeInfo, _ error) {
	for _, n := range s.scheduler.nodes {
		if len(n.PodsWithRequiredAntiAffinity) > 0 {
			infos = append(infos, n.NodeInfo)
		}
	}
	return infos, nil
}
