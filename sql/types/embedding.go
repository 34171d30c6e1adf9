package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"

	"troupe/sql/sqlerr"
	"troupe/sql/vector/simd"
)

// EmbeddingOID is that of pgvector's type "vector", which is not called so here because a vector is a column of a batch.
const EmbeddingOID OID = 6198

const maxEmbeddingLength = 16000

// Embedding is a list of reals, and its modifier their number. It has a name only where CREATE EXTENSION has given it one.
// Each real is held in four bytes that order as it does.
var Embedding = Of(EmbeddingOID)

func init() {
	declare(declaration{
		oid: EmbeddingOID, array: EmbeddingOID + 1, internalName: "vector", sqlName: "vector", size: -1, class: ClassBytes, category: UserCategory,
		withModifiers: Type.WithDimensions, modifiedName: func(t Type) string { return fmt.Sprintf("vector(%d)", t.Mod) },
		parse: parseEmbedding, appendText: appendEmbeddingText, parseBinary: parseBinaryEmbedding, appendBinary: appendBinaryEmbedding,
	})
	delete(byName, "vector")
	delete(byName, "_vector")
}

// WithDimensions returns Embedding with the modifiers that the grammar gives for it.
func (t Type) WithDimensions(mods []int32) (Type, error) {
	if len(mods) != 1 || mods[0] < 1 || mods[0] > maxEmbeddingLength {
		return badModifier("dimensions for type vector must be one number from 1 to %d", maxEmbeddingLength)
	}
	return t.WithMod(mods[0]), nil
}

// CheckDimensions refuses an embedding whose length the type does not allow.
func (t Type) CheckDimensions(length int) error {
	switch {
	case length == 0:
		return sqlerr.New(sqlerr.DataException, "vector must have at least 1 dimension")
	case length > maxEmbeddingLength:
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "vector cannot have more than %d dimensions", maxEmbeddingLength)
	case t.Mod != NoMod && length != int(t.Mod):
		return sqlerr.New(sqlerr.DataException, "expected %d dimensions, not %d", t.Mod, length)
	}
	return nil
}

// Dimensions returns the length of an embedding.
func Dimensions(embedding []byte) int { return len(embedding) / 4 }

// Coordinate returns one real of an embedding.
func Coordinate(embedding []byte, at int) float32 { return simd.Real(embedding, 4*at) }

// AppendCoordinate adds a real to an embedding. The two zeros are equal, so they are held alike.
func AppendCoordinate(dst []byte, f float32) ([]byte, error) {
	if f-f != 0 {
		return dst, sqlerr.New(sqlerr.DataException, "NaN and infinite values are not allowed in vector")
	} else if f == 0 {
		f = 0
	}
	bits := math.Float32bits(f)
	return binary.BigEndian.AppendUint32(dst, bits^(uint32(int32(bits)>>31)|1<<31)), nil
}

func parseEmbedding(_ Clock, t Type, text []byte) (Value, error) {
	inside, opens := bytes.CutPrefix(bytes.TrimSpace(text), []byte("["))
	inside, closes := bytes.CutSuffix(inside, []byte("]"))
	if !opens || !closes {
		return Null, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input syntax for type vector: "%.100s"`, text).WithDetail(`A vector is written as "[1,2,3]".`)
	} else if len(bytes.TrimSpace(inside)) == 0 {
		return Null, t.CheckDimensions(0)
	}
	var held []byte
	for item := range bytes.SplitSeq(inside, []byte(",")) {
		number, err := strconv.ParseFloat(string(bytes.TrimSpace(item)), 32)
		if errors.Is(err, strconv.ErrRange) {
			return Null, sqlerr.New(sqlerr.NumericValueOutOfRange, `"%.100s" is out of range for type vector`, item)
		} else if err != nil || bytes.ContainsRune(item, '_') {
			return Null, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input syntax for type vector: "%.100s"`, text)
		} else if held, err = AppendCoordinate(held, float32(number)); err != nil {
			return Null, err
		} else if Dimensions(held) > maxEmbeddingLength {
			break
		}
	}
	return Value{Bytes: string(held)}, t.CheckDimensions(Dimensions(held))
}

func appendEmbeddingText(dst []byte, _ Type, v Value, z Zone) []byte {
	held, separator := []byte(v.Bytes), byte('[')
	for at := range Dimensions(held) {
		dst, separator = AppendText(append(dst, separator), Float4, FloatValue(float64(Coordinate(held, at))), z), ','
	}
	return append(dst, ']')
}

// The binary form is the length and a zero, of two bytes each, and then the reals.
func parseBinaryEmbedding(t Type, data []byte) (_ Value, err error) {
	if len(data) < 4 || len(data) != 4+4*int(binary.BigEndian.Uint16(data)) || binary.BigEndian.Uint16(data[2:]) != 0 {
		return Null, sqlerr.New(sqlerr.InvalidBinaryRepresentation, "incorrect binary data format of a vector")
	}
	var held []byte
	for rest := data[4:]; len(rest) > 0 && err == nil; rest = rest[4:] {
		held, err = AppendCoordinate(held, math.Float32frombits(binary.BigEndian.Uint32(rest)))
	}
	return Value{Bytes: string(held)}, cmp.Or(err, t.CheckDimensions(Dimensions(held)))
}

func appendBinaryEmbedding(dst []byte, _ Type, v Value) []byte {
	held := []byte(v.Bytes)
	dst = binary.BigEndian.AppendUint32(dst, uint32(Dimensions(held))<<16)
	for at := range Dimensions(held) {
		dst = binary.BigEndian.AppendUint32(dst, math.Float32bits(Coordinate(held, at)))
	}
	return dst
}
