package download

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
)

func TestParallelRunsShareTheCache(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	want := bytes.Repeat([]byte("schema "), 300_000)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(want)
	}))
	get := func(url string) {
		if got, err := Cached(url); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: got %d of %d bytes (%v)", url, len(got), len(want), err)
		}
	}
	getAll := func() {
		for i := range 10 {
			get(fmt.Sprint(server.URL, "/", i))
		}
	}
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(getAll)
	}
	runs.Wait()
	server.Close()
	getAll()
}

func TestDamagedFileIsFetchedAgain(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	fetches := 0
	keep := func(wantFetches int) {
		t.Helper()
		got, err := Keep("key", func() ([]byte, error) {
			fetches++
			return []byte("content"), nil
		})
		if err != nil || string(got) != "content" || fetches != wantFetches {
			t.Errorf("got %q (%v) after %d fetches, want %d", got, err, fetches, wantFetches)
		}
	}
	keep(1)
	keep(1)
	if err := os.Truncate(CachePath("", "key"), sha256.Size+3); err != nil {
		t.Fatal(err)
	}
	keep(2)
}
