package catalog

// ExternalServer is the server of all external tables, under Greenplum's name.
const ExternalServer = "gp_exttable_server"

// Foreign says where the rows of a table that has no storage are.
type Foreign struct {
	Server string
	// Remote, in its place, is the id of a server of postgres_fdw.
	Remote uint64 `cbor:",omitempty"`
	// Schema and Reader are set in a scan of such a table: its own schema, and the owner of the view that reads it, if any.
	Schema string `cbor:"-"`
	Reader RoleID `cbor:"-"`
	// Options are those of CREATE FOREIGN TABLE. They may hold secrets, so none is shown as it is.
	Options []Option
}

// Option is a name, in lower case, and its value.
type Option struct{ Name, Value string }

// Option returns the value of one, or "".
func (f *Foreign) Option(name string) string {
	for _, o := range f.Options {
		if o.Name == name {
			return o.Value
		}
	}
	return ""
}

// Writable reports whether the table takes INSERT.
func (f *Foreign) Writable() bool { return f.Remote != 0 || f.Option("is_writable") == "true" }

// Readable reports whether it takes SELECT.
func (f *Foreign) Readable() bool { return f.Remote != 0 || !f.Writable() }

// OnCoordinator reports whether the coordinator reads it, in place of the segments.
func (f *Foreign) OnCoordinator() bool {
	return f.Remote != 0 || f.Option("execute_on") == "COORDINATOR_ONLY"
}

// IsForeign reports whether an object is a table with no storage.
func (o *Object) IsForeign() bool { return o.Table != nil && o.Table.Foreign != nil }

// ExternalRight lets a role create external tables of one kind.
type ExternalRight struct {
	Protocol string
	Writable bool
}
