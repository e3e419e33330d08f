package gotemplate

import (
	"regexp"
	"slices"
	"sync"
)

// wordings are tried in order. Each pattern must match at the start of the error's reason.
var wordings = slices.Concat(nameErrors, argumentErrors, functionErrors, blockErrors, tokenErrors)

var patterns = sync.OnceValue(func() (compiled []*regexp.Regexp) {
	for _, w := range wordings {
		compiled = append(compiled, regexp.MustCompile("^(?:"+w.pattern+")"))
	}
	return compiled
})

const (
	functionFirst = "a function comes before its arguments, as in eq .a .b, or after a |"
	escapeBraces  = "to print {{ }} for another program, write {{`{{ … }}`}}"
	hyphenHint    = `read such a key with index, as in (index .Values "my-key"); in a variable's name, use _`
	numbersHint   = "numbers in a values file are floats, and those of --set and in templates are ints; " +
		"convert both with int or float64"
	closeAction = "end it with }}"
)

var nameErrors = []wording{
	{MissingField, `(?P<null>nil) (?:pointer evaluating .*\.|data; no entry for key ")(?P<name>\w+)`,
		`there is nothing to read "<name>" from`, "check that its parent is set first, or give the parent a default"},
	{MissingField, `can't evaluate field (?P<name>\w+) in type (?:interface \{\}|\*?\w+\.\w+)|` +
		`(?P<name>\w+) is an unexported field`, `the parent of "<name>" has no such field`, ""},
	{MissingField, `can't evaluate field (?P<name>\w+) in type (?P<got>.*)`, `"<name>" cannot be read from <got>`, ""},
	{UnknownHelper, `(?:template: )?no template "(?P<name>.*?)" associated|template "(?P<name>.*?)" not defined`,
		`no helper is named "<name>"`, ""},
	{Other, `(?:template: .*: )?"(?P<name>.*?)" is an incomplete or empty template`,
		`the helper "<name>" is empty`, ""},
	{Other, `rendering template has a nested reference name: (?P<name>.*?): `,
		`the helper "<name>" includes itself endlessly`, "remove the call that leads back to it"},
	{Other, `exceeded maximum template depth`,
		"a helper calls itself endlessly", "remove the call that leads back to it"},
	{Other, `function "(?P<name>elif|elsif|elseif)" not defined`, `there is no "<name>"`, "write else if"},
	{Other, `function "(?P<name>end\w+|fi|done)" not defined`,
		`there is no "<name>"`, "every block ends with {{ end }}"},
	{Other, `function "(?P<name>Values|Release|Chart|Capabilities|Files|Template)" not defined`,
		`"<name>" is missing its leading dot`, "write .<name>"},
	{UnknownFunction, `function "(?P<name>.*)" not defined`, `no function is named "<name>"`, ""},
	{Other, `undefined variable:? "?(?P<name>\$(?:labels|value|externalLabels|externalURL))\b`,
		`the variable "<name>" is not declared`, escapeBraces},
	{Other, `undefined variable:? "?(?P<name>[^"]*)`,
		`the variable "<name>" is not declared here`,
		"declare it with := first; a variable declared in an if, with or range exists only in that block"},
	{Other, `(?:template: )?multiple definition of template "(?P<name>.*)"`,
		`the helper "<name>" is defined twice in this file`, "rename or remove one of them"},
}

