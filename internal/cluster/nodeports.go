package cluster

import (
	"context"
	"regexp"
	"strconv"
)

// The range of node ports that a server has unless it is told otherwise.
const (
	FirstNodePort = 30000
	LastNodePort  = 32767
)

var nodePortGauge = regexp.MustCompile(`(?m)^kube_apiserver_nodeport_allocator_(?:allocated|available)_ports (\d+)$`)

// HasDefaultNodePorts reports whether the server's metrics show just as many node ports as
// the default range has. No API tells the range, and a dry run does not check it. The
// metrics are empty until the server has given out its first node port.
func (c *Client) HasDefaultNodePorts(ctx context.Context) bool {
	metrics, _ := c.get(ctx, "/metrics") // which only administrators may read
	size := 0
	for _, gauge := range nodePortGauge.FindAllSubmatch(metrics, -1) {
		count, _ := strconv.Atoi(string(gauge[1]))
		size += count
	}
	return size == LastNodePort-FirstNodePort+1
}
