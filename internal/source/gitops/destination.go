package gitops

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/download"
	"helm-validate/internal/cluster"
	"helm-validate/internal/finding"
	"helm-validate/internal/source/deploy"
)

// This file decides which units may be checked against the live cluster that the user named. A dry run sends Secrets
// and gets answers about that cluster's objects, so a unit that is meant for another cluster is checked offline.

// An Assignment says which units are meant for the cluster of a client.
type Assignment struct {
	// Notes name the other clusters.
	Notes []finding.Note
	// isRemote marks each client that matches some unit's explicit destination. Such a client is not connected to the
	// cluster in which the controllers run.
	isRemote map[*cluster.Client]bool
}

// AssignClusters works out the assignment. clientOf returns the client for a [Unit.Home], or nil. It is an error if one
// client would serve several roots that may each be a cluster, since there is no way to tell which of them the client
// is connected to.
func (p *Plan) AssignClusters(clientOf func(home string) (*cluster.Client, error)) (Assignment, error) {
	var clients []*cluster.Client
	units := map[*cluster.Client][]*Unit{}
	for _, u := range slices.Concat(p.units, p.unchanged) {
		client, err := clientOf(u.Home)
		if err != nil {
			return Assignment{}, err
		} else if client == nil {
			continue
		} else if units[client] == nil {
			clients = append(clients, client)
		}
		units[client] = append(units[client], u)
	}
	a := Assignment{isRemote: map[*cluster.Client]bool{}}
	others := map[string]bool{}
	for _, client := range clients {
		if roots := clusterRoots(units[client]); len(roots) > 1 {
			return Assignment{}, fmt.Errorf(
				"--cluster asks one cluster, but the repository may describe several (%s); "+
					"name the folder of the one that the kube context reaches", abbreviated(roots))
		}
		a.isRemote[client] = slices.ContainsFunc(units[client], func(u *Unit) bool { return u.isSentTo(client) })
		for _, u := range units[client] {
			if !a.Includes(u, client) {
				shown := strings.ReplaceAll(download.ShownURL(u.target.Cluster()), deploy.Unknown, "***")
				others[cmp.Or(shown, "the controller's own cluster")] = true
			}
		}
	}
	if len(others) > 0 {
		text := "what is meant for another cluster was checked offline: " +
			abbreviated(slices.Sorted(maps.Keys(others)))
		a.Notes = []finding.Note{{Text: text, Urgent: true}}
	}
	return a, nil
}

// Includes reports whether a unit is meant for the cluster of a client.
func (a Assignment) Includes(u *Unit, client *cluster.Client) bool {
	return u.isSentTo(client) || u.target.Cluster() == "" && !a.isRemote[client]
}

// isSentTo reports whether a unit has a destination, and that is the client's server or the name of its context.
func (u *Unit) isSentTo(client *cluster.Client) bool {
	destination := u.target.Cluster()
	return destination != "" && (destination == client.Context || sameServer(destination, client.Server))
}

// clusterRoots returns the names of the roots that may each be a cluster of its own: those that declare further
// targets, and those that use the same file as another, as the overlays of one base do.
func clusterRoots(units []*Unit) []string {
	isCluster := map[*deploy.Target]bool{}
	usedBy := map[string]*deploy.Target{}
	for _, u := range units {
		root := u.target.Root()
		if root != u.target {
			isCluster[root] = true
			continue
		}
		for _, file := range root.Files {
			if other := usedBy[file]; other != nil && other != root {
				isCluster[root], isCluster[other] = true, true
			}
			usedBy[file] = root
		}
	}
	var names []string
	for root := range isCluster {
		names = append(names, root.Name)
	}
	slices.Sort(names)
	return names
}

func sameServer(a, b string) bool {
	plain := func(url string) string { return strings.TrimSuffix(strings.TrimRight(url, "/"), ":443") }
	return strings.EqualFold(plain(a), plain(b))
}

// abbreviated lists the first few names, and counts the rest.
func abbreviated(names []string) string {
	const mostNamed = 3
	if len(names) <= mostNamed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], ", "), len(names)-mostNamed)
}
