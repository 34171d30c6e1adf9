package parse

import "troupe/sql/sqlerr"

// liftResourceGroup turns a statement on a resource group into one with the same form, and reports whether it was one.
// It also takes the clause RESOURCE GROUP out of a statement on a role.
func (l *lifter) liftResourceGroup() (bool, error) {
	s := l.statement
	if len(s.tokens) < 4 || len(s.skip("create", "alter", "drop").tokens) != len(s.tokens)-1 {
		return false, nil
	}
	switch object := s.from(1); {
	case !object.startsWith("resource", "group"):
	case !s.startsWith("alter"):
		l.overwrite(object.to(2), "publication")
		l.OnResourceGroup = true
	case object.from(3).startsWith("set"):
		l.overwrite(object.to(2), "database")
		l.overwrite(object.from(3).to(1), "")
		l.OnResourceGroup = true
	default:
		return false, sqlerr.New(sqlerr.SyntaxError, "ALTER RESOURCE GROUP takes a name, SET, a limit and its value").At(s.start())
	}
	if l.OnResourceGroup || !s.from(1).startsWith("role") && !s.from(1).startsWith("user") && !s.from(1).startsWith("group") {
		return l.OnResourceGroup, nil
	}
	clause, found := s.from(3).find("resource", "group")
	if !found || len(clause.tokens) < 3 {
		return false, nil
	}
	name, err := QualifiedName(clause.from(2).to(1).text())
	if err != nil {
		return false, sqlerr.From(err).At(clause.start())
	}
	l.ResourceGroup = name[0]
	l.overwrite(clause.to(3), "")
	return false, nil
}
