package chartindex

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
)

// NewAnalysis returns an empty flow analysis of the chart.
func (c *Index) NewAnalysis() *flow.Analysis { return c.blankAnalysis().Fork() }

// AnalysisOf returns the flow analysis of one template. The result does not depend on values, so it is
// computed once for all releases of the chart.
func (c *Index) AnalysisOf(t *Template) *flow.Analysis {
	analysis, _ := c.analyses.Do(t.Name, func() (*flow.Analysis, error) {
		analysis := c.NewAnalysis()
		analysis.Remember = true
		analysis.Run(t.Component.Chart, t.Template)
		return analysis, nil
	})
	return analysis
}

// follow runs an analysis on all templates, and on each value or chart file that may be passed to tpl.
func (c *Index) follow(analysis *flow.Analysis, values map[string]any) {
	documents := []any{values}
	for u := range c.Top.All {
		documents = append(documents, u.Loaded.Defaults)
	}
	var texts []string
	for _, value := range fieldpath.Walk(documents) {
		if text := fieldpath.As[string](value); strings.Contains(text, "{{") {
			texts = append(texts, text)
		}
	}
	for u := range c.Top.All {
		for _, t := range u.Templates {
			if !t.Partial() {
				analysis.Run(u.Chart, t)
			}
		}
		own := slices.Clone(texts)
		for name, file := range u.Files {
			if !strings.HasPrefix(name, "templates/") && !strings.HasSuffix(name, ".md") && name != "values.yaml" {
				own = append(own, file.Text)
			}
		}
		for _, text := range own {
			if strings.Contains(text, "{{") && !u.Loaded.Library {
				analysis.Run(u.Chart, gotemplate.New("tpl", text))
			}
		}
	}
}

// Helpers returns the names that templates can include.
func (c *Index) Helpers() []string { return slices.Sorted(c.NewAnalysis().Defined()) }

// MentionsIn returns the keys that one template and its helpers can read.
func (c *Index) MentionsIn(template string) *flow.Key {
	analysis, t := c.NewAnalysis(), c.Templates[template]
	analysis.Run(t.Component.Chart, t.Template)
	return analysis.Values
}

// Mentions returns the keys that the templates or Helm can read, or nil if the analysis is incomplete. values
// are searched for texts that may be passed to tpl.
func (c *Index) Mentions(values map[string]any) *flow.Key {
	analysis := c.NewAnalysis()
	c.follow(analysis, values)
	if analysis.Incomplete {
		return nil
	}
	for _, key := range c.ReadByHelm() {
		// These common words would be wrongly suggested for typos.
		if key.Field() != "tags" && key.Field() != "exports" {
			analysis.Values.Mention(key)
		}
	}
	return analysis.Values
}

// Warm precomputes what is needed to find the values that reach some templates, and the lines that set those values.
func (c *Index) Warm(templates []string) {
	for _, name := range templates {
		c.AnalysisOf(c.Templates[name])
	}
	if defaults := c.Top.Defaults; defaults.File != nil {
		defaults.Trees()
	}
}

// AnalysisFor returns the analysis of the template in which a call stack begins.
func (c *Index) AnalysisFor(stack []gotemplate.Site) *flow.Analysis {
	return c.AnalysisOf(c.Caller(stack))
}

// Caller returns the template in which a call stack begins.
func (c *Index) Caller(stack []gotemplate.Site) *Template {
	return c.Templates[stack[len(stack)-1].Template.Name]
}
