package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"gittasks/cli/render"
	"gittasks/cli/term"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gittasks/internal/task"
	"gittasks/internal/testrepo"
	"gittasks/internal/web"
	"gittasks/mcp"
)

// leftOut names, for a front end and an operation, the fields of the request that
// it lacks on purpose. A star stands for the whole operation.
var leftOut = map[string]string{
	// Only planning and imports set these.
	"command task_create": "Key Imported Tasks",
	"tool task_create":    "Key Imported Template",
	// Every byte of a core tool is in an agent's context, and task_list takes a query.
	"tool task_begin_work": "Where",

	// Only the dashboard's editor stays open long enough to need Expect. A tool
	// replaces lists whole, to keep its schema small, and adds to a closure with a note.
	"tool task_update": "Closure AddDependencies RemoveDependencies Expect",
	"tool tag_update":  "Closure Title AddBranches RemoveBranches Expect",
	// People have the commands status, defer, done and dep for these, and --closure for a list.
	"command task_update": "Status Until Note DependsOn Expect",
	"command tag_update":  "Note Expect",

	// Only a page can be behind what is stored.
	"command task_status": "Seen", "command task_delete": "Seen", "tool task_delete": "Seen",

	// A terminal takes a whole diff, only a server holds a pin of its own, and
	// only an MCP client has a model to sample.
	"command task_diff": "Limit Cursor",
	"command tag_use":   "Keep",
	"command plan_*":    "Sampler Wait",
	// The test's client offers no model and asks for no progress. A tool saves no answer to a file.
	"tool plan_*": "Sampler Progress Heard",

	// Agents reach these through task_update, or must not manage keys.
	"tool task_status": "*", "tool task_release": "*", "tool agent_reissue": "*", "tool agent_revoke": "*",
	// People read design runs and todos, and agents write them. For people, show has the comments, and prime the overview.
	"command start_session": "*", "command submit_plan": "*", "command complete_step": "*", "command report_verification": "*",
	"command escalate": "*", "command add_entries": "*", "command current_step": "*", "command TodoRead": "*", "command TodoWrite": "*",
	"command comment_list": "*", "command session_context": "*",

	// Forms are kept short. A status has its own dialog, and complexity is for planning.
	"form task_create": "Key Imported Template Tasks After Complexity",
	"form task_status": "Until",
	"form task_update": "Status Until Note DependsOn Complexity",
	// A move to another branch is two commits, which the page's one Undo could not take back.
	"form task_move":  "Tag",
	"form tag_create": "Branches CopyFrom",
	// The dashboard archives and restores a tag with this, and edits its README as the task ".".
	"form tag_update": "Name NewName Title Description Spec Closure Check Uncheck Note Branches AddBranches RemoveBranches Clear Expect",
}

// Every input of each front end is filled in, and the requests that arrive show
// which fields it can reach. The dashboard need not have a form for every operation.
func TestEveryFrontEndReachesEveryFieldOfARequest(t *testing.T) {
	seen := &requestLog{unset: map[string]map[string][]string{}}
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(seen))
	for name, use := range map[string]func(*testing.T){"command": runEveryCommand, "tool": callEveryTool, "form": postEveryForm} {
		seen.frontEnd = name
		use(t)
	}
	listed := maps.Clone(leftOut)
	for operation, byFrontEnd := range seen.unset {
		for _, frontEnd := range []string{"command", "tool", "form"} {
			lacking, offered := byFrontEnd[frontEnd]
			if !offered && frontEnd != "form" {
				lacking = []string{"*"}
			}
			key := frontEnd + " " + regexp.MustCompile(`^plan_.*`).ReplaceAllString(operation, "plan_*")
			delete(listed, key)
			if want := strings.Fields(leftOut[key]); len(task.Without(lacking, want...))+len(task.Without(want, lacking...)) > 0 {
				t.Errorf("no %s reaches %v of %s, but leftOut lists %v", frontEnd, lacking, operation, want)
			}
		}
	}
	if len(listed) > 0 {
		t.Errorf("these operations were never called: %v", listed)
	}
}

// requestLog reads the trace that every descriptor writes when it is called.
type requestLog struct {
	slog.Handler
	mu       sync.Mutex
	frontEnd string
	// unset holds, by operation and front end, the fields that no call has set yet.
	unset map[string]map[string][]string
}

func (*requestLog) Enabled(context.Context, slog.Level) bool { return true }

func (l *requestLog) Handle(_ context.Context, record slog.Record) error {
	if record.Message != "operation" {
		return nil
	}
	values := map[string]slog.Value{}
	record.Attrs(func(a slog.Attr) bool { values[a.Key] = a.Value; return true })
	name, request := values["name"].String(), reflect.ValueOf(values["request"].Any())
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unset[name] == nil {
		l.unset[name] = map[string][]string{}
	}
	before, called := l.unset[name][l.frontEnd]
	var unset []string
	for _, field := range reflect.VisibleFields(request.Type()) {
		if !field.Anonymous && request.FieldByIndex(field.Index).IsZero() && (!called || slices.Contains(before, field.Name)) {
			unset = append(unset, field.Name)
		}
	}
	l.unset[name][l.frontEnd] = unset
	return nil
}

