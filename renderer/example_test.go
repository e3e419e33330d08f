package renderer_test

import (
	"fmt"
	"log"

	"helm-validate/renderer"
)

// This example finds the template action and the value that set a container's port.
func Example() {
	chart, err := renderer.Load("../testdata/example/shop", 3)
	if err != nil {
		log.Fatal(err)
	}
	release, err := chart.Release(nil, renderer.Options{KubeVersion: "v1.34.3"})
	if err != nil {
		log.Fatal(err)
	}
	deployment := renderer.Trace(release.Render().Documents)[0]
	container := renderer.Path{}.Child("spec", "template", "spec", "containers").Item(0)
	port := deployment.Find(container.Child("ports").Item(0).Child("containerPort"))

	fmt.Println(deployment.Origin(port.Value).Text())
	fmt.Println(release.Setting(deployment.Inputs(port.Value)[0].Key).Name.Line().Text())
	// Output:
	// {{ .Values.port }}
	// port: 8080
}
