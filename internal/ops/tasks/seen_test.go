package tasks_test

import (
	"strings"
	"testing"
	"time"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/ops/tasks"
	"gittasks/internal/task"
	"gittasks/internal/testengine"
)

func TestAChangeJustBeforeTheTransactionIsNotOverwritten(t *testing.T) {
	t.Parallel()
	seen := []tasks.Seen{{Ref: "a", Stage: task.Pending}}
	for name, change := range map[string]func(e engine.Engine, force bool) error{
		"status": func(e engine.Engine, force bool) error {
			_, err := tasks.SetStatus(t.Context(), e, tasks.SetStatusRequest{Refs: []string{"a"}, Status: "deferred", Force: force, Seen: seen})
			return err
		},
		"delete": func(e engine.Engine, force bool) error {
			_, err := tasks.Delete(t.Context(), e, tasks.DeleteRequest{Ref: "a", Force: force, Seen: seen})
			return err
		},
	} {
		r := testengine.New(t, testengine.Tasks{"a": "status: pending"})
		// A change reads the clock once for its session, and again when it has the lock.
		e, readings := testengine.Person(r), 0
		e.Clock = func() time.Time {
			if readings++; readings == 2 {
				r.Write(".tasks/a.md", strings.Replace(r.Read(".tasks/a.md"), "pending", "completed", 1))
			}
			return time.Now()
		}
		if err := change(e, false); !fault.Is(err, fault.Claimed) || !strings.Contains(err.Error(), "meanwhile: it is completed") {
			t.Errorf("%s gave %v", name, err)
		}
		testengine.Expect(t, change(e, true), "")
	}
}

func TestAPageAsksBeforeChangingYourOwnWorkOnAnotherBranch(t *testing.T) {
	t.Parallel()
	r := testengine.New(t, testengine.Tasks{"a": "status: pending"})
	r.Git("switch", "-qc", "work")
	_, err := tasks.Start(t.Context(), testengine.Person(r), tasks.StartRequest{Ref: "a"})
	testengine.Expect(t, err, "")
	r.Git("switch", "-q", "main")
	req := tasks.SetStatusRequest{Refs: []string{"a"}, Status: "deferred", Seen: []tasks.Seen{{Ref: "a", Stage: task.InProgress}}}
	there, err := tasks.AtShownStatus(t.Context(), testengine.Person(r), &req)
	testengine.Expect(t, err, "")
	if _, err := tasks.SetStatus(t.Context(), there, req); err == nil || !strings.Contains(err.Error(), "claimed under your name") {
		t.Errorf("got %v", err)
	}
}
