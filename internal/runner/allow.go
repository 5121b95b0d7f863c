package runner

import (
	_ "embed"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// usualChecks has the first words of the commands that build, test and lint most projects, one to a line.
//
//go:embed checks.txt
var usualChecks string

// anyCommand, as a value of Allow, gives the agent the whole shell.
const anyCommand = "*"

// patternCharacters mean something in a shell or in a host's rules, so no allowed command may hold one.
const patternCharacters = "\"'`$()<>\\*?;&|\n"

// gitCommands let an agent read history and commit, but not switch branches, discard work or push.
func gitCommands() []string {
	return []string{"git status", "git diff", "git log", "git show", "git grep", "git ls-files", "git add", "git mv", "git rm", "git commit", "git tasks", "git-tasks"}
}

// plainCommands are for hosts that, unlike Claude Code, allow no command by themselves.
func plainCommands() []string {
	return []string{"cd", "pwd", "ls", "cat", "head", "tail", "wc", "grep", "diff", "echo", "printf", "test", "true", "mkdir", "touch"}
}

var checkScript = lazyPattern(`^(run[-_])?(tests?|checks?|lint|verify|build)(\.sh)?$`)

// checks gives the first words of each command that an agent may run to check its work in a checkout.
func (s Settings) checks(dir string) []string {
	checks := slices.Concat(s.Allow, simpleCommands(s.Verify))
	for _, folder := range []string{".", "scripts", "script", "bin"} {
		entries, _ := fs.ReadDir(os.DirFS(dir), folder) // most projects lack some of them
		for _, entry := range entries {
			if script := path.Join(folder, entry.Name()); !entry.IsDir() && checkScript().MatchString(entry.Name()) {
				checks = append(checks, "./"+script, "sh "+script, "bash "+script)
				if folder != "." {
					checks = append(checks, script)
				}
			}
		}
	}
	return append(checks, strings.Split(strings.TrimSpace(strings.ReplaceAll(usualChecks, "\r", "")), "\n")...)
}

// splitCommands splits a shell line at its operators, whether or not they are in quotes.
func splitCommands(line string) []string {
	return strings.FieldsFunc(strings.ReplaceAll(line, "2>&1", ""), func(r rune) bool { return strings.ContainsRune(";&|\n", r) })
}

// simpleCommands gives the commands of a shell line, up to the first that only a shell could make sense of.
func simpleCommands(line string) (commands []string) {
	for _, command := range splitCommands(line) {
		if strings.ContainsAny(command, patternCharacters) {
			break
		}
		if command = strings.TrimSpace(command); command != "" {
			commands = append(commands, command)
		}
	}
	return commands
}

var quotedText = lazyPattern(`"[^"]*"|'[^']*'`)

// checksIn gives the commands of a shell line that might check the work, without their variables.
// Any command might, unless it is known to do something else.
func checksIn(line string) (checks []string) {
	// A commit's message, which may be any text, is in quotes or follows <<.
	line, _, _ = strings.Cut(line, "<<")
	line = quotedText().ReplaceAllString(line, "TEXT")
	line = strings.NewReplacer("$(", ";", "`", ";").Replace(line)
	others := append(plainCommands(), "git", "git-tasks", "gh", "rm", "mv", "cp", "find", "which", "printenv", "sed", "rg", "nl", "sort", "tee")
	for _, command := range splitCommands(line) {
		words := slices.DeleteFunc(strings.Fields(command), func(word string) bool { return strings.Contains(word, "=") })
		if len(words) > 0 && !slices.Contains(others, words[0]) {
			checks = append(checks, strings.Join(words, " "))
		}
	}
	return checks
}

func mayBeCheck(line string) bool { return len(checksIn(line)) > 0 }

// lazyPattern compiles a regular expression when it is first used, so that other commands do not pay for it.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
