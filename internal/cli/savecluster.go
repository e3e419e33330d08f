package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"helm-validate/internal/base/stderr"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/cluster"
	"helm-validate/internal/jobs"
	"helm-validate/renderer"
)

// saveCluster writes a description of the kube context's cluster to a file, or to stdout for "-".
func (i invocation) saveCluster() error {
	s, err := i.Load(".")
	if err != nil {
		return err
	}
	switch {
	case len(s.Inputs) > 0 || i.feedsHelm():
		return errors.New("--save-cluster only writes the file; check against it in a second run, with --cluster-file")
	case s.SaveCluster == "":
		return errors.New("--save-cluster needs the name of a file, or - for stdout")
	case s.SaveCluster != "-":
		if err := checkReplaceable("--save-cluster", s.SaveCluster, "a saved cluster file", isClusterFile); err != nil {
			return err
		}
	}
	client, err := jobs.NewSession(i.Loader).Connect(s)
	if err != nil {
		return err
	}
	client.Namespace = cmp.Or(s.Operation.Namespace, client.Namespace)
	ctx, stop := jobs.Guard()
	defer stop()
	snapshot, err := client.Snapshot(ctx)
	if err != nil {
		return err
	}
	text, err := snapshot.YAML()
	if err == nil {
		err = writeClusterFile(s.SaveCluster, text)
	}
	if err != nil {
		return fmt.Errorf("--save-cluster: %w", err)
	}
	for _, unread := range snapshot.Unread {
		fmt.Fprintf(stderr.File, "note: not saved in full: %s %s: %s\n", unread.APIVersion, unread.Kind, unread.Reason)
	}
	if !s.Quiet {
		fmt.Fprintf(stderr.File, "saved Kubernetes %s and %d objects\n", snapshot.KubeVersion, len(snapshot.Objects))
	}
	return nil
}

// isClusterFile reports whether a file has the header that --save-cluster writes, even if it also has
// merge conflicts. A file without the header was written by hand, or holds manifests.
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
