package download

import (
	"regexp"
	"strings"
)

var (
	login = regexp.MustCompile(`^([\w+:.-]+://)?[^/]*@`)
	// urlInText matches a URL, without the punctuation that follows it in a sentence.
	urlInText = regexp.MustCompile(`\w://[^\s"]*[^\s":;,?]`)
)

// ShownURL returns a URL without its login and query, which may hold a password or a token.
func ShownURL(url string) string {
	url, _, _ = strings.Cut(url, "?")
	return login.ReplaceAllString(url, "$1")
}

// WithShownURLs applies [ShownURL] to each URL in a message.
func WithShownURLs(message string) string { return urlInText.ReplaceAllStringFunc(message, ShownURL) }
