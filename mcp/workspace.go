package mcp

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"gittasks/gitstore"
	"gittasks/internal/conversation"
	"gittasks/internal/fault"
)

// repository gives the folder in which a call acts. Where no signal leads to a
// repository, it is the best guess at the workspace, and the use case says so.
func (s *server) repository(ctx context.Context, projectRoot, callID string) (string, error) {
	if projectRoot != "" {
		return s.named(ctx, projectRoot)
	}
	if s.Dir != "" {
		return s.Dir, nil
	}
	s.mu.Lock()
	roots := s.roots
	s.mu.Unlock()
	rootDirs := existing(roots)
	folders := append(s.hintedFolders(), rootDirs...)
	if len(folders) == 0 {
		return ".", nil
	}
	if start, began := firstRepository(ctx, append([]string{"."}, folders...)); start != "" {
		return cmp.Or(conversation.TakeAnnounced(began.stateDir, callID), whereNow(ctx, began, start, rootDirs)), nil
	}
	return folders[0], nil
}

// hintedFolders is where the host's variables say that the agent was when the server started.
func (s *server) hintedFolders() []string {
	return existing(append([]string{s.Getenv("CLAUDE_PROJECT_DIR")}, strings.Split(s.Getenv("WORKSPACE_FOLDER_PATHS"), ",")...))
}

// startingWorktree gives the worktree in which the server was started, or "".
func (s *server) startingWorktree(ctx context.Context) string {
	_, began := firstRepository(ctx, append([]string{cmp.Or(s.Dir, ".")}, s.hintedFolders()...))
	return began.worktree
}

func existing(paths []string) []string {
	var dirs []string
	for _, path := range paths {
		if dir, ok := folder(path); ok {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// firstRepository gives the first folder that is in a repository, or "".
func firstRepository(ctx context.Context, dirs []string) (string, location) {
	for _, dir := range dirs {
		if at, found := locate(ctx, dir); found {
			return dir, at
		}
	}
	return "", location{}
}

// whereNow gives the first root that is in the same clone as a starting folder, unless that folder's
// own worktree is still among the roots. A host lists the folder that its agent has entered, and any that the user added.
func whereNow(ctx context.Context, began location, start string, roots []string) string {
	now := ""
	for _, dir := range roots {
		switch root, found := locate(ctx, dir); {
		case found && root == began:
			return start
		case found && root.stateDir == began.stateDir:
			now = cmp.Or(now, dir)
		}
	}
	return cmp.Or(now, start)
}

// named resolves project_root. It never falls back on another folder.
func (s *server) named(ctx context.Context, projectRoot string) (string, error) {
	dir, ok := folder(projectRoot)
	if s.remote {
		return s.servedWorktree(ctx, dir)
	}
	if !ok {
		return "", fault.New(fault.NoRepository, "there is no folder %s", projectRoot).On("project_root").
			Remedy("Give the absolute path of the repository, or leave project_root out.")
	}
	return dir, nil
}

// servedWorktree accepts only a worktree of the served repository. It runs
// nothing in any other folder, and does not say whether one exists.
func (s *server) servedWorktree(ctx context.Context, dir string) (string, error) {
	repo, err := gitstore.Open(ctx, s.Dir)
	if err != nil {
		return "", err
	}
	defer repo.Close()
	worktrees, err := repo.Worktrees(ctx)
	if err != nil {
		return "", err
	}
	refusal := fault.New(fault.NoRepository, "over HTTP, project_root can only name a worktree of the served repository").On("project_root").
		Remedy("Leave project_root out, and choose a branch with tag.")
	named, _ := os.Stat(dir)
	for _, worktree := range worktrees {
		if info, err := os.Stat(worktree.Dir); err == nil && os.SameFile(info, named) {
			return worktree.Dir, nil
		}
	}
	return "", refusal
}

// location identifies the clone and the worktree that a folder is in.
type location struct{ stateDir, worktree string }

func locate(ctx context.Context, dir string) (_ location, found bool) {
	repo, err := gitstore.Reopen(ctx, dir)
	if err != nil {
		return location{}, false
	}
	defer repo.Close()
	return location{repo.StateDir(), repo.Root()}, true
}

// folder finds the folder that a host means by a path or a file URI.
func folder(given string) (string, bool) {
	for _, path := range readings(strings.TrimSpace(given), runtime.GOOS) {
		if info, err := os.Stat(filepath.FromSlash(path)); err == nil && info.IsDir() {
			return filepath.FromSlash(path), true
		}
	}
	return "", false
}

// readings gives the paths that a host may mean, the literal one first.
func readings(given, goos string) []string {
	literal := given
	if rest, isURI := strings.CutPrefix(given, "file:"); isURI {
		literal = rest
		if local := strings.TrimPrefix(rest, "//localhost"); local != rest {
			literal = local
		} else if strings.HasPrefix(rest, "///") {
			literal = rest[2:]
		}
	}
	paths := []string{literal}
	if decoded, err := url.PathUnescape(literal); err == nil && decoded != literal {
		paths = append(paths, decoded)
	}
	for i, path := range paths {
		if goos == "windows" && len(path) >= 3 && path[0] == '/' && path[2] == ':' {
			paths[i] = path[1:]
		}
	}
	return paths
}

// learnRoots asks a stdio client for its roots. The answer holds only if the client will say when they change,
// which it cannot in the 2026 protocol. There it must be asked through the call's result, so this may return
// a request to send back.
func (s *server) learnRoots(ctx context.Context, answers protocol.InputResponses) *mcpserver.InputRequestBuilder {
	const question, patience = "roots", 5 * time.Second
	_, capabilities := client(ctx)
	if s.remote || s.Dir != "" || capabilities.Roots == nil {
		return nil
	}
	if mcpserver.IsModernRequest(ctx) {
		if len(answers) == 0 {
			return mcpserver.NewInputRequestBuilder(question).Roots(question)
		}
		// A later round of the same call answers other questions.
		if listed := mcpserver.RootsResponse(answers, question); listed != nil {
			s.keepRoots(listed)
		}
		return nil
	}
	// Calls that overlap wait for one answer.
	s.askingRoots.Lock()
	defer s.askingRoots.Unlock()
	if s.rootsHold.Load() {
		return nil
	}
	// This is set before asking, so that a change meanwhile is not forgotten.
	s.rootsHold.Store(capabilities.Roots.ListChanged)
	waiting, stop := s.untilClosing(ctx)
	defer stop()
	waiting, cancel := context.WithTimeout(waiting, patience)
	defer cancel()
	listed, err := s.protocol.RequestRoots(waiting, protocol.ListRootsRequest{})
	switch {
	case err == nil:
		s.keepRoots(listed)
	case ctx.Err() != nil:
		s.rootsHold.Store(false)
	default:
		s.rootsHold.Store(true) // or every call would wait for a client that does not answer
	}
	return nil
}

func (s *server) keepRoots(listed *protocol.ListRootsResult) {
	var roots []string
	for _, root := range listed.Roots {
		roots = append(roots, root.URI)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.roots = roots
}

func (s *server) watchRoots() {
	s.protocol.AddNotificationHandler(string(protocol.MethodNotificationRootsListChanged), func(context.Context, protocol.JSONRPCNotification) {
		s.rootsHold.Store(false)
	})
}
