package motion

import (
	"encoding/binary"

	"github.com/minio/minlz"
)

// Run identifies one execution of a plan. A query runs again when it is retried.
type Run struct {
	Query   uint64
	Attempt uint16
}

type frameKind uint8

const (
	// A message of rows is cut into fragments if it is large; all but the last are partFrames.
	partFrame frameKind = iota
	rowsFrame
	// endFrame is the last message of an edge, and may hold rows too.
	endFrame
	// creditFrame tells a sender how many of its frames have left the window in all,
	// so a lost credit is made good by the next.
	creditFrame
	stopFrame
	filterFrame
)

// header starts every message between segments.
type header struct {
	Kind frameKind
	Run  Run
	// ToSite makes the frame of a broadcast one for all receivers on the node. Compressed payloads are MinLZ blocks.
	ToSite, Compressed bool
	// Subject is the sending slice of the edge, or the number of a join filter.
	Subject uint32
	// From is the segment that sent the message.
	From int16
	// Sequence numbers an edge's frames from 1, or is a credit's total.
	Sequence uint64
}

var headerBytes = binary.Size(header{})

// minCompressedBytes is the size of the smallest payload that is worth compressing between hosts.
const minCompressedBytes = 1 << 10

func (h header) frame(payload []byte, compress bool) []byte {
	if compress && len(payload) >= minCompressedBytes {
		if block, err := minlz.Encode(nil, payload, minlz.LevelFastest); err == nil && len(block) < len(payload)-len(payload)/8 {
			payload, h.Compressed = block, true
		}
	}
	// Append fails only for types of no fixed size.
	frame, _ := binary.Append(make([]byte, 0, headerBytes+len(payload)), binary.LittleEndian, &h)
	return append(frame, payload...)
}

func parseFrame(frame []byte) (h header, payload []byte, err error) {
	n, err := binary.Decode(frame, binary.LittleEndian, &h)
	if payload = frame[n:]; err == nil && h.Compressed {
		payload, err = minlz.Decode(nil, payload)
	}
	return h, payload, err
}
