package lsp_test

import (
	"os"
	"strings"
	"testing"
)

func TestLinkOutOfTheWorkspaceIsNotFollowed(t *testing.T) {
	e := newEditor(t, project(t, shop))
	e.must(os.Rename(e.path(helpers), e.path("../outside.tpl")))
	e.must(os.Symlink("../../../outside.tpl", e.path(helpers)))
	e.open(app)
	found := e.diagnostics(app)
	if len(found) != 1 || !strings.Contains(found[0].Message, "_helpers.tpl is a symbolic link that leads out") {
		t.Errorf("want the link to be named, got %+v", found)
	}
}
