package function

import (
	"troupe/sql/types"
	"troupe/sql/vector"
)

// This file has the casts and the subscript of name. Its comparisons are declared with those of text.

// NameByte is a name's subscript, which counts its bytes from 0 and then goes on through its padding.
var NameByte = defineConstruct("NAME BYTE", true, eachRow(func(c *Call, row int) error {
	name, at := c.text(0, row), c.integer(1, row)
	if at < 0 || at >= int(types.Name.Size()) {
		return c.addNull()
	}
	c.Out.AppendBytes(name[min(at, len(name)):min(at+1, len(name))])
	return nil
}))

func init() {
	clip := slicing(func(text []byte, c *Call, _ int) (int, int) {
		if text = types.ClipName(text); c.ArgTypes[0].OID == types.CharOID {
			text = vector.TrimPadding(text)
		}
		return 0, len(text)
	})
	for _, t := range stringTypes {
		defineCast(t, types.Name, Implicit, clip).infallible()
	}
	defineRelabel(types.Name, types.Text, Implicit)
	defineRelabel(types.Name, types.Varchar, Assignment)
	defineCast(types.Name, types.Char, Assignment, keepValues).infallible()
	for _, t := range nonStringTypes {
		defineCast(t, types.Name, Assignment, building(func(dst []byte, c *Call, row int) ([]byte, error) {
			text := argumentWriters(c, outputWriter)[0](dst, c.Args[0], row)
			return text[:len(dst)+len(types.ClipName(text[len(dst):]))], nil
		})).withVolatility(Stable)
		defineCast(types.Name, t, Explicit, readTexts(t)).withVolatility(Stable)
	}
}
