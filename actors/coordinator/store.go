package coordinator

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"troupe/actors/message"
	"troupe/sql/catalog"
	"troupe/storage/disk"
	"troupe/storage/kv"
)

// formatVersion names the records below, which docs/storage.md lists.
const formatVersion = 1

// The first byte of a key says what its record is.
const (
	clusterRecord  = 'c'
	sequenceRecord = 'n' // name: the first number not reserved
	objectRecord   = 'o' // path: a catalog.Object
	decisionRecord = 'd' // transaction id: nothing
	statsRecord    = 's' // generation: a catalog.Stats
	counterRecord  = 'q' // generation: the catalog.Position at which a SQL sequence resumes
)

// FirstDatabase is the database that a new cluster has, and DefaultSchema the schema that a new database has.
const (
	FirstDatabase = "postgres"
	DefaultSchema = "public"
)

// Cluster is what is fixed when a cluster is created.
type Cluster struct {
	Version  int
	Segments int
	// Verifier is the superuser's stored password.
	Verifier string
}

// Store is the coordinator's durable state.
type Store struct {
	kv *kv.Store
	// Cluster has no segments until Create has been called.
	Cluster Cluster
}

// OpenStore opens the store in a folder, which it creates if need be.
func OpenStore(dir string, trace disk.Trace) (*Store, error) {
	db, err := kv.Open(dir, trace)
	if err != nil {
		return nil, err
	}
	s := &Store{kv: db}
	err = scanRecords(db, clusterRecord, func(_ []byte, cluster *Cluster) { s.Cluster = *cluster })
	if err == nil && s.Cluster.Version > formatVersion {
		err = fmt.Errorf("%s has format version %d, and this release reads up to %d", dir, s.Cluster.Version, formatVersion)
	}
	if err != nil {
		_ = db.Close() // The first error says more.
		return nil, err
	}
	return s, nil
}

// Create makes the store that of a new cluster.
func (s *Store) Create(segments int, verifier string) error {
	s.Cluster = Cluster{Version: formatVersion, Segments: segments, Verifier: verifier}
	var batch kv.Batch
	if err := setRecord(&batch, []byte{clusterRecord}, s.Cluster); err != nil {
		return err
	}
	database, schema := catalog.Key{Database: FirstDatabase}, catalog.Key{Database: FirstDatabase, Schema: DefaultSchema}
	err := addChanges(&batch, []catalog.Change{{Key: database, Object: &catalog.Object{Key: database, ID: 1}}, {Key: schema, Object: &catalog.Object{Key: schema, ID: 2}}})
	if err != nil {
		return err
	}
	return s.kv.Write(&batch)
}

// Close closes the store.
func (s *Store) Close() error { return s.kv.Close() }

func numberedKey[N ~uint64](record byte, n N) []byte {
	return binary.BigEndian.AppendUint64([]byte{record}, uint64(n))
}

func setRecord[T any](batch *kv.Batch, key []byte, value T) error {
	encoded, err := cbor.Marshal(value)
	batch.Set(key, encoded)
	return err
}

func scanRecords[T any](db *kv.Store, record byte, visit func(key []byte, value *T)) error {
	return db.Scan([]byte{record}, func(key, encoded []byte) error {
		value := new(T)
		if err := message.Unmarshal(encoded, value); err != nil {
			return fmt.Errorf("read the coordinator's record %q: %w", key, err)
		}
		visit(key[1:], value)
		return nil
	})
}

func addChanges(batch *kv.Batch, changes []catalog.Change) error {
	seen := map[catalog.Key]bool{}
	// Only an object's last change counts, and the batch has a limit.
	for _, change := range slices.Backward(changes) {
		if seen[change.Key] {
			continue
		}
		seen[change.Key] = true
		key := append([]byte{objectRecord}, change.Key.Path()...)
		if change.Object == nil {
			batch.Delete(key)
		} else if err := setRecord(batch, key, change.Object); err != nil {
			return err
		}
	}
	return nil
}

// sequence hands out numbers that are never used twice, even after a crash, by reserving ranges on disk.
type sequence struct {
	db                   *kv.Store
	key                  []byte
	next, reserved, step uint64
}

func (s *Store) openSequence(name string, first, step uint64) (*sequence, error) {
	seq := &sequence{db: s.kv, key: append([]byte{sequenceRecord}, name...), next: first, step: step}
	encoded, found, err := s.kv.Get(seq.key)
	if found {
		seq.next = binary.BigEndian.Uint64(encoded)
	}
	return seq, err
}

func (s *sequence) take() (uint64, error) {
	if s.next >= s.reserved {
		var batch kv.Batch
		batch.Set(s.key, binary.BigEndian.AppendUint64(nil, s.next+s.step))
		if err := s.db.Write(&batch); err != nil {
			return 0, err
		}
		s.reserved = s.next + s.step
	}
	s.next++
	return s.next - 1, nil
}
