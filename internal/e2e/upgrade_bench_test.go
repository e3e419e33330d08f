package e2e

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"helm-validate/internal/lab"
)

// fiftyObjects is a chart whose objects all change with the value "round".
const fiftyObjects = `-- chart/Chart.yaml --
{apiVersion: v2, name: shop, version: 1.0.0}
-- chart/templates/app.yaml --
{{- range until 10 }}
{{- $metadata := dict "name" (print "shop-" .) "labels" (dict "round" (toString $.Values.round)) | toJson }}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {{ $metadata }} }
---
{apiVersion: v1, kind: ConfigMap, metadata: {{ $metadata }}, data: {currency: EUR} }
---
{apiVersion: v1, kind: Secret, metadata: {{ $metadata }}, stringData: {user: clerk} }
---
{apiVersion: v1, kind: Service, metadata: {{ $metadata }}, spec: {selector: {app: shop-{{ . }} }, ports: [{port: 80}]} }
---
apiVersion: apps/v1
kind: Deployment
metadata: {{ $metadata }}
spec:
  selector: {matchLabels: {app: shop-{{ . }} } }
  template:
    metadata: {labels: {app: shop-{{ . }} } }
    spec: {containers: [{name: app, image: "registry.example/shop:{{ $.Values.round }}"}]}
{{- end }}
`

// BenchmarkUpgrade runs helm upgrade alternately with and without the post-renderer, on a
// cluster with 20 ms of latency, and reports the ratio of the median times.
func BenchmarkUpgrade(b *testing.B) {
	kubeconfig := lab.RequireCluster(b, lab.ServerVersions[34]).WithLatency(b, 20*time.Millisecond)
	for _, helm := range helms {
		b.Run(helm.Name, func(b *testing.B) {
			d, round := newSandbox(b, helm, kubeconfig), 0
			d.write(txtar.Parse([]byte(fiftyObjects)).Files...)
			d.must("helm", "install", "shop", "chart", "--set", "round=0")
			upgrade := func(flags ...string) float64 {
				round++
				started := time.Now()
				arguments := append([]string{"upgrade", "shop", "chart", "--set", "round=" + strconv.Itoa(round)},
					flags...)
				if _, said, status := d.call("helm", arguments...); status != 0 || said != "" {
					b.Fatal(said) // a note would mean that the cluster was not asked about everything
				}
				return time.Since(started).Seconds()
			}
			var without, with []float64
			for b.Loop() {
				without, with = append(without, upgrade()), append(with, upgrade("--post-renderer=helm-validate"))
			}
			median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
			b.ReportMetric(median(without), "s-without")
			b.ReportMetric(median(with)/median(without), "ratio")
		})
	}
}
