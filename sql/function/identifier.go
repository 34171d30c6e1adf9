package function

import (
	"bytes"
	"regexp"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

func init() {
	define("parse_ident", textArray, nesting(splitIdentifier), types.Text, types.Bool).named("str", "strict").withDefaults(types.BoolValue(true))
}

// identifierPart is a quoted or a plain name, and then any dot.
var identifierPart = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")*)("?)|([A-Za-z_[:^ascii:]][\w$[:^ascii:]]*))\s*(\.?)`)

func splitIdentifier(c *Call, row int, b *types.Builder) error {
	text := c.text(0, row)
	invalid := func() error {
		return sqlerr.New(sqlerr.InvalidParameterValue, `string is not a valid identifier: "%s"`, text)
	}
	for rest := text; ; {
		found := identifierPart.FindSubmatch(rest)
		if found == nil {
			return invalid()
		}
		quoted, closing, plain, dot := found[1], found[2], bytes.Clone(found[3]), found[4]
		if plain == nil && (len(quoted) == 0 || len(closing) == 0) {
			return invalid()
		}
		for i, letter := range plain {
			if letter >= 'A' && letter <= 'Z' {
				plain[i] += 'a' - 'A'
			}
		}
		b.AddBytes(append(plain, bytes.ReplaceAll(quoted, []byte(`""`), []byte(`"`))...))
		switch rest = rest[len(found[0]):]; {
		case len(dot) > 0:
			if err := c.poll(b.Len()); err != nil {
				return err
			}
		case len(rest) > 0 && asBool.get(c.Args[1], row):
			return invalid()
		default:
			return c.addArray(b)
		}
	}
}
