package kustomize

import (
	"encoding/json"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"helm-validate/internal/source/deploy"
)

// mount is where kustomize sees the repository. It is not "/", because "/.." is "/" and would hide an escape.
const mount = "/repository"

// files is the file system that kustomize sees: the repository, with each kustomization replaced by the version
// that the build has loaded. All other methods go to an empty in-memory file system.
type files struct {
	filesys.FileSystem
	*build
	aliases *aliasGuard
	// marked are the files whose objects are marked with their origin.
	marked  map[string]bool
	schemas withheld
}

// IsFile reports whether a file has one of the names of a kustomization.
func IsFile(file string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(file))
}

func (f files) locate(name string) (string, error) {
	inner, inside := strings.CutPrefix(path.Clean(filepath.ToSlash(name))+"/", mount+"/")
	if !inside {
		return "", deploy.ErrOutside
	} else if chart, _ := f.inflated(path.Clean(inner)); chart != nil {
		return path.Clean(inner), nil
	}
	return f.Repository.Resolve(".", path.Clean(inner))
}

// CleanedAbs implements [filesys.FileSystem].
func (f files) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	file, err := f.locate(name)
	if err != nil {
		return "", "", err
	} else if f.Repository.IsFolder(file) {
		return filesys.ConfirmedDir(path.Join(mount, file)), "", nil
	}
	return filesys.ConfirmedDir(path.Join(mount, path.Dir(file))), path.Base(file), nil
}

// IsDir implements [filesys.FileSystem].
func (f files) IsDir(name string) bool {
	file, err := f.locate(name)
	return err == nil && f.Repository.IsFolder(file)
}

// Exists implements [filesys.FileSystem].
func (f files) Exists(name string) bool {
	_, err := f.locate(name)
	return err == nil
}

// ReadFile implements [filesys.FileSystem].
func (f files) ReadFile(name string) ([]byte, error) {
	if IsFile(name) {
		folder, err := f.locate(filepath.Dir(name))
		if l := f.layers[folder]; err == nil && l != nil &&
			filepath.Base(name) == konfig.DefaultKustomizationFileName() {
			f.aliases.checkInline(l.kustomization)
			if f.aliases.excess != nil {
				return nil, f.aliases.excess
			}
			return json.Marshal(f.served(l))
		}
		return nil, fs.ErrNotExist
	}
	file, err := f.locate(name)
	if err != nil {
		return nil, err
	} else if chart, object := f.inflated(file); chart != nil {
		data, _ := f.schemas.take(object)
		return chart.text(file, object.Becomes(data))
	}
	content, err := f.Repository.File(file)
	if err != nil {
		return nil, err
	}
	f.checkRead(f.aliases, content)
	if f.aliases.excess != nil {
		return nil, f.aliases.excess
	} else if f.marked[file] {
		return markDocuments(file, f.withoutSchemas(file)), nil
	}
	return f.Repository.Bytes(file) // a generator takes the bytes as they are, with any byte order mark
}
