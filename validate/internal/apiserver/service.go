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
	utilnet "k8s.io/apimachinery/pkg/util/net"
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

// allocate gives a Service its IP families, addresses and node ports, as the server's
// storage layer does before it validates. Other kinds need nothing.
func allocate(ctx context.Context, object, stored runtime.Object) field.ErrorList {
	service, isService := object.(*core.Service)
	if !isService {
		return nil
	}
	services, err := serviceStorage()
	dryRun := []string{metav1.DryRunAll}
	switch {
	case err != nil:
	case stored == nil:
		_, err = services.BeginCreate(ctx, object, &metav1.CreateOptions{DryRun: dryRun})
	default:
		_, err = services.BeginUpdate(ctx, object, stored, &metav1.UpdateOptions{DryRun: dryRun})
	}
	if err == nil {
		return impossiblePorts(service)
	}
	if status, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus && apierrors.IsInvalid(err) {
		return unflatten(status.Status().Details.Causes)
	}
	if strings.Contains(err.Error(), "HealthCheck NodePort") {
		return field.ErrorList{field.Duplicate(field.NewPath("spec", "healthCheckNodePort"), service.Spec.HealthCheckNodePort)}
	}
	return refusal(err).Errors
}

// impossiblePorts finds the node ports that are outside the range of every cluster. Only a
// real allocation checks the range, and a dry run does not.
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

// apartFromAllocation leaves out what is missing only because allocating failed. The server
// would stop there; we go on, to report the other errors too.
func apartFromAllocation(failed, errs field.ErrorList) field.ErrorList {
	return slices.DeleteFunc(errs, func(err *field.Error) bool {
		return len(failed) > 0 && err.Type == field.ErrorTypeRequired && err.Field == "spec.healthCheckNodePort"
	})
}

// unflatten undoes apierrors.NewInvalid, whose messages read "Type: value: detail".
func unflatten(causes []metav1.StatusCause) field.ErrorList {
	var errs field.ErrorList
	for _, cause := range causes {
		parts := strings.SplitN(cause.Message, ": ", 3)
		errs = append(errs, &field.Error{Type: field.ErrorType(cause.Type), Field: cause.Field, Detail: parts[len(parts)-1]})
	}
	return errs
}

// serviceStorage is that of a dual-stack cluster in which every address and port is free.
var serviceStorage = sync.OnceValues(func() (*servicestorage.REST, error) {
	ports, err := portallocator.NewInMemory(utilnet.PortRange{Base: 1, Size: 65535})
	if err != nil {
		return nil, err
	}
	addresses := map[core.IPFamily]ipallocator.Interface{
		core.IPv4Protocol: freeAddresses{next: net.ParseIP("10.96.0.10")},
		core.IPv6Protocol: freeAddresses{next: net.ParseIP("fd00::10")},
	}
	options := generic.RESTOptions{ResourcePrefix: "services", StorageConfig: &storagebackend.ConfigForResource{}, Decorator: noStorage}
	services, _, _, err := servicestorage.NewREST(options, core.IPv4Protocol, addresses, ports, nil, nil, nil)
	return services, err
})

func noStorage(*storagebackend.ConfigForResource, string, func(runtime.Object) (string, error), func() runtime.Object,
	func() runtime.Object, storage.AttrFunc, storage.IndexerFuncs, *cache.Indexers,
) (storage.Interface, factory.DestroyFunc, error) {
	return nil, nil, nil
}

// freeAddresses grants any address. A dry run uses only these methods.
type freeAddresses struct {
	ipallocator.Interface
	next net.IP
}

func (freeAddresses) Allocate(net.IP) error           { return nil }
func (freeAddresses) Release(net.IP) error            { return nil }
func (f freeAddresses) AllocateNext() (net.IP, error) { return f.next, nil }
func (f freeAddresses) DryRun() ipallocator.Interface { return f }
