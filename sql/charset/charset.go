// Package charset names the encodings that text can be converted from and to.
package charset

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding/charmap"

	"troupe/sql/sqlerr"
)

// encodings has PostgreSQL's names, without case and punctuation. UTF-8 needs no conversion.
var encodings = map[string]*charmap.Charmap{
	"utf8": nil, "unicode": nil, "sqlascii": nil,
	"latin1": charmap.ISO8859_1, "iso88591": charmap.ISO8859_1,
	"latin2": charmap.ISO8859_2, "iso88592": charmap.ISO8859_2,
	"latin3": charmap.ISO8859_3, "iso88593": charmap.ISO8859_3,
	"latin4": charmap.ISO8859_4, "iso88594": charmap.ISO8859_4,
	"latin5": charmap.ISO8859_9, "iso88599": charmap.ISO8859_9,
	"latin6": charmap.ISO8859_10, "iso885910": charmap.ISO8859_10,
	"latin7": charmap.ISO8859_13, "iso885913": charmap.ISO8859_13,
	"latin8": charmap.ISO8859_14, "iso885914": charmap.ISO8859_14,
	"latin9": charmap.ISO8859_15, "iso885915": charmap.ISO8859_15,
	"latin10": charmap.ISO8859_16, "iso885916": charmap.ISO8859_16,
	"iso88595": charmap.ISO8859_5, "iso88596": charmap.ISO8859_6,
	"iso88597": charmap.ISO8859_7, "iso88598": charmap.ISO8859_8,
	"koi8": charmap.KOI8R, "koi8r": charmap.KOI8R,
	"win866": charmap.CodePage866, "win874": charmap.Windows874,
	"win1250": charmap.Windows1250, "win1251": charmap.Windows1251, "win1252": charmap.Windows1252,
	"win1253": charmap.Windows1253, "win1254": charmap.Windows1254, "win1255": charmap.Windows1255,
	"win1256": charmap.Windows1256, "win1257": charmap.Windows1257, "win1258": charmap.Windows1258,
}

// otherEncodings are those that PostgreSQL has and Troupe does not.
var otherEncodings = []string{
	"big5", "euccn", "eucjis2004", "eucjp", "euckr", "euctw", "gb18030", "gbk", "johab",
	"koi8u", "muleinternal", "shiftjis", "shiftjis2004", "sjis", "uhc",
}

// Hint says which encodings there are.
const Hint = "Use UTF8, or a single-byte encoding such as LATIN1 or WIN1252."

// Find returns the table of an encoding, which is nil for UTF-8, and whether PostgreSQL knows its name.
func Find(name string) (table *charmap.Charmap, known bool, err error) {
	key := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
	if encoding, ok := encodings[strings.Replace(key, "windows", "win", 1)]; ok {
		return encoding, true, nil
	}
	if slices.Contains(otherEncodings, key) {
		return nil, true, sqlerr.Unsupported(`encoding "%s"`, name).WithHint(Hint)
	}
	return nil, false, nil
}
