package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/op"
	"gittasks/internal/op/schema"
	"gittasks/internal/ops/agents"
	"gittasks/internal/ops/documents"
	"gittasks/internal/ops/history"
	"gittasks/internal/ops/lists"
	"gittasks/internal/ops/tasks"
	"gittasks/internal/task"
)

// outcome tells a page's script what to do after a change. assets/forms.js reads it.
type outcome struct {
	OK       bool     `json:"ok"`
	Message  string   `json:"message,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Commit is what undoes the change in Tag.
	Commit string `json:"commit,omitempty"`
	Tag    string `json:"tag,omitempty"`
	// Location is a page to go to, and Task one to give the focus.
	Location string `json:"location,omitempty"`
	Task     string `json:"task,omitempty"`
	// Open names the rows that must be open for Task to show.
	Open []string `json:"open,omitempty"`
	// Link is where to see the change, if it was made in another tag than the page's.
	Link string `json:"link,omitempty"`
	// Key is an agent's, to be shown once.
	Key string `json:"key,omitempty"`

	final bool // no undo is offered
}

// refusal is the outcome of a change that was not made.
type refusal struct {
	fault.Failure
	// Forceable is set if the change would be made with force.
	Forceable  bool              `json:"forceable,omitempty"`
	Collisions []tasks.Collision `json:"collisions,omitempty"`
}

func refusalOf(err error) refusal {
	r := refusal{Failure: fault.Envelope(err)}
	r.Forceable = r.Error.Forceable
	r.Error.Message, r.Error.Remediation = sentence(r.Error.Message), remedies(r.Error.Remediation)
	if collided, ok := errors.AsType[*tasks.CollisionError](err); ok {
		r.Collisions = collided.Collisions
	}
	return r
}

func answer(w http.ResponseWriter, o outcome, err error) {
	o.OK = true
	var body any = o
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		body = refusalOf(err)
		w.WriteHeader(statusOf(err))
	}
	_ = json.NewEncoder(w).Encode(body) // A client that has gone needs no answer.
}

// form is a posted form, with an engine aimed at its tag. Preparing the form may aim it elsewhere.
type form struct {
	url.Values
	ctx    context.Context
	engine *engine.Engine
}

// submit makes the handler of a form whose fields have the names of an operation's
// request. prepare, if not nil, first does what the form needs beyond that, and takes
// the fields that it has dealt with. describe says what to tell the person.
func submit[Req, Data any](o op.Op[Req, Data], prepare func(form, *Req) error, describe func(Req, engine.Reply[Data]) outcome) handler {
	return func(s *server, w http.ResponseWriter, r *http.Request) {
		f := form{Values: r.PostForm, ctx: r.Context()}
		f.engine = new(s.engine.OnTag(f.take("tag")))
		var req Req
		var reply engine.Reply[Data]
		var err error
		if prepare != nil {
			err = prepare(f, &req)
		}
		if err == nil {
			err = f.decode(&req)
		}
		if err == nil {
			reply, err = o.Call(f.ctx, *f.engine, req)
		}
		if err != nil {
			answer(w, outcome{}, err)
			return
		}
		said := describe(req, reply)
		if said.Tag = f.engine.Tag; reply.Committed && !said.final {
			said.Commit = reply.Commit
		}
		for _, warning := range reply.Warnings {
			said.Warnings = append(said.Warnings, remarkOn(warning))
		}
		answer(w, said, nil)
	}
}

func (f form) decode(request any) error {
	members := map[string]string{}
	for name := range f.Values {
		members[name] = f.Get(name)
	}
	object, _ := json.Marshal(members) // strings always encode
	return schema.Decode(object, request)
}

// take gives a field's value, and removes it from the form.
func (f form) take(name string) string {
	defer f.Del(name)
	return f.Get(name)
}

// takeChanges gives what was added to and removed from a field in which commas separate.
func (f form) takeChanges(name string) (added, removed []string) {
	split := func(text string) (items []string) {
		for item := range strings.SplitSeq(text, ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
		return items
	}
	now, seen := split(f.take(name)), split(f.take("seen_"+name))
	return task.Without(now, seen...), task.Without(seen, now...)
}

func say(format string, args ...any) outcome { return outcome{Message: fmt.Sprintf(format, args...)} }

func created(_ tasks.CreateRequest, reply engine.Reply[[]engine.Task]) outcome {
	return outcome{Message: "Added " + reply.Data[0].ID + ".", Task: reply.Data[0].ID}
}

func released(req tasks.ReleaseRequest, _ engine.Reply[*engine.Detail]) outcome {
	return say("Released %s.", req.Ref)
}

// onlyEdits compares each field with seen_NAME, its value when the page was drawn,
// since what was not touched must not undo another's change.
func onlyEdits(f form, req *tasks.UpdateRequest) error {
	req.AddLabels, req.RemoveLabels = f.takeChanges("labels")
	req.AddDependencies, req.RemoveDependencies = f.takeChanges("depends_on")
	expected := map[string]**string{"title": &req.Expect.Title, "spec": &req.Expect.Spec, "closure": &req.Expect.Closure}
	for _, key := range slices.Sorted(maps.Keys(f.Values)) {
		name, isSeen := strings.CutPrefix(key, "seen_")
		if !isSeen {
			continue
		}
		seen := f.take(key)
		if !f.Has(name) || task.CleanText(f.Get(name)) == task.CleanText(seen) {
			f.Del(name)
			continue
		}
		if tasks.IsBlank(f.Get(name)) {
			req.Clear = append(req.Clear, name)
		}
		if expected[name] != nil {
			*expected[name] = &seen
		}
	}
	if req.Closure = f.take("closure"); !f.Has("spec") {
		f.Del("reason") // The form asks for it only to explain a rewrite.
	}
	return nil
}

func saved(_ tasks.UpdateRequest, reply engine.Reply[documents.Document]) outcome {
	if !reply.Committed {
		return say("Nothing had changed.")
	}
	if t := reply.Data.Task; t != nil {
		return say("Saved %s.", t.ID)
	}
	return say("Saved.")
}

// findCriterion goes by a criterion's words as well as its number, since the spec may have changed under the page.
func findCriterion(f form, req *tasks.UpdateRequest) error {
	doc, _, err := documentOf(f.ctx, *f.engine, f.Get("task_id"))
	if err != nil {
		return err
	}
	number, text := cmp.Or(f.Get("check"), f.Get("uncheck")), f.take("text")
	if !slices.ContainsFunc(doc.Criteria, func(c task.Criterion) bool { return strconv.Itoa(c.Number) == number && c.Text == text }) {
		return fault.New(fault.Conflict, "that criterion has changed").Remedy("Read the newer spec, and tick it there.")
	}
	req.Expect.Spec = &doc.Spec
	return nil
}

func ticked(req tasks.UpdateRequest, _ engine.Reply[documents.Document]) outcome {
	if len(req.Check) > 0 {
		return say("Ticked criterion %d.", req.Check[0])
	}
	return say("Unticked criterion %d.", req.Uncheck[0])
}

// towardHolder sends a comment to the branch of the task's holder, if they would not read it on the page's.
func towardHolder(f form, _ *tasks.CommentRequest) (err error) {
	*f.engine, err = tasks.WhereHolderReads(f.ctx, *f.engine, f.Get("task_id"))
	return err
}

func commented(_ tasks.CommentRequest, reply engine.Reply[documents.Document]) outcome {
	said, t := say("Added the comment."), reply.Data.Task
	if t == nil || t.Claim == nil {
		return said
	}
	if said.Link = taskIn(reply.Tag, t.ID); t.Claim.Remote {
		said.Message += " " + t.Claim.Owner + " works in another clone, and gets it once this one has pushed and theirs has fetched."
	}
	return said
}

func taskIn(tag, id string) string { return link("/task/"+url.PathEscape(id), "tag", tag) }

// branchUnlessUnticked reads a checkbox that says the opposite of the request's field.
func branchUnlessUnticked(f form, req *lists.AddRequest) error {
	req.NoBranch = f.take("branch") == ""
	f.Set("name", strings.TrimSpace(f.Get("name")))
	return nil
}

func tagCreated(_ lists.AddRequest, reply engine.Reply[lists.TagDetail]) outcome {
	return outcome{Location: link("/tasks", "tag", reply.Data.Name)}
}

func tagUpdated(_ lists.UpdateRequest, reply engine.Reply[lists.TagDetail]) outcome {
	return say("%s is now %s.", reply.Data.Name, reply.Data.Status)
}

func undone(_ history.UndoRequest, reply engine.Reply[history.Undone]) outcome {
	said := outcome{Message: fmt.Sprintf("Undid %.7s.", reply.Data.Commit), final: true}
	if changes := reply.Data.Changes; len(changes) == 1 && changes[0].ID != "" && changes[0].Kind != engine.Deleted {
		said.Task = changes[0].ID
	}
	return said
}

func issued[Req any](_ Req, reply engine.Reply[agents.Issued]) outcome {
	return outcome{Message: "The key of " + reply.Data.Name, Key: reply.Data.Key}
}

func revoked(_ agents.KeyRequest, reply engine.Reply[agents.Identity]) outcome {
	return outcome{Message: "Revoked the key of " + reply.Data.Name + ".", Warnings: reply.NextSteps}
}
