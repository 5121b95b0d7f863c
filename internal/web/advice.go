package web

import (
	"regexp"
	"strings"
	"sync"
)

// The operations word their advice for a terminal or an agent. This file puts it in the words of the pages.
// A command that no page can stand in for is still named.

// rewording replaces each match of a pattern.
type rewording struct {
	pattern *regexp.Regexp
	words   string
}

// rewordings takes patterns and their replacements in turn, and compiles them when they are first used.
func rewordings(pairs ...string) func(text string) string {
	compiled := sync.OnceValue(func() (all []rewording) {
		for i := 0; i < len(pairs); i += 2 {
			all = append(all, rewording{regexp.MustCompile(pairs[i]), pairs[i+1]})
		}
		return all
	})
	return func(text string) string {
		for _, r := range compiled() {
			text = r.pattern.ReplaceAllString(text, r.words)
		}
		return text
	}
}

var inPageWords = rewordings(
	`(?i)^(take the next ready task|if .* has stopped, pass force|or aim the change|or start the task by its ID).*`, "",
	`,? or take the next ready task instead`, "",
	`^If that work was given up.*`, "If that work was given up, press Release on the task's page.",
	"^If you are reviewing it, use .*", "If you are reviewing it, approve or reject it on Home.",
	"^(To unblock it for .*), use .*", "$1, answer it on Home.",
	"use `git tasks comment [^`]*`", "comment on the task's page",
	`^Write its objective and acceptance criteria first:.*`, "Press Edit on the task's page, and write its objective and acceptance criteria first.",
	"with `git tasks tag restore [^`]*`", "on Home, among the archived tags",
	"with `git tasks tag list`", "on Home",
	"with `git tasks tag add [^`]*`", "with New tag on Home",
	"see `git tasks rescue` to", "see Lost work on Home to",
	"with `git tasks log`", "in Audit",
	"(?i)(reach it) with `--tag ([^`]*)`", "$1 under the tag $2",
	`^Name the branch that has it as the tag.*`, "Choose the branch that has it as the tag.",
	`pass no_branch \(--no-branch\)`, "untick the box that makes a branch",
	`^Pass recursive \(--recursive\) to delete them too`, "Press Cancel and then Delete again to include them",
	`,? in (reason|closure_note) \(--\w+\)`, "",
	`; the text has no real line breaks.*`, "",
	`\b(as|is) in_progress\b`, "$1 in progress",
)

// remedies gives the ways out of an error that apply to someone at a page.
func remedies(all []string) (kept []string) {
	for _, remedy := range all {
		if remedy = inPageWords(remedy); remedy != "" {
			kept = append(kept, remedy)
		}
	}
	return kept
}

// asSuggestion words the rules that only warn a person, and whose messages are written to refuse an agent.
var asSuggestion = rewordings(
	`^.* needs a (reason|closure note) of \d+ or more characters$`, "a $1 of a sentence or more helps whoever reads this next",
	`(?s)^(\S+) needs a new note, because (.*?) rejected it: .*`, "a note on what has changed in $1 would help $2, who rejected it",
	`^the spec needs `, "agents work best from a spec with ",
	`^there is no spec with `, "agents work best from a spec with ",
	`^(\S+) has no spec to work from$`, "a spec would tell others what $1 is for",
	`^(\S+) depends on `, "note that $1 depends on ",
	`^(\S+) was ((in progress|review|blocked|failed|completed|cancelled|deferred) (on branch|in) )`, "before this, $1 was $2",
)

// remarkOn words a warning that comes with a change that was made, so that it is not taken for a refusal.
func remarkOn(warning string) string {
	return sentence(strings.TrimSpace(asSuggestion(warning)))
}
