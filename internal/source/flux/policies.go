package flux

import (
	"regexp"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// policyMarker matches the comment that tells Flux's image automation to update a line. Its group is the policy's name.
var policyMarker = regexp.MustCompile(`(?m)^[ \t]*[^#\s].*#\s*\{\s*"\$imagepolicy"\s*:\s*"[\w-]+:([\w.-]+)[:"]`)

// reportUnknownPolicies reports the markers that name no ImagePolicy, if the repository has any such policy.
func (c *cluster) reportUnknownPolicies() {
	const kind = "ImagePolicy"
	if !c.IsCompared {
		return
	}
	for _, t := range c.Targets {
		for _, name := range t.Files {
			if t.Skipped || !strings.Contains(c.Text(name), "$imagepolicy") {
				continue
			}
			file, _ := c.File(name) // it was read above
			for _, match := range policyMarker.FindAllStringSubmatchIndex(file.Text, -1) {
				policy := deploy.Reference{Kind: kind, Name: file.Text[match[2]:match[3]]}
				if c.NamesInFiles(kind) != nil && !c.mayHave(t, policy) {
					message := "the repository has no " + policy.String() + ", so Flux never updates this image"
					t.Report(rule.UnmatchedName, placed.At(file.Range(match[2], match[3])), message, c.Suggest(policy))
				}
			}
		}
	}
}
