package cluster

import (
	"context"
	"regexp"
	"strconv"
)

// The API server's default range of node ports.
const (
	FirstNodePort = 30000
	LastNodePort  = 32767
)

var nodePortGauge = regexp.MustCompile(`(?m)^kube_apiserver_nodeport_allocator_(?:allocated|available)_ports (\d+)$`)

// HasDefaultNodePorts reports whether the server's metrics show as many node ports as the default range has. No API
// exposes the range, and a dry run does not check it. The metrics are empty until the server has allocated its
// first node port.
func (c *Client) HasDefaultNodePorts(ctx context.Context) bool {
	metrics, _ := c.get(ctx, "/metrics") // only administrators may read this
	size := 0
	for _, gauge := range nodePortGauge.FindAllSubmatch(metrics, -1) {
		count, _ := strconv.Atoi(string(gauge[1]))
		size += count
	}
	return size == LastNodePort-FirstNodePort+1
}
