package engine

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"gittasks/gitstore"
	"gittasks/internal/fault"
	"gittasks/internal/secret"
	"gittasks/internal/task"
)

// Copying notes a text that is stored elsewhere in the repository and is being
// staged again, so that a secret in it does not count as new.
func (tx *Tx) Copying(text string) { tx.knownSecrets.Learn(text) }

// checkSecrets refuses a transaction that adds a secret to a file or to the commit message.
func (tx *Tx) checkSecrets(edits []gitstore.Edit) error {
	if tx.Action.Kind == Undo {
		return nil // What it brings back is in history already.
	}
	for _, edit := range edits {
		tx.knownSecrets.Learn(string(edit.Old))
	}
	texts := []NamedText{
		{"the caller's name", "", tx.Caller.Name}, {"the reason", "reason", strings.Join(tx.Extra, "\n")},
	}
	for _, edit := range edits {
		if len(tx.knownSecrets.Find(string(edit.New))) > 0 {
			texts = append(texts, textsOf(edit)...)
		}
	}
	if tx.Action.Kind != Import && tx.Action.Kind != Mirror {
		return tx.RefuseSecrets(tx.knownSecrets, texts...)
	}
	for _, text := range texts {
		if finding := findSecret(tx.knownSecrets, text); finding != nil {
			tx.Warn("%s; revoke it, or take it out before you push", finding.Message)
			tx.knownSecrets.Learn(text.Text)
		}
	}
	return nil
}

// NamedText is a text that is about to be committed. Name says what it is in a
// message, and Field which argument it came from, if that is known.
type NamedText struct{ Name, Field, Text string }

// RefuseSecrets refuses texts that hold a secret which is not known, unless a person has allowed that.
func (s *Session) RefuseSecrets(known secret.Known, texts ...NamedText) error {
	if s.Caller.AllowsSecrets && !s.Caller.Agent {
		return nil
	}
	for _, text := range texts {
		refusal := findSecret(known, text)
		if refusal == nil {
			continue
		}
		refusal = refusal.Remedy("Take it out and try again. Say where it is kept instead, such as the name of an environment variable.")
		if s.Caller.Agent {
			return refusal.Remedy("If it is not a real secret, ask a person to make this change: an agent cannot override this.")
		}
		return refusal.Remedy("If it is not a real secret, make the change from the command line with --allow-secret.")
	}
	return nil
}

func findSecret(known secret.Known, text NamedText) *fault.Error {
	findings := known.Find(text.Text)
	if len(findings) == 0 {
		return nil
	}
	return fault.New(fault.Invalid, "line %d of %s holds what looks like %s", findings[0].Line, text.Name, findings[0].Kind).On(text.Field)
}

// textsOf splits a file into the texts that its author typed, so that a line
// number means something, and ends with the whole file. It names no file, since
// a file's name is made from a title, which may be the secret.
func textsOf(edit gitstore.Edit) []NamedText {
	var texts []NamedText
	var body task.Body
	of, whole := "", "a file in "+path.Dir(edit.Path)
	switch place := task.Locate(edit.Path); place.Kind {
	case task.TaskFile:
		t, _ := task.Parse(edit.Path, edit.New) // The whole file is still checked.
		of, whole, body = " of "+place.ID, "the file of "+place.ID, t.Body
		texts = []NamedText{{"the title" + of, "title", t.Title}, {"the reason" + of, "reason", t.Reason}}
	case task.ReadmeFile:
		list, _ := task.ParseList(edit.Path, edit.New)
		of, body = " of the list", list.Body
		texts = []NamedText{{"the title" + of, "title", list.Title}, {"the description" + of, "description", list.Description}}
	case task.CommentFile:
		texts = []NamedText{{strings.TrimSuffix("a comment on "+place.ID, " on "), "", task.ParseComment(edit.New).Text}}
	default:
	}
	for i, entry := range body.Progress {
		texts = append(texts, NamedText{fmt.Sprintf("progress entry %d%s", i+1, of), "", entry.Text})
	}
	return slices.Concat(texts, []NamedText{{"the spec" + of, "", body.Spec}, {"the closure" + of, "", body.Closure}, {whole, "", string(edit.New)}})
}
