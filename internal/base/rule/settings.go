package rule

// UnknownRule is the only rule about the user's own settings.
const UnknownRule = "unknown-rule"

var settingsRules = []Rule{
	define(UnknownRule, Warning,
		"An ignore comment, or an entry of `ignore` or `rules`, names a rule that does not exist.", NotFixedByValues),
}
