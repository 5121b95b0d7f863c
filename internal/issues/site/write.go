package site

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Edit is a change to an issue, or a new one. A nil field is left alone.
type Edit struct {
	Title     *string   `json:"title,omitempty"`
	Body      *string   `json:"body,omitempty"`
	Labels    *[]string `json:"labels,omitempty"`
	Assignees *[]string `json:"assignees,omitempty"`
	// State is "open" or "closed".
	State string `json:"state,omitempty"`
	// StateReason is "completed" or "not_planned". Gitea passes over it.
	StateReason string `json:"state_reason,omitempty"`
	// ContentVersion, where the site has one, makes the edit fail with ErrChanged unless the body is still that version.
	ContentVersion *int `json:"content_version,omitempty"`
}

// Create opens an issue. GitHub makes the labels that it lacks, and on Gitea this does.
func (s *Site) Create(ctx context.Context, edit Edit) (issue Issue, err error) {
	var body any = edit
	if s.Kind == Gitea && edit.Labels != nil {
		ids, err := s.giteaLabels(ctx, *edit.Labels)
		if err != nil {
			return issue, err
		}
		body = struct {
			Edit
			Labels []int64 `json:"labels"`
		}{edit, ids}
	}
	err = s.write(ctx, http.MethodPost, s.path+"/issues", body, &issue)
	return issue, err
}

// ErrChanged says that the site has kept someone else's later edit, and made none of ours.
var ErrChanged = errors.New("the issue has changed since it was read")

// Change edits an issue, and gives it as it then is. What the token may not change can be dropped in silence.
func (s *Site) Change(ctx context.Context, issue Issue, edit Edit) (changed Issue, err error) {
	labels := edit.Labels
	if edit.Labels = nil; edit != (Edit{}) {
		err = s.write(ctx, http.MethodPatch, s.issuePath(issue.Number), edit, &changed)
	}
	if edit.ContentVersion != nil && hasStatus(err, http.StatusConflict) {
		return issue, ErrChanged
	} else if err != nil || labels == nil {
		return changed, err
	}
	if err := s.changeLabels(ctx, issue, *labels); err != nil && !hasStatus(err, http.StatusForbidden, http.StatusNotFound) {
		return issue, err
	}
	return s.Issue(ctx, issue.Number)
}

// changeLabels adds and removes labels rather than replacing them all, which would undo what someone has just done to others.
func (s *Site) changeLabels(ctx context.Context, issue Issue, wanted []string) (err error) {
	path, missing := s.issuePath(issue.Number)+"/labels", slices.Clone(wanted)
	for _, label := range issue.Labels {
		isThis := func(name string) bool { return strings.EqualFold(name, label.Name) }
		if slices.ContainsFunc(wanted, isThis) {
			missing = slices.DeleteFunc(missing, isThis)
			continue
		}
		name := strings.ReplaceAll(url.PathEscape(label.Name), ".", "%2E")
		if s.Kind == Gitea {
			name = strconv.FormatInt(label.ID, 10)
		}
		if err := s.delete(ctx, path+"/"+name); err != nil {
			return err
		}
	}
	if len(missing) == 0 {
		return nil
	}
	var body struct {
		Labels any `json:"labels"` // names, or on Gitea numbers
	}
	if body.Labels = missing; s.Kind == Gitea {
		if body.Labels, err = s.giteaLabels(ctx, missing); err != nil {
			return err
		}
	}
	return s.write(ctx, http.MethodPost, path, body, nil)
}

// Withdraw deletes an issue. Only Gitea's API can, and only for an administrator; otherwise the issue is closed, with a new body.
func (s *Site) Withdraw(ctx context.Context, issue Issue, body string) error {
	if s.Kind == Gitea {
		if err := s.delete(ctx, s.issuePath(issue.Number)); !RefusedOne(err) {
			return err
		}
	}
	_, err := s.Change(ctx, issue, Edit{Body: &body, State: "closed", StateReason: "not_planned"})
	return err
}

// delete succeeds if someone else was quicker.
func (s *Site) delete(ctx context.Context, path string) error {
	if err := s.write(ctx, http.MethodDelete, path, nil, nil); !hasStatus(err, http.StatusNotFound) {
		return err
	}
	return nil
}

type commentBody struct {
	Body string `json:"body"`
}

func (s *Site) commentPath(id int64) string { return fmt.Sprintf("%s/issues/comments/%d", s.path, id) }

// AddComment comments on an issue.
func (s *Site) AddComment(ctx context.Context, number int, body string) (comment Comment, err error) {
	err = s.write(ctx, http.MethodPost, s.issuePath(number)+"/comments", commentBody{body}, &comment)
	return comment, err
}

// ChangeComment replaces a comment's body.
func (s *Site) ChangeComment(ctx context.Context, id int64, body string) (comment Comment, err error) {
	err = s.write(ctx, http.MethodPatch, s.commentPath(id), commentBody{body}, &comment)
	return comment, err
}

// DeleteComment removes a comment, if it is still there.
func (s *Site) DeleteComment(ctx context.Context, id int64) error {
	return s.delete(ctx, s.commentPath(id))
}

// giteaLabels gives the numbers of labels, and makes those that are missing.
func (s *Site) giteaLabels(ctx context.Context, names []string) ([]int64, error) {
	if s.labelIDs == nil {
		if err := s.loadLabels(ctx); err != nil {
			return nil, err
		}
	}
	ids := []int64{}
	for _, name := range names {
		key := strings.ToLower(name)
		if _, ok := s.labelIDs[key]; !ok {
			if err := s.addLabel(ctx, name); RefusedOne(err) {
				continue // The caller sees that the issue lacks it.
			} else if err != nil {
				return nil, err
			}
		}
		ids = append(ids, s.labelIDs[key])
	}
	return ids, nil
}

// loadLabels keeps the oldest of each name, since Gitea allows several.
func (s *Site) loadLabels(ctx context.Context) error {
	labels, err := list[Label](ctx, &s.client, "", s.path+"/labels", nil)
	if err != nil {
		return err
	}
	shared, err := list[Label](ctx, &s.client, "", "/orgs/"+url.PathEscape(s.owner)+"/labels", nil)
	if err != nil && !RefusedOne(err) { // The owner may be a person.
		return err
	}
	s.labelIDs = map[string]int64{}
	for _, label := range append(labels, shared...) {
		if key := strings.ToLower(label.Name); s.labelIDs[key] == 0 || label.ID < s.labelIDs[key] {
			s.labelIDs[key] = label.ID
		}
	}
	return nil
}

// addLabel makes a label, and takes it back if another clone made the same one first.
func (s *Site) addLabel(ctx context.Context, name string) error {
	var made Label
	err := s.write(ctx, http.MethodPost, s.path+"/labels", struct {
		Name  string `json:"name"`
		Color string `json:"color"`
	}{name, "#ededed"}, &made)
	if err == nil {
		err = s.loadLabels(ctx)
	}
	if first, listed := s.labelIDs[strings.ToLower(name)]; err == nil && listed && first != made.ID {
		return s.delete(ctx, fmt.Sprintf("%s/labels/%d", s.path, made.ID))
	} else if err == nil {
		s.labelIDs[strings.ToLower(name)] = made.ID
	}
	return err
}
