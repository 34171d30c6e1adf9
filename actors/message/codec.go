package message

import (
	"math"

	"github.com/fxamacker/cbor/v2"

	"troupe/actors/bus"
	"troupe/sql/sqlerr"
)

// decoding admits what the encoder writes: values keep bytes in strings, and plans nest deeply.
var decoding = func() cbor.DecMode {
	mode, err := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxNestedLevels: math.MaxUint16, MaxArrayElements: math.MaxInt32}.DecMode()
	if err != nil {
		panic(err) // The options are valid constants.
	}
	return mode
}()

// Encode serialises a request or an answer, or fails with 54000 if the bus could not carry it.
func Encode[M Request | Answer](m M) ([]byte, error) {
	encoded, err := cbor.Marshal(m)
	if err == nil && len(encoded) > bus.MaxMessageBytes {
		err = sqlerr.New(sqlerr.ProgramLimitExceeded, "the statement's plan is larger than %d MiB", bus.MaxMessageBytes>>20)
	}
	return encoded, err
}

// Decode is the inverse of Encode.
func Decode[M Request | Answer](encoded []byte) (m M, err error) {
	err = Unmarshal(encoded, &m)
	return m, err
}

// Unmarshal decodes CBOR that may hold SQL values.
func Unmarshal(encoded []byte, into any) error { return decoding.Unmarshal(encoded, into) }
