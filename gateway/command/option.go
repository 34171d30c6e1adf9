package command

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/bind"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/storage/external"
)

// options reads a statement's list of names and values.
func options(list []*pg.Node) []external.Option {
	all := make([]external.Option, len(list))
	for i, node := range list {
		def := node.GetDefElem()
		o := external.Option{Name: def.Defname, HasValue: true}
		switch arg := def.Arg.GetNode().(type) {
		case *pg.Node_String_:
			o.Value = arg.String_.Sval
		case *pg.Node_Integer:
			o.Value = strconv.Itoa(int(arg.Integer.Ival))
		case *pg.Node_Float:
			o.Value = arg.Float.Fval
		case *pg.Node_Boolean:
			o.Value = strconv.FormatBool(arg.Boolean.Boolval)
		case *pg.Node_TypeName:
			o.Value = strings.Join(bind.Strings(arg.TypeName.Names), ".")
		case *pg.Node_AConst:
			o.Value = constantText(arg.AConst)
		case *pg.Node_List:
			o.Columns, o.HasValue = bind.Strings(arg.List.Items), false
		case *pg.Node_AStar:
			o.AllColumns, o.HasValue = true, false
		default:
			o.HasValue = false
		}
		all[i] = o
	}
	return all
}

func constantText(c *pg.A_Const) string {
	if c.GetIval() != nil {
		return strconv.Itoa(int(c.GetIval().Ival))
	}
	return c.GetSval().GetSval() + c.GetFval().GetFval()
}

func isOn(o external.Option) (bool, error) {
	if !o.HasValue {
		return true, nil
	}
	value, err := types.Parse(types.Bool, []byte(o.Value))
	if err != nil {
		return false, sqlerr.New(sqlerr.SyntaxError, "%s requires a Boolean value", o.Name)
	}
	return value.Word != 0, nil
}
