package renderer_test

import (
	"fmt"
	"log"

	"helm-validate/renderer"
)

// Where does the port of the container come from?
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
	port := deployment.Find(renderer.Path{}.Child("spec", "template", "spec", "containers").Item(0).Child("ports").Item(0).Child("containerPort"))

	fmt.Println(deployment.Origin(port.Value).Text())
	fmt.Println(release.Setting(deployment.Inputs(port.Value)[0].Key).Name.Line().Text())
	// Output:
	// {{ .Values.port }}
	// port: 8080
}
