package report

import (
	"io"
	"net/url"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
)

// These types are the part of SARIF 2.1.0 that we write.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations,omitempty"`
		ColumnKind  string            `json:"columnKind"`
		Results     []sarifResult     `json:"results"`
	}
	sarifRule struct {
		ID          string    `json:"id"`
		Description sarifText `json:"shortDescription"`
		Default     struct {
			Level finding.Severity `json:"level"`
		} `json:"defaultConfiguration"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications"`
	}
	sarifNotification struct {
		Level   string    `json:"level"`
		Message sarifText `json:"message"`
	}
	sarifResult struct {
		RuleID       string            `json:"ruleId"`
		Level        finding.Severity  `json:"level"`
		Message      sarifText         `json:"message"`
		Locations    []sarifLocation   `json:"locations"`
		Related      []sarifLocation   `json:"relatedLocations,omitempty"`
		Fixes        []sarifFix        `json:"fixes,omitempty"`
		Fingerprints map[string]string `json:"partialFingerprints"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		ID       int `json:"id,omitempty"`
		Physical struct {
			Artifact sarifArtifact `json:"artifactLocation"`
			Region   sarifRegion   `json:"region"`
		} `json:"physicalLocation"`
		Message sarifText `json:"message,omitzero"`
	}
	sarifArtifact struct {
		URI string `json:"uri"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn"`
		EndLine     int `json:"endLine,omitempty"`
		EndColumn   int `json:"endColumn,omitempty"`
	}
	sarifFix struct {
		Description sarifText     `json:"description"`
		Changes     []sarifChange `json:"artifactChanges"`
	}
	sarifChange struct {
		Artifact     sarifArtifact      `json:"artifactLocation"`
		Replacements []sarifReplacement `json:"replacements"`
	}
	sarifReplacement struct {
		Deleted  sarifRegion `json:"deletedRegion"`
		Inserted sarifText   `json:"insertedContent"`
	}
)

func sarif(w io.Writer, report finding.Report, style Style) {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.Version = "helm-validate", style.Version
	for _, r := range rule.All() {
		described := sarifRule{ID: r.ID, Description: sarifMessage(r.Summary)}
		described.Default.Level = r.Severity
		driver.Rules = append(driver.Rules, described)
	}
	prints := fingerprints{}
	for _, f := range report.Findings {
		run.Results = append(run.Results, sarifResultOf(f, prints.next(f)))
	}
	var notifications []sarifNotification
	for _, note := range report.Notes {
		notifications = append(notifications, sarifNotification{"note", sarifMessage(note.Text)})
	}
	if notifications != nil {
		run.Invocations = []sarifInvocation{{true, notifications}}
	}
	writeJSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

// sarifLiteral escapes a user's text, so that viewers do not read it as a link or a placeholder.
var sarifLiteral = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func sarifMessage(text string) sarifText { return sarifText{sarifLiteral.Replace(text)} }

func sarifResultOf(f finding.Finding, fingerprint string) sarifResult {
	result := sarifResult{
		RuleID: f.Rule, Level: f.Severity, Message: sarifMessage(fullMessage(f)),
		Locations:    []sarifLocation{sarifLocationOf(somePlace(f))},
		Fingerprints: map[string]string{"helmValidate/v1": fingerprint},
	}
	relate := func(place finding.Location, text string) {
		related := sarifLocationOf(place)
		related.ID, related.Message = len(result.Related)+1, sarifMessage(text)
		result.Related = append(result.Related, related)
	}
	if usage(f) != "" {
		relate(f.Location, "value "+f.Value.Key+" is used here")
	}
	for _, caller := range f.Callers {
		relate(caller, "included from here")
	}
	for _, value := range append([]finding.Value{f.Value}, f.OtherValues...) {
		if value.File != "" && value.Location != f.Place() {
			relate(value.Location, "value "+value.Key)
		}
	}
	if fix := f.Fix.InLines(); fix.File != "" && !f.Fix.Downloaded {
		replacement := sarifReplacement{
			sarifRegion{fix.Line, fix.Column, fix.EndLine, fix.EndColumn}, sarifText{fix.Text},
		}
		change := sarifChange{sarifArtifactOf(fix.File), []sarifReplacement{replacement}}
		result.Fixes = []sarifFix{{sarifMessage(f.Hint), []sarifChange{change}}}
	}
	return result
}

func sarifLocationOf(place finding.Location) (location sarifLocation) {
	location.Physical.Artifact = sarifArtifactOf(place.File)
	location.Physical.Region = sarifRegion{StartLine: max(place.Line, 1), StartColumn: max(place.Column, 1)}
	return location
}

func sarifArtifactOf(file string) sarifArtifact {
	return sarifArtifact{(&url.URL{Path: inRepository(file)}).String()}
}
