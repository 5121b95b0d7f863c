//go:build !linux

package watch

import "errors"

// Queue exists only on Linux. Other systems report changes some time after they were made.
type Queue struct{}

// NewQueue always fails.
func NewQueue(string) (*Queue, error) { return nil, errors.ErrUnsupported }

func (*Queue) Close()                          {}
func (*Queue) AddFolder(string) error          { return errors.ErrUnsupported }
func (*Queue) AddFile(string) error            { return errors.ErrUnsupported }
func (*Queue) Drain() (map[string]bool, error) { return nil, ErrEventsLost }
