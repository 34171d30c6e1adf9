// Package mirror keeps a copy of a store on another host: its records, and its immutable files.
//
// The Primary sends each write to the Replica and waits until that has synced it. If the replica fails,
// the primary has it recorded as out of sync, and only then goes on alone. So a replica that is recorded as
// in sync has every write that was ever acknowledged.
//
// A replica catches up by comparison rather than from a log: files by name and fingerprint, records by digest.
// One way so serves a replica that has missed a second or a month, one that is empty, and a former primary that has diverged.
package mirror

import (
	"context"

	"github.com/zeebo/xxh3"
)

// Op is what a request asks for.
type Op uint8

const (
	// opBegin starts a session, ends any earlier one, and lists the replica's files.
	opBegin Op = iota + 1
	// opDigests lists some records from the key in Data on.
	opDigests
	// opRecords carries a piece of an encoded list of changes, which the Last piece applies.
	opRecords
	// opFile carries a piece of a file, which has its Name once the Last piece is synced.
	opFile
	opRemove
	// opCaughtUp says that the copy is whole.
	opCaughtUp
	// opConfirm only shows that the session still stands.
	opConfirm
)

// pieceBytes is the most data in a request.
const pieceBytes = 1 << 20

// Request is what a primary sends.
type Request struct {
	_ struct{} `cbor:",toarray"`

	Op      Op
	Session uint64
	Name    string
	Offset  int64
	Data    []byte
	Last    bool
}

// Answer is what a replica sends back.
type Answer struct {
	_ struct{} `cbor:",toarray"`

	// Files has the fingerprint of each, by name.
	Files   map[string]uint64
	Digests []Digest
}

// Digest stands for a record.
type Digest struct {
	_    struct{} `cbor:",toarray"`
	Key  []byte
	Hash xxh3.Uint128
}

// Call carries a request to the replica, and waits for its answer.
type Call func(context.Context, Request) (Answer, error)

// Peer is a primary's surroundings.
type Peer interface {
	// Connect waits until the replica's host can be reached. The context that it returns ends when that is no longer so.
	Connect(context.Context) (context.Context, Call, error)
	// Record durably notes whether the replica is in sync. It fails only if its context ends, or this is no longer the primary.
	Record(ctx context.Context, inSync bool) error
	// Failed hears why a session has ended.
	Failed(error)
}
