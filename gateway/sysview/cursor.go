package sysview

import "context"

// Cursor describes one that the session has declared.
type Cursor struct {
	Name, Statement string
	Hold, Scroll    bool
	// Created is an instant.
	Created int64
}

func init() {
	sources["pg_cursors"] = source{rows: func(r *Reader, _ context.Context) []row {
		return each(r.Cursors, func(c Cursor) row {
			return values{text(c.Name), text(c.Statement), flag(c.Hold), flag(false), flag(c.Scroll), number(c.Created)}
		})
	}}
}
