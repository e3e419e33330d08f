package stub

import (
	"crypto/tls"
	"crypto/x509"
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

func TestQuickKeysMakeValidCertificates(t *testing.T) {
	for _, certificate := range []string{
		`genCA "shop" 1`,
		`genSelfSignedCert "shop" nil (list "shop.example") 1`,
		`genSignedCert "shop" nil nil 1 (genCA "ca" 1)`,
		`genCAWithKey "shop" 1 (genPrivateKey "rsa")`,
	} {
		text := WithQuickKeys(`{{ $c := ` + certificate + ` }}{{ $c.Cert }}{{ $c.Key }}`)
		var output strings.Builder
		parsed := template.Must(template.New("").Funcs(sprig.TxtFuncMap()).Parse(text))
		if err := parsed.Execute(&output, nil); err != nil {
			t.Fatal(err)
		}
		pem := []byte(output.String())
		pair, err := tls.X509KeyPair(pem, pem)
		if err != nil || pair.Leaf.Subject.CommonName != "shop" || pair.Leaf.PublicKeyAlgorithm != x509.ECDSA {
			t.Errorf("%s gives no elliptic-curve certificate for shop (%v)", text, err)
		}
	}
}

func TestQuickKeysLeaveOtherTextAlone(t *testing.T) {
	const text = `genCA {{ 365 | genCA "a" }} {{ .Values.genCA }} {{ genPrivateKey "ed25519" }} {{ bcrypt "rsa" }}`
	if got := WithQuickKeys(text); got != text {
		t.Errorf("got %s", got)
	}
}
