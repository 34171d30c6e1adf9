package pattern

// meter lets a long match be stopped.
type meter struct {
	// CheckCancelled, if set, is called every few milliseconds of matching, which its error ends.
	CheckCancelled func() error
	work           int
	err            error
}

// spend counts some work, and reports whether matching may go on.
func (m *meter) spend(work int) bool {
	const workPerCheck = 1 << 18
	if m.work += work; m.work >= workPerCheck && m.err == nil && m.CheckCancelled != nil {
		m.work, m.err = 0, m.CheckCancelled()
	}
	return m.err == nil
}
