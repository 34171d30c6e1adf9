package coordinator

import (
	"maps"
	"sync"

	"troupe/storage/kv"
)

// Settings has the values with which every session starts. It is safe for concurrent use, and outside transactions.
type Settings struct {
	db *kv.Store

	// writing keeps memory in the order of the disk, while logins go on.
	writing sync.Mutex
	mu      sync.Mutex
	values  map[string]string
}

func loadSettings(db *kv.Store) (*Settings, error) {
	s := &Settings{db: db, values: map[string]string{}}
	return s, scanRecords(db, settingRecord, func(name []byte, value *string) { s.values[string(name)] = *value })
}

// All returns those that have been set.
func (s *Settings) All() map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.values)
}

// Change durably replaces the values by what a function makes of them.
func (s *Settings) Change(edit func(map[string]string) (map[string]string, error)) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	values := s.All()
	var batch kv.Batch
	for name := range values {
		batch.Delete(append([]byte{settingRecord}, name...))
	}
	values, err := edit(values)
	if err != nil {
		return err
	}
	for name, value := range values {
		if err := setRecord(&batch, append([]byte{settingRecord}, name...), value); err != nil {
			return err
		}
	}
	if err := s.db.Write(&batch); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values = values
	return nil
}
