package gitcmd

import (
	"testing"

	"gittasks/internal/fault"
)

func TestEachWayInWhichGitReportsAFullDisk(t *testing.T) {
	for said, want := range map[string]fault.Code{
		"fatal: unable to write loose object file: No space left on device": fault.Limit,
		"fatal: cannot update ref 'HEAD': couldn't write 'main.lock'":       fault.Limit,
		"fatal: sha1 file 'index.lock' write error. Out of diskspace":       fault.Limit,
		"fatal: index file corrupt":                                         fault.Internal,
	} {
		if err := ExplainWrite(&Error{subcommand: "update-index", code: 128, stderr: said}); fault.From(err).Code != want {
			t.Errorf("%s gives %s, want %s", said, fault.From(err).Code, want)
		}
	}
}
