package spelling

import "strings"

// InOneSeries reports whether two similar names probably differ on purpose, like db-0 and db-1, or shop and shop-ca.
func InOneSeries(a, b string) bool {
	const numbering = "0123456789"
	stem := func(name string) string { return name[:max(strings.LastIndex(name, "-"), 0)] }
	short := len(a)-len(stem(a)) <= len("-ca") && len(b)-len(stem(b)) <= len("-ca")
	numbered := strings.TrimRight(a, numbering) == strings.TrimRight(b, numbering)
	return numbered || stem(a) == b || stem(b) == a || short && stem(a) == stem(b)
}
