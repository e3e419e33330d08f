package download

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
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
