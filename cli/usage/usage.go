// Package usage explains a command line that was not accepted. It knows the words of other
// task tools, so that someone who types one is told ours.
package usage

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gittasks/internal/fault"
	"gittasks/internal/spelling"
)

// commands gives, for words that are commands in other tools, what to type here. A word
// that is tried beneath a command of ours follows that command's name.
var commands = []struct{ words, ours string }{
	{"create new add-task", "add TITLE"},
	{"add-subtask subtask", "add TITLE --parent ID"},
	{"task get-tasks", "list"},
	{"ready", "list --ready"},
	{"view get info", "show ID"},
	{"find grep", "search TEXT"},
	{"update update-task modify set rename", "edit ID"},
	{"assign", "edit ID --assignee NAME"},
	{"label", "edit ID --add-label LABEL"},
	{"claim begin take", "start ID"},
	{"note annotate update-subtask", "progress ID TEXT"},
	{"close complete finish resolve", "done ID --note TEXT"},
	{"set-status", "status ID STATUS"},
	{"reopen", "status ID pending"},
	{"block", "status ID blocked --reason TEXT"},
	{"cancel", "status ID cancelled"},
	{"delete remove remove-task", "rm ID"},
	{"add-dependency depend", "dep add ID DEPENDENCY"},
	{"validate-dependencies fix-dependencies validate", "check"},
	{"parse-prd prd", "plan prd FILE"},
	{"expand", "plan expand ID"},
	{"analyze-complexity", "plan complexity"},
	{"research", "plan research QUESTION"},
	{"stats overview", "standup"},
	{"history", "log"},
	{"browser dashboard ui web", "serve"},
	{"use-tag", "tag use NAME"},
	{"add-tag tag/create tag/new", "tag add NAME"},
	{"delete-tag tag/delete tag/remove", "tag rm NAME"},
}

// flags gives, for flags of other tools, those of ours that may do the job. The first that the command has is meant.
var flags = []struct{ words, ours string }{
	{"d description desc details body b ac acceptance", "spec"},
	{"m message notes comment summary reason", "note reason"},
	{"l label labels", "label add-label"},
	{"dependencies dep deps blocked-by", "depends-on"},
	{"a assign owner", "assignee"},
	{"p", "priority"},
	{"s state", "status"},
	{"t", "title"},
	{"f", "force"},
	{"n", "limit"},
}

// Explain turns an error from parsing cmd's command line into one that says what to type instead.
// If the command takes free text, an unknown flag may be that text.
func Explain(cmd *cobra.Command, err error, takesText bool) error {
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok && strings.HasPrefix(bad.GetFlag().Value.Type(), "int") {
		err = fmt.Errorf("--%s takes a whole number, not %q", bad.GetFlag().Name, bad.GetValue())
	}
	refusal := fault.New(fault.Usage, "%w", err)
	unknown, isUnknown := errors.AsType[*pflag.NotExistError](err)
	_, isMalformed := errors.AsType[*pflag.InvalidSyntaxError](err)
	var word, meant string
	if isUnknown {
		meant = meantFlag(cmd, unknown)
	} else if _, scanErr := fmt.Sscanf(err.Error(), "unknown command %q", &word); scanErr == nil { // Cobra has no type for this error.
		meant = meantCommand(cmd, strings.ToLower(word))
	}
	if meant != "" {
		refusal = refusal.Remedy("Did you mean `%s`?", meant)
	}
	if takesText && (isUnknown || isMalformed) {
		refusal = refusal.Remedy("If that is text, put -- before it.")
	}
	return refusal.Remedy("See `%s -h`.", cmd.CommandPath())
}

func lookUp(table []struct{ words, ours string }, word string) string {
	for _, row := range table {
		if slices.Contains(strings.Fields(row.words), word) {
			return row.ours
		}
	}
	return ""
}

func meantCommand(parent *cobra.Command, word string) string {
	known := word
	if parent.HasParent() {
		known = parent.Name() + "/" + word
	}
	if ours := lookUp(commands, known); ours != "" {
		return parent.Root().CommandPath() + " " + ours
	}
	var names []string
	for _, child := range parent.Commands() {
		if child.IsAvailableCommand() {
			names = append(names, child.Name())
		}
	}
	if name := slipFor(word, names); name != "" {
		return parent.CommandPath() + " " + name
	}
	return ""
}

func meantFlag(cmd *cobra.Command, unknown *pflag.NotExistError) string {
	word := strings.ToLower(unknown.GetSpecifiedName())
	if len(unknown.GetSpecifiedShortnames()) > 1 { // as in -force
		word, _, _ = strings.Cut(unknown.GetSpecifiedShortnames(), "=")
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	for name := range strings.FieldsSeq(lookUp(flags, word)) {
		if slices.Contains(names, name) {
			return "--" + name
		}
	}
	if word == "status" && cmd.Name() == "edit" {
		return cmd.Root().CommandPath() + " status ID STATUS"
	}
	if name := slipFor(word, names); name != "" {
		return "--" + name
	}
	return ""
}

// slipFor gives the name that a word mistypes or begins, or "". It does not guess further, since a wrong guess misleads.
func slipFor(word string, names []string) string {
	name := spelling.Nearest(word, names)
	if name != "" && (spelling.IsSlip(word, name) || strings.HasPrefix(name, word)) {
		return name
	}
	return ""
}
