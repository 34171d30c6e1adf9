package activity

import (
	"context"
	"io"
	"sync/atomic"

	"troupe/slices/task"
)

// Copy is the progress of a COPY.
type Copy struct {
	// Relation is 0 for a query, and TotalBytes if it is not known.
	Relation    uint64
	From, File  bool
	TotalBytes  int64
	Bytes, Rows atomic.Int64
}

// Copying shows the statement as a COPY, until the function returned is called.
func (st *Statement) Copying(c *Copy) (done func()) {
	if st == nil {
		return func() {}
	}
	st.Copy.Store(c)
	return func() { st.Copy.Store(nil) }
}

// CopyReader counts the input of a COPY, and the time that it waits for it.
type CopyReader struct {
	*Copy
	Source io.Reader
	// Task is the context of the one that reads now.
	Task context.Context
}

func (r *CopyReader) Read(p []byte) (int, error) {
	wait := task.OnClient
	if r.File {
		wait = task.OnStorage
	}
	defer task.Awaiting(r.Task, wait)()
	n, err := r.Source.Read(p)
	r.Bytes.Add(int64(n))
	return n, err
}

// CopyWriter counts the output of a COPY.
type CopyWriter struct {
	*Copy
	Target io.Writer
}

func (w CopyWriter) Write(p []byte) (int, error) {
	n, err := w.Target.Write(p)
	w.Bytes.Add(int64(n))
	return n, err
}
