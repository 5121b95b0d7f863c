package testgitea

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"gittasks/internal/testrepo"
)

// Repository is a repository on the site, as one user reaches it.
type Repository struct {
	// FullName is OWNER/NAME.
	FullName string
	User     *User
}

// NewRepository makes an empty public repository, whose default branch is main.
func (u *User) NewRepository(name string) Repository {
	u.t.Helper()
	u.Call(http.MethodPost, "/user/repos", struct {
		Name          string `json:"name"`
		DefaultBranch string `json:"default_branch"`
	}{Name: name, DefaultBranch: "main"}, nil)
	return Repository{FullName: u.Name + "/" + name, User: u}
}

// Call is User.Call for a path below the repository's own.
func (r Repository) Call(method, path string, body, answer any) {
	r.User.t.Helper()
	r.User.Call(method, "/repos/"+r.FullName+path, body, answer)
}

// Invite gives another user the right to push, and returns the repository as they reach it.
func (r Repository) Invite(u *User) Repository {
	r.User.t.Helper()
	r.Call(http.MethodPut, "/collaborators/"+u.Name, struct {
		Permission string `json:"permission"`
	}{Permission: "write"}, nil)
	return Repository{FullName: r.FullName, User: u}
}

// GitURL is the address for git, with the user's token in it.
func (r Repository) GitURL() string {
	credentials := url.UserPassword(r.User.Name, r.User.Token).String()
	return strings.Replace(r.User.site.URL, "://", "://"+credentials+"@", 1) + "/" + r.FullName + ".git"
}

// Clone makes a clone in which git's user is this one. The arguments go to git clone.
func (r Repository) Clone(args ...string) *testrepo.Repo {
	t := r.User.t
	t.Helper()
	parent := testrepo.At(t, testrepo.TempDir(t))
	identity := []string{"clone", "-q", "-c", "user.name=" + r.User.Name, "-c", "user.email=" + r.User.Name + "@example.com"}
	parent.Git(append(append(identity, args...), r.GitURL(), "clone")...)
	return testrepo.At(t, filepath.Join(parent.Dir, "clone"))
}

// Protect lets a branch change only by pull request.
func (r Repository) Protect(branch string) {
	r.User.t.Helper()
	r.Call(http.MethodPost, "/branch_protections", struct {
		Rule       string `json:"rule_name"`
		EnablePush bool   `json:"enable_push"`
	}{Rule: branch}, nil)
}

// EditFile changes a file and commits it, as the site's editor does.
func (r Repository) EditFile(branch, path string, edit func(content string) string) {
	r.User.t.Helper()
	type file struct {
		Blob    string `json:"sha"`
		Content []byte `json:"content"`
		Branch  string `json:"branch"`
	}
	var f file
	address := "/contents/" + (&url.URL{Path: path}).EscapedPath()
	r.Call(http.MethodGet, address+"?ref="+url.QueryEscape(branch), nil, &f)
	r.Call(http.MethodPut, address, file{Blob: f.Blob, Content: []byte(edit(string(f.Content))), Branch: branch}, nil)
}

// PullRequest is a pull request, as it was when it was last asked for.
type PullRequest struct {
	Number      int    `json:"number"`
	Mergeable   bool   `json:"mergeable"`
	Merged      bool   `json:"merged"`
	MergeCommit string `json:"merge_commit_sha"`
}

// OpenPullRequest asks for the branch head to be merged into base.
func (r Repository) OpenPullRequest(head, base, title string) (opened PullRequest) {
	r.User.t.Helper()
	// The site learns of a new branch a moment after the push.
	r.retry("the site knows the branch "+head, http.StatusNotFound, func() error {
		return r.User.Try(http.MethodPost, "/repos/"+r.FullName+"/pulls", struct {
			Head  string `json:"head"`
			Base  string `json:"base"`
			Title string `json:"title"`
		}{Head: head, Base: base, Title: title}, &opened)
	})
	return opened
}

// Messages gives the messages of a pull request's commits, the newest first.
func (r Repository) Messages(pull PullRequest) (messages []string) {
	r.User.t.Helper()
	var commits []struct {
		Commit struct {
			Message string `json:"message"`
		} `json:"commit"`
	}
	r.Call(http.MethodGet, fmt.Sprintf("/pulls/%d/commits?verification=false&files=false", pull.Number), nil, &commits)
	for _, c := range commits {
		messages = append(messages, c.Commit.Message)
	}
	return messages
}

// MergeStyle is one of the site's merge buttons.
type MergeStyle string

// The ways to merge a pull request.
const (
	MergeCommit MergeStyle = "merge"
	Squash      MergeStyle = "squash"
	Rebase      MergeStyle = "rebase"
)

// Merge merges a pull request, and returns it as it is afterwards.
func (r Repository) Merge(pull PullRequest, style MergeStyle) PullRequest {
	r.User.t.Helper()
	path := fmt.Sprintf("/pulls/%d", pull.Number)
	// The site refuses until it has looked for conflicts, which it does in the background.
	r.retry("the site has checked the pull request", http.StatusMethodNotAllowed, func() error {
		return r.User.Try(http.MethodPost, "/repos/"+r.FullName+path+"/merge", struct {
			Style MergeStyle `json:"Do"`
		}{Style: style}, nil)
	})
	r.Call(http.MethodGet, path, nil, &pull)
	return pull
}

// retry repeats a request for as long as it is refused with one status.
func (r Repository) retry(until string, status int, request func() error) {
	t := r.User.t
	t.Helper()
	var err error
	defer func() {
		if t.Failed() && err != nil {
			t.Logf("the last answer was: %v", err)
		}
	}()
	testrepo.Eventually(t, until, func() bool {
		err = request()
		refusal, refused := errors.AsType[*Refusal](err)
		if refused && refusal.Status == status {
			time.Sleep(200 * time.Millisecond) // Asking more often would slow the work that we wait for.
			return false
		}
		return true
	})
	check(t, err)
}
