package coordinator

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/fxamacker/cbor/v2"

	"troupe/actors/message"
	"troupe/sql/catalog"
	"troupe/storage/disk"
	"troupe/storage/kv"
	"troupe/storage/mirror"
)

// formatVersion names the records below, which docs/storage.md lists.
const formatVersion = 1

// The first byte of a key says what its record is.
const (
	clusterRecord  = 'c'
	sequenceRecord = 'n' // name: the first number not reserved
	objectRecord   = 'o' // path: a catalog.Object
	decisionRecord = 'd' // transaction id: nothing
	journalRecord  = 'j' // number: the object records of a commit, until they are all in place
	statsRecord    = 's' // generation: a catalog.Stats
	historyRecord  = 'y' // query id: the report on it
	settingRecord  = 'g' // name: the value with which sessions start
	errorLogRecord = 'e' // number: a LogPage
	runRecord      = 'r' // task, run: a Run
	counterRecord  = 'q' // generation: the catalog.Position at which a SQL sequence resumes
)

// FirstDatabase is the database that a new cluster has, and DefaultSchema the schema that a new database has.
const (
	FirstDatabase = "postgres"
	DefaultSchema = "public"
)

// The first database and its first schema have the oids that they have in PostgreSQL.
const (
	firstDatabaseID = 5
	DefaultSchemaID = 2200
)

// Cluster is what is fixed when a cluster is created.
type Cluster struct {
	Version int
}

// Store is the coordinator's durable state.
type Store struct {
	kv      *kv.Store
	standby *mirror.Primary
	Cluster Cluster
}

// OpenStore opens the store in a folder. The standby may be nil.
func OpenStore(dir string, trace disk.Trace, standby *mirror.Primary) (*Store, error) {
	db, err := kv.Open(dir, kv.Options{Trace: trace, Follower: standby.Follower()})
	if err != nil {
		return nil, err
	}
	s := &Store{kv: db, standby: standby}
	err = scanRecords(db, clusterRecord, func(_ []byte, cluster *Cluster) { s.Cluster = *cluster })
	if err == nil && s.Cluster.Version == 0 {
		err = fmt.Errorf("%s has lost its records; restore it", dir)
	} else if err == nil && s.Cluster.Version > formatVersion {
		err = fmt.Errorf("%s has format version %d, and this release reads up to %d", dir, s.Cluster.Version, formatVersion)
	}
	if err != nil {
		_ = db.Close() // The first error says more.
		return nil, err
	}
	return s, nil
}

// CreateStore makes the store of a new cluster, whose superuser has a stored password.
func CreateStore(dir, verifier string) error {
	database := &catalog.Object{Key: catalog.Key{Database: FirstDatabase}, ID: firstDatabaseID}
	schema := &catalog.Object{Key: catalog.Key{Database: FirstDatabase, Schema: DefaultSchema}, ID: DefaultSchemaID, Traits: DefaultSchemaTraits(catalog.FirstRole)}
	return writeCluster(dir, verifier, database, schema)
}

// DefaultSchemaTraits returns those of a new database's DefaultSchema, which all may use and only its owner create in.
func DefaultSchemaTraits(owner catalog.RoleID) *catalog.Traits {
	return &catalog.Traits{Owner: owner, Comment: "standard public schema", Altered: true, Grants: append(catalog.StandardGrants("schema", owner), catalog.Grant{Grantor: owner, Granted: catalog.Usage})}
}

// SetVerifier makes the first role a superuser with a stored password, in a store that is not open.
func SetVerifier(dir, verifier string) error { return writeCluster(dir, verifier) }

func writeCluster(dir, verifier string, objects ...*catalog.Object) error {
	superuser := &catalog.Object{Key: catalog.RoleKey(catalog.FirstRoleName), ID: uint64(catalog.FirstRole), Role: &catalog.Role{
		Superuser: true, Login: true, Inherit: true, CreateDB: true, CreateRole: true, Replication: true, BypassRLS: true, ConnectionLimit: -1, Verifier: verifier,
	}}
	var batch kv.Batch
	err := setRecord(&batch, []byte{clusterRecord}, Cluster{formatVersion})
	for _, object := range append(objects, superuser) {
		err = errors.Join(err, setRecord(&batch, objectKey(object.Key), object))
	}
	if err != nil {
		return err
	}
	db, err := kv.Open(dir, kv.Options{})
	if err != nil {
		return err
	}
	return errors.Join(db.Write(&batch), db.Close())
}

// Close closes the store.
func (s *Store) Close() error { return s.kv.Close() }

func numberedKey[N ~uint64](record byte, n N) []byte {
	return binary.BigEndian.AppendUint64([]byte{record}, uint64(n))
}

func objectKey(key catalog.Key) []byte { return append([]byte{objectRecord}, key.Path()...) }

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

// take gives up when its context ends, so that a disk which is stuck holds nobody in the actor.
func (s *sequence) take(ctx context.Context) (uint64, error) {
	if s.next >= s.reserved {
		var batch kv.Batch
		batch.Set(s.key, binary.BigEndian.AppendUint64(nil, s.next+s.step))
		written := make(chan error, 1)
		go func() { written <- s.db.Write(&batch) }()
		select {
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		case err := <-written:
			if err != nil {
				return 0, err
			}
		}
		s.reserved = s.next + s.step
	}
	s.next++
	return s.next - 1, nil
}
