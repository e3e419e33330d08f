package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/operation"
	"helm-validate/renderer"
)

// judgeManifests checks plain manifests, or documents that Helm has already rendered.
func (r *run) judgeManifests(ctx context.Context) (judge.Result, error) {
	if r.FromTool { // report invalid YAML in the values, even if the chart is not available
		if _, err := r.values(); errors.As(err, new(*renderer.Failure)) {
			return judge.Result{}, err
		}
	}
	documents, err := r.readManifests()
	if err != nil || len(documents) == 0 && r.mode() != readsHelmsOutput && r.Previous == nil {
		return judge.Result{}, err
	}
	checker, err := r.prepare(ctx)
	if err != nil {
		return judge.Result{}, err
	}
	c := operation.Case{Output: renderer.Output{Documents: documents}, Checker: checker}
	if r.mode() == readsHelmsOutput {
		return r.judgeStream(ctx, c)
	}
	if r.Input.Chart != "" {
		if c.Release, err = r.linkToChart(ctx, documents); err != nil {
			return judge.Result{}, fmt.Errorf("--chart: %w", err)
		}
	}
	result, err := r.predict(ctx, c)
	if c.Release == nil && !slices.Contains(r.Input.Manifests, Stdin) {
		// In a file that no template printed, text such as <nil> is what its author wrote.
		result.Problems = slices.DeleteFunc(result.Problems, func(p judge.Problem) bool {
			return p.Rule == rule.GoSyntax && p.Document.Template == ""
		})
	}
	return result, err
}

func isClusterFile(documents []*renderer.Document) bool {
	return len(documents) > 0 && documents[0].Head().Kind == cluster.HeaderAPI.Kind &&
		cluster.IsHeader(documents[0].Object())
}

// readManifests returns the job's documents, and those of its manifests. It notes each file that it skips.
func (r *run) readManifests() (documents []*renderer.Document, err error) {
	documents = slices.Clone(r.Documents)
	for _, name := range r.Input.Manifests {
		m, err := r.Cache.manifest(r.Files, r.Input, name)
		switch {
		case err != nil:
			return nil, err
		case len(m.documents) == 0 && r.mode() == readsHelmsOutput:
			r.note("stdin holds no resources, so nothing was checked; " +
				"Helm 3 passes no hooks to a post-renderer, and nothing at all with --output-dir")
		case len(m.documents) == 0 && name == Stdin:
			return nil, errors.New("stdin holds no resources")
		case len(m.documents) == 0 && !r.Input.Found:
			r.failures = append(r.failures, &renderer.Failure{
				Rule: rule.EmptyInput, Message: "the file holds no resources",
				Origin: renderer.Origin{Place: m.file.Line(1)},
			})
		case r.Input.Found && isClusterFile(m.documents):
			r.note("%s was left out: it is a cluster file; to use it, pass it with --cluster-file", m.file.Path)
		case r.Input.Found && !TwoKeys.HasManifest(m.documents):
			r.notes = append(r.notes, NotManifestNote(m.file.Path))
		default:
			documents = append(documents, m.documents...)
			if m.documents[0].Template == "" { // in Helm's output, the comments belong to the templates
				r.failures = append(r.failures, ignore.CheckComments(m.file)...)
			}
		}
	}
	return documents, nil
}
