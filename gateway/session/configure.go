package session

import (
	"sync"

	"troupe/gateway/command"
	"troupe/gateway/setting"
	"troupe/sql/types"
)

// queryChanges has the calls of set_config and the like that the session has yet to apply. A query makes them from a task of its own.
type queryChanges struct {
	mutex   sync.Mutex
	pending []func(*setting.Settings) error
}

// take returns the pending changes, and forgets them.
func (c *queryChanges) take() (pending []func(*setting.Settings) error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	pending, c.pending = c.pending, nil
	return pending
}

func (c *queryChanges) apply(to *setting.Settings) error {
	for _, change := range c.take() {
		if err := change(to); err != nil {
			return err
		}
	}
	return nil
}

// querySettings is a query's own copy, since it may go on reading while later statements change the session's.
type querySettings struct {
	own     setting.Settings
	changes *queryChanges
}

func (q *querySettings) lookup(name string) (string, bool) {
	q.changes.mutex.Lock()
	defer q.changes.mutex.Unlock()
	return q.own.Lookup(name)
}

func (q *querySettings) configure(name string, value types.Value, local bool) (string, error) {
	change := func(s *setting.Settings) error { return command.Configure(s, name, value, local) }
	q.changes.mutex.Lock()
	defer q.changes.mutex.Unlock()
	if err := change(&q.own); err != nil {
		return "", err
	}
	q.changes.pending = append(q.changes.pending, change)
	return q.own.Get(name), nil
}