var argumentErrors = []wording{
	{Other, `wrong number of args for (?P<function>include|tpl): want 2 got 1`,
		"<function> takes 2 arguments, but is given 1", "pass the context as the second argument, usually . or $"},
	{Other, `wrong number of args for (?P<function>\w+): want (?P<needed>(?:at least )?1) got (?P<given>\d+)`,
		"<function> takes <needed> argument, but is given <given>",
		"put an inner call in parentheses; what is piped in counts as the last argument"},
	{Other, `wrong number of args for (?P<function>\w+): want (?P<needed>.*) got (?P<given>\d+)`,
		"<function> takes <needed> arguments, but is given <given>",
		"put an inner call in parentheses; what is piped in counts as the last argument"},
	{Other, `missing argument for comparison`, "<function> takes 2 arguments, but is given 1", functionFirst},
	{NotAFunction, `(?P<name>\w+) (?:is not a method but has arguments|has arguments but cannot)|` +
		`can't give argument to non-function "?(?P<name>[^"]*)`, `"<name>" is given arguments, but is not a function`,
		functionFirst},
	{Other, `nil is not a command`, "nil cannot be used on its own", `write "" for an empty string`},
	{Other, `.* overflows int|integer overflow`, "the number is too large", "put it in quotes"},
	{WrongType, `wrong type for value; expected int\d*; got (?P<got>float64|int64|int)$`,
		"<function> takes an int, but is given another kind of number", "convert it with int"},
	{WrongType, `wrong type for value; expected (?P<want>.*); got (?P<got>.*)|` +
		`value has type (?P<got>.*); should be (?P<want>.*)`, "<function> takes <want>, not <got>", ""},
	{WrongType, `(?:(?P<null>invalid) value; expected|cannot assign (?P<null>nil) to|` +
		`value is (?P<null>nil); should be of type) (?P<want>.*)`, "<function> takes <want>, but is given nothing", ""},
	{Other, `expected (?P<want>string|bool|integer|unsigned integer|float); found|` +
		`can't handle .* for arg of type (?P<want>.*)`, "<function> takes <want> in this place",
		"check the order of the arguments, and their quotes"},
	{MixedNumbers, `incompatible types for comparison: (?:u?int\d* and float\d*|float\d* and u?int\d*)`,
		"<function> cannot compare an int with a float", numbersHint},
	{Comparison, `incompatible types for comparison: (?P<got>.*) and (?P<want>.*)`,
		"<function> cannot compare <got> with <want>", "convert both with toString, or with int"},
	{Comparison, `invalid type for comparison`,
		"<function> compares only numbers or strings, but is given another type or nothing", "convert both with int"},
	{Comparison, `non-comparable type`, "<function> cannot compare maps or lists", "use deepEqual, or empty"},
	{WrongType, `range can't iterate over|can't use .* iterate over more than one variable`,
		"range takes a list or a map", "to count up to a number, range over until (int …)"},
	{Other, `can't print `, "the result of this action cannot be printed", ""},
}

var functionErrors = []wording{
	{WrongType, `(?:index|slice|len) of (?:untyped )?(?P<null>nil)|reflect: call of .* on (?P<null>zero) Value|` +
		`runtime error: (?P<null>invalid) memory address|assignment to entry in (?P<null>nil) map`,
		"<function> is given nothing", ""},
	{WrongType, `can't (?:index|slice) item of type (?P<got>.*)|len of type (?P<got>.*)|` +
		`reflect: call of .* on (?P<got>\w+) Value`, "<function> cannot take <got>", ""},
	{WrongType, `cannot index (?P<want>slice)/array with (?:type )?(?:float64|string|bool|nil)`,
		"a list is indexed with an int", "use a map to look up a key, or convert the index with int"},
	{WrongType, `(?:Cannot .* type|list should be type of slice or array but) (?P<got>\w+)`,
		"<function> takes a list, not <got>", ""},
	{Other, `interface conversion: .* is \w+\.Values, not map`,
		"<function> cannot take .Values itself", "write .Values.AsMap"},
	{WrongType, `interface conversion: interface \{\} is (?P<got>.*), not (?P<want>.*)`,
		"<function> finds <got> where it needs <want>", ""},
	{BadValue, `(?:reflect: |reflect\.Value\.Slice: |runtime error: )?(?:(?:slice |string |array )?(?:index|` +
		`bounds) out of (?:range|bounds)|invalid slice index)`, "<function> reaches past the end of the list or text",
		"test its len first"},
	{BadValue, `.*(?:divide by zero|division by 0)`, "<function> divides by zero", ""},
	{BadValue, `strings: negative Repeat count`, "<function> is given a negative count", ""},
	{BadValue, `(?i:invalid semantic version|version string empty|invalid characters in version|` +
		`version segment starts with 0|invalid (?:prerelease|metadata) string)`,
		"<function> takes a version such as 1.2.3", ""},
	{BadValue, `improper constraint`, "<function> takes a range such as >=1.2.0 first, and then the version", ""},
	{BadValue, `(?:regexp: Compile\(.*\): )?error parsing regexp: (?P<reason>[^:]*)`,
		"the pattern of <function> is not valid: <reason>",
		"the syntax is RE2, which has no lookaround and no backreference"},
	{BadValue, `invalid character .* (?:looking for|after|in) |unexpected end of JSON input`,
		"the text given to <function> is not JSON", ""},
	{BadValue, `json: unsupported`, "the argument of <function> cannot be converted to JSON", ""},
	{BadValue, `time: .*duration`, "<function> takes a duration such as 90s or 1h30m", ""},
	{BadValue, `parsing time `,
		"the date does not match the layout of <function>", "a layout shows how to write the date 2006-01-02T15:04:05"},
	{BadValue, `unable to parse url`, "<function> takes a URL", ""},
	{BadValue, `error parsing ip`, "<function> takes a list of IP addresses, but one entry is not an address", ""},
}

