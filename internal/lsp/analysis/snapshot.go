package analysis

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"helm-validate/internal/base/once"
	"helm-validate/internal/base/vfs"
)

// A Stamp changes whenever a file, or the list of files in a folder, changes. It is zero for a missing path.
type Stamp struct {
	Size, Modified int64
	Mode           fs.FileMode
}

func stampOf(info fs.FileInfo, err error) Stamp {
	if err != nil {
		return Stamp{}
	}
	return Stamp{info.Size(), info.ModTime().UnixNano(), info.Mode()}
}

// Reads lists the files that an answer depends on: files on disk, and open documents.
type Reads struct {
	Disk      map[string]Stamp
	Documents map[string]bool
}

// Outdated reports whether any of the paths on disk has changed.
func (r Reads) Outdated() bool {
	for path, stamp := range r.Disk {
		if stampOf(os.Stat(path)) != stamp {
			return true
		}
	}
	return false
}

// A snapshot is the machine's file system, with the editor's unsaved text in place of the open files. It records
// every path that is read.
type snapshot struct {
	vfs.Host
	// texts is keyed by the absolute paths of the open documents. saved lists those that also exist on disk.
	texts map[string]string
	saved map[string]fs.FileInfo
	stats once.PerKey[string, fs.FileInfo]

	mutex sync.Mutex
	seen  Reads
}

func newSnapshot(texts map[string]string) *snapshot {
	s := &snapshot{texts: texts, saved: map[string]fs.FileInfo{}, seen: Reads{map[string]Stamp{}, map[string]bool{}}}
	for path := range texts {
		if info, err := os.Stat(path); err == nil {
			s.saved[path] = info
		}
	}
	return s
}

// reads returns the paths read so far. It is safe to call while cancelled work is still running.
func (s *snapshot) reads() Reads {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return Reads{maps.Clone(s.seen.Disk), maps.Clone(s.seen.Documents)}
}

// forgetAllBut resets the record of reads to an earlier result of the reads method.
func (s *snapshot) forgetAllBut(earlier Reads) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.seen = earlier
}

// lookUp returns the open document that a name refers to, following links. If there is none, it returns the FileInfo of
// the file on disk.
func (s *snapshot) lookUp(name string) (document string, info fs.FileInfo, err error) {
	path, _ := filepath.Abs(name) // it fails only without a working folder, and then Stat fails too
	if _, open := s.texts[path]; open {
		document = path
	} else if info, err = s.stats.Do(name, func() (fs.FileInfo, error) { return os.Stat(name) }); err == nil {
		for other, saved := range s.saved {
			if os.SameFile(info, saved) && other > document {
				document = other
			}
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if document != "" {
		s.seen.Documents[document] = true
	} else if _, known := s.seen.Disk[name]; !known && utf8.ValidString(name) { // JSON would corrupt other names
		s.seen.Disk[name] = stampOf(info, err)
	}
	return document, info, err
}

// Stat implements [fs.StatFS].
func (s *snapshot) Stat(name string) (fs.FileInfo, error) {
	document, info, err := s.lookUp(name)
	if document != "" {
		return fs.Stat(vfs.InMemory(name, []byte(s.texts[document])))
	}
	return info, err
}

// Lstat is like [os.Lstat], and also finds the documents that have never been saved.
func (s *snapshot) Lstat(name string) (fs.FileInfo, error) {
	if info, err := os.Lstat(name); err == nil {
		return info, nil
	}
	return s.Stat(name)
}

// Open refuses pipes and devices, from which a read may never return.
func (s *snapshot) Open(name string) (fs.File, error) {
	document, info, err := s.lookUp(name)
	switch refusal := vfs.CheckLinks(name); {
	case refusal != nil:
		return nil, refusal
	case document != "":
		files, name := vfs.InMemory(name, []byte(s.texts[document]))
		return files.Open(name)
	case err != nil:
		return nil, err
	case !info.IsDir() && !info.Mode().IsRegular():
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.New("not a regular file")}
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	} else if info.IsDir() {
		return &folder{file, s.unsavedIn(name)}, nil
	}
	return file, nil
}

// unsavedIn lists the documents of a folder that are not on disk yet.
func (s *snapshot) unsavedIn(name string) (entries []fs.DirEntry) {
	path, _ := filepath.Abs(name) // it cannot fail, as the folder is open
	for document := range s.texts {
		if s.saved[document] == nil && filepath.Dir(document) == path {
			if info, err := s.Stat(document); err == nil {
				entries = append(entries, fs.FileInfoToDirEntry(info))
			}
		}
	}
	return entries
}

// A folder is an open directory whose listing includes the unsaved documents.
type folder struct {
	*os.File
	unsaved []fs.DirEntry
}

func (f *folder) ReadDir(count int) ([]fs.DirEntry, error) {
	entries, err := f.File.ReadDir(count)
	entries, f.unsaved = append(entries, f.unsaved...), nil
	// A document may have been saved since the snapshot was taken.
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.CompactFunc(entries, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }), err
}
