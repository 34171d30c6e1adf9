package mirror

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sync"

	"github.com/fxamacker/cbor/v2"
	"github.com/zeebo/xxh3"

	"troupe/storage/disk"
	"troupe/storage/kv"
)

// partSuffix marks a file that is still arriving.
const partSuffix = ".part"

var errSessionOver = errors.New("the mirror has left the session")

var changeDecoding, _ = cbor.DecOptions{MaxArrayElements: math.MaxInt32}.DecMode() // The option is in range.

// Replica applies what a primary sends. It is safe for concurrent use.
type Replica struct {
	records  *kv.Store
	filesDir string
	caughtUp func() error

	// mu is shared by the requests of a session, so that none outlasts it.
	mu      sync.RWMutex
	session uint64
	closed  bool
	// pieces is the start of a long list of changes. The primary sends one list at a time.
	piecesMu sync.Mutex
	pieces   []byte
}

// OpenReplica opens or creates a copy, which has no files if filesDir is empty. It calls caughtUp whenever the copy has become whole.
func OpenReplica(recordsDir, filesDir string, caughtUp func() error) (*Replica, error) {
	if filesDir != "" {
		if err := disk.MakeFolder(filesDir, nil); err != nil {
			return nil, err
		}
	}
	records, err := kv.Open(recordsDir, kv.Options{})
	if err != nil {
		return nil, err
	}
	return &Replica{records: records, filesDir: filesDir, caughtUp: caughtUp}, nil
}

// Close waits for the requests under way, and refuses later ones. That is what fences the old primary.
func (r *Replica) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	return r.records.Close()
}

// Position returns that of the copy's records.
func (r *Replica) Position() uint64 { return r.records.Position() }

// Err says why the copy takes no more writes until it is opened again, or is nil if it does.
func (r *Replica) Err() error { return r.records.Err() }

// Handle carries out a request.
func (r *Replica) Handle(request Request) (answer Answer, err error) {
	if request.Op == opBegin {
		return r.begin(request.Session)
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.closed || request.Session != r.session {
		return answer, errSessionOver
	} else if request.Name != "" && (r.filesDir == "" || request.Name != filepath.Base(request.Name)) {
		return answer, fmt.Errorf("the mirror can have no file %q", request.Name)
	}
	switch request.Op {
	case opDigests:
		answer.Digests, err = r.digests(request.Data)
	case opRecords:
		err = r.takeRecords(request)
	case opFile:
		err = r.takeFile(request)
	case opRemove:
		if err = os.Remove(filepath.Join(r.filesDir, request.Name)); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	case opCaughtUp:
		err = r.caughtUp()
	}
	return answer, err
}

func (r *Replica) begin(session uint64) (answer Answer, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return answer, errSessionOver
	}
	r.session, r.pieces = session, nil
	names, err := listFiles(r.filesDir)
	answer.Files = map[string]uint64{}
	for _, name := range names {
		answer.Files[name], _ = disk.Fingerprint(filepath.Join(r.filesDir, name)) // One that cannot be read is sent again.
	}
	return answer, err
}

func (r *Replica) digests(from []byte) (digests []Digest, err error) {
	view, err := r.records.View()
	if err != nil {
		return nil, err
	}
	defer view.Close()
	size := 0
	err = view.ScanFrom(nil, from, func(key, value []byte) error {
		digests = append(digests, Digest{Key: bytes.Clone(key), Hash: xxh3.Hash128(value)})
		if size += kv.ChangeOverheadBytes + len(key); size > pieceBytes {
			return kv.ErrStop
		}
		return nil
	})
	return digests, err
}

func (r *Replica) takeRecords(request Request) error {
	r.piecesMu.Lock()
	defer r.piecesMu.Unlock()
	if r.pieces = append(r.pieces, request.Data...); !request.Last {
		return nil
	}
	var changes []kv.Change
	err := changeDecoding.Unmarshal(r.pieces, &changes)
	if r.pieces = nil; err != nil {
		return err
	}
	return r.records.Replay(changes)
}

func (r *Replica) takeFile(request Request) error {
	if err := disk.CheckSpace(r.filesDir, disk.RowsReserveBytes+int64(len(request.Data))); err != nil {
		return err
	}
	path := filepath.Join(r.filesDir, request.Name)
	f, err := disk.Extend(path+partSuffix, request.Offset == 0)
	if err != nil {
		return err
	}
	if _, err = f.Write(request.Data); err == nil && request.Last {
		err = disk.SyncFile(f, nil)
	}
	if err = errors.Join(err, f.Close()); err != nil || !request.Last {
		return err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return err
	}
	return disk.SyncFolder(r.filesDir, nil)
}
