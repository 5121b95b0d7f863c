package todo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"gittasks/gitstore"
	"gittasks/gitstore/write"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/op"
	"gittasks/internal/secret"
	"gittasks/internal/task"
)

// OwnedList is one owner's checklist.
type OwnedList struct {
	Owner   string    `json:"owner"`
	Updated time.Time `json:"updated"`
	Todos   []Item    `json:"todos"`
}

// UserStateDir is the user's folder for state, or "" if the environment names none.
func UserStateDir(getenv func(string) string) string {
	usual := filepath.Join(getenv("HOME"), ".local", "state")
	if runtime.GOOS == "windows" {
		usual = getenv("LOCALAPPDATA")
	}
	for _, dir := range []string{getenv("XDG_STATE_HOME"), usual} {
		if filepath.IsAbs(dir) {
			return dir
		}
	}
	return ""
}

type ReadRequest struct {
	UserState string `json:"-"` // where the checklist is kept outside a repository
}

// ReadOp describes Read.
var ReadOp = op.New("TodoRead", op.Reads, Read, "Read your private checklist for the work in hand. Call it when you start or resume.")

// Read gives the caller's checklist.
func Read(ctx context.Context, e engine.Engine, req ReadRequest) (engine.Reply[[]Item], error) {
	return withTodos(ctx, e, req.UserState, func(s *engine.Session, workspace string) ([]Item, error) {
		stored, err := callersTodos(s, workspace)
		return engine.NonNil(stored.list.Todos), err
	})
}

type WriteRequest struct {
	ReadRequest
	Todos []struct {
		Content    string          `json:"content" required:"true"`
		Status     task.Status     `json:"status" required:"true" enum:"pending,in_progress,completed"`
		ID         string          `json:"id"`
		Priority   task.Priority   `json:"priority" enum:"high,medium,low"`
		ActiveForm string          `json:"activeForm" jsonschema:"Shown while in progress, such as: Running the tests."`
		Metadata   json.RawMessage `json:"metadata" type:"object"`
		// These let a list that was read be sent back as it is.
		CreatedAt string `json:"created_at" jsonschema:"Set for you."`
		UpdatedAt string `json:"updated_at" jsonschema:"Set for you."`
	} `json:"todos" required:"true"`
}

// WriteOp describes Write.
var WriteOp = op.New("TodoWrite", op.Overwrites|op.Idempotent, Write,
	"Replace your private checklist with the whole list given; [] clears it. Keep one item in_progress at most. "+
		"Work that others need to see belongs in a task.")

// Write replaces the caller's checklist, in one commit that is on no branch.
func Write(ctx context.Context, e engine.Engine, req WriteRequest) (engine.Reply[[]Item], error) {
	items := make([]Item, len(req.Todos))
	for i, t := range req.Todos {
		items[i] = Item{ID: t.ID, Content: t.Content, Status: t.Status, Priority: t.Priority, ActiveForm: t.ActiveForm, Metadata: t.Metadata}
	}
	items = Normalise(items)
	if err := cmp.Or(e.RefuseReadOnly(), Validate(items)); err != nil {
		return engine.Reply[[]Item]{}, err
	}
	return update(ctx, e, req.UserState, func([]Item) []Item { return items })
}

// update commits what a function makes of the caller's checklist. It calls the function again after a lost race.
func update(ctx context.Context, e engine.Engine, userState string, change func(old []Item) []Item) (engine.Reply[[]Item], error) {
	return withTodos(ctx, e, userState, func(s *engine.Session, workspace string) ([]Item, error) {
		list := List{Owner: s.Caller.Name, Workspace: workspace, Worktree: s.Repo.Root()}
		result, err := write.Update(ctx, s.Repo, func() (gitstore.Change, error) {
			stored, err := callersTodos(s, workspace)
			list.Conversation = cmp.Or(s.Party().ID, stored.list.Conversation)
			items := change(stored.list.Todos)
			list.Todos = Stamp(stored.list.Todos, items, e.Now())
			if err != nil || stored.tip == "" && len(items) == 0 {
				return gitstore.Change{}, err
			}
			if err := refuseSecrets(s, stored.list.Todos, items); err != nil {
				return gitstore.Change{}, err
			}
			data, err := Encode(list)
			var m engine.Message
			m.Describe("write", engine.Count(len(items), "todo"))
			return gitstore.Change{
				Ref: stored.ref, Place: gitstore.Place{Commit: stored.tip}, Message: m.Text("", s.Caller),
				Edits: []gitstore.Edit{{Path: todoFile, Old: stored.data, New: data}},
			}, err
		})
		s.Notes.Warnings = append(s.Notes.Warnings, result.Warnings...)
		return list.Todos, err
	})
}

func refuseSecrets(s *engine.Session, before, after []Item) error {
	textOf := func(item Item) string {
		return strings.Join([]string{item.Content, item.ActiveForm, item.ID, string(item.Metadata)}, "\n")
	}
	var known secret.Known
	for _, item := range before {
		known.Learn(textOf(item))
	}
	texts := make([]engine.NamedText, len(after))
	for i, item := range after {
		texts[i] = engine.NamedText{Name: fmt.Sprint("todo ", i+1), Field: "todos", Text: textOf(item)}
	}
	return s.RefuseSecrets(known, texts...)
}

// All gives every checklist in the repository that has items, by owner.
func All(ctx context.Context, e engine.Engine) (engine.Reply[[]OwnedList], error) {
	return engine.WithSession(ctx, e, func(s *engine.Session) ([]OwnedList, error) {
		refs, err := s.Repo.Refs(ctx, todoRefs)
		if err != nil {
			return nil, err
		}
		lists := []OwnedList{}
		for _, ref := range refs {
			stored, err := todosAt(s, ref)
			if err != nil {
				s.Warn("%s", err)
				continue
			}
			if len(stored.list.Todos) > 0 {
				lists = append(lists, OwnedList{Owner: stored.list.Owner, Updated: stored.updated, Todos: stored.list.Todos})
			}
		}
		return lists, ctx.Err()
	})
}

// withTodos is engine.WithSession, but outside a repository it uses a bare one in the user's state folder, and
// passes the current folder as the workspace.
func withTodos(ctx context.Context, e engine.Engine, userState string, use func(s *engine.Session, workspace string) ([]Item, error)) (engine.Reply[[]Item], error) {
	reply, err := engine.WithSession(ctx, e, func(s *engine.Session) ([]Item, error) { return use(s, "") })
	if !fault.Is(err, fault.NoRepository) || e.Caller.Remote {
		return reply, err
	}
	workspace, ok := plainFolder(e.Dir)
	if !ok {
		return reply, err
	}
	if userState == "" {
		return reply, fault.From(err).Remedy("Or set XDG_STATE_HOME to a folder in which to keep todos.")
	}
	repo, err := gitstore.InitBare(ctx, filepath.Join(userState, "git-tasks", "todos.git"))
	if err != nil {
		return reply, err
	}
	defer repo.Close()
	return engine.WithRepo(ctx, e, repo, func(s *engine.Session) ([]Item, error) { return use(s, workspace) })
}

// plainFolder gives the real path of a folder. It reports false for a checkout that git refuses to open, whose
// todos would otherwise seem to have vanished.
func plainFolder(dir string) (string, bool) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	_, gitErr := os.Lstat(filepath.Join(dir, ".git"))
	return dir, err == nil && errors.Is(gitErr, fs.ErrNotExist)
}
