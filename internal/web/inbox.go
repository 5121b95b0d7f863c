package web

import (
	"cmp"
	"slices"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/op"
	"gittasks/internal/ops/history"
	"gittasks/internal/ops/oversight"
	"gittasks/internal/ops/project"
	"gittasks/internal/ops/review"
	"gittasks/internal/rescue"
	"gittasks/internal/task"
)

type inboxView struct {
	paged[inboxRow]
	Yours, Others int
}

type inboxRow struct {
	oversight.Row
	Page *page
	// Key tells apart the rows of one task.
	Key, Link string
	Code      *codeView // once it is opened
}

type codeView struct {
	history.Code
	Diffs []diff // one for each file
}

func (v *visit) inbox() (view inboxView, err error) {
	const rowsPerPage = 8
	reply, err := oversight.Inbox(v.ctx, v.engine, oversight.InboxRequest{All: true})
	if err != nil {
		return view, err
	}
	v.addWarnings(reply.Notes)
	rows := slices.DeleteFunc(slices.Clone(reply.Data), func(row oversight.Row) bool { return row.ForOthers })
	if view.Yours, view.Others = len(rows), len(reply.Data)-len(rows); v.Has("inbox", "all") {
		rows = reply.Data
	}
	shown := pageOf(v.page, "_inbox", rows, rowsPerPage)
	view.More = shown.More
	for _, waiting := range shown.Items {
		row := inboxRow{Row: waiting, Page: v.page, Key: string(waiting.Kind) + "-" + waiting.ID}
		if row.Kind == oversight.Outsider { // One issue can have several.
			row.Key += "-" + task.HashID(row.Command)
		}
		row.Link = taskIn(cmp.Or(row.Tag, v.Tag), row.ID)
		// A server that only shows the tasks does not show the code.
		if v.Has("code", row.ID) && row.Kind == oversight.Review && !v.Closed {
			if row.Code, err = v.code(waiting); err != nil {
				return view, err
			}
		}
		view.Items = append(view.Items, row)
	}
	return view, nil
}

func (v *visit) code(row oversight.Row) (*codeView, error) {
	const mostFiles = 60
	reply, err := history.CodeOf(v.ctx, v.engine.OnTag(row.Tag), history.CodeRequest{Ref: row.ID, MaxFiles: mostFiles})
	if fault.Is(err, fault.NotFound) { // Only a claim tells of the task.
		return &codeView{Code: history.Code{Branch: row.Branch, Absent: true}}, nil
	}
	view := &codeView{Code: reply.Data}
	for _, file := range view.Files {
		view.Diffs = append(view.Diffs, diffOf(file.Text, linesInReview))
	}
	return view, err
}

// Heading says why the row waits.
func (r inboxRow) Heading() string {
	return cmp.Or(map[oversight.Kind]string{
		oversight.Review: "To review", oversight.Failure: "Failed", oversight.Stale: "Stale claim", oversight.Merge: "To merge", oversight.Outsider: "From outside",
	}[r.Kind], label(r.Kind))
}

// Icon is that of the status which the kind of row is nearest to.
func (r inboxRow) Icon() string {
	return cmp.Or(map[oversight.Kind]string{
		oversight.Question: "blocked", oversight.Blocked: "blocked", oversight.Review: "review", oversight.Failure: "failed", oversight.Merge: "branch", oversight.Outsider: "list",
	}[r.Kind], "clock")
}

func answered(req review.AnswerRequest, _ engine.Reply[engine.Task]) outcome {
	return say("Answered %s.", req.Ref)
}

func approved(_ review.ApproveRequest, reply engine.Reply[[]engine.Task]) outcome {
	return say("Approved %s.", reply.Data[0].ID)
}

func rejected(req review.RejectRequest, _ engine.Reply[engine.Task]) outcome {
	return say("Sent %s back.", req.Ref)
}

// rescued offers no undo, which would drop the work again after its copy has been let go.
func rescued(req history.RescueRequest, reply engine.Reply[[]rescue.Loss]) outcome {
	switch {
	case len(reply.Data) == 0:
		return say("Nothing needed restoring.")
	case req.Discard:
		return say("Discarded the lost work of %s.", reply.Data[0].ID)
	}
	return outcome{Message: "Restored the lost work of " + engine.Count(len(reply.Data), "task") + ".", final: true}
}

func synced(_ op.None, reply engine.Reply[project.Synced]) outcome {
	said := say("Synced with %s: received %s, and sent %d.", reply.Data.Remote, engine.Count(len(reply.Data.Received), "task"), len(reply.Data.Sent))
	if len(reply.Data.Completed) > 0 {
		said.Message += " Merged commits completed " + task.Few(reply.Data.Completed) + "."
	}
	said.final = true
	return said
}
