package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func (p project) definitions() ([]apiextensions.CustomResourceDefinition, error) {
	folder, err := download(p.module + "@" + p.version)
	if err != nil {
		return nil, err
	}
	var stream []byte
	if p.files == "" {
		stream, err = generateFromTypes(folder)
	} else {
		stream, err = concatenate(filepath.Join(folder, p.files))
	}
	if err != nil {
		return nil, err
	}
	return decode(stream)
}

// download downloads a Go module, and returns its folder.
func download(module string) (string, error) {
	// Run outside our module, so that go.mod and go.sum are not changed.
	output, err := run(os.TempDir(), "go", "mod", "download", "-json", module)
	if err != nil {
		return "", err
	}
	var downloaded struct{ Dir string }
	err = json.Unmarshal(output, &downloaded)
	return downloaded.Dir, err
}

// generateFromTypes runs controller-gen in a module, with that module's own dependencies.
func generateFromTypes(folder string) ([]byte, error) {
	program, err := run(".", "go", "tool", "-n", "controller-gen")
	if err != nil {
		return nil, err
	}
	return run(folder, strings.TrimSpace(string(program)), "crd", "paths=./...", "output:stdout")
}

func run(folder, program string, arguments ...string) ([]byte, error) {
	command := exec.Command(program, arguments...)
	command.Dir, command.Stderr = folder, os.Stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%.1000s", command, err, output)
	}
	return output, nil
}

func concatenate(glob string) ([]byte, error) {
	files, err := filepath.Glob(glob)
	contents := make([][]byte, len(files))
	for i := 0; i < len(files) && err == nil; i++ {
		contents[i], err = os.ReadFile(files[i])
	}
	return bytes.Join(contents, []byte("\n---\n")), err
}

func decode(stream []byte) (crds []apiextensions.CustomResourceDefinition, err error) {
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(stream)); ; {
		var crd apiextensions.CustomResourceDefinition
		switch err := decoder.Decode(&crd); {
		case errors.Is(err, io.EOF) && len(crds) == 0:
			return nil, errors.New("no CRD was found")
		case errors.Is(err, io.EOF):
			return crds, nil
		case err != nil:
			return nil, err
		case crd.Kind == "CustomResourceDefinition":
			crds = append(crds, crd)
		}
	}
}
