package validate

import (
	"errors"
	"regexp/syntax"
	"time"

	"helm-validate/internal/base/fieldpath"
)

// A parsedField is a field that a CRD declares as any string, and that the kind's controller then parses.
type parsedField struct {
	// pattern is for [manifest.each].
	pattern string
	// check returns the problem with a text, if there is one.
	check func(r *resource, path Path, text string) []Problem
}

var parsedFields = map[groupKind][]parsedField{
	{"cert-manager.io", "Certificate"}: {
		{"spec.duration", checkDuration}, {"spec.renewBefore", checkDuration},
	},
	{"external-secrets.io", "ExternalSecret"}: {{"spec.refreshInterval", checkDuration}},
	{"external-secrets.io", "PushSecret"}:     {{"spec.refreshInterval", checkDuration}},
	{"external-secrets.io", "ClusterExternalSecret"}: {
		{"spec.refreshTime", checkDuration}, {"spec.externalSecretSpec.refreshInterval", checkDuration},
	},
	{"image.toolkit.fluxcd.io", "ImagePolicy"}:     {{"spec.filterTags.pattern", checkRegexp}},
	{"image.toolkit.fluxcd.io", "ImageRepository"}: {{"spec.exclusionList[]", checkRegexp}},
	{"monitoring.coreos.com", "ServiceMonitor"}: {
		{"spec.endpoints[].scrapeTimeout", checkScrapeTimeout},
		{"spec.endpoints[].relabelings[].regex", checkRegexp},
		{"spec.endpoints[].metricRelabelings[].regex", checkRegexp},
	},
	{"monitoring.coreos.com", "PodMonitor"}: {
		{"spec.podMetricsEndpoints[].scrapeTimeout", checkScrapeTimeout},
		{"spec.podMetricsEndpoints[].relabelings[].regex", checkRegexp},
		{"spec.podMetricsEndpoints[].metricRelabelings[].regex", checkRegexp},
	},
}

// unparsableField reports the texts in the parsedFields that their controller refuses.
func unparsableField(r *resource) (problems []Problem) {
	if r.Invalid {
		return nil // a newer CRD may have refused the same text
	}
	for _, field := range parsedFields[r.groupKind()] {
		for path, value := range r.each(nil, field.pattern) {
			if text, isText := value.(string); isText {
				problems = append(problems, field.check(r, path, text)...)
			}
		}
	}
	return problems
}

func checkDuration(r *resource, path Path, text string) []Problem {
	if _, err := time.ParseDuration(text); err == nil {
		return nil
	}
	p := r.warn(InvalidValue, path, "invalid duration "+quote(text), "the controller cannot read the object")
	if meant := likelyDuration(text); meant != "" {
		return []Problem{p.suggest(meant, true)}
	}
	return []Problem{p.withHint("use the units h, m and s, as in 1h30m")}
}

func checkScrapeTimeout(r *resource, path Path, text string) []Problem {
	timeout, errTimeout := time.ParseDuration(text)
	interval, errInterval := time.ParseDuration(fieldpath.As[string](r.get(path.Parent()), "interval"))
	if errTimeout != nil || errInterval != nil || timeout <= interval {
		return nil
	}
	const reason = "it is longer than the interval, so the operator ignores the whole monitor"
	return []Problem{r.warn(InvalidValue, path, "invalid scrapeTimeout "+quote(text), reason)}
}

func checkRegexp(r *resource, path Path, text string) []Problem {
	_, err := syntax.Parse(text, syntax.Perl)
	if invalid, isInvalid := errors.AsType[*syntax.Error](err); isInvalid {
		return []Problem{r.warn(InvalidValue, path, "invalid regular expression "+quote(text), invalid.Code.String())}
	}
	return nil
}
