package jobs

import (
	"helm-validate/internal/cluster"
	"helm-validate/internal/source/gitops"
)

// assignClusters finds out which of a repository's units (its releases and folders) may be checked against the live
// cluster that their settings name. It must see all the units, including those that --since skips.
func (l *lister) assignClusters(plan *gitops.Plan) (gitops.Assignment, error) {
	assignment, err := plan.AssignClusters(func(home string) (*cluster.Client, error) {
		o, err := l.sharedSettings(home)
		if err != nil || !o.Cluster {
			return nil, nil //nolint:nilerr // a mistake in the settings is reported if the unit is checked
		}
		return l.Connect(o)
	})
	l.list.Notes = append(l.list.Notes, assignment.Notes...)
	return assignment, err
}
