package function

import (
	"bytes"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"math/bits"

	"troupe/sql/function/pattern"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has the functions of binary strings. Those that turn them into text and back are in encoding.go.

var asBytea = asBytes(types.Bytea)

var joinBytes = building(func(dst []byte, c *Call, row int) ([]byte, error) {
	return append(append(dst, c.text(0, row)...), c.text(1, row)...), nil
})

func init() {
	bytea, int4 := types.Bytea, types.Int4
	declareByteaParts()
	declareByteaAccess()
	define("||", bytea, joinBytes, bytea, bytea)
	defineSafe1("length", asBytea, asInt4, func(s []byte) int64 { return int64(len(s)) }).alias("octet_length")
	for _, as := range []goType[[]byte]{asBytea, asText} {
		define("bit_length", int4, func(c *Call) error {
			for row := range c.Rows {
				c.Out.Words[row] = 8 * int64(len(c.text(0, row)))
			}
			return checkIntResult(c, false)
		}, as.Type)
	}
	defineSafe1("bit_count", asBytea, asInt8, func(s []byte) (count int64) {
		for _, b := range s {
			count += int64(bits.OnesCount8(b))
		}
		return count
	})
	defineSafe2("position", asBytea, asBytea, asInt4, func(s, sought []byte) int64 { return int64(bytes.Index(s, sought) + 1) })
	for name, negated := range map[string]bool{"~~": false, "!~~": true} {
		define(name, types.Bool, matching(negated, needsNothing, func(env *Env, source []byte) (matcher, error) {
			like, buffer := pattern.CompileLike(appendAsCharacters(nil, source), false, env.CheckCancelled), []byte(nil)
			return func(s []byte) (bool, error) {
				buffer = appendAsCharacters(buffer[:0], s)
				return like(buffer)
			}, nil
		}), bytea, bytea)
	}
	define("like_escape", bytea, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		like, err := pattern.AppendStandardLike(nil, appendAsCharacters(nil, c.text(0, row)), appendAsCharacters(nil, c.text(1, row)))
		for _, r := range string(like) {
			dst = append(dst, byte(r))
		}
		return dst, err
	}), bytea, bytea)

	defineSafe1("md5", asBytea, asText, func(s []byte) []byte {
		sum := md5.Sum(s)
		return hex.AppendEncode(nil, sum[:])
	})
	for name, newHash := range map[string]func() hash.Hash{"sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New} {
		define(name, bytea, building(func(dst []byte, c *Call, row int) ([]byte, error) {
			h := newHash()
			_, err := h.Write(c.text(0, row))
			return h.Sum(dst), err
		}), bytea)
	}
	define("gen_random_uuid", types.UUID, building(func(dst []byte, _ *Call, _ int) ([]byte, error) {
		var id [16]byte
		_, err := rand.Read(id[:])
		id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // Version 4, and the variant of RFC 4122.
		return append(dst, id[:]...), err
	})).withVolatility(Volatile)
}

// appendAsCharacters gives each byte a character of its own, so that LIKE can match it. That of 0 is U+0100.
func appendAsCharacters(dst, data []byte) []byte {
	for _, b := range data {
		r := rune(b)
		if b == 0 {
			r = 0x100
		}
		dst = append(dst, string(r)...)
	}
	return dst
}

func declareByteaParts() {
	bytea, int4 := types.Bytea, types.Int4
	within := func(s []byte, at int) int { return min(max(at, 0), len(s)) }
	define("substring", bytea, slicing(func(s []byte, c *Call, row int) (int, int) {
		return within(s, c.integer(1, row)-1), len(s)
	}), bytea, int4).infallible().alias("substr")
	define("substring", bytea, refusing(func(length int64) bool { return length < 0 }, errNegativeLength, slicing(func(s []byte, c *Call, row int) (int, int) {
		return within(s, c.integer(1, row)-1), within(s, c.integer(1, row)-1+c.integer(2, row))
	})), bytea, int4, int4).alias("substr")
	overlay := overlaying(func(s []byte) int { return len(s) }, within)
	define("overlay", bytea, overlay, bytea, bytea, int4)
	define("overlay", bytea, overlay, bytea, bytea, int4, int4)
	for _, name := range []string{"btrim", "ltrim", "rtrim"} {
		define(name, bytea, slicing(func(s []byte, c *Call, row int) (from, to int) {
			var unwanted [256]bool
			for _, b := range c.text(1, row) {
				unwanted[b] = true
			}
			for to = len(s); name != "ltrim" && to > 0 && unwanted[s[to-1]]; {
				to--
			}
			for name != "rtrim" && from < to && unwanted[s[from]] {
				from++
			}
			return from, to
		}), bytea, bytea).infallible()
	}
}

// declareByteaAccess declares the functions that get and set one byte, or one bit counted from each byte's lowest.
func declareByteaAccess() {
	for _, unit := range []struct {
		name  string
		index types.Type
		bits  int
	}{{"byte", types.Int4, 8}, {"bit", types.Int8, 1}} {
		mask := 1<<unit.bits - 1
		locate := func(c *Call, row int) (at, shift int, err error) {
			index, count := c.integer(1, row), len(c.text(0, row))*8/unit.bits
			if index < 0 || index >= count {
				return 0, 0, sqlerr.New(sqlerr.ArraySubscriptError, "index %d out of valid range, 0..%d", index, count-1)
			}
			return index * unit.bits / 8, index * unit.bits % 8, nil
		}
		define("get_"+unit.name, types.Int4, perRow(asInt4, func(c *Call, row int) (int64, error) {
			at, shift, err := locate(c, row)
			if err != nil {
				return 0, err
			}
			return int64(int(c.text(0, row)[at]) >> shift & mask), nil
		}), types.Bytea, unit.index)
		define("set_"+unit.name, types.Bytea, building(func(dst []byte, c *Call, row int) ([]byte, error) {
			at, shift, err := locate(c, row)
			value := c.integer(2, row)
			switch {
			case err != nil:
				return nil, err
			case unit.bits == 1 && value&^1 != 0:
				return nil, errNotABit
			}
			at, dst = at+len(dst), append(dst, c.text(0, row)...)
			dst[at] = dst[at]&^byte(mask<<shift) | byte(value<<shift)
			return dst, nil
		}), types.Bytea, unit.index, types.Int4)
	}
}
