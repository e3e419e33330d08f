package lsp

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"helm-validate/internal/lsp/analysis"
)

type cursorParams = protocol.TextDocumentPositionParams

// lookUp asks the worker about a position. If the document's check failed, the answer is empty, since a diagnostic
// already explains the failure.
func (s *server) lookUp(ctx context.Context, topic analysis.Topic, params cursorParams) (analysis.Answer, error) {
	d := s.awaitCheck(ctx, params.TextDocument.URI)
	if d == nil {
		return analysis.Answer{}, nil
	}
	answer, err := s.ask(ctx, d, topic, params.Position)
	return answer, cmp.Or(err, answer.Err())
}

func (s *server) definition(ctx context.Context, params cursorParams) (locations []protocol.Location, err error) {
	answer, err := s.lookUp(ctx, analysis.Definition, params)
	for _, place := range answer.Definitions {
		locations = append(locations, s.locationOf(place))
	}
	return locations, err
}

func (s *server) hover(ctx context.Context, params cursorParams) (*protocol.Hover, error) {
	answer, err := s.lookUp(ctx, analysis.Hover, params)
	if len(answer.Sections) == 0 {
		return nil, err
	}
	kind, prose, code := protocol.MarkupKindPlainText, strings.Clone, strings.Clone
	if s.client.markdown {
		kind, prose, code = protocol.MarkupKindMarkdown, escaped, fenced
	}
	var paragraphs []string
	for _, section := range answer.Sections {
		if labels := strings.TrimSpace(strings.Join(section.Labels, "; ")); labels != "" {
			section.Title += ", with " + labels
		}
		paragraph := prose(section.Title)
		if section.YAML != "" {
			paragraph += "\n" + code(section.YAML)
		}
		paragraphs = append(paragraphs, paragraph)
	}
	return &protocol.Hover{Contents: protocol.MarkupContent{Kind: kind, Value: strings.Join(paragraphs, "\n\n")}}, nil
}

var (
	// markup matches the text that Markdown could read as emphasis, code, a link, HTML, an entity or the start of
	// a block.
	markup    = regexp.MustCompile("[\\\\`*_~\\[\\]<>&|$@]|^[#+=-]|:/|www\\.")
	backticks = regexp.MustCompile("```+")
)

// escaped returns text as one line of Markdown that displays it literally.
func escaped(text string) string {
	return markup.ReplaceAllStringFunc(strings.Join(strings.Fields(text), " "), func(found string) string {
		last := len(found) - 1
		return found[:last] + `\` + found[last:]
	})
}

// fenced returns YAML as a Markdown code block, with a fence that no line of the YAML can close.
func fenced(yaml string) string {
	fence := "```"
	for _, run := range backticks.FindAllString(yaml, -1) {
		fence = max(fence, run+"`")
	}
	return fence + "yaml\n" + yaml + "\n" + fence
}
