package command

import (
	"maps"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/gateway/pgwire"
	"troupe/gateway/setting"
	"troupe/sql/bind"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

func (s *Scope) set(stmt *pg.VariableSetStmt) (pgwire.Result, error) {
	if stmt.IsLocal && !s.InBlock {
		s.Notify("WARNING", sqlerr.New(sqlerr.NoActiveSQLTransaction, "SET LOCAL can only be used in transaction blocks"))
	}
	switch stmt.Kind {
	case pg.VariableSetKind_VAR_RESET_ALL:
		s.Settings.ResetAll()
		return Done("RESET"), nil
	case pg.VariableSetKind_VAR_RESET:
		return Done("RESET"), s.Settings.Reset(stmt.Name, stmt.IsLocal)
	case pg.VariableSetKind_VAR_SET_DEFAULT:
		return Done("SET"), s.Settings.Reset(stmt.Name, stmt.IsLocal)
	case pg.VariableSetKind_VAR_SET_CURRENT:
		return Done("SET"), s.setValue(stmt.Name, s.Settings.Get(stmt.Name), stmt.IsLocal)
	case pg.VariableSetKind_VAR_SET_MULTI:
		if prefix, known := map[string]string{"TRANSACTION": "", "SESSION CHARACTERISTICS": "default_"}[stmt.Name]; known {
			return Done("SET"), s.SetCharacteristics(prefix, stmt.Args)
		}
		return nil, sqlerr.Unsupported("SET %s", stmt.Name)
	}
	value, err := givenValue(stmt)
	if err != nil {
		return nil, err
	}
	return Done("SET"), s.setValue(stmt.Name, value, stmt.IsLocal)
}

// alterSystem changes what later sessions start with, on every host and through restarts.
func (s *Scope) alterSystem(stmt *pg.VariableSetStmt) error {
	if err := firstError(s.mustBeSuperuser("use ALTER SYSTEM"), s.checkAlone("ALTER SYSTEM")); err != nil {
		return err
	}
	return s.Server.Node.Coordinator.Settings.Change(func(values map[string]string) (map[string]string, error) { return s.editedDefaults(values, stmt) })
}

// editedDefaults returns the values with which some sessions start, after a SET or RESET of them.
func (s *Scope) editedDefaults(values map[string]string, stmt *pg.VariableSetStmt) (map[string]string, error) {
	name, edited := strings.ToLower(stmt.Name), map[string]string{}
	maps.Copy(edited, values)
	trial, err := setting.New(s.Env.User, nil)
	switch {
	case err != nil || stmt.Kind == pg.VariableSetKind_VAR_RESET_ALL:
		return nil, err
	case strings.HasPrefix(name, "transaction_") || setting.IsIdentity(name) || stmt.Kind == pg.VariableSetKind_VAR_SET_MULTI:
		return nil, sqlerr.New(sqlerr.CantChangeRuntimeParam, "parameter \"%s\" can only be set within a session", name)
	case s.Node.GetAlterSystemStmt() == nil && setting.CheckPerSession(name) != nil:
		return nil, setting.CheckPerSession(name)
	case stmt.Kind == pg.VariableSetKind_VAR_RESET || stmt.Kind == pg.VariableSetKind_VAR_SET_DEFAULT:
		delete(edited, name)
		return edited, trial.Reset(name, false)
	}
	value := s.Settings.Get(name)
	if stmt.Kind != pg.VariableSetKind_VAR_SET_CURRENT {
		value, err = givenValue(stmt)
	}
	if err == nil {
		err = trial.Set(name, value, false)
	}
	edited[name] = trial.Get(name)
	return edited, err
}

func givenValue(stmt *pg.VariableSetStmt) (string, error) {
	values := make([]string, len(stmt.Args))
	for i, arg := range stmt.Args {
		if cast := arg.GetTypeCast(); cast != nil { // The grammar has only SET TIME ZONE INTERVAL.
			t, err := bind.Type(cast.TypeName)
			if err != nil {
				return "", err
			}
			offset, err := types.Parse(t, []byte(constantText(cast.Arg.GetAConst())))
			if err != nil {
				return "", err
			}
			values[i] = "INTERVAL '" + string(offset.Duration().Append(nil)) + "'"
			continue
		} else if arg.GetAConst() == nil {
			return "", sqlerr.New(sqlerr.SyntaxError, "the value of %s must be a constant", stmt.Name)
		}
		if values[i] = constantText(arg.GetAConst()); stmt.Name == "search_path" {
			values[i] = parse.QuoteIdentifier(values[i])
		}
	}
	return strings.Join(values, ", "), nil
}

// SetCharacteristics applies the modes of BEGIN or SET TRANSACTION to the parameters with a prefix.
func (s *Scope) SetCharacteristics(prefix string, modes []*pg.Node) error {
	for _, mode := range options(modes) {
		if err := s.setValue(prefix+mode.Name, mode.Value, false); err != nil {
			return err
		}
	}
	return nil
}

// Configure is set_config, which runs inside a query. NULL resets the parameter.
func Configure(settings *setting.Settings, name string, value types.Value, local bool) error {
	if value.Null {
		return settings.Reset(name, local)
	}
	return (&Scope{Settings: settings, HasQueried: true}).setValue(name, value.Bytes, local)
}

func (s *Scope) setValue(name, value string, local bool) error {
	if err := setting.CheckPerSession(name); err != nil {
		return err
	}
	if strings.EqualFold(name, "transaction_isolation") && s.HasQueried && !strings.EqualFold(value, s.Settings.Get(name)) {
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "SET TRANSACTION ISOLATION LEVEL must be called before any query")
	}
	// A new default is for later transactions.
	if own, ok := strings.CutPrefix(strings.ToLower(name), "default_transaction_"); ok {
		if current, known := s.Settings.Lookup("transaction_" + own); known {
			if err := s.Settings.Set("transaction_"+own, current, true); err != nil {
				return err
			}
		}
	}
	return s.Settings.Set(name, value, local)
}

func showColumns(name string) []pgwire.Column {
	if name == "all" {
		return []pgwire.Column{{Name: "name", Type: types.Text}, {Name: "setting", Type: types.Text}, {Name: "description", Type: types.Text}}
	}
	return []pgwire.Column{{Name: setting.Spelling(name), Type: types.Text}}
}

func (s *Scope) show(name string) (pgwire.Result, error) {
	var rows [][]string
	if value, ok := s.Settings.Lookup(name); ok {
		rows = append(rows, []string{value})
	} else if name != "all" {
		return nil, setting.Unknown(name)
	} else {
		for _, name := range setting.Names() {
			rows = append(rows, []string{setting.Spelling(name), s.Settings.Get(name), ""})
		}
	}
	return texts("SHOW", showColumns(name), rows...), nil
}
