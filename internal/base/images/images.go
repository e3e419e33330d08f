// Package images asks container registries whether they have an image.
package images

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/distribution/reference"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"helm-validate/internal/base/once"
)

const (
	requestTimeout = 15 * time.Second
	// maxResponse limits how much of a response is read. It is the manifest size that the OCI specification asks
	// registries to support.
	maxResponse = 4 << 20
)

var manifestTypes = strings.Join([]string{
	ocispec.MediaTypeImageIndex,
	ocispec.MediaTypeImageManifest,
	"application/vnd.docker.distribution.manifest.list.v2+json",
	"application/vnd.docker.distribution.manifest.v2+json",
}, ", ")

// notFoundCodes are the error codes with which a registry says that it has no such image. The last is Harbor's. A
// 404 without any of these codes may come from a proxy, or from a server that is not a registry.
var notFoundCodes = []string{errcode.ErrorCodeManifestUnknown, errcode.ErrorCodeNameUnknown, "NOT_FOUND"}

// ErrNotFound means that the registry has said that it has no such image.
var ErrNotFound = errors.New("the registry has no such image")

// An ArchitectureError means that an image exists, but not for all the architectures that need it.
type ArchitectureError struct{ Missing, Available []string }

func (e *ArchitectureError) Error() string {
	return "the image has no build for " + strings.Join(e.Missing, " or ")
}

// A Client asks registries with the user's logins, and sends each request only once.
type Client struct {
	http      func() (*auth.Client, error)
	plainHTTP bool
	responses once.PerKey[request, []byte]
	// unreachable holds an error for each registry that could not be reached, so that the run waits for such
	// a registry only once.
	unreachable sync.Map
}

type request struct {
	method string
	registry.Reference
	// collection is "manifests" or "blobs".
	collection string
}

// Settings say how to reach registries.
type Settings struct {
	// HelmLogins is the path of Helm's registry configuration.
	HelmLogins string
	// PlainHTTP, if set, allows plain HTTP for any registry that does not support TLS. Otherwise that is allowed
	// only for a registry on a loopback address.
	PlainHTTP bool
}

// NewClient returns a client that uses Helm's logins, and then Docker's.
func NewClient(s Settings) *Client {
	return &Client{plainHTTP: s.PlainHTTP, http: sync.OnceValues(func() (*auth.Client, error) {
		helm, errHelm := credentials.NewStore(s.HelmLogins, credentials.StoreOptions{})
		docker, errDocker := credentials.NewStoreFromDocker(credentials.StoreOptions{})
		if errors.Join(errHelm, errDocker) != nil {
			return nil, errors.New("your registry logins cannot be read") // the cause may quote them
		}
		client := &auth.Client{
			Client:     &http.Client{Timeout: requestTimeout},
			Cache:      auth.NewCache(),
			Credential: credentials.Credential(credentials.NewStoreWithFallbacks(helm, docker)),
		}
		client.SetUserAgent("helm-validate")
		return client, nil
	})}
}

// Check returns nil if an image exists for all the architectures, or if its name is invalid. Any error but
// [ErrNotFound] and an [*ArchitectureError] says why the registry gave no clear answer.
func (c *Client) Check(ctx context.Context, image string, architectures []string) error {
	manifest, isValid := manifestOf(image)
	if !isValid {
		return nil
	}
	if len(architectures) == 0 {
		// Docker Hub does not count a HEAD request against the limit on pulls. If the HEAD request fails, a GET
		// follows, because only a response with a body says why.
		head := manifest
		head.method = http.MethodHead
		if _, err := c.send(ctx, head); err == nil {
			return nil
		}
	}
	body, err := c.send(ctx, manifest)
	if err != nil || len(architectures) == 0 {
		return err
	}
	available, err := c.architecturesOf(ctx, manifest.Reference, body)
	isAvailable := func(architecture string) bool { return slices.Contains(available, architecture) }
	if missing := slices.DeleteFunc(slices.Clone(architectures), isAvailable); len(missing) > 0 && len(available) > 0 {
		return &ArchitectureError{missing, available}
	}
	return err
}

