// Package source turns what the user names into inputs for the engine: it finds the charts
// and manifests in folders, and fetches what is not on disk.
package source

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/base/once"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/engine"
	"helm-validate/internal/source/charts"
)

// A Workspace is a file system that has the files on disk, plus stdin and the downloaded charts.
type Workspace struct {
	vfs.Overlay
	// Stdin returns the content of standard input. It can be called repeatedly, because each job that has -f - reads
	// it.
	Stdin func() ([]byte, error)

	progress  io.Writer
	downloads once.PerKey[request, []byte]
	urls      once.PerKey[string, string] // maps the name shown in reports to the full URL
}

type request struct {
	reference string
	remote    charts.Settings
}

// NewWorkspace returns a workspace that reads stdin on first use. Helm's output while it updates dependencies
// goes to progress.
func NewWorkspace(stdin *os.File, progress io.Writer) *Workspace {
	return &Workspace{
		Overlay:  vfs.Overlay{Base: vfs.Host{}},
		progress: progress,
		Stdin:    sync.OnceValues(func() ([]byte, error) { return vfs.Read(stdin, "stdin", vfs.MaxManifests) }),
	}
}

// Fetching holds the settings for downloading and loading charts.
type Fetching struct {
	Remote charts.Settings
	// UpdateDependencies downloads the dependencies that are missing from a chart's folder.
	UpdateDependencies bool
	// Helm is the major version of Helm that loads the charts.
	Helm int
}

// Fetch loads the parts of an input that are not on disk into the workspace: stdin, or a remote chart. A chart's
// URL may hold a password, so Fetch replaces it with a name that is safe to show.
func (w *Workspace) Fetch(in *engine.Input, how Fetching) error {
	if slices.Contains(in.Manifests, engine.Stdin) {
		content, err := w.Stdin()
		if err != nil {
			return err
		}
		w.Add(engine.Stdin, content)
	}
	switch {
	case in.Chart == "":
		return nil
	case exists(in.Chart):
		return w.updateDependencies(in.Chart, how)
	case how.Remote.Repo == "" && !isRemote(in.Chart):
		return notFound(in.Chart)
	}
	address := in.Chart
	if strings.Contains(address, "://") {
		in.Chart = w.nameOf(address)
	}
	if strings.HasPrefix(address, "oci://") && !strings.HasPrefix(address, in.Chart) {
		return fmt.Errorf("%s: a registry's address cannot hold a login; use helm registry login", in.Chart)
	}
	archive, err := w.downloads.Do(request{address, how.Remote}, func() ([]byte, error) {
		return how.Remote.Download(address)
	})
	w.Add(in.Chart, archive)
	return err
}