// runEveryCommand gives each flag in turn and then all together, in a folder
// that does not exist, so that no operation gets far.
func runEveryCommand(t *testing.T) {
	nowhere, discard := filepath.Join(t.TempDir(), "absent"), discarding(t)
	var visit func(cmd *cobra.Command, path []string)
	visit = func(cmd *cobra.Command, path []string) {
		for _, child := range cmd.Commands() {
			// These do their work without a repository.
			if !slices.Contains([]string{"mcp", "serve", "demo", "setup", "export", "completion", "hooks"}, child.Name()) {
				visit(child, append(slices.Clip(path), child.Name()))
			}
		}
		arguments := 2
		if words := strings.Fields(cmd.Use); len(words) == 2 && strings.HasPrefix(words[1], "ID...") {
			arguments = 1 // Several IDs may go to another function than the operation.
		}
		for cmd.Args != nil && arguments > 0 && cmd.Args(cmd, slices.Repeat([]string{"1"}, arguments)) != nil {
			arguments--
		}
		// Stdin can go to a flag or to an argument, but not to both.
		for _, values := range [][2]string{{"1", "1"}, {"", "1"}, {"-", "1"}, {"1", "-"}} {
			value, argument := values[0], values[1]
			var all []string
			var tries [][]string
			cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
				given := "--" + flag.Name + "=" + value
				if tries = append(tries, []string{given}); flag.Name != "spec-file" && flag.Name != "where" { // which exclude --spec and an ID
					all = append(all, given)
				}
			})
			for _, flags := range append(tries, all, nil) {
				a := &app{in: strings.NewReader("1"), out: render.Printer{Printer: discard}, err: discard, getenv: func(string) string { return "" }}
				root := a.root()
				root.SetOut(io.Discard)
				root.SetArgs(slices.Concat(path, []string{"-C", nowhere}, flags, slices.Repeat([]string{argument}, arguments)))
				_ = root.ExecuteContext(t.Context())
			}
		}
	}
	visit(Commands(), nil)
}

func discarding(t *testing.T) *term.Printer {
	file, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return term.New(file, func(string) string { return "" })
}

func callEveryTool(t *testing.T) {
	requests, toServer := io.Pipe()
	fromServer, replies := io.Pipe()
	state := t.TempDir()
	getenv := func(name string) string { return map[string]string{"XDG_STATE_HOME": state}[name] }
	stopped := make(chan error)
	go func() {
		stopped <- mcp.ServeStdio(t.Context(), mcp.Options{Dir: filepath.Join(state, "absent"), Toolsets: []string{"all"}, Getenv: getenv}, requests, replies)
	}()
	withPins := &sdk.ClientSessionOptions{ProtocolVersion: "2025-11-25"} // tag_use is refused in later ones
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: fromServer, Writer: toServer}, withPins)
	if err != nil {
		t.Fatal(err)
	}
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		arguments := sampleOf(tool.InputSchema).(map[string]any)
		delete(arguments, "project_root")
		if _, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool.Name, Arguments: arguments}); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(session.Close(), <-stopped); err != nil {
		t.Error(err)
	}
}

// sampleOf gives a value that fits a JSON schema, with every member set.
func sampleOf(schema any) any {
	s := schema.(map[string]any)
	switch enum, _ := s["enum"].([]any); {
	case len(enum) > 0:
		return enum[0]
	case s["type"] == "array":
		return []any{sampleOf(s["items"])}
	case s["type"] == "object":
		object := map[string]any{}
		properties, _ := s["properties"].(map[string]any)
		for name, property := range properties {
			object[name] = sampleOf(property)
		}
		return object
	}
	return map[any]any{"string": "1", "integer": 1, "boolean": true}[s["type"]]
}

func postEveryForm(t *testing.T) {
	repo, mux := testrepo.New(t), http.NewServeMux()
	repo.Write(".tasks/1.md", "# One\n\n- [ ] 1\n")
	repo.Write(".git/MERGE_HEAD", "") // Every change is refused during a merge, so the task stays as it is.
	if _, err := web.Mount(t.Context(), mux, web.Options{Dir: repo.Dir, NoAuth: true}); err != nil {
		t.Fatal(err)
	}
	// The page's script sends these without a form.
	forms := [][]string{{"/undo", "commit"}, {"/tasks/tick", "task_id", "text", "check"}, {"/tasks/tick", "task_id", "text", "uncheck"}}
	templates, _ := filepath.Glob("../internal/web/templates/*.html")
	for _, file := range templates {
		html, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, form := range regexp.MustCompile(`(?s)method="post" action="(/(?:tasks|tags|agents)/\w+)"(.*?)</form>`).FindAllStringSubmatch(string(html), -1) {
			names := []string{form[1]}
			for _, input := range regexp.MustCompile(` name="(\w+)"`).FindAllStringSubmatch(form[2], -1) {
				names = append(names, input[1])
			}
			forms = append(forms, names)
		}
	}
	for _, form := range forms {
		// The script adds force when a person overrides a claim.
		for _, changed := range []url.Values{{}, {"force": {"true"}}, {"status": {"completed"}}, {"branch": {""}}, {"due": {""}},
			{"place": {"under"}}, {"place": {"after"}}, {"place": {"first"}}} {
			values := url.Values{}
			for _, name := range task.Without(form[1:], "tag") {
				values.Set(name, cmp.Or(map[string]string{"admin": "true", "recursive": "true"}[name], either(strings.HasPrefix(name, "seen_"), "2", "1")))
			}
			for name := range changed {
				if values.Has(name) || name == "force" {
					values[name] = changed[name]
				}
			}
			request := httptest.NewRequest(http.MethodPost, form[0], strings.NewReader(values.Encode()))
			request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "X-Git-Tasks": {"1"}}
			mux.ServeHTTP(httptest.NewRecorder(), request)
		}
	}
}
