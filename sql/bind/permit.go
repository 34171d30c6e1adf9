package bind

import "troupe/sql/catalog"

// The columns of an Access that are not positions.
const (
	// AnyColumn is met by the privilege on one column, and WholeRelation only by that on the relation.
	AnyColumn     = -1
	WholeRelation = -2
)

// Access is a privilege that a statement needs on a relation.
type Access struct {
	Relation  *catalog.Object
	Privilege catalog.Privileges
	Column    int
	// Through is the view whose owner needs it, or nil if the statement's own role does.
	Through *catalog.Object
}

func (b *binder) access(relation *catalog.Object, privilege catalog.Privileges, column int) Access {
	a := Access{Relation: relation, Privilege: privilege, Column: column}
	if len(b.views) > 0 {
		a.Through = last(b.views)
	}
	return a
}

// demand fails unless an access, which may be nil for none, is permitted.
func (b *binder) demand(a *Access) {
	if a != nil && b.err == nil && b.ctx.Permit != nil {
		if err := b.ctx.Permit(*a); err != nil {
			b.report(nowhere, err)
		}
	}
}

func (b *binder) need(relation *catalog.Object, privilege catalog.Privileges, column int) {
	b.demand(new(b.access(relation, privilege, column)))
}

// guarded has each column of a relation checked when it is named, unless all may be read.
func (b *binder) guarded(from source) source {
	if b.ctx.Permit == nil || b.ctx.Permit(b.access(from.object, catalog.Select, WholeRelation)) == nil {
		return from
	}
	for at := range from.columns {
		from.columns[at].guard = new(b.access(from.object, catalog.Select, at))
	}
	for at := range from.hidden {
		from.hidden[at].guard = new(b.access(from.object, catalog.Select, WholeRelation))
	}
	return from
}
