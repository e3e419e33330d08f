package cli

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	helm "helm.sh/helm/v3/pkg/cli"
)

// helmFlagNames are Helm's global flags. Helm hands them to a plugin as variables, which its
// SDK reads. The bare command and a post-renderer get them as flags.
var helmFlagNames = strings.Fields(`kubeconfig kube-context kube-apiserver kube-token kube-as-user kube-as-group kube-ca-file
	kube-tls-server-name kube-insecure-skip-tls-verify debug registry-config repository-cache repository-config content-cache
	burst-limit qps`)

// helmFlags returns the values of those that are set.
func (o *options) helmFlags() map[string][]string {
	flags := map[string][]string{}
	for _, name := range helmFlagNames {
		if o.flags.Changed(name) {
			flags[name] = o.flags.Lookup(name).Value.(pflag.SliceValue).GetSlice()
		}
	}
	return flags
}

// helmFlag returns the last value of one, or "".
func (o *options) helmFlag(name string) string {
	values := append([]string{""}, o.helmFlags()[name]...)
	return values[len(values)-1]
}

// helmSettings lays the flags over Helm's variables, as Helm does.
func (o *options) helmSettings() (*helm.EnvSettings, error) {
	settings, known := helm.New(), pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.AddFlags(known)
	for name, values := range o.helmFlags() {
		for _, value := range values {
			if known.Lookup(name) != nil && known.Set(name, value) != nil {
				return nil, fmt.Errorf("--%s has a value that Helm does not take", name)
			}
		}
	}
	return settings, nil
}

func (o *options) debugging() bool {
	on, _ := strconv.ParseBool(cmp.Or(o.helmFlag("debug"), os.Getenv("HELM_DEBUG")))
	return on
}
