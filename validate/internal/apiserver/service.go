package apiserver

import (
	"context"
	"errors"
	"math"
	"net"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/registry/core/service/ipallocator"
	"k8s.io/kubernetes/pkg/registry/core/service/portallocator"
	servicestorage "k8s.io/kubernetes/pkg/registry/core/service/storage"
)

// allocate gives a Service its IP families, cluster IPs and node ports, as the server's storage layer
// does before validation. It does nothing for other kinds. stored is nil for a create.
func allocate(ctx context.Context, object, stored runtime.Object) field.ErrorList {
	service, isService := object.(*core.Service)
	if !isService {
		return nil
	}
	services, err := serviceStorage()
	defer nodePorts.lockFor(service)()
	// The options leave DryRun unset: a dry run could assign a node port that a later entry of spec.ports requests.
	switch {
	case err != nil:
	case stored == nil:
		_, err = services.BeginCreate(ctx, object, &metav1.CreateOptions{})
	default:
		_, err = services.BeginUpdate(ctx, object, stored, &metav1.UpdateOptions{})
	}
	if err == nil {
		return impossiblePorts(service)
	}
	if status, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus && apierrors.IsInvalid(err) {
		return unflatten(status.Status().Details.Causes)
	}
	if strings.Contains(err.Error(), "HealthCheck NodePort") {
		path := field.NewPath("spec", "healthCheckNodePort")
		return field.ErrorList{field.Duplicate(path, service.Spec.HealthCheckNodePort)}
	}
	return rejection(err).Errors
}

// impossiblePorts reports node ports that are outside the range of any cluster.
func impossiblePorts(service *core.Service) (errs field.ErrorList) {
	if service.Spec.Type != core.ServiceTypeNodePort && service.Spec.Type != core.ServiceTypeLoadBalancer {
		return nil
	}
	for i, port := range service.Spec.Ports {
		if port.NodePort < 0 || port.NodePort > math.MaxUint16 {
			errs = append(errs, field.Invalid(field.NewPath("spec", "ports").Index(i).Child("nodePort"), port.NodePort,
				"must be a port in the cluster's range for node ports, which is usually 30000-32767"))
		}
	}
	return errs
}

// dropFollowOnErrors removes the "healthCheckNodePort is required" error from errs if failed, the errors of allocate,
// is not empty. The port is then missing only because allocation failed. The server stops at that point, but we go on
// to validate, in order to report the other errors too.
func dropFollowOnErrors(failed, errs field.ErrorList) field.ErrorList {
	return slices.DeleteFunc(errs, func(err *field.Error) bool {
		return len(failed) > 0 && err.Type == field.ErrorTypeRequired && err.Field == "spec.healthCheckNodePort"
	})
}

// unflatten recovers field errors from the causes made by apierrors.NewInvalid, which read "Type: value: detail".
func unflatten(causes []metav1.StatusCause) field.ErrorList {
	var errs field.ErrorList
	for _, cause := range causes {
		parts := strings.SplitN(cause.Message, ": ", 3)
		detail := parts[len(parts)-1]
		errs = append(errs, &field.Error{Type: field.ErrorType(cause.Type), Field: cause.Field, Detail: detail})
	}
	return errs
}

// serviceStorage is the Service storage layer of a dual-stack cluster in which every address and port is free.
var serviceStorage = sync.OnceValues(func() (*servicestorage.REST, error) {
	addresses := map[core.IPFamily]ipallocator.Interface{
		core.IPv4Protocol: freeAddresses{next: net.ParseIP("10.96.0.10")},
		core.IPv6Protocol: freeAddresses{next: net.ParseIP("fd00::10")},
	}
	options := generic.RESTOptions{
		ResourcePrefix: "services", StorageConfig: &storagebackend.ConfigForResource{}, Decorator: noStorage,
	}
	services, _, _, err := servicestorage.NewREST(options, core.IPv4Protocol, addresses, &nodePorts, nil, nil, nil)
	return services, err
})

func noStorage(*storagebackend.ConfigForResource, string, func(runtime.Object) (string, error), func() runtime.Object,
	func() runtime.Object, storage.AttrFunc, storage.IndexerFuncs, *cache.Indexers,
) (storage.Interface, factory.DestroyFunc, error) {
	return nil, nil, nil
}

// freeAddresses is an IP allocator that grants any address. It has only the methods that allocate needs.
type freeAddresses struct {
	ipallocator.Interface
	next net.IP
}

func (freeAddresses) Allocate(net.IP) error           { return nil }
func (freeAddresses) Release(net.IP) error            { return nil }
func (f freeAddresses) AllocateNext() (net.IP, error) { return f.next, nil }

// nodePorts is the port allocator of serviceStorage.
var nodePorts freePorts

// freePorts is a port allocator that grants any port once, to one Service at a time.
// It has only the methods that allocate needs.
type freePorts struct {
	portallocator.Interface
	mutex sync.Mutex
	// requested holds the node ports that the Service asks for. granted holds those allocated to it so far.
	requested, granted sets.Set[int]
}

// lockFor frees all ports, and reserves the allocator for one Service.
func (p *freePorts) lockFor(service *core.Service) (unlock func()) {
	p.mutex.Lock()
	p.requested, p.granted = sets.New(int(service.Spec.HealthCheckNodePort)), sets.New[int]()
	for _, port := range service.Spec.Ports {
		p.requested.Insert(int(port.NodePort))
	}
	return p.mutex.Unlock
}

func (p *freePorts) Allocate(port int) error {
	if p.granted.Has(port) {
		return portallocator.ErrAllocated
	}
	p.granted.Insert(port)
	return nil
}

// AllocateNext picks a port above the usual range, so that no other Service is likely to ask for it.
func (p *freePorts) AllocateNext() (int, error) {
	port := 32769
	for p.requested.Has(port) || p.granted.Has(port) {
		port++
	}
	return port, p.Allocate(port)
}

func (*freePorts) Release(int) error { return nil }
