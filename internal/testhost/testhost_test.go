package testhost_test

import (
	"strings"
	"testing"

	"gittasks/internal/testhost"
	"gittasks/internal/testrepo"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

func TestAHostHasOnlyLoopbackAndOurTools(t *testing.T) {
	testrepo.Long(t)
	testhost.Each(t, func(t *testing.T, h *testhost.Host) {
		h.Setup()
		id := h.Repo.Add("Greet the world")
		results := h.Converse(
			testhost.Tool("task_get", testhost.Args{"task_id": id}),
			testhost.Shell(`echo "routes: $(tail -n +2 /proc/net/route | wc -l)"`),
		)
		if len(results) != 2 || !strings.Contains(results[0], "Greet the world") || !strings.Contains(results[1], "routes: 0") {
			t.Errorf("the calls got %q", results)
		}
	})
}
