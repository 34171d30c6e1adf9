package types

// The types that only routines need.
var (
	// Void is the result of a function that has none. Its one value is the empty string.
	Void = Of(2278)
	// Refcursor is the name of a cursor.
	Refcursor = Of(1790)
)

func init() {
	text := func(dst []byte, t Type, v Value, _ Zone) []byte { return appendBytes(dst, t, v) }
	name := func(_ Type, data []byte) (Value, error) { return TextValue(string(data)), CheckText(data) }
	declare(declaration{
		oid: Void.OID, internalName: "void", sqlName: "void", size: 4, class: ClassText, category: 'P', unordered: true,
		parse: func(Clock, Type, []byte) (Value, error) { return Value{}, nil }, appendText: text,
		parseBinary: func(Type, []byte) (Value, error) { return Value{}, nil }, appendBinary: appendBytes,
	})
	declare(declaration{
		oid: Refcursor.OID, array: 2201, internalName: "refcursor", sqlName: "refcursor", size: -1, class: ClassText, category: UserCategory, unordered: true,
		parse: func(_ Clock, t Type, text []byte) (Value, error) { return name(t, text) }, appendText: text,
		parseBinary: name, appendBinary: appendBytes,
	})
}
