package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"helm-validate/internal/base/vfs"
	"helm-validate/internal/cluster"
	"helm-validate/renderer"
)

// saveCluster writes the cluster of the kube context to a file, or to stdout for "-".
func (i invocation) saveCluster() error {
	o, err := i.settingsFor(".")
	if err != nil {
		return err
	} else if len(o.inputs) > 0 || i.feedsHelm() {
		return errors.New("--save-cluster only writes the file; check against it in a second run, with --cluster-file")
	}
	if o.saveCluster == "" {
		return errors.New("--save-cluster needs the name of a file, or - for stdout")
	}
	if o.saveCluster != "-" {
		if err := checkReplaceable("--save-cluster", o.saveCluster, "a saved cluster file", isClusterFile); err != nil {
			return err
		}
	}
	client, err := newSession().connect(o)
	if err != nil {
		return err
	}
	if o.operation.Namespace != "" {
		client.Namespace = o.operation.Namespace
	}
	ctx, stop := guard()
	defer stop()
	snapshot, err := client.Snapshot(ctx)
	if err != nil {
		return err
	}
	text, err := snapshot.YAML()
	if err == nil {
		err = writeClusterFile(o.saveCluster, text)
	}
	if err != nil {
		return fmt.Errorf("--save-cluster: %w", err)
	}
	for _, unread := range snapshot.Unread {
		fmt.Fprintf(os.Stderr, "note: not saved in full: %s %s: %s\n", unread.APIVersion, unread.Kind, unread.Reason)
	}
	if !o.quiet {
		fmt.Fprintf(os.Stderr, "saved Kubernetes %s and %d objects\n", snapshot.KubeVersion, len(snapshot.Objects))
	}
	return nil
}

// isClusterFile goes by the header, even in a file with merge conflicts. A file without one was
// written by hand, or holds manifests.
func isClusterFile(file *renderer.File) bool {
	return slices.ContainsFunc(renderer.ReadManifests(file), func(d *renderer.Document) bool {
		if d.Broken() {
			return strings.Contains(d.Text, "apiVersion: "+cluster.HeaderAPI.Version)
		}
		return cluster.IsHeader(d.Object())
	})
}

func writeClusterFile(name string, text []byte) error {
	if name == "-" {
		_, err := os.Stdout.Write(text)
		return err
	}
	return vfs.ReplaceFile(name, text)
}
