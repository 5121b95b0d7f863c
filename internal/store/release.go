package store

// WithoutGraph gives the snapshot with the graph of its staged edits let go. It is built again if something asks for it.
func (s *Snapshot) WithoutGraph() *Snapshot {
	if !s.edited || s.supposed != nil {
		return s
	}
	next := *s
	next.setIndex(func() *index { return next.buildIndex(next.editedNodes()) })
	return &next
}
