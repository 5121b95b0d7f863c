package main_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gittasks/internal/testmcp"
	"gittasks/internal/testrepo"
)

func offeredTools(t *testing.T, client *testmcp.Client) map[string]*sdk.Tool {
	t.Helper()
	tools := map[string]*sdk.Tool{}
	for tool, err := range client.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		tools[tool.Name] = tool
	}
	return tools
}

// filesOnDisk digests the worktree and the git directory, refs and objects
// included. It leaves out only the disposable cache and the store's lock.
func filesOnDisk(t *testing.T, repo *testrepo.Repo) map[string][32]byte {
	t.Helper()
	files := map[string][32]byte{}
	err := filepath.WalkDir(repo.Dir, func(path string, entry fs.DirEntry, err error) error {
		name := filepath.ToSlash(strings.TrimPrefix(path, repo.Dir))
		// Reads keep these, which are rebuilt if they are lost.
		derived := strings.HasPrefix(name, "/.git/tasks/cache") || name == "/.git/tasks/copies/checkpoint" || name == "/.git/tasks/copies/anchors"
		told := strings.HasPrefix(name, "/.git/tasks/news") // what an agent has been told, in any reply
		fetchTime := name == "/.git/tasks/fetched.json"
		if err != nil || entry.IsDir() || derived || told || fetchTime || name == "/.git/tasks/lock" {
			return err
		}
		data, err := os.ReadFile(path)
		files[name] = sha256.Sum256(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// useEveryTool calls each tool in a way that succeeds, and that makes a change if the tool can.
func useEveryTool(t *testing.T, repo *testrepo.Repo, call func(tool string, args testmcp.Args) string) {
	type A = testmcp.Args
	const why = "A reason that is long enough"
	read := func(text string, data any) {
		if err := json.Unmarshal([]byte(text), &testrepo.Envelope[any]{Data: data}); err != nil {
			t.Fatal(err)
		}
	}
	call("initialize_project", A{})
	var made []testrepo.Task
	draft := func(title string) A { return A{"title": title, "initial_spec": testmcp.Spec} }
	read(call("task_create", A{"tasks": []A{draft("One"), draft("Two"), draft("Three")}}), &made)
	one, two, three := made[0].ID, made[1].ID, made[2].ID
	call("task_begin_work", A{"task_id": one})
	call("task_record_progress", A{"task_id": one, "content": why})
	call("comment_add", A{"task_id": one, "comment": why})
	call("task_update", A{"task_id": one, "spec": testmcp.Spec + " well", "reason": why, "add_labels": "api"})
	call("TodoWrite", A{"todos": []A{{"content": "Test", "status": "pending"}}})
	call("agent_onboard", A{"name": "recruit"})
	for _, tool := range []string{"session_context", "task_list", "tag_list", "tag_get", "audit_log_get", "agent_list", "inbox_list", "standup_get", "TodoRead", "get_matrix"} {
		call(tool, A{})
	}
	call("task_get", A{"task_id": one})
	call("comment_list", A{"task_id": one})
	call("task_diff", A{"range": "HEAD~3"})
	repo.Git("remote", "add", "origin", repo.Dir)
	call("sync", A{})
	repo.Git("remote", "remove", "origin")
	call("task_complete", A{"task_id": one, "closure_note": why, "check": 1})
	call("task_ask", A{"task_id": three, "question": why})
	call("task_answer", A{"task_id": three, "answer": why})
	repo.Write(".tasks/handed.md", "---\nstatus: review\nsubmitted_by: other\n---\n")
	call("task_approve", A{"task_id": "handed"})
	call("task_submit", A{"task_id": three, "closure_note": why})
	call("task_reject", A{"task_id": three, "reason": why})
	call("task_move", A{"task_id": three, "first": true})
	call("task_move", A{"task_id": three, "parent_id": two})
	call("undo", A{})
	call("task_delete", A{"task_id": three, "reason": why})
	repo.Write(".tasks/orphan.md", "---\nparent: "+three+"\n---\n")
	call("store_check", A{"fix": true})

	call("tag_create", A{"name": "later", "no_branch": true, "initial_spec": testmcp.Spec})
	call("task_move", A{"task_id": "orphan", "to_tag": "later"})
	call("tag_update", A{"name": "later", "spec": testmcp.Spec + " well", "reason": why, "closure_note": why})
	call("tag_update", A{"name": "later", "status": "archived", "reason": why})
	call("tag_use", A{"name": "main"})
	call("tag_delete", A{"name": "later", "reason": why})

	var asked planResult
	read(call("plan_update", A{"prompt": "Postgres", "task_id": two}), &asked)
	call("plan_update", A{"prompt": "Postgres", "task_id": two, "answer": A{"updates": rewriteFor(t, asked.Prompt, two)}})
	call("plan_complexity", A{"task_ids": two, "answer": A{"ratings": A{"id": two, "reasoning": "Wide.", "complexity": 7, "subtasks": 2}}})
	call("plan_expand", A{"task_id": two, "answer": subtasksAnswer("A", "B")})
	call("plan_add", A{"prompt": "More", "answer": A{"task": planTasks(nil, "Added")[0]}})
	call("plan_prd", A{"name": "prd", "content": "# Goal\nWin.\n", "answer": A{"tasks": planTasks(A{"sections": "Goal"}, "Win")}})
	call("plan_research", A{"query": "How?", "save": true, "answer": "Use a queue."})

	var step designStep
	read(call("start_session", A{"request": why, "end_goal": why, "entries": designEntries("review", "element")}), &step)
	run := step.SessionID
	call("get_process_step", A{"step": "color"})
	read(call("submit_plan", A{"session_id": run, "plan": slices.Repeat([]string{why}, len(step.SOP))}), &step)
	call("current_step", A{"session_id": run})
	call("get_status", A{"session_id": run})
	for i := 0; step.FinishWith == "complete_step"; i++ {
		read(call("complete_step", A{"session_id": run, "handoff": fmt.Sprint(why, i)}), &step)
	}
	call("add_entries", A{"session_id": run, "entries": designEntries("fix", "element")})
	call("report_verification", A{"session_id": run, "outcome": "done", "findings": why})
	call("escalate", A{"session_id": run, "reason": why, "to_scope": "component"})
	call("end_session", A{"session_id": run, "summary": why})
}

// Each call goes first to a read-only server, and then to one that can write.
func TestAnnotationsAreTrueAndReadOnlyRefusesEveryChange(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	client := testmcp.Stdio(t, repo, testmcp.Options{Protocol: testmcp.Legacy}, "--tools", "all")
	readOnly := testmcp.HTTP(t, repo.Serve("--read-only", "--tools", "all"), onboardKey(t, repo, "tester", "--admin"), testmcp.Options{})
	tools, wrote := offeredTools(t, client), map[string]bool{}
	useEveryTool(t, repo, func(tool string, args testmcp.Args) string {
		before, hints := filesOnDisk(t, repo), tools[tool].Annotations
		guarded, refused := readOnly.Raw(tool, args)
		if !maps.Equal(before, filesOnDisk(t, repo)) {
			t.Errorf("%s changed something through a read-only server", tool)
		}
		text, failed := client.Raw(tool, args)
		if failed {
			t.Fatalf("%s: %s", tool, text)
		}
		after := filesOnDisk(t, repo)
		changed := !maps.Equal(before, after)
		// A prompt whose answer would be refused is refused too.
		writes := changed || strings.Contains(text, `"needs_answer"`)
		if wrote[tool] = wrote[tool] || changed; writes != strings.Contains(guarded, `"READ_ONLY"`) || hints.ReadOnlyHint && refused {
			t.Errorf("%s changes files: %v; a read-only server says %s", tool, changed, guarded)
		}
		for name := range before {
			if _, kept := after[name]; !kept && strings.HasPrefix(name, "/.tasks/") && (hints.ReadOnlyHint || !*hints.DestructiveHint) {
				t.Errorf("%s is not marked destructive, and removed %s", tool, name)
			}
		}
		if hints.IdempotentHint {
			if client.Raw(tool, args); !maps.Equal(after, filesOnDisk(t, repo)) {
				t.Errorf("%s is marked idempotent, and %v made a second change", tool, args)
			}
		}
		return text
	})
	for name, tool := range tools {
		// tag_use changes the server, and no file.
		if changed, called := wrote[name]; !called || (changed || name == "tag_use") == tool.Annotations.ReadOnlyHint {
			t.Errorf("%s: called %v, changed files %v, and is marked %+v", name, called, changed, tool.Annotations)
		}
	}
}

func TestEveryToolRefusesBadArgumentsWithARemedy(t *testing.T) {
	testrepo.Long(t)
	t.Parallel()
	repo := testrepo.New(t)
	repo.Add("A task")
	client := testmcp.Stdio(t, repo, testmcp.Options{}, "--tools", "all")
	for name, tool := range offeredTools(t, client) {
		junk := testmcp.Args{}
		for _, required := range schemaOfTool(t, tool).Required {
			junk[required] = "no such ?"
		}
		elsewhere := maps.Clone(junk)
		elsewhere["project_root"] = repo.Path("absent")
		cases := []testmcp.Args{{strings.Repeat("x", 100_000): 1}, {"tag": []int{1}}, elsewhere}
		if len(junk) > 0 {
			cases = append(cases, testmcp.Args{})
			if name != "plan_add" && name != "plan_research" { // to which any words are a fair request
				cases = append(cases, junk)
			}
		}
		for i, args := range cases {
			reply := testmcp.Call[any](client, name, args)
			if refusal := reply.Error; reply.OK || refusal.Code == "INTERNAL" || len(refusal.Remediation) == 0 || len(fmt.Sprint(refusal)) > mostReplyBytes {
				t.Errorf("%s, case %d: %.500v", name, i, fmt.Sprint(reply))
			}
		}
	}
}

func TestAdviceNamesOnlyToolsThatAreOffered(t *testing.T) {
	testrepo.Long(t)
	t.Parallel()
	repo := testrepo.New(t)
	repo.Tasks("tag", "add", "old", "--no-branch")
	repo.Tasks("tag", "archive", "old")
	for i := range 30 {
		repo.Write(fmt.Sprintf(".tasks/torn%d.md", i), "---\nlabels: [a\n---\n")
	}
	all := offeredTools(t, testmcp.Stdio(t, repo, testmcp.Options{}, "--tools", "all"))
	for toolsets, want := range map[string]string{"core": "`git tasks check`", "core,manage": "store_check lists", "manage": "", "plan": "", "design": "", "todo": ""} {
		client := testmcp.Stdio(t, repo, testmcp.Options{Protocol: testmcp.Legacy}, "--tools", toolsets)
		offered, said := offeredTools(t, client), client.InitializeResult().Instructions
		for name, tool := range offered {
			said += "\n" + tool.Description
			for _, args := range []testmcp.Args{{}, {"tag": "absent"}, {"tag": "old", "title": "T", "initial_spec": testmcp.Spec}} {
				text, _ := client.Raw(name, args)
				said += "\n" + text
			}
		}
		if !strings.Contains(said, want) {
			t.Errorf("%s never says %q", toolsets, want)
		}
		for _, word := range regexp.MustCompile(`\w+_\w+|Todo\w+`).FindAllString(said, -1) {
			if all[word] != nil && offered[word] == nil {
				t.Errorf("%s speaks of %s", toolsets, word)
			}
		}
	}
}

const mostReplyBytes = 30_000

func TestRepliesFitWhicheverFieldIsHuge(t *testing.T) {
	testrepo.Long(t)
	t.Parallel()
	type A = testmcp.Args
	huge := strings.Repeat("長い", 8000)
	repo := testrepo.New(t)
	repo.Write(".tasks/config.yml", "format: 1\nname: "+huge+"\ndescription: "+huge+"\n")
	repo.Write(".tasks/README.md", "---\ndescription: "+huge+"\n---\n# "+huge+"\n\n"+huge+"\n")
	for i := range 3 {
		repo.Write(fmt.Sprintf(".tasks/big%d.md", i), strings.ReplaceAll(
			"---\nassignee: X\nlabels: [X]\naliases: [X]\nreason: X\n---\n# X\n\n- [ ] X\n\n## Progress\n\n### 2026-01-02T03:04:05Z X\n\nX\n", "X", huge))
	}
	repo.Write(".tasks/dangling.md", "---\ndepends_on: ["+huge+"]\n---\n")
	repo.Commit("docs: " + huge)
	client := testmcp.Stdio(t, repo, testmcp.Options{}, "--tools", "all")
	for _, c := range []struct {
		tool string
		args A
	}{
		{"task_begin_work", A{"task_id": "big0"}}, {"comment_add", A{"task_id": "big0", "comment": huge}},
		{"task_record_progress", A{"task_id": "big0", "content": huge}}, {"task_update", A{"task_id": "big1", "due": "2030-01-01"}},
		{"session_context", nil}, {"task_list", nil}, {"task_get", A{"task_id": "big0"}}, {"comment_list", A{"task_id": "big0"}},
		{"tag_list", nil}, {"tag_get", nil}, {"audit_log_get", nil}, {"task_diff", A{"range": "HEAD~5"}}, {"store_check", nil},
		{"inbox_list", nil}, {"standup_get", nil}, {"agent_list", nil}, {"initialize_project", A{"no_hooks": true}}, {"plan_complexity", nil}, {"plan_complexity", A{"report": true}},
		{"task_delete", A{"task_id": "big2", "reason": huge}}, {"undo", nil},
	} {
		if text, failed := client.Raw(c.tool, c.args); failed || len(text) > mostReplyBytes {
			t.Errorf("%s gave %d bytes: %.300s", c.tool, len(text), text)
		}
	}
	overview := testmcp.Must[struct{ Yours []testrepo.Task }](client, "session_context", nil)
	if len(overview.Data.Yours) != 1 || overview.Data.Yours[0].ID != "big0" || overview.Commit != repo.Git("rev-parse", "HEAD") ||
		!strings.Contains(fmt.Sprint(overview.Warnings), "cut short") {
		t.Errorf("what is left of the overview is %.2000s", fmt.Sprint(overview))
	}
}

func TestALongTodoListIsReadWholeInPages(t *testing.T) {
	t.Parallel()
	type item struct {
		Content string `json:"content"`
		Status  string `json:"status"`
	}
	client := testmcp.Stdio(t, testrepo.New(t), testmcp.Options{}, "--tools", "todo")
	var written, read []item
	for i := range 100 {
		written = append(written, item{fmt.Sprint(i, strings.Repeat(" step", 200)), "pending"})
	}
	client.Raw("TodoWrite", testmcp.Args{"todos": written})
	if refusal := testmcp.Call[any](client, "TodoWrite", testmcp.Args{"todos": []item{{strings.Repeat("x", 30_000), "pending"}}}).Error; refusal.Code != "LIMIT" {
		t.Errorf("an item that no reply could hold: %+v", refusal)
	}
	for cursor := "0"; cursor != ""; {
		var page struct {
			Todos      []item
			NextCursor string `json:"next_cursor"`
		}
		text, _ := client.Raw("TodoRead", testmcp.Args{"cursor": cursor})
		if err := json.Unmarshal([]byte(text), &page); err != nil || len(text) > mostReplyBytes {
			t.Fatalf("%d bytes: %v", len(text), err)
		}
		read, cursor = append(read, page.Todos...), page.NextCursor
	}
	if !slices.Equal(read, written) {
		t.Errorf("read %d items", len(read))
	}
}
