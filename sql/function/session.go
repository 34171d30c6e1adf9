package function

import (
	"runtime"
	"time"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

const (
	// ServerVersion is the version of PostgreSQL that Troupe reports.
	ServerVersion = "16.4"
	// TroupeVersion is Troupe's own version.
	TroupeVersion = "0.1.0"
)

func init() {
	defineFromEnv("version", types.Text, func(*Env) types.Value {
		return types.TextValue("PostgreSQL " + ServerVersion + " (Troupe " + TroupeVersion + ") on " + runtime.GOARCH + "-" + runtime.GOOS +
			", compiled by " + runtime.Version())
	})
	defineFromEnv("current_database", types.Name, func(env *Env) types.Value { return types.TextValue(env.Database) })
	defineFromEnv("current_user", types.Name, func(env *Env) types.Value { return types.TextValue(env.User) })
	defineFromEnv("session_user", types.Name, func(env *Env) types.Value { return types.TextValue(env.SessionUser) })
	defineFromEnv("current_schema", types.Name, func(env *Env) types.Value { return types.Value{Null: env.Schema == "", Bytes: env.Schema} })
	defineFromEnv("pg_backend_pid", types.Int4, func(env *Env) types.Value { return types.IntValue(int64(env.BackendPID)) })
	// It is volatile so that the coordinator does not fold it.
	defineFromEnv("gp_execution_segment", types.Int4, func(env *Env) types.Value { return types.IntValue(int64(env.Segment)) }).
		withVolatility(Volatile)

	defineFromEnv("current_date", types.Date, func(env *Env) types.Value { return types.IntValue(env.today()) })
	defineFromEnv("now", types.Timestamptz, func(env *Env) types.Value { return types.IntValue(env.TransactionStart) }).
		alias("current_timestamp", "transaction_timestamp")
	defineFromEnv("localtimestamp", types.Timestamp, func(env *Env) types.Value { return types.IntValue(env.Zone().Local(env.TransactionStart)) })
	defineFromEnv("statement_timestamp", types.Timestamptz, func(env *Env) types.Value { return types.IntValue(env.StatementStart) })
	define("clock_timestamp", types.Timestamptz, perRow(asInstant, func(*Call, int) (int64, error) {
		return types.TimestampOf(time.Now()), nil
	})).infallible().withVolatility(Volatile)

	define("current_setting", types.Text, readSettings, types.Text).withVolatility(Stable).OnCoordinator = true
	define("current_setting", types.Text, readSettings, types.Text, types.Bool).withVolatility(Stable).OnCoordinator = true
	register(Func{Name: "set_config", Args: []types.Type{types.Text, types.Text, types.Bool}, Result: types.Text,
		Volatility: Volatile, OnCoordinator: true, Kernel: perRow(asText, changeSetting)})
	defineSleep("pg_sleep", asFloat8, func(seconds float64) float64 { return seconds })
	defineSleep("pg_sleep_for", asInterval, floatSeconds)
	defineSleep("pg_sleep_until", asInstant, func(instant int64) float64 {
		return (float64(instant) - float64(types.TimestampOf(time.Now()))) / types.MicrosPerSecond
	})
	register(Func{Name: "pg_typeof", Args: []types.Type{Any}, Result: types.Regtype, NeverFails: true, Kernel: func(c *Call) error {
		c.Out.Fill(TypeReference(c.ArgTypes[0]), c.Rows)
		return nil
	}})
}

// defineSleep declares a function that waits. PostgreSQL's return void, which prints as an empty string.
func defineSleep[T any](name string, as goType[T], secondsOf func(T) float64) {
	define(name, types.Text, perRow(asText, func(c *Call, row int) ([]byte, error) {
		if seconds := secondsOf(as.get(c.Args[0], row)); seconds > 0 {
			return nil, c.Env.Sleep(seconds)
		}
		return nil, nil
	}), as.Type).withVolatility(Volatile)
}

// defineFromEnv declares a stable function with no arguments.
func defineFromEnv(name string, result types.Type, read func(*Env) types.Value) *Func {
	return define(name, result, func(c *Call) error {
		c.Out.Fill(read(c.Env), c.Rows)
		return nil
	}).infallible().withVolatility(Stable)
}

func readSettings(c *Call) error {
	for row := range c.Rows {
		name := string(c.text(0, row))
		switch value, ok := c.Env.Setting(name); {
		case ok:
			c.Out.SetBytes(row, []byte(value))
		case len(c.Args) > 1 && asBool.get(c.Args[1], row):
			c.Out.SetNull(row)
		default:
			return sqlerr.New(sqlerr.UndefinedObject, `unrecognized configuration parameter "%s"`, name)
		}
	}
	return nil
}

func changeSetting(c *Call, row int) ([]byte, error) {
	if c.Args[0].IsNull(row) {
		return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "SET requires parameter name")
	} else if c.Env.Configure == nil {
		return nil, sqlerr.Unsupported("set_config in this place")
	}
	value, err := c.Env.Configure(string(c.text(0, row)), c.Args[1].Value(row), c.integer(2, row) != 0)
	return []byte(value), err
}
