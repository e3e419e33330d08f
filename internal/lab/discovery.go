package lab

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Get decodes the server's answer for a path.
func Get[T any](c *Cluster, path string) (T, error) {
	var answer T
	status, reply, err := c.Call(http.MethodGet, path, nil)
	if err != nil {
		return answer, err
	} else if status != http.StatusOK {
		return answer, fmt.Errorf("GET %s: %d %s", path, status, reply)
	}
	return answer, json.Unmarshal(reply, &answer)
}

// APIPath returns the URL path of a group and version.
func APIPath(apiVersion string) string {
	if strings.Contains(apiVersion, "/") {
		return "/apis/" + apiVersion
	}
	return "/api/" + apiVersion
}

// Discover lists the resources that the server serves, including subresources.
func (c *Cluster) Discover() ([]metav1.APIResourceList, error) {
	groups, err := Get[metav1.APIGroupList](c, "/apis")
	if err != nil {
		return nil, err
	}
	versions := []metav1.GroupVersionForDiscovery{{GroupVersion: "v1"}}
	for _, group := range groups.Groups {
		versions = slices.Concat(versions, group.Versions)
	}
	lists := make([]metav1.APIResourceList, len(versions))
	for i, version := range versions {
		if lists[i], err = Get[metav1.APIResourceList](c, APIPath(version.GroupVersion)); err != nil {
			return nil, err
		}
	}
	return lists, nil
}
