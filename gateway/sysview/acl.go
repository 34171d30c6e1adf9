package sysview

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file shows grants, as arrays of aclitem.

// defaultKinds has pg_default_acl's letter for each kind of object, and aclKinds the kind for each of acldefault's letters.
var (
	defaultKinds = map[string]string{"table": "r", "sequence": "S", "function": "f", "type": "T", "schema": "n"}
	aclKinds     = map[string]string{"r": "table", "s": "sequence", "f": "function", "T": "type", "l": "type", "n": "schema", "d": "database"}
)

func init() {
	sources["pg_default_acl"] = source{each: (*Reader).defaultGrants, rows: func(r *Reader, _ context.Context) []row {
		return r.defaultGrants(r.Catalog.Get(catalog.Key{Database: r.Database}))
	}}
	sources["pg_init_privs"] = source{rows: func(r *Reader, _ context.Context) []row {
		return each(system().objects, func(o *catalog.Object) row {
			return fields{"objoid": number(o.ID), "classoid": classID(addressOf(o).class), "initprivs": r.aclOf(o)}
		})
	}}
	declare("acldefault(char, oid) _aclitem", func(r *Reader, args values) (types.Value, error) {
		owner := catalog.RoleID(args[1].Word)
		switch letter := args[0].Bytes; letter {
		case "c":
			return r.acl(nil), nil
		case "t", "F", "S":
			return r.acl([]catalog.Grant{{Grantee: owner, Grantor: owner, Granted: either(letter == "t", catalog.Create, catalog.Usage)}}), nil
		case "L":
			return r.acl([]catalog.Grant{{Grantee: owner, Grantor: owner, Granted: catalog.Select | catalog.Update}}), nil
		default:
			if kind, ok := aclKinds[letter]; ok {
				return r.acl(catalog.StandardGrants(kind, owner)), nil
			}
			return types.Null, sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized object type abbreviation: %s", letter)
		}
	})
	declareRows("aclexplode(_aclitem) grantor:oid grantee:oid privilege_type:text is_grantable:bool", (*Reader).explode)
}

func (r *Reader) defaultGrants(o *catalog.Object) (rows []row) {
	for i, d := range o.TraitsOrDefault().Defaults {
		rows = append(rows, values{partID(o, i), number(d.Creator), number(either(isSchema(o), o.ID, 0)), text(defaultKinds[d.Kind]), r.acl(d.Grants)})
	}
	return rows
}

// aclOf returns an object's grants, or NULL if it has those of a new one.
func (r *Reader) aclOf(o *catalog.Object) types.Value {
	if o.Traits == nil || !o.Traits.Altered {
		return types.Null
	}
	return r.acl(o.Traits.Grants)
}

var plainRole = regexp.MustCompile(`^\w*$`)

func (r *Reader) acl(grants []catalog.Grant) types.Value {
	name := func(id catalog.RoleID) string {
		switch role := r.Catalog.Role(id); {
		case role == nil:
			return either(id == catalog.Public, "", string(types.AppendText(nil, types.ObjectID, number(id), types.Zone{})))
		case plainRole.MatchString(role.Key.Name):
			return role.Key.Name
		default:
			return `"` + strings.ReplaceAll(role.Key.Name, `"`, `""`) + `"`
		}
	}
	return types.ArrayValue(types.ACLItem.Class(), each(grants, func(g catalog.Grant) types.Value {
		item := name(g.Grantee) + "="
		for bit, letter := range catalog.PrivilegeLetters {
			if g.Granted>>bit&1 != 0 {
				item += string(letter) + either(g.Grantable>>bit&1 != 0, "*", "")
			}
		}
		return text(item + "/" + name(g.Grantor))
	})...)
}

func (r *Reader) explode(s *function.Series) error {
	items := s.Args[0].Array()
	for i := range items.Len() {
		if items.IsNull(i) {
			return sqlerr.New(sqlerr.NullValueNotAllowed, "ACL arrays must not contain null values")
		}
		parts := types.ACLItemText.FindStringSubmatch(string(items.Bytes(i)))
		var ids []types.Value
		for _, name := range []string{parts[3], parts[1]} {
			if name == "" {
				ids = append(ids, number(catalog.Public))
				continue
			} else if name[0] == '"' {
				name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
			}
			role, err := r.roleNamed(name)
			if err != nil {
				return err
			}
			ids = append(ids, number(role.ID))
		}
		for bit, letter := range catalog.PrivilegeLetters {
			if strings.ContainsRune(parts[2], letter) {
				if err := s.AddRecord(append(slices.Clip(ids), text(catalog.PrivilegeNames[bit]), flag(strings.Contains(parts[2], string(letter)+"*")))...); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
