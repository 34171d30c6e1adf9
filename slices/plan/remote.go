package plan

import (
	"context"
)

// Remote is a statement on another server. Only the coordinator runs a node that has one.
type Remote struct {
	// SQL is a query, or an INSERT that lacks its rows.
	SQL string
	// Server is set for each dispatch.
	Server RemoteServer
}

// RemoteServer runs one such statement, within the transaction.
type RemoteServer interface {
	// Fetch returns the query's next rows, as texts that are nil for NULL. After it has returned none, it starts again.
	Fetch(ctx context.Context) ([][][]byte, error)
	// Insert runs the statement with some rows, and returns how many were stored.
	Insert(ctx context.Context, rows string) (int64, error)
	// Close frees what the statement holds there.
	Close()
}
