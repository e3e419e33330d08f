package download

import (
	"regexp"
	"strings"
)

var (
	// login matches the start of a URL up to its host. The second form is for a password that has an unescaped / or ?,
	// which shows in a colon that no port number follows.
	login = regexp.MustCompile(`^([\w+:.-]+://)?[^/?]*@|^([\w+:.-]+://)[^/?:\[]*:(?:[/?]|\d*[^\d/?]).*@`)
	// loginBeforeHost matches any other such password, provided that a domain name or an IP address follows it. A
	// version or a digest, as in chart@1.2.3, looks like neither.
	loginBeforeHost = regexp.MustCompile(
		`^([\w+:.-]+://)[^/?\[]*:[^?]*@((?:[\w.-]+\.[a-z]{2,}|localhost|\d+(?:\.\d+){3})(?:[:/?]|$))`)
	// badPort matches the error of net/url for such a password, which quotes a part of it.
	badPort = regexp.MustCompile(`invalid port "[^"]*" after host`)
	// urlInText matches a URL, without the punctuation that follows it in a sentence.
	urlInText = regexp.MustCompile(`\w://[^\s"]*[^\s"':;,?]`)
)

// ShownURL returns a URL without its login and query, which may hold a password or a token.
func ShownURL(url string) string {
	url = loginBeforeHost.ReplaceAllString(url, "$1$2")
	url, _, _ = strings.Cut(login.ReplaceAllString(url, "$1$2"), "?")
	return url
}

// WithShownURLs applies [ShownURL] to each URL in a message.
func WithShownURLs(message string) string {
	message = badPort.ReplaceAllLiteralString(message, "the port is not a number, or the password is not URL-encoded")
	return urlInText.ReplaceAllStringFunc(message, ShownURL)
}
