package rule

// UnknownRule is the only rule about the user's own settings.
var UnknownRule = define("unknown-rule", Warning,
	"An ignore comment, or an entry of `ignore` or `rules`, names a rule that does not exist.", NotFixedByValues)
