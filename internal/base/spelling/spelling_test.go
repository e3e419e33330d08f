package spelling

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	known := []string{"image", "imagePullPolicy", "replicas", "id", "port", "sort"}
	for word, want := range map[string]string{
		"imgae": "image", "Image": "image", "image_pull_policy": "imagePullPolicy", "replcias": "replicas",
		"image": "", "ip": "", "picture": "", "fort": "port",
	} {
		if got := Nearest(word, slices.Values(known)); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestIsTypo(t *testing.T) {
	typos := []string{
		"replcias replicas", "resource resources", "enable enabled", "Image image", "pull_policy pullPolicy",
		"pull-policy pullPolicy", "imagePulPolicy imagePullPolicy", "NodePrt NodePort", "toYml toYaml", "TPC TCP",
		"TCPP TCP", "clusterIPz clusterIP", "Alwais Always", "lebels labels", "app/v1 apps/v1", "prot port",
	}
	otherWords := []string{
		"unprivileged privileged", "insecure secure", "async sync", "sync async", "disabled enabled", "noProxy proxy",
		"SMTP SCTP", "hostIP hostIPC", "HTTP HTTPS", "httpPort httpsPort", "mtls tls", "minReplicas maxReplicas",
		"post port", "hostPost hostPort", "node1 node12", "db db2", "hpa vpa", "pv pvc", "leader reader",
		"model mode", "form from", "imagePulPolcy imagePullPolicy", "port port",
	}
	for _, pair := range slices.Concat(typos, otherWords) {
		word, meant, _ := strings.Cut(pair, " ")
		if want := slices.Contains(typos, pair); IsTypo(word, meant) != want {
			t.Errorf("IsTypo(%q, %q) is not %v", word, meant, want)
		}
	}
}

func TestSuggestIsCertainOfOneCandidateOnly(t *testing.T) {
	known := []string{"clusterIP", "clusterIPs", "service", "services", "privileged"}
	for _, c := range []struct {
		word, want string
		certain    bool
	}{
		{"clusterIp", "clusterIP", true},
		{"sevrices", "services", true},
		{"servicez", "service", false},
		{"unprivileged", "privileged", false},
		{"other", "", false},
	} {
		if got, certain := Suggest(c.word, slices.Values(known)); got != c.want || certain != c.certain {
			t.Errorf("Suggest(%q) = %q, %v; want %q, %v", c.word, got, certain, c.want, c.certain)
		}
	}
}

func TestIndexAgreesWithNearest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, stem := range []string{"", "key", strings.Repeat("ab", indexedLetters/2-2)} {
		word := func() string {
			letters := make([]byte, 1+random.IntN(10))
			for i := range letters {
				letters[i] = "abcB_"[random.IntN(5)]
			}
			return stem + string(letters)
		}
		var known []string
		for range 150 {
			known = append(known, word())
		}
		index := NewIndex(slices.Values(known))
		for range 300 {
			asked := word()
			if got, want := index.Nearest(asked), Nearest(asked, slices.Values(known)); got != want {
				t.Fatalf("the index takes %q for %q, want %q", asked, got, want)
			}
		}
	}
}
