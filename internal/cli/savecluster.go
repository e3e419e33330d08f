package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/natefinch/atomic"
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

// writeClusterFile never leaves half of an earlier file.
func writeClusterFile(name string, text []byte) error {
	if name == "-" {
		_, err := os.Stdout.Write(text)
		return err
	} else if info, err := os.Lstat(name); err == nil && info.Mode().IsRegular() {
		return atomic.WriteFile(name, bytes.NewReader(text))
	}
	return os.WriteFile(name, text, 0o644)
}
