package gotemplate

import "regexp"

var unknownHelper = regexp.MustCompile(`no template "(.*?)" associated|template "(.*?)" not defined`)

// UnknownHelper returns the name that an error of include or template could not find, or "".
func UnknownHelper(message string) string {
	if found := unknownHelper.FindStringSubmatch(message); found != nil {
		return found[1] + found[2]
	}
	return ""
}
