package function

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"troupe/sql/charset"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has the functions that turn binary strings into text and back.

// binaryFormat is a way to write bytes as text.
type binaryFormat struct {
	encode func(dst, data []byte) []byte
	decode func(dst, text []byte) ([]byte, error)
	// growth is the most characters that a byte takes.
	growth int
}

var binaryFormats = map[string]binaryFormat{
	"hex":    {hex.AppendEncode, types.AppendFromHex, 2},
	"base64": {appendBase64, appendFromBase64, 1},
	"escape": {appendEscaped, types.AppendUnescaped, 1},
}

func init() {
	text, bytea, name := types.Text, types.Bytea, types.Name
	withFormat := func(apply func(dst []byte, c *Call, f binaryFormat, s []byte) ([]byte, error)) Kernel {
		return building(func(dst []byte, c *Call, row int) ([]byte, error) {
			f, ok := binaryFormats[strings.ToLower(string(c.text(1, row)))]
			if !ok {
				return nil, sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized encoding: "%s"`, c.text(1, row))
			}
			return apply(dst, c, f, c.text(0, row))
		})
	}
	define("encode", text, withFormat(func(dst []byte, c *Call, f binaryFormat, data []byte) ([]byte, error) {
		if err := c.checkRoom(dst, f.growth*len(data)); err != nil {
			return nil, err
		}
		return f.encode(dst, data), nil
	}), bytea, text)
	define("decode", bytea, withFormat(func(dst []byte, _ *Call, f binaryFormat, s []byte) ([]byte, error) { return f.decode(dst, s) }), text, text)

	define("convert_from", text, recoding(1, 0), bytea, name).withVolatility(Stable)
	define("convert_to", bytea, recoding(0, 1), text, name).withVolatility(Stable)
	define("convert", bytea, recoding(1, 2), bytea, name, name).withVolatility(Stable)
	define("length", types.Int4, perRow(asInt4, func(c *Call, row int) (int64, error) {
		from, err := encodingArgument(c, 1, row, "")
		if err != nil {
			return 0, err
		}
		decoded, err := from.appendDecoded(nil, c.text(0, row))
		return int64(countCharacters(decoded)), err
	}), bytea, name).withVolatility(Stable)
	define("pg_client_encoding", name, perRow(asText, func(c *Call, _ int) ([]byte, error) {
		setting, _ := c.Env.Setting("client_encoding")
		return []byte(setting), nil
	})).withVolatility(Stable).OnCoordinator = true
	define("to_ascii", text, func(*Call) error {
		return sqlerr.New(sqlerr.FeatureNotSupported, "encoding conversion from UTF8 to ASCII not supported")
	}, text)
}

// appendBase64 ends a line after every 76 characters that need no padding.
func appendBase64(dst, data []byte) []byte {
	const bytesPerLine = 57
	for line := range slices.Chunk(data, bytesPerLine) {
		if dst = base64.StdEncoding.AppendEncode(dst, line); len(line) == bytesPerLine {
			dst = append(dst, '\n')
		}
	}
	return dst
}

// appendFromBase64 takes blanks anywhere. Once a group has been padded, every later one gives as few bytes.
func appendFromBase64(dst, text []byte) ([]byte, error) {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	invalid := func(format string, args ...any) ([]byte, error) {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
	}
	group, count, kept := 0, 0, 3
	for _, r := range string(text) {
		digit := strings.IndexRune(alphabet, r)
		switch {
		case r == ' ' || r == '\t' || r == '\n' || r == '\r':
			continue
		case r != '=' && digit < 0:
			return invalid(`invalid symbol "%c" found while decoding base64 sequence`, r)
		case r == '=' && kept == 3 && count < 2:
			return invalid(`unexpected "=" while decoding base64 sequence`)
		case r == '=' && kept == 3:
			kept = count - 1
		}
		if group, count = group<<6|max(digit, 0), count+1; count == 4 {
			dst, group, count = append(dst, []byte{byte(group >> 16), byte(group >> 8), byte(group)}[:kept]...), 0, 0
		}
	}
	if count > 0 {
		return invalid("invalid base64 end sequence")
	}
	return dst, nil
}

func appendEscaped(dst, data []byte) []byte {
	for _, b := range data {
		switch {
		case b == 0 || b >= utf8.RuneSelf:
			dst = append(dst, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		case b == '\\':
			dst = append(dst, b, b)
		default:
			dst = append(dst, b)
		}
	}
	return dst
}

// encoding is UTF-8 if it has no table.
type encoding struct {
	name  string
	table *charmap.Charmap
}

// encodingArgument takes argument 0 to stand for the database's encoding.
func encodingArgument(c *Call, arg, row int, role string) (encoding, error) {
	if arg == 0 {
		return encoding{name: "UTF8"}, nil
	}
	name := string(c.text(arg, row))
	table, known, err := charset.Find(name)
	if !known {
		err = sqlerr.New(sqlerr.InvalidParameterValue, `invalid %sencoding name "%s"`, role, name)
	}
	return encoding{strings.ToUpper(name), table}, err
}

func recoding(fromArg, toArg int) Kernel {
	return building(func(dst []byte, c *Call, row int) ([]byte, error) {
		from, err := encodingArgument(c, fromArg, row, "source ")
		if err != nil {
			return nil, err
		}
		to, err := encodingArgument(c, toArg, row, "destination ")
		if err != nil {
			return nil, err
		}
		start := len(dst)
		if dst, err = from.appendDecoded(dst, c.text(0, row)); err != nil || to.table == nil {
			return dst, err
		}
		text := string(dst[start:])
		dst = dst[:start]
		for _, r := range text {
			b, ok := to.table.EncodeRune(r)
			if dst = append(dst, b); !ok {
				return nil, untranslatable([]byte(string(r)), "UTF8", to.name)
			}
		}
		return dst, nil
	})
}

func untranslatable(character []byte, from, to string) error {
	return sqlerr.New(sqlerr.UntranslatableCharacter, `character with byte sequence %# x in encoding "%s" has no equivalent in encoding "%s"`, character, from, to)
}

func (e encoding) appendDecoded(dst, data []byte) ([]byte, error) {
	if e.table == nil {
		return append(dst, data...), types.CheckText(data)
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, sqlerr.New(sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "%s": 0x00`, e.name)
	}
	for _, b := range data {
		r := e.table.DecodeByte(b)
		if dst = utf8.AppendRune(dst, r); r == utf8.RuneError {
			return nil, untranslatable([]byte{b}, e.name, "UTF8")
		}
	}
	return dst, nil
}
