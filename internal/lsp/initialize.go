package lsp

import (
	"slices"

	"helm-validate/internal/base/vfs"

	protocol "github.com/tliron/glsp/protocol_3_16"
)

// initializeParams declares only the fields that the server reads, so that no other field can fail to decode.
type initializeParams struct {
	RootURI          string
	WorkspaceFolders []protocol.WorkspaceFolder
	Capabilities     struct {
		Workspace struct {
			WorkspaceEdit struct{ DocumentChanges bool }
		}
		TextDocument struct {
			Hover      struct{ ContentFormat []protocol.MarkupKind }
			CodeAction struct {
				DataSupport    bool
				ResolveSupport struct{ Properties []string }
			}
		}
	}
}

// client lists the optional features that the editor supports.
type client struct{ markdown, versionedEdits, resolvesEdits bool }

func (s *server) initialize(params initializeParams) protocol.InitializeResult {
	can := params.Capabilities.TextDocument
	s.initialized = true
	s.client = client{
		markdown:       slices.Contains(can.Hover.ContentFormat, protocol.MarkupKindMarkdown),
		versionedEdits: params.Capabilities.Workspace.WorkspaceEdit.DocumentChanges,
		resolvesEdits:  can.CodeAction.DataSupport && slices.Contains(can.CodeAction.ResolveSupport.Properties, "edit"),
	}
	s.addFolders(append(params.WorkspaceFolders, protocol.WorkspaceFolder{URI: params.RootURI}))
	return protocol.InitializeResult{
		ServerInfo: &protocol.InitializeResultServerInfo{Name: name, Version: &s.version},
		Capabilities: protocol.ServerCapabilities{
			TextDocumentSync: protocol.TextDocumentSyncOptions{
				OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental), Save: true,
			},
			HoverProvider: true, DefinitionProvider: true,
			CodeActionProvider: protocol.CodeActionOptions{
				CodeActionKinds: []protocol.CodeActionKind{protocol.CodeActionKindQuickFix, fixAllKind},
				ResolveProvider: new(true),
			},
			Workspace: &protocol.ServerCapabilitiesWorkspace{
				WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{
					Supported: new(true), ChangeNotifications: &protocol.BoolOrString{Value: true},
				},
			},
		},
	}
}

func (s *server) addFolders(folders []protocol.WorkspaceFolder) {
	for _, folder := range folders {
		if path, isFile := pathOf(folder.URI); isFile {
			s.folders = append(s.folders, path)
		}
	}
}

func (s *server) didChangeFolders(params protocol.DidChangeWorkspaceFoldersParams) {
	for _, folder := range params.Event.Removed {
		path, _ := pathOf(folder.URI)
		s.folders = slices.DeleteFunc(s.folders, func(other string) bool { return other == path })
	}
	s.addFolders(params.Event.Added)
	s.invalidate(func(*result) bool { return true })
}

// folderOf returns the outermost of the editor's folders that holds a file, or "".
func (s *server) folderOf(file string) (outermost string) {
	for _, folder := range s.folders {
		if vfs.Within(file, folder) && (outermost == "" || len(folder) < len(outermost)) {
			outermost = folder
		}
	}
	return outermost
}
