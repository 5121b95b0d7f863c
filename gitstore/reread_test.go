package gitstore_test

import (
	"testing"

	"gittasks/gitstore"
	"gittasks/gitstore/write"
	"gittasks/internal/fault"
)

func TestAFileThatWasBrokenForAMomentIsReadAgain(t *testing.T) {
	t.Parallel()
	repo := open(t, seeded(t))
	for _, code := range []fault.Code{fault.BrokenFile, fault.NotFound} {
		for refusals, wantRefused := range map[int]bool{1: false, 2: true} {
			plans := 0
			_, err := write.Update(t.Context(), repo, func() (gitstore.Change, error) {
				if plans++; plans <= refusals {
					return gitstore.Change{}, fault.New(code, "git is rewriting it")
				}
				return gitstore.Change{}, nil
			})
			if plans != 2 || fault.Is(err, code) != wantRefused || !wantRefused && err != nil {
				t.Errorf("%s %d times: %d plans gave %v", code, refusals, plans, err)
			}
		}
	}
}
