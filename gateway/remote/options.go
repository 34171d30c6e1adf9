package remote

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// TableKind and ColumnKind have options, as the kinds of catalog.Link do.
const (
	TableKind  = "foreign table"
	ColumnKind = "column"
	ImportKind = "import"
)

type validator func(value string) bool

func anything(string) bool { return true }

func boolean(value string) bool { _, err := types.Parse(types.Bool, []byte(value)); return err == nil }

func number(value string) bool { _, err := strconv.ParseFloat(value, 64); return err == nil }

func positive(value string) bool {
	n, err := strconv.ParseInt(value, 10, 32)
	return err == nil && n > 0
}

func oneOf(values ...string) validator {
	return func(value string) bool { return slices.Contains(values, value) }
}

// known has the options of each kind. Those that only tune PostgreSQL's planner or executor are taken, and change nothing.
var known = map[string]map[string]validator{
	catalog.ServerKind: {
		"host": anything, "port": anything, "dbname": anything, "connect_timeout": positive, "application_name": anything, "options": anything,
		"sslmode": oneOf("disable", "allow", "prefer", "require", "verify-ca", "verify-full"), "sslrootcert": anything,
		"target_session_attrs": oneOf("any", "read-write", "read-only", "primary", "standby", "prefer-standby"),
		"updatable":            boolean, "fetch_size": positive, "keep_connections": boolean,
		"batch_size": positive, "use_remote_estimate": boolean, "async_capable": boolean, "truncatable": boolean, "extensions": anything,
		"fdw_startup_cost": number, "fdw_tuple_cost": number, "parallel_commit": boolean, "parallel_abort": boolean, "analyze_sampling": anything,
	},
	catalog.MappingKind: {"user": anything, "password": anything, "password_required": boolean},
	TableKind: {
		"schema_name": anything, "table_name": anything, "updatable": boolean, "fetch_size": positive,
		"batch_size": positive, "use_remote_estimate": boolean, "async_capable": boolean, "truncatable": boolean, "analyze_sampling": anything,
	},
	ColumnKind: {"column_name": func(name string) bool { return name != "" }},
	ImportKind: {"import_not_null": boolean, "import_default": boolean, "import_collate": boolean, "import_generated": boolean},
}

// lacking has the options of libpq that Troupe has not. Most would lend a user the server's own files or identity.
var lacking = strings.Fields(`hostaddr passfile service sslcert sslkey sslpassword sslcrl sslcrldir sslcertmode sslsni sslcompression ssl_min_protocol_version
	ssl_max_protocol_version channel_binding require_auth requirepeer gssencmode gsslib gssdelegation krbsrvname load_balance_hosts
	keepalives keepalives_idle keepalives_interval keepalives_count tcp_user_timeout`)

// CheckOption reports what is wrong with an option. No message has a value, which might be a misplaced password.
func CheckOption(kind string, o catalog.Option) error {
	switch valid := known[kind][o.Name]; {
	case valid == nil && slices.Contains(lacking, o.Name):
		return sqlerr.Unsupported("the option \"%s\" of postgres_fdw", o.Name)
	case valid == nil:
		return sqlerr.New(sqlerr.FDWInvalidOptionName, "invalid option \"%s\"", o.Name)
	case !valid(o.Value):
		return sqlerr.New(sqlerr.InvalidParameterValue, "invalid value for option \"%s\"", o.Name)
	}
	return nil
}

// IsOn returns the value of a boolean option that has been checked.
func IsOn(options catalog.Options, name string, otherwise bool) bool {
	value, _ := types.Parse(types.Bool, []byte(options.Get(name, strconv.FormatBool(otherwise))))
	return value.Word != 0
}

// Target is a server, as one role reaches it.
type Target struct {
	Server, Mapping *catalog.Object
	// User is the role's name, which it has there too unless the mapping says otherwise.
	User      string
	Superuser bool
}

// needsPassword reports whether the other server must ask for one. It might otherwise trust this host, and so every role of it.
func (t Target) needsPassword() bool {
	return !t.Superuser && IsOn(t.Mapping.Link.Options, "password_required", true)
}

func (t Target) user() string { return t.Mapping.Link.Options.Get("user", t.User) }

var errNeedsPassword = sqlerr.New(sqlerr.ProhibitedSQLStatementAttempted, "password or GSSAPI delegated credentials required")

// config names every setting, so that none comes from the environment or the home folder of Troupe's own process.
func (t Target) config() (*pgconn.Config, error) {
	server, password := t.Server.Link.Options, t.Mapping.Link.Options.Get("password", "")
	methods := "password,md5,scram-sha-256"
	if !t.needsPassword() {
		methods += ",none"
	} else if password == "" {
		return nil, errNeedsPassword.WithDetail("Non-superusers must provide a password in the user mapping.")
	}
	var text strings.Builder
	for name, otherwise := range map[string]string{
		"host": "localhost", "port": "5432", "dbname": t.user(), "user": t.user(), "passfile": "", "connect_timeout": "30", "target_session_attrs": "any",
		"sslmode": "prefer", "sslrootcert": "", "sslcert": "", "sslkey": "", "sslpassword": "", "sslcertmode": "disable", "sslsni": "1", "sslnegotiation": "postgres",
		"min_protocol_version": "3.0", "max_protocol_version": "3.0", "channel_binding": "prefer", "require_auth": methods,
	} {
		text.WriteString(name + "='" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(server.Get(name, otherwise)) + "' ")
	}
	config, err := pgconn.ParseConfig(text.String())
	if err != nil {
		return nil, t.unreachable(err)
	}
	config.User, config.Password = t.user(), password
	config.RuntimeParams = map[string]string{"client_encoding": "UTF8", "application_name": server.Get("application_name", catalog.PostgresWrapper)}
	if options := server.Get("options", ""); options != "" {
		config.RuntimeParams["options"] = options
	}
	config.MaxProtocolMessageBodyLen = maxMessageBytes
	return config, nil
}

// maxMessageBytes bounds a row, and so what a false server can make Troupe allocate at once.
const maxMessageBytes = 256 << 20

func (t Target) unreachable(cause error) error {
	if t.needsPassword() && strings.Contains(cause.Error(), "require_auth check failed") {
		return errNeedsPassword.WithDetail("Non-superuser cannot connect if the server does not request a password.").
			WithHint("Target server's authentication method must be changed or password_required=false set in the user mapping attributes.")
	}
	return sqlerr.New(sqlerr.UnableToConnect, "could not connect to server \"%s\"", t.Server.Link.Name).WithDetail("%s", printable(cause.Error()))
}

// printable makes what another server has sent fit for a message.
func printable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "?")
}
