// Package secret finds private keys and access tokens in text. It knows only
// shapes that ordinary writing does not have, so that it can refuse without
// getting in the way.
//
// It imports nothing from this module.
package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Finding says where a secret is. It is safe to print: it does not hold the secret.
type Finding struct {
	// Kind is a phrase such as "a GitHub token".
	Kind string
	// Line counts from 1.
	Line int
}

// shape is one kind of secret: a fixed prefix, and a pattern for what follows.
type shape struct {
	kind, prefix string
	rest         func() *regexp.Regexp
}

// newShape compiles the pattern on first use, since most text has none of the prefixes.
func newShape(kind, prefix, rest string) shape {
	return shape{kind, prefix, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + rest + `)`) })}
}

const privateKey = "a private key"

// reach gives the part of the text after a prefix in which the rest may lie. A private key's pattern passes over
// any text, so it must stop where another key begins, or a text of nothing but beginnings would be read once for each.
func (s shape) reach(text string) string {
	if s.kind == privateKey {
		text, _, _ = strings.Cut(text, s.prefix)
	}
	return text
}

var shapes = []shape{
	// A header alone is only a mention. Key material must follow, perhaps after a few fields, quoting or escapes.
	newShape(privateKey, "-----BEGIN ", `[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:\W+[\w-]+: .*){0,4}(?:(?:\W|\\[nr])*[A-Za-z0-9+/]{32,})+`+
		`(?:[^-]{0,100}-----END [A-Z0-9 ]+-----)?`),
	newShape(privateKey, "PuTTY-User-Key-File-", `(?s:.*?)Private-Lines: \d+(?:\W*[A-Za-z0-9+/]{32,})+`),
	newShape(privateKey, "AGE-SECRET-KEY-1", `[A-Z0-9]{58}`),
	newShape("a git-tasks key", "gtk_", `[a-z2-7]{52}`),
	newShape("an AWS access key", "AKIA", `[A-Z0-9]{16}\b`),
	newShape("an AWS access key", "ASIA", `[A-Z2-7]{16}\b`),
	newShape("a GitHub token", "gh", `[pousr]_[A-Za-z0-9]{36,}`),
	newShape("a GitHub token", "github_pat_", `\w{60,}`),
	newShape("a GitLab token", "gl", `(?:pat|dt|rt|ptt)-[\w-]{20,}`),
	newShape("an Anthropic key", "sk-ant-", `[a-z]+\d\d-[\w-]{32,}`),
	newShape("an OpenRouter key", "sk-or-v1-", `[a-f0-9]{64}`),
	newShape("an OpenAI key", "sk-", `(?:proj|svcacct|admin)-[\w-]{40,}|[A-Za-z0-9]{48}`),
	newShape("a Google API key", "AIza", `[\w-]{35}`),
	newShape("a Google client secret", "GOCSPX-", `[\w-]{28}`),
	newShape("a Groq key", "gsk_", `[A-Za-z0-9]{48,}`),
	newShape("an xAI key", "xai-", `[A-Za-z0-9]{60,}`),
	newShape("a Perplexity key", "pplx-", `[A-Za-z0-9]{48}`),
	newShape("a Hugging Face token", "hf_", `[A-Za-z0-9]{34,}`),
	newShape("a Slack token", "xox", `[abeprs]-\d+-[A-Za-z0-9-]{20,}`),
	newShape("a Slack webhook", "hooks.slack.com/services/", `T[A-Z0-9]+/B[A-Z0-9]+/[A-Za-z0-9]{20,}`),
	newShape("a Stripe key", "sk_live_", `[A-Za-z0-9]{20,}`),
	newShape("a Stripe key", "rk_live_", `[A-Za-z0-9]{20,}`),
	newShape("an npm token", "npm_", `[A-Za-z0-9]{36}`),
	newShape("a PyPI token", "pypi-AgE", `[\w-]{50,}`),
	newShape("a Docker Hub token", "dckr_pat_", `[\w-]{27,}`),
	newShape("a SendGrid key", "SG.", `[\w-]{22}\.[\w-]{43}`),
	newShape("a DigitalOcean token", "dop_v1_", `[a-f0-9]{64}`),
}

// Known is a set of secrets that are stored already, and so are not reported again.
type Known struct{ values map[string]bool }

// Learn adds the secrets in a text.
func (k *Known) Learn(text string) {
	for _, found := range matches(text) {
		if k.values == nil {
			k.values = map[string]bool{}
		}
		k.values[found.value] = true
	}
}

// Find lists the other secrets in a text, in order.
func (k *Known) Find(text string) []Finding {
	var findings []Finding
	line, counted := 1, 0
	for _, found := range matches(text) {
		if !k.values[found.value] {
			line, counted = line+strings.Count(text[counted:found.at], "\n"), found.at
			findings = append(findings, Finding{found.kind, line})
		}
	}
	return findings
}

// Redact replaces each secret in a text with the word REDACTED.
func Redact(text string) string {
	var redacted strings.Builder
	done := 0
	for _, found := range matches(text) {
		if found.at >= done {
			redacted.WriteString(text[done:found.at] + "REDACTED")
		}
		done = max(done, found.end)
	}
	return redacted.String() + text[done:]
}

type match struct {
	kind    string
	at, end int
	value   string // without white space, which changes when text is indented
}

func matches(text string) []match {
	var found []match
	for _, shape := range shapes {
		for end := 0; ; {
			skipped := strings.Index(text[end:], shape.prefix)
			if skipped < 0 {
				break
			}
			at := end + skipped
			if end = at + len(shape.prefix); insideWord(text, at) {
				continue
			}
			rest := shape.rest().FindString(shape.reach(text[end:]))
			if end += len(rest); rest != "" && !isPlaceholder(rest) {
				found = append(found, match{shape.kind, at, end, strings.Join(strings.Fields(text[at:end]), "")})
			}
		}
	}
	slices.SortFunc(found, func(a, b match) int { return cmp.Compare(a.at, b.at) })
	return found
}

// insideWord reports whether a position continues a word, as "sk-" does in
// "task-". The escapes \n and %3D end a word.
func insideWord(text string, at int) bool {
	if at == 0 || text[at] == '-' || at >= 2 && text[at-2] == '\\' || at >= 3 && text[at-3] == '%' {
		return false
	}
	c := text[at-1]
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// isPlaceholder recognises the run of x that documentation puts in a token's place.
func isPlaceholder(value string) bool {
	return strings.HasSuffix(strings.ToLower(value), "xxxxxxxxxxxx")
}
