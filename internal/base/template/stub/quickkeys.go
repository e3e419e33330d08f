package stub

import (
	"slices"
	"strings"
)

// certificateFunctions each generate an RSA key. Each has a variant, named with the suffix WithKey, that takes a key
// as its last argument.
var certificateFunctions = []string{"genCA", "genSelfSignedCert", "genSignedCert"}

// WithQuickKeys rewrites a template so that its certificates get elliptic-curve keys, which are a thousand times
// faster to generate than RSA keys. The certificates are still valid and random. Line numbers do not change.
func WithQuickKeys(text string) string {
	for _, name := range slices.Backward(SlowCalls(text)) {
		before, function, after := text[:name.Start], text[name.Start:name.End], text[name.End:]
		hasPipedArgument := strings.HasSuffix(strings.TrimSpace(before), "|")
		if slices.Contains(certificateFunctions, function) && !hasPipedArgument {
			text = before + `genPrivateKey "ecdsa" | ` + function + "WithKey" + after
		} else if rest, isRSA := strings.CutPrefix(after, ` "rsa"`); isRSA && function == "genPrivateKey" {
			text = before + `genPrivateKey "ecdsa"` + rest
		}
	}
	return text
}
