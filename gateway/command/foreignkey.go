package command

import "context"

func (s *Scope) enforceForeignKeys(context.Context, []change) error { return nil }
