package exchange

import (
	"go.yaml.in/yaml/v3"

	"gittasks/internal/exchange/source"
	"gittasks/internal/mdfile"
	"gittasks/internal/secret"
	"gittasks/internal/task"
)

// This file keeps another tool's secrets out of the commit. The source still has them.

// redactor replaces secrets with REDACTED, and notes whether it found any.
type redactor struct{ found bool }

func (r *redactor) texts(texts ...*string) {
	for _, text := range texts {
		if redacted := secret.Redact(*text); redacted != *text {
			*text, r.found = redacted, true
		}
	}
}

func (r *redactor) words(words []string) {
	for i := range words {
		r.texts(&words[i])
	}
}

func (r *redactor) body(body *task.Body, comments []source.Comment) {
	r.texts(&body.Spec, &body.Closure)
	for i := range body.Progress {
		r.texts(&body.Progress[i].Author, &body.Progress[i].Text)
	}
	for i := range comments {
		r.texts(&comments[i].Author, &comments[i].Text)
	}
}

// yaml redacts each value by itself, because a private key's pattern could run on into the next.
func (r *redactor) yaml(text *string) (err error) {
	if secret.Redact(*text) == *text {
		return nil
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(*text), &document); err != nil {
		return err
	}
	for nodes := document.Content; len(nodes) > 0; nodes = append(nodes[1:], nodes[0].Content...) {
		r.texts(&nodes[0].Value)
	}
	*text, err = mdfile.EncodeYAML(document.Content[0])
	return err
}

// redact comes before names and paths are made of the source's texts. Our own backup holds only what was stored already.
func (p *planner) redact() error {
	if p.target.AllowsSecrets || p.Tool == source.GitTasks {
		return nil
	}
	for _, it := range p.Items {
		var r redactor
		r.texts(&it.Title, &it.Assignee, &it.Reason, &it.List, &it.Old, &it.OddStatus, &it.OddPriority)
		r.words(it.Labels)
		r.words(it.Aliases)
		r.body(&it.Body, it.Comments)
		if err := r.yaml(&it.Imported); err != nil {
			return p.unstorable("task "+it.Old, err)
		}
		if r.found {
			p.redacted[it] = true
		}
	}
	for _, l := range p.Lists {
		var r redactor
		r.texts(&l.Name, &l.Title, &l.Description)
		r.words(l.Branches)
		if r.body(&l.Body, l.Comments); r.found {
			p.redactedLists[l] = true
		}
	}
	return nil
}

// redactReport is for what is only printed, which quotes the source.
func (p *planner) redactReport() {
	var r redactor
	for i := range p.report.Repairs {
		r.texts(&p.report.Repairs[i].Message)
	}
	r.words(p.report.LeftBehind)
}
