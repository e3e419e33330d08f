package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"helm-validate/internal/base/parallel"
	"helm-validate/internal/lab"
)

// BenchmarkLargeCluster runs helm upgrade with the post-renderer, alternately on an empty cluster and on one with 500
// nodes and 10,000 pods, each with 20 ms of latency. It reports how much the large cluster adds to the median time, as
// a fraction of an upgrade without the post-renderer. It also reports the added CPU time and peak memory of a
// standalone check. It fails if the program lists anything that the release does not need, such as pods.
func BenchmarkLargeCluster(b *testing.B) {
	chart := strings.Replace(fiftyObjects, "{name: app, ",
		"{name: app, resources: {requests: {cpu: 100m, memory: 64Mi} }, ", 1)
	var sandboxes []sandbox
	for _, nodes := range []int{0, 500} {
		flags, requests := lab.Audit(b)
		cluster := lab.RequireCluster(b, lab.ServerVersions[34], flags...)
		defer func() { checkLists(b, requests()) }()
		populate(b, cluster, nodes, 20*nodes)
		d := newSandbox(b, lab.Helm3, cluster.WithLatency(b, 20*time.Millisecond))
		d.write(txtar.Parse([]byte(chart)).Files...)
		d.must("helm", "install", "shop", "chart", "--set", "round=0")
		sandboxes = append(sandboxes, d)
	}
	round, measured := 0, map[string][]float64{}
	upgrade := func(name string, d sandbox, flags ...string) {
		round++
		started := time.Now()
		arguments := append([]string{"upgrade", "shop", "chart", "--set", "round=" + strconv.Itoa(round)}, flags...)
		if _, said, status := d.call("helm", arguments...); status != 0 || said != "" {
			b.Fatal(said)
		}
		measured[name] = append(measured[name], time.Since(started).Seconds())
	}
	for b.Loop() {
		upgrade("plain", sandboxes[1])
		for i, size := range []string{"empty", "large"} {
			d := sandboxes[i]
			upgrade(size, d, "--post-renderer=helm-validate")
			check := exec.Command(program,
				"chart", "--name", "shop", "-n", d.namespace, "--cluster", "--set", "round=0")
			check.Dir = d.folder
			check.Env = environment("HOME="+d.folder, "KUBECONFIG="+d.kubeconfig)
			must(b, check.Run())
			state := check.ProcessState
			measured[size+" CPU"] = append(measured[size+" CPU"], (state.UserTime() + state.SystemTime()).Seconds())
			measured[size+" MB"] = append(measured[size+" MB"], float64(state.SysUsage().(*syscall.Rusage).Maxrss)/1024)
		}
	}
	median := func(name string) float64 { return slices.Sorted(slices.Values(measured[name]))[len(measured[name])/2] }
	b.ReportMetric(median("plain"), "s-plain")
	b.ReportMetric((median("large")-median("empty"))/median("plain"), "share-added")
	b.ReportMetric(median("large CPU")-median("empty CPU"), "CPU-s-added")
	b.ReportMetric(median("large MB")-median("empty MB"), "MB-added")
	b.ReportMetric(median("large MB"), "MB")
}

// neededLists matches the requests for the nodes, and for the release's history, quotas and limit ranges.
var neededLists = regexp.MustCompile(
	`^/api/v1/(nodes|namespaces/[^/]+/(resourcequotas|limitranges|secrets\?labelSelector=owner))`)

func checkLists(b *testing.B, requests []lab.Request) {
	for _, r := range requests {
		if r.UserAgent == "helm-validate" && r.Verb == "list" && !neededLists.MatchString(r.RequestURI) {
			b.Errorf("we listed %s", r.RequestURI)
		}
	}
}

// populate adds nodes, each with as many images in its status as a kubelet reports, and pods on them.
func populate(b *testing.B, cluster *lab.Cluster, nodes, pods int) {
	var images []any
	for i := range 50 {
		name := fmt.Sprint("registry.example/team/service-", i)
		images = append(images, object{"names": []string{name + ":1.0", fmt.Sprintf("%s@sha256:%064d", name, i)}})
	}
	size := object{"cpu": "16", "memory": "64Gi", "pods": "110"}
	numbers := make([]int, nodes+pods)
	for i := range numbers {
		numbers[i] = i
	}
	errs := parallel.MapN(16, numbers, func(i int) error {
		node := fmt.Sprint("node-", i%nodes)
		path, o := "/api/v1/nodes", object{
			"metadata": object{"name": node, "labels": object{"kubernetes.io/hostname": node}},
			"status":   object{"allocatable": size, "capacity": size, "images": images},
		}
		if i >= nodes {
			container := object{
				"name": "app", "image": "shop:1", "resources": object{"requests": object{"cpu": "100m"}},
			}
			path, o = "/api/v1/namespaces/default/pods", object{
				"metadata": object{"name": fmt.Sprint("pod-", i)},
				"spec":     object{"nodeName": node, "containers": []any{container}},
			}
		}
		body, _ := json.Marshal(o) // strings always encode
		status, reply, err := cluster.Call(http.MethodPost, path, body)
		if err == nil && status != http.StatusCreated {
			return fmt.Errorf("POST %s: %s", path, reply)
		}
		return err
	})
	for _, err := range errs {
		must(b, err)
	}
}
