package sysview

import (
	"slices"
	"strings"

	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has the functions that ask what a role may do. Each takes the role by name or oid, or means the current one.

func (r *Reader) need(o *catalog.Object, oneOf catalog.Privileges) error {
	if held, _ := r.Catalog.Held(r.Role, o, nil); held&oneOf == 0 {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for %s %s", o.Kind(), ownName(o))
	}
	return nil
}

// finder returns the object that an argument names, or nil for an oid that none has.
type finder func(r *Reader, arg types.Value, isOID bool) (*catalog.Object, error)

// given is the finder of relations and routines.
func (r *Reader) given(kind types.Type, arg types.Value, isOID bool) (*catalog.Object, error) {
	if !isOID {
		return r.objectNamed(kind, arg.Bytes)
	} else if kind == types.Regprocedure {
		return r.routine(arg.Word), nil
	}
	o := r.object(arg.Word)
	return either(o != nil && isRelation(o), o, nil), nil
}

func findRelation(r *Reader, arg types.Value, isOID bool) (*catalog.Object, error) {
	return r.given(types.Regclass, arg, isOID)
}

var finders = map[string]finder{
	"table": findRelation, "database": (*Reader).databaseGiven,
	"function": func(r *Reader, arg types.Value, isOID bool) (*catalog.Object, error) {
		return r.given(types.Regprocedure, arg, isOID)
	},
	"sequence": func(r *Reader, arg types.Value, isOID bool) (*catalog.Object, error) {
		o, err := findRelation(r, arg, isOID)
		if o != nil && o.Sequence == nil {
			return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a sequence`, o.Key.Name)
		}
		return o, err
	},
	"schema": func(r *Reader, arg types.Value, isOID bool) (*catalog.Object, error) {
		if isOID {
			o := r.object(arg.Word)
			return either(o != nil && isSchema(o), o, nil), nil
		}
		o := r.schema(arg.Bytes)
		return o, either(o == nil, undefinedSchema(arg.Bytes), nil)
	},
	"type": func(r *Reader, arg types.Value, isOID bool) (*catalog.Object, error) {
		if !isOID {
			id, err := r.ObjectID(types.Regtype, arg.Bytes)
			if arg = number(id); err != nil {
				return nil, err
			}
		}
		if o := r.typeObject(arg.Word); o != nil && o.Type != nil {
			return o, nil
		}
		// The others have no grants of their own.
		return either(r.ObjectName(types.Regtype, uint32(arg.Word)) != "", &catalog.Object{Type: &catalog.Type{}}, nil), nil
	},
}

func init() {
	for _, object := range []string{"text", "oid"} {
		isOID := object == "oid"
		for kind, find := range finders {
			all, _ := catalog.AllPrivileges(kind)
			forRoles("has_"+kind+"_privilege", object+", text", func(r *Reader, role catalog.RoleID, args values) (types.Value, error) {
				o, err := find(r, args[0], isOID)
				if o == nil {
					return types.Null, err
				}
				return r.holds(role, o, []*catalog.Column{nil}, all, args[1].Bytes)
			})
		}
		for _, column := range []string{"", "text", "int2"} {
			name, args := "has_any_column_privilege", object+", text"
			if column != "" {
				name, args = "has_column_privilege", object+", "+column+", text"
			}
			forRoles(name, args, func(r *Reader, role catalog.RoleID, args values) (types.Value, error) {
				o, err := findRelation(r, args[0], isOID)
				if o == nil {
					return types.Null, err
				}
				columns, err := r.columnsGiven(o, column, args[1])
				if columns == nil {
					return types.Null, err
				}
				return r.holds(role, o, columns, catalog.ColumnPrivileges, args[len(args)-1].Bytes)
			})
		}
		forRoles("pg_has_role", either(isOID, "oid", "name")+", text", func(r *Reader, role catalog.RoleID, args values) (types.Value, error) {
			other, err := r.roleGiven(args[0], isOID)
			if err != nil {
				return types.Null, err
			}
			return r.hasRole(role, other, args[1].Bytes)
		})
	}
}

func forRoles(name, args string, test func(r *Reader, role catalog.RoleID, args values) (types.Value, error)) {
	declare(name+"("+args+") bool", func(r *Reader, args values) (types.Value, error) { return test(r, r.Role, args) })
	for _, t := range []string{"name", "oid"} {
		declare(name+"("+t+", "+args+") bool", func(r *Reader, args values) (types.Value, error) {
			role, err := r.roleGiven(args[0], t == "oid")
			if err != nil {
				return types.Null, err
			}
			return test(r, role, args[1:])
		})
	}
}

func (r *Reader) roleGiven(arg types.Value, isOID bool) (catalog.RoleID, error) {
	if isOID || arg.Bytes == "public" {
		return catalog.RoleID(arg.Word), nil
	}
	role, err := r.roleNamed(arg.Bytes)
	if err != nil {
		return 0, err
	}
	return catalog.RoleID(role.ID), nil
}

// columnsGiven returns the column that an argument of some type names or, if the type is empty, all of them and nil.
func (r *Reader) columnsGiven(o *catalog.Object, argType string, arg types.Value) (found []*catalog.Column, err error) {
	columns := r.columnsOf(o)
	for at := range columns {
		if argType == "" || argType == "int2" && int(arg.Word) == at+1 || argType == "text" && arg.Bytes == columns[at].Name {
			found = append(found, &columns[at])
		}
	}
	if argType == "" {
		found = append(found, nil)
	} else if argType == "text" && found == nil {
		err = sqlerr.New(sqlerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, arg.Bytes, o.Key.Name)
	}
	return found, err
}

// anyListed reports whether a test holds for some privilege of a list. The test also says whether it knows the privilege.
func anyListed(list string, test func(privilege string, withOption bool) (holds, known bool)) (types.Value, error) {
	found := false
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		holds, known := test(strings.CutSuffix(strings.Replace(strings.ToUpper(item), " WITH ADMIN ", " WITH GRANT ", 1), " WITH GRANT OPTION"))
		if found = found || holds; !known {
			return types.Null, sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized privilege type: "%s"`, item)
		}
	}
	return flag(found), nil
}

func (r *Reader) holds(role catalog.RoleID, o *catalog.Object, columns []*catalog.Column, possible catalog.Privileges, list string) (types.Value, error) {
	var held, grantable catalog.Privileges
	for _, c := range columns {
		more, moreGrantable := r.Catalog.Held(role, o, c)
		held, grantable = held|more, grantable|moreGrantable
	}
	if r.Catalog.IsSuperuser(role) {
		held, grantable = possible, possible
	}
	return anyListed(list, func(name string, withOption bool) (holds, known bool) {
		bit := slices.Index(catalog.PrivilegeNames, either(name == "TEMP", "TEMPORARY", name))
		return bit >= 0 && either(withOption, grantable, held)>>bit&1 != 0, bit >= 0 && possible>>bit&1 != 0
	})
}

func (r *Reader) hasRole(role, other catalog.RoleID, list string) (types.Value, error) {
	return anyListed(list, func(name string, withOption bool) (holds, known bool) {
		switch {
		case name != "MEMBER" && name != "USAGE" && name != "SET":
			return false, false
		case withOption:
			return r.Catalog.Administers(role, other), true
		case name == "USAGE":
			return r.Catalog.HasRightsOf(role, other), true
		case name == "SET":
			return r.Catalog.CanBecome(role, other), true
		}
		return r.Catalog.IsSuperuser(role) || r.Catalog.IsMemberOf(role, other), true
	})
}
