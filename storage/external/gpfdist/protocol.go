// Package gpfdist is the protocol of Greenplum's file server, and its client. It is HTTP: each segment
// asks for the same files in the same scan, and the server deals out chunks of whole rows.
package gpfdist

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"strconv"

	"troupe/storage/external"
)

// The headers of a request. A read has protocol 1, whose answer is frames, or 0 for the bare rows. A write has 0.
const (
	ProtocolHeader     = "X-GP-PROTO"
	SegmentHeader      = "X-GP-SEGMENT-ID"
	SegmentCountHeader = "X-GP-SEGMENT-COUNT"
	FormatHeader       = "X-GP-CSVOPT"
	SequenceHeader     = "X-GP-SEQ"
	DoneHeader         = "X-GP-DONE"
	// SessionHeader is Troupe's own. A client that sends it gets header lines too, and is answered
	// with a random name for the scan, by which the segments know that they have shared one.
	SessionHeader = "X-Troupe-Session"
)

// scanHeaders together identify a scan.
var scanHeaders = []string{"X-GP-XID", "X-GP-CID", "X-GP-SN"}

// ScanOf returns what identifies the scan of a request, or "" if that is missing.
func ScanOf(h http.Header) (scan string) {
	for _, name := range scanHeaders {
		if h.Get(name) == "" {
			return ""
		}
		scan += h.Get(name) + "\x00"
	}
	return scan
}

// The kinds of frame. Each is its letter, a length of four bytes and that much data. An empty DataFrame ends the answer.
const (
	FileFrame   = 'F'
	OffsetFrame = 'O'
	LineFrame   = 'L'
	DataFrame   = 'D'
	ErrorFrame  = 'E'
)

// MaxChunkBytes limits the rows of one frame, or of one write.
const MaxChunkBytes = external.MaxLineBytes + 2*ChunkBytes

// ChunkBytes is their usual size.
const ChunkBytes = 1 << 20

// AppendFrameHead appends what precedes a frame's data.
func AppendFrameHead(dst []byte, kind byte, length int) []byte {
	return binary.BigEndian.AppendUint32(append(dst, kind), uint32(length))
}

// Format is what a server must know to cut a file into rows.
type Format struct {
	external.Framing
	Header bool
}

// newlines is by the protocol's numbers.
var newlines = []string{"", "\n", "\r", "\r\n"}

const formatLayout = "m%1dx%dq%dn%1dh%1d"

func (f Format) String() string {
	digit := map[bool]int{true: 1}
	for newline, text := range newlines {
		if text == f.Newline {
			return fmt.Sprintf(formatLayout, digit[f.CSV], f.Escape, f.Quote, newline, digit[f.Header])
		}
	}
	return ""
}

// ParseFormat reads a FormatHeader.
func ParseFormat(text string) (f Format, err error) {
	var csv, newline, header uint8
	if _, err := fmt.Sscanf(text, formatLayout, &csv, &f.Escape, &f.Quote, &newline, &header); err != nil || int(newline) >= len(newlines) {
		return f, fmt.Errorf("invalid %s: %s", FormatHeader, strconv.Quote(text))
	}
	f.CSV, f.Newline, f.Header = csv != 0, newlines[newline], header != 0
	return f, nil
}