// manifestOf returns the request for the manifest of an image, whose name it completes as a container runtime does.
func manifestOf(image string) (_ request, isValid bool) {
	named, err := reference.ParseDockerRef(image)
	if err != nil {
		return request{}, false
	}
	which := registry.Reference{Registry: reference.Domain(named), Repository: reference.Path(named)}
	switch version := named.(type) {
	case reference.Digested:
		which.Reference = version.Digest().String()
	case reference.Tagged:
		which.Reference = version.Tag()
	}
	return request{http.MethodGet, which, "manifests"}, true
}

// architecturesOf returns the architectures of an index or of a single image. It returns none if they are not stated.
func (c *Client) architecturesOf(ctx context.Context, image registry.Reference, body []byte) ([]string, error) {
	var manifest struct {
		ocispec.Index
		Config ocispec.Descriptor `json:"config"`
	}
	if json.Unmarshal(body, &manifest) != nil {
		return nil, fmt.Errorf("%s sent an invalid manifest", image.Registry)
	}
	var architectures []string
	for _, entry := range manifest.Manifests {
		if entry.Platform == nil {
			return nil, nil // a container runtime accepts an entry without a platform on any node
		} else if entry.Platform.Architecture != "unknown" { // "unknown" marks an attestation
			architectures = append(architectures, entry.Platform.Architecture)
		}
	}
	if manifest.Config.Digest.Validate() == nil {
		image.Reference = manifest.Config.Digest.String()
		config, err := c.send(ctx, request{http.MethodGet, image, "blobs"})
		var platform ocispec.Platform
		if err != nil || json.Unmarshal(config, &platform) != nil || platform.Architecture == "" {
			return nil, fmt.Errorf("%s did not say which architecture an image is for", image.Registry)
		}
		architectures = append(architectures, platform.Architecture)
	}
	slices.Sort(architectures)
	return slices.Compact(architectures), nil
}

// send returns the body of a successful response. Its errors quote nothing from the registry or the login.
func (c *Client) send(ctx context.Context, r request) ([]byte, error) {
	return c.responses.Do(r, func() ([]byte, error) {
		client, err := c.http()
		if err != nil {
			return nil, err
		} else if earlier, isDown := c.unreachable.Load(r.Registry); isDown {
			return nil, earlier.(error)
		}
		response, err := r.do(ctx, client, "https")
		if errors.Is(err, http.ErrSchemeMismatch) && (c.plainHTTP || isLoopback(r.Registry)) {
			response, err = r.do(ctx, client, "http")
		}
		if _, isNetwork := errors.AsType[*url.Error](err); isNetwork {
			err = fmt.Errorf("%s cannot be reached", r.Registry)
			c.unreachable.Store(r.Registry, err)
			return nil, err
		} else if err != nil {
			return nil, noAccess(r.Registry)
		}
		defer response.Body.Close()
		return read(response, r.Registry)
	})
}

func (r request) do(ctx context.Context, client *auth.Client, scheme string) (*http.Response, error) {
	address := fmt.Sprintf("%s://%s/v2/%s/%s/%s", scheme, r.Host(), r.Repository, r.collection, r.Reference.Reference)
	ctx = auth.AppendRepositoryScope(ctx, r.Reference, auth.ActionPull)
	request, err := http.NewRequestWithContext(ctx, r.method, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", manifestTypes)
	return client.Do(request)
}

func read(response *http.Response, host string) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponse))
	var failure struct{ Errors errcode.Errors }
	saysNotFound := func(e errcode.Error) bool { return slices.Contains(notFoundCodes, e.Code) }
	switch status := response.StatusCode; {
	case err != nil:
		return nil, fmt.Errorf("%s did not finish its answer", host)
	case status == http.StatusOK:
		return body, nil
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return nil, noAccess(host)
	case status == http.StatusNotFound && json.Unmarshal(body, &failure) == nil &&
		slices.ContainsFunc(failure.Errors, saysNotFound):
		return nil, ErrNotFound
	}
	return nil, fmt.Errorf("%s answers with status %d", host, response.StatusCode)
}

func noAccess(host string) error {
	return fmt.Errorf("%s denies access; log in with docker login or helm registry login", host)
}

func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return name == "localhost" || net.ParseIP(name).IsLoopback()
}
