package coordinator

import (
	"encoding/binary"
	"slices"
	"sync"

	"troupe/actors/message"
	"troupe/sql/catalog"
	"troupe/storage/external"
	"troupe/storage/kv"
)

// The oldest rows make way once one table's log, or all together, are so large.
const (
	maxLogBytes     = 32 << 20
	maxAllLogsBytes = 256 << 20
	// pageBytes is about the most that one record holds.
	pageBytes = 256 << 10
)

// LogOwner says whose error log some rows are in.
type LogOwner struct {
	// Table is the table's id. Name and Role are its key and its owner when the rows were logged.
	Table uint64
	Name  catalog.Key
	Role  catalog.RoleID
	// Persistent rows go by Name, and outlive the table.
	Persistent bool
}

// LogPage is some bad rows of a statement that started at an instant.
type LogPage struct {
	LogOwner
	Started int64
	Rows    []external.BadRow
}

// ErrorLogs holds the rows that loads have rejected. It is safe for concurrent use, and outside transactions.
type ErrorLogs struct {
	db *kv.Store

	mu sync.Mutex
	// pages is in the order of their numbers.
	pages []loggedPage
	last  uint64
}

type loggedPage struct {
	LogOwner
	number uint64
	bytes  int
}

func sizeOf(rows ...external.BadRow) (bytes int) {
	const rowOverhead = 64
	for _, row := range rows {
		bytes += len(row.File) + len(row.Message) + len(row.Raw) + rowOverhead
	}
	return bytes
}

// pageOverhead keeps many small pages from being held in memory without bound.
const pageOverhead = 1 << 10

// loadErrorLogs lists the pages, and deletes those that nobody can read any more.
func loadErrorLogs(db *kv.Store, objects *catalog.Catalog) (*ErrorLogs, error) {
	l := &ErrorLogs{db: db}
	err := scanRecords(db, errorLogRecord, func(key []byte, page *LogPage) {
		l.last = binary.BigEndian.Uint64(key)
		l.pages = append(l.pages, loggedPage{page.LogOwner, l.last, sizeOf(page.Rows...) + pageOverhead})
	})
	if err != nil {
		return nil, err
	}
	return l, l.Delete(func(o LogOwner) bool {
		return objects.Get(catalog.Key{Database: o.Name.Database}) == nil || !o.Persistent && objects.ByID(o.Table) == nil
	})
}

// Add logs some rows.
func (l *ErrorLogs) Add(all LogPage) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for rest := all.Rows; len(rest) > 0; {
		page, bytes, n := all, pageOverhead, 0
		for ; n < len(rest) && bytes < pageBytes; n++ {
			bytes += sizeOf(rest[n])
		}
		page.Rows, rest, l.last = rest[:n], rest[n:], l.last+1
		var batch kv.Batch
		if err := setRecord(&batch, numberedKey(errorLogRecord, l.last), page); err != nil {
			return err
		} else if err := l.db.Write(&batch); err != nil {
			return err
		}
		l.pages = append(l.pages, loggedPage{page.LogOwner, l.last, bytes})
	}
	var own, total int
	var doomed []loggedPage
	for _, page := range slices.Backward(l.pages) {
		if page.Table == all.Table {
			own += page.bytes
		}
		if page.Table == all.Table && own > maxLogBytes || total > maxAllLogsBytes {
			doomed = append(doomed, page)
		} else {
			total += page.bytes
		}
	}
	return l.remove(doomed)
}

func (l *ErrorLogs) remove(doomed []loggedPage) error {
	for some := range slices.Chunk(doomed, maxForgotten) {
		var batch kv.Batch
		gone := map[uint64]bool{}
		for _, page := range some {
			batch.Delete(numberedKey(errorLogRecord, page.number))
			gone[page.number] = true
		}
		if err := l.db.Write(&batch); err != nil {
			return err
		}
		l.pages = slices.DeleteFunc(l.pages, func(page loggedPage) bool { return gone[page.number] })
	}
	return nil
}

func (l *ErrorLogs) chosen(wanted func(LogOwner) bool) []loggedPage {
	return slices.DeleteFunc(slices.Clone(l.pages), func(page loggedPage) bool { return !wanted(page.LogOwner) })
}

// Delete empties the logs that pass a test.
func (l *ErrorLogs) Delete(wanted func(LogOwner) bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.remove(l.chosen(wanted))
}

// Read visits the pages of the logs that pass a test, oldest first.
func (l *ErrorLogs) Read(wanted func(LogOwner) bool, visit func(LogPage) error) error {
	l.mu.Lock()
	pages := l.chosen(wanted)
	l.mu.Unlock()
	for _, listed := range pages {
		var page LogPage
		encoded, found, err := l.db.Get(numberedKey(errorLogRecord, listed.number))
		if found {
			if err = message.Unmarshal(encoded, &page); err == nil {
				err = visit(page)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