var blockErrors = []wording{
	{NoEnd, `unexpected EOF`, "this block has no {{ end }}", "add {{- end }} where it should stop"},
	{Other, `unexpected \{\{end\}\}`,
		"this {{ end }} has no block to close", "remove it, or add the if, with or range that it belongs to"},
	{Other, `unexpected \{\{else\}\}`,
		"this {{ else }} is not inside an if, with or range", "look for an extra {{ end }} above it"},
	{Other, `expected end; found`,
		"this block already has an {{ else }}", "write else if, or add the {{ end }} of an inner block"},
	{Other, `unexpected <define> in`,
		"this define is inside another block", "add the {{ end }} of the block above it"},
	{NestedTemplate, `unexpected <template> in`,
		"template is not a function, so its output cannot be used", "write include in its place"},
	{Other, `unexpected .* in end`, "nothing may follow end", "write {{ end }}"},
	{Other, `unexpected .* in else`, "only if or with may follow else", "write else if"},
	{Other, `unexpected .* in (?P<name>template|define|block) clause`,
		"<name> takes a name in double quotes", "for a computed name, use include"},
	{Other, `unexpected <(?P<name>[a-z]+)> in`, "<name> can only start an action", "put it in its own {{ }}"},
	{Other, `\{\{(?P<name>break|continue)\}\} outside`, "<name> is not inside a range", ""},
	{Other, `missing value for command|empty command`,
		"the action, or a part of it, is empty", "for a comment, write {{/* … */}}"},
	{Other, `missing value for (?P<name>.*)`, "the <name> is empty", ""},
	{Other, `too many declarations|range can only initialize variables`,
		"only range declares two variables, as in range $key, $value := .map", ""},
	{Other, `non executable command in pipeline`,
		"what follows | is not a function", `for a fallback, write | default "x"`},
}

var tokenErrors = []wording{
	{Hyphen, `bad character U\+002D`, "a name in a template cannot have a hyphen", hyphenHint},
	{Other, `bad character U\+005B|unexpected "\[" in`,
		"templates do not support [ ]", `write (index .list 0) for an item, and (list "a" "b") for a list`},
	{Other, `bad character U\+007D|unexpected "\}" in|unclosed action`, "this action is not closed", closeAction},
	{Other, `bad character U\+007B|unexpected "\{" in`,
		"there is a { inside an action",
		"close the action before it, or put a space between { and {{; actions do not nest"},
	{Other, `unexpected "\\\\" in|bad character U\+005C`,
		"there is a backslash outside a string", "quotes inside {{ }} need no escape"},
	{Other, `unexpected "/" in command`,
		"a comment must start directly after the braces", "write {{/* … */}} or {{- /* … */ -}}"},
	{Other, `unexpected "(?P<name>[=!<>&|+*/%?])" in|bad character \S+ '(?P<name>[=!<>&+*/%?])'`,
		`a template has no operator "<name>"`, "use functions: eq, ne, lt, gt, and, or, not, add, mul, div, ternary"},
	{Other, `unexpected "," in`, "there is a comma between arguments", "separate them with spaces"},
	{Other, `(?:bad character|unrecognized character in action:) (?P<name>U\+(?:201[89CD]))`,
		"the quote <name> is a curly quote", `write "`},
	{Other, `(?:bad character|unrecognized character in action:) (?P<name>U\+00A0)`,
		"there is a no-break space (U+00A0) where a plain space is needed", ""},
	{Other, `(?:bad character|unrecognized character in action:) (?P<name>U\+\w+(?: '.')?)`,
		"the character <name> is not allowed here", ""},
	{Other, `(?:unterminated|malformed) character constant`,
		"single quotes hold only one character", "put text in double quotes"},
	{Other, `unterminated (?:raw )?quoted string`, "a quote is never closed", ""},
	{Other, `invalid syntax`,
		"a string has an escape that does not exist", "double the backslash, or put the text in backticks"},
	{Other, `unclosed left paren`, "a ( is never closed", ""},
	{Other, `unexpected right paren|unexpected "\)" in`, "a ) has no ( to close", ""},
	{Other, `unclosed comment`, "this comment is never closed", "end it with */}}"},
	{Other, `comment ends before closing delimiter`,
		"there is text between */ and }}", "end the comment with */}} or */ -}}"},
	{Other, `(?:bad|illegal) number syntax: "-`,
		"this - is in the wrong place to trim white space", "write {{- and -}}, with a space on the inner side only"},
	{Other, `(?:bad|illegal) number syntax: (?P<name>".*")`,
		"<name> is not a number", `put text in quotes, and read a key that starts with a digit with index`},
	{Other, `expected :=`, "there is a : inside an action",
		"declare a variable with :=, or close the action before it"},
	{Other, `unexpected <\.> in|unexpected \. after term|unexpected "\.\d.*" in`,
		"a dot is not followed by a name",
		`read an item, or a key that is not a word, with index, as in (index .list 0)`},
	{Other, `unexpected (?P<name>.*) in [a-z ]+$`, "<name> is not allowed here", ""},
}
